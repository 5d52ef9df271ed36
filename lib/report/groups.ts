// Sorts failures by their cause, across tests, shards and processes.
import { addToGroup, sum } from '../base/collections.js';
import { parseRoutine } from '../frameworks/caseNames.js';
import type { Diagnosis } from '../model/cause.js';
import { isFailure } from '../model/status.js';
import { testKey } from '../model/tests.js';
import { withoutNumbers } from '../text/phrases.js';
import { type JudgedCase, type Outcome, type Report, type TestResult, isDoubtful } from '../verdict/model.js';
import { type Failure, type SuiteTest, caseFailure, diagnosisOfCase, processFailure } from './failure.js';
import { isVague } from './wording.js';

/** Half a million cases may each have their own cause. Beyond this many groups, new causes are grouped by kind. */
const MOST_CAUSES = 10_000;
/** If more routines than this fail assertions in one source file, the fault is a shared one, so they form one cause. */
export const MOST_ROUTINES = 6;

export interface FailureGroup {
  /** The group's first failure, which is also the group's worst in that test. */
  example: Failure;
  /** The group makes the run fail. Flaky, suspicious and known failures are grouped by outcome, not by cause. */
  isRed: boolean;
  cases: Map<TestResult, JudgedCase[]>;
  /** Failures of a process that no case accounts for. */
  processes: Failure[];
  /** The summaries of its diagnoses. Assertions on several lines of one file can be one cause. */
  summaries: Set<string>;
  /** The source file of the failed assertions. Groups of different routines that share it may be joined. */
  file?: string;
}

export function groupFailures({ suites }: Report): FailureGroup[] {
  const groups = new Map<string, FailureGroup>();
  for (const [position, suite] of suites.entries()) {
    const isRed = (outcome: Outcome): boolean => isFailure(outcome) || (suite.strict && isDoubtful(outcome));
    const groupFor = (subject: SuiteTest, failed: JudgedCase | Failure): FailureGroup | undefined => {
      const { outcome } = failed;
      if (!isFailure(outcome) && !isDoubtful(outcome) && outcome !== 'expected-failure') return undefined;
      const isCase = 'name' in failed;
      const diagnosis = isCase ? diagnosisOfCase(failed) : failed.diagnosis;
      const cause = isCase
        ? causeOfCase(failed.name, outcome, diagnosis)
        : { key: similarityKey(diagnosis) ?? `${position} ${testKey(subject.test)}` };
      const isFull = groups.size >= MOST_CAUSES && !groups.has(cause.key);
      const key = !isFailure(outcome)
        ? `\0${outcome} ${isRed(outcome)}`
        : isFull
          ? `\0${diagnosis?.kind}`
          : cause.key;
      const group = groups.get(key) ?? {
        example: isCase ? caseFailure(subject, failed) : failed,
        isRed: isRed(outcome),
        cases: new Map<TestResult, JudgedCase[]>(),
        processes: [],
        summaries: new Set<string>(),
        file: key === cause.key ? cause.file : undefined,
      };
      groups.set(key, group);
      if (diagnosis) group.summaries.add(diagnosis.summary);
      return group;
    };
    for (const test of suite.tests) {
      const subject = { suite, test };
      for (const result of test.caseResults) {
        const group = groupFor(subject, result);
        if (group) addToGroup(group.cases, test, result);
      }
      for (const part of test.parts) {
        for (const ofProcess of part.processOutcomes ?? []) {
          const failure = processFailure(subject, part, ofProcess);
          groupFor(subject, failure)?.processes.push(failure);
        }
      }
    }
  }
  return [...groups.values()];
}

/**
 * The key that groups a case. In a parameter grid, the numerical checks are a few lines of a shared header, one for
 * each precision. The line says little, so such assertions are grouped by file and routine instead.
 */
export function causeOfCase(
  name: string,
  outcome: Outcome,
  diagnosis: Diagnosis | undefined,
): { key: string; file?: string } {
  const commonText = similarityKey(diagnosis);
  if (commonText === undefined)
    return { key: `${outcome} ${diagnosis?.kind} ${withoutNumbers(diagnosis?.line ?? '')}` };
  const routine = diagnosis?.kind === 'assertion' ? parseRoutine(name) : undefined;
  if (routine === undefined) return { key: commonText };
  const file = commonText.replace(/\d+$/, '');
  return { key: `${file}\0${routine}`, file };
}

/** The text by which similar failures are grouped. Undefined if the diagnosis is too vague for that. */
export function similarityKey(diagnosis: Diagnosis | undefined): string | undefined {
  if (!diagnosis) return undefined;
  const { kind, summary, exitCode = 1 } = diagnosis;
  if (kind === 'exit-code' && exitCode !== 1) return `exit code ${exitCode}`;
  return isVague(diagnosis) ? undefined : summary;
}

/** Merges the groups' cases. The example comes from the largest group. */
export function joinGroups(groups: readonly [FailureGroup, ...FailureGroup[]]): FailureGroup {
  const [largest = groups[0], ...others] = groups.toSorted((a, b) => groupCaseCount(b) - groupCaseCount(a));
  const cases = new Map<TestResult, JudgedCase[]>();
  for (const group of [largest, ...others])
    for (const [test, results] of group.cases) for (const result of results) addToGroup(cases, test, result);
  const summaries = new Set([largest, ...others].flatMap((group) => [...group.summaries]));
  return { ...largest, cases, summaries };
}

export function groupCaseCount({ cases }: FailureGroup): number {
  return sum(cases.values(), ({ length }) => length);
}

export function testsIn({ cases, processes }: FailureGroup): Set<TestResult> {
  return new Set([...cases.keys(), ...processes.map(({ test }) => test)]);
}
