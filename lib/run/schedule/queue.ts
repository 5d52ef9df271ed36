// The jobs that wait for a lane, and the locks of those that have one.
import { sum } from '../../base/collections.js';
import type { Job, Result } from './job.js';

interface BatchLimits {
  /** How many lanes share the waiting jobs. */
  lanes: number;
  mayTake: (job: Job) => boolean;
  /** Whether a job may join the batch that the first has begun. */
  mayJoin: (first: Job, job: Job) => boolean;
  /** How many tests ctest runs side by side in a batch of this job. */
  parallelOf: (job: Job) => number;
  mostUnitsOf: (job: Job) => number;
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
  private waiting: Job[] = [];
  private readonly held = new Set<string>();
  /** The seconds that the finished tests were expected to take, and those that they took. */
  private readonly pace = { expected: 0, actual: 0 };

  /** `timed` says that the jobs' seconds come from timings. */
  constructor(private readonly timed: boolean) {}

  get jobs(): readonly Job[] {
    return this.waiting;
  }

  append(jobs: readonly Job[]): void {
    this.waiting = this.waiting.concat(jobs);
  }

  /** Follow-ups go to the front: their tests were taken before all that still wait. */
  prepend(jobs: readonly Job[]): void {
    if (jobs.length > 0) this.waiting = jobs.concat(this.waiting);
  }

  remove(isUnwanted: (job: Job) => boolean): Job[] {
    const removed = this.waiting.filter(isUnwanted);
    if (removed.length > 0) this.waiting = this.waiting.filter((job) => !isUnwanted(job));
    return removed;
  }

  /** The jobs of the next batch. They hold their locks until they are given to `release`. */
  take({ lanes, mayTake, mayJoin, parallelOf, mostUnitsOf }: BatchLimits): [Job, ...Job[]] | undefined {
    const first = this.waiting.find((job) => mayTake(job) && this.isFree(job));
    if (!first) return undefined;
    const rivals = this.waiting.filter((job) => job.exclusive === first.exclusive);
    const share = sum(rivals, ({ seconds }) => seconds) / lanes;
    const { expected, actual } = this.pace;
    const least = Math.min(share, SHORTEST_BATCH_SECONDS * (actual > 0 ? expected / actual : 1));
    const budget =
      lanes === 1 ? Infinity : Math.max(least, share * SHARE_PER_BATCH[this.timed ? 'timed' : 'untimed']);
    const batch: [Job, ...Job[]] = [first];
    let seconds = first.seconds;
    let units = first.units.length;
    let mostUnits = mostUnitsOf(first);
    for (const job of first.kind === undefined ? [] : rivals) {
      if (job === first || !isAlike(job, first) || !mayTake(job) || !mayJoin(first, job) || !this.isFree(job))
        continue;
      const keepsSlotsBusy = units < parallelOf(first) && units < rivals.length / lanes;
      mostUnits = Math.min(mostUnits, mostUnitsOf(job));
      if ((seconds + job.seconds > budget && !keepsSlotsBusy) || units + job.units.length > mostUnits) break;
      batch.push(job);
      seconds += job.seconds;
      units += job.units.length;
    }
    const taken = new Set(batch);
    this.waiting = this.waiting.filter((job) => !taken.has(job));
    for (const job of batch) this.hold(job);
    return batch;
  }

  /** Without timings the jobs' seconds are only weights, and results tell what a weight is worth. */
  notePace(expectedSeconds: number, results: readonly Result[]): void {
    if (this.timed) return;
    this.pace.expected += expectedSeconds;
    this.pace.actual += sum(results, ({ seconds }) => seconds + TEST_START_SECONDS);
  }

  hold({ locks }: Job): void {
    for (const lock of locks) this.held.add(lock);
  }

  release({ locks }: Job): void {
    for (const lock of locks) this.held.delete(lock);
  }

  isFree({ locks }: Job): boolean {
    return !locks.some((lock) => this.held.has(lock));
  }
}

function isAlike(job: Job, other: Job): boolean {
  return job.kind === other.kind && job.attempt === other.attempt && job.round === other.round;
}

/** The longest first, where a job with a lock counts for all that have to wait on that lock. */
export function mostUrgentFirst(jobs: readonly Job[]): Job[] {
  const chains = new Map<string, number>();
  for (const { locks, seconds } of jobs)
    for (const lock of locks) chains.set(lock, (chains.get(lock) ?? 0) + seconds);
  return jobs
    .map((job, position) => ({
      job,
      urgency: job.locks.reduce((most, lock) => Math.max(most, chains.get(lock) ?? 0), job.seconds),
      // Neighbours by name are often alike. Without timings, scattering them keeps the slow ones out of one batch.
      scatter: (position * GOLDEN_RATIO) % 1,
    }))
    .sort((a, b) => b.urgency - a.urgency || a.scatter - b.scatter)
    .map(({ job }) => job);
}
