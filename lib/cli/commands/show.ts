import { ExitCode, UsageError } from '../../base/errors.js';
import { printCase, printOmittedCount, printTest } from '../../diagnose/show/print.js';
import { readStoredReport } from '../../diagnose/show/stored.js';
import { findCases, findTests } from '../../diagnose/show/subjects.js';
import { LATEST_RESULTS } from '../../model/settings.js';
import { printClosingReport } from '../../report/closing.js';
import type { Invocation } from '../invocation.js';

export async function execute({ flags, terminal }: Invocation): Promise<number> {
  const [test, pattern] = [flags.text('test'), flags.text('case')];
  const { report, folder } = readStoredReport(flags.text('dir') ?? LATEST_RESULTS);
  if (report.suites.length === 0) throw new UsageError(report.problems.join('\n'));
  const subjects = findTests(report, test);
  if (pattern !== undefined) {
    const { cases, more } = findCases(subjects, pattern);
    for (const found of cases) await printCase(terminal, found);
    printOmittedCount(terminal, more);
  } else if (test !== undefined) for (const subject of subjects) await printTest(terminal, subject);
  else printClosingReport(terminal, report, { folder, verbose: flags.switch('verbose') });
  return ExitCode.passed;
}
