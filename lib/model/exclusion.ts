// Why a test or a case is left out of a run.

export type Exclusion =
  | { kind: 'profile'; reason: string }
  | { kind: 'not-in-tier'; tier: string }
  /** The test has one of the two exclude labels that remove it from its tier. */
  | { kind: 'exclude-label'; label: string }
  | { kind: 'other-variant'; variants: readonly string[]; arch?: string }
  | { kind: 'replaced-by-variant'; label: string }
  /** `place` is the ignore list's file and line. */
  | { kind: 'ignored'; origin: string }
  | { kind: 'filter'; flag: keyof typeof FILTER_WORDS }
  /** Every requested case is excluded. `first` is the reason for the first of those cases. */
  | { kind: 'no-case-left'; first: Exclusion }
  /** `--case` was given, and the test has no known framework. */
  | { kind: 'cases-unknown' }
  /** `--case` was given, and names other cases of the test. */
  | { kind: 'unnamed-case' }
  /** Another component lists the same test, and runs it. */
  | { kind: 'owned-elsewhere'; component: string }
  | { kind: 'other-shard'; index: number; total: number }
  /** The test exists only in another configuration of a multi-config build. */
  | { kind: 'unavailable' };

const FILTER_WORDS = {
  '--test': 'not named by --test',
  '--occurrence': 'not the --occurrence asked for',
  '-R': 'does not match -R',
  '-E': 'matches -E',
  '-L': 'has no label that matches -L',
  '--label-exclude': 'has a label that matches --label-exclude',
  '--case': 'has no case that --case names',
};

export function describeExclusion(exclusion: Exclusion): string {
  switch (exclusion.kind) {
    case 'profile':
      return `excluded by the profile: ${exclusion.reason}`;
    case 'not-in-tier':
      return `not in tier ${exclusion.tier}`;
    case 'exclude-label':
      return `labelled ${exclusion.label}`;
    case 'other-variant':
      return `a variant for ${exclusion.variants.join(', ')}, not chosen for ${exclusion.arch ?? 'an unknown GPU'}`;
    case 'replaced-by-variant':
      return `replaced by the ${exclusion.label} variant`;
    case 'ignored':
      return `listed in ${exclusion.origin}`;
    case 'filter':
      return FILTER_WORDS[exclusion.flag];
    case 'no-case-left':
      return `has no case left, such as one that is ${describeExclusion(exclusion.first)}`;
    case 'cases-unknown':
      return 'has no known framework, so --case cannot look into it';
    case 'unnamed-case':
      return 'not named by --case';
    case 'owned-elsewhere':
      return `belongs to ${exclusion.component}`;
    case 'other-shard':
      return `not in shard ${exclusion.index}/${exclusion.total}`;
    case 'unavailable':
      return 'not available in this build configuration';
  }
}
