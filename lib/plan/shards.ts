// The planner: a pure function of the units, the number of shards and the estimates.
import { hash } from 'node:crypto';
import { greatest, memoize, sum } from '../base/collections.js';
import { type Slice, type Test, compareTests, testKey } from '../model/tests.js';
import type { TimedCase } from './caseTimes.js';
import { type BinItem, type SharedCost, fullWeight } from './partition/bins.js';
import { partition } from './partition/partition.js';
import {
  type CaseRules,
  type Sharing,
  type SlicedTest,
  digestPlacement,
  shareAt,
  shareCases,
  undividedSeconds,
} from './placement.js';
import type { Estimate } from './timings.js';
import { type Unit, listMembers } from './units.js';

export interface Work extends Unit {
  /** Which of the tests' cases to run. Fixtures always run whole. */
  slice?: Slice;
}

/** What is to be divided, in an order that is the same on every host. */
export interface Workload {
  /** Units that each go to one shard. */
  dealt: readonly Work[];
  /** Units that go to every shard, with that shard's share of the cases. */
  sliced: readonly Unit[];
  /** The units of `dealt` whose cases the planner may place over all shards instead. Each is a single test. */
  divisible?: readonly Unit[];
  /** A test without an entry gets `PLAIN_SLICES`. */
  caseRules?: ReadonlyMap<Test, CaseRules>;
  /** Identifies, for the digests, the cases that tests are narrowed to or that a source collected. */
  narrowing?: string;
}

interface PlannedShard {
  index: number;
  dealt: Work[];
  estimatedSeconds: number;
}

export interface Plan {
  /** Equal for two plans exactly when they give the same tests and cases to the same shards. */
  fingerprint: string;
  /** Like `fingerprint`, but independent of how the tests are divided among shards. */
  selectionDigest: string;
  shards: PlannedShard[];
  sliced: readonly Unit[];
  slicedTests: ReadonlyMap<Test, SlicedTest>;
  lowerBoundSeconds: number;
  /** The longest test of the unit that takes within 1% of the lower bound: more shards would not help. */
  limitedBy?: Test;
  /** Set if the limit is a single case of that test. */
  limitingCase?: TimedCase;
}

/** ctest's cost of starting a test. It also keeps tests timed at 0 s from piling up in one shard. */
const LEAST_MILLISECONDS = 3;

/** Times within this factor count as equal: such a gain is not worth another shard or another divided test. */
export const NEAR_ENOUGH = 1.01;

/** One plan is tried for each fraction, dividing the tests that take longer than that fraction of the mean shard. */
const WORTH_DIVIDING = [Infinity, 1, 1 / 2, 1 / 4];

const PLAIN_SLICES: CaseRules = { takesSlices: true, takesNames: false };

/** Dividing a test by name costs every shard a listing and a start-up, so a test is divided only where that pays. */
export function planShards(workload: Workload, total: number, estimate: Estimate): Plan {
  const { dealt, sliced, divisible = [] } = workload;
  if (total === 1 || divisible.length === 0) return planWith(workload, new Set(), total, estimate);
  const mean = sum([...dealt, ...sliced], ({ tests }) => sum(tests, estimate)) / total;
  const choices = WORTH_DIVIDING.map((part) =>
    divisible.filter(({ tests }) => estimate(tests[0]) > part * mean),
  );
  // Without timings the tests only look equally long, so the plan that divides the most is taken.
  const plans = (estimate.getCaseEstimate ? choices : choices.slice(-1))
    .filter((units, position, all) => units.length !== all[position - 1]?.length)
    .map((units) => planWith(workload, new Set(units), total, estimate));
  return plans.reduce((a, b) => (slowestSeconds(b) * NEAR_ENOUGH < slowestSeconds(a) ? b : a));
}

function planWith(workload: Workload, divided: ReadonlySet<Unit>, total: number, estimate: Estimate): Plan {
  const getRules = (test: Test): CaseRules => workload.caseRules?.get(test) ?? PLAIN_SLICES;
  const toWeight = (test: Test, seconds: number): number =>
    test.disabled ? 0 : Math.max(LEAST_MILLISECONDS, Math.round(seconds * 1000));
  const weigh = (test: Test, ways = 1): number =>
    toWeight(test, undividedSeconds(test, getRules(test), estimate) / ways);
  const dealt = workload.dealt.filter((work) => !divided.has(work));
  const sliced = [...workload.sliced, ...divided];

  // Fixtures that every shard runs add the same load everywhere, so they are kept out of the partition.
  const inEveryShard = new Set(sliced.flatMap(({ fixtures }) => fixtures));
  const fixtureWeight = sum(inEveryShard, weigh);
  let slicedLoads = Array.from({ length: total }, () => fixtureWeight);
  const slicedTests = new Map<Test, SlicedTest>();
  for (const test of sliced.flatMap(({ tests }) => tests)) {
    const shared = {
      ...shareCases(test, getRules(test), total, estimate),
      first: slicedLoads.indexOf(Math.min(...slicedLoads)),
    };
    slicedTests.set(test, shared);
    slicedLoads = slicedLoads.map(
      (base, position) => base + toWeight(test, shareAt(shared.seconds, shared, position) ?? 0),
    );
  }
  const users = new Map<Test, number>();
  for (const { fixtures } of dealt)
    for (const fixture of fixtures) users.set(fixture, (users.get(fixture) ?? 0) + 1);
  const commonFixtures = [...users.keys()].filter(
    (fixture) => users.get(fixture) === dealt.length && !inEveryShard.has(fixture),
  );
  const commonWeight = sum(commonFixtures, weigh);
  for (const fixture of commonFixtures) inEveryShard.add(fixture);

  const costs = new Map<Test, SharedCost>(
    [...users.keys()].map((fixture) => [fixture, { weight: weigh(fixture) }]),
  );
  const fixtureCost = memoize((fixtures: readonly Test[]): BinItem => {
    const paid = fixtures.filter((fixture) => !inEveryShard.has(fixture));
    return {
      weight: sum(paid, (fixture) => (users.get(fixture) === 1 ? weigh(fixture) : 0)),
      shared: paid.flatMap((fixture) => (users.get(fixture) === 1 ? [] : (costs.get(fixture) ?? []))),
    };
  });
  const items = dealt.map((work): BinItem & { work: Work } => {
    const { weight, shared } = fixtureCost(work.fixtures);
    return { work, weight: weight + sum(work.tests, (test) => weigh(test, work.slice?.total)), shared };
  });
  const { bins, lowerBound } = partition(items, total);

  // Where a long case makes the slices uneven, the heaviest bin goes to the shard with the lightest slices.
  const positions = [...slicedLoads.keys()].sort((a, b) => (slicedLoads[a] ?? 0) - (slicedLoads[b] ?? 0));
  if (new Set(slicedLoads).size > 1) bins.sort((a, b) => b.load - a.load);
  const shards = bins
    .map((bin, rank): PlannedShard => {
      const position = positions[rank] ?? rank;
      return {
        index: position + 1,
        dealt: bin.items.map(({ work }) => work),
        estimatedSeconds:
          ((slicedLoads[position] ?? 0) + bin.load + (bin.items.length > 0 ? commonWeight : 0)) / 1000,
      };
    })
    .sort((a, b) => a.index - b.index);

  const evenShare = ([test, { startupSeconds, caseSeconds }]: [Test, Sharing]): number =>
    toWeight(test, startupSeconds + caseSeconds / total);
  const base = fixtureWeight + sum(slicedTests, evenShare);
  const longest = greatest(items, fullWeight);
  const alone = longest ? commonWeight + fullWeight(longest) : 0;
  // If the sliced tests take longer than the longest unit, more shards still help, so the unit is not the limit.
  const isLimit = longest && alone > base && alone * NEAR_ENOUGH >= commonWeight + lowerBound;
  const byWork = {
    lowerBoundSeconds: (base + commonWeight + lowerBound) / 1000,
    limitedBy: isLimit ? greatest(listMembers([longest.work]), estimate) : undefined,
  };
  return {
    ...digestPlan(workload, shards, slicedTests),
    shards,
    sliced,
    slicedTests,
    ...byWork,
    ...limitByCase(slicedTests, fixtureWeight / 1000, byWork.lowerBoundSeconds),
  };
}

/** A lower bound: some shard runs the longest case and starts every sliced test. Undefined if not the limit. */
function limitByCase(
  slicedTests: Plan['slicedTests'],
  fixtureSeconds: number,
  otherBound: number,
): Pick<Plan, 'lowerBoundSeconds' | 'limitedBy' | 'limitingCase'> | undefined {
  const [test, sharing] = greatest(slicedTests, ([, { longest }]) => longest?.seconds ?? 0) ?? [];
  if (!sharing?.longest) return undefined;
  const startups = sum(slicedTests.values(), ({ startupSeconds }) => startupSeconds);
  const bound = fixtureSeconds + startups + sharing.longest.seconds;
  if (bound * NEAR_ENOUGH < otherBound) return undefined;
  return { lowerBoundSeconds: Math.max(bound, otherBound), limitedBy: test, limitingCase: sharing.longest };
}

/** Everything that one shard runs. */
export function getShardWork(plan: Plan, index: number): Work[] {
  const slice = { index: index - 1, total: plan.shards.length };
  return [...(plan.shards[index - 1]?.dealt ?? []), ...plan.sliced.map((unit) => ({ ...unit, slice }))];
}

export function slowestSeconds(plan: Plan): number {
  return plan.shards.reduce((most, shard) => Math.max(most, shard.estimatedSeconds), 0);
}

interface Assignment {
  test: Test;
  slice?: Slice;
  /** A fixture that is here because other tests need it. Other shards may run it too. */
  repeated: boolean;
}

/** Each test of the work once, in a fixed order. */
export function listAssignments(work: readonly Work[]): Assignment[] {
  const own = work.flatMap(({ tests, slice }) => tests.map((test) => ({ test, slice, repeated: false })));
  const owned = new Set(own.map(({ test }) => test));
  const fixtures = [...new Set(work.flatMap((unit) => unit.fixtures))].filter((test) => !owned.has(test));
  return [...own, ...fixtures.map((test): Assignment => ({ test, repeated: true }))].sort(
    (a, b) => compareTests(a.test, b.test) || (a.slice?.index ?? 0) - (b.slice?.index ?? 0),
  );
}

function digestPlan(
  { dealt, sliced, narrowing }: Workload,
  shards: readonly PlannedShard[],
  slicedTests: Plan['slicedTests'],
): Pick<Plan, 'fingerprint' | 'selectionDigest'> {
  const digest = (text: string): string => hash('sha256', text).slice(0, 16);
  const joinKeys = (tests: readonly Test[], slice?: Slice): string =>
    `${tests.length}\0${tests.map((test) => testKey(test, slice)).join('\0')}`;
  const fixtureKeys = memoize(joinKeys);
  const describe = ({ tests, fixtures, slice }: Work): string =>
    `${joinKeys(tests, slice)}\0${fixtureKeys(fixtures)}`;
  const selectionDigest = digest(
    [sliced.length, ...sliced.map(describe), ...dealt.map(describe), ...(narrowing ? [narrowing] : [])].join(
      '\0',
    ),
  );
  const shardByWork = new Map<Work, number>();
  for (const shard of shards) for (const work of shard.dealt) shardByWork.set(work, shard.index);
  const division = dealt.map((work) => shardByWork.get(work)).join();
  const placements = [...slicedTests]
    .filter(([, { placed }]) => placed)
    .map(([test, { first, cases }]) => ` ${testKey(test)} ${first} ${digestPlacement(cases)}`);
  const fingerprint = digest(`${selectionDigest} ${shards.length} ${division}${placements.join('')}`);
  return { fingerprint, selectionDigest };
}
