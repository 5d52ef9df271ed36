// The results that a person should look at.
import { limits } from '../base/limits.js';
import type { CaseResult } from '../model/cases.js';
import type { Diagnosis } from '../model/cause.js';
import { isFailure } from '../model/status.js';
import { type Slice, displayName } from '../model/tests.js';
import type { Execution } from '../record/runRecord.js';
import { failedAsExpected } from '../verdict/knownFailures.js';
import {
  type CaseVerdict,
  type Outcome,
  type Part,
  type Report,
  type SuiteResult,
  type TestResult,
  isDoubtful,
} from '../verdict/model.js';
import { isVague } from './wording.js';

const LINES_OF_A_CASE = 20;

/** A part, with all that it belongs to. */
export interface Finding {
  suite: SuiteResult;
  test: TestResult;
  part: Part;
  /** The name, with its component where there are several. */
  label: string;
}

/** The failures, and after them the flaky and suspicious passes. */
export function findingsOf(report: Report): Finding[] {
  return findParts(report, ({ outcome }) => isFailure(outcome) || isDoubtful(outcome)).sort(
    (a, b) => Number(isDoubtful(a.part.outcome)) - Number(isDoubtful(b.part.outcome)),
  );
}

export function findParts({ suites }: Report, isWanted: (part: Part) => boolean): Finding[] {
  return suites.flatMap((suite) =>
    suite.tests.flatMap((test) =>
      test.parts.filter(isWanted).map((part) => {
        const where = suites.length > 1 || suite.header.components.length > 1 ? `${test.component}: ` : '';
        return { suite, test, part, label: `${where}${displayName(test, part.slice)}` };
      }),
    ),
  );
}

/** The execution that explains the outcome. For a flaky test that is its last failure. */
export function tellingExecution({ outcome, deciding, executions }: Part): Execution | undefined {
  return outcome === 'flaky' ? (executions.findLast(countsAsFailure) ?? deciding) : deciding;
}

/** Where cases are to blame, the output of the hundreds that passed only hides them. It is left to the log. */
export function tellingOutput(execution: Execution | undefined): string | undefined {
  const { output, caseResults = [], status } = execution ?? {};
  const lines = blamesCases(execution) ? (output?.trimEnd().split('\n') ?? []) : [];
  if (lines.length <= 2 * LINES_OF_A_CASE) return output;
  const endedInCase = status !== 'failed';
  const failed = ({ status }: CaseResult): boolean => isFailure(status);
  const name = (endedInCase ? caseResults.findLast(failed) : caseResults.find(failed))?.name;
  const mention = lines.findIndex((line) => name !== undefined && `${line} `.includes(`${name} `));
  if (endedInCase && mention < 0) return output;
  const start = mention < 0 ? lines.length - LINES_OF_A_CASE : mention;
  const kept = lines.slice(start, endedInCase ? undefined : start + LINES_OF_A_CASE);
  return `${kept.join('\n')}\n[... the log has the output of the other cases ...]`;
}

function blamesCases(execution: Execution | undefined): boolean {
  return execution !== undefined && isFailure(execution.status) && execution.end !== 'failed';
}

/** The slice that its process ran, as `--shard` can ask for it again. Lanes divide a shard's slice further. */
export function sliceRunBy({ slice, portion }: Execution): Slice | undefined {
  return slice && portion?.slice && portion.slice.total <= limits.shards ? portion.slice : slice;
}

/** Without the known failures, which are listed apart. They come last. */
export function unexpectedCases({ caseResults }: Part): readonly CaseVerdict[] {
  return caseResults.at(-1)?.outcome === 'expected-failure'
    ? caseResults.filter(({ outcome }) => outcome !== 'expected-failure')
    : caseResults;
}

/** How to show one execution, whatever its test's other executions make of it. */
export function outcomeOf(execution: Execution): Outcome {
  if (execution.suspicion !== undefined) return 'suspicious';
  return failedAsExpected(execution) ? 'expected-failure' : execution.status;
}

export function countsAsFailure({ status, voided }: Execution): boolean {
  return isFailure(status) && !voided;
}

/** A test that failed by its cases is put down to what its worst case is. */
export function diagnosisOf(part: Part): Diagnosis | undefined {
  const execution = tellingExecution(part);
  const own = execution?.diagnosis;
  const [worst] = part.caseResults;
  // The diagnosis of the process may be that of a known crash, which is not why the test is red.
  const hasKnown = part.caseResults.at(-1)?.outcome === 'expected-failure';
  if (hasKnown && blamesCases(execution) && worst && isFailure(worst.outcome)) return diagnosisOfCase(worst);
  return own?.kind === 'failed-cases' && worst?.diagnosis && !isVague(worst.diagnosis)
    ? worst.diagnosis
    : own;
}

/** A case that ended its process shares the diagnosis of that process, which may know the exit code. */
export function diagnosisOfCase({ diagnosis, outcome, execution }: CaseVerdict): Diagnosis | undefined {
  const endedProcess = outcome === 'crashed' || outcome === 'timeout';
  return endedProcess && (diagnosis?.line === undefined || isVague(diagnosis))
    ? (execution.diagnosis ?? diagnosis)
    : diagnosis;
}
