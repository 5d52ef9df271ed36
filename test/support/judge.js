// Merges built records, and asks the ledger of their first test what a rerun would run.
import { outstandingIn } from '../../dist/run/outstanding.js';
import { Ledger } from '../../dist/verdict/ledger.js';
import { mergeRecords } from '../../dist/verdict/verdict.js';
import { writeAll } from './records.js';

const EXIT_CODES = { failed: 1, crashed: 1, timeout: 1, missing: 4, interrupted: 4, skipped: 4 };

export function judge(t, records, { policy, ...options } = {}) {
  const report = mergeRecords([writeAll(t, records, options)], policy);
  const [test] = report.suites[0].tests;
  return {
    ...report,
    test,
    outcome: test.outcome,
    cases: Object.fromEntries(test.caseResults.map(({ name, outcome }) => [name, outcome])),
    totals:
      test.cases &&
      Object.fromEntries(Object.entries(test.cases).filter(([kind, n]) => n > 0 && kind !== 'ran')),
  };
}

/** Such as `resume cd, retry b`, or `whole`. The program's cases are the letters of `listing`. */
export async function leftOf({ test }, { listing = 'abcd', takesNames = true } = {}) {
  const { history } = test.worst;
  if (!history) return undefined;
  const program = { resumes: true, takesSlices: true, takesNames };
  const item = { component: { getProgram: () => program, getAllCases: async () => [...listing] } };
  const services = { recorder: { emit() {} }, caseLogs: { savePortion() {} }, log: { warn() {} } };
  const { portions } = await outstandingIn(new Ledger(history), item, test, services);
  const describe = ({ reason, selection: { names, slice } }) =>
    `${reason} ${names?.join('') ?? `${slice.index}/${slice.total}`}`;
  return portions?.map(describe).join(', ') ?? 'whole';
}

/**
 * Returns the function that checks one row. `totals` leaves out the zeros, and `left` is what a rerun would run. A row
 * may also give what the report `says` of the test, what it says of the worst case, and its `problems`.
 */
export function checker(t) {
  return async (title, records, wanted, options) => {
    const got = judge(t, records, options);
    const { outcome, exitCode = EXIT_CODES[outcome] ?? 0, cases = {}, totals, left, ...words } = wanted;
    const told = {
      says: got.test.worst.explanation,
      saysOfCase: got.test.caseResults[0]?.explanation,
      problems: got.problems,
    };
    t.strictSame(
      {
        outcome: got.outcome,
        exitCode: got.exitCode,
        cases: got.cases,
        totals: got.totals,
        left: await leftOf(got, options),
        ...Object.fromEntries(Object.keys(words).map((key) => [key, told[key]])),
      },
      { outcome, exitCode, cases, totals, left, ...words },
      title,
    );
  };
}
