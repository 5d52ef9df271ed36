// Traits: what the failures of one cause have in common and the passes lack. Every claim is an exact count.
import { unique } from '../base/collections.js';
import { isGpuFault } from '../model/cause.js';
import { isFailure } from '../model/status.js';
import type { Execution } from '../record/runRecord.js';
import { count, listSome } from '../text/phrases.js';
import { shortenName } from '../text/printable.js';
import { countsAsFailure } from './failure.js';
import { type FailureGroup, testsIn } from './groups.js';
import { type Bits, type NameIndex, type CaseOrTest, splitWords } from './nameIndex.js';
import { P_VALUE, FEWEST_TO_COMPARE, MOST_WORDS, type Members, NEARLY_ALL, findRegions } from './regions.js';
import { describeWhereRun } from './wording.js';

const LONGEST_NAME = 120;

export interface Traits {
  /** What sets its failures apart from the passes, a line for each. */
  traits: string[];
  /** The words that all its cases' names have, except those that every case of the same tests has. */
  shared: string[];
  /** It failed on one GPU only, so its command has to run there. */
  isOfOneGpu: boolean;
}

/** `typical` is a member that the traits are true of. */
export function findTraits(members: Members, index: NameIndex): Traits & { typical?: CaseOrTest } {
  const { all, frequent, group } = members;
  const failures = members.bitsIn(index);
  const tests = [...testsIn(group)];
  const others = index.within(tests);
  const common = frequent.filter((word) => {
    const having = index.having(word);
    return failures.difference_size(having) === 0 && others.difference_size(having) > 0;
  });
  const shared = group.cases.size > 0 ? common : [];
  if (all.length < FEWEST_TO_COMPARE || !isFailure(group.example.outcome))
    return { shared, traits: [], isOfOneGpu: false };

  const isIndexComplete = !tests.some((test) => index.incomplete.has(test));
  const { lines, bits, typical }: Pick<NameTraits, 'lines'> & Partial<NameTraits> = isIndexComplete
    ? findNameTraits(members, failures, index)
    : {
        lines: common.length > 0 ? [`all ${all.length} have ${listWords(common.slice(0, MOST_WORDS))}`] : [],
      };
  const place = bits && findPlaceTrait(members, index, bits);
  const traits = [...lines, describeParameters(group), place?.line];
  return {
    shared,
    traits: traits.filter((line) => line !== undefined),
    isOfOneGpu: place?.isGpu ?? false,
    typical,
  };
}

interface NameTraits {
  lines: string[];
  /** The members, and the entries with similar names that they are compared with. */
  bits: Bits;
  typical?: CaseOrTest;
}

function findNameTraits(members: Members, failures: Bits, index: NameIndex): NameTraits {
  const { all, frequent, routine, routines, group } = members;
  const base = routine === undefined ? [] : [routine];
  const scope = index.having(...base);
  const positions = members.positionsIn(index);
  const isIn = (bits: Bits, at: number): boolean => bits.has(positions[at] ?? Infinity);
  const passesIn = (bits: Bits): number => index.passed.intersection_size(bits);
  const inOrder = (words: readonly string[]): string[] => {
    const bits = index.having(...words);
    const exampleWords = splitWords(all.find((_, at) => isIn(bits, at))?.name ?? '');
    return words.toSorted((a, b) => exampleWords.indexOf(a) - exampleWords.indexOf(b));
  };
  const ratio = ([first = '', ...more]: readonly string[], amount?: number): string => {
    const bits = index.having(first, ...more);
    const whole = passesIn(bits) + index.failed.intersection_size(bits);
    return `${first}${more.length > 0 ? ` with ${listWords(more)}` : ''}: ${amount ?? failures.intersection_size(bits)} of ${whole}`;
  };

  // First choice: several regions, or one with a few strays, that cover nearly all members.
  const regions = findRegions(failures, scope, frequent, index);
  const strays = all.filter((_, at) => !regions.some(({ bits }) => isIn(bits, at)));
  const [main] = regions;
  if (main && (regions.length > 1 || strays.length > 0) && strays.length <= (1 - NEARLY_ALL) * all.length) {
    const typical = all.find((_, at) => isIn(main.bits, at));
    const [stray] = strays;
    const lines = [regions.map(({ words }) => ratio(inOrder([...base, ...words]))).join('; ')];
    const lead = strays.length > 1 ? `and ${strays.length} others, such as` : 'and 1 other:';
    if (stray) lines.push(`${lead} ${shortenName(stray.name, typical?.name, LONGEST_NAME)}`);
    return { lines, bits: scope, typical };
  }

  // Otherwise, describe the members by words that all of them have.
  const common = frequent.filter((word) => failures.difference_size(index.having(word)) === 0);
  const [commonRegion] = findRegions(failures, scope, common, index);
  const words = inOrder([...base, ...(commonRegion?.words ?? [])]);
  const bits = index.having(...words);
  const passed = passesIn(bits);
  const asResult = (line?: string): NameTraits => ({ lines: line === undefined ? [] : [line], bits });
  if (passed === 0 && words.length > 0) return asResult(ratio(words));
  if (passed === 0 && all.length >= NEARLY_ALL * index.failed.size() && index.incomplete.size === 0)
    return asResult(
      group.cases.size > 0
        ? `no case of ${listSome(unique([...group.cases.keys()].map(({ component }) => component)), MOST_WORDS)} passes`
        : 'no test passes',
    );
  const pass = passed === 1 ? 'passes' : 'pass';
  if (words.length > base.length) {
    // Adding one word at a time may give a few sets that cover all members and hold no pass.
    const neverPass = frequent.filter((word) => {
      const both = index.having(...words, word);
      return passesIn(both) === 0 && failures.intersection_size(both) >= FEWEST_TO_COMPARE;
    });
    const left = failures.clone();
    for (const word of neverPass) left.difference(index.having(word));
    if (left.isEmpty() && neverPass.length <= MOST_WORDS)
      return asResult(neverPass.map((word) => ratio([...words, word])).join('; '));
    const others = `${count(passed, 'other')} with ${words.length > 1 ? 'these' : words.join()}`;
    return asResult(`all ${all.length} have ${listWords(words)}; ${others} ${pass}`);
  }
  // The headline has named the routine.
  if (routine !== undefined) return asResult(`${count(passed, 'other case')} of ${routine} ${pass}`);
  if (routines.size < 2 || routines.has(undefined)) return asResult();
  const largest = [...routines].sort(([, a], [, b]) => b.length - a.length);
  const ratios = largest.map(([name = '', { length }]) => ratio([name], length));
  return asResult(listSome(ratios, MOST_WORDS));
}

/** The common part of the parameters. GoogleTest prints them only for failed cases, so passes may share it too. */
function describeParameters({ cases }: FailureGroup): string | undefined {
  let pattern: string[] | undefined;
  let size = 0;
  for (const results of cases.values()) {
    for (const { parameter } of results) {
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

/** Says so if all members failed on one GPU or host, while similar cases or tests passed elsewhere. */
function findPlaceTrait(
  { all, group }: Members,
  index: NameIndex,
  alike: Bits,
): { line: string; isGpu: boolean } | undefined {
  const { execution, diagnosis } = group.example;
  if (!execution) return undefined;
  const ran = index.passed.new_union(index.failed).intersection(alike);
  const getHost = ({ record }: Execution): string => record.header.host;
  for (const getPlace of [describeWhereRun, getHost]) {
    const place = getPlace(execution);
    const isGpu = getPlace === describeWhereRun && execution.gpus.length > 0;
    const elsewhere = ran.new_difference(index.at(place));
    const passes = elsewhere.intersection_size(index.passed);
    // A GPU fault is reported even if it could be chance. Restarts are limited, so a sick GPU gives only a few
    // failures, and it is the first suspect anyway.
    const couldBeChance = (1 - elsewhere.size() / ran.size()) ** all.length > P_VALUE;
    if (passes === 0 || (couldBeChance && !(isGpu && isGpuFault(diagnosis)))) continue;
    if (listFailingExecutions(group, all).every((failed) => getPlace(failed) === place))
      return { line: `all ${all.length} failed on ${place}; elsewhere ${passes} like them pass`, isGpu };
  }
  return undefined;
}

/** The executions in which members failed. Earlier attempts are included, since a retry goes to another GPU. */
function listFailingExecutions(group: FailureGroup, members: readonly CaseOrTest[]): Execution[] {
  const names = new Set(members.map(({ name }) => name));
  return [...testsIn(group)]
    .flatMap(({ parts }) => parts.flatMap(({ executions }) => executions.filter(countsAsFailure)))
    .filter(
      ({ caseResults }) =>
        group.cases.size === 0 ||
        caseResults?.some(({ name, status }) => isFailure(status) && names.has(name)),
    );
}

export function listWords(words: readonly string[]): string {
  return words.length > 1 ? `${words.slice(0, -1).join(', ')} and ${words.at(-1) ?? ''}` : words.join();
}
