import { openSync } from 'node:fs';
import { join, relative } from 'node:path';
import { memoize } from '../base/collections.js';

const descriptorOf = memoize((folder: string) => openSync(folder, 'r'));

/**
 * A spelling of `path` that LD_PRELOAD can hold. The loader splits that list at spaces and knows no escape, so
 * a `folder` above the path that has one is reached through a descriptor, which stays open until we exit.
 */
export function preloadable(path: string, folder: string): string {
  if (!/[ :]/.test(folder)) return path;
  return join(`/proc/${process.pid}/fd/${descriptorOf(folder)}`, relative(folder, path));
}
