// All that the records hold about one part, in the order in which it happened.
import { groupBy } from '../base/collections.js';
import { limits } from '../base/limits.js';
import { isFailure } from '../model/status.js';
import type { Slice } from '../model/tests.js';
import type { Division, Execution, RunRecord } from '../record/runRecord.js';
import { easedSince } from './conditions.js';

/** A division is an attempt too: it hands all cases to portions and runs none itself. */
export type Step = Execution | Division;

export interface History {
  slice?: Slice;
  /** Oldest first. */
  steps: readonly Step[];
  /** How many of the first steps belong to runs of the shard that a later run has replaced. */
  superseded: number;
}

/** A step with its place in the history. */
export interface Placed<S extends Step = Step> {
  step: S;
  superseded: boolean;
  /** Equal for the steps of one attempt, and greater for a later attempt. */
  order: number;
}

export function isExecution(step: Step): step is Execution {
  return 'status' in step;
}

export function place({ steps, superseded }: History): Placed[] {
  let run = 0;
  let together: RunRecord[] = [];
  let lastAttempt = 0;
  return steps.map((step, position) => {
    const { record } = step;
    if (!together.includes(record)) {
      if (together.length > 0 && together.every((other) => areShardsOfOneRerun(record, other)))
        together.push(record);
      else [run, together, lastAttempt] = [run + 1, [record], 0];
    }
    if (isExecution(step)) lastAttempt = Math.max(lastAttempt, step.attempt);
    const attempt = isExecution(step) ? step.attempt : lastAttempt + 0.5;
    return { step, superseded: position < superseded, order: run * limits.int32 + attempt };
  });
}

/** Without the later runs that made things easier for a failure, and with what they eased, if there are any. */
export function withoutEasedRuns(history: History): History & { eased?: string } {
  const { slice, steps } = history;
  if (steps[0]?.record === steps.at(-1)?.record) return history;
  const failures: Execution[] = [];
  let eased: string | undefined;
  const kept = [...groupBy(steps, ({ record }) => record)].flatMap(([, own]) => {
    const later = own.find(isExecution);
    const reason = later && failures.map((failure) => easedSince(failure, later)).find(Boolean);
    if (reason !== undefined) {
      eased = reason;
      return [];
    }
    for (const step of own)
      if (isExecution(step) && isFailure(step.status) && !step.voided) failures.push(step);
    return own;
  });
  if (eased === undefined) return history;
  const current = new Set(steps.slice(history.superseded));
  // If the newest run of the shard is left out, the one before it counts again.
  const isNewestKept = kept.some(({ record }) => record === steps[history.superseded]?.record);
  const newest = kept.findLast((step) => !current.has(step) && !step.record.planned?.rerunOf)?.record;
  const superseded = kept.findIndex((step) => (isNewestKept ? current.has(step) : step.record === newest));
  return { slice, steps: kept, superseded: Math.max(0, superseded), eased };
}

/** They may all repeat a fixture, and none of them comes after another. */
function areShardsOfOneRerun(a: RunRecord, b: RunRecord): boolean {
  return (
    a.planned?.rerunOf !== undefined &&
    a.planned.fingerprint === b.planned?.fingerprint &&
    a.header.shard.index !== b.header.shard.index
  );
}
