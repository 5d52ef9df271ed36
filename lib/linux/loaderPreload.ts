import { openSync } from 'node:fs';
import { join, relative } from 'node:path';
import { memoize } from '../base/collections.js';

const openFolderOnce = memoize((folder: string) => openSync(folder, 'r'));

/**
 * A form of `path` that is safe in LD_PRELOAD, which the loader splits at spaces and colons with no escape. If
 * `folder`, an ancestor of `path`, has either, it is reached through a descriptor that stays open until we exit.
 */
export function toPreloadPath(path: string, folder: string): string {
  if (!/[ :]/.test(folder)) return path;
  return join(`/proc/${process.pid}/fd/${openFolderOnce(folder)}`, relative(folder, path));
}
