// Turns what earlier records left undone into a workload.
import { groupBy, unique } from '../base/collections.js';
import { type Test, isFixture, testKey, displayName } from '../model/tests.js';
import { neededToRepeat } from '../plan/repeats.js';
import type { Work, Workload } from '../plan/shards.js';
import { formUnits } from '../plan/units.js';
import type { Suite } from '../suite/suite.js';
import { listSome } from '../text/phrases.js';
import type { Leftovers } from '../verdict/leftovers.js';

/** The leftovers with what they depend on. Each keeps its slice, so that its result can replace the old one. */
export function rerunWorkload(
  { components }: Suite,
  leftovers: Leftovers,
): { workload: Workload; gaps: string[] } {
  const listed = new Map(components.flatMap(({ tests }) => tests.map((test) => [testKey(test), test])));
  const gone = unique(
    leftovers.tests.filter((test) => !listed.has(testKey(test))).map((test) => displayName(test)),
  );
  const dealt: Work[] = [];
  const wasPlanned = (test: Test): boolean => leftovers.planned.has(testKey(test));
  for (const component of components) {
    // Keep the fixtures of the first run's plan, whatever filters either run was given.
    component.relations = component.relations.keepingFixtures(wasPlanned);
    const { name, relations, selected } = component;
    const among = new Set(component.tests.filter(wasPlanned));
    const own = leftovers.tests.filter(({ component }) => component === name);
    const chosen = new Set(selected);
    const bySlice = groupBy(own, ({ slice }) => (slice ? `${slice.total} ${slice.index}` : ''));
    for (const key of [...bySlice.keys()].sort()) {
      const same = bySlice.get(key) ?? [];
      const tests = same.flatMap((test) => listed.get(testKey(test)) ?? []);
      // A fixture need not be selected itself, but the user's filters apply to everything else.
      const wanted = tests.filter((test) => chosen.has(test) || isFixture(test));
      const all = neededToRepeat(wanted, relations, among);
      dealt.push(...formUnits(all, relations, true).map((unit) => ({ ...unit, slice: same[0]?.slice })));
    }
  }
  const gaps =
    gone.length > 0 ? [`--rerun: these tests are no longer in their payload: ${listSome(gone)}`] : [];
  if (gaps.length === 0 && dealt.length === 0)
    gaps.push('--rerun: the filters leave none of the tests that failed or never ran');
  return { workload: { dealt, sliced: [] }, gaps };
}
