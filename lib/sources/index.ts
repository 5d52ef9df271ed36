// The step between set-up and listing: it turns a component's sources into a folder that ctest loads.
import { formatCall } from '../ctest/cmake.js';
import { type Entry, formatEntry } from '../ctest/entries.js';
import { type SourceKey, listSourceKeys } from '../discover/profile/sourceKeys.js';
import type { ConditionContext } from '../environment/conditions.js';
import type { Context } from '../process/context.js';
import { buildSource } from './build/index.js';
import { commandsSource } from './commands.js';
import { installedSource } from './installed.js';
import { pytestSource } from './pytest/index.js';
import type { SourceComponent, Preparation, Source, SourceProfile, SourceTests } from './source.js';

const SOURCES: Record<SourceKey, Source> = {
  installedPayload: installedSource,
  build: buildSource,
  commands: commandsSource,
  pytest: pytestSource,
};

export interface PreparedSource {
  /** What ctest loads. For an installed payload, the payload itself. */
  folder: string;
  /** CMake code for the tests that follow the folder's. */
  added: string;
  /** Folders whose paths differ from one run to the next, and so must play no part in telling tests apart. */
  madeFolders: string[];
  /** What was left out for a reason that the user did not choose, a sentence each. */
  omissions: string[];
  /** By test name, the omission to report if a test that will only skip is selected. */
  skipped: ReadonlyMap<string, string>;
  /** The cases that a source has collected. */
  collected: string[];
}

function sourcesFor(profile: Preparation['rules']): Source[] {
  return listSourceKeys(profile).map((key) => SOURCES[key]);
}

export function isPresent(profile: SourceProfile, conditionContext: ConditionContext): boolean {
  return sourcesFor(profile).every((source) => source.isPresent(profile, conditionContext));
}

export function amendProfile(
  profile: SourceProfile,
  origin: SourceComponent,
  context: Context,
): SourceProfile {
  return sourcesFor(profile).reduce(
    (amended, source) => source.amend?.(amended, origin, context) ?? amended,
    profile,
  );
}

/** For a source that generates different tests for each tier: the tiers that may hold a test of this name. */
export function tiersHolding(name: string, profile: SourceProfile, payload: string): string[] {
  return sourcesFor(profile).flatMap((source) => source.tiersHolding?.(name, profile, payload) ?? []);
}

export async function prepareFolder(preparation: Preparation, context: Context): Promise<PreparedSource> {
  const { payload } = preparation;
  const parts: SourceTests[] = [];
  for (const source of sourcesFor(preparation.rules)) parts.push(await source.prepare(preparation, context));
  const madeFolders = parts.flatMap(({ folder }) => folder ?? []);
  // ctest reads a payload's settings only from the top folder, so the first is loaded and the others become subdirs.
  const [folder = parts.length === 0 ? payload : context.supervisor.makeScratch('payload'), ...others] =
    madeFolders;
  const inPayload = (entry: Entry): Entry => ({
    ...entry,
    properties: { ...entry.properties, WORKING_DIRECTORY: entry.properties?.WORKING_DIRECTORY ?? payload },
  });
  const added = [
    ...others.map((other) => formatCall('subdirs', [other])),
    ...parts.flatMap((part) => part.entries ?? []).map((entry) => formatEntry(inPayload(entry))),
  ];
  return {
    folder,
    added: added.join(''),
    madeFolders,
    omissions: parts.flatMap((part) => part.omissions ?? []),
    collected: parts.flatMap((part) => part.cases ?? []),
    skipped: new Map(parts.flatMap((part) => [...(part.skipped ?? [])])),
  };
}
