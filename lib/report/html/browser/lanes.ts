// Sorts a suite's executions into the lanes of its records, and those that overlap into rows.
import { groupBy } from '../../../base/collections.js';
import type { PageRecord } from '../data.js';
import type { Execution, Suite, Test } from './model.js';

/** We note a start when ctest prints it, but ctest measures the duration. So neighbours may seem to overlap. */
const JITTER_SECONDS = 0.1;

export interface Lane {
  number: number;
  /** More than one only with --parallel. Each is in order of time. */
  rows: Execution[][];
  /** For how long at least one test was running. */
  busySeconds: number;
}

export function lanesOf({ tests }: Suite): Map<PageRecord, Lane[]> {
  const byRecord = groupBy(tests.flatMap(executionsOf), ({ record }) => record);
  return new Map(
    [...byRecord].map(([record, executions]) => {
      const byLane = [...groupBy(executions, ({ lane }) => lane)].sort(([a], [b]) => a - b);
      return [record, byLane.map(([number, own]) => arrange(number, own))];
    }),
  );
}

export function endOf({ start, seconds }: Execution): number {
  return start + seconds;
}

function executionsOf({ parts }: Test): Execution[] {
  const all = parts.flatMap(({ executions }) => executions);
  if (parts.length === 1) return all;
  // One rerun of a fixture is listed under every shard that it speaks for.
  return [...groupBy(all, ({ record, log }) => `${record.label}\0${log}`).values()].map(([first]) => first);
}

function arrange(number: number, executions: Execution[]): Lane {
  const rows: { end: number; members: Execution[] }[] = [];
  let busySeconds = 0;
  let busyUntil = 0;
  for (const execution of executions.sort((a, b) => a.start - b.start)) {
    const end = endOf(execution);
    const row = rows.find((candidate) => candidate.end <= execution.start + JITTER_SECONDS);
    if (row) {
      row.members.push(execution);
      row.end = Math.max(row.end, end);
    } else rows.push({ end, members: [execution] });
    busySeconds += Math.max(0, end - Math.max(busyUntil, execution.start));
    busyUntil = Math.max(busyUntil, end);
  }
  return { number, rows: rows.map(({ members }) => members), busySeconds };
}
