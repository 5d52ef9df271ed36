// Queues what follows from a batch or from the retirement of a GPU, and collects the decisions to record.
import { addToGroup, groupBy } from '../../base/collections.js';
import { isFailure } from '../../model/status.js';
import { type Test, displayName, testKey } from '../../model/tests.js';
import { listMembers } from '../../plan/units.js';
import { count } from '../../text/phrases.js';
import { quoteOutput } from '../../text/printable.js';
import { crashedIn, doomedBy, failingAfter, nextAttempt, pendingTests, planRetries } from './followUps.js';
import {
  type SchedulerDecision,
  type WorkItem,
  type ExecutionRef,
  type Result,
  type Task,
  type TaskResult,
  WHOLE_LANE,
} from './workItem.js';
import type { Queue } from './queue.js';
import { createContinuation, withPortion, createRepeat } from './repeat.js';
import { Restarts } from './restarts.js';

/** A work item that failed or skipped something on a lane, in case that lane's GPU turns out to be sick. */
interface SuspectWork {
  batch: number;
  item: WorkItem;
  results: readonly Result[];
  retried: boolean;
}

export class Settlement {
  readonly decisions: SchedulerDecision[] = [];
  private readonly restarts = new Restarts();
  private readonly runWhole = new Set<string>();
  private readonly halted = new Map<number, ExecutionRef[]>();
  private readonly suspects = new Map<number, SuspectWork[]>();

  constructor(private readonly queue: Queue) {}

  settle(task: Task, outcome: TaskResult): void {
    const { number: batch, lane, items } = task;
    const isUnfinished = ({ status }: Result): boolean => outcome.halted === true && status === 'interrupted';
    const byTest = new Map(
      outcome.results.flatMap((one) => (isUnfinished(one) ? [] : [[one.test, one] as const])),
    );
    for (const { test } of outcome.results.filter(isUnfinished))
      for (const item of items.filter(({ units }) => listMembers(units).includes(test)))
        addToGroup(this.halted, lane, { batch, item, test });
    const itemResults = (item: WorkItem): Result[] =>
      listMembers(item.units).flatMap((test) => byTest.get(test) ?? []);
    const progressed =
      outcome.halted === true || items.some((item) => pendingTests(item).some((test) => byTest.has(test)));
    const unfinished = new Map(
      items.map((item) => [item, pendingTests(item).filter((test) => !byTest.has(test))]),
    );
    const fruitless = progressed ? 0 : (items[0].retryState?.fruitless ?? 0) + 1;
    // ctest that ends of its own accord would do the same again. One that was killed gets a second chance.
    if (fruitless > (outcome.killed ? 1 : 0)) this.abandon(task, unfinished, outcome);

    const followUps = items.flatMap((item) => {
      const results = itemResults(item);
      const pending = unfinished.get(item) ?? [];
      if (results.length === 0 && progressed) return pending.length > 0 ? [item] : [];
      return this.planFollowUps({ batch, lane, item, results }, pending, fruitless);
    });
    this.queue.prepend(followUps);
  }

  /** The work item's test keeps crashing. The item stays in the queue while the fault may turn out to be a GPU's. */
  isHopeless(item: WorkItem): boolean {
    return this.restarts.refusal(item) !== undefined;
  }

  private planFollowUps(
    { batch, lane, item, results }: Omit<SuspectWork, 'retried'> & { lane: number },
    pending: readonly Test[],
    fruitless: number,
  ): WorkItem[] {
    const failing = failingAfter(item, results);
    const retried = item.retriesLeft > 0;
    // The tests that are to be retried whole wait for the end of the attempt.
    const carriedOn =
      pending.length > 0
        ? [createContinuation(item, pending, crashedIn(results), { failing, fruitless })]
        : [];
    const retries = retried ? planRetries(item, results, pending.length > 0 ? new Set() : failing) : [];
    const resumed = results.flatMap((result) => {
      this.restarts.note(item, result);
      const rest = retried && failing.has(result.test) ? [] : (result.cases?.rest ?? []);
      return rest.map((portion) => ({ ...withPortion(item, portion), resumes: item }));
    });
    if (lane !== WHOLE_LANE && results.some((result) => mayBeVoided(item, result)))
      addToGroup(this.suspects, lane, { batch, item, results, retried });
    const repeated = this.repeatDisturbed(item, results);
    return [...carriedOn, ...resumed, ...repeated, ...retries.map((retry) => nextAttempt(retry, lane))];
  }

  /**
   * Repeats the disturbed tests. One that now takes neither slices nor names runs once, whole, for all its portions.
   */
  private repeatDisturbed(item: WorkItem, results: readonly Result[]): WorkItem[] {
    const disturbed = results.filter((result) => result.disturbed).map(({ test }) => test);
    if (disturbed.length === 0) return [];
    // Keep the attempt number, or this would be a free retry of whatever else failed in the test.
    const again = createRepeat(item, disturbed);
    const test = again.portion?.test;
    const { takesSlices, takesNames } = test ? item.component.getProgram(test) : {};
    if (!test || takesSlices || takesNames) return [again];
    this.queue.remove(({ portion, round }) => portion?.test === test && round === item.round);
    const key = `${testKey(test, item.slice)}\0${item.round ?? ''}`;
    return this.runWhole.size < this.runWhole.add(key).size ? [{ ...again, portion: undefined }] : [];
  }

  /** Moves hopeless work items to their next attempt, or gives up on them. Returns whether there were any. */
  dropHopeless(batch: number): boolean {
    const dropped = this.queue.remove((item) => this.isHopeless(item));
    this.queue.prepend(
      dropped.filter(({ retriesLeft }) => retriesLeft > 0).map((item) => nextAttempt(item, WHOLE_LANE)),
    );
    const final = dropped.filter(
      ({ retriesLeft, portion }) => retriesLeft <= 0 && portion?.reason === 'resume',
    );
    for (const [test, [item]] of groupBy(final, ({ portion }) => portion?.test)) {
      if (!test) continue;
      const message = `gave up on the remaining cases of ${displayName(test, item.slice)}: ${this.restarts.refusal(item) ?? ''}`;
      this.decisions.push({ kind: 'abandoned', batch, tests: [test], message });
    }
    return dropped.length > 0;
  }

  /** Takes the tests that ctest will never run out of `unfinished`. */
  private abandon(
    { number }: Task,
    unfinished: Map<WorkItem, Test[]>,
    { results, ending, errorOutput }: TaskResult,
  ): void {
    const crashed = crashedIn(results);
    // Where a fixture takes ctest down with it, the tests that do not need it can still run.
    const doomed = [...unfinished].flatMap(([item, pending]) => doomedBy(item, pending, crashed));
    const abandoned = new Set(doomed.length > 0 ? doomed : [...unfinished.values()].flat());
    for (const [item, pending] of unfinished)
      unfinished.set(
        item,
        pending.filter((test) => !abandoned.has(test)),
      );
    const message = `ctest ${ending} without running ${count(abandoned.size, 'test')}${errorOutput && `:\n${quoteOutput(errorOutput)}`}`;
    this.decisions.push({ kind: 'abandoned', batch: number, tests: [...abandoned], message });
  }

  /** Requeues the lane's failures and skips. They keep their attempt number, so a pass makes no real failure flaky. */
  retire(lane: number, evidence: string): void {
    const suspects = this.suspects.get(lane) ?? [];
    const repeatedWhole = new Map<WorkItem, ReadonlySet<Test>>();
    const isCovered = ({ resumes, portion, attempt }: WorkItem): boolean => {
      if (resumes?.attempt !== attempt || !portion) return false;
      return repeatedWhole.get(resumes)?.has(portion.test) === true || isCovered(resumes);
    };
    const again = suspects.flatMap(({ item, results, retried }) => {
      if (isCovered(item)) return [];
      const unretried = results.filter((result) => lacksRetry(item, result)).map(({ test }) => test);
      const whole = new Set([...unretried, ...(retried ? [] : failingAfter(item, results))]);
      repeatedWhole.set(item, whole);
      return planRetries(item, retried ? [] : results, whole);
    });
    this.queue.remove(isCovered);
    this.queue.prepend(again);
    this.restarts.forget();
    const voided = suspects.flatMap(({ batch, item, results }) =>
      results.filter((result) => mayBeVoided(item, result)).map(({ test }) => ({ batch, item, test })),
    );
    this.decisions.push({
      kind: 'retired',
      lane,
      evidence,
      voided: [...voided, ...(this.halted.get(lane) ?? [])],
    });
  }
}

/** The test skipped, failed as expected or passed by failing. A sick GPU may be why, yet `--retries` ignores these. */
function lacksRetry({ component }: WorkItem, { test, status, cases, expected }: Result): boolean {
  if (status === 'passed' && component.getProgram(test).failsOnPurpose) return true;
  return status === 'skipped' || (cases?.skipped ?? 0) > 0 || expected === true;
}

function mayBeVoided(item: WorkItem, result: Result): boolean {
  return isFailure(result.status) || lacksRetry(item, result);
}
