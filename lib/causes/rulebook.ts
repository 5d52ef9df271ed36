// Applies a profile's rules and the built-in ones to text.
import { greatest } from '../base/collections.js';
import type { Log } from '../base/inputs.js';
import { within } from '../base/timeLimit.js';
import type { CauseRule } from '../discover/profile/causeKeys.js';
import { type Diagnosis, isGpuFault } from '../model/cause.js';
import { RULES, type Rule } from './rules.js';

export interface Clue {
  rule: Rule;
  /** The lowest counts. */
  rank: number;
  match: RegExpExecArray;
}

/** A profile's rules may take this long at once. They earn their time back as they get through text. */
const ALLOWANCE = { mostMs: 2000, msPerSearch: 5, charactersPerMs: 10_000 };
const SHOWN_AROUND_MATCH = 200;

export class Rulebook {
  private own: readonly Rule[];
  private allowanceMs = ALLOWANCE.mostMs;

  constructor(
    private readonly component: string,
    causes: readonly CauseRule[],
    private readonly log: Pick<Log, 'warn'>,
  ) {
    this.own = causes.map(({ matches, ...rest }) => ({
      ...rest,
      pattern: new RegExp(matches, 'm'),
      explainsTimeout: true,
    }));
  }

  /** For each text, a clue from every rule that matches it. Many short texts are much quicker in one call. */
  search(texts: readonly string[]): Clue[][] {
    const all = texts.join('\n');
    const builtIn = searchWith(RULES, 0, texts, all);
    if (this.own.length === 0) return builtIn;
    const start = performance.now();
    const own = within(this.allowanceMs, () => searchWith(this.own, -this.own.length, texts, all));
    const earned = ALLOWANCE.msPerSearch + all.length / ALLOWANCE.charactersPerMs;
    this.allowanceMs = Math.min(ALLOWANCE.mostMs, this.allowanceMs + earned - (performance.now() - start));
    if (own) return own.map((clues, position) => [...clues, ...(builtIn[position] ?? [])]);
    this.own = [];
    this.log.warn(
      { component: this.component },
      `${this.component}: the "causes" of its profile take too long to match, so only the built-in rules apply from here on`,
    );
    return builtIn;
  }
}

const GPU_FAULTS = RULES.filter(isGpuFault);

/** The fault of a GPU or its driver that the words of a skip show, if any. Too little memory is a reason to skip. */
export function findGpuFault(words: string): Diagnosis | undefined {
  const [[clue] = []] = searchWith(GPU_FAULTS, 0, [words], words);
  return clue && describeClue(clue);
}

/** After an error that stays set on the GPU, or a signal that was caught, later cases of the process fail too. */
export function poisonsProcess(diagnosis: Diagnosis): boolean {
  return isGpuFault(diagnosis) || diagnosis.kind === 'signal';
}

function searchWith(
  rules: readonly Rule[],
  firstRank: number,
  texts: readonly string[],
  all: string,
): Clue[][] {
  const found = texts.map((): Clue[] => []);
  for (const [position, rule] of rules.entries()) {
    if (texts.length > 1 && !rule.pattern.test(all)) continue;
    for (const [index, text] of texts.entries()) {
      const match = rule.last ? lastMatch(rule.pattern, text) : rule.pattern.exec(text);
      if (match) found[index]?.push({ rule, rank: firstRank + position, match });
    }
  }
  return found;
}

function lastMatch(pattern: RegExp, text: string): RegExpExecArray | undefined {
  if (!pattern.test(text)) return undefined;
  const all = new RegExp(pattern, `${pattern.flags}g`);
  // A flood may hold millions of matches.
  for (let reach = 1024; ; reach *= 8) {
    all.lastIndex = Math.max(0, text.length - reach);
    const last = [...text.matchAll(all)].at(-1);
    if (last) return last;
  }
}

/** The clues of two texts, one for each rule. */
export function joinClues<T extends Clue>(earlier: readonly T[], later: readonly T[]): readonly T[] {
  if (earlier.length === 0 || later.length === 0) return earlier.length === 0 ? later : earlier;
  const byRule = new Map(earlier.map((clue) => [clue.rule, clue]));
  for (const clue of later) if (clue.rule.last || !byRule.has(clue.rule)) byRule.set(clue.rule, clue);
  return [...byRule.values()];
}

export function bestOf<T extends Clue>(clues: readonly T[]): T | undefined {
  return greatest(clues, ({ rank }) => -rank);
}

export function isConclusive({ rule }: Clue): boolean {
  return rule.conclusive === true;
}

export function describeClue({ rule, rank, match }: Clue): Diagnosis {
  const { kind, summary, advice } = rule;
  // A profile's summary is plain text.
  const filled =
    rank < 0 ? summary : summary.replace(/\$(\d)/g, (_, group: string) => match[Number(group)] ?? '');
  return { kind, summary: filled, line: lineOf(match), advice };
}

/** The line on which the match ends, without what lies far from the match. */
function lineOf({ 0: matched, index, input }: RegExpExecArray): string {
  const start = index + matched.trimEnd().lastIndexOf('\n') + 1;
  const before = input.slice(Math.max(0, start - SHOWN_AROUND_MATCH), start);
  const [after = ''] = input.slice(start, start + 2 * SHOWN_AROUND_MATCH).split('\n', 1);
  const line = (before.slice(before.lastIndexOf('\n') + 1) + after).replace(/\x1b\[[\d;]*m/g, '').trim();
  // A piece of a string would keep all of that string in memory.
  return Buffer.from(line).toString();
}
