// The work items that wait for a lane, and the locks that running work items hold.
import { addToGroup, groupBy, sum } from '../../base/collections.js';
import type { WorkItem, Result } from './workItem.js';

interface BatchLimits {
  /** How many lanes share the waiting work items. */
  lanes: number;
  mayTake: (item: WorkItem) => boolean;
  /** Whether a work item may join the batch that the first has begun. */
  mayJoin: (first: WorkItem, item: WorkItem) => boolean;
  /** How many tests ctest runs side by side in a batch of this work item. */
  getParallelism: (item: WorkItem) => number;
  getMaxUnits: (item: WorkItem) => number;
}

/**
 * A batch takes this fraction of the work that is left for each lane, so batches shrink towards the end. With timings
 * it is less likely to take far longer than meant, and each batch saved is a start of ctest saved.
 */
const FRACTION_PER_BATCH = { timed: 0.6, untimed: 1 / 3 };
/** About what it costs to write a batch, start ctest and wait for its end. */
export const BATCH_START_SECONDS = 0.05;
/** A shorter batch would spend too much of its time on that overhead. */
const SHORTEST_BATCH_SECONDS = 5 * BATCH_START_SECONDS;
/** ctest rounds a test's time to hundredths, and needs about this long to start one. */
const TEST_START_SECONDS = 0.003;
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

export class Queue {
  private waiting: WorkItem[] = [];
  /** `byKind` and `totals` save each batch a scan of the queue, which can hold 50,000 work items. */
  private readonly byKind = new Map<WorkItem['kind'], WorkItem[]>();
  private readonly totals = { exclusive: { items: 0, seconds: 0 }, shared: { items: 0, seconds: 0 } };
  private readonly held = new Set<string>();
  /** The seconds that the finished tests were expected to take, and those that they took. */
  private readonly pace = { expected: 0, actual: 0 };

  /** `timed` says that the work items' seconds come from timings. */
  constructor(private readonly timed: boolean) {}

  get items(): readonly WorkItem[] {
    return this.waiting;
  }

  append(items: readonly WorkItem[]): void {
    this.waiting = this.waiting.concat(items);
    for (const item of items) addToGroup(this.byKind, item.kind, item);
    this.count(items, 1);
  }

  /** Follow-ups go to the front: their tests were taken before all that still wait. */
  prepend(items: readonly WorkItem[]): void {
    if (items.length === 0) return;
    this.waiting = items.concat(this.waiting);
    for (const [kind, same] of groupBy(items, (item) => item.kind))
      this.byKind.set(kind, same.concat(this.byKind.get(kind) ?? []));
    this.count(items, 1);
  }

  remove(isUnwanted: (item: WorkItem) => boolean): WorkItem[] {
    const removed = this.waiting.filter(isUnwanted);
    this.drop(removed);
    return removed;
  }

  private drop(items: readonly WorkItem[]): void {
    this.waiting = without(this.waiting, items);
    for (const [kind, same] of groupBy(items, (item) => item.kind))
      this.byKind.set(kind, without(this.byKind.get(kind) ?? [], same));
    this.count(items, -1);
  }

  private count(items: readonly WorkItem[], sign: 1 | -1): void {
    for (const { exclusive, seconds } of items) {
      const total = this.totals[exclusive ? 'exclusive' : 'shared'];
      total.items += sign;
      total.seconds = total.items > 0 ? total.seconds + sign * seconds : 0;
    }
  }

  /** The work items of the next batch. They hold their locks until they are given to `release`. */
  take({
    lanes,
    mayTake,
    mayJoin,
    getParallelism,
    getMaxUnits,
  }: BatchLimits): [WorkItem, ...WorkItem[]] | undefined {
    const first = this.waiting.find((item) => mayTake(item) && this.isFree(item));
    if (!first) return undefined;
    const competing = this.totals[first.exclusive ? 'exclusive' : 'shared'];
    const secondsPerLane = competing.seconds / lanes;
    const { expected, actual } = this.pace;
    const least = Math.min(secondsPerLane, SHORTEST_BATCH_SECONDS * (actual > 0 ? expected / actual : 1));
    const budget =
      lanes === 1
        ? Infinity
        : Math.max(least, secondsPerLane * FRACTION_PER_BATCH[this.timed ? 'timed' : 'untimed']);
    const batch: [WorkItem, ...WorkItem[]] = [first];
    let seconds = first.seconds;
    let units = first.units.length;
    let mostUnits = getMaxUnits(first);
    for (const item of first.kind === undefined ? [] : (this.byKind.get(first.kind) ?? [])) {
      if (
        item === first ||
        !isAlike(item, first) ||
        !mayTake(item) ||
        !mayJoin(first, item) ||
        !this.isFree(item)
      )
        continue;
      const keepsSlotsBusy = units < getParallelism(first) && units < competing.items / lanes;
      mostUnits = Math.min(mostUnits, getMaxUnits(item));
      if ((seconds + item.seconds > budget && !keepsSlotsBusy) || units + item.units.length > mostUnits)
        break;
      batch.push(item);
      seconds += item.seconds;
      units += item.units.length;
    }
    this.drop(batch);
    for (const item of batch) this.hold(item);
    return batch;
  }

  /** Without timings, estimates are only weights. This learns from results how many seconds a weight is worth. */
  notePace(expectedSeconds: number, results: readonly Result[]): void {
    if (this.timed) return;
    this.pace.expected += expectedSeconds;
    this.pace.actual += sum(results, ({ seconds }) => seconds + TEST_START_SECONDS);
  }

  hold({ locks }: WorkItem): void {
    for (const lock of locks) this.held.add(lock);
  }

  release({ locks }: WorkItem): void {
    for (const lock of locks) this.held.delete(lock);
  }

  isFree({ locks }: WorkItem): boolean {
    return !locks.some((lock) => this.held.has(lock));
  }
}

/** May change `all`. */
function without(all: WorkItem[], items: readonly WorkItem[]): WorkItem[] {
  if (items.length > 100) {
    const unwanted = new Set(items);
    return all.filter((item) => !unwanted.has(item));
  }
  for (const item of items) all.splice(all.indexOf(item), 1);
  return all;
}

function isAlike(item: WorkItem, other: WorkItem): boolean {
  return item.exclusive === other.exclusive && item.attempt === other.attempt && item.round === other.round;
}

/** The longest first, where a work item with a lock counts for all that have to wait on that lock. */
export function mostUrgentFirst(items: readonly WorkItem[]): WorkItem[] {
  const chains = new Map<string, number>();
  for (const { locks, seconds } of items)
    for (const lock of locks) chains.set(lock, (chains.get(lock) ?? 0) + seconds);
  return items
    .map((item, position) => ({
      item,
      urgency: item.locks.reduce((most, lock) => Math.max(most, chains.get(lock) ?? 0), item.seconds),
      // Neighbours by name are often alike. Without timings, scattering them keeps the slow ones out of one batch.
      scatter: (position * GOLDEN_RATIO) % 1,
    }))
    .sort((a, b) => b.urgency - a.urgency || a.scatter - b.scatter)
    .map(({ item }) => item);
}
