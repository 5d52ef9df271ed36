// What follows from an execution once its batch has ended: for the record its exit code, and for the scheduler its cases.
import type { Program, Sighting } from '../../frameworks/program.js';
import type { CaseId } from '../../model/cases.js';
import { isFailure } from '../../model/status.js';
import { type Test, idOf } from '../../model/tests.js';
import type { NewEvent } from '../../record/events.js';
import type { Execution } from '../../record/runRecord.js';
import { knownFailureOf } from '../../verdict/knownFailures.js';
import { findRest } from '../remainders.js';
import { type CaseFindings, type Job, selectionOf } from '../schedule/job.js';
import type { Services } from '../services.js';
import type { CaseTracker } from './caseTracker.js';
import { type Judgement, describeEnding } from './judge.js';

/** An execution that has been judged. */
export interface Ended {
  test: Test;
  job: Job;
  program: Program;
  record: Execution;
  tracker: CaseTracker;
  sighting: Sighting;
  judgement: Judgement;
}

export function exitOf({ record, judgement, sighting }: Ended, exitCode: number): NewEvent {
  const { cause, end } = judgement;
  // Any other code comes from something else that went wrong: a driver's own check, or a leak check after `main`.
  const isFrameworks = exitCode <= 1 || (sighting.failureCodes?.includes(exitCode) ?? false);
  return {
    type: 'test-exited',
    ...idOf(record),
    slice: record.slice,
    batch: record.batch,
    exitCode,
    cause:
      cause?.kind === 'exit-code'
        ? describeEnding({ ...judgement, cause: { ...cause, code: exitCode } })
        : undefined,
    end: end === 'unknown' && isFrameworks ? 'clean' : undefined,
  };
}

/** Finding the cases that the process left may take a listing. */
export async function findingsOf(ended: Ended, services: Services): Promise<CaseFindings | undefined> {
  const { test, job, program, record, tracker, sighting, judgement } = ended;
  if (!sighting.observed || sighting.disturbed || program.failsOnPurpose) return undefined;
  const { status, end, unreached, cases, portion } = record;
  const { lastPass, counts, failed, badAtEnd } = tracker;
  const isComplete = sighting.progress === 'complete';
  // One that stopped itself at a failure, or used up its time, is not resumed at once.
  const isSpent =
    judgement.cause?.kind === 'failed-cases' ? !isComplete : status === 'timeout' && !judgement.culprit;
  const resumes = unreached && !isSpent && !job.check && !services.supervisor.signal.aborted;
  const rest = resumes ? await findRest(record, selectionOf(job, test), ended, services) : undefined;
  const canRunAlone = ({ position }: CaseId): boolean =>
    program.resumes && (program.takesNames || position !== undefined);
  const ranWhole = status === 'passed' && !unreached && !sighting.severalRuns && !sighting.ignoredSlice;
  return {
    failed: failed.filter(({ name }) => !knownFailureOf(record, name)).map((id) => locate(id, program)),
    // Cases that are left and cannot be named run again only with the whole test.
    blamed:
      isFailure(status) &&
      end !== 'failed' &&
      failed.every(canRunAlone) &&
      (!unreached || rest !== undefined),
    passed: counts.passed,
    skipped: cases?.skipped ?? 0,
    badAtEnd,
    control:
      lastPass && canRunAlone(lastPass)
        ? { ...locate(lastPass, program), seconds: lastPass.seconds }
        : undefined,
    startupSeconds: record.startupSeconds ?? record.seconds,
    cutShort: !isComplete && isFailure(status),
    rest,
    listEnd:
      ranWhole && cases && portion?.slice ? portion.slice.index + cases.ran * portion.slice.total : undefined,
  };
}

/** A position is of use only where it can choose the case and a name cannot. */
export function locate({ name, position }: CaseId, { takesNames, takesSlices }: Program): CaseId {
  return { name, position: takesSlices && !takesNames ? position : undefined };
}
