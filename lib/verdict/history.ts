// All that the records hold about one part, in the order in which it happened.
import { groupBy } from '../base/collections.js';
import { limits } from '../base/limits.js';
import { isFailure } from '../model/status.js';
import type { CasesOwed, Execution, RunRecord } from '../record/runRecord.js';
import { easedSince } from './conditions.js';

export interface ExecutionHistory {
  /** Oldest first. */
  executions: readonly Execution[];
  /** How many executions, from the oldest, belong to runs of the shard that a later run has replaced. */
  superseded: number;
  owed: readonly CasesOwed[];
  /** The executions whose passes and skips are no result, each with the reason: see `findDoubts`. */
  doubts: ReadonlyMap<Execution, string>;
}

/** An execution with its place in the history. */
export interface OrderedExecution {
  execution: Execution;
  superseded: boolean;
  /** Equal for the executions of one attempt, and greater for a later attempt. */
  order: number;
}

/** Sorted by run, then by attempt. */
export function orderExecutions({ executions, superseded }: ExecutionHistory): OrderedExecution[] {
  let run = 0;
  let together: RunRecord[] = [];
  const ordered = executions.map((execution, position) => {
    const { record, attempt } = execution;
    if (!together.includes(record)) {
      if (together.length > 0 && together.every((other) => areShardsOfOneRerun(record, other)))
        together.push(record);
      else [run, together] = [run + 1, [record]];
    }
    return { execution, superseded: position < superseded, order: run * limits.int32 + attempt };
  });
  return ordered.sort((a, b) => a.order - b.order);
}

/** Drops later runs with a longer time-out or other conditions: their passes prove nothing. `eased` says what changed. */
export function withoutEasedRuns(history: ExecutionHistory): ExecutionHistory & { eased?: string } {
  const { executions } = history;
  if (executions[0]?.record === executions.at(-1)?.record) return history;
  const earlier: Execution[] = [];
  let eased: string | undefined;
  const kept = [...groupBy(executions, ({ record }) => record).values()].flatMap((own) => {
    // A rerun builds on every earlier execution, so it must match all. A new run of the shard must match only failures.
    const isRerun = own[0].record.planned?.rerunOf !== undefined;
    const reason = earlier
      .map((one) => (isRerun || isFailure(one.status)) && easedSince(one, own[0]))
      .find(Boolean);
    if (reason) {
      eased = reason;
      return [];
    }
    for (const execution of own) if (!execution.voided) earlier.push(execution);
    return own;
  });
  if (eased === undefined) return history;
  const current = new Set(executions.slice(history.superseded));
  // If the newest run of the shard is left out, the one before it counts again.
  const isNewestKept = kept.some(({ record }) => record === executions[history.superseded]?.record);
  const newest = kept.findLast((one) => !current.has(one) && !one.record.planned?.rerunOf)?.record;
  const superseded = kept.findIndex((one) => (isNewestKept ? current.has(one) : one.record === newest));
  return { ...history, executions: kept, superseded: Math.max(0, superseded), eased };
}

/** Shards of one rerun are concurrent, so they count as one attempt. */
function areShardsOfOneRerun(a: RunRecord, b: RunRecord): boolean {
  return (
    a.planned?.rerunOf !== undefined &&
    a.planned.fingerprint === b.planned?.fingerprint &&
    a.header.shard.index !== b.header.shard.index
  );
}
