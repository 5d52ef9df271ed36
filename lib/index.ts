// The API for programs. Whatever is exported here keeps working in every later release, so it stays small.
import { type Summary, summarize } from './report/json.js';
import { type Policy, mergeRecords } from './verdict/verdict.js';

export { ExitCode } from './base/errors.js';
export type { Policy, Summary };

/** What `rocm-ctest merge` writes to summary.json for the records below the folders. It writes no file. */
export function readResults(folders: readonly string[], policy: Policy = {}): Summary {
  return summarize(mergeRecords(folders, policy));
}
