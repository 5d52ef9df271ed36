// Improves a partition by taking some items out of a few bins and putting them back in the best way.
import { type Bin, type Item, fullWeight, heaviestLoad } from './bins.js';

/** The search is bounded by steps and draws from a fixed seed: a clock would make shards disagree. */
const TOTAL_STEPS = 3_000_000;
const STEPS_PER_REPACK = 20_000;
const ITEMS_PER_REPACK = 14;
/** Rounds without gain after which a small problem counts as solved. */
const PATIENCE = 3000;

export function improve<T extends Item>(bins: Bin<T>[], goal: number): void {
  if (bins.length < 2) return;
  const draw = randomBelow();
  let best = heaviestLoad(bins);
  for (let steps = 0, idle = 0; steps < TOTAL_STEPS && idle < PATIENCE && best > goal; idle++) {
    // Every other round leaves the heaviest bin out. Evening out the rest changes what it can trade with.
    const chosen = new Set(bins.filter((bin) => idle % 2 === 0 && bin.load === best).slice(0, 1));
    const size = Math.min(bins.length, 2 + draw(4));
    while (chosen.size < size) chosen.add(bins[draw(bins.length)] as Bin<T>);
    const group = [...chosen];
    const ceiling = idle % 8 === 7 ? best : heaviestLoad(group);
    steps += bins.length + repack(group, ceiling, idle % 8 === 7, draw);
    const load = heaviestLoad(bins);
    if (load < best) [best, idle] = [load, -1];
  }
}

/**
 * Branch and bound over the placements of a sample of the bins' items, for loads below `ceiling`. With `shake`
 * it settles for the first that it finds, in a random order, which leads out of a local optimum. Returns its steps.
 */
function repack<T extends Item>(
  bins: Bin<T>[],
  ceiling: number,
  shake: boolean,
  draw: (bound: number) => number,
): number {
  const loose: { item: T; weight: number; best: Bin<T>; trial: Bin<T> }[] = [];
  for (let turn = 0; loose.length < ITEMS_PER_REPACK && bins.some((bin) => bin.items.length > 0); turn++) {
    const bin = bins[turn % bins.length];
    if (!bin?.items.length) continue;
    const item = bin.remove(draw(bin.items.length));
    loose.push({ item, weight: fullWeight(item), best: bin, trial: bin });
  }
  loose.sort((a, b) => b.weight - a.weight);

  let limit = ceiling;
  let steps = 0;
  const smallest = loose.reduce((least, { item }) => Math.min(least, item.weight), Infinity);
  const place = (position: number, left: number): void => {
    const entry = loose[position];
    if (!entry) {
      for (const placed of loose) placed.best = placed.trial;
      limit = shake ? 0 : heaviestLoad(bins);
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
    const first = shake ? draw(bins.length) : 0;
    for (let turn = 0; turn < bins.length && ++steps < STEPS_PER_REPACK; turn++) {
      const bin = bins[(first + turn) % bins.length] as Bin<T>;
      if (bin.loadWith(entry.item) >= limit || (bin.load === 0 && triedEmpty)) continue;
      triedEmpty ||= bin.load === 0;
      entry.trial = bin;
      bin.add(entry.item);
      place(position + 1, left - entry.item.weight);
      bin.remove();
    }
  };
  place(
    0,
    loose.reduce((total, { item }) => total + item.weight, 0),
  );
  for (const { item, best } of loose) best.add(item);
  return steps + 4 * loose.length;
}

/** Marsaglia's xorshift. */
function randomBelow(): (bound: number) => number {
  let state = 0x2545f491;
  return (bound) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % bound;
  };
}
