// No pattern may backtrack without bound: only a profile's rules run under a time limit. Start a pattern with literal
// text and match what precedes it with a lookbehind, which is many times faster on a long log.

export interface Rule {
  /** The public `causeKind`. `gpu-*` and `signal` poison the process, and `gpu-*` also counts against the GPU. */
  kind: string;
  pattern: RegExp;
  /** `$1` and `$<name>` stand for the pattern's groups. Capture only text that is the same for similar failures. */
  summary: string;
  advice?: string;
  /** Only a real failure prints this. Leave it unset for words that a passing case may print, such as "out of memory". */
  conclusive?: boolean;
  /** The error can make a test hang, so the rule also applies after a time-out. */
  explainsTimeout?: boolean;
  /** Use the last match in the output instead of the first. */
  last?: boolean;
  /** A profile's summary is plain text: `$1` is not expanded. */
  isFromProfile?: boolean;
}

export const ASSERTION = { kind: 'assertion', summary: 'an assertion failed at $1:$2' };
