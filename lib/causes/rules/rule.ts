// No pattern may backtrack without bound: only a profile's rules run under a time limit.
// Each starts with fixed words and looks behind for the rest, which is many times quicker on a long log.

export interface Rule {
  /** The public `causeKind`. */
  kind: string;
  pattern: RegExp;
  /** `$1` and `$<name>` stand for the pattern's groups, which must be the same for like failures. */
  summary: string;
  advice?: string;
  /** Only a real failure prints this. Leave it unset for words that a passing case may print, such as "out of memory". */
  conclusive?: boolean;
  /** It can be why a test hangs. */
  explainsTimeout?: boolean;
  /** Of several matches the last counts, and not the first. */
  last?: boolean;
  /** Its summary is plain text. */
  isFromProfile?: boolean;
}

export const ASSERTION = { kind: 'assertion', summary: 'an assertion failed at $1:$2' };
