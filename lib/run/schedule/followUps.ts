// What is left to do for a work item after its batch: carry on, resume, retry or give up.
import { isFailure } from '../../model/status.js';
import type { Test } from '../../model/tests.js';
import { listMembers } from '../../plan/units.js';
import type { WorkItem, Result } from './workItem.js';
import { createContinuation, withPortion, createRepeat, retryPortions } from './repeat.js';

/** Behind a driver, retrying a case takes a process. Up to this many always beat a retry of the whole test. */
const FEW_PROCESSES = 3;

export function pendingTests({ retryState, units }: WorkItem): Test[] {
  return retryState?.pending ? [...retryState.pending] : listMembers(units);
}

/** The tests that have failed and not passed since, and that a retry would run from their start. */
export function failingAfter(item: WorkItem, results: readonly Result[]): Set<Test> {
  const failing = new Set(item.retryState?.failing);
  for (const result of results) {
    if (isFailure(result.status) && !result.expected && !retriesByCase(result)) failing.add(result.test);
    // A skip does not mend a failure, so that test stays in the set.
    else if (result.status === 'passed' || isFailure(result.status)) failing.delete(result.test);
  }
  return failing;
}

function retriesByCase({ test, cases, seconds }: Result): boolean {
  if (!cases?.blamed) return false;
  const processes = retryPortions(test, cases.failed).length;
  return processes <= FEW_PROCESSES || processes * cases.startupSeconds < seconds;
}

/** The next attempt at the `failing` tests, and at the failed cases of the others. */
export function planRetries(
  item: WorkItem,
  results: readonly Result[],
  failing: ReadonlySet<Test>,
): WorkItem[] {
  const whole = failing.size > 0 ? [createRepeat(item, [...failing], { failing })] : [];
  const repeated = new Set(whole.flatMap(({ units }) => listMembers(units)));
  const byCase = results.flatMap((result) => {
    const { test, cases } = result;
    if (!cases || !retriesByCase(result) || repeated.has(test)) return [];
    return retryPortions(test, cases.failed).map((portion) =>
      withPortion(item, portion, cases.startupSeconds),
    );
  });
  return [...whole, ...byCase];
}

export function nextAttempt(item: WorkItem, lane: number): WorkItem {
  return {
    ...item,
    attempt: item.attempt + 1,
    retriesLeft: item.retriesLeft - 1,
    avoid: [...(item.avoid ?? []), lane],
  };
}

/** The pending tests that need one of the crashed ones, which may be what takes ctest down. */
export function doomedBy(item: WorkItem, pending: readonly Test[], crashed: ReadonlySet<Test>): Test[] {
  if (crashed.size === 0) return [];
  return pending.filter((test) =>
    listMembers(createContinuation(item, [test], crashed, {}).units).some((needed) => crashed.has(needed)),
  );
}

export function crashedIn(results: readonly Result[]): Set<Test> {
  return new Set(results.filter(({ status }) => status === 'crashed').map(({ test }) => test));
}
