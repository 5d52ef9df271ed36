// Creates and locks the output folder of a run, and moves an earlier run's files aside.
import * as fs from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { unique } from '../../base/collections.js';
import { ExpectedError, UsageError, describeError, errorCode } from '../../base/errors.js';
import { isFile, isInside, makeFolder, statIfAny } from '../../base/files.js';
import { RESULTS_FOLDER } from '../../model/settings.js';
import { ATTEMPT_FOLDER, RECORD_FILE, RECORD_START } from '../../record/events.js';
import { readRecord } from '../../record/reader.js';
import { REPORT_FILES, hasFileMark } from '../../report/files.js';
import { lockFolder } from './folderLock.js';
import { linkAsLatest } from './latest.js';

export const LOGS_FOLDER = 'logs';

interface OutputFolder {
  path: string;
  /** Where the attempt that was in the folder has gone. */
  earlierAttempt?: string;
  release(): void;
}

/** Creates the given folder, or else a new one below ./rocm-ctest-results. */
export function createOutputFolder(given: string | undefined, label: string): string {
  const path = resolve(given ?? RESULTS_FOLDER);
  try {
    makeFolder(path);
    fs.accessSync(path, fs.constants.W_OK);
    const time = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
    if (given !== undefined) return path;
    const folder = createNumbered((n) => join(path, `${time}-${label}${n > 1 ? `-${n}` : ''}`));
    linkAsLatest(folder);
    return folder;
  } catch (error) {
    throw unwritable(path, error);
  }
}

export function claimOutputFolder(given: string | undefined, label: string): OutputFolder {
  const path = createOutputFolder(given, label);
  let release: (() => void) | undefined;
  try {
    release = lockFolder(path);
    const earlierAttempt = setAside(path);
    fs.mkdirSync(join(path, LOGS_FOLDER), { recursive: true });
    return { path, earlierAttempt, release };
  } catch (error) {
    release?.();
    throw error instanceof ExpectedError ? error : unwritable(path, error);
  }
}

/** Moves the files of an earlier run, and only those, into attempt-N. */
function setAside(folder: string): string | undefined {
  const record = join(folder, RECORD_FILE);
  // A run that was killed at once leaves an empty record.
  if (isFile(record) && statIfAny(record)?.size === 0) fs.rmSync(record);
  const files = [{ name: RECORD_FILE, mark: RECORD_START }, ...REPORT_FILES]
    .map(({ name, mark }) => ({ path: join(folder, name), mark }))
    .filter(({ path }) => isFile(path));
  const foreign = files.find(({ path, mark }) => !hasFileMark(path, mark));
  if (foreign) {
    throw new UsageError(
      `--output-dir: ${foreign.path} was not written by rocm-ctest. Move it, or choose another folder.`,
    );
  }
  if (files.length === 0) return undefined;

  const attempt = createNumbered((n) => join(folder, `${ATTEMPT_FOLDER}${n}`));
  // The record goes last: until it has moved, the next run can finish the move.
  for (const path of [...listRecordedLogs(record, folder), ...files.map((file) => file.path).reverse()]) {
    const target = join(attempt, relative(folder, path));
    fs.mkdirSync(dirname(target), { recursive: true });
    fs.renameSync(path, target);
  }
  return attempt;
}

function listRecordedLogs(record: string, folder: string): string[] {
  try {
    const { executions, owed, placements } = readRecord(record);
    const portions = [
      ...owed.flatMap((fact) => fact.portions),
      ...executions.flatMap(({ portion }) => portion ?? []),
    ];
    const logs = [
      ...executions.flatMap(({ log, caseFile }) => [log, caseFile ?? log]),
      ...portions.flatMap(({ namesFile }) => namesFile ?? []),
      ...placements.flatMap(({ own }) => (own ? join(folder, own.namesFile) : [])),
    ];
    return unique(logs).filter((log) => isInside(log, join(folder, LOGS_FOLDER)) && isFile(log));
  } catch {
    // The logs of a record that cannot be read stay where they are. New logs never overwrite a file.
    return [];
  }
}

function createNumbered(numberedPath: (n: number) => string): string {
  for (let n = 1; ; n++) {
    try {
      fs.mkdirSync(numberedPath(n));
      return numberedPath(n);
    } catch (error) {
      if (errorCode(error) !== 'EEXIST') throw error;
    }
  }
}

function unwritable(path: string, error: unknown): UsageError {
  return new UsageError(
    `cannot write to the output folder ${path}: ${describeError(error)}. Choose another with --output-dir.`,
  );
}
