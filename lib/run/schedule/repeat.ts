// Makes the jobs that run some tests, or some cases, of an earlier job again.
import { unique } from '../../base/collections.js';
import { type CaseId, onlyPosition } from '../../model/cases.js';
import { type Test, isFixture } from '../../model/tests.js';
import { neededToCarryOn, neededToRepeat } from '../../plan/repeats.js';
import { formUnits, membersOf } from '../../plan/units.js';
import type { JobPortion, RetryState, Job } from './job.js';

/** The tests, with all that they need. It is the same attempt, and nothing is known to have failed. */
export function repeatOf(job: Job, tests: readonly Test[], history: Partial<RetryState> = {}): Job {
  return withTests(job, neededToRepeat(tests, job.component.relations, amongOf(job)), history);
}

/** For the tests that a batch did not get to. A test that ctest died in is not repeated: it would take ctest down again. */
export function continuationOf(
  job: Job,
  pending: readonly Test[],
  crashed: ReadonlySet<Test>,
  history: Partial<RetryState>,
): Job {
  const among = new Set([...amongOf(job)].filter((test) => isFixture(test) || !crashed.has(test)));
  const needed = neededToCarryOn(pending, job.component.relations, among);
  return withTests(job, needed, { ...history, pending: new Set(pending) });
}

function amongOf({ history, units }: Job): ReadonlySet<Test> {
  return history?.among ?? new Set(membersOf(units));
}

function withTests(job: Job, tests: readonly Test[], history: Partial<RetryState>): Job {
  const units = formUnits(tests, job.component.relations);
  return {
    ...job,
    units,
    portion: job.portion && tests.includes(job.portion.test) ? job.portion : undefined,
    seconds: (job.seconds * units.length) / job.units.length,
    history: { among: amongOf(job), failing: new Set(), fruitless: 0, ...history },
  };
}

export function withPortion(job: Job, portion: JobPortion, seconds = job.seconds): Job {
  return { ...repeatOf(job, [portion.test]), portion, kind: undefined, seconds };
}

/** The portions that hold exactly these cases: one of names, or else one for each position. */
export function retryPortions(test: Test, cases: readonly CaseId[]): JobPortion[] {
  const names = unique(cases.map(({ name }) => name));
  if (cases.some(({ position }) => position === undefined))
    return [{ test, reason: 'retry', selection: { kind: 'names', names }, count: names.length }];
  return cases.map(({ position = 0 }) => ({
    test,
    reason: 'retry',
    selection: onlyPosition(position),
    count: 1,
  }));
}
