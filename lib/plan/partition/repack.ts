// Improves a partition by taking some items out of a few bins and putting them back in the best way.
import { sum } from '../../base/collections.js';
import { type Bin, type BinItem, type SharedCost, fullWeight, heaviestLoad, fillLevel } from './bins.js';

const STEPS_PER_REPACK = 20_000;
const ITEMS_PER_REPACK = 14;
/** A search gives up after this many iterations without gain. It ends small problems early. */
export const PATIENCE = 3000;

/** A search is bounded by steps and has a fixed random seed: a time limit would make shards disagree. */
export interface SearchBudget {
  /** The search stops once the heaviest load is at most this. */
  goal: number;
  steps: number;
}

export type RandomInt = (bound: number) => number;

export function improve<T extends BinItem>(bins: Bin<T>[], { goal, steps }: SearchBudget): void {
  if (bins.length < 2) return;
  const draw = seededRandom();
  let best = heaviestLoad(bins);
  for (let idle = 0; steps > 0 && idle < PATIENCE && best > goal; idle++) {
    // Every other iteration need not include the heaviest bin: evening out the others opens new trades for it.
    const group = chooseBins(bins, idle % 2 === 0, draw);
    const perturb = idle % 8 === 7;
    const ceiling = perturb ? best : heaviestLoad(group);
    const search = { ceiling, perturb, sample: ITEMS_PER_REPACK, steps: STEPS_PER_REPACK };
    steps -= bins.length + repack(group, search, draw).steps;
    const load = heaviestLoad(bins);
    if (load < best) [best, idle] = [load, -1];
  }
}

/** Two to five bins, at random. */
export function chooseBins<T extends BinItem>(
  bins: readonly Bin<T>[],
  withHeaviest: boolean,
  draw: RandomInt,
): Bin<T>[] {
  const chosen = new Set(withHeaviest ? [bins.reduce((a, b) => (b.load > a.load ? b : a))] : []);
  const size = Math.min(bins.length, 2 + draw(4));
  while (chosen.size < size) chosen.add(bins[draw(bins.length)] as Bin<T>);
  return [...chosen];
}

interface SearchOptions {
  /** A packing is accepted only if all its loads are below this. */
  ceiling: number;
  /** Accept the first packing found, in a random order, to escape a local optimum. */
  perturb: boolean;
  /** How many items to take out. */
  sample: number;
  steps: number;
  /** A further item to leave room for. It may be split freely among the bins. */
  filler?: BinItem;
}

/** Branch and bound over the packings of a sample of the bins' items. If it finds none, they stay where they were. */
export function repack<T extends BinItem>(
  bins: Bin<T>[],
  { ceiling, perturb, sample, steps: mostSteps, filler }: SearchOptions,
  draw: RandomInt,
): { found: boolean; steps: number } {
  const loose: { item: T; weight: number; best: Bin<T>; current: Bin<T> }[] = [];
  for (let turn = 0; loose.length < sample && bins.some((bin) => bin.items.length > 0); turn++) {
    const bin = bins[turn % bins.length];
    if (!bin?.items.length) continue;
    const item = bin.remove(draw(bin.items.length));
    loose.push({ item, weight: fullWeight(item), best: bin, current: bin });
  }
  loose.sort((a, b) => b.weight - a.weight);

  let limit = ceiling;
  let steps = 0;
  const pending = [...loose.map(({ item }) => item), ...(filler ? [filler] : [])];
  const needs = leastGrowth(pending, bins);
  const smallest = filler ? 0 : pending.reduce((least, { weight }) => Math.min(least, weight), Infinity);
  const branch = (position: number, left: number): void => {
    const entry = loose[position];
    if (!entry) {
      const load = Math.max(heaviestLoad(bins), filler ? fillLevel(filler, bins) : 0);
      if (filler) steps += bins.length;
      if (load >= limit) return;
      for (const each of loose) each.best = each.current;
      limit = perturb ? 0 : load;
      return;
    }
    // Room that not even the smallest item fits into is of no use.
    let room = 0;
    for (const bin of bins) {
      if (bin.load >= limit) return;
      if (bin.load + smallest < limit) room += limit - 1 - bin.load;
    }
    if (room < left) return;
    let triedEmpty = false;
    const first = perturb ? draw(bins.length) : 0;
    for (let turn = 0; turn < bins.length && ++steps < mostSteps; turn++) {
      const bin = bins[(first + turn) % bins.length] as Bin<T>;
      if (bin.loadWith(entry.item) >= limit || (bin.load === 0 && triedEmpty)) continue;
      triedEmpty ||= bin.load === 0;
      entry.current = bin;
      bin.add(entry.item);
      branch(position + 1, left - (needs[position] ?? 0));
      bin.remove();
    }
  };
  const totalGrowth = sum(needs, (need) => need);
  branch(0, totalGrowth);
  for (const { item, best } of loose) best.add(item);
  return { found: limit < ceiling, steps: steps + 4 * loose.length };
}

/** The least that each item adds to any bin: its weight, and the shared costs that no bin or earlier item pays. */
function leastGrowth(items: readonly BinItem[], bins: readonly Bin<BinItem>[]): number[] {
  const counted = new Set<SharedCost>();
  return items.map(({ weight, shared }) => {
    let growth = weight;
    for (const cost of shared) {
      if (!counted.has(cost) && !bins.some((bin) => bin.pays(cost))) growth += cost.weight;
      counted.add(cost);
    }
    return growth;
  });
}

/** Marsaglia's xorshift. */
export function seededRandom(): RandomInt {
  let state = 0x2545f491;
  return (bound) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % bound;
  };
}
