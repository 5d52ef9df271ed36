// Judges each case that has ever failed by its own attempts, in whichever process they ran.
import { isFile } from '../base/files.js';
import type { CaseResult } from '../model/cases.js';
import { isFailure } from '../model/status.js';
import { readCaseFile } from '../record/caseFiles.js';
import type { Execution } from '../record/runRecord.js';
import { type Attempt, judgeAttempts, worstFirst } from './attempts.js';
import type { Placed } from './history.js';
import { type CaseVerdict, type Outcome, needsRerun } from './model.js';
import { type Branch, VOID } from './portions.js';

export const FAILURE_WORDS: Partial<Record<Outcome, string>> = {
  failed: 'failed',
  crashed: 'crashed',
  timeout: 'timed out',
};

/** One result of a case. A chain and not a list, because most cases have one and there can be 500,000 of them. */
interface Sighting {
  result: CaseResult;
  source: Placed<Execution>;
  before?: Sighting;
}

interface CaseAttempt extends Attempt {
  sighting: Sighting;
}

type StandIn = (failure: Execution) => 'passed' | 'skipped' | undefined;

export interface CaseContext {
  /** The deciding executions of the root and its portions. */
  counted: ReadonlySet<Execution>;
  branches: readonly Branch[];
  anyFailureFails: boolean;
}

/**
 * Whether the failed cases that were heard are the test's own. They come from programs that it started if it passed
 * beyond doubt, and they cannot be trusted if watching it went wrong.
 */
export function namesItsFailures({ status, suspicion, caseResults, whyUnobserved }: Execution): boolean {
  return (
    caseResults !== undefined &&
    whyUnobserved === undefined &&
    (status !== 'passed' || suspicion !== undefined)
  );
}

/** Worst first. */
export function judgeCases(sources: readonly Placed<Execution>[], context: CaseContext): CaseVerdict[] {
  const latest = new Map<string, Sighting>();
  const inOrder = sources.toSorted((a, b) => a.order - b.order);
  for (const source of inOrder) {
    for (const result of source.step.caseResults ?? []) {
      const before = latest.get(result.name);
      if (counts(result, source.step, context)) latest.set(result.name, { result, source, before });
    }
  }
  addFromCaseFiles(latest, inOrder, context);
  const verdicts: CaseVerdict[] = [];
  const standIn = sources[0]?.superseded ? standInFor(context.branches) : undefined;
  for (const sighting of latest.values()) {
    const verdict = judgeCase(sighting, standIn, context.anyFailureFails);
    if (verdict) verdicts.push(verdict);
  }
  return verdicts.sort(worstFirst);
}

function counts(
  { status }: Pick<CaseResult, 'status'>,
  execution: Execution,
  { counted }: CaseContext,
): boolean {
  if (isFailure(status) && !namesItsFailures(execution)) return false;
  // A failure on a retired GPU is kept only to show that the case still has to run.
  if (status !== 'passed') return !execution.voided || (status !== 'skipped' && counted.has(execution));
  // Nothing else judges a retry, so if its process failed outside the cases, their passes must not hide that.
  const isRetry = execution.portion !== undefined && !counted.has(execution);
  return !(isRetry && isFailure(execution.status) && !execution.blamesCases && !execution.voided);
}

/** A run that does not know of a failure, such as a second run of the shard, has the pass only in its case file. */
function addFromCaseFiles(
  latest: Map<string, Sighting>,
  sources: readonly Placed<Execution>[],
  context: CaseContext,
): void {
  // What a retired GPU failed may run again within the same attempt.
  const openSince = ({ result, source }: Sighting): number =>
    isFailure(result.status) ? source.order - (source.step.voided ? 0.25 : 0) : Infinity;
  let first = Infinity;
  for (const sighting of latest.values()) first = Math.min(first, openSince(sighting));
  for (const source of sources) {
    const { caseFile } = source.step;
    if (source.order <= first || caseFile === undefined) continue;
    for (const result of readCaseFile(caseFile)) {
      const before = latest.get(result.name);
      if (
        before &&
        openSince(before) < source.order &&
        !isFailure(result.status) &&
        counts(result, source.step, context)
      )
        latest.set(result.name, { result, source, before });
    }
  }
}

/**
 * What a second run of the shard makes of a case that failed in the first, and that it says nothing about. It has
 * passed only if the case files, which would name it, are lost, and no case was skipped.
 */
function standInFor(branches: readonly Branch[]): StandIn {
  if (branches.some(({ outcome, deciding }) => needsRerun(outcome) || deciding?.unreached))
    return () => undefined;
  const executions = branches.flatMap(({ deciding }) => deciding ?? []);
  const ranAll = executions.every(({ status, cases }) => status !== 'skipped' && !cases?.skipped);
  const isUnknown = executions.some(({ caseFile, cases }) => cases?.ran !== 0 && !isFile(caseFile ?? ''));
  // If the first run sliced the test another way, the case may belong to another slice.
  return ({ slice }) =>
    (ranAll && isUnknown) || slice?.total !== executions[0]?.slice?.total ? 'passed' : 'skipped';
}

function judgeCase(
  last: Sighting,
  standIn: StandIn | undefined,
  anyFailureFails: boolean,
): CaseVerdict | undefined {
  const sightings: Sighting[] = [];
  for (let sighting: Sighting | undefined = last; sighting; sighting = sighting.before)
    sightings.unshift(sighting);
  const failed = sightings.filter(({ result }) => isFailure(result.status));
  const failure = failed.findLast(isRealFailure);
  if (!failure) {
    const doubt = failed.findLast(({ source }) => !source.superseded && !source.step.voided);
    if (doubt) return verdictOf(doubt, 'suspicious', 'it failed, but its test passed');
    const isVoid = failed.length === sightings.length && !last.source.superseded;
    return isVoid ? verdictOf(last, 'missing', VOID) : undefined;
  }

  const attempts = attemptsOf(sightings);
  const unmentioned = last.source.superseded ? standIn?.(last.source.step) : undefined;
  if (unmentioned) attempts.push({ status: unmentioned, sighting: last });
  const decision = judgeAttempts(attempts, anyFailureFails);
  if (!decision || (decision.outcome !== 'flaky' && !isFailure(decision.outcome))) return undefined;
  const { outcome, deciding, history } = decision;
  if (outcome === 'flaky') {
    const alone = deciding.sighting.result.first && !failure.result.first;
    const remark = alone ? '; it passed alone after failing behind other cases' : '';
    return verdictOf(failure, outcome, `flaky: it ${history ?? ''}${remark}`);
  }
  const word = FAILURE_WORDS[outcome] ?? outcome;
  return verdictOf(
    deciding.sighting,
    outcome,
    !history ? word : outcome === 'failed' ? history : `${word}; ${history}`,
  );
}

/** Some programs fail cases on purpose and exit 0. */
function isRealFailure({ result, source: { step } }: Sighting): boolean {
  return isFailure(result.status) && !step.voided && step.status !== 'passed';
}

function attemptsOf(sightings: readonly Sighting[]): CaseAttempt[] {
  const attempts: CaseAttempt[] = [];
  for (const sighting of sightings) {
    const { result, source } = sighting;
    // A failure that is void, or that the program excused, is no failure, but it mends nothing either.
    const status = isFailure(result.status) && !isRealFailure(sighting) ? 'skipped' : result.status;
    const attempt = { status, superseded: source.superseded, sighting };
    const previous = attempts.at(-1);
    // If a case runs twice in one attempt, its worst run counts.
    if (previous?.sighting.source.order !== source.order) attempts.push(attempt);
    else if (worstFirst({ outcome: status }, { outcome: previous.status }) < 0)
      attempts[attempts.length - 1] = attempt;
  }
  return attempts;
}

function verdictOf(sighting: Sighting, outcome: Outcome, explanation: string): CaseVerdict {
  const { name, message, diagnosis, seconds, first } = sighting.result;
  let { position } = sighting.result;
  for (let earlier = sighting.before; earlier; earlier = earlier.before) position ??= earlier.result.position;
  const execution = sighting.source.step;
  return {
    name,
    position,
    outcome,
    explanation,
    message,
    diagnosis,
    seconds,
    execution,
    ranAfterOthers: !first,
  };
}
