// Bins (shards), items (units) and shared costs (fixtures). Weights are integers, so all hosts get the same sums.

/** A cost that a bin pays once, however many of its items need it. */
export interface SharedCost {
  weight: number;
}

export interface BinItem {
  weight: number;
  shared: readonly SharedCost[];
}

export class Bin<T extends BinItem> {
  readonly items: T[] = [];
  load = 0;
  private readonly users = new Map<SharedCost, number>();

  /** The load that the bin would have with the item. */
  loadWith(item: BinItem): number {
    let load = this.load + item.weight;
    for (const cost of item.shared) if (!this.users.get(cost)) load += cost.weight;
    return load;
  }

  pays(cost: SharedCost): boolean {
    return Boolean(this.users.get(cost));
  }

  add(item: T): void {
    this.load += item.weight;
    for (const cost of item.shared) {
      const users = this.users.get(cost) ?? 0;
      this.users.set(cost, users + 1);
      if (users === 0) this.load += cost.weight;
    }
    this.items.push(item);
  }

  /** Removes the item at a position, by default the last one added. The last item moves into its place. */
  remove(position = this.items.length - 1): T {
    const item = this.items[position];
    const last = this.items.pop();
    if (!item || !last) throw new RangeError(`a bin has no item at ${position}`);
    if (last !== item) this.items[position] = last;
    this.load -= item.weight;
    for (const cost of item.shared) {
      const users = (this.users.get(cost) ?? 1) - 1;
      this.users.set(cost, users);
      if (users === 0) this.load -= cost.weight;
    }
    return item;
  }
}

export function makeBins<T extends BinItem>(count: number): Bin<T>[] {
  return Array.from({ length: count }, () => new Bin<T>());
}

export function heaviestLoad(bins: readonly Bin<BinItem>[]): number {
  return bins.reduce((most, bin) => Math.max(most, bin.load), 0);
}

/** The first of the partitions whose heaviest bin is lightest. */
export function lightest<T extends BinItem>(partitions: readonly Bin<T>[][]): Bin<T>[] {
  return partitions.reduce((a, b) => (heaviestLoad(b) < heaviestLoad(a) ? b : a));
}

/** Water-filling: the load that the bins reach if `filler` is split freely among them, each paying its shared costs. */
export function fillLevel(filler: BinItem, bins: readonly Bin<BinItem>[]): number {
  const floors = bins.map((bin) => bin.loadWith(filler) - filler.weight);
  // A bin whose load is above the level gets nothing. Leaving it out lowers the level, so repeat until stable.
  for (let level = Infinity; ;) {
    let [volume, wet] = [filler.weight, 0];
    for (const floor of floors) if (floor <= level) [volume, wet] = [volume + floor, wet + 1];
    const next = Math.ceil(volume / wet);
    if (next >= level) return level;
    level = next;
  }
}

/** What the item costs in a bin of its own. */
export function fullWeight({ weight, shared }: BinItem): number {
  return shared.reduce((total, cost) => total + cost.weight, weight);
}
