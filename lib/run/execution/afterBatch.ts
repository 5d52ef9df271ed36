// What is left to do for an execution once its batch has ended: record its exit code, and summarize its cases.
import type { Program } from '../../frameworks/program.js';
import type { CaseId } from '../../model/cases.js';
import { isFailure } from '../../model/status.js';
import { toTestId, isJudgedByExitCode } from '../../model/tests.js';
import type { NewEvent } from '../../record/events.js';
import type { Execution } from '../../record/runRecord.js';
import { findRest } from '../remainders.js';
import { type CaseFeedback, type WorkItem, getCaseSelection } from '../schedule/workItem.js';
import type { Services } from '../services.js';
import { type Evidence, type Judgement, describeEnding } from './judge.js';

export interface JudgedExecution {
  item: WorkItem;
  program: Program;
  execution: Execution;
  evidence: Evidence;
  judgement: Judgement;
}

export function createExitEvent(
  { program, execution, judgement, evidence }: JudgedExecution,
  exitCode: number,
): NewEvent {
  const { cause, end } = judgement;
  // A leak check can return the framework's code too, so the end is clean only with `trustExitCode` or a pass pattern.
  const isTrusted = program.trustsExitCode === true || !isJudgedByExitCode(evidence.test);
  const isFrameworkCode =
    exitCode <= 1 || (evidence.frameworkReport.failureCodes?.includes(exitCode) ?? false);
  return {
    type: 'test-exited',
    ...toTestId(execution),
    slice: execution.slice,
    batch: execution.batch,
    exitCode,
    cause:
      cause?.kind === 'exit-code'
        ? describeEnding({ ...judgement, cause: { ...cause, code: exitCode } })
        : undefined,
    end: end === 'unknown' && isTrusted && isFrameworkCode ? 'clean' : undefined,
  };
}

/** The summary for the scheduler. It may start the program, to list the cases that the process did not reach. */
export async function collectCaseFeedback(
  { item, program, execution, evidence, judgement }: JudgedExecution,
  mayResume: boolean,
  services: Services,
): Promise<CaseFeedback | undefined> {
  const { test, frameworkReport, tracker, tally, hung } = evidence;
  if (!frameworkReport.observed || frameworkReport.disturbed || program.failsOnPurpose) return undefined;
  const { status, end, unreached, cases, diagnosis, cause } = execution;
  const { counts, failed } = tally;
  const { culprit } = judgement;
  const isComplete = frameworkReport.progress === 'complete';
  // A process that stopped itself at a failure, or ran out of time without a hang, is not resumed at once.
  const skipsResume =
    judgement.cause?.kind === 'failed-cases' ? !isComplete : status === 'timeout' && !culprit && !hung;
  const resumes = mayResume && unreached && !item.check && (!skipsResume || tracker.poison !== undefined);
  const brokenSuite = frameworkReport.suite?.inSetUp ? frameworkReport.suite.name : undefined;
  const rest = resumes
    ? await findRest(execution, getCaseSelection(item, test), { item, test, brokenSuite }, services)
    : undefined;
  const canRunAlone = ({ position }: CaseId): boolean =>
    program.resumes && (program.takesNames || position !== undefined);
  const last = tracker.poison === undefined ? culprit : tracker.poisoner;
  // A known crash is not charged to the restart budget: the test cannot be green without the cases after it.
  const isCutShort = rest !== undefined && !isComplete && !(last && evidence.isKnownFailure(last.name));
  return {
    failed: failed.filter(({ name }) => !evidence.isKnownFailure(name)).map((id) => toCaseId(id, program)),
    // If the unreached cases cannot be named, only a retry of the whole test runs them.
    blamed:
      isFailure(status) &&
      end !== 'failed' &&
      failed.every(canRunAlone) &&
      (!unreached || rest !== undefined),
    passed: counts.passed,
    skipped: cases?.skipped ?? 0,
    symptoms: [...tally.symptoms.values()].map((symptom) => ({
      ...symptom,
      cases: symptom.cases.filter(canRunAlone).map((id) => toCaseId(id, program)),
    })),
    startupSeconds: execution.startupSeconds ?? execution.seconds,
    caseSeconds: tally.seconds,
    longestSeconds: tally.longestSeconds,
    cutShortBy: isCutShort ? (tracker.poison ?? diagnosis?.summary ?? cause) : undefined,
    rest,
  };
}

/** Keeps the position only if the program selects cases by position and not by name. */
export function toCaseId({ name, position }: CaseId, { takesNames, takesSlices }: Program): CaseId {
  return { name, position: takesSlices && !takesNames ? position : undefined };
}
