import { resolve } from 'node:path';
import { greatest, groupBy } from '../base/collections.js';
import { ExpectedError, UsageError, describeError } from '../base/errors.js';
import { isDirectory, isFile } from '../base/files.js';
import { type GlobOptions, glob } from '../base/glob.js';
import { RECORD_FILE } from './events.js';
import { type PlanCache, readRecord } from './reader.js';
import type { RunRecord } from './runRecord.js';

export interface FoundRecords {
  /** Oldest first. */
  records: RunRecord[];
  /** One error for each file that could not be read. */
  rejected: ExpectedError[];
}

/** Reads every record below the folders. Of several copies of one record, the longest counts. */
export function findRecords(places: readonly string[]): FoundRecords {
  const plans: PlanCache = new Map();
  const copies: RunRecord[] = [];
  const rejected: ExpectedError[] = [];
  for (const file of new Set(places.flatMap(recordFilesBelow))) {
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

function recordFilesBelow(place: string): string[] {
  if (isFile(place)) return [resolve(place)];
  if (!isDirectory(place))
    throw new UsageError(`${resolve(place)} does not exist. Name a folder that holds results.`);
  // Links are followed only to a small depth, since they may loop.
  const search = (options: GlobOptions): string[] =>
    glob(place, `**/${RECORD_FILE}`, { ignore: ['**/node_modules/**'], ...options });
  try {
    const files = [...search({ followSymbolicLinks: false }), ...search({ deep: 3, suppressErrors: true })];
    return files.sort().map((file) => resolve(place, file));
  } catch (error) {
    throw new UsageError(`cannot search ${resolve(place)} for records: ${describeError(error)}`);
  }
}
