import { groupBy, unique } from '../../base/collections.js';
import type { Test } from '../../model/tests.js';
import type { Problem } from '../../preflight/finding.js';

/** One finding for each distinct problem, with the names of all tests that have it. */
export function tally<T extends { test: Test }>(
  items: readonly T[],
  check: (item: T) => readonly Problem[],
): Problem[] {
  const found = items.flatMap((item) => check(item).map((finding) => ({ finding, name: item.test.name })));
  const groups = groupBy(found, ({ finding }) => `${finding.severity} ${finding.cause}`);
  return [...groups.values()].map((same) => ({
    ...same[0].finding,
    tests: unique(same.map(({ name }) => name)),
  }));
}
