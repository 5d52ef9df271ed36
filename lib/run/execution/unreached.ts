// The cases that a process should have run and did not: how many, and which.
import { SetupError } from '../../base/errors.js';
import type { Log } from '../../base/inputs.js';
import type { Program, Sighting } from '../../frameworks/program.js';
import { type CaseSelection, sliceIn } from '../../model/cases.js';
import { type Test, isJudgedByExitCode } from '../../model/tests.js';
import { readCaseFile } from '../../record/caseFiles.js';
import type { CaseLog } from '../output/caseLogs.js';
import type { Focus, Job, Remainder } from '../schedule/job.js';
import type { CaseTracker } from './caseTracker.js';
import { type Judgement, endedEarly } from './judge.js';
import { beyond, namesIn, namesLeft, remaindersByPosition } from './remainders.js';

/** An execution that has been judged. */
export interface Ended {
  test: Test;
  job: Job;
  focus?: Focus;
  selection?: CaseSelection;
  /** The selected names that were too many for one process. */
  overflow: readonly string[];
  program: Program;
  tracker: CaseTracker;
  sighting: Sighting;
  judgement: Judgement;
  caseLog: CaseLog;
  startupSeconds: number;
  hasSanitizerReport: boolean;
}

/** Undefined if it left none. The count is absent if it is unknown. */
export function unreachedBy(ended: Ended): { count?: number } | undefined {
  const { test, selection, overflow, tracker, focus, sighting } = ended;
  const { status } = ended.judgement;
  const isSkipped = status === 'skipped' || sighting.skippedWhole !== undefined;
  if (test.willFail || status === 'not-run' || isSkipped || sighting.disturbed) return undefined;
  if (!sighting.observed) return overflow.length > 0 ? { count: overflow.length } : undefined;
  // Whether there is more beyond an open-ended slice is known only once the next one has run.
  if (focus?.openEnded && tracker.seen > 0) return {};

  const named = selection?.kind === 'names' ? selection.names.length + overflow.length : undefined;
  const owed = named ?? (status === 'passed' ? undefined : sighting.announced);
  if (owed === undefined || sighting.severalRuns) {
    const isCutShort = status !== 'passed' && endedEarly(sighting) && sighting.progress !== 'after-last-case';
    return isCutShort && !tracker.reachedGivenAway ? {} : undefined;
  }
  const { givenAway, counts, seen } = tracker;
  const reported = (sighting.cases?.ran ?? 0) + (ended.judgement.culprit ? 1 : 0);
  const accounted = givenAway.size > 0 ? counts.ran + givenAway.size : Math.max(seen, reported);
  return owed > accounted ? { count: owed - accounted } : undefined;
}

/** What other processes have to run for those cases. Undefined if they cannot be told, or are not to run. */
export async function findRemainders(ended: Ended, log: Log): Promise<Remainder[] | undefined> {
  const { test, program, tracker, focus, sighting, judgement, overflow } = ended;
  if (!program.resumes || !isJudgedByExitCode(test) || sighting.severalRuns) return undefined;
  if (sighting.progress === 'complete') {
    if (focus?.openEnded) return beyond(sliceIn(ended.selection));
    return unreachedBy(ended)?.count === overflow.length ? byName(overflow) : undefined;
  }
  const stoppedItself = judgement.cause?.kind === 'failed-cases' && !tracker.reachedGivenAway;
  const usedItsTime = judgement.status === 'timeout' && !judgement.culprit;
  // A process that got nowhere would do the same again.
  const gotNowhere = tracker.counts.ran === 0 && tracker.failed.length === 0;
  if (stoppedItself || usedItsTime || gotNowhere) return undefined;
  if (judgement.status === 'interrupted') return leftForRerun(ended, log);

  const positioned = byPosition(ended);
  if (!program.takesNames || focus?.repeats || focus?.openEnded) return positioned;
  const names = await findNames(ended, log);
  if (!names) return undefined;
  const processes = names.length / (program.namesThatFit?.(names) ?? names.length);
  return positioned && positioned.length < processes ? positioned : byName(names);
}

/** A run that is being stopped has no time for a listing, so the rerun works the names out. */
async function leftForRerun(ended: Ended, log: Log): Promise<Remainder[] | undefined> {
  const { test, selection, tracker, focus, program, sighting, caseLog } = ended;
  // Nothing would look for these any more in what has run.
  const isUnjudged =
    ended.hasSanitizerReport || test.failPatterns.length > 0 || sighting.failureOutsideCases !== undefined;
  if (isUnjudged || focus?.openEnded || focus?.repeats) return undefined;
  if (selection?.kind === 'names' || tracker.givenAway.size > 0) {
    const names = await findNames(ended, log);
    return names && byName(names);
  }
  if (!program.takesNames && sighting.running?.position === undefined) return undefined;
  return [
    {
      selection: { kind: 'slice', slice: sliceIn(ended.selection) },
      count: unreachedBy(ended)?.count,
      ...(program.takesNames ? { exceptFile: caseLog.relative } : { repeats: tracker.seen }),
    },
  ];
}

async function findNames(
  { test, job, selection, overflow, tracker, caseLog }: Ended,
  log: Log,
): Promise<string[] | undefined> {
  try {
    const planned =
      selection?.kind === 'names' ? selection.names : namesIn(selection, await job.component.casesOf(test));
    const ran = Array.from(readCaseFile(caseLog.path), ({ name }) => name);
    return namesLeft(planned, new Set([...ran, ...tracker.givenAway]))?.concat(overflow);
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    log.warn(error.message);
    return undefined;
  }
}

function byName(names: readonly string[]): Remainder[] {
  return names.length > 0 ? [{ selection: { kind: 'names', names }, count: names.length }] : [];
}

function byPosition(ended: Ended): Remainder[] | undefined {
  const { program, selection, tracker, focus, sighting, judgement } = ended;
  const position = judgement.culprit?.position;
  if (
    position === undefined ||
    !program.takesSlices ||
    selection?.kind === 'names' ||
    tracker.givenAway.size > 0
  )
    return undefined;
  const slice = sliceIn(ended.selection);
  const halves = remaindersByPosition({ slice, size: sighting.announced, position, repeats: focus?.repeats });
  return focus?.openEnded ? [...halves, ...beyond(slice)] : halves;
}
