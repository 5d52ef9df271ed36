// Finds the tests and cases of one architecture that belong in one of history's lists.
import { isFailure } from '../../model/status.js';
import type { KnownFailure } from '../../record/events.js';
import { type Outcome, hasNoResult } from '../../verdict/model.js';
import { KnownFailureUsage, type StaleEntry } from './known.js';
import type { Series, Track } from './series.js';
import { type Slowdown, type Thresholds, findSlowdown } from './slower.js';
import { type Mark, type Trend, findTrend } from './trend.js';

export interface HistoryItem extends Trend {
  track: Track;
  row: number;
  slowdown?: Slowdown;
  /** The known-failures entry that matches it in the latest run. */
  known?: KnownFailure;
}

export function findItems(
  series: Series,
  thresholds: Thresholds,
): { items: HistoryItem[]; stale: StaleEntry[] } {
  const items: HistoryItem[] = [];
  const usage = new KnownFailureUsage(series);
  for (const track of series.tracks.values()) {
    const classifyRow = (row: number): HistoryItem[] => {
      const marks = readMarks(series, track, row);
      const known = usage.enter(track, rowCaseName(series, { track, row }), marks);
      const trends = [findTrend(marks), slowerTrend(series, { track, row }, marks, thresholds)];
      return trends.flatMap((trend) => {
        if (!trend) return [];
        // Spelt out, since a spread takes several times the memory and one commit can break 500,000 cases.
        const { list, before, since, failed, ran, slowdown } = trend as Trend & { slowdown?: Slowdown };
        return { list, before, since, failed, ran, slowdown, track, row, known };
      });
    };
    const own = classifyRow(track.row);
    const [first, isGone] = [items.length, own.some(({ list }) => list === 'gone')];
    for (const row of isGone ? [] : (track.cases?.values() ?? [])) items.push(...classifyRow(row));
    // A test's own failure is always listed. Its slowdown or skip only repeats that of its cases, if they are listed.
    const listed = new Set(items.slice(first).map(({ list }) => list));
    items.push(
      ...own.filter(({ list }) => !listed.has(list) || (list !== 'slower' && list !== 'newlySkipped')),
    );
  }
  return { items, stale: usage.stale() };
}

/** Undefined for the row of a test. */
export function rowCaseName(
  { table }: Series,
  { track, row }: Pick<HistoryItem, 'track' | 'row'>,
): string | undefined {
  return row === track.row ? undefined : table.names[row];
}

export function readMarks(series: Series, track: Track, row: number): (Mark | undefined)[] {
  const outcomes = series.nights.map(({ index }) => series.table.outcome(row, index));
  let named = outcomes.findIndex(Boolean);
  return outcomes.map((outcome, night) => {
    if (outcome) {
      named = night;
      return toMark(outcome);
    }
    const unnamed = series.unnamed(track, row, night, named);
    // Where a run names only failures, a case that was skipped before may have been skipped again.
    if (unnamed === 'passing')
      return toMark(outcomes[named] ?? 'missing') === 'skipped' ? undefined : 'passed';
    return unnamed === 'absent' && night > named ? unnamed : undefined;
  });
}

function toMark(outcome: Outcome): Mark | undefined {
  if (outcome === 'passed' || outcome === 'flaky' || outcome === 'skipped') return outcome;
  if (hasNoResult(outcome)) return undefined;
  return isFailure(outcome) ? 'failed' : outcome === 'disabled' ? 'skipped' : 'passed';
}

/** Only passes are timed: a failure or a skip may have ended early. */
function slowerTrend(
  series: Series,
  { track, row }: Pick<HistoryItem, 'track' | 'row'>,
  marks: readonly (Mark | undefined)[],
  thresholds: Thresholds,
): Pick<HistoryItem, keyof Trend | 'slowdown'> | undefined {
  const { table } = series;
  const last = marks.findLastIndex(Boolean);
  if (marks[last] !== 'passed' && marks[last] !== 'flaky') return undefined;
  const [nights, times]: [number[], number[]] = [[], []];
  for (let night = 0; night <= last; night++) {
    const seconds = table.outcome(row, night) === 'passed' ? table.seconds(row, night) : NaN;
    if (Number.isNaN(seconds) || (row === track.row && !series.hasSameCases(track, night, last))) continue;
    nights.push(night);
    times.push(seconds);
  }
  const slowdown = findSlowdown(times, thresholds);
  if (!slowdown) return undefined;
  const [before, since] = nights.slice(slowdown.start - 1);
  return { list: 'slower', before, since, failed: 0, ran: times.length, slowdown };
}
