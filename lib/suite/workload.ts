// Turns a suite's selection into what the planner divides.
import { ExitCode, ExpectedError } from '../base/errors.js';
import { type Test, isJudgedByExitCode } from '../model/tests.js';
import type { Workload } from '../plan/shards.js';
import { type Unit, formUnits } from '../plan/units.js';
import { count, listSome, suggestNearest } from '../text/phrases.js';
import { isHandedOver } from './ownership/ownership.js';
import type { LoadedComponent, Suite } from './suite.js';

export function workloadOf({ components }: Suite): Workload {
  const workload = { dealt: [] as Unit[], sliced: [] as Unit[] };
  for (const component of components) {
    for (const unit of formUnits(component.selected, component.relations, true)) {
      (isSliced(unit, component) ? workload.sliced : workload.dealt).push(unit);
    }
  }
  return workload;
}

/** Why the selection proves nothing: it is empty, or `--test` names a test that does not exist. */
export function selectionGaps({ components, request }: Suite): string[] {
  const known = new Set(components.flatMap(({ tests }) => tests.map(({ name }) => name)));
  const gaps = [...request.filters.names]
    .filter((name) => !known.has(name))
    .map((name) => `--test: no test is named "${name}".${suggestNearest(name, known)}`);
  if (gaps.length > 0 || components.some(({ selected }) => selected.length > 0)) return gaps;
  const reasons = components.map(
    (component) => `${component.name}: ${explainEmpty(component, request.filters.names)}`,
  );
  return [`no test matched. ${reasons.join('\n')}`];
}

export function requireSelection(suite: Suite): void {
  const gaps = selectionGaps(suite);
  if (gaps.length > 0) throw new ExpectedError(gaps.join('\n'), ExitCode.unproven);
}

function isSliced({ tests }: Unit, { rules }: LoadedComponent): boolean {
  // An entry that the payload has already sliced would repeat its cases if we sliced it again.
  const slicesItself = (test: Test): boolean =>
    [...test.environment, ...test.environmentModifications, ...(test.command ?? [])].some((text) =>
      text.includes('GTEST_TOTAL_SHARDS='),
    );
  // WILL_FAIL and a pass pattern describe the whole binary, and need not hold for a slice of it.
  const canBeSliced = (test: Test): boolean => isJudgedByExitCode(test) && !slicesItself(test);
  return rules.split === 'slices' && tests.every(canBeSliced) && !tests.every((test) => test.disabled);
}

function explainEmpty({ emptyTier, leftOut }: LoadedComponent, names: ReadonlySet<string>): string {
  const named = [...leftOut].filter(([test]) => names.has(test.name));
  if (named.length > 0)
    return listSome(
      named.map(([test, reason]) => `"${test.name}" is left out (${reason})`),
      3,
    );
  if (leftOut.size > 0 && [...leftOut.values()].every(isHandedOver))
    return 'its tests belong to other components';
  return emptyTier ?? `the filters leave none of its ${count(leftOut.size, 'test')}; "list --why" tells why`;
}
