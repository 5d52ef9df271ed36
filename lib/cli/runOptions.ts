// Reads the flags that say how to run.
import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { findOnPath } from '../base/files.js';
import type { Environment } from '../base/inputs.js';
import { limits } from '../base/limits.js';
import { commandPath } from '../base/package.js';
import { type EventOf, recordedValues } from '../record/events.js';
import type { ShardOptions } from '../run/shard.js';
import type { Request } from '../suite/setup.js';
import { parseDuration } from '../text/duration.js';
import { flagWords } from '../text/shell.js';
import { parseWhole } from './flags.js';
import type { Invocation } from './invocation.js';
import { readTimings } from './request.js';

export type RunOptions = Omit<ShardOptions, 'shard' | 'leftovers' | 'flags'> & { deadlineSeconds?: number };

export function readRunOptions({ flags, env }: Invocation): RunOptions {
  const gpus = flags.text('gpus')?.trim().toLowerCase();
  return {
    timings: readTimings(flags),
    gpus:
      gpus === undefined || gpus === 'all'
        ? gpus
        : parseWhole({ value: gpus, source: '--gpus (all, or a count)' }, 1),
    requireGpu: flags.switch('require-gpu'),
    parallel: flags.whole('parallel', 1, limits.parallel),
    timeoutSeconds: flags.duration('timeout'),
    deadlineSeconds: flags.duration('deadline'),
    retries: flags.whole('retries', 0, limits.retries) ?? 0,
    maxFailures: flags.whole('max-failures', 1),
    strict: flags.switch('strict'),
    allowSkipped: flags.switch('allow-skipped'),
    verbose: flags.switch('verbose'),
    launcher: launcherOf(env),
  };
}

/** A rerun under looser rules would turn a test that always times out into a flaky one. */
export function withRecordedOptions(
  given: RunOptions,
  header: EventOf<'run-started'> | undefined,
): RunOptions {
  if (!header) return given;
  const [timeout = ''] = recordedValues(header, '--timeout');
  return {
    ...given,
    timeoutSeconds: given.timeoutSeconds ?? parseDuration(timeout),
    strict: given.strict || header.strict,
  };
}

/** The flags that shape how one test runs, so that the command to reproduce it must repeat them. */
export function flagsToRepeat({ timeoutSeconds, strict }: RunOptions, request: Request): string[] {
  return [
    ...request.profileFolders.flatMap((folder) => flagWords('--profiles', resolve(folder))),
    ...flagWords('--build-config', request.buildConfig),
    ...(request.pythons ?? []).flatMap((python) => flagWords('--python', python)),
    ...(request.preflight ? [] : ['--no-preflight']),
    ...flagWords('--timeout', timeoutSeconds),
    ...(strict ? ['--strict'] : []),
  ];
}

/** The shortest words that start this very copy of rocm-ctest again. */
function launcherOf(env: Environment): string[] {
  // npm puts its own folders on PATH, and they will not be on the user's.
  const ownPath = env.PATH?.split(':').filter((folder) => !folder.endsWith('node_modules/.bin'));
  const onPath = findOnPath('rocm-ctest', ownPath?.join(':'));
  if (onPath !== undefined && realpathSync(onPath) === commandPath) return ['rocm-ctest'];
  return env.npm_command === 'exec' &&
    env.npm_config_local_prefix !== undefined &&
    commandPath.startsWith(`${env.npm_config_local_prefix}/`)
    ? ['npx', 'rocm-ctest']
    : ['node', commandPath];
}
