// Makes the work items that run some tests, or some cases, of an earlier work item again.
import { unique } from '../../base/collections.js';
import { type CaseId, onlyPosition } from '../../model/cases.js';
import { type Test, isFixture } from '../../model/tests.js';
import { neededToCarryOn, neededToRepeat } from '../../plan/repeats.js';
import { formUnits, listMembers } from '../../plan/units.js';
import type { WorkPortion, RetryState, WorkItem } from './workItem.js';

/** The tests, with all that they need. It is the same attempt, and nothing is known to have failed. */
export function createRepeat(
  item: WorkItem,
  tests: readonly Test[],
  history: Partial<RetryState> = {},
): WorkItem {
  return withTests(item, neededToRepeat(tests, item.component.relations, originalTests(item)), history);
}

/** For the tests that a batch did not get to. A test that ctest died in is not repeated: it would take ctest down again. */
export function createContinuation(
  item: WorkItem,
  pending: readonly Test[],
  crashed: ReadonlySet<Test>,
  history: Partial<RetryState>,
): WorkItem {
  const among = new Set([...originalTests(item)].filter((test) => isFixture(test) || !crashed.has(test)));
  const needed = neededToCarryOn(pending, item.component.relations, among);
  return withTests(item, needed, { ...history, pending: new Set(pending) });
}

function originalTests({ retryState, units }: WorkItem): ReadonlySet<Test> {
  return retryState?.among ?? new Set(listMembers(units));
}

function withTests(item: WorkItem, tests: readonly Test[], history: Partial<RetryState>): WorkItem {
  const units = formUnits(tests, item.component.relations);
  return {
    ...item,
    units,
    portion: item.portion && tests.includes(item.portion.test) ? item.portion : undefined,
    seconds: (item.seconds * units.length) / item.units.length,
    retryState: { among: originalTests(item), failing: new Set(), fruitless: 0, ...history },
  };
}

export function withPortion(item: WorkItem, portion: WorkPortion, seconds = item.seconds): WorkItem {
  return { ...createRepeat(item, [portion.test]), portion, kind: undefined, seconds };
}

/** The portions that hold exactly these cases: one of names, or else one for each position. */
export function retryPortions(test: Test, cases: readonly CaseId[]): WorkPortion[] {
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
