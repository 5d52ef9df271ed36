// Answers where the prefix and the requested components are.
import { realpathSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { unique } from '../base/collections.js';
import { SetupError, UsageError } from '../base/errors.js';
import { isDirectory } from '../base/files.js';
import { type Environment, type Log, type Sourced, readVariable } from '../base/inputs.js';
import { compareText } from '../text/order.js';
import { listSome, suggestNearest } from '../text/phrases.js';
import { SEARCH_FOLDERS, TEST_FILE, isPayload, requireReadable } from './payloads.js';
import { type Located, discoverPool, expectedPayload, placesOf } from './pool.js';
import { findPrefix, payloadAroundRunner } from './prefix.js';
import { type Profile, type Profiles, normalizeName } from './profile/profiles.js';

export interface Whereabouts {
  /** None means every payload of the prefix. */
  components: readonly Sourced<string>[];
  prefix?: Sourced<string>;
  ctestDir?: Sourced<string>;
  tier: string;
}

export interface Location {
  prefix?: string;
  components: Located[];
}

export function locateComponents(
  wanted: Whereabouts,
  profiles: Profiles,
  env: Environment,
  log: Log,
): Location {
  if (wanted.ctestDir) {
    const component = locateFolder(wanted.ctestDir, wanted.components, profiles);
    const prefix = findPrefix({ prefix: wanted.prefix, payload: component.payload }, env, log);
    return { prefix, components: [component] };
  }

  const names = unique(wanted.components.map(({ value }) => normalizeName(value)));
  const candidates = names.length === 0 ? profiles.all() : names.flatMap((name) => profiles.get(name) ?? []);
  const overridden = candidates.flatMap((profile) => locateByVariable(profile, env) ?? []);
  const prefix = findPrefix({ prefix: wanted.prefix, payload: overridden[0]?.payload }, env, log);
  const place = (profile: Profile): Located[] =>
    [
      overridden.find(({ name }) => name === profile.name) ??
        locateByProfile(profile, prefix, wanted.tier) ??
        [],
    ].flat();

  let found = candidates.flatMap(place);
  if (prefix !== undefined && (names.length === 0 || found.length < names.length)) {
    found = discoverPool(prefix, profiles.all().flatMap(place), profiles, log);
  }
  if (names.length === 0 && found.length === 0) {
    throw new SetupError(
      `no payload: no ${TEST_FILE} below ${SEARCH_FOLDERS.join(', ')} of ${prefix ?? 'the prefix'}. ` +
        'Install the test packages, or pass --rocm-path or --ctest-dir.',
    );
  }
  const pick = (request: Sourced<string>): Located => {
    const match = found.find(({ name }) => normalizeName(name) === normalizeName(request.value));
    if (match) return match;
    const profile = profiles.get(normalizeName(request.value));
    if (!profile) throw unknownComponent(request, profiles, found);
    const expected = prefix && expectedPayload(profile, prefix, wanted.tier);
    if (expected) requireReadable(expected, profile.name);
    const place = expected ?? `a folder named ${profile.name}`;
    throw new SetupError(
      `no payload for ${profile.name}: there is no ${TEST_FILE} in ${place}. Install its tests, or pass --ctest-dir.`,
    );
  };
  const components = names.length === 0 ? found : unique(wanted.components.map(pick));
  for (const { name, payload, profile, named } of components) {
    const expected = profile && prefix && !named && expectedPayload(profile, prefix, wanted.tier);
    if (expected && !isPayload(expected))
      log.warn(
        `${name}: there is no payload in ${expected}, where its profile expects one; using ${payload}`,
      );
  }
  return { prefix, components: components.toSorted((a, b) => compareText(a.name, b.name)) };
}

function locateFolder(
  folder: Sourced<string>,
  requests: Whereabouts['components'],
  profiles: Profiles,
): Located {
  const payload = checkPayload(folder);
  const [request, another] = requests;
  if (another)
    throw new UsageError(`${folder.source} is one payload, but several components were named. Name one.`);
  const paths = [resolve(folder.value), payload];
  const ownName = basename(resolve(folder.value));
  const requested = request && profiles.get(normalizeName(request.value));
  if (request && !requested && normalizeName(request.value) !== normalizeName(ownName)) {
    throw unknownComponent(request, profiles, [{ name: ownName, payload }]);
  }
  const isHere = (place: string): boolean => paths.some((path) => path.endsWith(join('/', place, '.')));
  const profile =
    requested ??
    profiles.all().find((candidate) => placesOf(candidate).some(isHere)) ??
    profiles.get(normalizeName(ownName));
  return { name: profile?.name ?? ownName, payload, profile, named: true };
}

function locateByVariable(profile: Profile, env: Environment): Located | undefined {
  const folder =
    profile.payloadVariable === undefined ? undefined : readVariable(env, profile.payloadVariable);
  return folder && { name: profile.name, payload: checkPayload(folder), profile, named: true };
}

function locateByProfile(profile: Profile, prefix: string | undefined, tier: string): Located | undefined {
  const home = payloadAroundRunner();
  if (home !== undefined && basename(home) === profile.name) {
    return { name: profile.name, payload: home, profile, named: true };
  }
  const payload = prefix === undefined ? undefined : expectedPayload(profile, prefix, tier);
  if (payload === undefined || !isPayload(payload)) return undefined;
  return { name: profile.name, payload: realpathSync(payload), profile };
}

function checkPayload({ value, source }: Sourced<string>): string {
  if (isPayload(value)) return realpathSync(value);
  requireReadable(resolve(value), source);
  const problem = isDirectory(value) ? `holds no ${TEST_FILE}` : 'is not a folder';
  throw new SetupError(`${source}: ${resolve(value)} ${problem}. Point it at a folder with a ${TEST_FILE}.`);
}

function unknownComponent(
  { value, source }: Sourced<string>,
  profiles: Profiles,
  found: readonly Located[],
): UsageError {
  const present = found.map(({ name }) => name).sort();
  return new UsageError(
    `${source}: unknown component "${value.trim()}".${suggestNearest(value.trim(), [...present, ...profiles.names()])}` +
      (present.length > 0 ? ` Found here: ${listSome(present, 40)}.` : ''),
  );
}
