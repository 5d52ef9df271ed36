// Sorts a suite's executions into the lanes of its records, and those that overlap into rows.
import { groupBy } from '../../../base/collections.js';
import type { PageRecord } from '../data.js';
import { type ShownExecution, type ShownSuite, listExecutions } from './model.js';

/** A test's end may be recorded just after the next test's start. An overlap this short does not need a new row. */
const JITTER_SECONDS = 0.1;

export interface TimelineLane {
  number: number;
  /** More than one only with --parallel. Each is in order of time. */
  rows: ShownExecution[][];
  /** For how long at least one test was running. */
  busySeconds: number;
}

export function buildLanes({ tests }: ShownSuite): Map<PageRecord, TimelineLane[]> {
  const byRecord = groupBy(
    tests.flatMap((test) => [...listExecutions(test), ...test.checks]),
    ({ record }) => record,
  );
  return new Map(
    [...byRecord].map(([record, executions]) => {
      const byLane = [...groupBy(executions, ({ lane }) => lane)].sort(([a], [b]) => a - b);
      return [record, byLane.map(([number, inLane]) => arrangeInRows(number, inLane))];
    }),
  );
}

function arrangeInRows(number: number, executions: ShownExecution[]): TimelineLane {
  const rows: ShownExecution[][] = [];
  let busySeconds = 0;
  let busyUntil = 0;
  for (const execution of executions.sort((a, b) => a.start - b.start || a.end - b.end)) {
    const { start, end } = execution;
    const row = rows.find((members) => (members.at(-1)?.end ?? 0) <= start + JITTER_SECONDS);
    const before = row?.at(-1);
    if (before) before.end = Math.min(before.end, start);
    if (row) row.push(execution);
    else rows.push([execution]);
    busySeconds += Math.max(0, end - Math.max(busyUntil, start));
    busyUntil = Math.max(busyUntil, end);
  }
  return { number, rows, busySeconds };
}
