// The bookkeeping for partitioning. All weights are whole numbers, so every host adds them up alike.

/** A cost that a bin pays once, however many of its items need it. */
export interface SharedCost {
  weight: number;
}

export interface Item {
  weight: number;
  shared: readonly SharedCost[];
}

export class Bin<T extends Item> {
  readonly items: T[] = [];
  load = 0;
  private readonly users = new Map<SharedCost, number>();

  /** The load that the bin would have with the item. */
  loadWith(item: T): number {
    let load = this.load + item.weight;
    for (const cost of item.shared) if (!this.users.get(cost)) load += cost.weight;
    return load;
  }

  add(item: T): void {
    this.load = this.loadWith(item);
    for (const cost of item.shared) this.users.set(cost, (this.users.get(cost) ?? 0) + 1);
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

export function makeBins<T extends Item>(count: number): Bin<T>[] {
  return Array.from({ length: count }, () => new Bin<T>());
}

export function heaviestLoad(bins: readonly Bin<Item>[]): number {
  return bins.reduce((most, bin) => Math.max(most, bin.load), 0);
}

/** What the item costs in a bin of its own. */
export function fullWeight({ weight, shared }: Item): number {
  return shared.reduce((total, cost) => total + cost.weight, weight);
}
