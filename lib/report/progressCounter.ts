// Counts a run's progress: the results in its ledger, plus the cases that running processes have finished since.
import { groupBy, sum } from '../base/collections.js';
import { isFailure } from '../model/status.js';
import { testKey } from '../model/tests.js';
import type { Execution, RunRecord } from '../record/runRecord.js';
import { type Part, type TestResult, hasNoResult } from '../verdict/model.js';
import { reconcile } from '../verdict/reconcile.js';
import type { CaseStart } from './console.js';

/** Reading the ledger of a large run is slow, so the live display reads it at intervals of this many times its cost. */
const LEDGER_INTERVAL_FACTOR = 30;
/** Without timings, the time left is extrapolated only once this fraction of the work is done. */
const FEWEST_TO_EXTRAPOLATE = 0.02;

/** What the shard is about to run. */
export interface PlannedWork {
  record: RunRecord;
  /** Estimated seconds, by the `testKey` of the test and its slice. */
  seconds: ReadonlyMap<string, number>;
  /** The estimates come from timings. */
  timed: boolean;
  /** How many tests run side by side. */
  width: number;
}

interface ProgressCounts {
  tests: { done: number; all: number };
  /** `all` grows until every test has said how many cases it has. */
  cases: { done: number; all: number; isKnown: boolean };
  /** Failed cases, plus tests that failed outside their cases. */
  failed: number;
  secondsLeft?: number;
}

export class ProgressCounter {
  private tests: TestResult[] = [];
  /** The executions that were running when the ledger was last read, each with its number of recorded cases then. */
  private unfinished = new Map<Execution, number>();
  private readonly latestCase = new Map<Execution, CaseStart>();
  private isStale = true;
  private nextReading = 0;
  private firstCaseAt?: number;
  private readonly startedAt = Date.now();

  constructor(private readonly plannedWork: PlannedWork) {}

  caseStarted(execution: Execution, start: CaseStart): void {
    this.latestCase.set(execution, start);
    this.firstCaseAt ??= start.at;
  }

  recordChanged(): void {
    this.isStale = true;
  }

  /** `exact` rereads a stale ledger at once. A line in a log needs that; a live frame is soon replaced. */
  read(exact = false): ProgressCounts {
    if (this.isStale && (exact || Date.now() >= this.nextReading)) this.readLedger();
    const { seconds, timed, width, record } = this.plannedWork;
    const divisions = groupBy(record.owed, (fact) => testKey(fact, fact.slice));
    const parts = this.tests.flatMap((test) =>
      test.parts.map((part) => {
        const key = testKey(test, part.slice);
        const portions = divisions.get(key)?.[0].portions.filter(({ reason }) => reason === 'balance');
        const cases = this.countCases(part, portions?.length || 1);
        const isDone = !hasNoResult(part.outcome) && !part.lacksCases;
        const estimate = seconds.get(key) ?? 0;
        const running = part.executions.find((execution) => this.unfinished.has(execution));
        const spent = running && timed ? (Date.now() - running.startedAt) / 1000 / (estimate || 1) : 0;
        const fractionDone = isDone ? 1 : Math.min(1, cases.all > 0 ? cases.done / cases.all : spent);
        return { part, cases, isDone, estimate, left: estimate * (1 - fractionDone) };
      }),
    );
    const left = sum(parts, (part) => part.left);
    const fractionDone = 1 - left / sum(parts, ({ estimate }) => estimate);
    const elapsed =
      (Date.now() - (parts.length === 1 ? (this.firstCaseAt ?? this.startedAt) : this.startedAt)) / 1000;
    const longest = parts.reduce((most, part) => (part.cases.all > 0 ? most : Math.max(most, part.left)), 0);
    return {
      tests: { done: sum(parts, ({ isDone }) => Number(isDone)), all: parts.length },
      cases: {
        done: sum(parts, ({ cases }) => cases.done),
        all: sum(parts, ({ cases }) => cases.all),
        isKnown: parts.every(({ isDone, cases }) => isDone || cases.isKnown),
      },
      failed: sum(parts, ({ part }) => countFailures(part)),
      secondsLeft: timed
        ? Math.max(left / width, longest)
        : fractionDone >= FEWEST_TO_EXTRAPOLATE
          ? (elapsed * (1 - fractionDone)) / fractionDone
          : undefined,
    };
  }

  private readLedger(): void {
    const start = Date.now();
    const { record } = this.plannedWork;
    const shard = {
      index: record.header.shard.index,
      state: 'killed' as const,
      attempts: [record],
      retiredGpus: [],
    };
    this.tests = reconcile(record, [shard], [], true);
    const unfinished = record.executions.filter(({ finishedAt }) => finishedAt === undefined);
    this.unfinished = new Map(unfinished.map((execution) => [execution, execution.caseResults?.length ?? 0]));
    this.isStale = false;
    this.nextReading = start + (Date.now() - start) * LEDGER_INTERVAL_FACTOR;
  }

  /** The lanes' portions of a test are about equal, so the total is estimated from the portions that have started. */
  private countCases({ cases, executions }: Part, portions: number): ProgressCounts['cases'] {
    const first = executions.filter(
      ({ attempt, check, round = 1, portion }) =>
        attempt === 1 &&
        round === 1 &&
        !check &&
        portion?.reason !== 'confirm' &&
        portion?.reason !== 'retry',
    );
    const unread = (execution: Execution): number =>
      Math.max(0, (this.latestCase.get(execution)?.done ?? 0) - (this.unfinished.get(execution) ?? Infinity));
    const done = (cases?.ran ?? 0) + sum(first, unread);
    const sizes = first
      .filter(({ portion, voided }) => portion?.reason !== 'resume' && !voided)
      .flatMap((execution) => this.latestCase.get(execution)?.announced ?? execution.cases?.ran ?? []);
    const all = sizes.length > 0 ? Math.round((sum(sizes, (size) => size) / sizes.length) * portions) : 0;
    return { done, all: Math.max(done, all), isKnown: sizes.length > 0 };
  }
}

function countFailures({ outcome, caseResults }: Part): number {
  // Cases are sorted worst first, so the failures are a prefix.
  const others = caseResults.findIndex((result) => !isFailure(result.outcome));
  return (others < 0 ? caseResults.length : others) || Number(isFailure(outcome));
}
