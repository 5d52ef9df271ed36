// Asserts that rocm-ctest's results are those of the oracle, a program's own XML.
import { readExecutedCases, readReportedCases, readSummary } from './results.js';

export const withStatus = (cases, wanted) => cases.filter(({ status }) => status === wanted);

/** The cases of `cases` that `others` lacks. Each of `others` matches once, so a repeat is left over. */
export function without(cases, others) {
  const key = ({ component, name, status }) => `${component} ${name}: ${status}`;
  const unmatched = new Map();
  for (const other of others.map(key)) unmatched.set(other, (unmatched.get(other) ?? 0) + 1);
  return cases.filter((one) => {
    const count = unmatched.get(key(one)) ?? 0;
    unmatched.set(key(one), count - 1);
    return count <= 0;
  });
}

/** Shows only the differences, since a list has thousands of cases. */
export function sameCases(t, found, wanted, message) {
  const differences = { missing: without(wanted, found), extra: without(found, wanted) };
  t.strictSame(differences, { missing: [], extra: [] }, message);
}

/** Over these runs, each case ran exactly once and ended as in the oracle. */
export function ranOnce(t, runs, oracle) {
  const executed = runs.flatMap(({ out }) => readExecutedCases(out));
  sameCases(t, executed, oracle, 'each case ran once, with its own status');
}

/** The exit code and the reports of a run or a merge say what the oracle says. */
export function reportsAgree(t, { exitCode, stdout, stderr, out }, oracle) {
  const [passed, skipped, failed] = ['passed', 'skipped', 'failed'].map((status) =>
    withStatus(oracle, status),
  );
  t.equal(exitCode, failed.length > 0 ? 1 : 0, 'the exit code', { stdout: stdout.slice(-2000), stderr });
  sameCases(t, readReportedCases(out), oracle, 'junit-cases.xml has each case once, with its own status');

  const { counts, troubledCases, problems, retiredGpus } = readSummary(out);
  sameCases(t, troubledCases, failed, 'summary.json names the failing cases');
  t.strictSame(
    counts,
    { ran: oracle.length, passed: passed.length, skipped: skipped.length, failed: failed.length, missing: 0 },
    'summary.json counts the cases',
  );
  t.strictSame({ problems, retiredGpus }, { problems: [], retiredGpus: [] }, 'nothing else is blamed');
}
