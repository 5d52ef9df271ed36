// The one rule for what a test needs when it runs again: on a retry, after ctest died, or in a rerun.
import { reachable } from '../base/collections.js';
import type { Test } from '../model/tests.js';
import type { Relations } from './relations.js';

/**
 * `tests`, the tests that ctest orders before them (out of `among` and its fixtures), and whatever those need.
 * Repeating a clean-up repeats every user of its fixture: without them, a clean-up that checks for leaks would pass.
 */
export function neededToRepeat(
  tests: readonly Test[],
  relations: Relations,
  among: ReadonlySet<Test>,
): Test[] {
  const running = relations.withFixtures([...among, ...tests]);
  const earlier = reachable(tests, (test) => relations.before(test).filter((other) => running.has(other)));
  // A set-up that is repeated is cleaned up again.
  const cleanUps = (test: Test): Test[] =>
    relations.serving(test.fixturesSetup).filter((other) => running.has(other));
  return [...reachable(earlier, (test) => [...relations.needs(test, running), ...cleanUps(test)])];
}

/**
 * Like `neededToRepeat`, for tests that have not run yet. A pending clean-up that another pending test requires comes
 * along as its fixture, so the finished users of that fixture are not repeated.
 */
export function neededToCarryOn(
  pending: readonly Test[],
  relations: Relations,
  among: ReadonlySet<Test>,
): Test[] {
  const others = relations.withFixtures(pending.filter((test) => test.fixturesCleanup.length === 0));
  const leading = pending.filter((test) => test.fixturesCleanup.length === 0 || !others.has(test));
  return neededToRepeat(leading, relations, among);
}
