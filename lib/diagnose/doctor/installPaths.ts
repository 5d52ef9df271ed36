// Tells the paths that belong to this install from those of another install or another machine.
import { tmpdir } from 'node:os';
import { basename, delimiter, dirname, join } from 'node:path';
import { isDirectory, isFile, isInside, realPathIfAny, statIfAny } from '../../base/files.js';
import type { Component } from '../../suite/setup.js';

/** A missing path below these folders is probably created at run time. */
const TRANSIENT = ['/tmp', '/var/tmp', '/dev', '/proc', '/sys', '/run'];

export class InstallPaths {
  private readonly own: string[];
  private readonly installs = new Map<string, string | undefined>();

  constructor(
    readonly component: Component,
    readonly prefix: string | undefined,
    /** The folders that were built or generated from the component's source. */
    made: Iterable<string> = [],
  ) {
    // A profile may point outside the prefix on purpose.
    const added = component.changes.flatMap((change) =>
      change.action === 'prepend' && change.name === 'LD_LIBRARY_PATH' ? change.value.split(delimiter) : [],
    );
    this.own = [component.payload, ...made, ...(prefix === undefined ? [] : [prefix]), ...added];
  }

  owns(path: string): boolean {
    return this.own.some((folder) => isInside(path, folder) || isInside(realPathOrSame(path), folder));
  }

  isTransient(path: string): boolean {
    return [...TRANSIENT, tmpdir()].some((folder) => isInside(path, folder));
  }

  /** The topmost missing folder of a path. Undefined if its parent exists, or if it belongs to this install. */
  absentRoot(path: string): string | undefined {
    if (statIfAny(dirname(path)) || this.owns(path)) return undefined;
    let root = dirname(path);
    while (!statIfAny(dirname(root))) root = dirname(root);
    return root;
  }

  /** The other ROCm install that an existing path lies in. */
  otherInstall(path: string): string | undefined {
    return this.prefix === undefined || this.owns(path)
      ? undefined
      : this.installAround(dirname(realPathOrSame(path)));
  }

  private installAround(folder: string): string | undefined {
    if (this.own.some((own) => isInside(own, folder)) && !isFile(join(folder, '.info/version')))
      return undefined;
    if (folder === '/') return undefined;
    if (!this.installs.has(folder))
      this.installs.set(folder, isInstall(folder) ? folder : this.installAround(dirname(folder)));
    return this.installs.get(folder);
  }
}

export function realPathOrSame(path: string): string {
  return realPathIfAny(path) ?? path;
}

function isInstall(folder: string): boolean {
  // A distribution's ROCm shares /usr with everything else.
  if (folder === '/usr' || folder === '/usr/local') return false;
  if (isFile(join(folder, '.info/version'))) return true;
  return /^rocm(-[\d.]+)?$/.test(basename(folder)) && isDirectory(join(folder, 'lib'));
}
