// Sorts the tests of two runs by what became of them.
import { ExitCode } from '../../base/errors.js';
import { allSkipped } from '../../model/cases.js';
import { type CommitRange, commitsBetween } from '../../record/build.js';
import { count, listSome } from '../../text/phrases.js';
import type { Outcome, SuiteResult } from '../../verdict/model.js';
import { type Thresholds, findSlowdown } from '../history/slower.js';
import { type CaseChange, compareCases } from './cases.js';
import {
  type ChangeCategory,
  type OutcomeClass,
  categorize,
  emptyLists,
  classifyOutcome,
} from './categories.js';
import { type Difference, findDifferences } from './machines.js';
import { type Pair, type Rename, pairTests, renameBetween } from './pairs.js';
import type { ComparedTest, Side, Sides } from './sides.js';

export interface Comparison extends Sides {
  exitCode: number;
  tests: Record<ChangeCategory, Pair[]>;
  cases: Record<ChangeCategory, CaseChange[]>;
  unchanged: number;
  differences: Difference[];
  commits: CommitRange[];
  /** Why the comparison is incomplete. */
  problems: string[];
}

export function compareSides(sides: Sides, slower: Thresholds): Comparison {
  const rename = renameBetween(sides);
  const lost = lostSuites(sides, rename);
  const unknownBefore = unknownComponents(sides.before, rename);
  const unknownAfter = unknownComponents(sides.after, (name) => name);
  const isLost = ({ before }: Pair): boolean => before !== undefined && lost.includes(before.suite);

  const tests = emptyLists<Pair>();
  const cases = emptyLists<CaseChange>();
  let unchanged = 0;
  for (const pair of pairTests(sides, rename)) {
    const testCategories = categorize(
      classifyTest(pair.before, unknownBefore(pair.component)),
      classifyTest(pair.after, unknownAfter(pair.component) || isLost(pair)),
    );
    const categories: ChangeCategory[] = compareCases(pair, cases, slower)
      ? ['newlyFailing']
      : testCategories;
    if (isSlower(pair, slower)) categories.push('slower');
    for (const category of categories) tests[category].push(pair);
    if (categories.length === 0) unchanged++;
  }

  const problems = [
    ...sides.before.problems.map((problem) => `before: ${problem}`),
    ...sides.after.problems.map((problem) => `after: ${problem}`),
  ];
  if (lost.length > 0) problems.push(`after: no record of ${listSome(lost.map(({ title }) => title))}`);
  if (problems.length === 0 && tests.uncompared.length > 0) {
    const amount = count(tests.uncompared.length, 'test has', 'tests have');
    problems.push(`${amount} a result on one side only. Compare folders that hold all shards.`);
  }
  const incomplete = problems.length > 0 ? ExitCode.unproven : ExitCode.passed;
  const exitCode = tests.newlyFailing.length > 0 ? ExitCode.failed : incomplete;
  return {
    ...sides,
    exitCode,
    tests,
    cases,
    unchanged,
    differences: findDifferences(sides, rename),
    commits: commitsBetween(sides.before.header, sides.after.header),
    problems,
  };
}

/** ctest passes a program that skips every case, but here that counts as a skip. */
export function comparedOutcome({ test: { outcome, cases } }: ComparedTest): Outcome {
  return outcome === 'passed' && allSkipped(cases) ? 'skipped' : outcome;
}

function classifyTest(entry: ComparedTest | undefined, mayBePlanned: boolean): OutcomeClass {
  if (!entry) return mayBePlanned ? 'unknown' : 'absent';
  return classifyOutcome(comparedOutcome(entry), entry.suite.strict);
}

/** Only passes are timed: a failure or a skip may have ended early. */
function isSlower({ before, after }: Pair, thresholds: Thresholds): boolean {
  const ranThrough = (entry: ComparedTest): boolean =>
    comparedOutcome(entry) === 'passed' || entry.test.outcome === 'flaky';
  if (!before || !after || !ranThrough(before) || !ranThrough(after)) return false;
  return findSlowdown([before.test.seconds, after.test.seconds], thresholds) !== undefined;
}

/** Whether the side lacks a full plan for a component, in which case an absent test may still have been planned. */
function unknownComponents(side: Side, rename: Rename): (component: string) => boolean {
  const names = side.suites
    .filter(({ planned }) => !planned || planned.rerunOf)
    .flatMap(({ header }) => header.components.map(({ name }) => rename(name)));
  return (component) => side.hasUnreadRecords || names.includes(component);
}

/**
 * The suites of BEFORE that have no counterpart in AFTER, as when a CI job's results were never uploaded. A counterpart
 * shares a component. If BEFORE has that component for several tiers or architectures, those must match too.
 */
function lostSuites({ before, after }: Sides, rename: Rename): SuiteResult[] {
  const related = (older: SuiteResult, newer: SuiteResult): boolean =>
    older.header.components.some(({ name }) => newer.header.components.some((c) => c.name === rename(name)));
  const alike = ({ header: a }: SuiteResult, { header: b }: SuiteResult): boolean =>
    a.tier === b.tier && a.arch === b.arch;
  return before.suites.filter((suite) => {
    const counterparts = after.suites.filter((newer) => related(suite, newer));
    const hasVariants = before.suites.some(
      (other) => !alike(suite, other) && counterparts.some((newer) => related(other, newer)),
    );
    return !counterparts.some((counterpart) => !hasVariants || alike(suite, counterpart));
  });
}
