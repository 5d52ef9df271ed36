// The environment changes that every component gets.
import { machine } from 'node:os';
import { join } from 'node:path';
import { isDirectory } from '../base/files.js';
import type { Environment } from '../base/inputs.js';
import { type VariableChange, prependPaths } from './changes.js';
import { resolveConflicts } from './gpu/visibility.js';

/** `lib/<machine>-linux-gnu` is Debian's multiarch folder. */
const LIBRARY_FOLDERS = [
  'lib',
  'lib64',
  `lib/${machine()}-linux-gnu`,
  'lib/rocm_sysdeps/lib',
  'lib64/rocm_sysdeps/lib',
];

const CTEST_VARIABLE =
  /^(CTEST_(PARALLEL_LEVEL|OUTPUT_ON_FAILURE|NO_TESTS_ACTION|PROGRESS_OUTPUT|RESOURCE_GROUP_.*)|CLICOLOR_FORCE|MAKEFLAGS)$/;

export function commonChanges(prefix: string | undefined, env: Environment): VariableChange[] {
  return [
    ...(prefix === undefined ? [] : prefixChanges(prefix)),
    ...resolveConflicts(env),
    ...clearInherited(env),
  ];
}

export function libraryFolders(prefix: string): string[] {
  return LIBRARY_FOLDERS.map((folder) => join(prefix, folder)).filter(isDirectory);
}

function prefixChanges(prefix: string): VariableChange[] {
  return [
    { action: 'set', name: 'ROCM_PATH', value: prefix },
    ...prependPaths('PATH', [join(prefix, 'bin')]),
    ...prependPaths('LD_LIBRARY_PATH', libraryFolders(prefix)),
  ];
}

function clearInherited(env: Environment): VariableChange[] {
  return Object.keys(env)
    .sort()
    .filter((name) => CTEST_VARIABLE.test(name))
    .map((name) => ({ action: 'unset', name, reason: 'it changes how ctest runs' }));
}
