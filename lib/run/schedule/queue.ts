// The one queue that all lanes pull from.
import { sum } from '../../base/collections.js';
import type { Job } from './jobs.js';

export interface QueueOptions {
  lanes: number;
  /** How many tests ctest runs side by side in a batch of this job. */
  parallelOf: (job: Job) => number;
  mostUnits: number;
}

/** A batch takes this fraction of one lane's fair share of what is left, so batches shrink towards the end. */
const SHARE_PER_BATCH = 1 / 3;
/** Every batch loads the payload again. Smaller than this many loads, it would spend too much of its time on that. */
const LEAST_LOADS_PER_BATCH = 5;
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

export class Queue {
  private waiting: Job[];
  private secondsLeft: number;
  private readonly held = new Set<string>();
  private readonly wakers: (() => void)[] = [];

  constructor(
    jobs: readonly Job[],
    private readonly options: QueueOptions,
  ) {
    this.waiting = options.lanes > 1 ? mostUrgentFirst(jobs) : [...jobs];
    this.secondsLeft = sum(jobs, ({ seconds }) => seconds);
  }

  /** The jobs of the next batch, longest first; undefined when none are left. They must be given to `release`. */
  async take(): Promise<[Job, ...Job[]] | undefined> {
    while (this.waiting.length > 0) {
      const first = this.waiting.find((job) => this.isFree(job));
      if (first) return this.gather(first);
      await new Promise<void>((resolve) => this.wakers.push(resolve));
    }
    return undefined;
  }

  release(jobs: readonly Job[]): void {
    for (const { locks } of jobs) for (const lock of locks) this.held.delete(lock);
    for (const wake of this.wakers.splice(0)) wake();
  }

  private isFree({ locks }: Job): boolean {
    return !locks.some((lock) => this.held.has(lock));
  }

  private gather(first: Job): [Job, ...Job[]] {
    const { lanes, parallelOf, mostUnits } = this.options;
    const share = this.secondsLeft / lanes;
    const least = Math.min(share, LEAST_LOADS_PER_BATCH * first.component.loadSeconds);
    const budget = lanes === 1 ? Infinity : Math.max(least, share * SHARE_PER_BATCH);
    const batch: [Job, ...Job[]] = [first];
    let seconds = first.seconds;
    let units = first.units.length;
    for (const job of this.waiting) {
      if (job === first || job.kind !== first.kind || !this.isFree(job)) continue;
      const keepsSlotsBusy = units < parallelOf(first) && units < this.waiting.length / lanes;
      if ((seconds + job.seconds > budget && !keepsSlotsBusy) || units + job.units.length > mostUnits) break;
      batch.push(job);
      seconds += job.seconds;
      units += job.units.length;
    }
    const taken = new Set(batch);
    this.waiting = this.waiting.filter((job) => !taken.has(job));
    this.secondsLeft -= seconds;
    for (const { locks } of batch) for (const lock of locks) this.held.add(lock);
    return batch;
  }
}

/** The longest first, where a job with a lock counts for all that have to wait on that lock. */
function mostUrgentFirst(jobs: readonly Job[]): Job[] {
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
