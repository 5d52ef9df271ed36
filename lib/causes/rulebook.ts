// Applies a profile's rules and the built-in ones to text.
import { greatest } from '../base/collections.js';
import type { Log } from '../base/inputs.js';
import { detachString } from '../base/pieces.js';
import { withTimeLimit } from '../base/timeLimit.js';
import type { CauseRule } from '../discover/profile/causeKeys.js';
import { type Diagnosis, isGpuFault } from '../model/cause.js';
import { joinPatterns, firstEvidence, lastEvidence } from './evidence.js';
import { rulesInOrder } from './rules/index.js';
import type { Rule } from './rules/rule.js';

interface RankedRule {
  rule: Rule;
  /** The lowest rank wins. */
  rank: number;
}

/** A group of rules. `any` joins their patterns as a pre-filter, which is faster and usually finds nothing. */
interface Topic {
  any: RegExp;
  rules: readonly RankedRule[];
}

export interface Clue extends RankedRule {
  match: RegExpExecArray;
}

/** The time budget for a profile's regexes, which may backtrack. Each search refills it, up to `mostMs`. */
const TIME_BUDGET = { mostMs: 2000, msPerSearch: 5, charactersPerMs: 10_000 };
const SHOWN_AROUND_MATCH = 200;

export class Rulebook {
  private readonly builtIn: readonly Topic[];
  private own: readonly RankedRule[];
  private budgetMs = TIME_BUDGET.mostMs;

  constructor(
    private readonly component: string,
    causes: readonly CauseRule[],
    private readonly log: Pick<Log, 'warn'>,
  ) {
    const compile = ({ matches, fallback, ...rest }: CauseRule): Rule => ({
      ...rest,
      pattern: new RegExp(matches, 'm'),
      explainsTimeout: !fallback,
      isFromProfile: true,
    });
    let rank = 0;
    const topics = rulesInOrder(
      causes.filter(({ fallback }) => !fallback).map(compile),
      causes.filter(({ fallback }) => fallback).map(compile),
    ).map((rules) => rules.map((rule) => ({ rule, rank: rank++ })));
    this.own = topics.flat().filter(({ rule }) => rule.isFromProfile);
    this.builtIn = topics
      .filter((rules) => rules.some(({ rule }) => !rule.isFromProfile))
      .map((rules) => ({
        rules,
        any: joinPatterns(
          rules.map(({ rule }) => rule.pattern),
          'm',
        ),
      }));
  }

  /** For each text, a clue from every rule that matches it. Many short texts are much quicker in one call. */
  search(texts: readonly string[]): Clue[][] {
    if (texts.length === 0) return [];
    const all = texts.join('\n');
    const likely = this.builtIn.flatMap(({ any, rules }) => (any.test(all) ? rules : []));
    const builtIn = searchWith(likely, texts, all);
    if (this.own.length === 0) return builtIn;
    const start = performance.now();
    const own = withTimeLimit(this.budgetMs, () => searchWith(this.own, texts, all));
    const earned = TIME_BUDGET.msPerSearch + all.length / TIME_BUDGET.charactersPerMs;
    this.budgetMs = Math.min(TIME_BUDGET.mostMs, this.budgetMs + earned - (performance.now() - start));
    if (own) return own.map((clues, position) => [...clues, ...(builtIn[position] ?? [])]);
    this.own = [];
    this.log.warn(
      { component: this.component },
      `${this.component}: the "causes" of its profile take too long to match, so only the built-in rules apply from here on`,
    );
    return builtIn;
  }
}

const GPU_FAULT_RULES = rulesInOrder()
  .flat()
  .filter(isGpuFault)
  .map((rule, rank) => ({ rule, rank }));

/** The GPU fault that a skip's message shows, if any. Lack of memory is no fault, but a valid reason to skip. */
export function findGpuFault(words: string): Diagnosis | undefined {
  const [[clue] = []] = searchWith(GPU_FAULT_RULES, [words], words);
  return clue && describeClue(clue);
}

/** After a sticky GPU error or a caught signal, the later cases of the process fail too. */
export function poisonsProcess(diagnosis: Diagnosis): boolean {
  return isGpuFault(diagnosis) || diagnosis.kind === 'signal';
}

function searchWith(rules: readonly RankedRule[], texts: readonly string[], all: string): Clue[][] {
  const found = texts.map((): Clue[] => []);
  for (const { rule, rank } of rules) {
    if (texts.length > 1 && !rule.pattern.test(all)) continue;
    for (const [index, text] of texts.entries()) {
      const match = (rule.last ? lastEvidence : firstEvidence)(rule.pattern, text);
      if (match) found[index]?.push({ rule, rank, match });
    }
  }
  return found;
}

/** Merges the clues of two consecutive texts, keeping one clue for each rule. */
export function joinClues<T extends Clue>(earlier: readonly T[], later: readonly T[]): readonly T[] {
  if (earlier.length === 0 || later.length === 0) return earlier.length === 0 ? later : earlier;
  const byRule = new Map(earlier.map((clue) => [clue.rule, clue]));
  for (const clue of later) if (clue.rule.last || !byRule.has(clue.rule)) byRule.set(clue.rule, clue);
  return [...byRule.values()];
}

export function pickBestClue<T extends Clue>(clues: readonly T[]): T | undefined {
  return greatest(clues, ({ rank }) => -rank);
}

export function isConclusive({ rule }: Clue): boolean {
  return rule.conclusive === true;
}

export function describeClue({ rule, match }: Omit<Clue, 'rank'>): Diagnosis {
  const { kind, summary, advice, isFromProfile } = rule;
  const group = (_: string, number?: string, name = ''): string =>
    (number ? match[Number(number)] : match.groups?.[name]) ?? '';
  const filled = isFromProfile ? summary : summary.replace(/\$(?:(\d)|<(\w+)>)/g, group);
  return { kind, summary: filled, line: extractMatchedLine(match), advice };
}

/** The line on which the match ends, cut to the text near the match. */
function extractMatchedLine({ 0: matched, index, input }: RegExpExecArray): string {
  const start = index + matched.trimEnd().lastIndexOf('\n') + 1;
  const before = input.slice(Math.max(0, start - SHOWN_AROUND_MATCH), start);
  const [after = ''] = input.slice(start, start + 2 * SHOWN_AROUND_MATCH).split('\n', 1);
  const line = (before.slice(before.lastIndexOf('\n') + 1) + after).replace(/\x1b\[[\d;]*m/g, '').trim();
  // Drop pytest's "E" prefix, whose width varies with the indentation of the source.
  return detachString(line.replace(/^E {3,}/, ''));
}
