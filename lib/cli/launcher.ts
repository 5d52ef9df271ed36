import { realpathSync } from 'node:fs';
import { findOnPath } from '../base/files.js';
import type { Environment } from '../base/inputs.js';
import { archiveCommand, commandPath } from '../base/package.js';

/** The shortest command that starts this copy of rocm-ctest, for the commands that reports print. */
export function findLauncher(env: Environment): string[] {
  // npm puts its own folders on PATH, and they will not be on the user's.
  const ownPath = env.PATH?.split(':').filter((folder) => !folder.endsWith('node_modules/.bin'));
  const onPath = findOnPath('rocm-ctest', ownPath?.join(':'));
  if (onPath !== undefined && realpathSync(onPath) === (archiveCommand ?? commandPath)) return ['rocm-ctest'];
  if (archiveCommand !== undefined) return [archiveCommand];
  return env.npm_command === 'exec' &&
    env.npm_config_local_prefix !== undefined &&
    commandPath.startsWith(`${env.npm_config_local_prefix}/`)
    ? ['npx', 'rocm-ctest']
    : ['node', commandPath];
}
