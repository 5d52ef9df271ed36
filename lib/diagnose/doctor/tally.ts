import { addToGroup, unique } from '../../base/collections.js';
import type { Test } from '../../model/tests.js';
import type { Finding } from '../../preflight/finding.js';

/** One finding for each distinct problem, with the names of all tests that have it. */
export function tally<T extends { test: Test }>(
  items: Iterable<T>,
  check: (item: T) => readonly Finding[],
): Finding[] {
  const groups = new Map<string, { finding: Finding; name: string }[]>();
  for (const item of items) {
    for (const finding of check(item))
      addToGroup(groups, `${finding.severity} ${finding.cause}`, { finding, name: item.test.name });
  }
  return [...groups.values()].flatMap((group) =>
    group.slice(0, 1).map(({ finding }) => ({ ...finding, tests: unique(group.map(({ name }) => name)) })),
  );
}
