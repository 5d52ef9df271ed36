// Local search over bundles. Each iteration moves whole bundles among a few bins, and may split one kind afresh.
import { groupBy, sum } from '../../base/collections.js';
import { type Bin, type BinItem, heaviestLoad, fillLevel } from './bins.js';
import { type Bundle, createBundle, unbundle } from './bundles.js';
import { PATIENCE, type RandomInt, type SearchBudget, chooseBins, seededRandom, repack } from './repack.js';

const BUNDLES_PER_REPACK = 8;
const STEPS_PER_REPACK = 1000;
/** Taking a bundle out and putting it back takes about as long as this many steps of the search. */
const STEPS_PER_BUNDLE = 16;

/** Leaves the best partition that it found in `bins`. */
export function regroup<T extends BinItem>(bins: Bin<Bundle<T>>[], { goal, steps }: SearchBudget): void {
  const draw = seededRandom();
  let best = heaviestLoad(bins);
  let kept = copyContents(bins);
  for (let pass = 0, idle = 0; steps > 0 && idle < PATIENCE && best > goal; pass++, idle++) {
    const group = addRelatedBin(chooseBins(bins, pass % 2 === 0, draw), bins, draw);
    // Bundles are too coarse to leave a local optimum by improving moves alone, so a slightly worse one is allowed.
    const perturb = idle % 8 === 7;
    const ceiling = perturb ? best + Math.ceil(best / 64) : heaviestLoad(group);
    steps -= bins.length + redivide(group, ceiling, perturb, draw);
    const load = heaviestLoad(bins);
    if (load < best) [best, kept, idle] = [load, copyContents(bins), -1];
  }
  refill(bins, kept);
}

/** Half the time, adds a bin that shares a cost with the first bin: they can trade items without a further set-up. */
function addRelatedBin<T extends BinItem>(
  group: Bin<T>[],
  bins: readonly Bin<T>[],
  draw: RandomInt,
): Bin<T>[] {
  const pick = <U>(among: readonly U[] = []): U | undefined => among[draw(among.length || 1)];
  const cost = draw(2) === 0 ? pick(pick(group[0]?.items)?.shared) : undefined;
  const related = cost && pick(bins.filter((bin) => bin.pays(cost) && !group.includes(bin)));
  return related ? [...group.slice(0, 4), related] : group;
}

/** Changes the bins only if all their loads get below `ceiling`. Returns the number of steps used. */
function redivide<T extends BinItem>(
  bins: Bin<Bundle<T>>[],
  ceiling: number,
  perturb: boolean,
  draw: RandomInt,
): number {
  const before = copyContents(bins);
  const all = before.flat();
  const kind = all.length > 0 && draw(4) > 0 ? all[draw(all.length)]?.shared : undefined;
  const parts = all.filter(({ shared }) => shared === kind);
  const filler = kind && { shared: kind, weight: sum(parts, ({ weight }) => weight) };
  refill(
    bins,
    before.map((bundles) => bundles.filter(({ shared }) => shared !== kind)),
  );
  const search = { ceiling, perturb, filler, sample: BUNDLES_PER_REPACK, steps: STEPS_PER_REPACK };
  const { found, steps } = repack(bins, search, draw);
  const items = found ? unbundle(parts) : [];
  if (found && filler) spread(items, filler, bins);
  // The search assumed that the kind splits freely. Whole items may exceed the ceiling, and then the change is undone.
  refill(bins, found && heaviestLoad(bins) < ceiling ? copyContents(bins).map(joinKinds) : before);
  return steps + STEPS_PER_BUNDLE * all.length + 2 * items.length;
}

/** Spreads the items, longest first, over the bins that lie at or below the fill level. */
function spread<T extends BinItem>(items: T[], filler: BinItem, bins: readonly Bin<Bundle<T>>[]): void {
  const level = fillLevel(filler, bins);
  const receivers = bins
    .map((bin) => ({ bin, load: bin.loadWith(filler) - filler.weight, items: [] as T[] }))
    .filter(({ load }) => load <= level);
  for (const item of items.sort((a, b) => b.weight - a.weight)) {
    const lightest = receivers.reduce((a, b) => (b.load < a.load ? b : a));
    lightest.load += item.weight;
    lightest.items.push(item);
  }
  for (const receiver of receivers)
    if (receiver.items.length > 0) receiver.bin.add(createBundle(receiver.items, filler.shared));
}

function joinKinds<T extends BinItem>(bundles: readonly Bundle<T>[]): Bundle<T>[] {
  return [...groupBy(bundles, ({ shared }) => shared)].map(([shared, parts]) =>
    parts.length === 1 ? parts[0] : createBundle(unbundle(parts), shared),
  );
}

function copyContents<T extends BinItem>(bins: readonly Bin<T>[]): T[][] {
  return bins.map(({ items }) => [...items]);
}

function refill<T extends BinItem>(bins: readonly Bin<T>[], contents: readonly (readonly T[])[]): void {
  for (const [position, bin] of bins.entries()) {
    while (bin.items.length > 0) bin.remove();
    for (const item of contents[position] ?? []) bin.add(item);
  }
}
