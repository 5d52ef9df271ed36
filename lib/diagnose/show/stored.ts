// Rebuilds the report of a run or merge from the records in its folder.
import { join } from 'node:path';
import { isFile } from '../../base/files.js';
import { RECORD_FILE } from '../../record/events.js';
import { readRecord } from '../../record/reader.js';
import { locateResults } from '../../run/output/latest.js';
import type { Report } from '../../verdict/model.js';
import { judgeRun, mergeRecords } from '../../verdict/verdict.js';

/** `folder` is absent if no report files were written. Records that were never merged are merged in memory. */
export function readStoredReport(given: string): { report: Report; folder?: string } {
  const { folder, recordSources } = locateResults(given);
  if (!isFile(join(folder, RECORD_FILE)))
    return recordSources
      ? { report: mergeRecords(recordSources.folders, recordSources), folder }
      : { report: mergeRecords([folder]) };
  const record = readRecord(join(folder, RECORD_FILE));
  return { report: judgeRun(record, record.finished !== undefined), folder: record.finished && folder };
}
