// Turns the test folders of a prefix into components, so that each test belongs to one.
import { basename, dirname, join, relative } from 'node:path';
import { groupBy, memoize, reachable } from '../base/collections.js';
import { listSome } from '../text/phrases.js';
import { type Links, findTestFolders, isDenied, isPayload, readLinks, realPayloads } from './payloads.js';
import { type Profile, type Profiles, normalizeName } from './profile/profiles.js';
import { type SourceKeys, hasSource } from './profile/sourceKeys.js';

export interface LocatedComponent {
  name: string;
  /** A real path. */
  payload: string;
  profile?: Profile;
  /** The payload is not where discovery would look, so a command that reruns its tests needs `--ctest-dir`. */
  named?: boolean;
  /** `payload` is the folder of the profile's sources, from which the tests are still to be made. */
  fromSource?: boolean;
}

export interface Pool {
  components: LocatedComponent[];
  /** What was left out for a reason that the user did not choose, a sentence each. */
  omissions: string[];
}

/** Whether an installed payload runs with this profile when no component is named. */
export function isInPool(profile: Profile): boolean {
  return !hasSource(profile) && !profile.onlyWhenNamed;
}

/** Where the profile's payload for this tier would be. */
export function expectedPayload(profile: Profile, prefix: string, tier: string): string | undefined {
  const path = new Map(Object.entries(profile.payloadByTier ?? {})).get(tier) ?? profile.payload;
  return path === undefined ? undefined : join(prefix, path);
}

/** The profile's `installedPayload`, if this build has it. `folder` is the profile's source folder. */
export function findInstalledPayload({ installedPayload }: SourceKeys, folder: string): string | undefined {
  const payload = installedPayload === undefined ? undefined : join(folder, installedPayload);
  return payload !== undefined && (isPayload(payload) || isDenied(payload)) ? payload : undefined;
}

/** Every payload path that the profile claims, relative to the prefix. */
export function listPayloadPaths(profile: Profile): string[] {
  if (hasSource(profile))
    return profile.installedPayload === undefined
      ? []
      : [join(profile.payload ?? '', profile.installedPayload)];
  return [profile.payload ?? [], Object.values(profile.payloadByTier ?? {}), profile.repeatedBy ?? []].flat();
}

/** The components of a prefix: those `located` by their profiles, and one for each remaining payload. */
export function discoverPool(prefix: string, located: readonly LocatedComponent[], profiles: Profiles): Pool {
  const { folders, unreadable } = findTestFolders(prefix);
  const omissions =
    unreadable.length === 0
      ? []
      : [`cannot look for payloads in ${listSome(unreadable.sort(), 3)}: not readable`];

  const locatedPayloads = located.flatMap(({ payload, profile = {}, fromSource }) =>
    fromSource ? realPayloads([findInstalledPayload(profile, payload) ?? []].flat()) : payload,
  );
  const claimed = new Set([
    ...locatedPayloads,
    ...realPayloads(
      located
        .flatMap(({ profile }) => (profile ? listPayloadPaths(profile) : []))
        .map((p) => join(prefix, p)),
    ),
  ]);
  const getLinks = memoize(readRealLinks);
  const tops = topFolders(prefix, folders, claimed, getLinks);
  const roots = [...locatedPayloads, ...tops.map(([payload]) => payload)];
  const shared = sharedFolders(new Set(roots), claimed, getLinks);
  const unclaimed = [
    ...tops,
    ...shared.map((folder): [string, string] => [folder, folders.get(folder) ?? folder]),
  ];
  const taken = new Set(located.map(({ name }) => name));
  const byName = groupBy(unclaimed, ([, reachedPath]) => normalizeName(basename(reachedPath)));
  const discovered = [...byName].flatMap(([key, sameName]) =>
    sameName.map(([payload, reachedPath]): LocatedComponent => {
      if (sameName.length > 1 || taken.has(key)) return { name: relative(prefix, reachedPath), payload };
      const named = profiles.get(key);
      const profile = named && isInPool(named) ? named : undefined;
      return { name: profile?.name ?? basename(reachedPath), payload, profile };
    }),
  );
  const repeats = new Set(
    realPayloads(discovered.flatMap(({ profile }) => profile?.repeatedBy ?? []).map((p) => join(prefix, p))),
  );
  return {
    components: [...located, ...discovered.filter(({ payload }) => !repeats.has(payload))],
    omissions,
  };
}

/** The test folders that no profile claims and no other payload loads, as [real path, path below the prefix]. */
function topFolders(
  prefix: string,
  folders: ReadonlyMap<string, string>,
  claimed: ReadonlySet<string>,
  getLinks: LinkReader,
): [string, string][] {
  if ([...folders.keys()].every((folder) => claimed.has(folder))) return [];
  const below = (folder: string): Set<string> =>
    reachable(getLinks(folder).targets, (next) => getLinks(next).targets);

  // A dispatcher is a top folder such as bin/, or one that links to a claimed payload. It does not own its targets,
  // which keep their own names and profiles.
  const isDispatcher = (folder: string, reachedPath: string): boolean =>
    dirname(reachedPath) === prefix || [...below(folder)].some((next) => claimed.has(next));
  const isPureDispatcher = (folder: string, reachedPath: string): boolean =>
    isDispatcher(folder, reachedPath) &&
    getLinks(folder).onlyLinks &&
    getLinks(folder).targets.every((next) => folders.has(next) || claimed.has(next));

  const owners = [
    ...claimed,
    ...[...folders].filter(([f, reachedPath]) => !isDispatcher(f, reachedPath)).map(([f]) => f),
  ];
  // Folders in a link cycle stay in the pool, so that the user sees ctest's error.
  const owned = new Set(owners.flatMap((owner) => (below(owner).has(owner) ? [] : [...below(owner)])));
  return [...folders].filter(
    ([folder, reachedPath]) =>
      !claimed.has(folder) && !owned.has(folder) && !isPureDispatcher(folder, reachedPath),
  );
}

/** The folders that several payloads link to. Each becomes a component, so that its tests have one owner. */
function sharedFolders(
  roots: ReadonlySet<string>,
  claimed: ReadonlySet<string>,
  getLinks: LinkReader,
): string[] {
  if (roots.size < 2) return [];
  const next = (folder: string): string[] =>
    getLinks(folder).targets.filter((target) => !roots.has(target) && !claimed.has(target));
  const below = (folder: string): string[] => [...reachable(next(folder), next)];
  const visits = groupBy([...roots].flatMap(below), (folder) => folder);
  const shared = [...visits].flatMap(([folder, { length }]) => (length > 1 ? [folder] : []));
  const covered = new Set(shared.flatMap(below));
  const topmost = shared.filter((folder) => !covered.has(folder));
  return topmost.length === 0
    ? []
    : [...topmost, ...sharedFolders(new Set([...roots, ...topmost]), claimed, getLinks)];
}

type LinkReader = (folder: string) => Links;

/** Like `readLinks`, but `targets` holds only existing payloads, as real paths. */
function readRealLinks(folder: string): Links {
  const { targets, onlyLinks, openEnded } = readLinks(folder);
  // A dispatcher with an unreadable target must stay in the pool, so that its load reports the problem.
  return { targets: realPayloads(targets), onlyLinks: onlyLinks && !targets.some(isDenied), openEnded };
}
