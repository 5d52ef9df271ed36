// Queues what follows from a batch or from the retirement of a GPU, and notes what the record has to be told.
import { addToGroup, groupBy } from '../../base/collections.js';
import { isFailure } from '../../model/status.js';
import { type Test, displayName, keyOf } from '../../model/tests.js';
import { membersOf } from '../../plan/units.js';
import { count } from '../../text/phrases.js';
import { quoteWords } from '../../text/printable.js';
import { crashedIn, doomedBy, failingAfter, nextAttempt, pendingOf, retriesOf } from './followUps.js';
import {
  type SchedulerDecision,
  type Job,
  type ExecutionRef,
  type Result,
  type Task,
  type TaskResult,
  WHOLE_LANE,
} from './job.js';
import type { Queue } from './queue.js';
import { continuationOf, withPortion, repeatOf } from './repeat.js';
import { Restarts } from './restarts.js';

/** A job that failed or skipped something on a lane, in case that lane's GPU turns out to be sick. */
interface SuspectWork {
  batch: number;
  job: Job;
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
    const { number: batch, lane, jobs } = task;
    const isUnfinished = ({ status }: Result): boolean => outcome.halted === true && status === 'interrupted';
    const byTest = new Map(
      outcome.results.flatMap((one) => (isUnfinished(one) ? [] : [[one.test, one] as const])),
    );
    for (const { test } of outcome.results.filter(isUnfinished))
      for (const job of jobs.filter(({ units }) => membersOf(units).includes(test)))
        addToGroup(this.halted, lane, { batch, job, test });
    const resultsOf = (job: Job): Result[] => membersOf(job.units).flatMap((test) => byTest.get(test) ?? []);
    const progressed =
      outcome.halted === true || jobs.some((job) => pendingOf(job).some((test) => byTest.has(test)));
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
  }

  /** It belongs to a test that keeps crashing. It stays in the queue while the fault may turn out to be a GPU's. */
  isHopeless(job: Job): boolean {
    return this.restarts.refusal(job) !== undefined;
  }

  private followUpsOf(
    { batch, lane, job, results }: Omit<SuspectWork, 'retried'> & { lane: number },
    pending: readonly Test[],
    fruitless: number,
  ): Job[] {
    const failing = failingAfter(job, results);
    const retried = job.retriesLeft > 0;
    // The tests that are to be retried whole wait for the end of the attempt.
    const carriedOn =
      pending.length > 0 ? [continuationOf(job, pending, crashedIn(results), { failing, fruitless })] : [];
    const retries = retried ? retriesOf(job, results, pending.length > 0 ? new Set() : failing) : [];
    const resumed = results.flatMap((result) => {
      this.restarts.note(job, result);
      const rest = retried && failing.has(result.test) ? [] : (result.cases?.rest ?? []);
      return rest.map((portion) => ({ ...withPortion(job, portion), resumes: job }));
    });
    if (lane !== WHOLE_LANE && results.some((result) => isUnproved(job, result)))
      addToGroup(this.suspects, lane, { batch, job, results, retried });
    const unwatched = this.undisturbed(job, results);
    return [...carriedOn, ...resumed, ...unwatched, ...retries.map((retry) => nextAttempt(retry, lane))];
  }

  /** A program that can now be given neither a slice nor names runs once, whole, in place of all its slices. */
  private undisturbed(job: Job, results: readonly Result[]): Job[] {
    const disturbed = results.filter((result) => result.disturbed).map(({ test }) => test);
    if (disturbed.length === 0) return [];
    // It is the same attempt, or it would be a free retry of what failed beside it.
    const again = repeatOf(job, disturbed);
    const test = again.portion?.test;
    const { takesSlices, takesNames } = test ? job.component.programOf(test) : {};
    if (!test || takesSlices || takesNames) return [again];
    this.queue.remove(({ portion, round }) => portion?.test === test && round === job.round);
    const key = `${keyOf(test, job.slice)}\0${job.round ?? ''}`;
    return this.runWhole.size < this.runWhole.add(key).size ? [{ ...again, portion: undefined }] : [];
  }

  /** Takes those jobs out of their attempt. Returns whether there were any. */
  dropHopeless(batch: number): boolean {
    const dropped = this.queue.remove((job) => this.isHopeless(job));
    this.queue.prepend(
      dropped.filter(({ retriesLeft }) => retriesLeft > 0).map((job) => nextAttempt(job, WHOLE_LANE)),
    );
    const final = dropped.filter(
      ({ retriesLeft, portion }) => retriesLeft <= 0 && portion?.reason === 'resume',
    );
    for (const [test, [job]] of groupBy(final, ({ portion }) => portion?.test)) {
      if (!test) continue;
      const message = `gave up on the remaining cases of ${displayName(test, job.slice)}: ${this.restarts.refusal(job) ?? ''}`;
      this.decisions.push({ kind: 'abandoned', batch, tests: [test], message });
    }
    return dropped.length > 0;
  }

  /** Takes the tests that ctest will never run out of `unfinished`. */
  private abandon(
    { number }: Task,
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
    this.decisions.push({ kind: 'abandoned', batch: number, tests: [...abandoned], message });
  }

  /** What failed or was skipped on the lane runs again. It is the same attempt, so that mends no real failure. */
  retire(lane: number, evidence: string): void {
    const suspects = this.suspects.get(lane) ?? [];
    const repeatedWhole = new Map<Job, ReadonlySet<Test>>();
    const isCovered = ({ resumes, portion, attempt }: Job): boolean => {
      if (resumes?.attempt !== attempt || !portion) return false;
      return repeatedWhole.get(resumes)?.has(portion.test) === true || isCovered(resumes);
    };
    const again = suspects.flatMap(({ job, results, retried }) => {
      if (isCovered(job)) return [];
      const unretried = results.filter((result) => lacksRetry(job, result)).map(({ test }) => test);
      const whole = new Set([...unretried, ...(retried ? [] : failingAfter(job, results))]);
      repeatedWhole.set(job, whole);
      return retriesOf(job, retried ? [] : results, whole);
    });
    this.queue.remove(isCovered);
    this.queue.prepend(again);
    this.restarts.forget();
    const voided = suspects.flatMap(({ batch, job, results }) =>
      results.filter((result) => isUnproved(job, result)).map(({ test }) => ({ batch, job, test })),
    );
    this.decisions.push({
      kind: 'retired',
      lane,
      evidence,
      voided: [...voided, ...(this.halted.get(lane) ?? [])],
    });
  }
}

/** A sick GPU may be why it skipped, failed as expected or passed by failing, and nothing retries that. */
function lacksRetry({ component }: Job, { test, status, cases, expected }: Result): boolean {
  if (status === 'passed' && component.programOf(test).failsOnPurpose) return true;
  return status === 'skipped' || (cases?.skipped ?? 0) > 0 || expected === true;
}

function isUnproved(job: Job, result: Result): boolean {
  return isFailure(result.status) || lacksRetry(job, result);
}
