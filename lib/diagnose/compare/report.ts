// The report of `compare`, as blocks for text or Markdown, and as JSON.
import { toVerdict } from '../../base/errors.js';
import { toTestId, displayName } from '../../model/tests.js';
import { recordedBuild } from '../../record/build.js';
import { OUTCOME_WORDS, describeCounts, isVague } from '../../report/wording.js';
import type { Block } from '../../text/document.js';
import { formatDuration, formatCaseTime } from '../../text/duration.js';
import { count, listSome } from '../../text/phrases.js';
import { truncate } from '../../text/printable.js';
import { countOutcomes } from '../../verdict/model.js';
import { describeBuild, describeCommits } from '../history/wording.js';
import type { CaseChange } from './cases.js';
import { CATEGORIES, type ChangeCategory } from './categories.js';
import { type Comparison, comparedOutcome } from './changes.js';
import type { Pair } from './pairs.js';
import type { ComparedTest, Side } from './sides.js';

const TITLES: Record<ChangeCategory, string> = {
  newlyFailing: 'Newly failing',
  fixed: 'Fixed',
  stillFailing: 'Still failing',
  newlyExpected: 'Newly failing as expected',
  newlyDoubtful: 'Newly flaky or suspicious',
  newlySkipped: 'Newly skipped',
  noLongerSkipped: 'No longer skipped',
  added: 'Added',
  removed: 'Removed',
  slower: 'Much slower',
  uncompared: 'Not compared',
};

/** An output block shows only its last 30 lines. A problem's first lines matter most, so it is cut to fit first. */
const MOST_LINES = 30;
/** One change can break thousands of cases. */
const MOST_CASES = 20;

export function comparisonBlocks(comparison: Comparison): Block[] {
  const { before, after, shard, tests, cases, differences, commits, problems } = comparison;
  const components = new Set([...before.entries, ...after.entries].map(({ test }) => test.component));
  const label = (pair: Pair): string =>
    `${components.size > 1 ? `${pair.component}: ` : ''}${displayName(pair)}${pair.variant ? ` (${pair.variant})` : ''}`;
  const testTable = (category: ChangeCategory): Block => ({
    kind: 'table',
    title: `${TITLES[category]} (${tests[category].length})`,
    head: ['Test', 'Before', 'After'],
    rows: tests[category].map((pair) => [label(pair), ...testCells(pair, category)]),
  });
  const caseTable = (category: ChangeCategory): Block => {
    const amount = cases[category].length;
    return {
      kind: 'table',
      title: `${TITLES[category]}: ${count(amount, 'case')}${amount > MOST_CASES ? ` (the first ${MOST_CASES}; --json has all)` : ''}`,
      head: ['Case', 'Test', 'Before', 'After'],
      rows: cases[category]
        .slice(0, MOST_CASES)
        .map((change) => [change.name, label(change.test), ...caseCells(change, category)]),
    };
  };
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
    { kind: 'list', title: 'Commits between the builds', items: commits.map(describeCommits) },
    ...CATEGORIES.flatMap((category) => [testTable(category), caseTable(category)]),
    ...problemBlocks(problems),
    { kind: 'paragraph', text: conclude(comparison) },
  ];
}

/** The fields are a public contract, so they are spelt out here and not passed through. */
export function comparisonJson(comparison: Comparison): object {
  const { exitCode, shard, tests, cases, unchanged, differences, commits, problems } = comparison;
  const side = (own: Side): object => ({
    folder: own.folder,
    build: recordedBuild(own.header),
    counts: countSideOutcomes(own),
  });
  const result = (entry: ComparedTest | undefined): object | null =>
    entry
      ? {
          outcome: comparedOutcome(entry),
          seconds: entry.test.seconds,
          explanation: entry.test.worst.explanation,
          cases: entry.test.cases,
        }
      : null;
  const lists = CATEGORIES.map((category): [string, object[]] => [
    category,
    tests[category].map((pair) => ({
      ...toTestId(pair),
      variant: pair.variant,
      before: result(pair.before),
      after: result(pair.after),
    })),
  ]);
  const caseLists = CATEGORIES.map((category): [string, object[]] => [
    category,
    cases[category].map(({ test, name, before, after, judged, slowdown }) => ({
      component: test.component,
      test: test.name,
      occurrence: test.occurrence,
      variant: test.variant,
      name,
      before: before ? { outcome: before, seconds: slowdown?.before } : null,
      after: after
        ? {
            outcome: after,
            seconds: slowdown?.after,
            explanation: judged?.explanation,
            message: judged?.message,
          }
        : null,
    })),
  ]);
  return {
    version: 1,
    verdict: toVerdict(comparison.exitCode),
    exitCode,
    shard,
    before: side(comparison.before),
    after: side(comparison.after),
    problems,
    differences,
    commits,
    ...Object.fromEntries(lists),
    unchanged,
    cases: Object.fromEntries(caseLists),
  };
}

/** A list item is one line, so a multi-line problem, such as an unmet precondition, gets its own block. */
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

function testCells({ before, after }: Pair, category: ChangeCategory): string[] {
  return [before, after].map((entry) => {
    if (!entry) return category === 'uncompared' ? 'no result' : 'not planned';
    if (category === 'slower') return formatDuration(entry.test.seconds);
    const outcome = comparedOutcome(entry);
    const word = outcome === 'missing' ? 'no result' : OUTCOME_WORDS[outcome];
    const { explanation } = entry.test.worst;
    // If both sides have failed cases, the counts show what changed.
    if (before?.test.cases?.failed && after?.test.cases?.failed)
      return `${word} (${entry.test.cases?.failed ?? 0} of ${count(entry.test.cases?.ran ?? 0, 'case')})`;
    if (entry !== after || explanation === undefined) return word;
    return truncate(explanation.startsWith(word) ? explanation : `${word} (${explanation})`, 200);
  });
}

function caseCells({ before, after, judged, slowdown }: CaseChange, category: ChangeCategory): string[] {
  if (slowdown) return [slowdown.before, slowdown.after].map(formatCaseTime);
  const unnamed =
    category === 'uncompared'
      ? 'no result'
      : category === 'added' || category === 'removed'
        ? 'not there'
        : 'no failure';
  const [was = unnamed, is = unnamed] = [before, after].map((outcome) => outcome && OUTCOME_WORDS[outcome]);
  const { message, diagnosis } = judged ?? {};
  // An assertion's message says more than its diagnosis, which is its source location.
  const isSpecific = diagnosis && !isVague(diagnosis) && !['assertion', 'timeout'].includes(diagnosis.kind);
  const detail = isSpecific ? diagnosis.summary : (message?.split('\n')[0] ?? diagnosis?.summary);
  return [was, detail ? truncate(`${is} (${detail})`, 200) : is];
}

function countSideOutcomes({ entries }: Side): ReturnType<typeof countOutcomes> {
  return countOutcomes(
    entries.filter(({ owed }) => owed).map((entry) => ({ outcome: comparedOutcome(entry) })),
  );
}

function describeSide(side: Side): string {
  return `${side.folder} (${describeCounts(countSideOutcomes(side))}), ${describeBuild(recordedBuild(side.header))}`;
}

function conclude(comparison: Comparison): string {
  const { tests, cases, unchanged } = comparison;
  const amountsIn = (lists: Record<ChangeCategory, unknown[]>): string[] =>
    CATEGORIES.filter((category) => lists[category].length > 0).map(
      (category) => `${lists[category].length} ${TITLES[category].toLowerCase()}`,
    );
  const caseAmounts = amountsIn(cases);
  const tail = caseAmounts.length > 0 ? ` Cases: ${caseAmounts.join(', ')}.` : '';
  return `${toVerdict(comparison.exitCode).toUpperCase()}. ${[...amountsIn(tests), `${unchanged} unchanged`].join(', ')}.${tail}`;
}
