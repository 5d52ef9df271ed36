import { groupBy, unique } from '../../base/collections.js';
import type { Test } from '../../model/tests.js';
import type { SetupProblem } from '../../preflight/problem.js';

/** Runs `check` on every item. Returns each distinct problem once, with the names of all tests that have it. */
export function collectProblems<T extends { test: Test }>(
  items: readonly T[],
  check: (item: T) => readonly SetupProblem[],
): SetupProblem[] {
  const found = items.flatMap((item) => check(item).map((problem) => ({ problem, name: item.test.name })));
  const groups = groupBy(found, ({ problem }) => `${problem.severity} ${problem.cause}`);
  return [...groups.values()].map((same) => ({
    ...same[0].problem,
    tests: unique(same.map(({ name }) => name)),
  }));
}
