// Corrects ctest's status for an execution by what its cases did, and finds the case that it died in.
import type { FrameworkReport } from '../../frameworks/program.js';
import { type CaseResult, type CaseCounts, type ProcessEnd, allSkipped } from '../../model/cases.js';
import { type Cause, type FailurePoint, describeCause, describeFailurePoint } from '../../model/cause.js';
import { type Status, isFailure } from '../../model/status.js';
import type { Test } from '../../model/tests.js';
import { usualEnd } from '../../record/runRecord.js';
import { truncate } from '../../text/printable.js';
import type { Timeout } from '../timeouts.js';
import type { CaseTally } from './caseTally.js';
import type { CaseTracker, RunningCase } from './caseTracker.js';

export interface Ending {
  status: Status;
  seconds: number;
  cause?: Cause;
}

export interface Evidence {
  test: Test;
  failsOnPurpose: boolean;
  frameworkReport: FrameworkReport;
  tracker: CaseTracker;
  tally: CaseTally;
  /** We ended the process, because this case, or else a set-up or tear-down, ran past its limit. */
  hung?: { running?: RunningCase; limit: Timeout };
  /** The first line of a sanitizer's report. */
  sanitizer?: string;
  /** A later case started after that report. */
  outlivedSanitizer?: boolean;
  /** How the cases that ran differ from those selected, if they do. */
  wrongCases?: string;
  unwrittenOutputs: () => string[];
  isKnownFailure: (caseName: string) => boolean;
  /** ctest looks for the payload's fail patterns only after a process has ended by itself. */
  matchedFailPattern: () => string | undefined;
}

export interface Judgement extends Ending {
  failurePoint?: FailurePoint;
  /** The case that the process died or hung in. */
  culprit?: CaseResult;
  end: ProcessEnd;
  overruled?: true;
}

/**
 * When a test times out, its current case has hung if it took longer than both of these. Else the test is just slow.
 */
const HANG = { timesLongestCase: 3, fractionOfTest: 0.1 };

const MAY_BE_BY_DESIGN: readonly Cause['kind'][] = ['failed-cases', 'failed-outside-cases', 'sanitizer'];

/** Cuts the framework's report off after the `poisoner`. `cases` are the counts up to and including that case. */
export function untilPoison(
  seen: FrameworkReport,
  cases: CaseCounts,
  poisoner: CaseTracker['poisoner'],
): FrameworkReport {
  const { casesBeforeFailure = 0, failedSuite } = seen;
  const failureOutsideCases =
    casesBeforeFailure < (poisoner?.number ?? 0) ? seen.failureOutsideCases : undefined;
  // If a suite's set-up met the fault, its cases only repeat the message, and would do so in every process.
  const isSetUp =
    failureOutsideCases !== undefined &&
    failedSuite !== undefined &&
    poisoner?.name.startsWith(`${failedSuite}.`);
  return {
    ...seen,
    running: undefined,
    suite: isSetUp ? { name: failedSuite, inSetUp: true } : undefined,
    failureOutsideCases,
    cases: { ...cases },
    progress: 'between-cases',
  };
}

/** Corrects ctest's result for a process that we killed, as poisoned or halted. Failures up to then stand. */
function correctForKill(
  byCtest: Ending,
  { frameworkReport, tracker: { poison: fault }, tally }: Evidence,
): Ending {
  const { status, seconds, cause } = byCtest;
  const { framework = 'the framework', failureOutsideCases } = frameworkReport;
  if (status === 'interrupted' ? cause?.kind !== 'halted' : fault === undefined) return byCtest;
  if (failureOutsideCases !== undefined)
    return { status: 'failed', seconds, cause: { kind: 'failed-outside-cases', framework } };
  if (status === 'interrupted' || fault === undefined) return byCtest;
  const amount = tally.failed.length;
  return amount > 0
    ? { status: 'failed', seconds, cause: { kind: 'failed-cases', framework, amount } }
    : { status: 'interrupted', seconds, cause: { kind: 'poisoned', fault } };
}

export function judgeExecution(byCtest: Ending, evidence: Evidence): Judgement {
  const { frameworkReport, tally, failsOnPurpose, sanitizer } = evidence;
  const reported = correctForKill(byCtest, evidence);
  if (frameworkReport.disturbed)
    return { status: 'interrupted', seconds: reported.seconds, cause: { kind: 'disturbed' }, end: 'cut' };
  const showsOwnFault = (): boolean =>
    frameworkReport.failureOutsideCases !== undefined || evidence.matchedFailPattern() !== undefined;
  if (reported.status === 'interrupted') {
    // A stop can make a tear-down fail or print a fail pattern, but it makes no sanitizer report.
    if (sanitizer === undefined || failsOnPurpose)
      return { ...reported, end: showsOwnFault() ? 'failed' : 'cut' };
    return { ...reported, status: 'failed', cause: { kind: 'sanitizer', line: sanitizer }, end: 'failed' };
  }
  const ending = correctByEvidence(reported, evidence);
  const { status, cause } = ending;
  if (status === 'skipped' && frameworkReport.progress === 'in-case') return { ...ending, end: 'cut' };
  if (!isFailure(status) || status === 'not-run' || failsOnPurpose)
    return { ...ending, end: usualEnd(status) };

  const culprit = findCulprit(ending, evidence);
  const namesFailures = cause?.kind === 'failed-cases' && cause.amount === tally.failed.length;
  // A case that only seems to hang may be the last of a test that is too slow, and would pass in a process of its own.
  const mayBeSlow =
    culprit && status === 'timeout' && !evidence.hung && !evidence.isKnownFailure(culprit.name);
  // A sanitizer report in the case that ended the process is blamed on that case, and any other on the process.
  const blamesCases =
    frameworkReport.observed &&
    !frameworkReport.severalRuns &&
    !mayBeSlow &&
    (culprit ? !evidence.outlivedSanitizer : namesFailures && sanitizer === undefined) &&
    !showsOwnFault() &&
    evidence.unwrittenOutputs().length === 0;
  const end = !blamesCases
    ? 'failed'
    : endedEarly(frameworkReport) || frameworkReport.doubtfulEnd
      ? 'cut'
      : 'unknown';
  const overruled = (!isFailure(reported.status) && !evidence.hung) || undefined;
  return { ...ending, end, overruled, failurePoint: findFailurePoint(ending, evidence), culprit };
}

export function describeEnding({ cause, failurePoint, overruled }: Judgement): string | undefined {
  if (!cause) return undefined;
  const words = truncate(
    `${describeCause(cause)}${failurePoint ? `, ${describeFailurePoint(failurePoint)}` : ''}`,
    2000,
  );
  return overruled && MAY_BE_BY_DESIGN.includes(cause.kind)
    ? `${words}, although ctest accepted the test. If it does that by design, name it under failsOnPurpose in its profile`
    : words;
}

export function endedEarly({ framework, progress }: FrameworkReport): boolean {
  // No framework was seen in a script that stands in for one, and such a script need not run a case.
  return framework !== undefined && progress !== undefined && progress !== 'complete';
}

function correctByEvidence(reported: Ending, evidence: Evidence): Ending {
  const { frameworkReport, tracker, hung } = evidence;
  const { status, seconds } = reported;
  if (hung && tracker.poison === undefined)
    return { status: 'timeout', seconds, cause: { kind: 'timeout', ...hung.limit } };
  const cause = findFault(reported, evidence);
  if (cause) return { status: 'failed', seconds, cause };
  return status === 'passed' && allSkipped(frameworkReport.cases) ? { status: 'skipped', seconds } : reported;
}

/** Why a test that ctest passed or skipped has failed, or a more exact cause than the exit code. */
function findFault({ status, cause }: Ending, evidence: Evidence): Cause | undefined {
  const { test, frameworkReport, tally, sanitizer, wrongCases, failsOnPurpose } = evidence;
  const {
    framework = 'the framework',
    progress,
    cases,
    observed,
    earlierProcessUnfinished,
  } = frameworkReport;
  const isAccepted = status === 'passed' || status === 'skipped';
  const files = status === 'passed' && !test.willFail ? evidence.unwrittenOutputs() : [];
  if (files.length > 0) return { kind: 'unwritten-output', files };
  if (failsOnPurpose || !(isAccepted || cause?.kind === 'exit-code')) return undefined;

  const amount = Math.max(cases?.failed ?? 0, observed ? tally.failed.length : 0);
  // Some frameworks can be told to stop at the first failure, but they then close the suite.
  const stoppedAtFailure = progress === 'between-cases' && tally.endsBadly && !frameworkReport.suite;
  if (amount > 0 && (!endedEarly(frameworkReport) || stoppedAtFailure) && !earlierProcessUnfinished)
    return { kind: 'failed-cases', framework, amount };
  if (!isAccepted) return undefined;
  if (sanitizer !== undefined) return { kind: 'sanitizer', line: sanitizer };
  // A program may well skip before its first case, or exit with its skip code from that case, on finding no GPU.
  const isMeant = test.skipPatterns.length === 0 || progress === 'before-first-case';
  if (status === 'skipped' && isMeant && tally.counts.passed + amount === 0) return undefined;
  if (endedEarly(frameworkReport) || earlierProcessUnfinished)
    return { kind: 'ended-early', framework, skipped: status === 'skipped' };
  if (frameworkReport.failureOutsideCases !== undefined) return { kind: 'failed-outside-cases', framework };
  return wrongCases === undefined ? undefined : { kind: 'wrong-cases', words: wrongCases };
}

function findCulprit(
  { status, seconds, cause }: Ending,
  { frameworkReport, tracker, tally, hung }: Evidence,
): CaseResult | undefined {
  if (
    !frameworkReport.observed ||
    !cause ||
    ['ctest-died', 'failed-outside-cases'].includes(cause.kind) ||
    tracker.poison !== undefined
  )
    return undefined;
  const running =
    (frameworkReport.progress === 'in-case' ? frameworkReport.running : undefined) ?? hung?.running;
  if (!running) return undefined;
  const since = tracker.running.get(running.name)?.since;
  const own = since === undefined ? 0 : (performance.now() - since) / 1000;
  const isSlow = own < Math.max(HANG.timesLongestCase * tally.longestSeconds, HANG.fractionOfTest * seconds);
  if (status === 'timeout' && !hung && isSlow) return undefined;
  const words =
    status === 'timeout' ? describeCause(cause) : `the process ended in this case: ${describeCause(cause)}`;
  return {
    name: running.name,
    position: running.position,
    status: frameworkReport.running?.timedOut
      ? 'timeout'
      : status === 'timeout' || status === 'crashed'
        ? status
        : 'failed',
    seconds: own,
    message: [words, frameworkReport.running?.name === running.name ? frameworkReport.running.message : '']
      .filter(Boolean)
      .join('\n'),
  };
}

function findFailurePoint({ cause }: Ending, { frameworkReport, hung }: Evidence): FailurePoint | undefined {
  const { progress, running = hung?.running } = frameworkReport;
  const endedBadly = ['signal', 'exit-code', 'timeout', 'ended-early'].includes(cause?.kind ?? '');
  if (!endedBadly || !progress || (frameworkReport.earlierProcessUnfinished && progress === 'complete'))
    return undefined;
  if (running) return { case: running.name };
  if (progress === 'in-case') return undefined;
  if (frameworkReport.suite) return frameworkReport.suite;
  if (progress !== 'complete') return progress;
  return frameworkReport.failureOutsideCases === undefined ? 'after-last-case' : 'outside-cases';
}

/** Prefer the framework's totals, which include global skips. Use ours where it did not get to its end. */
export function countCases({ frameworkReport, tally: { counts } }: Evidence): CaseCounts | undefined {
  const { cases, observed } = frameworkReport;
  return observed && (!cases || endedEarly(frameworkReport) || counts.ran > cases.ran)
    ? { ...counts }
    : cases;
}

/**
 * The number of selected cases without a result: `{}` if it is unknown, and undefined if there are none.
 * `overflow` is the number of names that did not fit on the command line.
 */
export function unreachedBy(
  { status }: Judgement,
  evidence: Evidence,
  overflow: number,
): { count?: number } | undefined {
  const { frameworkReport, tally, failsOnPurpose } = evidence;
  const { observed, announced, progress, severalRuns, earlierProcessUnfinished, skippedWhole, disturbed } =
    frameworkReport;
  const skippedAll =
    skippedWhole !== undefined || (status === 'skipped' && (progress !== 'complete' || !observed));
  if (status === 'not-run' || skippedAll || disturbed) return undefined;
  const stoppedShort =
    earlierProcessUnfinished === true || (endedEarly(frameworkReport) && progress !== 'after-last-case');
  const owed =
    tally.awaited?.size ??
    (announced === undefined ? undefined : announced - (countCases(evidence)?.ran ?? 0));
  const left = failsOnPurpose ? 0 : observed && !severalRuns ? owed : undefined;
  if (left === undefined && stoppedShort) return {};
  const count = Math.max(0, left ?? 0) + overflow;
  return count > 0 ? { count } : undefined;
}
