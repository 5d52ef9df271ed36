// Compares the cases inside a test that both runs have.
import { sum } from '../../base/collections.js';
import { isFailure } from '../../model/status.js';
import { recordedSettings } from '../../record/settings.js';
import type { JudgedCase, Outcome, TestResult } from '../../verdict/model.js';
import { type Slowdown, type Thresholds, findSlowdown } from '../history/slower.js';
import { type CaseRows, Table, unnamedIn } from '../history/table.js';
import { type ChangeCategory, categorize, classifyOutcome } from './categories.js';
import type { Pair } from './pairs.js';

export interface CaseChange {
  test: Pair;
  name: string;
  /** Absent if that side does not name the case. */
  before?: Outcome;
  after?: Outcome;
  /** From the later side. Absent if the case simply passed or was skipped there. */
  judged?: JudgedCase;
  slowdown?: Slowdown;
}

/** Adds the test's cases to the lists. Returns whether the test has newly failing cases. */
export function compareCases(
  test: Pair,
  lists: Record<ChangeCategory, CaseChange[]>,
  slower: Thresholds,
): boolean {
  const { before, after } = test;
  if (!before || !after) return false;
  // Column 0 is the earlier side, and column 1 the later.
  const [table, rows]: [Table, CaseRows] = [new Table(), new Map<string, number>()];
  table.enterCases(rows, 1, after.test);
  const judgedByRow: JudgedCase[] = [];
  for (const judged of after.test.caseResults) judgedByRow[rows.get(judged.name) ?? 0] = judged;
  table.enterCases(rows, 0, before.test, before.stash?.readCells());
  // A test that has only one case is listed as a test. One that `--case` narrowed to one case has others.
  const isSingle = rows.size === 1 && !recordedSettings(after.suite.header).cases;
  if (isSingle && table.outcome(0, 0) && table.outcome(0, 1)) return false;
  const unnamedBefore = before.stash?.unnamed ?? unnamedIn(before.test);
  const unnamedAfter = unnamedIn(after.test);
  const newlyFailing = lists.newlyFailing.length;

  for (const [name, row] of rows) {
    const [was, is] = [table.outcome(row, 0), table.outcome(row, 1)];
    const from = was ? classifyOutcome(was, before.suite.strict) : unnamedBefore;
    const to = is ? classifyOutcome(is, after.suite.strict) : unnamedAfter;
    // If one side may have run the case without naming it, a pass or skip on the other side shows no change.
    const isGuess = (!was && from !== 'absent') || (!is && to !== 'absent');
    if (isGuess && ['passed', 'skipped'].includes(was ?? is ?? '')) continue;
    const isTimed = was === 'passed' && is === 'passed';
    const slowdown = isTimed
      ? findSlowdown([table.seconds(row, 0), table.seconds(row, 1)], slower)
      : undefined;
    for (const category of slowdown ? (['slower'] as const) : categorize(from, to))
      lists[category].push({ test, name, before: was, after: is, judged: judgedByRow[row], slowdown });
  }
  if (lists.newlyFailing.length > newlyFailing) return true;

  // Without the names of cases, as in records of version 1, fall back to the number of failures.
  const isCounted = before.test.cases !== undefined && !before.test.cases.missing;
  return (
    isCounted &&
    [unnamedBefore, unnamedAfter].includes('unknown') &&
    isFailure(after.test.outcome) &&
    unexpectedFailures(after.test) > (before.test.cases?.failed ?? 0)
  );
}

function unexpectedFailures({ cases, caseResults }: TestResult): number {
  return (cases?.failed ?? 0) - sum(caseResults, ({ outcome }) => Number(outcome === 'expected-failure'));
}
