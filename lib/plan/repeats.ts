// The one rule for what a test needs when it runs again: on a retry, after ctest died, or in a rerun.
import { reachable } from '../base/collections.js';
import type { Test } from '../model/tests.js';
import type { Relations } from './relations.js';

/**
 * The tests, all that they came after of `among` and its fixtures, and whatever those need. A clean-up came after
 * every test that used its fixture: without them, a check for leaks would pass.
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
 * The same for tests that have not run yet. A clean-up that one of them requires comes along with it, so the
 * finished users of its fixture are not repeated for its sake.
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
