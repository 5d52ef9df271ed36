// How to start one test on the lanes of a shard: in how many processes, and whether by position or by name.
import { greatest } from '../base/collections.js';
import type { Program } from '../frameworks/program.js';
import type { CaseSelection } from '../model/cases.js';
import {
  type CaseEstimate,
  narrowEstimate,
  longestCases,
  countStartsByName,
  slowestByName,
  slowestByPosition,
} from './caseTimes.js';

interface LaneDivisionInput {
  /** For the whole test. Undefined if the timings do not know its cases. */
  estimate: CaseEstimate | undefined;
  /** The cases that this shard owes. */
  share: CaseSelection | undefined;
  lanes: number;
  program: Pick<Program, 'takesNames' | 'takesSlices' | 'namesThatFit' | 'hasDriver'>;
  /** The estimated time of all other work on the shard's lanes. */
  otherSeconds?: number;
}

interface LaneDivision {
  /** By `name`, the cases have to be listed first, unless the share names them. */
  by: 'position' | 'name';
  /** 1 leaves the share undivided. By position there may be more processes than lanes. */
  processes: number;
}

/** A division with fewer processes, or without a listing, is preferred unless it is slower by more than this factor. */
const TOLERATED_SLOWDOWN = 1.02;

/** A parameter grid's period is a product of small numbers, so these slice counts rarely share a factor with it. */
const PRIMES = [7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61];

/** Rounds down to one of `PRIMES`, leaving lanes idle, if that costs at most 25% more time. */
function primeNear(lanes: number): number {
  return PRIMES.findLast((prime) => prime <= lanes && lanes <= 1.25 * prime) ?? lanes;
}

export function chooseLaneDivision(input: LaneDivisionInput): LaneDivision {
  const { estimate: whole, share, lanes, program, otherSeconds = 0 } = input;
  const names = share?.kind === 'names' ? share.names : undefined;
  const byPosition = program.takesSlices && !names;
  // Selecting by name bypasses the driver, which is not worth doing just to save time.
  const byName = program.takesNames && (!program.hasDriver || names !== undefined);
  const undivided: LaneDivision = { by: names ? 'name' : 'position', processes: 1 };
  if (lanes < 2 || !(byPosition || byName)) return undivided;
  if (!whole) {
    if (byPosition) return { by: 'position', processes: primeNear(lanes) };
    return { by: 'name', processes: Math.min(lanes, names?.length ?? lanes) || 1 };
  }

  const estimate = names ? narrowEstimate(whole, names) : whole;
  const { startupSeconds } = estimate;
  const shards = share?.kind === 'slice' ? share.slice.total : 1;
  const caseSeconds = estimate.totalSeconds / shards;
  const longest = longestCases(estimate)[0]?.seconds ?? 0;
  /** When the shard would end, given the case time of the slowest process. */
  const estimateFinish = (processes: number, slowest: number, waitSeconds = 0): number => {
    const turns = Math.ceil(processes / lanes);
    const own = turns * startupSeconds + slowest + ((turns - 1) * caseSeconds) / processes;
    const load = (otherSeconds + caseSeconds + processes * startupSeconds + waitSeconds) / lanes;
    // With other work the lanes finish at different times, and longer processes widen that spread.
    return Math.max(waitSeconds + own, load + Math.min(own, otherSeconds / lanes) / 2);
  };

  // In the order of preference.
  const options = [{ division: undivided, seconds: estimateFinish(1, caseSeconds) }];
  const counts = Array.from({ length: lanes - 1 }, (_, index) => index + 2);
  // Where division by name is impossible or needs restarts, a prime slice count is the remedy for uneven cases.
  const primes = byName && countStartsByName(estimate, shards * lanes, program) === 1 ? [] : PRIMES;
  for (const processes of byPosition ? [...counts, ...primes.filter((prime) => prime > lanes)] : []) {
    const slowest = slowestByPosition(estimate, shards * processes, !primes.includes(processes));
    options.push({ division: { by: 'position', processes }, seconds: estimateFinish(processes, slowest) });
  }
  for (const processes of byName ? counts : []) {
    const slowest = slowestByName(estimate, shards * processes, longest);
    const restarts = (countStartsByName(estimate, shards * processes, program) - 1) * startupSeconds;
    const seconds = estimateFinish(processes, slowest + restarts, names ? 0 : startupSeconds);
    options.push({ division: { by: 'name', processes }, seconds });
  }
  const best = greatest(options, ({ seconds }) => -seconds)?.seconds ?? 0;
  return options.find(({ seconds }) => seconds <= best * TOLERATED_SLOWDOWN)?.division ?? undivided;
}
