// Compares the cases inside a test that both runs have.
import { sum } from '../../base/collections.js';
import { isFile } from '../../base/files.js';
import { isFailure } from '../../model/status.js';
import { readCaseFile } from '../../record/caseFiles.js';
import { type CaseVerdict, type Outcome, type TestResult, hasNoResult } from '../../verdict/model.js';
import { type Category, type Standing, categorize, standingOf } from './categories.js';
import type { Pair } from './pairs.js';
import type { Entry } from './sides.js';

export interface CaseChange {
  test: Pair;
  name: string;
  /** Absent if that side does not name the case. */
  before?: Outcome;
  after?: Outcome;
  /** The later side's, unless the case passed or was skipped there. */
  verdict?: CaseVerdict;
}

/** Adds the test's cases to the lists. Returns whether more of it fails than before. */
export function compareCases(test: Pair, lists: Record<Category, CaseChange[]>): boolean {
  const { before, after } = test;
  if (!before || !after) return false;
  const verdicts = new Map(after.test.caseResults.map((verdict) => [verdict.name, verdict]));
  const [older, newer] = [outcomesOf(before.test), outcomesOf(after.test)];
  // A test that is one case is listed as a test.
  if (older.size === 1 && newer.size === 1 && [...older.keys()].every((name) => newer.has(name)))
    return false;
  const [restBefore, restAfter] = [standingOfUnnamed(before), standingOfUnnamed(after)];
  const newlyFailing = lists.newlyFailing.length;

  const add = (name: string): void => {
    const [was, is] = [older.get(name), newer.get(name)];
    const from = was ? standingOf(was, before.suite.strict) : restBefore;
    const to = is ? standingOf(is, after.suite.strict) : restAfter;
    // That a case is not among a side's failures says nothing about skips, and a pass that has no match is no news.
    const isGuess = (!was && from !== 'absent') || (!is && to !== 'absent');
    if (isGuess && ['passed', 'skipped'].includes(was ?? is ?? '')) return;
    for (const category of categorize(from, to))
      lists[category].push({ test, name, before: was, after: is, verdict: verdicts.get(name) });
  };
  for (const name of newer.keys()) add(name);
  for (const name of older.keys()) if (!newer.has(name)) add(name);
  if (lists.newlyFailing.length > newlyFailing) return true;

  // Where names are lacking, as in records of version 1, the number of failures still tells.
  const isCounted = before.test.cases !== undefined && !before.test.cases.missing;
  return (
    isCounted &&
    [restBefore, restAfter].includes('unknown') &&
    isFailure(after.test.outcome) &&
    unexpectedFailures(after.test) > (before.test.cases?.failed ?? 0)
  );
}

function unexpectedFailures({ cases, caseResults }: TestResult): number {
  return (cases?.failed ?? 0) - sum(caseResults, ({ outcome }) => Number(outcome === 'expected-failure'));
}

function outcomesOf({ parts, caseResults }: TestResult): Map<string, Outcome> {
  const outcomes = new Map<string, Outcome>();
  for (const { caseFile } of parts.flatMap(({ counted }) => counted)) {
    // A failure that counts has a verdict. Any other has been made up for.
    for (const { name, status } of caseFile === undefined ? [] : readCaseFile(caseFile))
      outcomes.set(name, status === 'skipped' ? status : 'passed');
  }
  for (const { name, outcome } of caseResults) outcomes.set(name, outcome);
  return outcomes;
}

/** What can be said of a case that the side does not name. */
function standingOfUnnamed({ test: { parts, cases, caseResults, outcome } }: Entry): Standing {
  const executions = parts.flatMap(({ counted }) => counted);
  // When cases are added, a slice holds others than before.
  const isWhole = sum(parts, ({ slice }) => 1 / (slice?.total ?? 1)) > 1 - 1e-9;
  const isCut = parts.some((part) => hasNoResult(part.outcome) || part.lacksCases);
  if (!isWhole || isCut || cases?.missing) return 'unknown';
  if (cases?.ran && executions.every(({ caseFile, cases: own }) => own?.ran === 0 || isFile(caseFile ?? '')))
    return 'absent';
  const namesAllFailures =
    outcome === 'passed' || (cases !== undefined && cases.ran > 0 && cases.failed <= caseResults.length);
  return namesAllFailures ? 'passing' : 'unknown';
}
