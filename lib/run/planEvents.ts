import { chunks, groupBy, unique } from '../base/collections.js';
import { type Test, isFixture } from '../model/tests.js';
import type { Relations } from '../plan/relations.js';
import { type Plan, type Work, listAssignments } from '../plan/shards.js';
import type { NewEvent } from '../record/events.js';
import type { Suite } from '../suite/suite.js';

const TESTS_PER_EVENT = 500;

/** The whole plan, in pieces that keep the record's lines short. */
export function planPartEvents(
  plan: Plan,
  { request: { filters }, components }: Suite,
  isRerun: boolean,
): NewEvent[] {
  // A user who selects only fixtures, and by name, means them as tests.
  const byName = isRerun || filters.names.size > 0 || filters.include.length > 0;
  const owners: [number | 'every', readonly Work[]][] = [
    ['every', plan.sliced],
    ...plan.shards.map(({ index, dealt }): [number, Work[]] => [index, dealt]),
  ];
  const areTests = byName && owners.every(([, work]) => work.every(({ tests }) => tests.every(isFixture)));
  const planned = new Set(owners.flatMap(([, work]) => work.flatMap(({ tests }) => tests)));
  const parts = owners.flatMap(([shard, work]) => {
    const byComponent = groupBy(listAssignments(work), ({ test }) => test.component);
    return components.flatMap(({ name: component, relations }) =>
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
          depends: plannedDepends(test, relations, planned),
        })),
      })),
    );
  });
  return parts.map((part, position) => ({ ...part, part: position + 1, of: parts.length }));
}

function plannedDepends(test: Test, relations: Relations, planned: ReadonlySet<Test>): string[] | undefined {
  const names = [...relations.withFixtures([test])]
    .flatMap((one) => (one === test || one.fixturesSetup.length > 0 ? one.depends : []))
    .filter((name) => relations.named(name).some((other) => planned.has(other)));
  return names.length > 0 ? unique(names) : undefined;
}
