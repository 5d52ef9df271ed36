// The one rule for what a test needs when it runs again: on a retry, after ctest died, or in a rerun.
import type { Test } from '../model/tests.js';
import type { Relations } from './units.js';

/** The tests, and those of `among` that they came after. `formUnits` adds the fixtures that those require. */
export function neededToRepeat(
  tests: readonly Test[],
  relations: Relations,
  among: ReadonlySet<Test>,
): Test[] {
  // A clean-up is repeated after the set-up that it undoes.
  const setups = relations.serving(tests.flatMap((test) => test.fixturesCleanup));
  return relations.withDependencies([...tests, ...setups], new Set([...among, ...setups]));
}
