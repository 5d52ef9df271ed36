// The cases that `list --cases` shows.
import type { Log } from '../base/inputs.js';
import { type Test, inSlice } from '../model/tests.js';
import { shareAt } from '../plan/placement.js';
import type { Plan } from '../plan/shards.js';
import { listSome } from '../text/phrases.js';
import { dealCases } from './dealCases.js';
import type { LoadedComponent } from './suite.js';

/** For each selected test that can list its cases, those that the shard would run. `shard` counts from 1. */
export async function listShardCases(
  components: readonly LoadedComponent[],
  log: Log,
  sharding?: { plan: Plan; shard: number },
): Promise<Map<Test, readonly string[]>> {
  const cases = new Map<Test, readonly string[]>();
  for (const component of components) {
    const unlisted: string[] = [];
    for (const test of component.selected.filter(({ disabled }) => !disabled)) {
      const { takesNames, framework } = component.getProgram(test);
      if (!takesNames) {
        if (framework !== undefined) unlisted.push(test.name);
        continue;
      }
      const narrowed = component.narrowed.get(test);
      const all = narrowed?.kind === 'names' ? narrowed.names : await component.getAllCases(test);
      const sliced = sharding?.plan.slicedTests.get(test);
      const slice = { index: (sharding?.shard ?? 1) - 1, total: sharding?.plan.shards.length ?? 1 };
      const shares = sliced?.placed && (await dealCases({ component, test }, all, sliced.cases, slice.total));
      cases.set(
        test,
        shares ? (shareAt(shares, sliced, slice.index) ?? []) : sliced ? inSlice(all, slice) : all,
      );
    }
    if (unlisted.length > 0)
      log.warn(
        { component: component.name },
        `${component.name}: cannot list the cases of ${listSome(unlisted)}: they cannot be chosen by name`,
      );
  }
  return cases;
}
