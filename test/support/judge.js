// Merges built records, and asks the ledger of their first test what a rerun would run.
import { outstandingIn } from '../../dist/run/outstanding.js';
import { Ledger } from '../../dist/verdict/ledger.js';
import { mergeRecords } from '../../dist/verdict/verdict.js';
import { writeAll } from './records.js';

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
  const job = { component: { programOf: () => program, casesOf: async () => [...listing] } };
  const services = { recorder: { emit() {} }, caseLogs: { portionOf() {} }, log: { warn() {} } };
  const { portions } = await outstandingIn(new Ledger(history), job, test, services);
  const describe = ({ reason, selection: { names, slice } }) =>
    `${reason} ${names?.join('') ?? `${slice.index}/${slice.total}`}`;
  return portions?.map(describe).join(', ') ?? 'whole';
}
