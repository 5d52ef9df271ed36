// Decides what each lane runs next, and what follows from each batch. It starts no process and reads no clock.
import { sum } from '../../base/collections.js';
import { isFailure } from '../../model/status.js';
import type { Test } from '../../model/tests.js';
import { membersOf } from '../../plan/units.js';
import { GpuWatch } from './gpuWatch.js';
import { type Decision, type Job, type Result, type Task, type TaskResult, WHOLE_LANE } from './job.js';
import { BATCH_START_SECONDS, Queue, mostUrgentFirst } from './queue.js';
import { Settlement } from './settlement.js';

/** A batch that stops at a failure has to start ctest again. A lane may lose this much time to that. */
const RESTART_BUDGET = { seconds: 3, share: 0.02 };
const RETRY_WAIT_SECONDS = 5;

export interface SchedulerOptions {
  /** The numbers of the pinned lanes. */
  lanes: readonly number[];
  /** With `--repeat` or `--until-failure`. */
  rounds?: number;
  untilFailure?: boolean;
  /** The jobs' seconds come from timings. */
  timed?: boolean;
  maxFailures?: number;
  parallelOf: (job: Job) => number;
  mostUnitsOf: (job: Job) => number;
  /** Why an exclusive job cannot run without the GPUs of these lanes. */
  lacksGpus: (job: Job, retired: readonly number[]) => string | undefined;
}

export class Scheduler {
  private readonly queue: Queue;
  private readonly watch: GpuWatch;
  private readonly settlement: Settlement;
  private readonly running = new Map<number, Task>();
  private readonly restartCredit = new Map<number, number>();
  /** The tests whose last attempt has failed, and on which lane. */
  private readonly failures = new Map<Test, number>();
  private readonly jobs: readonly Job[];
  private waitingSince = new Map<Job, number>();
  private batches = 0;
  private round = 0;

  constructor(
    jobs: readonly Job[],
    private readonly options: SchedulerOptions,
  ) {
    this.queue = new Queue(options.timed ?? false);
    this.jobs = options.lanes.length > 1 ? mostUrgentFirst(jobs) : jobs;
    // Repeating is for finding out how often each GPU fails, so none is taken out.
    this.watch = new GpuWatch(options.rounds === undefined ? options.lanes : []);
    this.settlement = new Settlement(this.queue);
    if (options.rounds === undefined) this.queue.append(this.jobs);
  }

  /** The pinned lanes that are fit for work and have none. */
  private get idleLanes(): number[] {
    return this.usableLanes.filter((lane) => !this.running.has(lane) && !this.watch.isPaused(lane));
  }

  get retiredLanes(): number[] {
    return this.options.lanes.filter((lane) => this.watch.isRetired(lane));
  }

  /** A task for each lane that can start one. If there is none and none is running, the run is over. */
  assign(nowSeconds = 0): Task[] {
    this.retryInPlace(nowSeconds);
    const tasks = this.nextOfEach(false);
    if (this.running.size === 0) tasks.push(...this.nextOfEach(true));
    return this.running.size === 0 && this.watch.resumeAll() ? this.assign(nowSeconds) : tasks;
  }

  /** Hears of each result as it comes. Returns whether `--max-failures` is reached. */
  observe({ lane }: Task, job: Job, { test, status, expected }: Result): boolean {
    if (job.check || job.retriesLeft > 0 || expected || !isFailure(status)) return false;
    this.failures.set(test, lane);
    if (this.options.untilFailure) this.queue.remove(({ round = 1, history }) => round > 1 && !history);
    return this.failures.size >= (this.options.maxFailures ?? Infinity);
  }

  /** Queues what follows from the task. Only then are its locks free. */
  settle(task: Task, outcome: TaskResult): void {
    const { lane, jobs } = task;
    const { check } = jobs[0];
    if (check) {
      const evidence = this.watch.settleCheck(
        check.lane,
        lane,
        outcome.results.find(({ test }) => test === check.test),
      );
      if (evidence !== undefined) {
        this.settlement.retire(check.lane, evidence);
        for (const [test, failedOn] of this.failures) if (failedOn === check.lane) this.failures.delete(test);
      }
    } else this.settleWork(task, outcome);
    for (const job of jobs) this.queue.release(job);
    this.running.delete(lane);
  }

  add(jobs: readonly Job[]): void {
    this.queue.append(jobs);
  }

  takeDecisions(): Decision[] {
    return this.settlement.decisions.splice(0);
  }

  private get usableLanes(): number[] {
    return this.options.lanes.filter((lane) => !this.watch.isRetired(lane));
  }

  private nextOfEach(lastResort: boolean): Task[] {
    const outOfWork = this.queue.jobs.every(({ exclusive }) => exclusive);
    for (const lane of this.idleLanes) this.watch.review(lane, outOfWork);
    return [...this.usableLanes, WHOLE_LANE].flatMap((lane) => this.next(lane, lastResort) ?? []);
  }

  private next(lane: number, lastResort: boolean): Task | undefined {
    if (this.running.has(lane) || this.running.has(WHOLE_LANE)) return undefined;
    if (this.queue.jobs.length === 0) this.beginRound();
    const check = this.watch.nextCheck(lane, (job) => this.queue.isFree(job), lastResort);
    if (check) this.queue.hold(check);
    const jobs = check ? ([check] as const) : this.take(lane);
    if (!jobs) return undefined;
    const stopOnFailure = !check && this.stopsEarly(lane) && jobs.every(canStopEarly);
    const task = { number: ++this.batches, lane, jobs, stopOnFailure };
    this.running.set(lane, task);
    return task;
  }

  private take(lane: number): Task['jobs'] | undefined {
    const { lanes, parallelOf, mostUnitsOf, lacksGpus } = this.options;
    if (lane === WHOLE_LANE) {
      const waitsForLanes =
        lanes.some((other) => this.running.has(other) || this.watch.isPaused(other)) ||
        (lanes.length > 0 && this.queue.jobs.some(({ exclusive }) => !exclusive));
      if (waitsForLanes) return undefined;
      const retired = this.retiredLanes;
      for (const job of retired.length > 0
        ? this.queue.remove((job) => lacksGpus(job, retired) !== undefined)
        : [])
        this.settlement.decisions.push({
          kind: 'abandoned',
          batch: this.batches,
          job,
          message: lacksGpus(job, retired) ?? '',
        });
      return this.queue.take({ lanes: 1, mayTake: () => true, mayJoin: () => true, parallelOf, mostUnitsOf });
    }
    if (this.watch.isPaused(lane)) return undefined;
    const usable = this.usableLanes;
    const stopsEarly = this.stopsEarly(lane);
    return this.queue.take({
      lanes: usable.length,
      mayTake: ({ exclusive, avoid }) => !exclusive && !(avoid && lanesToAvoid(avoid, usable).includes(lane)),
      // A batch that has to run to its end takes few tests while the GPU is in doubt.
      mayJoin: (first, job) =>
        !stopsEarly ||
        (canStopEarly(first) ? canStopEarly(job) : !canStopEarly(job) && this.watch.isTrusted(lane)),
      parallelOf,
      mostUnitsOf,
    });
  }

  /**
   * The other GPUs may be busy for hours. A retry that has waited for them in vain gets an extra try on the idle GPU
   * where it failed. If it fails there too, it still has its turn on another.
   */
  private retryInPlace(nowSeconds: number): void {
    const idle = this.idleLanes;
    const waiting = this.queue.jobs.filter(
      (job) =>
        job.avoid &&
        !job.exclusive &&
        !job.triedInPlace &&
        this.usableLanes.length > 1 &&
        idle.length > 0 &&
        this.queue.isFree(job),
    );
    this.waitingSince = new Map(waiting.map((job) => [job, this.waitingSince.get(job) ?? nowSeconds]));
    const overdue = this.queue.remove(
      (job) => nowSeconds - (this.waitingSince.get(job) ?? nowSeconds) >= RETRY_WAIT_SECONDS,
    );
    this.queue.prepend(
      overdue.map((job) => ({
        ...job,
        avoid: undefined,
        triedInPlace: true,
        retriesLeft: job.retriesLeft + 1,
      })),
    );
  }

  private stopsEarly(lane: number): boolean {
    return this.watch.watches(lane) && (this.restartCredit.get(lane) ?? RESTART_BUDGET.seconds) > 0;
  }

  private beginRound(): void {
    const { rounds = 0, untilFailure } = this.options;
    if (this.round >= rounds || (untilFailure && this.failures.size > 0)) return;
    const round = ++this.round;
    this.queue.append(this.jobs.map((job) => ({ ...job, round })));
  }

  private settleWork(task: Task, outcome: TaskResult): void {
    const { lane, jobs } = task;
    this.settlement.settle(task, outcome);
    const jobOf = new Map(jobs.flatMap((job) => membersOf(job.units).map((test) => [test, job] as const)));
    this.watch.note(
      lane,
      outcome.results.map((result) => [jobOf.get(result.test) ?? jobs[0], result] as const),
    );
    const { results } = outcome;
    this.queue.notePace((sum(jobs, ({ seconds }) => seconds) * results.length) / jobOf.size, results);
    const earned = RESTART_BUDGET.share * sum(results, ({ seconds }) => seconds);
    const spent = task.stopOnFailure && results.length < jobOf.size ? this.costOfStop(jobs[0], results) : 0;
    this.restartCredit.set(lane, (this.restartCredit.get(lane) ?? RESTART_BUDGET.seconds) + earned - spent);
  }

  private costOfStop(job: Job, results: readonly Result[]): number {
    // ctest also stops at a skip by a pattern. That shows nothing about the GPU, and more skips are likely.
    if (!results.some(({ status }) => isFailure(status))) return RESTART_BUDGET.seconds + BATCH_START_SECONDS;
    // Where ctest runs several tests at a time, its slots also stand empty until the last of them has ended.
    return BATCH_START_SECONDS + (this.options.parallelOf(job) > 1 ? (results.at(-1)?.seconds ?? 0) : 0);
  }
}

/** Stopping would keep a clean-up from running, or make a test repeat what it depends on. */
function canStopEarly({ units }: Job): boolean {
  return units.every(({ tests, fixtures }) => tests.length === 1 && fixtures.length === 0);
}

/** If it has failed on all of them, it only avoids the last. */
function lanesToAvoid(failedOn: readonly number[], usable: readonly number[]): readonly number[] {
  return (
    [failedOn, failedOn.slice(-1)].find((avoided) => usable.some((lane) => !avoided.includes(lane))) ?? []
  );
}
