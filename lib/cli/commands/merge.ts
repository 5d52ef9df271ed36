import { reportToGitHub, writeReports } from '../../report/files.js';
import { printSummary } from '../../report/summary.js';
import { lockFolder } from '../../run/output/folderLock.js';
import { createOutputFolder } from '../../run/output/outputFolder.js';
import { type Policy, mergeRecords } from '../../verdict/verdict.js';
import type { Invocation } from '../invocation.js';
import { readTimings } from '../request.js';

export function execute({ flags, env, log, terminal }: Invocation): number {
  const timings = readTimings(flags);
  const policy: Policy = { strict: flags.switch('strict'), allowSkipped: flags.switch('allow-skipped') };
  const report = mergeRecords([...flags.texts('dir'), ...flags.texts('--')], policy);
  const folder = createOutputFolder(flags.text('output-dir'), 'merge');
  const release = lockFolder(folder);
  try {
    writeReports(report, { folder, timings }, log);
  } finally {
    release();
  }
  reportToGitHub(report, terminal, env, log);
  printSummary(terminal, report, { withOutput: true, folder });
  if (report.verdict === 'unproven') log.error(report.problems[0] ?? 'the result is unproven');
  return report.exitCode;
}
