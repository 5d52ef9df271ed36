// Locates the prefix and the requested components.
import { realpathSync } from 'node:fs';
import { basename } from 'node:path';
import { unique } from '../base/collections.js';
import { SetupError, UsageError } from '../base/errors.js';
import { isDirectory } from '../base/files.js';
import { type Environment, type Log, type Sourced, readVariable } from '../base/inputs.js';
import { compareText } from '../text/order.js';
import { listSome, suggestNearest } from '../text/phrases.js';
import { locateFolder, locateWithProfile } from './folder.js';
import { SEARCH_FOLDERS, TEST_FILE, isPayload, requireReadable } from './payloads.js';
import {
  type LocatedComponent,
  type Pool,
  discoverPool,
  expectedPayload,
  findInstalledPayload,
  isInPool,
} from './pool.js';
import { findPrefix, findEnclosingPayload } from './prefix.js';
import { type Profile, type Profiles, normalizeName } from './profile/profiles.js';
import { hasSource } from './profile/sourceKeys.js';
import { adviseOtherPrefix, describeUnlinkedPayloads } from './unreached.js';

interface ComponentRequest {
  /** Empty means every payload of the prefix. */
  components: readonly Sourced<string>[];
  prefix?: Sourced<string>;
  ctestDir?: Sourced<string>;
  tier: string;
  /** Lists the source-based components that the user could name, for the "no payload" error. */
  sourcesIn?: (prefix?: string) => string[];
}

export interface Location extends Pool {
  prefix?: string;
}

export function locateComponents(
  wanted: ComponentRequest,
  profiles: Profiles,
  env: Environment,
  log: Log,
): Location {
  if (wanted.ctestDir) {
    const component = locateFolder(wanted.ctestDir, wanted.components, profiles, log);
    const prefix = findPrefix({ prefix: wanted.prefix, payload: component.payload }, env, log);
    return { prefix, components: [component], omissions: [] };
  }

  const names = unique(wanted.components.map(({ value }) => normalizeName(value)));
  // A profile with a source joins a pool only when it is named, or this build has installed a payload for it.
  const installed = (): Profile[] =>
    profiles
      .all()
      .filter((profile) => isInPool(profile) || (profile.installedPayload && !profile.onlyWhenNamed));
  const candidates = names.length === 0 ? installed() : names.flatMap((name) => profiles.get(name) ?? []);
  const overridden = candidates.flatMap((profile) => locateByVariable(profile, env) ?? []);
  const prefix = findPrefix({ prefix: wanted.prefix, payload: overridden[0]?.payload }, env, log);
  const locate = (profile: Profile): LocatedComponent | [] =>
    overridden.find(({ name }) => name === profile.name) ??
    locateByProfile(profile, prefix, wanted.tier) ??
    [];

  let pool: Pool = { components: candidates.flatMap(locate), omissions: [] };
  if (prefix !== undefined && (names.length === 0 || pool.components.length < names.length)) {
    const others = pool.components.filter(({ profile }) => profile && !isInPool(profile));
    pool = discoverPool(prefix, installed().flatMap(locate), profiles);
    pool.components.push(
      ...others.filter((other) => !pool.components.some(({ name }) => name === other.name)),
    );
  }
  const search = { ...pool, prefix, tier: wanted.tier, profiles, log };
  const components = names.length === 0 ? pool.components : pickComponents(wanted.components, search);
  const omissions =
    names.length === 0 ? [...pool.omissions, ...describeUnlinkedPayloads(prefix, components)] : [];
  if (components.length === 0) {
    const sources = wanted.sourcesIn?.(prefix) ?? [];
    const remedy =
      sources.length > 0
        ? `These are here, but run only when named: ${sources.join(', ')}.`
        : 'Install the test packages, or pass --rocm-path or --ctest-dir.';
    throw new SetupError(
      `no payload: no ${TEST_FILE} below ${SEARCH_FOLDERS.join(', ')} of ${prefix ?? 'the prefix'}. ` +
        `${remedy}${asLines(omissions)}`,
    );
  }
  for (const component of components) warnIfMisplaced(component, search);
  return { prefix, components: components.toSorted((a, b) => compareText(a.name, b.name)), omissions };
}

/** The folder of a profile's sources. It may not exist. */
export function sourceFolder(profile: Profile, prefix: string, tier: string): string {
  return expectedPayload(profile, prefix, tier) ?? prefix;
}

interface ComponentSearch extends Location {
  tier: string;
  profiles: Profiles;
  log: Log;
}

function pickComponents(requests: readonly Sourced<string>[], search: ComponentSearch): LocatedComponent[] {
  const byName = new Map(requests.map((request) => [normalizeName(request.value), request]));
  return [...byName.values()].map((request) => pickComponent(request, search));
}

function pickComponent(
  request: Sourced<string>,
  { components, omissions, prefix, tier, profiles, log }: ComponentSearch,
): LocatedComponent {
  const name = normalizeName(request.value);
  const profile = profiles.get(name);
  const found = components.find((component) => normalizeName(component.name) === name);
  if (found) {
    // Not an error: a pool runs this payload under this name, and its reproduction commands must find it again.
    if (profile && !found.profile)
      log.warn(
        `${name}: running the installed payload ${found.payload}, and not the source in ${profile.file}`,
      );
    return found;
  }
  if (!profile) {
    const present = components.map((component) => component.name).sort();
    throw new UsageError(
      `${request.source}: unknown component "${request.value.trim()}".` +
        suggestNearest(request.value.trim(), [...present, ...profiles.names()]) +
        (present.length > 0 ? ` Found here: ${listSome(present, 40)}.` : '') +
        asLines([...omissions, ...describeUnlinkedPayloads(prefix, components)]),
    );
  }
  if (prefix !== undefined && hasSource(profile)) {
    const folder = sourceFolder(profile, prefix, tier);
    if (isDirectory(folder)) return { name, payload: realpathSync(folder), profile, fromSource: true };
    requireReadable(folder, name);
    const advice =
      adviseOtherPrefix(folder, prefix, isDirectory) ?? 'Install its tests, or pass --ctest-dir.';
    throw new SetupError(`no payload for ${name}: there is no folder ${folder}. ${advice}`);
  }
  const expected = prefix && expectedPayload(profile, prefix, tier);
  if (expected) requireReadable(expected, name);
  const advice = expected && prefix ? adviseOtherPrefix(expected, prefix, isPayload) : undefined;
  throw new SetupError(
    `no payload for ${name}: there is no ${TEST_FILE} in ${expected ?? `a folder named ${name}`}. ` +
      (advice ?? 'Install its tests, or pass --ctest-dir.'),
  );
}

function warnIfMisplaced(
  { name, payload, profile, named, fromSource }: LocatedComponent,
  { prefix, tier, log }: ComponentSearch,
): void {
  const expected = profile && prefix && !named && !fromSource && expectedPayload(profile, prefix, tier);
  if (expected && !isPayload(expected))
    log.warn(`${name}: there is no payload in ${expected}, where its profile expects one; using ${payload}`);
}

function locateByVariable(profile: Profile, env: Environment): LocatedComponent | undefined {
  const folder =
    profile.payloadVariable === undefined ? undefined : readVariable(env, profile.payloadVariable);
  return folder && locateWithProfile(folder, profile);
}

function locateByProfile(
  profile: Profile,
  prefix: string | undefined,
  tier: string,
): LocatedComponent | undefined {
  if (hasSource(profile)) {
    const folder = prefix && sourceFolder(profile, prefix, tier);
    return folder && findInstalledPayload(profile, folder) !== undefined
      ? { name: profile.name, payload: realpathSync(folder), profile, fromSource: true }
      : undefined;
  }
  const home = findEnclosingPayload();
  if (home !== undefined && basename(home) === profile.name) {
    return { name: profile.name, payload: home, profile, named: true };
  }
  const payload = prefix === undefined ? undefined : expectedPayload(profile, prefix, tier);
  if (payload === undefined || !isPayload(payload)) return undefined;
  return { name: profile.name, payload: realpathSync(payload), profile };
}

function asLines(sentences: readonly string[]): string {
  return sentences.map((sentence) => `\n${sentence}`).join('');
}
