// The planner: a pure function of the units, the number of shards and the estimates.
import { createHash } from 'node:crypto';
import { greatest, memoize, sum } from '../base/collections.js';
import { type Slice, type Test, compareTests, keyOf } from '../model/tests.js';
import { type Item, type SharedCost, fullWeight } from './partition/bins.js';
import { partition } from './partition/partition.js';
import type { Estimate } from './timings.js';
import { type Unit, membersOf } from './units.js';

export interface Work extends Unit {
  /** Which of the tests' GoogleTest cases to run. Fixtures always run whole. */
  slice?: Slice;
}

/** What is to be divided, in an order that is the same on every host. */
export interface Workload {
  /** Each goes to one shard. */
  dealt: readonly Work[];
  /** Each goes to every shard, with that shard's slice. */
  sliced: readonly Unit[];
}

export interface PlannedShard {
  index: number;
  dealt: Work[];
  estimatedSeconds: number;
}

export interface Plan {
  /** Equal for two plans exactly when they give the same tests to the same shards. */
  fingerprint: string;
  /** The same, but blind to how the tests are divided. */
  selectionDigest: string;
  shards: PlannedShard[];
  sliced: readonly Unit[];
  lowerBoundSeconds: number;
  /** The longest test of the unit that takes within 1% of the lower bound: more shards would not help. */
  limitedBy?: Test;
}

/** What starting any test costs ctest. It also keeps tests timed at 0 s from piling up in one shard. */
const LEAST_MILLISECONDS = 3;

/** A gain of less than this is not worth another shard. */
export const NEAR_ENOUGH = 1.01;

export function planShards({ dealt, sliced }: Workload, total: number, estimate: Estimate): Plan {
  const weigh = (test: Test, share = 1): number =>
    test.disabled ? 0 : Math.max(LEAST_MILLISECONDS, Math.round((estimate(test) * 1000) / share));

  // Fixtures that every shard pays for are the same everywhere, and so play no part in the balance.
  const everywhere = new Set(sliced.flatMap(({ fixtures }) => fixtures));
  const base = sum(everywhere, weigh) + sum(sliced, ({ tests }) => sum(tests, (test) => weigh(test, total)));
  const users = new Map<Test, number>();
  for (const { fixtures } of dealt)
    for (const fixture of fixtures) users.set(fixture, (users.get(fixture) ?? 0) + 1);
  const universal = [...users.keys()].filter(
    (fixture) => users.get(fixture) === dealt.length && !everywhere.has(fixture),
  );
  const toll = sum(universal, weigh);
  for (const fixture of universal) everywhere.add(fixture);

  const costs = new Map<Test, SharedCost>(
    [...users.keys()].map((fixture) => [fixture, { weight: weigh(fixture) }]),
  );
  const costOf = memoize((fixtures: readonly Test[]): Item => {
    const paid = fixtures.filter((fixture) => !everywhere.has(fixture));
    return {
      weight: sum(paid, (fixture) => (users.get(fixture) === 1 ? weigh(fixture) : 0)),
      shared: paid.flatMap((fixture) => (users.get(fixture) === 1 ? [] : (costs.get(fixture) ?? []))),
    };
  });
  const items = dealt.map((work): Item & { work: Work } => {
    const { weight, shared } = costOf(work.fixtures);
    return { work, weight: weight + sum(work.tests, (test) => weigh(test, work.slice?.total)), shared };
  });
  const { bins, lowerBound } = partition(items, total);

  const shards = bins.map((bin, position) => ({
    index: position + 1,
    dealt: bin.items.map(({ work }) => work),
    estimatedSeconds: (base + bin.load + (bin.items.length > 0 ? toll : 0)) / 1000,
  }));
  const longest = greatest(items, fullWeight);
  const alone = longest ? toll + fullWeight(longest) : 0;
  // Where the slices take longer than the unit, more shards do help.
  const isLimit = longest && alone > base && alone * NEAR_ENOUGH >= toll + lowerBound;
  return {
    ...digests({ dealt, sliced }, shards),
    shards,
    sliced,
    lowerBoundSeconds: (base + toll + lowerBound) / 1000,
    limitedBy: isLimit ? greatest(membersOf([longest.work]), estimate) : undefined,
  };
}

/** Everything that one shard runs. */
export function workOf(plan: Plan, index: number): Work[] {
  const slice = { index: index - 1, total: plan.shards.length };
  return [...(plan.shards[index - 1]?.dealt ?? []), ...plan.sliced.map((unit) => ({ ...unit, slice }))];
}

export function slowestSeconds(plan: Plan): number {
  return plan.shards.reduce((most, shard) => Math.max(most, shard.estimatedSeconds), 0);
}

export interface Assignment {
  test: Test;
  slice?: Slice;
  /** It is here because other tests need it, and may be in other shards too. */
  repeated: boolean;
}

/** Each test of the work once, in a fixed order. */
export function assignmentsOf(work: readonly Work[]): Assignment[] {
  const own = work.flatMap(({ tests, slice }) => tests.map((test) => ({ test, slice, repeated: false })));
  const owned = new Set(own.map(({ test }) => test));
  const fixtures = [...new Set(work.flatMap((unit) => unit.fixtures))].filter((test) => !owned.has(test));
  return [...own, ...fixtures.map((test): Assignment => ({ test, repeated: true }))].sort(
    (a, b) => compareTests(a.test, b.test) || (a.slice?.index ?? 0) - (b.slice?.index ?? 0),
  );
}

function digests(
  { dealt, sliced }: Workload,
  shards: readonly PlannedShard[],
): Pick<Plan, 'fingerprint' | 'selectionDigest'> {
  const digest = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 16);
  const keysOf = (tests: readonly Test[], slice?: Slice): string =>
    `${tests.length}\0${tests.map((test) => keyOf(test, slice)).join('\0')}`;
  const fixtureKeys = memoize(keysOf);
  const describe = ({ tests, fixtures, slice }: Work): string =>
    `${keysOf(tests, slice)}\0${fixtureKeys(fixtures)}`;
  const selectionDigest = digest([sliced.length, ...sliced.map(describe), ...dealt.map(describe)].join('\0'));
  const homes = new Map<Work, number>();
  for (const shard of shards) for (const work of shard.dealt) homes.set(work, shard.index);
  const division = dealt.map((work) => homes.get(work)).join();
  return { fingerprint: digest(`${selectionDigest} ${shards.length} ${division}`), selectionDigest };
}
