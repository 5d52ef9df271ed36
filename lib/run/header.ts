// What a record says about its run and its plan, before any test starts.
import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { packageVersion } from '../base/package.js';
import { readRocmVersion } from '../discover/prefix.js';
import { caseFilterOf } from '../environment/common.js';
import { settingsToRepeat, settingsToWords } from '../model/settings.js';
import type { Plan } from '../plan/shards.js';
import { digestTimings } from '../plan/timings.js';
import { type EventOf, RECORD_VERSION } from '../record/events.js';
import type { Suite } from '../suite/suite.js';
import type { Stage } from './stage.js';

export function headerOf({
  setup,
  ctest,
  shard,
  launcher,
  leftovers,
}: Stage): Omit<EventOf<'run-started'>, 'type' | 'at'> {
  const { prefix, tier, arch, allocation, components } = setup;
  const { settings } = setup.request;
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
    components: components.map(({ name, payload, named, changes }) => ({
      name,
      payload,
      named,
      changes: [...changes],
    })),
    rerun: leftovers && true,
    caseFilter: caseFilterOf(setup.env),
    strict: settings.strict ?? false,
    allowSkipped: settings.allowSkipped ?? false,
    launcher,
    flags: settingsToWords(settingsToRepeat(settings)),
    settings,
  };
}

export function describePlan(
  { fingerprint, selectionDigest }: Plan,
  suite: Suite,
  { timings, leftovers }: Stage,
): Omit<EventOf<'planned'>, 'type' | 'at' | 'lanes' | 'split' | 'gaps'> {
  return {
    fingerprint,
    selectionDigest,
    timingsDigest: timings && digestTimings(timings),
    omissions: suite.omissions,
    rerunOf: leftovers?.fingerprints,
    rerunOfRuns: leftovers?.runIds,
    components: suite.components.map(({ name, selected, leftOut, untiered, emptyTier }) => ({
      name,
      selected: selected.length,
      leftOut: leftOut.size,
      untiered,
      emptyTier,
    })),
  };
}
