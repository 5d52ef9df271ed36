// The cases inside one test. They are learnt while it runs, so they are no part of its identity.
import { basename } from 'node:path';
import { greatestCommonDivisor } from '../base/collections.js';
import { limits } from '../base/limits.js';
import type { Diagnosis } from './cause.js';
import { isFailure } from './status.js';
import { type Slice, splitSlice } from './tests.js';

/** How many cases one execution ran, and how they ended. */
export interface CaseCounts {
  ran: number;
  passed: number;
  skipped: number;
  failed: number;
}

export function noCases(): CaseCounts {
  return { ran: 0, passed: 0, skipped: 0, failed: 0 };
}

export function countCase(cases: CaseCounts, status: CaseStatus): void {
  cases.ran++;
  cases[status === 'passed' || status === 'skipped' ? status : 'failed']++;
}

export function allSkipped(cases: CaseCounts | undefined): boolean {
  return cases !== undefined && cases.ran > 0 && cases.skipped === cases.ran;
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
  /** The framework's failure or skip message, or our own for a crash or time-out. */
  message?: string;
  /** A skipped case has a diagnosis only if its message shows a GPU fault. The skip then does not count as a result. */
  diagnosis?: Diagnosis;
  /** The parameter's value as the framework prints it, for a failed case whose name has only the parameter's index. */
  parameter?: string;
  /** No other case ran before it in its process. */
  first?: boolean;
  /** It passed only on the framework's own retry. `message` is from the failed try. */
  flaky?: boolean;
}

/** Whether the case failed, was flaky or skipped for a GPU fault. The ledger tracks such cases by name. */
export function isTroubled({ status, diagnosis, flaky }: CaseResult): boolean {
  return isFailure(status) || (status === 'skipped' ? diagnosis !== undefined : flaky === true);
}

/** Which cases of a test one process runs. Without a selection it runs them all. */
export type CaseSelection =
  | { kind: 'slice'; slice: Slice }
  /** Exact names, in the order in which the program lists them where that is known. */
  | { kind: 'names'; names: readonly string[] };

/** Why some cases got a process of their own. */
export const PORTION_REASONS = [
  /** The test is divided between lanes. */
  'balance',
  /** The process that should have run the cases ended before reaching them. */
  'resume',
  /** The cases failed, or their results did not count. */
  'retry',
  /** The cases passed only provisionally. */
  'confirm',
] as const;

/** The cases of a shard's share that one process runs. An execution without a portion runs the whole share. */
export interface Portion {
  reason: (typeof PORTION_REASONS)[number];
  /** Set when its cases are chosen by position. */
  slice?: Slice;
  /** Set when its cases are chosen by name. The file is named after its content. */
  namesFile?: string;
  /** How many of its cases had no result when it was formed, if that is known. */
  count?: number;
}

/** Portions with the same slice or list of names have the same key, even across records. */
export function portionKey(portion: Portion | undefined): string {
  if (portion?.namesFile !== undefined) return basename(portion.namesFile);
  return portion?.slice ? `${portion.slice.index}/${portion.slice.total}` : '';
}

/** How a process ended, apart from the results of its cases. Unless it is `clean`, its passes are provisional. */
export const PROCESS_ENDS = [
  /** It got through its tear-downs and exit handlers, and nothing but cases failed. */
  'clean',
  /** It failed in a way that no case explains. Only a pass of the same set of cases mends that. */
  'failed',
  /** It was stopped, or it died or hung in a case that is blamed for that. */
  'cut',
  /** Cases failed, and the exit code cannot rule out a further failure outside them. */
  'unknown',
] as const;
export type ProcessEnd = (typeof PROCESS_ENDS)[number];

/** The slice that holds only the case at this position. */
export function onlyPosition(index: number): CaseSelection {
  return { kind: 'slice', slice: { index, total: limits.int32 } };
}

/** Halves `slice` repeatedly, to get slices that cover every `wanted` position and no `avoided` one. */
export function slicesWithout(slice: Slice, wanted: readonly number[], avoided: readonly number[]): Slice[] {
  const isInside = (position: number): boolean => position % slice.total === slice.index;
  const [inside, obstacles] = [wanted.filter(isInside), avoided.filter(isInside)];
  if (inside.length > 0 && obstacles.length === 0) return [slice];
  if (new Set(inside).size < 2) return inside.slice(0, 1).map((index) => ({ index, total: limits.int32 }));
  return splitSlice(slice, 2).flatMap((half) => slicesWithout(half, inside, obstacles));
}

/** The selection's slice, or the slice of all cases for any other selection. */
export function selectedSlice(selection: CaseSelection | undefined): Slice {
  return selection?.kind === 'slice' ? selection.slice : { index: 0, total: 1 };
}

/** The positions of `names` in the listing, and the greatest common divisor of their distances. */
export function findCasePositions(
  listed: readonly string[],
  names: readonly string[],
): { positions: number[]; stride: number } {
  const wanted = new Set(names);
  const positions = [...listed.keys()].filter((position) => wanted.has(listed[position] ?? ''));
  const [first = 0] = positions;
  const stride = positions.reduce((step, position) => greatestCommonDivisor(step, position - first), 0);
  return { positions, stride: stride || 1 };
}
