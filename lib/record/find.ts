// Finds and reads the records below some folders.
import { type Dirent, readdirSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { greatest, groupBy, unique } from '../base/collections.js';
import { ExpectedError, UsageError, describeError } from '../base/errors.js';
import { isDirectory, isFile, isInside } from '../base/files.js';
import { glob } from '../base/glob.js';
import { RECORD_FILE } from './events.js';
import { type PlanCache, readRecord } from './reader.js';
import type { RunRecord } from './runRecord.js';

interface FoundRecords {
  /** Oldest first. */
  records: RunRecord[];
  /** One error for each file that could not be read. */
  rejected: ExpectedError[];
}

/** Reads every record below the folders. Of several copies of one record, the longest counts. */
export function findRecords(paths: readonly string[]): FoundRecords {
  const plans: PlanCache = new Map();
  const copies: RunRecord[] = [];
  const rejected: ExpectedError[] = [];
  for (const file of findRecordFiles(paths)) {
    try {
      copies.push(readRecord(file, plans));
    } catch (error) {
      if (!(error instanceof ExpectedError)) throw error;
      rejected.push(error);
    }
  }
  const records = [...groupBy(copies, ({ header }) => header.runId).values()].flatMap(
    (same) => greatest(same, (copy) => copy.lastAt + (copy.finished ? 1 : 0) + copy.executions.length) ?? [],
  );
  return { records: records.sort((a, b) => a.header.at - b.header.at), rejected };
}

export function findRecordFiles(paths: readonly string[]): string[] {
  return unique(paths.flatMap(recordFilesBelow));
}

function recordFilesBelow(path: string): string[] {
  if (isFile(path)) return [resolve(path)];
  if (!isDirectory(path))
    throw new UsageError(`${resolve(path)} does not exist. Name a folder that holds results.`);
  // Symlinks may loop, so they are followed here and not by the glob, each real folder once.
  const roots = new Map([[realpathSync(path), resolve(path)]]);
  const follow = (link: string): void => {
    const real = realpathSync(link);
    // A link to a folder above would bring in everything beside the results.
    if (![...roots.keys()].some((known) => isInside(real, known) || isInside(known, real)))
      roots.set(real, link);
  };
  const readFolder = (folder: string): Dirent[] => {
    const entries = readdirSync(folder, { withFileTypes: true });
    for (const entry of entries)
      if (entry.isSymbolicLink() && isDirectory(join(folder, entry.name))) follow(join(folder, entry.name));
    return entries;
  };
  const options = { ignore: ['**/node_modules/**'], followSymbolicLinks: false, readFolder };
  const files: string[] = [];
  try {
    for (const root of roots.values())
      files.push(...glob(root, `**/${RECORD_FILE}`, options).map((file) => join(root, file)));
  } catch (error) {
    throw new UsageError(`cannot search ${resolve(path)} for records: ${describeError(error)}`);
  }
  return files.sort();
}
