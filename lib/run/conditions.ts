// Finds what decides the behaviour of a run's tests, beyond their own commands.
import { readVariable } from '../base/inputs.js';
import { type StoredValue, storeValue } from '../environment/secrets.js';
import { DECIDING_VARIABLES, caseFilterOf } from '../frameworks/variables.js';
import type { Setup } from '../suite/setup.js';

/** These choose the variant of the build, or change how the runtime launches kernels. */
const ROCM_VARIABLES = [
  'BUILD_VARIANT',
  'HSA_XNACK',
  'HSA_OVERRIDE_GFX_VERSION',
  'HIP_LAUNCH_BLOCKING',
  'AMD_SERIALIZE_KERNEL',
  'AMD_SERIALIZE_COPY',
];

/** By name, with null for one that is not set. */
export function inheritedVariables({ env, components }: Setup): Record<string, StoredValue | null> {
  const askedFor = components.flatMap(({ profile }) => variablesAskedFor(profile));
  // The record keeps the case filter in a field of its own.
  const ofFrameworks = DECIDING_VARIABLES.filter((name) => caseFilterOf({ [name]: '*' }) === undefined);
  const names = [...ROCM_VARIABLES, ...ofFrameworks, ...askedFor].sort();
  return Object.fromEntries(
    names.map((name) => [name, readVariable(env, name) ? storeValue(name, env[name] ?? '') : null]),
  );
}

/** The variables in the profile's `when: { unset: NAME }` conditions, under whichever key. */
function variablesAskedFor(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [];
  const { when } = value as { when?: { unset?: unknown } };
  return [
    ...(typeof when?.unset === 'string' ? [when.unset] : []),
    ...Object.values(value).flatMap(variablesAskedFor),
  ];
}
