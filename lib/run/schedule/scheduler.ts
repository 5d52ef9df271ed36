// Decides what each lane runs next, and what follows from each batch. It starts no process and reads no clock.
import { greatest, groupBy, sum } from '../../base/collections.js';
import { isFailure } from '../../model/status.js';
import { type Test, testKey } from '../../model/tests.js';
import { listMembers } from '../../plan/units.js';
import { FEWEST_TO_RETIRE, GpuWatch } from './gpuWatch.js';
import {
  type SchedulerDecision,
  type WorkItem,
  type Result,
  type Task,
  type TaskResult,
  WHOLE_LANE,
  indexByTest,
} from './workItem.js';
import { BATCH_START_SECONDS, Queue, mostUrgentFirst } from './queue.js';
import { Settlement } from './settlement.js';

/** A batch that stops at a failure has to start ctest again. A lane may lose this much time to that. */
const RESTART_BUDGET = { seconds: 3, fraction: 0.02 };

interface SchedulerOptions {
  /** The numbers of the pinned lanes. */
  lanes: readonly number[];
  /** With `--repeat` or `--until-failure`. */
  rounds?: number;
  untilFailure?: boolean;
  /** The work items' seconds come from timings. */
  timed?: boolean;
  maxFailures?: number;
  getParallelism: (item: WorkItem) => number;
  getMaxUnits: (item: WorkItem) => number;
  /** Why an exclusive work item cannot run without the GPUs of these lanes. */
  lacksGpus: (item: WorkItem, retired: readonly number[]) => string | undefined;
}

export class Scheduler {
  private readonly queue: Queue;
  private readonly watch: GpuWatch;
  private readonly settlement: Settlement;
  private readonly running = new Map<number, Task>();
  private readonly restartCredit = new Map<number, number>();
  /** The tests and cases whose last attempt has failed, and on which lane. */
  private readonly failures = new Map<string, number>();
  private readonly items: readonly WorkItem[];
  /** At `--max-failures`: the lane whose GPU has to be checked before the run stops. No other work starts. */
  private laneToCheck?: { lane: number; isTried: boolean };
  private batches = 0;
  private round = 0;

  constructor(
    items: readonly WorkItem[],
    private readonly options: SchedulerOptions,
  ) {
    this.queue = new Queue(options.timed ?? false);
    this.items = options.lanes.length > 1 ? mostUrgentFirst(items) : items;
    // Repeating is for finding out how often each GPU fails, so none is taken out.
    this.watch = new GpuWatch(options.rounds === undefined ? options.lanes : []);
    this.settlement = new Settlement(this.queue);
    if (options.rounds === undefined) this.queue.append(this.items);
  }

  /** The pinned lanes that have no work. */
  private get idleLanes(): number[] {
    return this.usableLanes.filter((lane) => !this.running.has(lane));
  }

  get retiredLanes(): number[] {
    return this.options.lanes.filter((lane) => this.watch.isRetired(lane));
  }

  /** A task for each lane that can start one. If there is none and none is running, the run is over. */
  assign(): Task[] {
    const { watch, running, queue, settlement, laneToCheck } = this;
    const outOfWork = queue.items.every((item) => item.exclusive || settlement.isHopeless(item));
    if (laneToCheck === undefined) for (const lane of this.idleLanes) watch.review(lane, outOfWork);
    else if (running.size === 0 && !laneToCheck.isTried) {
      laneToCheck.isTried = true;
      watch.checkFailures(laneToCheck.lane);
    }
    const tasks = [...this.usableLanes, WHOLE_LANE].flatMap((lane) => this.next(lane) ?? []);
    if (running.size > 0) return tasks;
    if (laneToCheck) {
      this.laneToCheck = undefined;
      const isSpared = watch.isRetired(laneToCheck.lane) || watch.isUndecided(laneToCheck.lane);
      // The failures that are left may be those of a second sick GPU.
      return !isSpared || (this.isAtLimit && !this.suspectWorst()) ? this.stop() : this.assign();
    }
    return watch.clearAllSuspicions() || settlement.dropHopeless(this.batches) ? this.assign() : [];
  }

  /**
   * Call it as each test or case fails. At `--max-failures` the run has to `stop`, or first to `halt` its batches, so
   * that the GPU with the most failures can be checked.
   */
  noteFailure({ lane }: Task, item: WorkItem, test: Test, caseName = ''): 'stop' | 'halt' | undefined {
    const { untilFailure, maxFailures } = this.options;
    if (item.check || item.retriesLeft > 0 || !(untilFailure || maxFailures !== undefined)) return undefined;
    this.failures.set(`${testKey(test)}\0${caseName}`, lane);
    if (untilFailure) this.queue.remove(({ round = 1, retryState }) => round > 1 && !retryState);
    if (this.laneToCheck || !this.isAtLimit) return undefined;
    return this.suspectWorst() ? 'halt' : 'stop';
  }

  /** Queues what follows from the task. Only then are its locks free. */
  settle(task: Task, outcome: TaskResult): void {
    const { lane, items } = task;
    const { check } = items[0];
    if (check) {
      const evidence = this.watch.settleCheck(
        check.lane,
        lane,
        outcome.results.find(({ test }) => test === check.test),
      );
      if (evidence !== undefined) {
        this.settlement.retire(check.lane, evidence);
        for (const [key, failedOn] of this.failures) if (failedOn === check.lane) this.failures.delete(key);
      }
    } else this.settleWork(task, outcome);
    for (const item of items) this.queue.release(item);
    this.running.delete(lane);
  }

  add(items: readonly WorkItem[]): void {
    this.queue.append(items);
  }

  takeDecisions(): SchedulerDecision[] {
    return this.settlement.decisions.splice(0);
  }

  private get usableLanes(): number[] {
    return this.options.lanes.filter((lane) => !this.watch.isRetired(lane));
  }

  private get isAtLimit(): boolean {
    const { maxFailures = Infinity } = this.options;
    return (
      this.failures.size >= maxFailures && sum(this.failuresByLane, ({ length }) => length) >= maxFailures
    );
  }

  /** Leaves out a lane that needs more failures before its GPU can be judged. */
  private get failuresByLane(): [number, ...number[]][] {
    return [...groupBy(this.failures.values(), (lane) => lane).values()].filter(
      (same) => !this.watch.isUndecided(same[0]) || same.length >= FEWEST_TO_RETIRE,
    );
  }

  /** False if the lane with the most failures has no other GPU to be compared with. */
  private suspectWorst(): boolean {
    const [lane] = greatest(this.failuresByLane, ({ length }) => length) ?? [];
    if (lane !== undefined && this.watch.watches(lane)) this.laneToCheck = { lane, isTried: false };
    return this.laneToCheck !== undefined;
  }

  private stop(): Task[] {
    this.settlement.decisions.push({ kind: 'stop' });
    return [];
  }

  private next(lane: number): Task | undefined {
    if (this.running.has(lane) || this.running.has(WHOLE_LANE)) return undefined;
    if (this.queue.items.length === 0) this.beginRound();
    const check = this.watch.nextCheck(lane, (item) => this.queue.isFree(item));
    if (check) this.queue.hold(check);
    const items = check ? ([check] as const) : this.laneToCheck ? undefined : this.take(lane);
    if (!items) return undefined;
    const stopOnFailure = !check && this.stopsEarly(lane) && items.every(canStopEarly);
    const task = { number: ++this.batches, lane, items, stopOnFailure };
    this.running.set(lane, task);
    return task;
  }

  private take(lane: number): Task['items'] | undefined {
    const { lanes, getParallelism, getMaxUnits, lacksGpus } = this.options;
    const isWorthIt = (item: WorkItem): boolean => !this.settlement.isHopeless(item);
    if (lane === WHOLE_LANE) {
      const waitsForLanes =
        lanes.some((other) => this.running.has(other) || this.watch.isPaused(other)) ||
        (lanes.length > 0 && this.queue.items.some(({ exclusive }) => !exclusive));
      if (waitsForLanes) return undefined;
      const retired = this.retiredLanes;
      for (const item of retired.length > 0
        ? this.queue.remove((item) => lacksGpus(item, retired) !== undefined)
        : [])
        this.settlement.decisions.push({
          kind: 'abandoned',
          batch: this.batches,
          tests: listMembers(item.units),
          message: lacksGpus(item, retired) ?? '',
        });
      return this.queue.take({
        lanes: 1,
        mayTake: isWorthIt,
        mayJoin: () => true,
        getParallelism,
        getMaxUnits,
      });
    }
    if (this.watch.isPaused(lane)) return undefined;
    const usable = this.usableLanes;
    const stopsEarly = this.stopsEarly(lane);
    return this.queue.take({
      lanes: usable.length,
      mayTake: (item) =>
        !item.exclusive &&
        !(item.avoid && lanesToAvoid(item.avoid, usable).includes(lane)) &&
        isWorthIt(item),
      // A batch that has to run to its end takes few tests while the GPU is in doubt.
      mayJoin: (first, item) =>
        !stopsEarly ||
        (canStopEarly(first) ? canStopEarly(item) : !canStopEarly(item) && this.watch.isTrusted(lane)),
      getParallelism,
      getMaxUnits,
    });
  }

  private stopsEarly(lane: number): boolean {
    return this.watch.watches(lane) && (this.restartCredit.get(lane) ?? RESTART_BUDGET.seconds) > 0;
  }

  private beginRound(): void {
    const { rounds = 0, untilFailure } = this.options;
    if (this.round >= rounds || (untilFailure && this.failures.size > 0)) return;
    const round = ++this.round;
    this.queue.append(this.items.map((item) => ({ ...item, round })));
  }

  private settleWork(task: Task, outcome: TaskResult): void {
    const { lane, items } = task;
    this.settlement.settle(task, outcome);
    const itemByTest = indexByTest(items);
    const { results } = outcome;
    for (const result of results) this.watch.note(lane, itemByTest.get(result.test) ?? items[0], result);
    this.queue.notePace((sum(items, ({ seconds }) => seconds) * results.length) / itemByTest.size, results);
    const earned = RESTART_BUDGET.fraction * sum(results, ({ seconds }) => seconds);
    const spent =
      task.stopOnFailure && results.length < itemByTest.size ? this.costOfStop(items[0], results) : 0;
    this.restartCredit.set(lane, (this.restartCredit.get(lane) ?? RESTART_BUDGET.seconds) + earned - spent);
  }

  private costOfStop(item: WorkItem, results: readonly Result[]): number {
    // ctest also stops at a skip by a pattern. That shows nothing about the GPU, and more skips are likely.
    if (!results.some(({ status }) => isFailure(status))) return RESTART_BUDGET.seconds + BATCH_START_SECONDS;
    // Where ctest runs several tests at a time, its slots also stand empty until the last of them has ended.
    return BATCH_START_SECONDS + (this.options.getParallelism(item) > 1 ? (results.at(-1)?.seconds ?? 0) : 0);
  }
}

/** Stopping would keep a clean-up from running, or make a test repeat what it depends on. */
function canStopEarly({ units }: WorkItem): boolean {
  return units.every(({ tests, fixtures }) => tests.length === 1 && fixtures.length === 0);
}

/** Work that has failed on every usable lane avoids only the last of them. */
function lanesToAvoid(failedOn: readonly number[], usable: readonly number[]): readonly number[] {
  return (
    [failedOn, failedOn.slice(-1)].find((avoided) => usable.some((lane) => !avoided.includes(lane))) ?? []
  );
}
