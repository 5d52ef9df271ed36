// Finds the words that set a group's failures apart from the passes, by sequential covering: the best region first, and
// then the best for the failures that are left.
import { greatest, groupBy, unique } from '../base/collections.js';
import { parseRoutine } from '../frameworks/caseNames.js';
import { type FailureGroup, testsIn } from './groups.js';
import { Bits, type NameIndex, type CaseOrTest, splitWords } from './nameIndex.js';

/** Any two names have something in common, so a smaller group gets no traits. */
export const FEWEST_TO_COMPARE = 3;
/** A word or place explains failures only if the probability of a coincidence is below this. */
export const P_VALUE = 0.001;
/** The most words in a region, and in a list within a trait, so that it reads at a glance. */
export const MOST_WORDS = 3;
/** A stray failure or pass must not hide what all the others share. */
export const NEARLY_ALL = 0.9;
/** The fraction of a region that must be the group's failures, unless it holds nearly all of them. */
const MOSTLY = 0.75;
const MOST_REGIONS = 3;
/** How many names `frequentWords` samples, so that its cost does not grow with the group. */
const SAMPLE_SIZE = 200;

/** A group's cases, or its tests if it has no cases. */
export class Members {
  readonly all: CaseOrTest[];
  readonly frequent: string[];
  readonly routines: Map<string | undefined, CaseOrTest[]>;

  constructor(readonly group: FailureGroup) {
    const { cases } = group;
    this.all = cases.size > 0 ? [...cases.values()].flat() : [...testsIn(group)];
    this.routines = groupBy(cases.size > 0 ? this.all : [], ({ name }) => parseRoutine(name));
    this.frequent = frequentWords(this.all, ({ name }) => name);
  }

  /** The routine that all members test, if there is one. */
  get routine(): string | undefined {
    return this.routines.size === 1 ? [...this.routines.keys()][0] : undefined;
  }

  get routineNames(): string[] {
    return [...this.routines.keys()].filter((routine) => routine !== undefined);
  }

  /** In the order of `all`. */
  positionsIn(index: NameIndex): number[] {
    const { cases } = this.group;
    return cases.size > 0 ? index.positionsOfCases(cases) : index.positionsOfTests(testsIn(this.group));
  }

  bitsIn(index: NameIndex): Bits {
    return new Bits(this.positionsIn(index));
  }
}

/** The words that occur in at least a tenth of the names, judged by an even sample. */
export function frequentWords<T>(all: readonly T[], getName: (item: T) => string): string[] {
  const step = Math.max(1, all.length / SAMPLE_SIZE);
  const sample = Array.from({ length: Math.floor(all.length / step) }, (_, position) =>
    unique(splitWords(getName(all[Math.floor(position * step)] as T))),
  );
  const seen = [...groupBy(sample.flat(), (word) => word)];
  return seen.flatMap(([word, { length }]) => (length * 10 >= sample.length ? word : []));
}

/** `bits` are the index entries whose names have all of `words`. */
interface Region {
  words: string[];
  bits: Bits;
}

/**
 * Finds the regions of `scope` in which the `failures` concentrate. A region holds at most half of the other entries
 * that ran, and consists mostly of these failures. The first region may instead hold nearly all of the failures.
 */
export function findRegions(
  failures: Bits,
  scope: Bits,
  words: readonly string[],
  index: NameIndex,
): Region[] {
  const candidates = words.map((word) => ({ word, bits: index.having(word) }));
  const rest = index.passed.new_union(index.failed).intersection(scope).difference(failures);
  const uncovered = failures.clone();
  const regions: Region[] = [];
  while (regions.length < MOST_REGIONS) {
    const [allFailed, allOthers] = [uncovered.size(), rest.size()];
    const scoreRegion = (region: Region): Region & { failed: number; others: number; score: number } => {
      const failed = uncovered.intersection_size(region.bits);
      const others = rest.intersection_size(region.bits);
      const gain =
        logLikelihood(failed, others) +
        logLikelihood(allFailed - failed, allOthers - others) -
        logLikelihood(allFailed, allOthers);
      // Among many candidates some word fits by luck, so each chosen word costs a penalty.
      const penalty = region.words.length * Math.log(candidates.length + 1);
      const score = (failed * allOthers > others * allFailed ? gain : 0) - penalty;
      return { ...region, failed, others, score };
    };
    let best = scoreRegion({ words: [], bits: scope });
    while (best.words.length < MOST_WORDS) {
      const { words: chosen, bits } = best;
      const narrower = candidates.map((candidate) =>
        scoreRegion({ words: [...chosen, candidate.word], bits: bits.new_intersection(candidate.bits) }),
      );
      const next = greatest(narrower, ({ score }) => score);
      if (!next || next.score <= best.score) break;
      best = next;
    }
    const { failed, others, score } = best;
    const isSignificant = failed >= FEWEST_TO_COMPARE && score >= -Math.log(P_VALUE);
    const explainsFailures = failed >= MOSTLY * (failed + others) || failed >= NEARLY_ALL * failures.size();
    if (!isSignificant || !explainsFailures || others > allOthers / 2) break;
    regions.push(best);
    uncovered.difference(best.bits);
  }
  return regions;
}

/** The binomial log-likelihood of these counts, at the failure rate that fits them best. */
function logLikelihood(failed: number, others: number): number {
  const term = (amount: number): number => (amount > 0 ? amount * Math.log(amount / (failed + others)) : 0);
  return term(failed) + term(others);
}
