// What an investigation finds.
import type { TrialExecution } from './launch.js';
import type { Library } from './libraries.js';
import type { LibraryMix, LoadedLibraries } from './proof.js';
import type { StackPair } from './stack.js';
import type { Method } from './swap.js';

export type Purpose = 'baseline' | 'control' | 'search' | 'confirm';

/** One mix of the two prefixes, run `--repeat` times, or until an execution disagrees or has no result. */
export interface Trial extends LibraryMix, LoadedLibraries {
  purpose: Purpose;
  /** Absent when the prefix ran as it is. */
  method?: Method;
  executions: [TrialExecution, ...TrialExecution[]];
  /** Why the trial is not counted. */
  flaw?: string;
}

type Conclusion =
  | 'libraries'
  | 'test-binary'
  | 'one-direction'
  | 'flaky'
  | 'passes-on-both'
  | 'fails-on-both'
  | 'reversed'
  | 'no-verdict'
  | 'unproven';

export interface IsolationResult {
  conclusion: Conclusion;
  /** The conclusion in whole sentences, with what to do next. */
  message: string;
  /** Confirmed in both directions. */
  culprits?: readonly Library[];
  /** Swapping these flips the result in one direction only. */
  suspects?: readonly Library[];
}

export interface Investigation extends IsolationResult {
  stacks: StackPair;
  libraries: readonly Library[];
  trials: readonly Trial[];
}

/** Ends the search early. The trials so far are still reported. */
export class SearchAborted extends Error {
  constructor(
    readonly conclusion: Conclusion,
    message: string,
  ) {
    super(message);
  }
}
