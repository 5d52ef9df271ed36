// Makes the jobs that run some tests, or some cases, of an earlier job again.
import { limits } from '../../base/limits.js';
import type { CaseId, CaseSelection } from '../../model/cases.js';
import type { Test } from '../../model/tests.js';
import { neededToRepeat } from '../../plan/repeats.js';
import { formUnits, membersOf } from '../../plan/units.js';
import type { Focus, History, Job } from './job.js';

/** The tests, with all that they need. It is the same attempt, and nothing is known to have failed. */
export function repeatOf(job: Job, tests: readonly Test[], history: Partial<History> = {}): Job {
  const { relations } = job.component;
  const among = job.history?.among ?? new Set(membersOf(job.units));
  const needed = neededToRepeat(tests, relations, among);
  const units = formUnits(needed, relations);
  return {
    ...job,
    units,
    focus: job.focus && needed.includes(job.focus.test) ? job.focus : undefined,
    seconds: (job.seconds * units.length) / job.units.length,
    history: { among, failing: new Set(), fruitless: 0, ...history },
  };
}

export function focusOn(job: Job, focus: Focus, seconds = job.seconds): Job {
  return { ...repeatOf(job, [focus.test]), focus, kind: undefined, seconds };
}

/** The selections that hold exactly these cases: one of names, or else one for each position. */
export function selectCases(cases: readonly CaseId[]): CaseSelection[] {
  if (cases.some(({ position }) => position === undefined))
    return [{ kind: 'names', names: cases.map(({ name }) => name) }];
  return cases.map(({ position = 0 }) => ({
    kind: 'slice',
    slice: { index: position, total: limits.int32 },
  }));
}
