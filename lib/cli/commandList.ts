import type { CommandSpec } from './spec.js';
import { clusterSpecs } from './specs/cluster.js';
import { comparisonSpecs } from './specs/comparison.js';
import { envSpec, importTimingsSpec, listSpec, mergeSpec, planSpec, runSpec } from './specs/core.js';
import { doctorSpecs } from './specs/doctor.js';

/** The first is the default. */
export const COMMANDS: readonly [CommandSpec, ...CommandSpec[]] = [
  runSpec,
  listSpec,
  planSpec,
  envSpec,
  mergeSpec,
  importTimingsSpec,
  ...clusterSpecs,
  ...doctorSpecs,
  ...comparisonSpecs,
];

export function nameOf({ usage }: CommandSpec): string {
  return usage.replace(/ .*/, '');
}
