// Decides what each lane runs next, and what follows from each batch. It starts no process and reads no clock.
import { addToGroup, groupBy, sum } from '../../base/collections.js';
import { isFailure } from '../../model/status.js';
import { type Test, displayName } from '../../model/tests.js';
import { membersOf } from '../../plan/units.js';
import { count } from '../../text/phrases.js';
import { quoteWords } from '../../text/printable.js';
import {
  type NewFocus,
  crashedIn,
  doomedBy,
  failingAfter,
  nextAttempt,
  pendingOf,
  retriesOf,
} from './followUps.js';
import { GpuWatch } from './gpuWatch.js';
import type { Focus, Job, Result, Task, TaskResult } from './job.js';
import { Queue, mostUrgentFirst } from './queue.js';
import { continuationOf, focusOn, repeatOf } from './repeat.js';
import { Restarts } from './restarts.js';

/** The lane that has all GPUs of the job. It runs everything if no lane is pinned. */
export const WHOLE_LANE = 0;
/** A batch that stops at a failure has to load the payload again. A lane may lose this much time to that. */
const RELOAD_BUDGET = { seconds: 3, share: 0.02 };
const RETRY_WAIT_SECONDS = 5;

export interface SchedulerOptions {
  /** The numbers of the pinned lanes. */
  lanes: readonly number[];
  /** With `--repeat` or `--until-failure`. */
  rounds?: number;
  untilFailure?: boolean;
  maxFailures?: number;
  newFocus: NewFocus;
  parallelOf: (job: Job) => number;
  mostUnitsOf: (job: Job) => number;
  /** Why an exclusive job cannot run without the GPUs of these lanes. */
  lacksGpus: (job: Job, retired: readonly number[]) => string | undefined;
}

/** An execution, as the record names it. */
export interface Ran {
  batch: number;
  job: Job;
  test: Test;
}

/** What the record has to be told. */
export type Decision =
  | { kind: 'left-over'; ran: Ran; portions: Focus[] }
  | { kind: 'abandoned'; batch: number; job: Job; message: string }
  | { kind: 'retired'; lane: number; evidence: string; voided: Ran[] };

/** A job that failed or skipped something on a lane, in case that lane's GPU turns out to be sick. */
interface Setback {
  batch: number;
  job: Job;
  results: readonly Result[];
  retried: boolean;
}

export class Scheduler {
  private readonly queue = new Queue();
  private readonly restarts = new Restarts();
  private readonly watch: GpuWatch;
  private readonly running = new Map<number, Task>();
  private readonly setbacks = new Map<number, Setback[]>();
  private readonly reloadCredit = new Map<number, number>();
  /** The tests whose last attempt has failed, and on which lane. */
  private readonly failures = new Map<Test, number>();
  private readonly jobs: readonly Job[];
  private decisions: Decision[] = [];
  private waitingSince = new Map<Job, number>();
  private batches = 0;
  private round = 0;

  constructor(
    jobs: readonly Job[],
    private readonly options: SchedulerOptions,
  ) {
    this.jobs = options.lanes.length > 1 ? mostUrgentFirst(jobs) : jobs;
    // Repeating is for finding out how often each GPU fails, so none is taken out.
    this.watch = new GpuWatch(options.rounds === undefined ? options.lanes : [], options.newFocus);
    if (options.rounds === undefined) this.queue.append(this.jobs);
  }

  /** The pinned lanes that are fit for work and have none. */
  get idleLanes(): number[] {
    return this.usableLanes.filter((lane) => !this.running.has(lane) && !this.watch.isPaused(lane));
  }

  get hasWorkForLanes(): boolean {
    return this.queue.jobs.some((job) => !job.exclusive && !job.avoid && this.queue.isFree(job));
  }

  get retiredLanes(): number[] {
    return this.options.lanes.filter((lane) => this.watch.isRetired(lane));
  }

  /** A task for each lane that can start one. If there is none and none is running, the run is over. */
  assign(nowSeconds = 0): Task[] {
    this.retryInPlace(nowSeconds);
    const tasks = [...this.usableLanes, WHOLE_LANE].flatMap((lane) => this.next(lane) ?? []);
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
      if (evidence !== undefined) this.retire(check.lane, evidence);
    } else this.settleWork(task, outcome);
    for (const job of jobs) this.queue.release(job);
    this.running.delete(lane);
  }

  /** Adds work that a running task has given up. */
  add(jobs: readonly Job[]): void {
    this.queue.prepend(jobs);
  }

  takeDecisions(): Decision[] {
    return this.decisions.splice(0);
  }

  private get usableLanes(): number[] {
    return this.options.lanes.filter((lane) => !this.watch.isRetired(lane));
  }

  private next(lane: number): Task | undefined {
    if (this.running.has(lane) || this.running.has(WHOLE_LANE)) return undefined;
    if (this.queue.jobs.length === 0) this.beginRound();
    const check = this.watch.nextCheck(lane, (job) => this.queue.isFree(job));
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
        this.decisions.push({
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
    return this.watch.watches(lane) && (this.reloadCredit.get(lane) ?? RELOAD_BUDGET.seconds) > 0;
  }

  private beginRound(): void {
    const { rounds = 0, untilFailure } = this.options;
    if (this.round >= rounds || (untilFailure && this.failures.size > 0)) return;
    const round = ++this.round;
    this.queue.append(this.jobs.map((job) => ({ ...job, round })));
  }

  private settleWork(task: Task, outcome: TaskResult): void {
    const { number: batch, lane, jobs } = task;
    const byTest = new Map(outcome.results.map((result) => [result.test, result]));
    const resultsOf = (job: Job): Result[] => membersOf(job.units).flatMap((test) => byTest.get(test) ?? []);
    const progressed = jobs.some((job) => pendingOf(job).some((test) => byTest.has(test)));
    const unfinished = new Map(jobs.map((job) => [job, pendingOf(job).filter((test) => !byTest.has(test))]));
    const fruitless = progressed ? 0 : (jobs[0].history?.fruitless ?? 0) + 1;
    // ctest that ends of its own accord would do the same again. One that was killed gets a second chance.
    if (fruitless > (outcome.killed ? 1 : 0)) this.abandon(task, unfinished, outcome);

    const followUps = jobs.flatMap((job) => {
      const results = resultsOf(job);
      const pending = unfinished.get(job) ?? [];
      if (results.length === 0 && progressed) return pending.length > 0 ? [job] : [];
      return this.followUpsOf({ batch, lane, job, results }, pending, fruitless);
    });
    this.queue.prepend(followUps);
    this.dropHopeless(batch);

    const jobOf = new Map(jobs.flatMap((job) => membersOf(job.units).map((test) => [test, job] as const)));
    this.watch.note(
      lane,
      outcome.results.map((result) => [jobOf.get(result.test) ?? jobs[0], result] as const),
    );
    const earned = RELOAD_BUDGET.share * sum(outcome.results, ({ seconds }) => seconds);
    const spent = task.stopOnFailure && byTest.size < jobOf.size ? jobs[0].component.loadSeconds : 0;
    this.reloadCredit.set(lane, (this.reloadCredit.get(lane) ?? RELOAD_BUDGET.seconds) + earned - spent);
  }

  private followUpsOf(
    { batch, lane, job, results }: Omit<Setback, 'retried'> & { lane: number },
    pending: readonly Test[],
    fruitless: number,
  ): Job[] {
    const failing = failingAfter(job, results);
    const retried = job.retriesLeft > 0;
    // The tests that are to be retried whole wait for the end of the attempt.
    const carriedOn =
      pending.length > 0 ? [continuationOf(job, pending, crashedIn(results), { failing, fruitless })] : [];
    const retries = retried
      ? retriesOf(job, results, pending.length > 0 ? new Set() : failing, this.options.newFocus)
      : [];
    const resumed = results.flatMap(({ test, cases }) => {
      if (cases) this.restarts.note(job, test, cases);
      if (!cases?.remainders || (retried && failing.has(test))) return [];
      // The cases that a retry leaves have failed before, so they are not missing.
      const reason = job.focus?.test === test && job.focus.reason === 'retry' ? 'retry' : 'resume';
      const portions = cases.remainders.map((remainder) => this.options.newFocus(test, reason, remainder));
      this.decisions.push({
        kind: 'left-over',
        ran: { batch, job, test },
        portions: reason === 'retry' ? [] : portions,
      });
      return portions.map((portion) => focusOn(job, portion));
    });
    if (this.watch.watches(lane) && results.some(isSetback))
      addToGroup(this.setbacks, lane, { batch, job, results, retried });
    const disturbed = results.filter((result) => result.disturbed).map(({ test }) => test);
    const unwatched = disturbed.length > 0 ? [{ ...repeatOf(job, disturbed), attempt: job.attempt + 1 }] : [];
    return [...carriedOn, ...resumed, ...unwatched, ...retries.map((retry) => nextAttempt(retry, lane))];
  }

  /** Takes the portions of a test that keeps crashing out of this attempt. */
  private dropHopeless(batch: number): void {
    const refusalOf = (job: Job): string | undefined =>
      job.focus && job.focus.reason !== 'balance' ? this.restarts.refusal(job, job.focus.test) : undefined;
    const dropped = this.queue.remove((job) => refusalOf(job) !== undefined);
    this.queue.prepend(
      dropped.filter(({ retriesLeft }) => retriesLeft > 0).map((job) => nextAttempt(job, WHOLE_LANE)),
    );
    const final = dropped.filter(({ retriesLeft, focus }) => retriesLeft <= 0 && focus?.reason === 'resume');
    for (const [test, [job]] of groupBy(final, ({ focus }) => focus?.test)) {
      const message = `gave up on the remaining cases of ${test ? displayName(test, job.slice) : ''}: ${refusalOf(job) ?? ''}`;
      this.decisions.push({ kind: 'abandoned', batch, job, message });
    }
  }

  /** Takes the tests that ctest will never run out of `unfinished`. */
  private abandon(
    { number, jobs }: Task,
    unfinished: Map<Job, Test[]>,
    { results, ending, complaints }: TaskResult,
  ): void {
    const crashed = crashedIn(results);
    // Where a fixture takes ctest down with it, the tests that do not need it can still run.
    const doomed = [...unfinished].flatMap(([job, pending]) => doomedBy(job, pending, crashed));
    const abandoned = new Set(doomed.length > 0 ? doomed : [...unfinished.values()].flat());
    for (const [job, pending] of unfinished)
      unfinished.set(
        job,
        pending.filter((test) => !abandoned.has(test)),
      );
    const message = `ctest ${ending} without running ${count(abandoned.size, 'test')}${complaints && `:\n${quoteWords(complaints)}`}`;
    this.decisions.push({ kind: 'abandoned', batch: number, job: jobs[0], message });
  }

  /** What failed or was skipped on the lane runs again, and that uses up no retry. */
  private retire(lane: number, evidence: string): void {
    const setbacks = this.setbacks.get(lane) ?? [];
    const again = setbacks.flatMap(({ job, results, retried }) => {
      // Skips and expected failures have had no retry.
      const unretried = results
        .filter((result) => hasSkips(result) || result.expected)
        .map(({ test }) => test);
      const whole = new Set([...unretried, ...(retried ? [] : failingAfter(job, results))]);
      return retriesOf(job, retried ? [] : results, whole, this.options.newFocus);
    });
    this.queue.prepend(again.map((job) => ({ ...job, attempt: job.attempt + 1 })));
    for (const [test, failedOn] of this.failures) if (failedOn === lane) this.failures.delete(test);
    const voided = setbacks.flatMap(({ batch, job, results }) =>
      results.filter(isSetback).map(({ test }) => ({ batch, job, test })),
    );
    this.decisions.push({ kind: 'retired', lane, evidence, voided });
  }
}

function hasSkips({ status, cases }: Result): boolean {
  return status === 'skipped' || (cases?.skipped ?? 0) > 0;
}

function isSetback(result: Result): boolean {
  return isFailure(result.status) || hasSkips(result);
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
