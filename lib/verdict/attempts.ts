// Decides between pass, fail and flaky from several attempts at one thing: a process or a case.
import { greatest } from '../base/collections.js';
import { type Status, isFailure } from '../model/status.js';
import { OUTCOMES, type Outcome } from './model.js';

export interface Attempt {
  status: Status;
  /** Absent if no cases were counted. */
  cases?: { ran: number; skipped: number };
  /** It belongs to a run of the shard that a later run has replaced. */
  superseded?: boolean;
  /** The superseded run sliced the test differently, so its failure may belong to another slice. */
  otherSlice?: boolean;
}

interface AttemptsOutcome<A extends Attempt> {
  outcome: Outcome;
  /** The attempt that the outcome rests on. */
  deciding: A;
  /** Such as "failed on 2 of 3 attempts". Set for a flaky pass, and for a failure that is not the only attempt. */
  history?: string;
}

/**
 * `attempts` are oldest first. Undefined if all of them are superseded. The rules:
 *
 * 1. The last attempt that tested something decides. A skip, an interruption or a pass in which no case passed tested
 *    nothing, so a failure before it stands.
 * 2. A superseded attempt decides only if it failed and the newer run skipped the test.
 * 3. A pass is flaky if any attempt failed.
 */
export function judgeAttempts<A extends Attempt>(attempts: readonly A[]): AttemptsOutcome<A> | undefined {
  const current = attempts.filter(({ superseded }) => !superseded);
  const last = current.findLast(({ status }) => status !== 'interrupted') ?? current.at(-1);
  if (!last) return undefined;

  const tested = keepConclusive(attempts);
  const failures = tested.filter(({ status }) => isFailure(status));
  const deciding =
    tested.findLast(({ superseded }) => !superseded) ?? failureBehindSkip(tested, last) ?? last;

  if (deciding.status !== 'passed') {
    const wasRepeated = isFailure(deciding.status) && tested.length > 1;
    return {
      outcome: deciding.status,
      deciding,
      history: wasRepeated ? describeAttempts(failures.length, tested.length) : undefined,
    };
  }
  if (failures.length === 0 || !tested.includes(deciding)) return { outcome: 'passed', deciding };
  return { outcome: 'flaky', deciding, history: describeAttempts(failures.length, tested.length) };
}

export function findWorst<T>(items: Iterable<T>, getOutcome: (item: T) => Outcome): T | undefined {
  return greatest(items, (item) => -OUTCOMES.indexOf(getOutcome(item)));
}

export function worstFirst(a: { outcome: Outcome }, b: { outcome: Outcome }): number {
  return OUTCOMES.indexOf(a.outcome) - OUTCOMES.indexOf(b.outcome);
}

function keepConclusive<A extends Attempt>(attempts: readonly A[]): A[] {
  // A slice that failed before its first case may hold no case at all. Then an empty pass is all that it can give.
  const mayHoldNoCase = attempts.every(({ cases }) => !cases?.ran);
  return attempts.filter(
    ({ status, cases }) =>
      isFailure(status) || (status === 'passed' && (!cases || mayHoldNoCase || cases.ran > cases.skipped)),
  );
}

function failureBehindSkip<A extends Attempt>(tested: readonly A[], last: A): A | undefined {
  if (last.status !== 'skipped' && last.status !== 'passed') return undefined;
  const before = tested.findLast(({ otherSlice }) => !otherSlice);
  return before && isFailure(before.status) ? before : undefined;
}

function describeAttempts(failures: number, attempts: number): string {
  if (failures < attempts) return `failed on ${failures} of ${attempts} attempts`;
  return `failed on ${attempts === 2 ? 'both' : `all ${attempts}`} attempts`;
}
