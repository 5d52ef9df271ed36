// Which tests a tier holds on a GPU architecture.
import { memoize, unique } from '../base/collections.js';
import { matches } from '../discover/profile/matchers.js';
import { normalizeName } from '../discover/profile/profiles.js';
import type { ProfileData, TierRule } from '../discover/profile/schema.js';
import { archFallbacks, normalizeArch } from '../environment/gpu/architecture.js';
import type { Exclusion } from '../model/exclusion.js';
import type { Test } from '../model/tests.js';

export const DEFAULT_TIER = 'full';
export const ALL_TIERS = 'all';
const STANDARD_TIERS = ['quick', 'standard', 'comprehensive', 'full'].flatMap((tier) => [
  tier,
  `ffm-${tier}`,
]);
const VARIANT_LABEL = 'ex_gpu_';

export function knownTiers(profiles: readonly ProfileData[]): string[] {
  const named = profiles.flatMap(({ tiers, payloadByTier, tierAliases }) =>
    Object.keys({ ...tiers, ...payloadByTier, ...tierAliases }),
  );
  return unique([...STANDARD_TIERS, ...named]);
}

/** Why a test is left out, or undefined if it is in. */
export type TestFilter = (test: Test) => Exclusion | undefined;

export class Tiers {
  private readonly known: string[];
  private readonly labels: ReadonlySet<string>;
  /** The payload's labels, rather than the profile's rules, decide which tests a tier holds. */
  private readonly byLabel: boolean;

  constructor(
    private readonly tests: readonly Test[],
    private readonly profile: ProfileData,
  ) {
    this.known = knownTiers([profile]);
    this.labels = new Set(tests.flatMap((test) => test.labels));
    const labelled = this.known.some((tier) => this.labels.has(tier));
    this.byLabel = profile.tierLabels === 'expected' || (profile.tierLabels !== 'ignored' && labelled);
  }

  /** The tiers that hold a test on some GPU. */
  existing(): string[] {
    return this.known.filter((tier) => this.tests.some(this.membership(tier)));
  }

  untiered(): Test[] {
    const memberships = this.known.map((tier) => this.membership(tier));
    return this.tests.filter((test) => !memberships.some((isMember) => isMember(test)));
  }

  /** The rule that defines the tier. Undefined if labels define it, or nothing does. */
  ruleFor(asked: string): TierRule | undefined {
    const tier = this.resolve(asked);
    if (tier === ALL_TIERS) return 'everything';
    const own = new Map(Object.entries(this.profile.tiers ?? {})).get(tier);
    // Labels win over the profile's rule, except for a custom tier that no test has as a label.
    if (this.byLabel) return STANDARD_TIERS.includes(tier) || this.labels.has(tier) ? undefined : own;
    return own ?? this.profile.otherTiers ?? (tier === DEFAULT_TIER ? 'everything' : undefined);
  }

  /** The tier's variant that matches the architecture most closely, such as gfx115X. */
  variantFor(tier: string, arch: string | undefined): string | undefined {
    const offered = new Set(this.tests.filter(this.membership(tier)).flatMap(listVariants));
    return arch === undefined ? undefined : archFallbacks(arch).find((name) => offered.has(name));
  }

  testFilter(asked: string, arch: string | undefined): TestFilter {
    const tier = this.resolve(asked);
    const isMember = this.membership(asked);
    const variant = this.variantFor(asked, arch);
    const byAnyTier = tier === ALL_TIERS ? this.anyTierFilter(arch) : undefined;
    return (test) => {
      if (!isMember(test)) return { kind: 'not-in-tier', tier };
      const label = findExcludingLabel(test, tier);
      if (label !== undefined) return { kind: 'exclude-label', label };
      const variants = listVariants(test);
      if (variant !== undefined && variants.includes(variant)) return undefined;
      // Each tier may choose a different variant for this GPU, and "all" holds the choice of every tier.
      if (variants.length > 0 && byAnyTier && !byAnyTier(test)) return undefined;
      if (variants.length > 0) return { kind: 'other-variant', variants, arch };
      // A variant stands in for the plain entries of its own tier only.
      return variant !== undefined && tier !== ALL_TIERS && test.labels.includes(tier)
        ? { kind: 'replaced-by-variant', label: `${VARIANT_LABEL}${variant}` }
        : undefined;
    };
  }

  /** Accepts a test of any tier, unless variants rule it out for this GPU. */
  anyTierFilter(arch: string | undefined): TestFilter {
    const filterForTier = memoize((tier: string) => this.testFilter(tier, arch));
    const tiers = this.known.filter((tier) => this.resolve(tier) !== ALL_TIERS);
    return (test) => {
      const reasons = tiers.map((tier) => filterForTier(tier)(test));
      if (reasons.includes(undefined)) return undefined;
      const variants = listVariants(test);
      const fits = variants.length === 0 || archFallbacks(arch ?? '').some((name) => variants.includes(name));
      return (
        reasons.find(
          (reason) => reason?.kind === 'other-variant' || reason?.kind === 'replaced-by-variant',
        ) ?? (fits ? undefined : { kind: 'other-variant', variants, arch })
      );
    };
  }

  private resolve(tier: string): string {
    return normalizeName(new Map(Object.entries(this.profile.tierAliases ?? {})).get(tier) ?? tier);
  }

  private membership(asked: string): (test: Test) => boolean {
    const rule = this.ruleFor(asked);
    if (rule !== undefined) return (test) => rule === 'everything' || matches(rule, test);
    const tier = this.resolve(asked);
    // A command that the profile adds without a tier label is in every tier.
    const inEveryTier = new Set(
      this.profile.commands?.flatMap(({ name, labels }) =>
        labels?.some((label) => this.known.includes(label)) ? [] : name,
      ),
    );
    return (test) => this.byLabel && (test.labels.includes(tier) || inEveryTier.has(test.name));
  }
}

/** The label that takes the test out of the tier. */
export function findExcludingLabel({ labels }: Test, tier: string): string | undefined {
  return labels.find((label) => label === `${tier}_exclude` || label === `${tier}_therock_ci_exclude`);
}

function listVariants({ labels }: Test): string[] {
  return labels
    .filter((label) => label.startsWith(VARIANT_LABEL))
    .map((label) => label.slice(VARIANT_LABEL.length))
    .map((name) => normalizeArch(name) ?? name);
}
