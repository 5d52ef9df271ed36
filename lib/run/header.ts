// What a record says about its run and its plan, before any test starts.
import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { packageVersion } from '../base/package.js';
import { readRocmVersion } from '../discover/layout.js';
import { readManifest } from '../discover/manifest.js';
import { archMatches } from '../environment/gpu/architecture.js';
import { findCaseFilter, usesSeed } from '../frameworks/variables.js';
import { toTestId, testKey } from '../model/tests.js';
import { NameSet } from '../plan/caseNames.js';
import type { Plan } from '../plan/shards.js';
import { digestTimings } from '../plan/timings.js';
import { type EventOf, type Header, type KnownFailure, RECORD_VERSION } from '../record/events.js';
import { changesToRecord, inheritedRuntimeVariables, inheritedVariables } from '../suite/conditions.js';
import type { Suite } from '../suite/suite.js';
import { unlikeRerun } from '../verdict/conditions.js';
import { knownFailuresFor } from '../verdict/knownFailureFile.js';
import type { Leftovers } from '../verdict/leftovers.js';
import type { ShardSetup } from './shardSetup.js';

export function buildHeader(shardSetup: ShardSetup): Omit<Header, 'type' | 'at'> {
  const { setup, ctest, shard, launcher, leftovers } = shardSetup;
  const { prefix, tier, arch, allocation, components } = setup;
  // Leave out a default seed that no program uses, or it would keep equal runs from merging.
  const seed = components.some(({ rules }) => usesSeed(rules)) ? setup.seed : setup.request.settings.seed;
  const settings = { ...setup.request.settings, seed };
  return {
    version: RECORD_VERSION,
    runId: randomUUID(),
    runner: packageVersion,
    host: hostname(),
    shard,
    tier,
    arch,
    prefix,
    rocmVersion: prefix === undefined ? undefined : readRocmVersion(prefix),
    ctestVersion: ctest.version,
    gpus: allocation.gpus.map((gpu) => ({ index: gpu.index, arch: gpu.arch })),
    components: components.map((component) => {
      const { name, payload, named } = component;
      return { name, payload, named, changes: changesToRecord(component, prefix) };
    }),
    rerun: leftovers && true,
    caseFilter: findCaseFilter(setup.env),
    strict: settings.strict ?? false,
    allowSkipped: settings.allowSkipped ?? false,
    launcher,
    settings,
    ...(prefix !== undefined && readManifest(prefix)),
    variables: inheritedVariables(setup),
    inherited: inheritedRuntimeVariables(setup),
    knownFailures: selectKnownFailures(shardSetup),
  };
}

/** A rerun without `--known-failures` inherits the first run's entries. */
function selectKnownFailures({ setup, leftovers, knownFailures }: ShardSetup): KnownFailure[] | undefined {
  const { arch, allocation, components, request } = setup;
  const inherited = leftovers?.headers.flatMap((header) => header.knownFailures ?? []) ?? [];
  const gpuArchs = allocation.gpus.flatMap((gpu) =>
    gpu.arch !== undefined && archMatches(arch ?? '', gpu.arch) ? gpu.arch : [],
  );
  const entries = knownFailuresFor(
    request.settings.knownFailureFiles ? knownFailures : inherited,
    [arch ?? [], gpuArchs].flat(),
    components.map(({ name }) => name),
  );
  return entries.length > 0 ? entries : undefined;
}

export function describePlan(
  { fingerprint, selectionDigest, slicedTests }: Plan,
  suite: Suite,
  shardSetup: ShardSetup,
): Omit<EventOf<'planned'>, 'type' | 'at' | 'lanes' | 'gaps'> {
  const { timings, leftovers } = shardSetup;
  const placed = [
    ...[...slicedTests].flatMap(([test, slicing]) => (slicing.placed ? [test] : [])),
    ...(leftovers?.tests.filter(({ share }) => share) ?? []),
  ];
  const header = leftovers && { ...buildHeader(shardSetup), type: 'run-started' as const, at: 0 };
  return {
    fingerprint,
    selectionDigest,
    timingsDigest: timings && digestTimings(timings),
    placed: placed.length > 0 ? placed.map(toTestId) : undefined,
    omissions: suite.omissions,
    rerunOf: leftovers?.fingerprints,
    rerunOfRuns: leftovers?.runIds,
    unlike: header && leftovers.headers.map((original) => unlikeRerun(original, header)).find(Boolean),
    narrowed: suite.components.flatMap(({ narrowed, matchedCases }) =>
      [...narrowed].map(([test, selection]) => ({
        ...toTestId(test),
        digest:
          selection.kind === 'names' ? new NameSet(selection.names).digest().digest : selection.slice.index,
        cases: matchedCases.has(test) ? [...(matchedCases.get(test) ?? [])] : undefined,
      })),
    ),
    components: suite.components.map((component) => ({
      name: component.name,
      selected: component.selected.length,
      leftOut: component.leftOut.size,
      unselected: digestUnselected(component),
      untiered: component.untiered.filter((test) => component.criteria.inAnyTier?.(test) !== true).length,
      beyondTier: component.beyondTier || undefined,
      emptyTier: component.emptyTier,
      excludedFixtures: findExcludedFixtures(component, leftovers),
    })),
  };
}

function digestUnselected({ leftOut }: Suite['components'][number]): string {
  const names = [...leftOut].flatMap(([{ name }, { kind }]) => (kind === 'not-in-tier' ? [] : name));
  return names.length === 0 ? '' : String(new NameSet(names).digest().digest);
}

function findExcludedFixtures(
  { tests, selected, relations }: Suite['components'][number],
  leftovers: Leftovers | undefined,
): string[] | undefined {
  const running = relations.withFixtures(
    selected.filter((test) => leftovers?.planned.has(testKey(test)) ?? true),
  );
  const required = new Set([...running].flatMap((test) => (test.disabled ? [] : test.fixturesRequired)));
  const excluded = tests.filter(
    (test) =>
      !running.has(test) &&
      [...test.fixturesSetup, ...test.fixturesCleanup].some((name) => required.has(name)),
  );
  return excluded.length > 0 ? excluded.map(({ name }) => name) : undefined;
}
