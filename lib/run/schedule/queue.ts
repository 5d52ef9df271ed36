// The work items that wait for a lane, and the locks of those that have one.
import { sum } from '../../base/collections.js';
import type { WorkItem, Result } from './workItem.js';

interface BatchLimits {
  /** How many lanes share the waiting work items. */
  lanes: number;
  mayTake: (item: WorkItem) => boolean;
  /** Whether a work item may join the batch that the first has begun. */
  mayJoin: (first: WorkItem, item: WorkItem) => boolean;
  /** How many tests ctest runs side by side in a batch of this work item. */
  parallelOf: (item: WorkItem) => number;
  mostUnitsOf: (item: WorkItem) => number;
}

/**
 * A batch takes this fraction of one lane's fair share of what is left, so batches shrink towards the end. With timings
 * it is less likely to take far longer than meant, and each batch saved is a start of ctest saved.
 */
const SHARE_PER_BATCH = { timed: 0.6, untimed: 1 / 3 };
/** About what it costs to write a batch, start ctest and wait for its end. */
export const BATCH_START_SECONDS = 0.05;
/** A shorter batch would spend too much of its time on that overhead. */
const SHORTEST_BATCH_SECONDS = 5 * BATCH_START_SECONDS;
/** ctest rounds a test's time to hundredths, and needs about this long to start one. */
const TEST_START_SECONDS = 0.003;
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

export class Queue {
  private waiting: WorkItem[] = [];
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
  }

  /** Follow-ups go to the front: their tests were taken before all that still wait. */
  prepend(items: readonly WorkItem[]): void {
    if (items.length > 0) this.waiting = items.concat(this.waiting);
  }

  remove(isUnwanted: (item: WorkItem) => boolean): WorkItem[] {
    const removed = this.waiting.filter(isUnwanted);
    if (removed.length > 0) this.waiting = this.waiting.filter((item) => !isUnwanted(item));
    return removed;
  }

  /** The work items of the next batch. They hold their locks until they are given to `release`. */
  take({
    lanes,
    mayTake,
    mayJoin,
    parallelOf,
    mostUnitsOf,
  }: BatchLimits): [WorkItem, ...WorkItem[]] | undefined {
    const first = this.waiting.find((item) => mayTake(item) && this.isFree(item));
    if (!first) return undefined;
    const rivals = this.waiting.filter((item) => item.exclusive === first.exclusive);
    const share = sum(rivals, ({ seconds }) => seconds) / lanes;
    const { expected, actual } = this.pace;
    const least = Math.min(share, SHORTEST_BATCH_SECONDS * (actual > 0 ? expected / actual : 1));
    const budget =
      lanes === 1 ? Infinity : Math.max(least, share * SHARE_PER_BATCH[this.timed ? 'timed' : 'untimed']);
    const batch: [WorkItem, ...WorkItem[]] = [first];
    let seconds = first.seconds;
    let units = first.units.length;
    let mostUnits = mostUnitsOf(first);
    for (const item of first.kind === undefined ? [] : rivals) {
      if (
        item === first ||
        !isAlike(item, first) ||
        !mayTake(item) ||
        !mayJoin(first, item) ||
        !this.isFree(item)
      )
        continue;
      const keepsSlotsBusy = units < parallelOf(first) && units < rivals.length / lanes;
      mostUnits = Math.min(mostUnits, mostUnitsOf(item));
      if ((seconds + item.seconds > budget && !keepsSlotsBusy) || units + item.units.length > mostUnits)
        break;
      batch.push(item);
      seconds += item.seconds;
      units += item.units.length;
    }
    const taken = new Set(batch);
    this.waiting = this.waiting.filter((item) => !taken.has(item));
    for (const item of batch) this.hold(item);
    return batch;
  }

  /** Without timings the work items' seconds are only weights, and results tell what a weight is worth. */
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

function isAlike(item: WorkItem, other: WorkItem): boolean {
  return item.kind === other.kind && item.attempt === other.attempt && item.round === other.round;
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
