// Decides whether the shards get a test's cases as slices or as placed cases, and estimates each share.
import { hash } from 'node:crypto';
import type { Program } from '../frameworks/program.js';
import type { Test } from '../model/tests.js';
import { compareText } from '../text/order.js';
import {
  type CaseEstimate,
  type TimedCase,
  narrowEstimate,
  longestCases,
  countStartsByName,
  slowestByName,
  slowestByPosition,
} from './caseTimes.js';
import type { Estimate } from './timings.js';

/** What the planner may do with the cases of one test. */
export interface CaseRules extends Pick<
  Program,
  'takesSlices' | 'takesNames' | 'namesThatFit' | 'hasDriver'
> {
  /** Set if only these cases are to run. */
  names?: readonly string[];
}

export interface Sharing {
  /** The shares are placed cases. Otherwise each shard runs a plain slice. */
  placed: boolean;
  /** The estimate of each share, the longest first. */
  seconds: number[];
  /** The time of each share before its first case. For placed cases it includes the listing and further starts. */
  startupSeconds: number;
  /** The sum of all cases that are to run. */
  caseSeconds: number;
  cases?: CaseEstimate;
  longest?: TimedCase;
}

/** A test whose cases are divided over all shards, as slices or as placed cases. */
export interface SlicedTest extends Sharing {
  /** The 0-based shard that gets the longest share. The next shards get the next shares, wrapping round. */
  first: number;
}

/** Placing must be faster than slices by more than this factor, since slices are easier to reproduce. */
const WORTH_PLACING = 1.01;

export function shareCases(test: Test, rules: CaseRules, total: number, estimate: Estimate): Sharing {
  const whole = estimate.getCaseEstimate?.(test);
  const needsNames = total > 1 && (!rules.takesSlices || rules.names !== undefined);
  const evenly = (seconds: number): number[] => Array.from({ length: total }, () => seconds);
  if (!whole) {
    const caseSeconds = estimate(test);
    return { placed: needsNames, seconds: evenly(caseSeconds / total), startupSeconds: 0, caseSeconds };
  }

  const cases = rules.names ? narrowEstimate(whole, rules.names) : whole;
  const heaviest = longestCases(cases);
  const moreStarts = (rules.names ? 0 : 1) + countStartsByName(cases, total, rules) - 1;
  const costOfNames = moreStarts * cases.startupSeconds;
  const byPosition = slowestByPosition(cases, total);
  const byName = costOfNames + slowestByName(cases, total, heaviest[0]?.seconds ?? 0);
  const isWorthPlacing = (cases.startupSeconds + byName) * WORTH_PLACING < cases.startupSeconds + byPosition;
  const placed = needsNames || (total > 1 && rules.takesNames && !rules.hasDriver && isWorthPlacing);
  const startupSeconds = cases.startupSeconds + (placed ? costOfNames : 0);
  const loads = placed ? placedLoads(cases, heaviest, total) : evenly(byPosition);
  const seconds = loads.map((load) => startupSeconds + load);
  return { placed, seconds, startupSeconds, caseSeconds: cases.totalSeconds, cases, longest: heaviest[0] };
}

/** The share of the shard at this 0-based position. `shares` are sorted longest first. */
export function shareAt<T>(shares: readonly T[], { first }: SlicedTest, position: number): T | undefined {
  return shares[(position - first + shares.length) % shares.length];
}

/** The estimate of a test that one process runs. */
export function undividedSeconds(
  test: Test,
  { names }: Pick<CaseRules, 'names'>,
  estimate: Estimate,
): number {
  const cases = names && estimate.getCaseEstimate?.(test);
  return cases ? cases.startupSeconds + narrowEstimate(cases, names).totalSeconds : estimate(test);
}

/** Predicts the loads of `divideCases`: the named cases go longest first, and the others even out the shares. */
function placedLoads(cases: CaseEstimate, heaviest: readonly TimedCase[], total: number): number[] {
  const loads = new Float64Array(total);
  for (const { seconds } of heaviest) {
    const least = loads.reduce((a, b) => Math.min(a, b));
    loads[loads.indexOf(least)] = least + seconds;
  }
  let [left, ways] = [cases.totalSeconds, total];
  return [...loads.sort().reverse()].map((load) => {
    const levelled = Math.max(load, left / ways--);
    left -= levelled;
    return levelled;
  });
}

/** Two estimates with the same digest place any list of cases in the same way. */
export function digestPlacement(cases: CaseEstimate | undefined): string {
  const named = [...(cases?.named ?? [])].sort(([a], [b]) => compareText(a, b));
  return hash('sha256', JSON.stringify([cases?.otherSeconds, named]));
}
