// Lets the pointer or the arrow keys pick a bar of the timeline, and says which test it is.
import { greatest } from '../../../base/collections.js';
import { formatDuration } from '../../../text/duration.js';
import { element, setPercentages } from './dom.js';
import { describeLane, joinFacts } from './format.js';
import type { ShownExecution } from './model.js';
import { openExecution } from './testRow.js';

/** `top` and `height` are fractions of the track's height. */
export interface TimelineRow {
  track: HTMLElement;
  executions: ShownExecution[];
  top: number;
  height: number;
}

/** A pointer this near to a bar picks it, since bars can be thinner than a pixel. */
const REACH_PIXELS = 4;
/** A bar that did not pass has an outline over its neighbours, so within this distance it is picked before them. */
const OUTLINE_PIXELS = 3;
const cursor = element('span', 'cursor');
export const tooltip = element('div', { class: 'tooltip', role: 'status' });

/** `span` is the length of the axis, in seconds. */
export function makeInspectable(
  node: HTMLElement,
  label: string,
  rows: readonly TimelineRow[],
  span: number,
): void {
  // Kept when a dialog opens or the pointer leaves, so that the arrow keys continue from the same bar.
  let picked: { row: TimelineRow; execution: ShownExecution } | undefined;
  const pick = (row: TimelineRow, execution: ShownExecution | undefined): void => {
    if (execution) picked = { row, execution };
    if (picked) pointAt(picked.row, picked.execution, span);
  };
  const pickAt = ({ clientX, clientY, target }: MouseEvent): ShownExecution | undefined => {
    hide();
    const trackRows = rows.filter(({ track }) => target instanceof Node && track.contains(target));
    const box = trackRows[0]?.track.getBoundingClientRect();
    const row = box && trackRows[Math.floor(((clientY - box.top) / box.height) * trackRows.length)];
    if (!row) return undefined;
    const time = ((clientX - box.left) / box.width) * span;
    const within = (pixels: number): ShownExecution[] =>
      row.executions.filter((execution) => distance(execution, time) <= (pixels / box.width) * span);
    const outlined = within(OUTLINE_PIXELS).filter(
      ({ outcome: { tone } }) => tone !== 'good' && tone !== 'idle',
    );
    const execution = nearest(outlined, time) ?? nearest(within(REACH_PIXELS), time);
    if (execution) pick(row, execution);
    return execution;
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
      pick(next, nearest(next.executions, picked ? (picked.execution.start + picked.execution.end) / 2 : 0));
    } else if (key === 'Enter' && picked) openExecution(picked.execution);
    else if (key === 'Escape') hide();
    else return false;
    return true;
  };

  node.tabIndex = 0;
  node.setAttribute('role', 'application');
  node.setAttribute('aria-label', `${label}: the arrow keys pick a test, and Enter opens it`);
  node.addEventListener('mousemove', pickAt);
  node.addEventListener('mouseleave', hide);
  node.addEventListener('blur', hide);
  node.addEventListener('focus', () => {
    if (picked && node.matches(':focus-visible')) pick(picked.row, picked.execution);
  });
  node.addEventListener('click', (event) => {
    const execution = pickAt(event);
    if (execution) openExecution(execution);
  });
  node.addEventListener('keydown', (event) => {
    if (!event.altKey && pickByKey(event.key)) event.preventDefault();
  });
}

function hide(): void {
  cursor.remove();
  tooltip.replaceChildren();
}

function pointAt({ track, top, height }: TimelineRow, execution: ShownExecution, span: number): void {
  const { test, slice, outcome, start, end, seconds, record, lane } = execution;
  track.append(setPercentages(cursor, { left: start / span, width: (end - start) / span, top, height }));
  const facts = joinFacts(
    execution.title,
    outcome.name === 'void' || outcome.name === 'check' ? execution.cause : outcome.words,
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

function nearest(executions: readonly ShownExecution[], time: number): ShownExecution | undefined {
  return greatest(executions, (execution) => -distance(execution, time));
}

function distance(execution: ShownExecution, time: number): number {
  return Math.max(0, execution.start - time, time - execution.end);
}
