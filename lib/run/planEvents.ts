import { chunks, groupBy } from '../base/collections.js';
import { isFixture } from '../model/tests.js';
import { type Plan, type Work, assignmentsOf } from '../plan/shards.js';
import type { NewEvent } from '../record/events.js';
import type { Suite } from '../suite/suite.js';

const TESTS_PER_EVENT = 500;

/** The whole plan, in pieces that keep the record's lines short. */
export function planPartEvents(
  plan: Plan,
  { request: { filters }, components }: Suite,
  isRerun: boolean,
): NewEvent[] {
  // Somebody who asks for nothing but fixtures, and by name, means them as tests.
  const byName = isRerun || filters.names.size > 0 || filters.include.length > 0;
  const owners: [number | 'every', readonly Work[]][] = [
    ['every', plan.sliced],
    ...plan.shards.map(({ index, dealt }): [number, Work[]] => [index, dealt]),
  ];
  const areTests = byName && owners.every(([, work]) => work.every(({ tests }) => tests.every(isFixture)));
  const parts = owners.flatMap(([shard, work]) => {
    const byComponent = groupBy(assignmentsOf(work), ({ test }) => test.component);
    return components.flatMap(({ name: component }) =>
      chunks(byComponent.get(component) ?? [], TESTS_PER_EVENT).map((assignments) => ({
        type: 'plan-part' as const,
        fingerprint: plan.fingerprint,
        shard,
        component,
        tests: assignments.map(({ test, slice, repeated }) => ({
          name: test.name,
          occurrence: test.occurrence,
          slice,
          repeated: repeated || undefined,
          fixture: (isFixture(test) && (repeated || !areTests)) || undefined,
        })),
      })),
    );
  });
  return parts.map((part, position) => ({ ...part, part: position + 1, of: parts.length }));
}
