// The one model of what a run found. The console, GitHub, JUnit, summary.json and the page only format and cut it.
import { groupBy, sum, unique } from '../base/collections.js';
import { isFailure } from '../model/status.js';
import { displayName } from '../model/tests.js';
import { count, withoutNumbers } from '../text/phrases.js';
import { worstFirst } from '../verdict/attempts.js';
import type { Report, SuiteResult } from '../verdict/model.js';
import { type Failure, type SuiteTest, caseFailure, explainFailure } from './failure.js';
import {
  type FailureGroup,
  MOST_ROUTINES,
  groupCaseCount,
  groupFailures,
  joinGroups,
  similarityKey,
  testsIn,
} from './groups.js';
import { Bits, NameIndex, type CaseOrTest } from './nameIndex.js';
import { FEWEST_TO_COMPARE, Members, NEARLY_ALL, findRegions } from './regions.js';
import { type Traits, findTraits } from './traits.js';

/** Finding traits scans all cases of a component, so it is done only for the first causes, which people will read. */
const MOST_COMPARED = 100;
const NO_TRAITS: Traits = { traits: [], shared: [], isOfOneGpu: false };

export interface ReportedCause extends FailureGroup, Traits {
  /** `311 cases of axpy`, `135 tests` or `503 cases in 2 tests` */
  amount: string;
  /** How many cases, and tests that failed outside their cases. */
  size: number;
  /** What is wrong, in a few words. */
  summary: string;
}

export interface Findings {
  /** Why the run is red. The first cause of every kind precedes the second of any, so no kind is crowded out. */
  causes: ReportedCause[];
  /** What does not make the run red: at most one entry each for suspicious, flaky and known failures. */
  tolerated: ReportedCause[];
  /** Skip reasons, the most common first. */
  skips: { reason: string; cases: number; tests: number }[];
  /** A test's name, with its component where there are several. */
  labelTest: (subject: SuiteTest) => string;
}

const findingsCache = new WeakMap<Report, Findings>();

export function buildFindings(report: Report): Findings {
  const findings = findingsCache.get(report) ?? computeFindings(report);
  findingsCache.set(report, findings);
  return findings;
}

/** `180 cases: the build has no code for this GPU` */
export function causeHeadline({ amount, summary }: ReportedCause): string {
  return `${amount}: ${summary}`;
}

/** The names of the cause's first cases and tests. */
export function namesIn({ cases, processes }: ReportedCause, most: number): string[] {
  const tests = unique(processes.map(({ test }) => test)).slice(0, most);
  const results = [...cases.values()].slice(0, most).flatMap((ofTest) => ofTest.slice(0, most));
  return [...results.map(({ name }) => name), ...tests.map((test) => displayName(test))].slice(0, most);
}

function computeFindings(report: Report): Findings {
  const { suites } = report;
  const groups = groupFailures(report);
  // The groups of one source file are joined if many routines fail there. A few are joined only if they fail alike.
  const byFile = [...groupBy(groups, (group) => group.file ?? group).values()];
  const isWidespread = ({ length }: readonly FailureGroup[]): boolean => length > MOST_ROUTINES;
  const separate = rankGroups(byFile.flatMap((same) => (isWidespread(same) ? joinGroups(same) : same)));
  const joined = new Map(
    byFile.flatMap((same) =>
      same.length > 1 && !isWidespread(same) ? [[joinGroups(same), same] as const] : [],
    ),
  );
  const compared = indexNames(suites, [
    ...separate.slice(0, MOST_COMPARED),
    ...[...joined.keys()].slice(0, MOST_COMPARED),
  ]);

  const final = new Set(separate);
  for (const [whole, routineGroups] of joined) {
    const { members, index } = compared.get(whole) ?? {};
    const alike = members && index ? selectAlike(routineGroups, members, index) : [];
    const [first, ...others] = alike;
    if (!index || !first || others.length === 0) continue;
    const group = joinGroups([first, ...others]);
    compared.set(group, { members: new Members(group), index });
    for (const merged of alike) final.delete(merged);
    final.add(group);
  }
  const causes = rankGroups([...final]).map((group) => toCause(suites, group, compared.get(group)));
  return {
    causes: causes.filter(({ isRed }) => isRed),
    tolerated: causes.filter(({ isRed }) => !isRed).sort((a, b) => worstFirst(a.example, b.example)),
    skips: countSkips(suites),
    labelTest: ({ suite, test }) =>
      (suites.length > 1 || suite.header.components.length > 1 ? `${test.component}: ` : '') +
      displayName(test),
  };
}

/** The groups whose routines fail for the same parameter value, such as a precision. All if almost nothing passes. */
function selectAlike(groups: readonly FailureGroup[], members: Members, index: NameIndex): FailureGroup[] {
  if ([...testsIn(members.group)].some((test) => index.incomplete.has(test))) return [];
  const { routineNames, frequent, all } = members;
  if (all.length >= NEARLY_ALL * (index.passed.size() + index.failed.size())) return [...groups];
  const scope = routineNames.reduce((bits, routine) => bits.union(index.having(routine)), new Bits());
  const values = frequent.filter((word) => !routineNames.includes(word));
  const [region] = findRegions(members.bitsIn(index), scope, values, index);
  return groups.filter(
    (group) =>
      region &&
      new Members(group).bitsIn(index).intersection_size(region.bits) >= NEARLY_ALL * groupCaseCount(group),
  );
}

/** Worst and largest first, taking one group of each kind in turn. */
function rankGroups(groups: readonly FailureGroup[]): FailureGroup[] {
  const ordered = groups
    .map((group) => ({ group, size: groupCaseCount(group) + group.processes.length }))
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

interface NameComparison {
  members: Members;
  index: NameIndex;
}

/** Builds the name indexes. Cases are compared with all cases of their components, tests with all of their suites. */
function indexNames(
  suites: readonly SuiteResult[],
  groups: readonly FailureGroup[],
): Map<FailureGroup, NameComparison> {
  const scopes = suites.flatMap(({ tests }) => [...groupBy(tests, ({ component }) => component).values()]);
  const scopeByTest = new Map(scopes.flatMap((tests, scope) => tests.map((test) => [test, scope] as const)));
  const suitesIn = ({ processes }: FailureGroup): SuiteResult[] =>
    unique(processes.map(({ suite }) => suite));
  const scopesIn = ({ cases }: FailureGroup): number[] =>
    unique([...cases.keys()].flatMap((test) => scopeByTest.get(test) ?? []));
  // Groups with the same scopes share an index. In the key, components count up from 0 and suites down from -1.
  const byScope = groupBy(
    groups.filter((group) => group.cases.size > 0 || group.processes.length >= FEWEST_TO_COMPARE),
    (group) =>
      (group.cases.size > 0 ? scopesIn(group) : suitesIn(group).map((suite) => -1 - suites.indexOf(suite)))
        .sort()
        .join(),
  );
  const compared = new Map<FailureGroup, NameComparison>();
  for (const same of byScope.values()) {
    const [first] = same;
    const all = same.map((group) => new Members(group));
    const index = new NameIndex(all.flatMap(({ frequent, routineNames }) => [...frequent, ...routineNames]));
    if (first.cases.size > 0) index.addCases(scopesIn(first).flatMap((scope) => scopes[scope] ?? []));
    else index.addTests(suitesIn(first).flatMap(({ tests }) => tests));
    for (const members of all) compared.set(members.group, { members, index });
  }
  return compared;
}

function toCause(
  suites: readonly SuiteResult[],
  group: FailureGroup,
  comparison: NameComparison | undefined,
): ReportedCause {
  const cases = groupCaseCount(group);
  const tests = new Set(group.processes.map(({ test }) => test)).size;
  const { members, index } = comparison ?? {};
  const routine = members?.routine === undefined ? '' : ` of ${members.routine}`;
  const within = group.cases.size > 1 ? ` in ${count(group.cases.size, 'test')}` : '';
  const amounts = [cases > 0 && count(cases, 'case') + routine + within, tests > 0 && count(tests, 'test')];
  const { typical, ...traits } =
    members && index ? findTraits(members, index) : { ...NO_TRAITS, typical: undefined };
  // When very many cases fail, most have no stored message. An example with a message beats a typical one without.
  const lacksMessage =
    typical && 'message' in typical && typical.message === undefined && group.example.result?.message;
  const example =
    (typical && !lacksMessage ? findMemberFailure(suites, group, typical) : undefined) ?? group.example;
  return {
    ...group,
    ...traits,
    example,
    amount: amounts.filter(Boolean).join(' and '),
    size: cases + tests,
    summary: summarizeGroup({ ...group, example }, cases + tests),
  };
}

function findMemberFailure(
  suites: readonly SuiteResult[],
  { cases, processes }: FailureGroup,
  member: CaseOrTest,
): Failure | undefined {
  if ('parts' in member) return processes.find(({ test }) => test === member);
  const [test] = [...cases].find(([, results]) => results.includes(member)) ?? [];
  const suite = suites.find(({ tests }) => test && tests.includes(test));
  return suite && test && caseFailure({ suite, test }, member);
}

function summarizeGroup({ example, summaries, file }: FailureGroup, size: number): string {
  const commonText = similarityKey(example.diagnosis);
  if (commonText === undefined || !isFailure(example.outcome) || (size === 1 && !example.result))
    return explainFailure(example);
  const others = count(summaries.size - 1, file === undefined ? 'other cause' : 'other line');
  return summaries.size > 1 ? `${commonText} and ${others}` : commonText;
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
