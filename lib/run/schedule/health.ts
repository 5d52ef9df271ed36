// What has gone wrong on one lane, and whether that is unusual enough to check its GPU.
import { greatest, sum } from '../../base/collections.js';
import type { CaseId } from '../../model/cases.js';
import { isGpuFault } from '../../model/cause.js';
import { isFailure } from '../../model/status.js';
import { type Test, isFixture } from '../../model/tests.js';
import type { WorkItem, Result, Symptom } from './workItem.js';

/** How many results with one symptom make a lane suspect. Each false alarm multiplies the lane's threshold by this. */
const PATIENCE = 3;
/** By how much the odds of a symptom must exceed those on the other lanes. */
const UNUSUAL = 5;
/** How many tests or cases of one symptom are kept to run as checks. */
export const MOST_CANDIDATES = 12;
/** About how long checks may delay a run before they count as slow. */
export const QUICK_SECONDS = 60;

/** A test, or one case of it, that failed or was skipped, and can run again as a check. */
export interface CheckCandidate {
  item: WorkItem;
  test: Test;
  case?: CaseId;
  summary: string;
  isFailure: boolean;
  hung: boolean;
  isQuick: boolean;
}

export class Health {
  passedLast = false;
  private passes = 0;
  /** By the kind of symptom: how often it has shown, and the latest tests or cases that showed it. */
  private readonly symptoms = new Map<string, { count: number; latest: CheckCandidate[] }>();
  private readonly slowestPass = { test: 0, case: 0 };
  private patience = PATIENCE;

  /** Whether the lane may run checks for another: something has passed on it, or nothing has gone wrong. */
  get mayJudge(): boolean {
    return this.passes > 0 || this.symptoms.size === 0;
  }

  get failures(): CheckCandidate[] {
    return [...this.symptoms.values()].flatMap(({ latest }) => latest.filter((one) => one.isFailure));
  }

  slowestPassTime(like: CheckCandidate): number {
    return this.slowestPass[like.case ? 'case' : 'test'];
  }

  add(item: WorkItem, result: Result): void {
    const { test, status, cases, seconds } = result;
    const { slowestPass } = this;
    const passes = isFixture(test) ? 0 : (cases?.passed ?? Number(status === 'passed'));
    this.passes += passes;
    if (passes > 0) {
      slowestPass.test = Math.max(slowestPass.test, seconds);
      slowestPass.case = Math.max(slowestPass.case, cases ? cases.startupSeconds + cases.longestSeconds : 0);
    }
    const symptoms = listSymptoms(result);
    if (passes > 0 || symptoms.length > 0) this.passedLast = symptoms.length === 0;
    for (const { kind, summary, count, status, cases: ids } of symptoms) {
      const known = this.symptoms.get(kind) ?? { count: 0, latest: [] };
      const hung = status === 'timeout';
      const isQuick = hung || ids.length > 0 || seconds < QUICK_SECONDS;
      const candidate = { item, test, summary, isFailure: isFailure(status), hung, isQuick };
      const own = ids.length > 0 ? ids.map((id) => ({ ...candidate, case: id })) : [candidate];
      this.symptoms.set(kind, {
        // One hang is enough: the other lanes would empty the queue before the third.
        count: known.count + count * (hung ? PATIENCE : 1),
        latest: [...known.latest, ...own].slice(-MOST_CANDIDATES),
      });
    }
  }

  /**
   * The candidates of a symptom that is far likelier here than on the other lanes. Passes in between prove nothing, as
   * cases that never use the GPU pass on a dead one too. With no work left, few are enough if they are quick to try.
   */
  unusualBeside(others: readonly Health[], outOfWork: boolean): CheckCandidate[] {
    if (others.length === 0) return [];
    const isLastChance = outOfWork && this.patience === PATIENCE;
    // Some of the others may be sick too, and a single one may have been lucky.
    const betterHalf = (kind: string): Health[] =>
      others
        .toSorted((a, b) => Health.oddsOn([a], kind) - Health.oddsOn([b], kind))
        .slice(0, Math.ceil(others.length / 2));
    const unusual = [...this.symptoms].filter(([kind, { count, latest }]) => {
      if (count < this.patience && !(isLastChance && latest.every(({ isQuick }) => isQuick))) return false;
      // A crash sends the remaining cases to any idle lane, so this one may get no chance to show it twice.
      const isFault = kind === 'signal' || isGpuFault({ kind });
      if (isLastChance && isFault && !others.some(({ symptoms }) => symptoms.has(kind))) return true;
      const usual = Health.oddsOn(betterHalf(kind), kind);
      // Where most tests skip, a row of skips says little, and trying them has to wait until it delays nothing.
      const mayWait = !outOfWork && usual > 1 && !latest.some((one) => one.isFailure);
      return !mayWait && Health.oddsOn([this], kind) >= UNUSUAL * usual;
    });
    return greatest(unusual, ([, { count, latest }]) => count * latest.length)?.[1].latest ?? [];
  }

  clearSuspicion(): void {
    this.patience *= PATIENCE;
    for (const symptom of this.symptoms.values()) symptom.latest = [];
  }

  /** Smoothed by adding 0.5 to both counts, so that a lane with few results looks neither perfect nor hopeless. */
  private static oddsOn(lanes: readonly Health[], kind: string): number {
    const shown = sum(lanes, ({ symptoms }) => symptoms.get(kind)?.count ?? 0);
    return (shown + 0.5 * lanes.length) / (sum(lanes, ({ passes }) => passes) + 0.5 * lanes.length);
  }
}

/** The symptoms of the result's cases, or else that of the test. Known failures say nothing about the GPU. */
function listSymptoms({ status, cases, expected, diagnosis }: Result): readonly Symptom[] {
  const ofCases = cases?.symptoms ?? [];
  const isOwn = isFailure(status)
    ? !expected && status !== 'not-run' && !ofCases.some((one) => isFailure(one.status))
    : status === 'skipped' && ofCases.length === 0;
  if (!isOwn) return ofCases;
  const { kind, summary } = diagnosis ?? { kind: status, summary: status };
  return [...ofCases, { kind, summary, status, count: cases?.skipped || 1, cases: [] }];
}

export function isPass({ status, cases }: Result): boolean {
  return status === 'passed' && (!cases || cases.passed > 0);
}
