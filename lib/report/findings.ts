// The results that a person should look at.
import type { Diagnosis } from '../model/cause.js';
import { isFailure } from '../model/status.js';
import { displayName } from '../model/tests.js';
import type { Execution } from '../record/runRecord.js';
import {
  type CaseVerdict,
  type Part,
  type Report,
  type SuiteResult,
  type TestResult,
  isDoubtful,
} from '../verdict/model.js';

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

export function countsAsFailure({ status, voided }: Execution): boolean {
  return isFailure(status) && !voided;
}

/** A test that failed by its cases is put down to what its worst case is. */
export function diagnosisOf(part: Part): Diagnosis | undefined {
  const own = tellingExecution(part)?.diagnosis;
  const [worst] = part.caseResults;
  return own?.kind === 'failed-cases' && worst?.diagnosis ? worst.diagnosis : own;
}

/** A case that ended its process shares the diagnosis of that process, which may know the exit code. */
export function diagnosisOfCase({ diagnosis, outcome, execution }: CaseVerdict): Diagnosis | undefined {
  return outcome === 'crashed' || outcome === 'timeout' ? (diagnosis ?? execution.diagnosis) : diagnosis;
}
