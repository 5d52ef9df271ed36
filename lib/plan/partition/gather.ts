// Decides which bins pay which shared costs, by partitioning their users in groups instead of one by one.
import { addToGroup, groupBy, reachable, sum, unique } from '../../base/collections.js';
import { Bin, type BinItem, type SharedCost, heaviestLoad, lightest } from './bins.js';
import { type Bundle, bundle, createBundle, classifier, unbundle } from './bundles.js';
import { byCostliest, heaviestFirst, longestFirst } from './greedy.js';
import { regroup } from './regroup.js';
import { type SearchBudget, improve } from './repack.js';

/** Items without shared costs are bundled too, if they are so light that a bin holds at least this many. */
const GRAINS_PER_BIN = 20;

/** A better partition of the same items, if it finds one. */
export function gather<T extends BinItem>(
  packed: readonly Bin<T>[],
  { goal, steps }: SearchBudget,
): Bin<T>[] | undefined {
  const classify = classifier(goal / GRAINS_PER_BIN);
  const bundled = packed.map(({ items }) => binWith(bundle(items, classify)));
  const bundles = bundled.flatMap(({ items }) => items);
  const kinds = [...groupBy(bundles, ({ shared }) => shared)].flatMap(([shared, parts]) =>
    split(unbundle(parts), shared, goal),
  );
  const [coarse, fine] = [connectedGroups(kinds), byCostliest(kinds)];
  // The fine groups subdivide the coarse groups, so equal counts mean equal groupings.
  const groupings = coarse.length === fine.length ? [coarse] : [coarse, fine];
  const whole = groupings.map((groups) => {
    const bins = longestFirst(heaviestFirst(groups.flatMap((group) => merge(group, goal))), packed.length);
    improve(bins, { goal, steps: steps / 4 / groupings.length });
    return bins.map(({ items }) => binWith(unbundle(items)));
  });
  // Two starting points: whole groups win where they happen to fit, and `packed` where fixtures must be repeated.
  const starts = [lightest(whole), bundled];
  for (const start of starts) {
    if (heaviestLoad(lightest(starts)) > goal) regroup(start, { goal, steps: (steps * 3) / 8 });
  }
  const best = lightest(starts);
  return heaviestLoad(best) < heaviestLoad(packed)
    ? best.map(({ items }) => binWith(unbundle(items)))
    : undefined;
}

/** The connected components of the items, where a common shared cost connects two items. */
function connectedGroups<T extends BinItem>(items: readonly T[]): T[][] {
  const users = new Map<SharedCost, T[]>();
  for (const item of items) for (const cost of item.shared) addToGroup(users, cost, item);
  // A cost is deleted once visited, so an item with a deleted cost is already in a group.
  const neighbours = ({ shared }: T): T[] =>
    shared.flatMap((cost) => {
      const found = users.get(cost) ?? [];
      users.delete(cost);
      return found;
    });
  return items.flatMap((item) =>
    item.shared.every((cost) => users.has(cost)) ? [[...reachable([item], neighbours)]] : [],
  );
}

/** Splits one kind's items into bundles that each fit a bin. Without shared costs, small bundles cost nothing extra. */
function split<T extends BinItem>(items: T[], shared: readonly SharedCost[], capacity: number): Bundle<T>[] {
  const room = shared.length > 0 ? capacity - sum(shared, ({ weight }) => weight) : capacity / GRAINS_PER_BIN;
  const parts: { weight: number; items: T[] }[] = [];
  for (const item of items) {
    let part = parts.at(-1);
    if (!part || part.weight + item.weight > room) parts.push((part = { weight: 0, items: [] }));
    part.weight += item.weight;
    part.items.push(item);
  }
  return parts.map((part) => createBundle(part.items, shared));
}

/** The group as one bundle, or as several if it exceeds a bin's capacity. */
function merge<T extends BinItem>(group: readonly T[], capacity: number): Bundle<T>[] {
  const parts: Bin<T>[] = [];
  for (const item of group) {
    let part = parts.at(-1);
    if (!part || part.loadWith(item) > capacity) parts.push((part = new Bin()));
    part.add(item);
  }
  return parts.map(({ items }) => createBundle(items, unique(items.flatMap(({ shared }) => shared))));
}

function binWith<T extends BinItem>(items: readonly T[]): Bin<T> {
  const bin = new Bin<T>();
  for (const item of items) bin.add(item);
  return bin;
}
