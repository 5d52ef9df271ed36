// What the results on one lane say about its GPU.
import { sum } from '../../base/collections.js';
import type { CaseId } from '../../model/cases.js';
import { isFailure } from '../../model/status.js';
import { isFixture, keyOf } from '../../model/tests.js';
import { type Job, type Result, selectionOf } from './job.js';

/** How many tests or cases must go wrong in a row. After each false alarm, a lane is given this many times more. */
const PATIENCE = 3;
const MOST_PASSES = 8;

/** A test, or one case of it, that can be run again as a check. */
export interface Sample {
  job: Job;
  result: Result;
  case?: CaseId;
  seconds: number;
}

export type Symptom = 'failed' | 'skipped';

export class Health {
  /** What has gone wrong since the last pass, and for how many failures each stands. */
  readonly streak = new Map<string, Sample & { weight: number }>();
  /** The latest passes. */
  readonly passes: Sample[] = [];
  readonly counts = { passed: 0, failed: 0, skipped: 0 };
  /** One for each symptom, so that a suite that skips much does not make the lane slow to notice failures. */
  private readonly patience = { failed: PATIENCE, skipped: PATIENCE };

  get symptom(): Symptom {
    for (const { result } of this.streak.values()) if (isFailure(result.status)) return 'failed';
    return 'skipped';
  }

  get isAlarming(): boolean {
    return sum([...this.streak.values()], ({ weight }) => weight) >= this.patience[this.symptom];
  }

  dismissAlarm(): void {
    this.patience[this.symptom] *= PATIENCE;
    this.streak.clear();
  }

  add(job: Job, result: Result): void {
    const { test, status, cases, seconds, expected } = result;
    // These say nothing about the GPU.
    if (expected || status === 'not-run' || status === 'disabled' || status === 'interrupted') return;
    if (status === 'passed' && (isFixture(test) || (cases && cases.passed + cases.skipped === 0))) return;

    if (isPass(result) || cases?.passed) this.notePass(job, result);
    this.counts[isPass(result) ? 'passed' : isFailure(status) ? 'failed' : 'skipped']++;
    if (isPass(result)) return;

    const key = keyOf(test);
    // A hang stands for several failures, as the other lanes would empty the queue before the third.
    const weight = status === 'timeout' ? PATIENCE : 1;
    if (cases?.blamed) {
      const last = cases.failed.slice(cases.failed.length - Math.min(cases.badAtEnd, cases.failed.length));
      for (const id of last.slice(-this.patience.failed))
        this.streak.set(`${key}\0${id.name}`, { job, result, case: id, seconds, weight });
      return;
    }
    // What fails after a last case that passed, such as a leak check, is not the GPU's doing.
    if (cases?.passed && cases.badAtEnd === 0) return;
    // A slice in which no case passed stands for many.
    const isBadSlice = job.sliced.has(test) && selectionOf(job, test) !== undefined && cases?.passed === 0;
    this.streak.set(key, { job, result, seconds, weight: isBadSlice ? PATIENCE : weight });
  }

  private notePass(job: Job, result: Result): void {
    const { cases, seconds } = result;
    this.streak.clear();
    if (cases?.control)
      this.passes.push({
        job,
        result,
        case: cases.control,
        seconds: cases.control.seconds + cases.startupSeconds,
      });
    else if (isPass(result)) this.passes.push({ job, result, seconds });
    if (this.passes.length > MOST_PASSES) this.passes.shift();
  }
}

export function isPass({ status, cases }: Result): boolean {
  return status === 'passed' && (!cases || cases.passed > 0);
}
