// Greedy one-pass partitions, from which the searches start.
import { greatest, groupBy, sum } from '../../base/collections.js';
import { type Bin, type BinItem, fullWeight, makeBins } from './bins.js';

export function heaviestFirst<T extends BinItem>(items: readonly T[]): T[] {
  return items
    .map((item) => ({ item, weight: fullWeight(item) }))
    .sort((a, b) => b.weight - a.weight)
    .map(({ item }) => item);
}

/** The LPT rule: each item goes to the bin whose load is then the lowest. */
export function longestFirst<T extends BinItem>(sorted: readonly T[], count: number): Bin<T>[] {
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

/** Groups items by their heaviest shared cost. An item without shared costs is a group of its own. */
export function byCostliest<T extends BinItem>(items: readonly T[]): [T, ...T[]][] {
  return [...groupBy(items, (item) => greatest(item.shared, ({ weight }) => weight) ?? item).values()];
}

/** The groups of `byCostliest`, the heaviest first. */
export function groupByFixtures<T extends BinItem>(sorted: readonly T[]): T[][] {
  return byCostliest(sorted)
    .map((group) => ({ group, weight: fullWeight(group[0]) + sum(group.slice(1), ({ weight }) => weight) }))
    .sort((a, b) => b.weight - a.weight)
    .map(({ group }) => group);
}

/** First fit, keeping each group in one bin where possible. Undefined if the items do not fit within `capacity`. */
export function pack<T extends BinItem>(
  groups: readonly T[][],
  count: number,
  capacity: number,
): Bin<T>[] | undefined {
  const bins = makeBins<T>(count);
  for (const group of groups) {
    let target: Bin<T> | undefined;
    let left = sum(group, ({ weight }) => weight);
    for (const item of group) {
      if (!target || target.loadWith(item) > capacity) {
        const rest = left - item.weight;
        target =
          bins.find((bin) => bin.load + left <= capacity && bin.loadWith(item) + rest <= capacity) ??
          bins.reduce((a, b) => (b.loadWith(item) < a.loadWith(item) ? b : a));
        if (target.loadWith(item) > capacity) return undefined;
      }
      target.add(item);
      left -= item.weight;
    }
  }
  return bins;
}
