// Packages often build a prefix from symlinks. This finds the real installs behind them, and the ROCm version.
import { dirname, join } from 'node:path';
import { unique } from '../base/collections.js';
import { isDirectory, isFile, isInside, listIfAny, readIfAny, realPathIfAny } from '../base/files.js';
import { SEARCH_FOLDERS } from './payloads.js';

export const VERSION_FILE = '.info/version';
const VERSION_HEADERS = ['include/rocm-core/rocm_version.h', 'include/rocm_version.h'];
const LIBRARY_FOLDERS = ['lib', 'lib64'];

export function hasLibraries(folder: string): boolean {
  return LIBRARY_FOLDERS.some((name) => isDirectory(join(folder, name)));
}

export function readRocmVersion(prefix: string): string | undefined {
  return (
    readVersionFile(prefix) ??
    linkedInstalls(prefix).map(readVersionFile).find(Boolean) ??
    versionBehindLibraries(prefix) ??
    versionInHeader(prefix)
  );
}

/** `/opt/rocm (ROCm 7.1.0)` */
export function describePrefix(prefix: string): string {
  const version = readRocmVersion(prefix);
  return version === undefined ? prefix : `${prefix} (ROCm ${version})`;
}

/** The installs that the prefix's top folders link into, as those of /opt/rocm link into /opt/rocm/core-7.12. */
export function linkedInstalls(prefix: string): string[] {
  const parents = [...LIBRARY_FOLDERS, ...SEARCH_FOLDERS].flatMap((name) => {
    const real = realPathIfAny(join(prefix, name));
    return real === undefined ? [] : dirname(real);
  });
  // Outside the prefix, only a version file tells an install from a folder such as /usr.
  return unique(parents).filter(
    (folder) => folder !== prefix && (isInside(folder, prefix) || isFile(join(folder, VERSION_FILE))),
  );
}

/** The installs that are direct subfolders of `folder`, as in a site-packages or an /opt/rocm without symlinks. */
export function installsInside(folder: string): string[] {
  const installs = namesIn(folder)
    .flatMap((name) => realPathIfAny(join(folder, name)) ?? [])
    .filter(
      (inner) =>
        hasLibraries(inner) && ['bin', VERSION_FILE].some((name) => realPathIfAny(join(inner, name))),
    );
  return unique(installs).sort();
}

function readVersionFile(folder: string): string | undefined {
  return readIfAny(join(folder, VERSION_FILE))?.trim().split('\n')[0] || undefined;
}

/** pip's development package has real folders, whose files are symlinks into its sibling packages. */
function versionBehindLibraries(prefix: string): string | undefined {
  const folder = join(prefix, 'lib');
  const targets = namesIn(folder).flatMap((name) => realPathIfAny(join(folder, name)) ?? []);
  const siblings = targets
    .filter((target) => !isInside(target, prefix))
    .map((target) => dirname(dirname(target)))
    .filter((install) => dirname(install) === dirname(prefix));
  return unique(siblings).map(readVersionFile).find(Boolean);
}

/** A distribution's packages share /usr, and leave no version file in it. */
function versionInHeader(prefix: string): string | undefined {
  const header = VERSION_HEADERS.map((path) => readIfAny(join(prefix, path))).find(Boolean) ?? '';
  const numbers = ['MAJOR', 'MINOR', 'PATCH'].map(
    (part) => new RegExp(`#define\\s+ROCM_VERSION_${part}\\s+(\\d+)`).exec(header)?.[1],
  );
  return numbers.every(Boolean) ? numbers.join('.') : undefined;
}

function namesIn(folder: string): string[] {
  return listIfAny(folder)?.sort() ?? [];
}
