// Works out which cases a process has left, so that others can run them.
import { limits } from '../../base/limits.js';
import type { CaseSelection } from '../../model/cases.js';
import { type Slice, splitSlice } from '../../model/tests.js';
import type { Remainder } from '../schedule/job.js';

/** The names that a selection holds, out of all that the test's own command runs. */
export function namesIn(selection: CaseSelection | undefined, all: readonly string[]): readonly string[] {
  if (!selection) return all;
  if (selection.kind === 'names') return selection.names;
  const { index, total } = selection.slice;
  return all.filter((_, position) => position % total === index);
}

/** Undefined if a case ran that is not `planned`: the program then lists other cases than it runs. */
export function namesLeft(planned: readonly string[], settled: Iterable<string>): string[] | undefined {
  const left = new Set(planned);
  for (const name of settled) if (!left.delete(name)) return undefined;
  return [...left];
}

export interface Crash {
  slice: Slice;
  /** How many cases the slice holds, if the program has said so. */
  size?: number;
  position: number;
  /** How many of the slice's first cases had a result before. */
  repeats?: number;
}

/**
 * Slices that hold every case after the crashed one, but not that case. The slice is halved again and again, and
 * each half that lacks the case is one of them. They hold earlier cases too, which cannot be helped.
 *
 * Without a size, the last one is open-ended: if it turns out to hold a case, `beyond` gives the next.
 */
export function remaindersByPosition({ slice, size, position, repeats = 0 }: Crash): Remainder[] {
  const countBefore = ({ index, total }: Slice, limit: number): number =>
    Math.max(0, Math.ceil((limit - index) / total));
  const firstOpen = Math.max(position + 1, slice.index + repeats * slice.total);
  const end = size === undefined ? Infinity : slice.index + size * slice.total;
  const remainders: Remainder[] = [];
  for (let holder = slice; position + holder.total < end && holder.total * 2 <= limits.int32;) {
    const [even, odd] = splitSlice(holder, 2) as [Slice, Slice];
    const other = position % even.total === even.index ? odd : even;
    const selection = { kind: 'slice', slice: other } as const;
    const before = countBefore(other, firstOpen);
    if (size === undefined && position === holder.index)
      return [...remainders, { selection, openEnded: true }];
    const count = countBefore(other, end) - before;
    if (count > 0)
      remainders.push({
        selection,
        count: size === undefined ? undefined : count,
        repeats: before || undefined,
      });
    holder = other === odd ? even : odd;
  }
  return remainders;
}

/** What follows an open-ended slice. */
export function beyond({ index, total }: Slice): Remainder[] {
  const position = index - total / 2;
  return remaindersByPosition({ slice: { index: position, total }, position });
}
