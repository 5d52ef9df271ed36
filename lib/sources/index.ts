// The step between set-up and listing: it turns a component's sources into a folder that ctest loads.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Entry, formatEntry } from '../ctest/entries.js';
import { quoteCmake } from '../ctest/scratch.js';
import { TEST_FILE } from '../discover/payloads.js';
import { type SourceKey, sourcesOf } from '../discover/profile/sourceKeys.js';
import type { Circumstances } from '../environment/conditions.js';
import type { Context } from '../process/context.js';
import { buildSource } from './build/index.js';
import { commandsSource } from './commands.js';
import { pytestSource } from './pytest/index.js';
import type { Origin, Preparation, Source, SourceProfile, Tests } from './source.js';

const SOURCES: Record<SourceKey, Source> = {
  build: buildSource,
  commands: commandsSource,
  pytest: pytestSource,
};

export interface Prepared {
  /** What ctest loads. For an installed payload, the payload itself. */
  folder: string;
  /** Folders whose paths differ from one run to the next, and so must play no part in telling tests apart. */
  madeFolders: string[];
  /** What is left out for a reason that the user did not choose: of all tests, and of single ones by name. */
  omissions: string[];
  skipped: ReadonlyMap<string, string>;
}

function sourcesFor(profile: Preparation['rules']): Source[] {
  return sourcesOf(profile).map((key) => SOURCES[key]);
}

export function isPresent(profile: SourceProfile, circumstances: Circumstances): boolean {
  return sourcesFor(profile).every((source) => source.isPresent(profile, circumstances));
}

export function amendProfile(profile: SourceProfile, origin: Origin, context: Context): SourceProfile {
  return sourcesFor(profile).reduce(
    (amended, source) => source.amend?.(amended, origin, context) ?? amended,
    profile,
  );
}

export async function prepareFolder(preparation: Preparation, context: Context): Promise<Prepared> {
  const { payload } = preparation;
  const sources = sourcesFor(preparation.rules);
  if (sources.length === 0) return { folder: payload, madeFolders: [], omissions: [], skipped: new Map() };
  const parts: Tests[] = [];
  for (const source of sources) parts.push(await source.prepare(preparation, context));
  const madeFolders = parts.flatMap(({ folder }) => folder ?? []);
  const entries = parts.flatMap((part) => part.entries ?? []);
  const omissions = parts.flatMap((part) => part.omissions ?? []);
  const skipped = new Map(parts.flatMap((part) => [...(part.skipped ?? [])]));
  // ctest reads a build tree's own settings only from the folder that is loaded.
  const [only, another] = madeFolders;
  if (only !== undefined && another === undefined && entries.length === 0)
    return { folder: only, madeFolders, omissions, skipped };

  const folder = context.supervisor.makeScratch('payload');
  const inPayload = (entry: Entry): Entry => ({
    ...entry,
    properties: { ...entry.properties, WORKING_DIRECTORY: entry.properties?.WORKING_DIRECTORY ?? payload },
  });
  const lines = [
    ...madeFolders.map((made) => `subdirs(${quoteCmake(made)})\n`),
    ...entries.map(inPayload).map(formatEntry),
  ];
  writeFileSync(join(folder, TEST_FILE), lines.join(''));
  return { folder, madeFolders, omissions, skipped };
}
