import * as fs from 'node:fs';
import { resolve } from 'node:path';
import fastGlob from 'fast-glob';

interface GlobOptions extends Pick<fastGlob.Options, 'followSymbolicLinks' | 'ignore' | 'suppressErrors'> {
  readFolder?: (path: string) => fs.Dirent[];
}

/** The paths that match below a folder, hidden ones and folders included, relative to it and sorted. */
export function glob(
  folder: string,
  pattern: string,
  { readFolder, ...options }: GlobOptions = {},
): string[] {
  // fast-glob treats a backslash in `cwd` as a separator. Swap it for NUL, which no real path holds, and swap back
  // here.
  const real = (path: string): string => path.replaceAll('\0', '\\');
  const adapter = {
    statSync: (path: string) => fs.statSync(real(path)),
    lstatSync: (path: string) => fs.lstatSync(real(path)),
    readdirSync: (path: string) =>
      readFolder?.(real(path)) ?? fs.readdirSync(real(path), { withFileTypes: true }),
  } as unknown as fastGlob.FileSystemAdapter;
  const cwd = resolve(folder).replaceAll('\\', '\0');
  return fastGlob.sync(pattern, { ...options, cwd, dot: true, onlyFiles: false, fs: adapter }).sort();
}

/** The existing paths that match a user's pattern, made absolute. Only `*` is special. */
export function expandWildcards(folder: string, pattern: string): string[] {
  const escaped = pattern.replace(/[^*]+/g, (literal) => fastGlob.escapePath(literal));
  return glob(folder, escaped, { suppressErrors: true }).map((path) => resolve(folder, path));
}
