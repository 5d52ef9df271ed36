// Where each tier has a payload of its own, `--test` without a tier has to choose one before anything is loaded.
import { join } from 'node:path';
import { readIfAny } from '../base/files.js';
import { TEST_FILE } from '../discover/payloads.js';
import { type LocatedComponent, expectedPayload } from '../discover/pool.js';
import { DEFAULT_TIER } from '../plan/tiers.js';
import { tiersHolding } from '../sources/index.js';

/** Guesses from the files' text which tier holds tests of all these names. Only the load can confirm it. */
export function tierForNames(
  names: readonly string[],
  component: LocatedComponent,
  prefix: string | undefined,
): string {
  const holding = names.map((name) =>
    component.fromSource
      ? tiersHolding(name, component.profile ?? {}, component.payload)
      : payloadsHolding(name, component, prefix),
  );
  const common = holding[0]?.filter((tier) => holding.every((tiers) => tiers.includes(tier))) ?? [];
  return common.includes(DEFAULT_TIER) ? DEFAULT_TIER : (common[0] ?? DEFAULT_TIER);
}

function payloadsHolding(
  name: string,
  { profile, named }: LocatedComponent,
  prefix: string | undefined,
): string[] {
  const others = Object.keys(profile?.payloadByTier ?? {});
  if (!profile || named || prefix === undefined || others.length === 0) return [];
  const spellings = [`("${name}"`, `(${name} `, `=[${name}]=`];
  return [DEFAULT_TIER, ...others].filter((tier) => {
    const text = readIfAny(join(expectedPayload(profile, prefix, tier) ?? prefix, TEST_FILE)) ?? '';
    return spellings.some((spelling) => text.includes(spelling));
  });
}
