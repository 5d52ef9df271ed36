// Runs a shard's jobs on its lanes, with retries, and carries on when ctest itself dies.
import { unique } from '../base/collections.js';
import { Stop } from '../base/stop.js';
import type { BatchEnd } from '../ctest/batch.js';
import { reportsFailedHook } from '../ctest/complaints.js';
import { generateResourceSpec } from '../ctest/resourceSpec.js';
import { applyChanges } from '../environment/changes.js';
import { type Status, isFailure } from '../model/status.js';
import type { Test } from '../model/tests.js';
import type { Estimate } from '../plan/timings.js';
import { formUnits, membersOf } from '../plan/units.js';
import { describeExit } from '../process/supervisor.js';
import type { LoadedComponent } from '../suite/suite.js';
import { count } from '../text/phrases.js';
import { quoteWords } from '../text/printable.js';
import type { Lane } from './lanes.js';
import { type Bookkeeping, RecordedBatch } from './recordedBatch.js';
import type { Job } from './schedule/jobs.js';
import { Queue } from './schedule/queue.js';
import { timeoutsFor } from './timeouts.js';

export interface ExecutionOptions {
  whole: Lane;
  /** With none, everything runs on `whole`. */
  pinned: readonly Lane[];
  timeoutSeconds?: number;
  retries: number;
  maxFailures?: number;
  parallel?: number;
  mostUnits: number;
  generatorSeconds: number;
  /** Present only with timings. */
  estimate?: Estimate;
  /** Ends the run. The first reason counts. */
  stop: (reason: unknown) => void;
}

/** Jobs that were taken together, and the lane that runs them. */
interface Assignment extends Pick<Job, 'component' | 'slice'> {
  lane: Lane;
  /** The tests that are not there as fixtures. */
  own: ReadonlySet<Test>;
  members: readonly Test[];
}

export class Executor {
  private readonly resourceSpecs = new Map<string, string | undefined>();
  private readonly failures = new Set<Test>();
  private batches = 0;

  constructor(
    private readonly options: ExecutionOptions,
    private readonly books: Bookkeeping,
  ) {}

  /** Returns when every job has run, or the run is stopped and every process is gone. */
  async run(jobs: readonly Job[]): Promise<void> {
    const { whole, pinned } = this.options;
    const isShared = ({ exclusive }: Job): boolean => !exclusive && pinned.length > 0;
    const phases = [
      { lanes: pinned, jobs: jobs.filter(isShared) },
      { lanes: [whole], jobs: jobs.filter((job) => !isShared(job)) },
    ];
    // A machine that cannot describe its GPUs should fail now, not when that component's turn comes.
    for (const phase of phases) {
      for (const component of unique(phase.jobs.map((job) => job.component))) {
        await Promise.all(phase.lanes.map((lane) => this.prepareResourceSpec(component, lane)));
      }
    }
    for (const phase of phases) {
      const { mostUnits } = this.options;
      const parallelOf = (job: Job): number => this.parallelOf(job.component);
      const queue = new Queue(phase.jobs, { lanes: phase.lanes.length, parallelOf, mostUnits });
      await Promise.all(phase.lanes.map((lane) => this.drain(queue, lane)));
    }
  }

  private async prepareResourceSpec(component: LoadedComponent, lane: Lane): Promise<void> {
    // ctest runs nothing when it is given a spec and a test that generates one.
    if (component.tests.some((test) => test.generatesResourceSpec)) return;
    // Tests read a resource's id as a device number, which only the lane's own environment can tell.
    const target = { ...component.target, env: applyChanges(component.env, lane.changes) };
    const file = await generateResourceSpec(target, this.books.supervisor, this.options.generatorSeconds);
    this.resourceSpecs.set(`${lane.number} ${component.name}`, file);
  }

  private async drain(queue: Queue, lane: Lane): Promise<void> {
    for (let jobs; !this.isStopped() && (jobs = await queue.take());) {
      const units = jobs.flatMap((job) => job.units);
      const own = new Set(units.flatMap(({ tests }) => tests));
      try {
        await this.runWithRetries({
          component: jobs[0].component,
          slice: jobs[0].slice,
          lane,
          own,
          members: membersOf(units),
        });
      } catch (error) {
        this.options.stop(error);
      } finally {
        queue.release(jobs);
      }
    }
  }

  private async runWithRetries(assignment: Assignment): Promise<void> {
    const { relations } = assignment.component;
    const failing = new Set<Test>();
    let tests = assignment.members;
    for (let attempt = 1; tests.length > 0 && !this.isStopped(); attempt++) {
      const isLast = attempt > this.options.retries;
      const failedNow = new Set<Test>();
      await this.runToEnd(assignment, tests, attempt, (test, status) => {
        if (isFailure(status)) failedNow.add(test);
        if (failedNow.has(test)) failing.add(test);
        else if (status === 'passed') failing.delete(test);
        if (isLast && isFailure(status)) this.countFailure(test);
      });
      if (isLast) return;
      // A clean-up that failed is retried after the set-up that it undoes.
      const setups = relations.serving([...failing].flatMap((test) => test.fixturesCleanup));
      const retried = relations.withDependencies([...failing, ...setups], new Set(assignment.members));
      tests = this.withFixtures(assignment, retried);
    }
  }

  /** One attempt at the tests. It takes more than one batch only if ctest dies. */
  private async runToEnd(
    assignment: Assignment,
    all: readonly Test[],
    attempt: number,
    onResult: (test: Test, status: Status) => void,
  ): Promise<void> {
    const { component, lane, slice, own } = assignment;
    const pending = new Set(all);
    const parallel = this.parallelOf(component);
    for (let tests = all, fruitless = 0; !this.isStopped();) {
      const number = ++this.batches;
      const before = pending.size;
      const crashed = new Set<Test>();
      const order = {
        ...{ number, component, lane, attempt, tests, parallel },
        resourceSpecFile: this.resourceSpecs.get(`${lane.number} ${component.name}`),
        sliceOf: (test: Test) => (own.has(test) ? slice : undefined),
        timeoutOf: timeoutsFor(component, this.options.timeoutSeconds),
        costOf: parallel > 1 ? this.options.estimate : undefined,
        onResult: (test: Test, status: Status) => {
          pending.delete(test);
          if (status === 'crashed') crashed.add(test);
          onResult(test, status);
        },
      };
      const abandon = (message: string): void =>
        void this.books.recorder.emit({
          type: 'batch-abandoned',
          batch: number,
          component: component.name,
          message,
        });
      const end = await new RecordedBatch(order, this.books).run();
      if (reportsFailedHook(end.complaints))
        abandon(`the payload's CTEST_CUSTOM_POST_TEST failed:\n${quoteWords(end.complaints)}`);
      if (pending.size === 0 || this.isStopped()) return;
      fruitless = pending.size < before ? 0 : fruitless + 1;
      // ctest that ends of its own accord would do the same again. One that was killed gets a second chance.
      if (fruitless > (end.signal ? 1 : 0)) {
        // Where a fixture takes ctest down with it, the tests that do not need it can still run.
        const doomed = formUnits([...pending], component.relations)
          .filter(({ fixtures }) => fixtures.some((fixture) => crashed.has(fixture)))
          .flatMap((unit) => membersOf([unit]).filter((test) => pending.has(test)));
        const abandoned = doomed.length > 0 ? unique(doomed) : [...pending];
        abandon(explainAbandonment(end, abandoned.length));
        for (const test of abandoned) pending.delete(test);
        if (pending.size === 0) return;
      }
      tests = this.withFixtures(assignment, [...pending]);
    }
  }

  private withFixtures({ component, members }: Assignment, tests: readonly Test[]): Test[] {
    const wanted = new Set([...tests, ...membersOf(formUnits(unique(tests), component.relations))]);
    return members.filter((test) => wanted.has(test));
  }

  private countFailure(test: Test): void {
    const { maxFailures = Infinity, stop } = this.options;
    if (this.failures.add(test).size >= maxFailures) {
      stop(
        new Stop('max-failures', `stopped after ${count(maxFailures, 'failure')}, as --max-failures asks`),
      );
    }
  }

  private parallelOf({ rules }: LoadedComponent): number {
    return rules.serial ? 1 : (this.options.parallel ?? rules.parallel ?? 1);
  }

  private isStopped(): boolean {
    return this.books.supervisor.signal.aborted;
  }
}

function explainAbandonment(end: BatchEnd, tests: number): string {
  const words = end.complaints ? `:\n${quoteWords(end.complaints)}` : '';
  return `ctest ${describeExit(end)} without running ${count(tests, 'test')}${words}`;
}
