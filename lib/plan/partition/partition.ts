// Divides weighted items among bins so that the heaviest bin is as light as possible.
import { greatestCommonDivisor, sum } from '../../base/collections.js';
import { type Bin, type BinItem, fullWeight, heaviestLoad, lightest } from './bins.js';
import { gather } from './gather.js';
import { groupByFixtures, heaviestFirst, longestFirst, pack } from './greedy.js';
import { improve } from './repack.js';

/** The search stops within this factor of the lower bound: a further gain is not worth the wait. */
const GOOD_ENOUGH = 1.001;
// The limits of the search, which keep planning quick. They count steps, not time, so that all shards agree.
const CAPACITY_TRIES = 10;
const TOTAL_STEPS = 3_000_000;
const STEPS_WITH_FIXTURES = { least: 400_000, most: 8_000_000 };
/** The cost of bundling one item. It is deducted from the search's steps, so a large suite plans no slower. */
const STEPS_PER_ITEM = 200;

interface Partition<T extends BinItem> {
  bins: Bin<T>[];
  /** No partition has a lighter heaviest bin. */
  lowerBound: number;
}

/** The result depends only on the items, their order and the count. */
export function partition<T extends BinItem>(items: readonly T[], count: number): Partition<T> {
  const sorted = heaviestFirst(items);
  const lowerBound = computeLowerBound(sorted, count);
  const goal = lowerBound * GOOD_ENOUGH;

  let bins = longestFirst(sorted, count);
  if (heaviestLoad(bins) <= goal) return { bins, lowerBound };
  // Longest-first scatters a fixture's users over all bins. Packing keeps them together.
  const groups = groupByFixtures(sorted);
  let tooSmall = lowerBound - 1;
  for (
    let tries = 0;
    tries < CAPACITY_TRIES && heaviestLoad(bins) > Math.max(goal, tooSmall * GOOD_ENOUGH + 1);
    tries++
  ) {
    // Longest-first may be several times too heavy, while the answer is usually near the bound.
    const capacity = Math.floor(Math.min((tooSmall + heaviestLoad(bins)) / 2, tooSmall * 1.1 + 2));
    const packed = pack(groups, count, capacity);
    if (packed) bins = packed;
    else tooSmall = capacity;
  }
  if (heaviestLoad(bins) <= goal || sorted.every(({ shared }) => shared.length === 0)) {
    improve(bins, { goal, steps: TOTAL_STEPS });
    return { bins, lowerBound };
  }
  const steps = Math.max(
    STEPS_WITH_FIXTURES.least,
    STEPS_WITH_FIXTURES.most - STEPS_PER_ITEM * sorted.length,
  );
  const gathered = gather(bins, { goal, steps: (steps * 2) / 3 });
  // The worse starting point may end up better once long tests are moved one by one, so both are improved.
  const starts = gathered ? [gathered, bins] : [bins];
  for (const start of starts) {
    if (heaviestLoad(lightest(starts)) > goal) improve(start, { goal, steps: steps / 3 / starts.length });
  }
  return { bins: lightest(starts), lowerBound };
}

function computeLowerBound(sorted: readonly BinItem[], count: number): number {
  const shared = [...new Set(sorted.flatMap((item) => item.shared))];
  const weights = [...sorted, ...shared].map(({ weight }) => weight);
  const step = weights.reduce(greatestCommonDivisor, 0) || 1;
  const average = Math.ceil(sum(weights, (weight) => weight) / count / step) * step;
  let bound = Math.max(average, sorted[0] ? fullWeight(sorted[0]) : 0);
  // Pigeonhole bound: of the heaviest k * count + 1 items, some bin holds k + 1.
  const own = Float64Array.from(sorted, ({ weight }) => weight)
    .sort()
    .reverse();
  for (let k = 1; k <= 8 && k * count < own.length; k++) {
    bound = Math.max(
      bound,
      sum(own.subarray(k * count - k, k * count + 1), (weight) => weight),
    );
  }
  return bound;
}
