// The report files of an output folder.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describeError } from '../base/errors.js';
import { type FileContent, isFile, readChunks, readUserFile, replaceFile } from '../base/files.js';
import { type Environment, type Log, readVariable } from '../base/inputs.js';
import { limits } from '../base/limits.js';
import { type Timings, formatTimings, parseTimings } from '../plan/timings.js';
import { collectMeasurements } from '../timings/measure.js';
import { combineTimings, updateTimings } from '../timings/update.js';
import type { Report } from '../verdict/model.js';
import { annotate, appendStepSummary } from './github.js';
import { HTML_MARK, renderHtml } from './html/render.js';
import { SUMMARY_MARK, renderSummary } from './json.js';
import { JUNIT_CASES_MARK, renderJunitCases } from './junit/cases.js';
import { JUNIT_MARK, renderJunit } from './junit/tests.js';
import { MERGE_SOURCES_FILE, MERGE_SOURCES_MARK, renderMergeSources } from './recordSources.js';
import type { Terminal } from './terminal.js';

export const TIMINGS_FILE = 'timings.json';

/** `mark` is a string near the start of the file, which tells our report from a user's file of the same name. */
export const REPORT_FILES = [
  { name: 'junit.xml', mark: JUNIT_MARK, render: (report: Report) => renderJunit(report) },
  { name: 'summary.json', mark: SUMMARY_MARK, render: renderSummary },
  { name: 'report.html', mark: HTML_MARK, render: renderHtml },
  { name: 'junit-cases.xml', mark: JUNIT_CASES_MARK, render: (report: Report) => renderJunitCases(report) },
  { name: MERGE_SOURCES_FILE, mark: MERGE_SOURCES_MARK, render: renderMergeSources },
] as const;

export function hasFileMark(path: string, mark: string): boolean {
  if (!isFile(path)) return false;
  for (const chunk of readChunks(path, 1024)) return chunk.includes(mark);
  return false;
}

export function readTimingsFile(file: string): Timings {
  return parseTimings(readUserFile(file, 'the timings file', limits.timingsBytes), file);
}

interface Destination {
  folder: string;
  /** The base of the new timings.json. Tests that it lacks are taken from the folder's existing file. */
  timings?: Timings;
  /** Leave timings.json alone, because other shards still have to plan with it. */
  keepTimings?: boolean;
}

/** Writes every report. One that fails is logged, and does not stop the others. */
export function writeReports(report: Report, { folder, timings, keepTimings }: Destination, log: Log): void {
  const write = (name: string, render: (path: string) => FileContent | undefined): void => {
    const path = join(folder, name);
    logFailure(`write ${path}`, log, () => {
      const content = render(path);
      // A file left by an earlier merge would be mistaken for a report of this one.
      if (content === undefined) rmSync(path, { force: true });
      else replaceFile(path, content);
    });
  };
  for (const { name, mark, render } of REPORT_FILES) {
    write(name, (path) => {
      if (isFile(path) && !hasFileMark(path, mark))
        throw new Error('a file that rocm-ctest did not write is in the way');
      return render(report, folder);
    });
  }
  if (keepTimings) return;
  write(TIMINGS_FILE, (path) => {
    const stored = combineTimings(isFile(path) ? readTimingsFile(path) : undefined, timings);
    return formatTimings(updateTimings(stored, collectMeasurements(report)));
  });
}

export function reportToGitHub(report: Report, terminal: Terminal, env: Environment, log: Log): void {
  if (!terminal.onGitHub) return;
  logFailure('write the annotations', log, () => annotate(terminal, report));
  const file = readVariable(env, 'GITHUB_STEP_SUMMARY')?.value;
  if (file !== undefined)
    logFailure(`write the step summary ${file}`, log, () => appendStepSummary(file, report));
}

function logFailure(what: string, log: Log, work: () => void): void {
  try {
    work();
  } catch (error) {
    log.error(`cannot ${what}: ${describeError(error)}`);
  }
}
