// Gives one verdict on the records below some folders, and writes its reports.
import type { Timings } from '../plan/timings.js';
import type { Context } from '../process/context.js';
import { reportToGitHub, writeReports } from '../report/files.js';
import { printClosingReport } from '../report/closing.js';
import type { Terminal } from '../report/terminal.js';
import { type Policy, mergeRecords } from '../verdict/verdict.js';
import { lockFolder } from './output/folderLock.js';
import { withoutLatest } from './output/latest.js';
import { createOutputFolder } from './output/outputFolder.js';

interface MergeRequest {
  folders: readonly string[];
  /** Without it, a new folder is made. */
  outputDir?: string;
  /** The timings that the merge updates with its own durations. */
  timings?: Timings;
  policy: Policy;
  verbose?: boolean;
}

/** Returns the exit code. */
export function mergeFolders(
  { folders, outputDir, timings, policy, verbose }: MergeRequest,
  { env, log, terminal }: Context & { terminal: Terminal },
): number {
  const report = mergeRecords(folders.map(withoutLatest), policy);
  const folder = createOutputFolder(outputDir, 'merge');
  const release = lockFolder(folder);
  try {
    writeReports(report, { folder, timings }, log);
  } finally {
    release();
  }
  reportToGitHub(report, terminal, env, log);
  printClosingReport(terminal, report, { folder, verbose });
  if (report.verdict === 'unproven') log.error(report.problems[0] ?? 'the result is unproven');
  return report.exitCode;
}
