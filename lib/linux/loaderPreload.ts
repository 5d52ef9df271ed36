import { openSync } from 'node:fs';
import { join, relative } from 'node:path';

const descriptors = new Map<string, number>();

/**
 * A spelling of `path` that LD_PRELOAD can hold. The loader splits that list at spaces and knows no escape, so
 * a `folder` above the path that has one is reached through a descriptor, which stays open until we exit.
 */
export function preloadable(path: string, folder: string): string {
  if (!/[ :]/.test(folder)) return path;
  const descriptor = descriptors.get(folder) ?? openSync(folder, 'r');
  descriptors.set(folder, descriptor);
  return join(`/proc/${process.pid}/fd/${descriptor}`, relative(folder, path));
}
