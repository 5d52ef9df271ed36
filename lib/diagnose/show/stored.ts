// The report that a folder's run or merge ended with.
import { join } from 'node:path';
import { isFile } from '../../base/files.js';
import { RECORD_FILE } from '../../record/events.js';
import { readRecord } from '../../record/reader.js';
import { locateResults } from '../../run/output/latest.js';
import type { Report } from '../../verdict/model.js';
import { judgeRun, mergeRecords } from '../../verdict/verdict.js';

/** `folder` is absent where no reports lie. Records that nobody has merged are judged as a merge would. */
export function readStoredReport(given: string): { report: Report; folder?: string } {
  const { folder, merged } = locateResults(given);
  if (!isFile(join(folder, RECORD_FILE)))
    return merged
      ? { report: mergeRecords(merged.folders, merged), folder }
      : { report: mergeRecords([folder]) };
  const record = readRecord(join(folder, RECORD_FILE));
  return { report: judgeRun(record, record.finished !== undefined), folder: record.finished && folder };
}
