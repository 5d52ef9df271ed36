// Cuts a shard's work into the pieces that lanes take.
import { chunks, groupBy, sum, unique } from '../../base/collections.js';
import { limits } from '../../base/limits.js';
import { matches } from '../../discover/profile/matchers.js';
import { undoesPin } from '../../environment/gpu/visibility.js';
import { type Slice, type Test, splitSlice } from '../../model/tests.js';
import type { Work } from '../../plan/shards.js';
import type { Estimate } from '../../plan/timings.js';
import { type Unit, formUnits, membersOf } from '../../plan/units.js';
import type { LoadedComponent } from '../../suite/suite.js';
import { expectedOutputs, outputLocks } from '../passChecks.js';

export interface Job {
  component: LoadedComponent;
  units: Unit[];
  slice?: Slice;
  /** Only jobs of one kind can share a batch. */
  kind: string;
  seconds: number;
  /** No other lane may hold any of these while the job runs. */
  locks: readonly string[];
  /** It runs with all GPUs of the job, and nothing beside it. */
  exclusive: boolean;
}

export interface Jobs {
  jobs: Job[];
  /** The sliced tests that were divided further, into one slice for each lane. */
  split: Test[];
}

export interface JobOptions {
  lanes: number;
  /** A rerun keeps its slices, so that they match those that it reruns. */
  splitSlices: boolean;
  mostUnits: number;
  estimate: Estimate;
}

export function formJobs(
  work: readonly Work[],
  components: readonly LoadedComponent[],
  options: JobOptions,
): Jobs {
  const result: Jobs = { jobs: [], split: [] };
  const sliceKey = (slice: Slice | undefined): string => (slice ? `${slice.index}/${slice.total}` : '');
  const byComponent = groupBy(work, ({ tests }) => tests[0].component);
  for (const component of components) {
    for (const same of groupBy(byComponent.get(component.name) ?? [], ({ slice }) =>
      sliceKey(slice),
    ).values()) {
      const { slice } = same[0];
      const described = separateNamesakes(same, component).map((unit, position) => {
        const members = membersOf([unit]);
        const own = needsOwnBatch(members, component) ? `\0${position}` : '';
        return {
          unit,
          locks: locksOf(members, component),
          exclusive: members.some((test) => runsAlone(test, component) || choosesGpus(test)),
          own,
        };
      });
      // Units with the same locks can only run one after the other. As one job, they set their fixtures up once.
      const keyOf = (entry: (typeof described)[number]): unknown =>
        entry.locks.length === 0 ? entry : JSON.stringify([entry.locks, entry.exclusive, entry.own]);
      for (const group of groupBy(described, keyOf).values()) {
        const { locks, exclusive, own, unit: first } = group[0];
        // A slice of a test would miss what the other slices of its dependencies have done.
        const divisible = options.splitSlices && locks.length === 0 && !exclusive && first.tests.length === 1;
        const splits =
          slice && divisible && options.lanes > 1 && slice.total * options.lanes <= limits.shards;
        if (splits) result.split.push(first.tests[0]);
        for (const part of splits ? splitSlice(slice, options.lanes) : [slice]) {
          for (const units of chunks(
            group.map(({ unit }) => unit),
            options.mostUnits,
          )) {
            const seconds = secondsOf(units, part, options.estimate);
            const kind = `${component.name}\0${sliceKey(part)}${own}`;
            result.jobs.push({ component, units, slice: part, kind, seconds, locks, exclusive });
          }
        }
      }
    }
  }
  return result;
}

/** The planner keeps namesakes in one shard. Within it they are free again. */
function separateNamesakes(work: readonly Unit[], { relations }: LoadedComponent): Unit[] {
  return work.flatMap((unit) => {
    if (unit.tests.every(({ occurrence }) => occurrence === undefined)) return [unit];
    const units = formUnits(membersOf([unit]), relations);
    // Which tests are the unit's own and which its fixtures must not change, as the plan has it on record.
    const own = units.flatMap(({ tests }) => tests);
    return own.length === unit.tests.length && own.every((test) => unit.tests.includes(test))
      ? units
      : [unit];
  });
}

function secondsOf(units: readonly Unit[], slice: Slice | undefined, estimate: Estimate): number {
  const fixtures = unique(units.flatMap((unit) => unit.fixtures));
  return sum(units, ({ tests }) => sum(tests, estimate)) / (slice?.total ?? 1) + sum(fixtures, estimate);
}

/** A fixture's name means something only in its payload. A lock's may stand for a device or a port. */
function locksOf(tests: readonly Test[], component: LoadedComponent): string[] {
  const locks = tests.flatMap((test) => [
    ...test.resourceLocks.map((lock) => `lock\0${lock}`),
    ...outputLocks(test, component),
    ...[...test.fixturesRequired, ...test.fixturesSetup, ...test.fixturesCleanup].map(
      (name) => `${test.component}\0\0${name}`,
    ),
  ]);
  return unique(locks).sort();
}

/** A lane of one GPU would either lose its pin to such a setting, or be left with no GPU. */
function choosesGpus({ environment, environmentModifications }: Test): boolean {
  return [...environment, ...environmentModifications].some(undoesPin);
}

export function runsAlone(test: Test, { rules: { serial, multiGpu } }: LoadedComponent): boolean {
  const byProfile = typeof multiGpu === 'object' ? matches(multiGpu, test) : multiGpu;
  return serial === true || byProfile === true || test.runSerial || test.gpuSlots > 1;
}

function needsOwnBatch(tests: readonly Test[], component: LoadedComponent): boolean {
  // Our overlay addresses tests by name, so it cannot give two namesakes different values.
  const overlaid = (test: Test): string =>
    `${test.timeout ?? ''} ${test.relativeDirectory ? test.workingDirectory : ''}`;
  const differs = (test: Test): boolean =>
    component.relations
      .named(test.name)
      .some((other) => other !== test && overlaid(other) !== overlaid(test));
  // Expected files are compared with their state before the batch, so no other test may write them in between.
  return tests.some((test) => differs(test) || expectedOutputs(test, component).length > 0);
}
