// Lets the pointer or the arrow keys pick a bar of the timeline, and says which test it is.
import { greatest } from '../../../base/collections.js';
import { formatDuration } from '../../../text/duration.js';
import { element, place } from './dom.js';
import { describeLane, joinFacts } from './format.js';
import { endOf } from './lanes.js';
import type { Execution } from './model.js';
import { openTest } from './testRow.js';

/** `top` and `height` are shares of the track's height. */
export interface Row {
  track: HTMLElement;
  executions: Execution[];
  top: number;
  height: number;
}

const REACH_PIXELS = 4;
const cursor = element('span', 'cursor');
export const tooltip = element('div', { class: 'tooltip', role: 'status' });

export function makeInspectable(node: HTMLElement, label: string, rows: readonly Row[], span: number): void {
  let picked: { row: Row; execution: Execution } | undefined;
  const pick = (row?: Row, execution?: Execution): void => {
    picked = row && execution && { row, execution };
    if (picked) {
      point(picked.row, picked.execution, span);
      return;
    }
    cursor.remove();
    tooltip.replaceChildren();
  };
  const pickAt = ({ clientX, clientY, target }: MouseEvent): void => {
    const own = rows.filter(({ track }) => target instanceof Node && track.contains(target));
    const box = own[0]?.track.getBoundingClientRect();
    if (!box) {
      pick();
      return;
    }
    const row = own[Math.floor(((clientY - box.top) / box.height) * own.length)];
    const time = ((clientX - box.left) / box.width) * span;
    const execution = nearest(row, time);
    const isNear = execution && distance(execution, time) <= (REACH_PIXELS / box.width) * span;
    pick(row, isNear ? execution : undefined);
  };
  const pickByKey = (key: string): boolean => {
    const row = picked?.row ?? rows[0];
    if (!row) return false;
    const position = picked ? row.executions.indexOf(picked.execution) : -1;
    const along: Partial<Record<string, number>> = {
      ArrowLeft: Math.max(0, position - 1),
      ArrowRight: Math.min(row.executions.length - 1, position + 1),
      Home: 0,
      End: -1,
    };
    const wanted = along[key];
    if (wanted !== undefined) pick(row, row.executions.at(wanted));
    else if (key === 'ArrowUp' || key === 'ArrowDown') {
      const next = rows[rows.indexOf(row) + (key === 'ArrowUp' ? -1 : 1)] ?? row;
      pick(next, nearest(next, picked ? picked.execution.start + picked.execution.seconds / 2 : 0));
    } else if (key === 'Enter' && picked) openTest(picked.execution.test);
    else if (key === 'Escape') pick();
    else return false;
    return true;
  };

  node.tabIndex = 0;
  node.setAttribute('role', 'application');
  node.setAttribute('aria-label', `${label}: the arrow keys pick a test, and Enter opens it`);
  node.addEventListener('mousemove', pickAt);
  node.addEventListener('mouseleave', () => pick());
  node.addEventListener('blur', () => pick());
  node.addEventListener('click', (event) => {
    pickAt(event);
    if (picked) openTest(picked.execution.test);
  });
  node.addEventListener('keydown', (event) => {
    if (!event.altKey && pickByKey(event.key)) event.preventDefault();
  });
}

function point({ track, top, height }: Row, execution: Execution, span: number): void {
  const { test, slice, outcome, start, seconds, record, lane } = execution;
  track.append(place(cursor, { left: start / span, width: seconds / span, top, height }));
  const facts = joinFacts(
    outcome.words,
    formatDuration(seconds),
    `from ${formatDuration(start)}`,
    slice !== undefined && `slice ${slice}`,
    describeLane(record, lane),
    test.origin,
  );
  tooltip.replaceChildren(element('div', 'name', test.name), element('div', 'muted', facts));
  const { left, bottom } = cursor.getBoundingClientRect();
  const room = document.documentElement.clientWidth - tooltip.offsetWidth - 8;
  tooltip.style.left = `${scrollX + Math.max(8, Math.min(left, room))}px`;
  tooltip.style.top = `${scrollY + bottom + 6}px`;
}

function nearest(row: Row | undefined, time: number): Execution | undefined {
  return greatest(row?.executions ?? [], (execution) => -distance(execution, time));
}

function distance(execution: Execution, time: number): number {
  return Math.max(0, execution.start - time, time - endOf(execution));
}
