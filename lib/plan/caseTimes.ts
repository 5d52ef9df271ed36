// What the timings say about the cases of one test.
import { sum } from '../base/collections.js';
import type { Program } from '../frameworks/program.js';

/** As in the timings file: the slowest cases by name, and one mean for all others. */
export interface CaseTimes {
  /** From the start of a process to its first case. */
  startupSeconds: number;
  count: number;
  /** The mean of the cases that are not in `named`. */
  otherSeconds: number;
  named: ReadonlyMap<string, number>;
}

export interface CaseEstimate extends CaseTimes {
  /** The sum of all cases, without start-up. */
  totalSeconds: number;
  /** A case that is not in `named` gets `otherSeconds`. */
  caseSeconds: (name: string) => number;
}

export interface TimedCase {
  name: string;
  seconds: number;
}

export function sumCaseSeconds({ count, otherSeconds, named }: CaseTimes): number {
  return sum(named.values(), (seconds) => seconds) + (count - named.size) * otherSeconds;
}

export function estimateCases(times: CaseTimes): CaseEstimate {
  const { startupSeconds, count, otherSeconds, named } = times;
  const caseSeconds = (name: string): number => named.get(name) ?? otherSeconds;
  return { startupSeconds, count, otherSeconds, named, totalSeconds: sumCaseSeconds(times), caseSeconds };
}

/** Adds to each case an equal part of the test's time outside start-up and cases, such as set-up between cases. */
export function spreadOverhead(cases: CaseTimes, testSeconds: number): CaseTimes {
  const overhead = overheadPerCase(cases, testSeconds);
  const named = new Map([...cases.named].map(([name, seconds]) => [name, seconds + overhead]));
  return { ...cases, otherSeconds: cases.otherSeconds + overhead, named };
}

export function overheadPerCase(cases: CaseTimes, testSeconds: number): number {
  return Math.max(0, testSeconds - cases.startupSeconds - sumCaseSeconds(cases)) / (cases.count || 1);
}

/** The estimate for a subset of the test's cases. */
export function narrowEstimate(estimate: CaseEstimate, names: readonly string[]): CaseEstimate {
  const named = new Map<string, number>();
  for (const name of names) if (estimate.named.has(name)) named.set(name, estimate.caseSeconds(name));
  return estimateCases({ ...estimate, count: names.length, named });
}

/** The named cases, the longest first. */
export function longestCases({ named }: CaseTimes): TimedCase[] {
  return [...named].map(([name, seconds]) => ({ name, seconds })).sort((a, b) => b.seconds - a.seconds);
}

/** More names than fit in one argument, so `namesThatFit` needs no longer sample. */
const ENOUGH_NAMES = 100_000;

/** How many processes each of `ways` lists needs, if the program takes only a limited number of names per start. */
export function countStartsByName(
  { count, named }: CaseTimes,
  ways: number,
  { namesThatFit }: Pick<Program, 'namesThatFit'>,
): number {
  const each = Math.ceil(count / ways);
  if (!namesThatFit || each === 0) return 1;
  const known = [...named.keys()];
  const typical = Array.from(
    { length: Math.min(each, ENOUGH_NAMES) },
    (_, at) => known[at % known.length] ?? '',
  );
  return Math.ceil(each / namesThatFit(typical));
}

/** The case time of the slowest of `ways` lists that are balanced by name. */
export function slowestByName(estimate: CaseEstimate, ways: number, longestSeconds: number): number {
  const { totalSeconds, count, named, otherSeconds } = estimate;
  return Math.max(totalSeconds / ways, longestSeconds, count > named.size ? otherSeconds : 0);
}

/** Heavy cases may recur with the period of the slices. Expect this fraction of the worst possible imbalance. */
const PERIODIC_RISK = 0.25;

/**
 * The expected case time of the slowest of `ways` slices. The timings store no positions, so this allows for random
 * imbalance and, if `periodic`, for a parameter grid that puts its heavy cases into the same slice.
 */
export function slowestByPosition(estimate: CaseEstimate, ways: number, periodic = true): number {
  const { totalSeconds, count, otherSeconds, named } = estimate;
  if (ways === 1 || count === 0) return totalSeconds;
  const others = count - named.size;
  const mean = totalSeconds / count;
  const squares =
    sum(named.values(), (seconds) => (seconds - mean) ** 2) + others * (otherSeconds - mean) ** 2;
  // The maximum of n normal values lies about √(2 ln n) standard deviations above their mean. Hosts must agree on the
  // result, and `Math.log`, unlike `Math.sqrt`, may differ between them in the last digit, so it is rounded.
  const byChance = Math.sqrt((2 * Number(Math.log(ways).toFixed(3)) * squares) / ways);

  const each = Math.ceil(count / ways);
  const above = Float64Array.from(named.values())
    .filter((seconds) => seconds > otherSeconds || others === 0)
    .sort()
    .reverse()
    .subarray(0, each);
  const worst = sum(above, (seconds) => seconds) + (each - above.length) * otherSeconds;
  const even = totalSeconds / ways;
  const expected = even + Math.max(byChance, periodic ? PERIODIC_RISK * (worst - even) : 0);
  return Math.max(even, above[0] ?? 0, Math.min(worst, expected));
}
