// Cuts a shard's work into the pieces that lanes take.
import { chunks, groupBy, sum, unique } from '../../base/collections.js';
import { matches } from '../../discover/profile/matchers.js';
import { overridesGpuPin } from '../../environment/gpu/visibility.js';
import type { Slice, Test } from '../../model/tests.js';
import type { Work } from '../../plan/shards.js';
import type { Estimate } from '../../plan/timings.js';
import { type Unit, formUnits, listMembers } from '../../plan/units.js';
import type { LoadedComponent } from '../../suite/suite.js';
import { expectedOutputs, outputLocks } from '../execution/passChecks.js';
import type { WorkItem } from './workItem.js';

interface WorkItemOptions {
  mostUnits: number;
  retries: number;
  estimate: Estimate;
}

export function formWorkItems(
  work: readonly Work[],
  components: readonly LoadedComponent[],
  options: WorkItemOptions,
): WorkItem[] {
  const sliceKey = ({ slice }: Work): string => (slice ? `${slice.index}/${slice.total}` : '');
  const byComponent = groupBy(work, ({ tests }) => tests[0].component);
  return components.flatMap((component) =>
    [...groupBy(byComponent.get(component.name) ?? [], sliceKey)].flatMap(([key, same]) =>
      formSliceItems(same, component, `${component.name}\0${key}`, options),
    ),
  );
}

/** All of `work` has the same slice, or none. */
function formSliceItems(
  work: readonly [Work, ...Work[]],
  component: LoadedComponent,
  kind: string,
  options: WorkItemOptions,
): WorkItem[] {
  const { slice } = work[0];
  const sliced = new Set(slice && work.flatMap(({ tests }) => tests));
  const described = separateNamesakes(work, component).map((unit) => {
    const members = listMembers([unit]);
    return {
      unit,
      locks: listLocks(members, component),
      exclusive: members.some((test) => runsAlone(test, component) || choosesGpus(test)),
      // Expected files are compared with their state before the batch, so no other test may write them in between.
      alone: members.some((test) => expectedOutputs(test, component).length > 0),
    };
  });
  // Units with the same locks can only run one after the other. As one work item, they set their fixtures up once.
  const groupKey = (entry: (typeof described)[number]): unknown =>
    entry.locks.length === 0 || entry.alone ? entry : JSON.stringify([entry.locks, entry.exclusive]);
  return [...groupBy(described, groupKey).values()].flatMap((group) => {
    const { locks, exclusive, alone } = group[0];
    return chunks(
      group.map(({ unit }) => unit),
      options.mostUnits,
    ).map((units) => ({
      component,
      units,
      slice,
      sliced,
      kind: alone ? undefined : kind,
      seconds: estimateUnits(units, slice, options.estimate),
      locks,
      exclusive,
      attempt: 1,
      retriesLeft: options.retries,
    }));
  });
}

/** Whether several lanes may run cases of the work item's one test side by side. */
export function isDivisible({ component, units, sliced, locks, exclusive }: WorkItem): boolean {
  const [test, other] = listMembers(units);
  // A portion would miss what its dependencies did on other lanes.
  if (!test || other || locks.length > 0 || exclusive) return false;
  return sliced.has(test) || component.getProgram(test).splitsByName === true;
}

/** Tests with the same name share a shard, but may run on different lanes. */
function separateNamesakes(work: readonly Unit[], { relations }: LoadedComponent): Unit[] {
  return work.flatMap((unit) => {
    if (unit.tests.every(({ occurrence }) => occurrence === undefined)) return [unit];
    const units = formUnits(listMembers([unit]), relations);
    // Which tests are the unit's own and which its fixtures must not change, as the plan has it on record.
    const own = units.flatMap(({ tests }) => tests);
    return own.length === unit.tests.length && own.every((test) => unit.tests.includes(test))
      ? units
      : [unit];
  });
}

function estimateUnits(units: readonly Unit[], slice: Slice | undefined, estimate: Estimate): number {
  const fixtures = unique(units.flatMap((unit) => unit.fixtures));
  return sum(units, ({ tests }) => sum(tests, estimate)) / (slice?.total ?? 1) + sum(fixtures, estimate);
}

/** A fixture's name is local to its component. A `RESOURCE_LOCK` is global, as it may stand for a device or a port. */
function listLocks(tests: readonly Test[], component: LoadedComponent): string[] {
  const locks = tests.flatMap((test) => [
    ...test.resourceLocks.map((lock) => `lock\0${lock}`),
    ...outputLocks(test, component),
    ...[...test.fixturesRequired, ...test.fixturesSetup, ...test.fixturesCleanup].map(
      (name) => `${test.component}\0\0${name}`,
    ),
  ]);
  return unique(locks).sort();
}

/** Whether the test sets GPU visibility itself. On a pinned lane that would undo the pin, or leave it with no GPU. */
export function choosesGpus({ loadVariables = {}, environment, environmentModifications }: Test): boolean {
  const loaded = Object.entries(loadVariables).map(([name, value = '']) => `${name}=${value}`);
  return [...loaded, ...environment, ...environmentModifications].some(overridesGpuPin);
}

/** The fewest GPUs on which the test can run. */
export function gpusNeededBy(test: Test, { rules: { multiGpu } }: LoadedComponent): number {
  const byProfile = typeof multiGpu === 'object' ? matches(multiGpu, test) : multiGpu;
  return Math.max(test.gpuSlots, byProfile ? 2 : 1);
}

export function runsAlone(test: Test, component: LoadedComponent): boolean {
  return component.rules.serial === true || test.runSerial || gpusNeededBy(test, component) > 1;
}
