// Bounds how often a test is started again for its remaining cases, so that a program that keeps crashing ends quickly.
import { limits } from '../../base/limits.js';
import { type Test, keyOf } from '../../model/tests.js';
import { type CaseFindings, type Job, sliceOf } from './job.js';

export class Restarts {
  private readonly crashes = new Map<string, { total: number; inRow: number }>();

  note(job: Job, test: Test, { cutShort, passed }: CaseFindings): void {
    const key = keyFor(job, test);
    const known = this.crashes.get(key);
    if (!known && !cutShort) return;
    const { total = 0, inRow = 0 } = known ?? {};
    this.crashes.set(key, {
      total: total + Number(cutShort),
      inRow: (passed > 0 ? 0 : inRow) + Number(cutShort),
    });
  }

  /** Why this attempt at the test gets no further process; undefined if it may. */
  refusal(job: Job, test: Test): string | undefined {
    const { total = 0, inRow = 0 } = this.crashes.get(keyFor(job, test)) ?? {};
    if (inRow >= limits.crashesInRow)
      return `it crashed or hung ${inRow} times with no case passing in between`;
    return total >= limits.crashes ? `it crashed or hung ${total} times` : undefined;
  }
}

function keyFor(job: Job, test: Test): string {
  return `${keyOf(test, sliceOf(job, test))}\0${job.attempt}\0${job.round ?? ''}`;
}
