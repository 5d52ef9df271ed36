// How the shards share the cases of one test: by position, or placed by name, and what each share then costs.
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
  /** The cases are dealt out by name. Otherwise each shard runs a plain slice. */
  placed: boolean;
  /** The estimate of each share, the longest first. */
  seconds: number[];
  /** What each share costs before its first case, with the listing. */
  startupSeconds: number;
  /** Of all cases that are to run. */
  caseSeconds: number;
  cases?: CaseEstimate;
  longest?: TimedCase;
}

/** How one sliced test is shared. */
export interface SlicedTest extends Sharing {
  /** The position of the shard that gets the longest share. The following shards get the following shares. */
  first: number;
}

/** Placing has to save more than this part of a share, since plain slices are easier to reproduce. */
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

/** The one of a sliced test's shares, given longest first, that goes to the shard at this position. */
export function shareAt<T>(shares: readonly T[], { first }: SlicedTest, position: number): T | undefined {
  return shares[(position - first + shares.length) % shares.length];
}

/** The estimate of a test that one process runs. */
export function wholeSeconds(test: Test, { names }: Pick<CaseRules, 'names'>, estimate: Estimate): number {
  const cases = names && estimate.getCaseEstimate?.(test);
  return cases ? cases.startupSeconds + narrowEstimate(cases, names).totalSeconds : estimate(test);
}

/** What `divideCases` will come to: the named cases longest first, and the others to level the shares. */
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

/** Equal for two estimates that place any list of cases alike. */
export function digestPlacement(cases: CaseEstimate | undefined): string {
  const named = [...(cases?.named ?? [])].sort(([a], [b]) => compareText(a, b));
  return hash('sha256', JSON.stringify([cases?.otherSeconds, named]));
}
