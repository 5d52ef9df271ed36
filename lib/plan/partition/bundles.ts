// A bundle is several items that move as one, because a bin saves a shared cost only when all its users leave.
// The kind of an item or bundle is its list of shared costs.
import { groupBy, sum } from '../../base/collections.js';
import type { BinItem, SharedCost } from './bins.js';

/** Immutable. Bundles of one kind have the identical `shared` array, so kinds compare with `===`. */
export interface Bundle<T extends BinItem> extends BinItem {
  items: readonly T[];
}

export function createBundle<T extends BinItem>(
  items: readonly T[],
  shared: readonly SharedCost[],
): Bundle<T> {
  return { items, shared, weight: sum(items, ({ weight }) => weight) };
}

/** Returns a function from item to kind. An item without shared costs that outweighs `grain` is a kind of its own. */
export function classifier(grain: number): (item: BinItem) => readonly SharedCost[] {
  interface Node {
    kind?: readonly SharedCost[];
    next: Map<SharedCost, Node>;
  }
  const root: Node = { next: new Map() };
  return ({ weight, shared }) => {
    if (shared.length === 0 && weight > grain) return [];
    let node = root;
    for (const cost of shared) {
      let next = node.next.get(cost);
      if (!next) node.next.set(cost, (next = { next: new Map() }));
      node = next;
    }
    return (node.kind ??= [...shared]);
  };
}

/** One bundle for each kind. */
export function bundle<T extends BinItem>(
  items: readonly T[],
  classify: (item: T) => readonly SharedCost[],
): Bundle<T>[] {
  return [...groupBy(items, classify)].map(([shared, members]) => createBundle(members, shared));
}

export function unbundle<T extends BinItem>(bundles: readonly Bundle<T>[]): T[] {
  const all: T[] = [];
  for (const { items } of bundles) for (const item of items) all.push(item);
  return all;
}
