// The one model of what a run found. The console, GitHub, JUnit, summary.json and the page only format and cut it.
import { groupBy, sum, unique } from '../base/collections.js';
import { isFailure } from '../model/status.js';
import { displayName } from '../model/tests.js';
import { count, withoutNumbers } from '../text/phrases.js';
import { worstFirst } from '../verdict/attempts.js';
import type { Report, SuiteResult, TestResult } from '../verdict/model.js';
import { type Subject, sentenceOf } from './failure.js';
import { type FailureGroup, countCases, groupFailures, joinGroups, likenessOf } from './groups.js';
import { NameIndex } from './nameIndex.js';
import { FEWEST_TO_COMPARE, Members, describeTraits, sharedWords, tellingWords } from './traits.js';

/** Comparing names takes a pass over all cases of a test, so it is done for the causes that a reader gets to. */
const MOST_COMPARED = 100;
/** When more routines than this fail the checks of one file, the fault is in none of them. */
const MOST_ROUTINES = 6;

export interface Cause extends FailureGroup {
  /** `311 cases of axpy`, `135 tests` or `503 cases in 2 tests` */
  amount: string;
  /** How many cases, and tests that failed outside their cases. */
  size: number;
  /** What is wrong, in a few words. */
  summary: string;
  /** The words that the names of all its cases have, and not those of all cases of its tests. */
  shared: string[];
  /** What sets its failures apart from the passes, a line for each. */
  traits: string[];
}

export interface Findings {
  /** Why the run is red. Each kind of cause comes before any kind's second, so a rare one is never crowded out. */
  causes: Cause[];
  /** The suspicious, the flaky and the known failures, if there are any. */
  tolerated: Cause[];
  /** The commonest first. */
  skips: { reason: string; cases: number; tests: number }[];
  /** A test's name, with its component where there are several. */
  labelOf: (subject: Subject) => string;
}

const known = new WeakMap<Report, Findings>();

export function findingsOf(report: Report): Findings {
  const findings = known.get(report) ?? find(report);
  known.set(report, findings);
  return findings;
}

/** `180 cases: the build has no code for this GPU` */
export function describeCause({ amount, summary }: Cause): string {
  return `${amount}: ${summary}`;
}

/** The names of its cases and tests, from the example on. */
export function namesIn({ cases, processes }: Cause, most: number): string[] {
  const tests = unique(processes.map(({ test }) => test)).slice(0, most);
  const results = [...cases.values()].slice(0, most).flatMap((own) => own.slice(0, most));
  return [...results.map(({ name }) => name), ...tests.map((test) => displayName(test))].slice(0, most);
}

function find(report: Report): Findings {
  const { suites } = report;
  const groups = groupFailures(report);
  const byFile = [...groupBy(groups, (group) => group.file ?? group).values()];
  const isWidespread = ({ length }: readonly FailureGroup[]): boolean => length > MOST_ROUTINES;
  const separate = rank(byFile.flatMap((same) => (isWidespread(same) ? joinGroups(same) : same)));
  const joined = new Map(
    byFile.flatMap((same) =>
      same.length > 1 && !isWidespread(same) ? [[joinGroups(same), same] as const] : [],
    ),
  );
  const compared = compare([
    ...separate.slice(0, MOST_COMPARED),
    ...[...joined.keys()].slice(0, MOST_COMPARED),
  ]);

  // Routines that fail for one value of a parameter, such as a precision, have one cause.
  const final = new Set(separate);
  for (const [whole, parts] of joined) {
    const { members, index } = compared.get(whole) ?? {};
    if (!members || !index?.isWhole) continue;
    const routines = [...members.routines.keys()].filter((routine) => routine !== undefined);
    if (tellingWords(members, index, routines).length === 0) continue;
    for (const part of parts) final.delete(part);
    final.add(whole);
  }
  const causes = rank([...final]).map((group) => toCause(group, compared.get(group)));
  return {
    causes: causes.filter(({ isRed }) => isRed),
    tolerated: causes.filter(({ isRed }) => !isRed).sort((a, b) => worstFirst(a.example, b.example)),
    skips: countSkips(suites),
    labelOf: ({ suite, test }) =>
      (suites.length > 1 || suite.header.components.length > 1 ? `${test.component}: ` : '') +
      displayName(test),
  };
}

function rank(groups: readonly FailureGroup[]): FailureGroup[] {
  const ordered = groups
    .map((group) => ({ group, size: countCases(group) + group.processes.length }))
    .sort((a, b) => worstFirst(a.group.example, b.group.example) || b.size - a.size);
  const byKind = groupBy(
    ordered,
    ({ group: { example } }) => `${example.outcome} ${example.diagnosis?.kind}`,
  );
  return [...byKind.values()]
    .flatMap((same) => same.map(({ group }, turn) => ({ group, turn })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ group }) => group);
}

interface Comparison {
  members: Members;
  index: NameIndex;
}

/** Cases are held against the other cases of their tests, and tests against the others of their suites. */
function compare(groups: readonly FailureGroup[]): Map<FailureGroup, Comparison> {
  const ids = new Map<TestResult | SuiteResult, number>();
  const idOf = (owner: TestResult | SuiteResult): number =>
    ids.get(owner) ?? ids.set(owner, ids.size).size - 1;
  const suitesIn = ({ processes }: FailureGroup): SuiteResult[] =>
    unique(processes.map(({ suite }) => suite));
  const byScope = groupBy(
    groups.filter((group) => group.cases.size > 0 || group.processes.length >= FEWEST_TO_COMPARE),
    (group) => (group.cases.size > 0 ? [...group.cases.keys()] : suitesIn(group)).map(idOf).sort().join(),
  );
  const compared = new Map<FailureGroup, Comparison>();
  for (const same of byScope.values()) {
    const [first] = same;
    const all = same.map((group) => new Members(group));
    const index = new NameIndex(new Set(all.flatMap(({ words }) => words)));
    if (first.cases.size > 0) index.addCases([...first.cases.keys()]);
    else index.addTests(suitesIn(first).flatMap(({ tests }) => tests));
    for (const members of all) compared.set(members.group, { members, index });
  }
  return compared;
}

function toCause(group: FailureGroup, comparison: Comparison | undefined): Cause {
  const cases = countCases(group);
  const tests = new Set(group.processes.map(({ test }) => test)).size;
  const { members, index } = comparison ?? {};
  const routine = members?.routine === undefined ? '' : ` of ${members.routine}`;
  const within = group.cases.size > 1 ? ` in ${count(group.cases.size, 'test')}` : '';
  const amounts = [cases > 0 && count(cases, 'case') + routine + within, tests > 0 && count(tests, 'test')];
  return {
    ...group,
    amount: amounts.filter(Boolean).join(' and '),
    size: cases + tests,
    summary: summarize(group, cases + tests),
    shared: members && index && cases > 0 ? sharedWords(members, index) : [],
    traits: members && index && isFailure(group.example.outcome) ? describeTraits(members, index) : [],
  };
}

function summarize({ example, summaries, file }: FailureGroup, size: number): string {
  const likeness = likenessOf(example.diagnosis);
  if (likeness === undefined || !isFailure(example.outcome) || (size === 1 && !example.result))
    return sentenceOf(example);
  const others = count(summaries.size - 1, file === undefined ? 'other cause' : 'other line');
  return summaries.size > 1 ? `${likeness} and ${others}` : likeness;
}

function countSkips(suites: readonly SuiteResult[]): Findings['skips'] {
  const skips = suites.flatMap(({ tests }) =>
    tests.flatMap(({ parts, outcome, worst, cases }) => {
      if (outcome === 'skipped' && !cases?.skipped) {
        const { skips: [first] = [], cause = '' } = worst.deciding ?? {};
        return { reason: first?.reason || cause, cases: 0, tests: 1 };
      }
      return parts
        .flatMap(({ counted }) => counted.flatMap((execution) => execution.skips ?? []))
        .flatMap(({ reason, count: amount }) => (amount > 0 ? { reason, cases: amount, tests: 0 } : []));
    }),
  );
  return [...groupBy(skips, ({ reason }) => withoutNumbers(reason)).values()]
    .map((same) => ({
      reason: same[0].reason,
      cases: sum(same, ({ cases }) => cases),
      tests: sum(same, ({ tests }) => tests),
    }))
    .sort((a, b) => b.cases + b.tests - a.cases - a.tests);
}
