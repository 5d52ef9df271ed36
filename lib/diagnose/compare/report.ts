// A comparison for people and for scripts.
import { ExitCode } from '../../base/errors.js';
import { idOf, displayName } from '../../model/tests.js';
import { OUTCOME_WORDS, describeCounts } from '../../report/wording.js';
import type { Block } from '../../text/document.js';
import { formatDuration } from '../../text/duration.js';
import { listSome } from '../../text/phrases.js';
import { truncate } from '../../text/printable.js';
import { countOutcomes } from '../../verdict/model.js';
import { CATEGORIES, type Category, type Comparison, outcomeOf } from './changes.js';
import type { Pair } from './pairs.js';
import type { Entry, Side } from './sides.js';

const TITLES: Record<Category, string> = {
  newlyFailing: 'Newly failing',
  fixed: 'Fixed',
  stillFailing: 'Still failing',
  newlyDoubtful: 'Newly flaky or suspicious',
  newlySkipped: 'Newly skipped',
  noLongerSkipped: 'No longer skipped',
  added: 'Added',
  removed: 'Removed',
  slower: 'Much slower',
  uncompared: 'Not compared',
};

/** An output block keeps only this many last lines, and the first ones of a problem matter most. */
const MOST_LINES = 30;

export function comparisonBlocks(comparison: Comparison): Block[] {
  const { before, after, shard, tests, differences, problems } = comparison;
  const components = new Set([...before.entries, ...after.entries].map(({ test }) => test.component));
  const label = (pair: Pair): string =>
    `${components.size > 1 ? `${pair.component}: ` : ''}${displayName(pair)}${pair.variant ? ` (${pair.variant})` : ''}`;
  const tables = CATEGORIES.map((category): Block => ({
    kind: 'table',
    title: `${TITLES[category]} (${tests[category].length})`,
    head: ['Test', 'Before', 'After'],
    rows: tests[category].map((pair) => [label(pair), ...cellsOf(pair, category)]),
  }));
  const values = (all: readonly string[]): string => listSome(all, 4) || '(none)';
  return [
    {
      kind: 'list',
      title: shard ? `Comparing only shard ${shard.index}/${shard.total}` : 'Comparing',
      items: [`before: ${describeSide(before)}`, `after: ${describeSide(after)}`],
    },
    {
      kind: 'table',
      title: 'What differed',
      head: ['What', 'Before', 'After'],
      rows: differences.map((difference) => [
        difference.components
          ? `${difference.what} (${listSome(difference.components, 3)})`
          : difference.what,
        values(difference.before),
        values(difference.after),
      ]),
    },
    ...tables,
    ...problemBlocks(problems),
    { kind: 'paragraph', text: conclude(comparison) },
  ];
}

/** The fields are a public contract, so they are spelt out here and not passed through. */
export function comparisonJson(comparison: Comparison): object {
  const { exitCode, shard, tests, unchanged, differences, problems } = comparison;
  const side = (own: Side): object => ({ folder: own.folder, counts: countsOf(own) });
  const result = (entry: Entry | undefined): object | null =>
    entry
      ? { outcome: outcomeOf(entry), seconds: entry.test.seconds, explanation: entry.test.worst.explanation }
      : null;
  const lists = CATEGORIES.map((category): [string, object[]] => [
    category,
    tests[category].map((pair) => ({
      ...idOf(pair),
      variant: pair.variant,
      before: result(pair.before),
      after: result(pair.after),
    })),
  ]);
  return {
    version: 1,
    verdict: verdictOf(comparison),
    ...{ exitCode, shard, before: side(comparison.before), after: side(comparison.after) },
    ...{ problems, differences, ...Object.fromEntries(lists), unchanged },
  };
}

/** An item of a list is one line, so a problem of several, such as an unmet precondition, stands by itself. */
function problemBlocks(problems: readonly string[]): Block[] {
  const long = problems.filter((problem) => problem.includes('\n'));
  return [
    { kind: 'list', title: 'Incomplete', items: problems.filter((problem) => !long.includes(problem)) },
    ...long.map((problem): Block => {
      const lines = problem.split('\n');
      if (lines.length > MOST_LINES)
        lines.splice(
          MOST_LINES - 1,
          Infinity,
          `and ${lines.length - MOST_LINES + 1} more lines, which the JSON has`,
        );
      return { kind: 'output', title: 'Incomplete', text: lines.join('\n') };
    }),
  ];
}

function cellsOf({ before, after }: Pair, category: Category): string[] {
  return [before, after].map((entry) => {
    if (!entry) return category === 'uncompared' ? 'no result' : 'not planned';
    if (category === 'slower') return formatDuration(entry.test.seconds);
    const outcome = outcomeOf(entry);
    const word = outcome === 'missing' ? 'no result' : OUTCOME_WORDS[outcome];
    const { explanation } = entry.test.worst;
    if (entry !== after || explanation === undefined) return word;
    return truncate(explanation.startsWith(word) ? explanation : `${word} (${explanation})`, 200);
  });
}

function countsOf({ entries }: Side): ReturnType<typeof countOutcomes> {
  return countOutcomes(entries.filter(({ owed }) => owed).map((entry) => ({ outcome: outcomeOf(entry) })));
}

function describeSide(side: Side): string {
  return `${side.folder} (${describeCounts(countsOf(side))})`;
}

function verdictOf({ exitCode }: Comparison): string {
  return exitCode === ExitCode.passed ? 'passed' : exitCode === ExitCode.failed ? 'failed' : 'unproven';
}

function conclude(comparison: Comparison): string {
  const { tests, unchanged } = comparison;
  const amounts = CATEGORIES.filter((category) => tests[category].length > 0).map(
    (category) => `${tests[category].length} ${TITLES[category].toLowerCase()}`,
  );
  return `${verdictOf(comparison).toUpperCase()}. ${[...amounts, `${unchanged} unchanged`].join(', ')}.`;
}
