// What the cases of an execution add up to, for the record and for the scheduler.
import type { Program } from '../../frameworks/program.js';
import type { CaseId, Cases } from '../../model/cases.js';
import { isFailure } from '../../model/status.js';
import type { CaseFindings } from '../schedule/job.js';
import type { Services } from '../services.js';
import { type Ended, findRemainders, unreachedBy } from './unreached.js';

/** The framework's own counts know of more, as of skips by a global set-up, unless it died or ran another's cases. */
export function countCases({ sighting: { cases, observed }, tracker, judgement }: Ended): Cases | undefined {
  const { counts, foreign } = tracker;
  const isBetter = !cases || judgement.culprit !== undefined || foreign.ran > 0 || counts.ran > cases.ran;
  if (!observed || !isBetter) return cases;
  const unnamedPasses = Math.max(0, (cases?.passed ?? 0) - counts.passed - foreign.passed);
  return { ...counts, ran: counts.ran + unnamedPasses, passed: counts.passed + unnamedPasses };
}

export function failedAsExpected({ test, tracker, judgement }: Ended, { isExpected }: Services): boolean {
  return (
    isExpected(test) ||
    (judgement.blamesCases === true && tracker.failed.every(({ name }) => isExpected(test, name)))
  );
}

/** A position is of use only where it can choose the case and a name cannot. */
export function locate({ name, position }: CaseId, { takesNames, takesSlices }: Program): CaseId {
  return { name, position: takesSlices && !takesNames ? position : undefined };
}

export async function findingsOf(
  ended: Ended,
  { isExpected, log }: Services,
): Promise<CaseFindings | undefined> {
  const { test, job, program, tracker, sighting, judgement, startupSeconds } = ended;
  if (!sighting.observed || sighting.disturbed || test.willFail) return undefined;
  const canRunAlone = ({ position }: CaseId): boolean =>
    program.resumes && (program.takesNames || position !== undefined);
  const isOpen = unreachedBy(ended) !== undefined && !job.check;
  const remainders = isOpen ? await findRemainders(ended, log) : undefined;
  const { lastPass, counts, failed, badAtEnd } = tracker;
  return {
    failed: failed.filter(({ name }) => !isExpected(test, name)).map((id) => locate(id, program)),
    // Cases that are left and cannot be named run again only with the whole test.
    blamed:
      judgement.blamesCases === true && failed.every(canRunAlone) && (!isOpen || remainders !== undefined),
    passed: counts.passed,
    skipped: Math.max(counts.skipped, sighting.cases?.skipped ?? 0),
    badAtEnd,
    control:
      lastPass && canRunAlone(lastPass)
        ? { ...locate(lastPass, program), seconds: lastPass.seconds }
        : undefined,
    startupSeconds,
    cutShort: sighting.progress !== 'complete' && isFailure(judgement.status) && !tracker.reachedGivenAway,
    remainders,
  };
}
