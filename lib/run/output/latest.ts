// Keeps the `latest` symlink, and finds the results that `show` and `--rerun` are pointed at.
import { lstatSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { UsageError, unlessThrown } from '../../base/errors.js';
import { realPathIfAny } from '../../base/files.js';
import { LATEST_RESULTS } from '../../model/settings.js';
import { readMergeSources } from '../../report/recordSources.js';
import type { RecordSources } from '../../verdict/model.js';

/** Points `latest` at a new default folder. Does nothing if symlinks fail, or if `latest` is the user's own file. */
export function linkAsLatest(folder: string): void {
  const link = join(dirname(folder), basename(LATEST_RESULTS));
  const temporary = `${link}.${process.pid}.tmp`;
  unlessThrown(() => {
    if (lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink() === false) return;
    symlinkSync(basename(folder), temporary);
    renameSync(temporary, link);
  });
  rmSync(temporary, { force: true });
}

/** For a merge or a rerun, also the folders of all its records. */
export function locateResults(given: string): { folder: string; recordSources?: RecordSources } {
  const folder = withoutLatest(given);
  return { folder, recordSources: readMergeSources(folder) };
}

/** Resolves the `latest` symlink now, because the next run will move it. Other paths are returned as given. */
export function withoutLatest(given: string): string {
  const isLatest = resolve(given).endsWith(`/${LATEST_RESULTS}`);
  const folder = isLatest ? realPathIfAny(given) : given;
  if (folder === undefined)
    throw new UsageError(
      `there is no ${given}, which a run with no --output-dir leaves behind. Name a folder that holds results.`,
    );
  return folder;
}
