// Divides weighted items among bins so that the heaviest bin is as light as possible.
import { groupBy, sum } from '../base/collections.js';
import { Bin, type Item, fullWeight, heaviestLoad, makeBins } from './bins.js';
import { improve } from './repack.js';

/** This close to the lower bound, searching on is not worth the wait. */
const GOOD_ENOUGH = 1.001;
const CAPACITY_TRIALS = 10;

export interface Partition<T extends Item> {
  bins: Bin<T>[];
  /** No partition has a lighter heaviest bin. */
  lowerBound: number;
}

/** The result depends only on the items, their order and the count. */
export function partition<T extends Item>(items: readonly T[], count: number): Partition<T> {
  const sorted = items
    .map((item) => ({ item, weight: fullWeight(item) }))
    .sort((a, b) => b.weight - a.weight)
    .map(({ item }) => item);
  const lowerBound = lowerBoundOf(sorted, count);
  const goal = lowerBound * GOOD_ENOUGH;

  let bins = longestFirst(sorted, count);
  if (heaviestLoad(bins) <= goal) return { bins, lowerBound };
  // The search moves a few items at a time, and so cannot gather a fixture's many users. Packing can.
  const groups = groupByFixtures(sorted);
  let tooSmall = lowerBound - 1;
  for (let trial = 0; trial < CAPACITY_TRIALS && heaviestLoad(bins) > Math.max(goal, tooSmall + 1); trial++) {
    const capacity = Math.floor((tooSmall + heaviestLoad(bins)) / 2);
    const packed = pack(groups, count, capacity);
    if (packed) bins = packed;
    else tooSmall = capacity;
  }
  improve(bins, goal);
  return { bins, lowerBound };
}

function lowerBoundOf(sorted: readonly Item[], count: number): number {
  const shared = [...new Set(sorted.flatMap((item) => item.shared))];
  const weights = [...sorted, ...shared].map(({ weight }) => weight);
  const step = weights.reduce(greatestCommonDivisor, 0) || 1;
  const average = Math.ceil(sum(weights, (weight) => weight) / count / step) * step;
  let bound = Math.max(average, sorted[0] ? fullWeight(sorted[0]) : 0);
  // Of the heaviest k * count + 1 items, some bin holds k + 1.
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

/** Each item goes to the bin that is then the lightest. */
function longestFirst<T extends Item>(sorted: readonly T[], count: number): Bin<T>[] {
  const bins = makeBins<T>(count);
  for (const item of sorted) {
    let best: Bin<T> | undefined;
    let bestLoad = Infinity;
    for (const bin of bins) {
      if (bin.load + item.weight >= bestLoad) continue;
      const load = bin.loadWith(item);
      if (load < bestLoad) [best, bestLoad] = [bin, load];
    }
    best?.add(item);
  }
  return bins;
}

/** Items whose costliest shared cost is the same, as one group; the heaviest group first. */
function groupByFixtures<T extends Item>(sorted: readonly T[]): T[][] {
  const keyOf = (item: T): object =>
    item.shared.reduce((a, b) => (b.weight > a.weight ? b : a), item.shared[0] ?? item);
  return [...groupBy(sorted, keyOf).values()]
    .map((group) => ({ group, weight: fullWeight(group[0]) + sum(group.slice(1), ({ weight }) => weight) }))
    .sort((a, b) => b.weight - a.weight)
    .map(({ group }) => group);
}

/** Fills bins up to a capacity, each item into the first that has room, keeping a group together if it can. */
function pack<T extends Item>(groups: readonly T[][], count: number, capacity: number): Bin<T>[] | undefined {
  const bins = makeBins<T>(count);
  for (const group of groups) {
    let home: Bin<T> | undefined;
    let left = sum(group, ({ weight }) => weight);
    for (const item of group) {
      if (!home || home.loadWith(item) > capacity) {
        const rest = left - item.weight;
        home =
          bins.find((bin) => bin.load + left <= capacity && bin.loadWith(item) + rest <= capacity) ??
          bins.reduce((a, b) => (b.loadWith(item) < a.loadWith(item) ? b : a));
        if (home.loadWith(item) > capacity) return undefined;
      }
      home.add(item);
      left -= item.weight;
    }
  }
  return bins;
}

function greatestCommonDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestCommonDivisor(b, a % b);
}
