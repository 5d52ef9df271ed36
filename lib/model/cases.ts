// The cases inside one test. They are learnt while it runs, so they are no part of its identity.
import type { Diagnosis } from './cause.js';
import type { Slice } from './tests.js';

/** How many cases one execution ran, and how they ended. */
export interface Cases {
  ran: number;
  passed: number;
  skipped: number;
  failed: number;
}

export const CASE_STATUSES = ['passed', 'failed', 'crashed', 'timeout', 'skipped'] as const;
export type CaseStatus = (typeof CASE_STATUSES)[number];

export interface CaseId {
  /** As its framework names it. */
  name: string;
  /** From 0, among all cases that the test's own command runs. Known only where the cases were chosen by position. */
  position?: number;
}

export interface CaseResult extends CaseId {
  status: CaseStatus;
  seconds: number;
  /** The framework's words on a failure or a skip, or ours on a crash or time-out. */
  message?: string;
  diagnosis?: Diagnosis;
  /** No other case ran before it in its process. */
  first?: boolean;
  /** It passed only when its own framework ran it again. `message` is that of the failure. */
  flaky?: boolean;
}

/** Which cases of a test one process runs. Without a selection it runs them all. */
export type CaseSelection =
  | { kind: 'slice'; slice: Slice }
  /** Exact names, in the order in which the program lists them where that is known. */
  | { kind: 'names'; names: readonly string[] };

/** Why some cases got a process of their own. */
export const PORTION_REASONS = [
  /** The process that should have run them ended first. */
  'resume',
  /** They failed, or failed on a GPU that was then retired. */
  'retry',
  /** Another lane had time for them. */
  'balance',
] as const;

/** Some of the cases that a shard owes for a test, to be run by one process. */
export interface Portion {
  /** Unique among all records, so that a rerun can take over a portion that an earlier run left. */
  id: string;
  reason: (typeof PORTION_REASONS)[number];
  /** Set when its cases are chosen by position. */
  slice?: Slice;
  /** Set when its cases are chosen by name: a file of them, relative to the record's folder. */
  namesFile?: string;
  /** A case file, relative to the record's folder. The cases of the slice that it lists have their result. */
  exceptFile?: string;
  /** How many of its cases have no result yet, if that is known. */
  count?: number;
  /** How many cases it runs again although they have a result, because positions cannot leave them out. */
  repeats?: number;
  /** If it holds any case, there may be more in the slice that it was halved from. */
  openEnded?: boolean;
}

/** The slice that a selection is. Any other counts as the one slice that holds every case. */
export function sliceIn(selection: CaseSelection | undefined): Slice {
  return selection?.kind === 'slice' ? selection.slice : { index: 0, total: 1 };
}
