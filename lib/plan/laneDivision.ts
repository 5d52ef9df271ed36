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
  /** Of the whole test. Undefined if the timings do not know its cases. */
  estimate: CaseEstimate | undefined;
  /** The cases that this shard owes. */
  share: CaseSelection | undefined;
  lanes: number;
  program: Pick<Program, 'takesNames' | 'takesSlices' | 'namesThatFit' | 'hasDriver'>;
  /** The estimate of all else that the shard's lanes have to run. */
  otherSeconds?: number;
}

interface LaneDivision {
  /** By `name`, the cases have to be listed first, unless the share names them. */
  by: 'position' | 'name';
  /** With 1 the share runs as it is. By position there may be more processes than lanes. */
  processes: number;
}

/** A plan with fewer processes, or without a listing, is preferred unless it is slower by more than this. */
const TOLERATED_SLOWDOWN = 1.02;

/** Grids of parameters repeat after a product of small numbers, so they rarely fall into step with these. */
const PRIMES = [7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61];

/** A lane or two stand idle for a prime number of slices, as long as that costs at most a quarter more time. */
function primeNear(lanes: number): number {
  return PRIMES.findLast((prime) => prime <= lanes && lanes <= 1.25 * prime) ?? lanes;
}

export function chooseLaneDivision(input: LaneDivisionInput): LaneDivision {
  const { estimate: whole, share, lanes, program, otherSeconds = 0 } = input;
  const names = share?.kind === 'names' ? share.names : undefined;
  const byPosition = program.takesSlices && !names;
  // Names go round a driver, which is not done just to save time.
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
    // Beside other work the lanes do not end together, and the longer its processes are, the less so.
    return Math.max(waitSeconds + own, load + Math.min(own, otherSeconds / lanes) / 2);
  };

  // In the order of preference.
  const options = [{ division: undivided, seconds: estimateFinish(1, caseSeconds) }];
  const counts = Array.from({ length: lanes - 1 }, (_, index) => index + 2);
  // Without names, all that can be done about uneven cases is to choose the number of slices well.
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
