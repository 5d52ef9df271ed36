// Which tests of a component are to run, and why the others are not.
import { type IgnoredName, findIgnored } from '../discover/ignoreList.js';
import { matches } from '../discover/profile/matchers.js';
import type { Matcher, ProfileData } from '../discover/profile/schema.js';
import { type Test, isFixture } from '../model/tests.js';
import { type Sieve, Tiers } from './tiers.js';

/** What the user asked for beyond the tier. An empty list restricts nothing. */
/** Starts the reason for leaving out a test that its profile excludes. */
export const BY_PROFILE = 'excluded by the profile: ';

export interface Filters {
  names: ReadonlySet<string>;
  occurrence?: number;
  /** A test must match one of these. */
  include: readonly RegExp[];
  exclude: readonly RegExp[];
  /** As in ctest, each of these must match one of the test's labels. */
  labels: readonly RegExp[];
  excludeLabels: readonly RegExp[];
  ignored: readonly IgnoredName[];
}

export interface Criteria {
  tier: string;
  arch?: string;
  filters: Filters;
}

export interface Selection {
  selected: Test[];
  leftOut: Map<Test, string>;
  /** The tiers that hold any test. */
  tiers: string[];
  /** Tests that no tier would ever run. */
  untiered: number;
  /** Why the tier holds nothing here, before the user's filters. */
  emptyTier?: string;
  /** Patterns of the profile that match no test. */
  idlePatterns: string[];
}

type Exclusion = NonNullable<ProfileData['exclude']>[number];

/** `profile.exclude` must hold only the exclusions whose conditions are met. */
export function select(
  tests: readonly Test[],
  profile: ProfileData,
  { tier, arch, filters }: Criteria,
): Selection {
  const tiers = new Tiers(tests, profile);
  const byTier = tiers.sieve(tier, arch);
  const byProfile = profileSieve(profile.exclude ?? []);
  const byFilters = filterSieve(filters, tests);

  const selected: Test[] = [];
  const leftOut = new Map<Test, string>();
  let inTier = 0;
  for (const test of tests) {
    // ctest runs a fixture whatever its labels say, so one that failed can be asked for by name.
    const standing =
      filters.names.has(test.name) && isFixture(test) ? undefined : (byProfile(test) ?? byTier(test));
    if (standing === undefined) inTier++;
    const reason = standing ?? byFilters(test);
    if (reason === undefined) selected.push(test);
    else leftOut.set(test, reason);
  }

  const rule = tiers.ruleFor(tier);
  const matchers = [
    ...(profile.exclude ?? []),
    ...(profile.outputs ?? []),
    ...(typeof rule === 'object' ? [rule] : []),
  ];
  const existing = tiers.existing();
  return {
    selected,
    leftOut,
    tiers: existing,
    untiered: tiers.untiered().filter((test) => !isFixture(test) && byProfile(test) === undefined).length,
    emptyTier: inTier > 0 ? undefined : explainEmptyTier(tier, existing, leftOut, profile),
    idlePatterns: matchers.flatMap((matcher) => idlePatterns(matcher, tests)),
  };
}

function profileSieve(exclusions: readonly Exclusion[]): Sieve {
  const applies = (exclusion: Exclusion, test: Test): boolean => {
    const { names, contains, matches: sources, labels, except } = exclusion;
    const namesNone = (names ?? contains ?? sources ?? labels) === undefined;
    return (namesNone || matches(exclusion, test)) && !(except && matches(except, test));
  };
  return (test) => {
    const exclusion = exclusions.find((candidate) => applies(candidate, test));
    return exclusion && `${BY_PROFILE}${exclusion.reason}`;
  };
}

function filterSieve(
  { names, occurrence, include, exclude, labels, excludeLabels, ignored }: Filters,
  tests: readonly Test[],
): Sieve {
  const places = findIgnored(
    ignored,
    tests.map(({ name }) => name),
  );
  return (test) => {
    const inName = (pattern: RegExp): boolean => pattern.test(test.name);
    const inLabels = (pattern: RegExp): boolean => test.labels.some((label) => pattern.test(label));
    const place = places.get(test.name);
    if (place !== undefined) return `listed in ${place}`;
    if (names.size > 0 && !names.has(test.name)) return 'not named by --test';
    if (occurrence !== undefined && (test.occurrence ?? 1) !== occurrence)
      return 'not the --occurrence asked for';
    if (include.length > 0 && !include.some(inName)) return 'does not match -R';
    if (exclude.some(inName)) return 'matches -E';
    if (!labels.every(inLabels)) return 'has no label that matches -L';
    return excludeLabels.some(inLabels) ? 'has a label that matches --label-exclude' : undefined;
  };
}

function explainEmptyTier(
  tier: string,
  existing: readonly string[],
  leftOut: ReadonlyMap<Test, string>,
  profile: ProfileData,
): string {
  if (leftOut.size === 0) return 'the payload defines no test';
  if (existing.length === 0 && profile.tierLabels === 'expected') {
    return 'its profile expects tier labels, and the payload has none (--test-type all ignores tiers)';
  }
  const others = `tiers that exist: ${existing.join(', ') || 'none'}`;
  const reason = [...leftOut.values()].find((text) => text !== `not in tier ${tier}`);
  return existing.includes(tier) && reason !== undefined
    ? `every test of tier ${tier} is left out, such as one that is ${reason}; ${others}`
    : `tier ${tier} holds no test; ${others}`;
}

function idlePatterns(matcher: Matcher, tests: readonly Test[]): string[] {
  return (['names', 'contains', 'matches', 'labels'] as const).flatMap((kind) =>
    (matcher[kind] ?? []).filter((pattern) => !tests.some((test) => matches({ [kind]: [pattern] }, test))),
  );
}
