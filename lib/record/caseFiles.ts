// The files beside a record that hold what is too much for it: every case that ran, and the names in a portion.
// Each line is JSON.
import { unlessThrown } from '../base/errors.js';
import { isFile } from '../base/files.js';
import { CASE_STATUSES, type CaseResult, type CaseStatus } from '../model/cases.js';
import { readLineBatches } from './lines.js';

export type CaseLine = Pick<CaseResult, 'name' | 'status' | 'seconds'>;

/** A filter for `readCaseFile`, for callers that take the failures from the record. */
export const NO_FAILURES = ['passed', 'skipped'] as const;

export function formatCaseLine({ name, status, seconds }: CaseLine): string {
  return `["${status}",${Math.round(seconds * 1e6) / 1e6},${JSON.stringify(name)}]\n`;
}

/** Yields the cases in the order in which they ran. A lost or truncated file yields fewer than the record counts. */
export function* readCaseFile(path: string, only?: readonly CaseStatus[]): Generator<CaseLine> {
  const starts = only?.map((status) => `["${status}"`);
  const isWanted = starts && ((line: string) => starts.some((start) => line.startsWith(start)));
  for (const lines of readJsonLines(path, isWanted)) {
    for (const line of lines) {
      const [word, seconds, name] = Array.isArray(line) ? (line as unknown[]) : [];
      const status = CASE_STATUSES.find((known) => known === word);
      if (status && typeof seconds === 'number' && typeof name === 'string') yield { name, status, seconds };
    }
  }
}

export function formatNames(names: readonly string[]): string {
  return names.map((name) => `${JSON.stringify(name)}\n`).join('');
}

/** Undefined unless the file holds as many names as the record says. */
export function readNames(path: string, count: number | undefined): string[] | undefined {
  const names = [...readJsonLines(path)].flat().filter((name) => typeof name === 'string');
  return names.length === count ? names : undefined;
}

/** A chunk's lines are parsed in one call, because a file can have a million. */
function* readJsonLines(path: string, isWanted?: (line: string) => boolean): Generator<unknown[]> {
  if (!isFile(path)) return;
  let lines: string[] = [];
  try {
    for (const batch of readLineBatches(path)) {
      lines = isWanted ? batch.filter(isWanted) : batch;
      yield JSON.parse(`[${lines.join()}]`) as unknown[];
    }
  } catch {
    // A kill can truncate the last line. The lines before it are still valid.
    const values = lines.map((line) => unlessThrown(() => JSON.parse(line) as unknown));
    yield values.slice(0, Math.max(0, values.indexOf(undefined)));
  }
}
