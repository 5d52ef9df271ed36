// What the failures of one cause have in common, and the others lack. Every claim is an exact count.
import { greatest, groupBy, sum, unique } from '../base/collections.js';
import { routineOf } from '../frameworks/caseNames.js';
import { isFailure } from '../model/status.js';
import type { Execution } from '../record/runRecord.js';
import { count, listSome } from '../text/phrases.js';
import { countsAsFailure } from './failure.js';
import { type FailureGroup, testsIn } from './groups.js';
import { type NameIndex, type Query, wordsOf } from './nameIndex.js';
import { placeOf } from './wording.js';

/** Two names always have something in common. */
export const FEWEST_TO_COMPARE = 3;
const MOST_WORDS = 3;
const SAMPLE = 200;
/** A place explains the failures if they would all fall there by chance less often than this. */
const CHANCE = 0.001;

/** The names of a group's cases, or of its tests if it has no cases. */
export class Members {
  readonly names: string[];
  /** The words that all of them have. */
  readonly common: string[];
  /** Those that a good part of them has. */
  readonly frequent: string[];
  readonly routines: Map<string | undefined, string[]>;
  private readonly sample: string[][];

  constructor(readonly group: FailureGroup) {
    const { cases } = group;
    const named = cases.size > 0 ? [...cases.values()].flat() : [...testsIn(group)];
    this.names = named.map(({ name }) => name);
    this.routines = groupBy(cases.size > 0 ? this.names : [], routineOf);
    const step = Math.max(1, this.names.length / SAMPLE);
    this.sample = Array.from({ length: Math.floor(this.names.length / step) }, (_, position) =>
      unique(wordsOf(this.names[Math.floor(position * step)] ?? '')),
    );
    const seen = [...groupBy(this.sample.flat(), (word) => word)];
    this.frequent = seen.flatMap(([word, { length }]) => (length * 10 >= this.sample.length ? word : []));
    this.common = seen.flatMap(([word, { length }]) => (length === this.sample.length ? word : []));
    for (const name of step > 1 && this.common.length > 0 ? this.names : []) {
      const words = wordsOf(name);
      this.common = this.common.filter((word) => words.includes(word));
    }
  }

  /** The one that they all test, if any. */
  get routine(): string | undefined {
    return this.routines.size === 1 ? [...this.routines.keys()][0] : undefined;
  }

  /** All that an index has to know. */
  get words(): string[] {
    return [...this.frequent, ...[...this.routines.keys()].filter((routine) => routine !== undefined)];
  }

  /** A few of these words, of which every member has one, with the number that has each. */
  coverWith(words: readonly string[]): Map<string, number> | undefined {
    const cover = new Map<string, number>();
    for (let left = this.sample; left.length > 0;) {
      const best = greatest(words, (word) => sum(left, (own) => Number(own.includes(word))));
      if (best === undefined || cover.has(best) || cover.size === MOST_WORDS) return undefined;
      cover.set(best, 0);
      left = left.filter((own) => !own.includes(best));
    }
    for (const name of this.names) {
      const own = unique(wordsOf(name)).filter((word) => cover.has(word));
      if (own.length === 0) return undefined;
      for (const word of own) cover.set(word, (cover.get(word) ?? 0) + 1);
    }
    return cover;
  }
}

export function sharedWords({ common }: Members, { universal }: NameIndex): string[] {
  return common.filter((word) => !universal?.includes(word));
}

/** The fewest of their common words that tell them from the others. Each at least halves the passes. */
export function tellingWords({ common }: Members, index: NameIndex, anyOf?: Query['anyOf']): string[] {
  const words: string[] = [];
  const costOf = (more: readonly string[]): number => {
    const { passed, failed } = index.count({ words: [...words, ...more], anyOf });
    // Other failures only break a tie: they may hide this cause.
    return passed + failed / (failed + 1);
  };
  while (words.length < MOST_WORDS) {
    const best = greatest(common, (word) => -costOf([word]));
    const before = Math.floor(costOf([]));
    if (best === undefined || before === 0 || Math.floor(costOf([best])) > before / 2) break;
    words.push(best);
  }
  return common.filter((word) => words.includes(word));
}

/** A line for each thing that they share. */
export function describeTraits(members: Members, index: NameIndex): string[] {
  const size = members.names.length;
  if (size < FEWEST_TO_COMPARE) return [];
  const shared = sharedWords(members, index);
  const words = index.isWhole ? wordsToName(members, index, shared) : shared.slice(0, MOST_WORDS);
  return [
    index.isWhole
      ? describeNames(members, index, words)
      : words.length > 0 && `all ${size} have ${listWords(words)}`,
    describeParameters(members.group),
    index.isWhole && describePlace(members, index, words),
  ].filter((line) => typeof line === 'string');
}

/** The routine is named even if it has most of the passes: it is what sets this group apart from its siblings. */
function wordsToName(members: Members, index: NameIndex, shared: readonly string[]): string[] {
  const words = tellingWords(members, index);
  return shared.filter((word) => word === members.routine || words.includes(word));
}

function describeNames(members: Members, index: NameIndex, words: readonly string[]): string | undefined {
  const { names, frequent, common, routines, group } = members;
  const size = names.length;
  const ratio = (own: readonly string[], amount: number): string => {
    const { passed, failed } = index.count({ words: own });
    const [first, ...others] = own;
    return `${first ?? ''}${others.length > 0 ? ` with ${listWords(others)}` : ''}: ${amount} of ${passed + failed}`;
  };
  const { passed, failed } = index.count({ words });
  if (passed === 0 && words.length > 0) return ratio(words, size);
  if (passed === 0 && failed === size) return `no ${group.cases.size > 0 ? 'case' : 'test'} passes`;

  const neverPass = frequent.filter(
    (word) => passed > 0 && !common.includes(word) && index.count({ words: [...words, word] }).passed === 0,
  );
  const cover = members.coverWith(neverPass);
  if (cover && Math.min(...cover.values()) >= FEWEST_TO_COMPARE)
    return [...cover].map(([word, amount]) => ratio([...words, word], amount)).join('; ');
  if (words.length > 0) {
    const pass = passed === 1 ? 'passes' : 'pass';
    // The headline has named the routine.
    if (words.join() === members.routine) return `${count(passed, 'other case')} of ${words.join()} ${pass}`;
    const others = `${count(passed, 'other')} with ${words.length > 1 ? 'these' : words.join()}`;
    return `all ${size} have ${listWords(words)}; ${others} ${pass}`;
  }
  if (routines.size < 2 || routines.has(undefined)) return undefined;
  const largest = [...routines].sort(([, a], [, b]) => b.length - a.length);
  return listSome(
    largest.map(([routine = '', { length }]) => ratio([routine], length)),
    MOST_WORDS,
  );
}

/** GoogleTest prints the parameter only of a case that fails, so this says nothing about the passes. */
function describeParameters({ cases }: FailureGroup): string | undefined {
  let pattern: string[] | undefined;
  let size = 0;
  for (const own of cases.values()) {
    for (const { parameter } of own) {
      // The values are at the odd positions.
      const pieces = parameter?.split(/([\w.+-]+)/);
      if (!pieces || pieces.length !== (pattern ?? pieces).length) return undefined;
      pattern = pieces.map((piece, position) => (piece === (pattern?.[position] ?? piece) ? piece : '*'));
      size++;
    }
  }
  const saysAnything = pattern?.some((piece, position) => position % 2 === 1 && piece !== '*');
  return saysAnything ? `all ${size} have the parameter ${pattern?.join('') ?? ''}` : undefined;
}

function describePlace(
  { names, group }: Members,
  index: NameIndex,
  words: readonly string[],
): string | undefined {
  const { execution } = group.example;
  const all = index.count({ words });
  const hostOf = ({ record }: Execution): string => record.header.host;
  for (const nameOf of execution ? [placeOf, hostOf] : []) {
    const place = nameOf(execution as Execution);
    const here = index.count({ words, place });
    const share = (here.passed + here.failed) / (all.passed + all.failed);
    if (all.passed === here.passed || share ** names.length > CHANCE) continue;
    if (failingRuns(group, names).every((run) => nameOf(run) === place))
      return `all ${names.length} failed on ${place}; elsewhere ${all.passed - here.passed} like them pass`;
  }
  return undefined;
}

/** With earlier attempts, since a retry goes to another GPU. */
function failingRuns(group: FailureGroup, names: readonly string[]): Execution[] {
  const own = new Set(names);
  return [...testsIn(group)]
    .flatMap(({ parts }) => parts.flatMap(({ executions }) => executions.filter(countsAsFailure)))
    .filter(
      ({ caseResults }) =>
        group.cases.size === 0 || caseResults?.some(({ name, status }) => isFailure(status) && own.has(name)),
    );
}

function listWords(words: readonly string[]): string {
  return words.length > 1 ? `${words.slice(0, -1).join(', ')} and ${words.at(-1) ?? ''}` : words.join();
}
