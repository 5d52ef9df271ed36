// Turns a suite's selection into what the planner divides.
import { type Test, isJudgedByExitCode } from '../model/tests.js';
import type { Workload } from '../plan/shards.js';
import { type Unit, formUnits } from '../plan/units.js';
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

export { requireSelection, selectionGaps } from './gaps.js';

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
