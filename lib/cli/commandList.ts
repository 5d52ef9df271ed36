import type { CommandSpec, Flag } from './spec.js';
import { submitSpec } from './specs/cluster.js';
import { compareSpec, historySpec, isolateSpec } from './specs/comparison.js';
import {
  completionSpec,
  envSpec,
  importTimingsSpec,
  listSpec,
  mergeSpec,
  planSpec,
  runSpec,
  showSpec,
} from './specs/core.js';
import { doctorSpec } from './specs/doctor.js';
import { execSpec } from './specs/exec.js';
import { diagnosticFlags } from './specs/shared.js';

/** The first is the default command. */
export const COMMANDS: readonly [CommandSpec, ...CommandSpec[]] = [
  runSpec,
  showSpec,
  listSpec,
  planSpec,
  envSpec,
  mergeSpec,
  importTimingsSpec,
  submitSpec,
  doctorSpec,
  execSpec,
  compareSpec,
  historySpec,
  isolateSpec,
  completionSpec,
];

export function commandName({ usage }: CommandSpec): string {
  return usage.replace(/ .*/, '');
}

/** Every flag that the command accepts, by name. */
export function acceptedFlags({ flags }: CommandSpec): Record<string, Flag> {
  return Object.fromEntries(
    Object.values({ ...flags, ...diagnosticFlags }).flatMap((group) => Object.entries<Flag>(group)),
  );
}
