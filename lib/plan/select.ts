// Which tests of a component are to run, and why the others are not.
import { type IgnoreLine, findIgnored } from '../discover/ignoreList.js';
import { excludesTest, matches } from '../discover/profile/matchers.js';
import type { ExclusionRule, Matcher, ProfileData } from '../discover/profile/schema.js';
import { archMatches } from '../environment/gpu/architecture.js';
import { type Exclusion, describeExclusion } from '../model/exclusion.js';
import { type Test, isFixture } from '../model/tests.js';
import { type TestFilter, Tiers } from './tiers.js';

/** What the user asked for beyond the tier. An empty list restricts nothing. */
export interface Filters {
  names: ReadonlySet<string>;
  occurrence?: number;
  /** A test's name must match one of these. */
  include: readonly RegExp[];
  exclude: readonly RegExp[];
  /** As in ctest, each of these must match one of the test's labels. */
  labels: readonly RegExp[];
  excludeLabels: readonly RegExp[];
  ignored: readonly IgnoreLine[];
  /** The patterns of `--case`. suite/cases.ts applies them to the tests that pass the other filters. */
  cases?: readonly string[];
  casePosition?: number;
}

export interface Criteria {
  tier: string;
  arch?: string;
  filters: Filters;
  /** The user gave no tier, so `--test` may name a test of any. */
  isDefaultTier?: boolean;
  /** Tests that are wanted whatever their tier. */
  inAnyTier?: (test: Test) => boolean;
}

export interface Selection {
  selected: Test[];
  leftOut: Map<Test, Exclusion>;
  /** Fixtures that are excluded by name. As with ctest's -E, they do not run even for a test that requires them. */
  barred: Set<Test>;
  /** The lines of ignore lists that name a test, whether or not it would have run. */
  usedLines: Set<IgnoreLine>;
  /** The tiers that hold any test. */
  tiers: string[];
  /** Tests that no tier would ever run. */
  untiered: Test[];
  /** `selected` has tests that an explicit `--test-type` of this tier would leave out. */
  beyondTier: boolean;
  /** Why the tier holds nothing here, before the user's filters. */
  emptyTier?: string;
  /** Patterns of the profile that match no test. */
  unmatchedPatterns: string[];
}

/** `profile.exclude` must hold only the exclusions whose conditions are met. */
export function select(
  tests: readonly Test[],
  profile: ProfileData,
  { tier, arch, filters, isDefaultTier, inAnyTier }: Criteria,
): Selection {
  const tiers = new Tiers(tests, profile);
  const byOwnTier = tiers.testFilter(tier, arch);
  const byAnyTier = tiers.anyTierFilter(arch);
  const anyTier = new Set(isDefaultTier ? filters.names : []);
  // Several tiers may have a test of the same name. If the default tier has one, `--test` means only that test.
  for (const test of tests) if (anyTier.has(test.name) && !byOwnTier(test)) anyTier.delete(test.name);
  const byTier: TestFilter = (test) => {
    const reason = byOwnTier(test);
    return reason && (anyTier.has(test.name) || inAnyTier?.(test)) ? byAnyTier(test) : reason;
  };
  const byProfile = profileFilter(profile.exclude ?? []);
  const ignored = findIgnored(
    ignoreLinesForArch(filters, arch),
    tests.map(({ name }) => name),
  );
  const byFilters = userFilter(filters, ignored.origins);
  const isExcludedByName = (test: Test): boolean =>
    ignored.origins.has(test.name) ||
    filters.exclude.some((pattern) => pattern.test(test.name)) ||
    byProfile(test) !== undefined;

  const selected: Test[] = [];
  const leftOut = new Map<Test, Exclusion>();
  let inTier = 0;
  for (const test of tests) {
    // ctest runs a fixture whatever its labels say, so `--test` must be able to select a failed fixture in any tier.
    const beforeFilters =
      filters.names.has(test.name) && isFixture(test) ? undefined : (byProfile(test) ?? byTier(test));
    if (beforeFilters === undefined) inTier++;
    const reason = beforeFilters ?? byFilters(test);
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
    barred: new Set([...leftOut.keys()].filter((test) => isFixture(test) && isExcludedByName(test))),
    usedLines: ignored.used,
    tiers: existing,
    untiered: tiers.untiered().filter((test) => !isFixture(test) && byProfile(test) === undefined),
    beyondTier: selected.some((test) => !isFixture(test) && byOwnTier(test) !== undefined),
    emptyTier: inTier > 0 ? undefined : explainEmptyTier(tier, existing, leftOut, profile),
    unmatchedPatterns: matchers.flatMap((matcher) => unmatchedPatterns(matcher, tests)),
  };
}

/** The lines of the ignore lists that apply on this architecture. */
export function ignoreLinesForArch({ ignored }: Filters, arch: string | undefined): IgnoreLine[] {
  return ignored.filter(({ archs }) => archs?.some((wanted) => archMatches(wanted, arch ?? '')) ?? true);
}

function profileFilter(rules: readonly ExclusionRule[]): TestFilter {
  return (test) => {
    const rule = rules.find((candidate) => excludesTest(candidate, test));
    return rule && { kind: 'profile', reason: rule.reason };
  };
}

function userFilter(
  { names, occurrence, include, exclude, labels, excludeLabels }: Filters,
  origins: ReadonlyMap<string, string>,
): TestFilter {
  return (test) => {
    const inName = (pattern: RegExp): boolean => pattern.test(test.name);
    const inLabels = (pattern: RegExp): boolean => test.labels.some((label) => pattern.test(label));
    const origin = origins.get(test.name);
    if (origin !== undefined) return { kind: 'ignored', origin };
    if (names.size > 0 && !names.has(test.name)) return { kind: 'filter', flag: '--test' };
    if (occurrence !== undefined && (test.occurrence ?? 1) !== occurrence)
      return { kind: 'filter', flag: '--occurrence' };
    if (include.length > 0 && !include.some(inName)) return { kind: 'filter', flag: '-R' };
    if (exclude.some(inName)) return { kind: 'filter', flag: '-E' };
    if (!labels.every(inLabels)) return { kind: 'filter', flag: '-L' };
    return excludeLabels.some(inLabels) ? { kind: 'filter', flag: '--label-exclude' } : undefined;
  };
}

function explainEmptyTier(
  tier: string,
  existing: readonly string[],
  leftOut: ReadonlyMap<Test, Exclusion>,
  profile: ProfileData,
): string {
  if (leftOut.size === 0) return 'the payload defines no test';
  if (existing.length === 0 && profile.tierLabels === 'expected') {
    return 'its profile expects tier labels, and the payload has none (--test-type all ignores tiers)';
  }
  const others = `tiers that exist: ${existing.join(', ') || 'none'}`;
  const reason = [...leftOut.values()].find(({ kind }) => kind !== 'not-in-tier');
  return existing.includes(tier) && reason !== undefined
    ? `every test of tier ${tier} is left out, such as one that is ${describeExclusion(reason)}; ${others}`
    : `tier ${tier} holds no test; ${others}`;
}

function unmatchedPatterns(matcher: Matcher, tests: readonly Test[]): string[] {
  return (['names', 'contains', 'matches', 'labels'] as const).flatMap((kind) =>
    (matcher[kind] ?? []).filter((pattern) => !tests.some((test) => matches({ [kind]: [pattern] }, test))),
  );
}
