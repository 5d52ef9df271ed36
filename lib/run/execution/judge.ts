// Looks behind ctest's one word on an execution, with what was seen of its cases.
import type { Sighting } from '../../frameworks/program.js';
import type { CaseResult } from '../../model/cases.js';
import { type Cause, type Place, describeCause } from '../../model/cause.js';
import { type Status, isFailure } from '../../model/status.js';
import { type Test, isJudgedByExitCode } from '../../model/tests.js';
import { count } from '../../text/phrases.js';
import type { Timeout } from '../timeouts.js';
import type { CaseTracker, RunningCase } from './caseTracker.js';

export interface Ending {
  status: Status;
  seconds: number;
  cause?: Cause;
}

export interface Evidence {
  test: Test;
  sighting: Sighting;
  tracker: CaseTracker;
  /** We ended the process, because this case ran past its limit. */
  hung?: { running: RunningCase; limit: Timeout };
  /** The first line of a sanitizer's report. */
  sanitizer?: string;
  /** Why it did not run the cases that it was asked to. */
  wrongCases?: string;
  unwrittenOutputs: () => string[];
  /** ctest looks for the payload's fail patterns only after a process has ended by itself. */
  matchedFailPattern: () => string | undefined;
}

export interface Judgement extends Ending {
  place?: Place;
  /** The case that the process died or hung in. */
  culprit?: CaseResult;
  suspicion?: string;
  /** Its failed cases, and nothing else, are why it failed. */
  blamesCases?: boolean;
}

/** When a whole test runs out of time, its current case has hung if it took this long. Else the test is just slow. */
const HANG = { timesLongestCase: 3, shareOfLimit: 0.1 };

export function judgeExecution(reported: Ending, evidence: Evidence): Judgement {
  const { test, sighting, tracker } = evidence;
  if (sighting.disturbed)
    return { status: 'interrupted', seconds: reported.seconds, cause: { kind: 'disturbed' } };
  if (reported.status === 'interrupted' || test.willFail) return reported;
  const ending = correct(reported, evidence);
  if (ending.status === 'passed') return { ...ending, suspicion: findDoubt(evidence) };
  if (ending.status === 'skipped' && evidence.sanitizer !== undefined)
    return {
      ...ending,
      suspicion: `it was skipped, but a sanitizer reported an error: ${evidence.sanitizer}`,
    };
  if (!isFailure(ending.status) || ending.status === 'not-run') return ending;

  const culprit = findCulprit(ending, evidence);
  const isOrderly =
    tracker.reachedGivenAway || (sighting.progress === 'complete' && evidence.sanitizer === undefined);
  const blamesCases =
    sighting.observed &&
    isJudgedByExitCode(test) &&
    sighting.failureOutsideCases === undefined &&
    !sighting.severalRuns &&
    evidence.unwrittenOutputs().length === 0 &&
    (culprit
      ? evidence.matchedFailPattern() === undefined
      : isOrderly && ending.cause?.kind === 'failed-cases' && tracker.failed.length > 0);
  return { ...ending, place: placeOf(ending, evidence), culprit, blamesCases };
}

export function endedEarly({ framework, progress }: Sighting): boolean {
  // A script in a framework's place runs no case, and need not.
  return framework !== undefined && progress !== undefined && progress !== 'complete';
}

function correct(reported: Ending, evidence: Evidence): Ending {
  const { test, sighting, tracker, hung, wrongCases } = evidence;
  const { status, seconds } = reported;
  const framework = sighting.framework ?? 'the framework';
  const failed = (cause: Cause): Ending => ({ status: 'failed', seconds, cause });
  const amount = Math.max(sighting.cases?.failed ?? 0, sighting.observed ? tracker.failed.length : 0);
  // Some frameworks can be told to stop at the first failure.
  const stoppedAtFailure = sighting.progress === 'between-cases' && tracker.badAtEnd > 0;
  const failedOutside = sighting.failureOutsideCases !== undefined;

  if (hung) return { status: 'timeout', seconds, cause: { kind: 'timeout', ...hung.limit } };
  if (tracker.reachedGivenAway) {
    const pattern = evidence.matchedFailPattern();
    if (pattern !== undefined)
      return failed({ kind: 'pattern', words: `its output matched the fail pattern ${pattern}` });
    if (failedOutside) return failed({ kind: 'failed-outside-cases', framework });
    return amount > 0 ? failed({ kind: 'failed-cases', framework, amount }) : { status: 'passed', seconds };
  }
  if (
    status === 'failed' &&
    reported.cause?.kind === 'exit-code' &&
    amount > 0 &&
    (!endedEarly(sighting) || stoppedAtFailure)
  )
    return failed({ kind: 'failed-cases', framework, amount });
  if (status === 'skipped') {
    if (amount > 0) return failed({ kind: 'failed-cases', framework, amount });
    // A program may well exit with its skip code from its first case, on finding no GPU.
    const isMeant = test.skipPatterns.length === 0 && tracker.counts.passed === 0;
    if (endedEarly(sighting) && !isMeant) return failed({ kind: 'ended-early', framework, skipped: true });
    // GoogleTest prints the cases of a suite whose set-up failed as skipped.
    if (failedOutside && !isMeant) return failed({ kind: 'failed-outside-cases', framework });
  }
  if (status === 'passed') {
    const files = evidence.unwrittenOutputs();
    if (files.length > 0) return failed({ kind: 'unwritten-output', files });
    if (endedEarly(sighting) && isJudgedByExitCode(test)) return failed({ kind: 'ended-early', framework });
    if (wrongCases !== undefined) return failed({ kind: 'wrong-cases', words: wrongCases });
  }
  return reported;
}

/** Some programs fail cases on purpose, and a driver may have retried them, so none of these is a failure. */
function findDoubt({ test, sighting, tracker, sanitizer }: Evidence): string | undefined {
  const { framework = 'test', cases, leftRunOpen } = sighting;
  if (sanitizer !== undefined) return `it passed although a sanitizer reported an error: ${sanitizer}`;
  if (tracker.reachedGivenAway) return undefined;
  if (!isJudgedByExitCode(test))
    return endedEarly(sighting)
      ? `it passed by a pattern, but ended before ${framework} had run all its cases`
      : undefined;
  if (cases?.failed)
    return `it exited with code 0 although ${count(cases.failed, `${framework} case`)} failed`;
  if (sighting.failureOutsideCases !== undefined)
    return `it exited with code 0 although ${framework} reported a failure outside its cases`;
  return leftRunOpen
    ? `it exited with code 0 although a ${framework} binary ended before its last case`
    : undefined;
}

function findCulprit(
  { status, seconds, cause }: Ending,
  { sighting, tracker, hung }: Evidence,
): CaseResult | undefined {
  if (!sighting.observed || tracker.reachedGivenAway || !cause || cause.kind === 'ctest-died')
    return undefined;
  const running = hung?.running ?? (sighting.progress === 'in-case' ? sighting.running : undefined);
  if (!running) return undefined;
  const since = tracker.running.get(running.name)?.since;
  const own = since === undefined ? 0 : (performance.now() - since) / 1000;
  const isSlow = own < Math.max(HANG.timesLongestCase * tracker.longestSeconds, HANG.shareOfLimit * seconds);
  if (status === 'timeout' && !hung && isSlow) return undefined;
  const words =
    status === 'timeout' ? describeCause(cause) : `the process ended in this case: ${describeCause(cause)}`;
  return {
    name: running.name,
    position: running.position,
    status: status === 'timeout' || status === 'crashed' ? status : 'failed',
    seconds: own,
    message: [words, sighting.running?.name === running.name ? sighting.running.message : '']
      .filter(Boolean)
      .join('\n'),
  };
}

function placeOf({ cause }: Ending, { sighting, tracker, hung }: Evidence): Place | undefined {
  const { progress, running = hung?.running } = sighting;
  const endedBadly = ['signal', 'exit-code', 'timeout', 'ended-early'].includes(cause?.kind ?? '');
  if (!endedBadly || !progress || tracker.reachedGivenAway) return undefined;
  if (running) return { case: running.name };
  if (progress === 'in-case') return undefined;
  if (progress !== 'complete') return progress;
  return sighting.failureOutsideCases === undefined ? 'after-last-case' : 'outside-cases';
}
