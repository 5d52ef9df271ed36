// Classifies one test or case by its results over the nights.

/** A night without a result has no mark. `flaky` both failed and passed within the night. */
export type Mark = 'passed' | 'failed' | 'flaky' | 'skipped' | 'absent';

export const LISTS = ['failing', 'flaky', 'fixed', 'slower', 'newlySkipped', 'gone'] as const;
export type List = (typeof LISTS)[number];

export interface Trend {
  list: List;
  /** The last night before the change, if there is one, and the first night after it. A flaky item has neither. */
  before?: number;
  since?: number;
  /** Counts of nights. */
  failed: number;
  ran: number;
}

/** A flaky item counts as failing once its streak of failures is less probable than this. */
const CHANCE = 0.01;

/** `marks` are by night. */
export function findTrend(marks: readonly (Mark | undefined)[]): Trend | undefined {
  const nights = [...marks.keys()].filter((night) => marks[night] !== undefined);
  const ran = nights.filter((night) => marks[night] !== 'skipped' && marks[night] !== 'absent');
  const amounts = { failed: ran.filter((night) => marks[night] !== 'passed').length, ran: ran.length };
  const change = (list: List, all: readonly number[], mark: Mark): Trend => {
    const last = all.findLastIndex((night) => marks[night] !== mark);
    return { list, before: all[last], since: all[last + 1], ...amounts };
  };
  const latest = marks[nights.at(-1) ?? -1];
  if (latest === 'absent') return change('gone', nights, latest);
  if (latest === 'skipped') {
    const present = nights.filter((night) => marks[night] !== 'absent');
    return ran.length > 0 ? change('newlySkipped', present, latest) : undefined;
  }
  if (amounts.failed === 0) return undefined;

  const letters = ran.map((night) => ({ failed: 'F', flaky: 'f' })[marks[night] as string] ?? 'P').join('');
  const past = letters.replace(/F+$/, '');
  const streak = letters.length - past.length;
  // One streak of two or more failures is a regression and its fix. A lone failure or a second streak is flakiness.
  const wasFlaky = /f|PFP|FP+F/.test(past);
  const rate = (past.replace(/[^F]/g, '').length + 1) / (past.length + 2);
  if (wasFlaky && (streak < 2 || rate ** streak >= CHANCE)) return { list: 'flaky', ...amounts };
  return streak > 0 ? change('failing', ran, 'failed') : change('fixed', ran, 'passed');
}
