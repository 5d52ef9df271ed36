// Makes one interpreter the `python3` that the tests find.
import { hash } from 'node:crypto';
import { lstatSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { quote } from 'shlex';
import { SetupError, describeError } from '../../base/errors.js';
import { findOnPath, isExecutable, isFile, makeFolder, readIfAny, replaceFile } from '../../base/files.js';
import { type Environment, readVariable } from '../../base/inputs.js';
import { type VariableChange, applyChanges, prependPaths } from '../changes.js';

/** `changes`, plus those that make `python3` on PATH start `file`. */
export function exposePython(
  file: string,
  inherited: Environment,
  changes: readonly VariableChange[],
): VariableChange[] {
  const home = dirname(dirname(file));
  const isVirtual = isFile(join(home, 'pyvenv.cfg'));
  const folder = ownFolder(file, isVirtual) ?? wrapperFolder(file, inherited);
  const prepend = prependPaths('PATH', [folder]);
  const findsIt = (list: readonly VariableChange[]): boolean =>
    findOnPath('python3', applyChanges(inherited, list).PATH) === join(folder, 'python3');
  // A folder such as /usr/bin would shadow other programs too, so put it no earlier on PATH than needed.
  const ordered = [changes, [...prepend, ...changes]].find(findsIt) ?? [...changes, ...prepend];
  return isVirtual ? [...ordered, { action: 'set', name: 'VIRTUAL_ENV', value: home }] : [...ordered];
}

/** The interpreter's folder, if the `python3` in it is that same interpreter and PATH can hold its name. */
function ownFolder(file: string, isVirtual: boolean): string | undefined {
  const folder = dirname(file);
  const sibling = join(folder, 'python3');
  if (folder.includes(':') || !isExecutable(sibling)) return undefined;
  return isVirtual || realpathSync(sibling) === realpathSync(file) ? folder : undefined;
}

/**
 * A folder with a `python3` wrapper script; a symlink would lose the virtual environment. The folder outlives the
 * command and its name depends only on the interpreter, because `env` prints it and records hold it.
 */
function wrapperFolder(file: string, env: Environment): string {
  const script = `#!/bin/sh\nexec ${quote(file)} "$@"\n`;
  const name = `python-${hash('sha256', file).slice(0, 16)}`;
  const problems: string[] = [];
  for (const cache of cacheFolders(env)) {
    try {
      claimPrivateFolder(cache);
      installScript(join(cache, name, 'python3'), script);
      return join(cache, name);
    } catch (error) {
      problems.push(`${cache}: ${describeError(error)}`);
    }
  }
  throw new SetupError(
    `--python: cannot write a python3 that starts ${file} (${problems.join('; ')}). ` +
      'Set XDG_CACHE_HOME to a writable folder, or pass the python3 of a virtual environment.',
  );
}

function cacheFolders(env: Environment): string[] {
  const home = readVariable(env, 'HOME')?.value;
  const caches = [readVariable(env, 'XDG_CACHE_HOME')?.value, home && join(home, '.cache')];
  return [
    ...caches.flatMap((cache) => (cache ? [join(cache, 'rocm-ctest')] : [])),
    join(tmpdir(), `rocm-ctest-cache-${process.getuid?.() ?? 0}`),
  ].filter((folder) => isAbsolute(folder) && !folder.includes(':'));
}

/** Refuses a folder that others can write: its name is predictable, and its scripts decide what the tests run. */
function claimPrivateFolder(folder: string): void {
  makeFolder(folder, 0o700);
  const stats = lstatSync(folder);
  if (!stats.isDirectory() || stats.uid !== process.getuid?.() || (stats.mode & 0o022) !== 0)
    throw new Error('it is not a folder that only this user can write');
}

/** Writes atomically, since another shard may be running the script. */
function installScript(path: string, script: string): void {
  if (readIfAny(path) === script && isExecutable(path)) return;
  makeFolder(dirname(path), 0o700);
  replaceFile(path, script, 0o700);
  if (!isExecutable(path)) throw new Error('programs cannot be started from it');
}
