// Turns a suite's selection into what the planner divides.
import type { CaseSelection } from '../model/cases.js';
import { type Test, testKey } from '../model/tests.js';
import { NameSet } from '../plan/caseNames.js';
import type { CaseRules } from '../plan/placement.js';
import type { Workload } from '../plan/shards.js';
import { type Unit, formUnits } from '../plan/units.js';
import type { LoadedComponent, Suite } from './suite.js';

export function buildWorkload({ components }: Suite): Workload {
  const dealt: Unit[] = [];
  const sliced: Unit[] = [];
  const divisible: Unit[] = [];
  const caseRules = new Map<Test, CaseRules>();
  for (const component of components) {
    // Shards may share a build, where a second run of a fixture would replace the files that another shard is reading.
    const { build } = component.rules;
    const repeatsFixtures = build === undefined || build.compile === false;
    for (const unit of formUnits(component.selected, component.relations, true, repeatsFixtures)) {
      const division = allowedDivision(unit, component);
      (division === 'slices' ? sliced : dealt).push(unit);
      if (division === 'names') divisible.push(unit);
      // Tests that depend on each other keep plain slices, so that each finds the output of the other's same slice.
      const [test, ...others] = unit.tests;
      const narrowed = component.narrowed.get(test);
      if (others.length > 0 || (!division && !narrowed)) continue;
      const { takesSlices, takesNames, namesThatFit, hasDriver } = component.getProgram(test);
      const names = narrowed?.kind === 'names' ? narrowed.names : undefined;
      caseRules.set(test, { takesSlices, takesNames, namesThatFit, hasDriver, names });
    }
  }
  return { dealt, sliced, divisible, caseRules, narrowing: describeNarrowing(components) };
}

function describeNarrowing(components: readonly LoadedComponent[]): string {
  const describe = ([test, selection]: [Test, CaseSelection]): string =>
    JSON.stringify([
      testKey(test),
      selection.kind === 'names' ? new NameSet(selection.names).digest() : selection.slice,
    ]);
  return components
    .flatMap(({ name, narrowed, collected }) => [
      ...[...narrowed].map(describe),
      ...(collected.length > 0 ? [JSON.stringify([name, new NameSet(collected).digest()])] : []),
    ])
    .sort()
    .join();
}

/** How the profile lets the shards share the unit's cases. Undefined if one shard has to run it all. */
function allowedDivision({ tests }: Unit, component: LoadedComponent): 'slices' | 'names' | undefined {
  const { rules, narrowed, getProgram } = component;
  // Finding a test's framework takes time, and most profiles let no test be divided.
  const splitsCases = Array.isArray(rules.framework) && rules.framework.some(({ splitCases }) => splitCases);
  if ((rules.split !== 'slices' && !splitsCases) || tests.every((test) => test.disabled)) return undefined;
  for (const test of tests) {
    const selection = narrowed.get(test);
    if (selection && (tests.length > 1 || selection.kind !== 'names' || selection.names.length < 2))
      return undefined;
  }
  if (rules.split === 'slices' && tests.every((test) => getProgram(test).takesSlices)) return 'slices';
  return tests.length === 1 && getProgram(tests[0]).splitsByName ? 'names' : undefined;
}
