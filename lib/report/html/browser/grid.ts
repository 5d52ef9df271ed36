// The rows of history.html. Each night is a column, with the outcome below and the time as a bar above it.
import { formatCaseTime } from '../../../text/duration.js';
import type { Tone } from '../data.js';
import type { PageMark, PageRow } from '../historyData.js';
import { type DomChild, element, setPercentages } from './dom.js';
import { joinFacts } from './format.js';

/** A sign as well as a colour, for those who cannot tell the colours apart. */
const MARKS: Record<NonNullable<PageMark> | 'unknown', { tone: Tone | ''; sign: string; words: string }> = {
  passed: { tone: 'good', sign: '', words: 'passed' },
  failed: { tone: 'bad', sign: '×', words: 'failed' },
  flaky: { tone: 'doubt', sign: '~', words: 'failed and passed' },
  skipped: { tone: 'idle', sign: 's', words: 'skipped' },
  absent: { tone: '', sign: '–', words: 'gone' },
  unknown: { tone: '', sign: '', words: 'no result' },
};

export function renderLegend(): HTMLElement {
  const items = Object.values(MARKS).map(({ tone, sign, words }) =>
    element('span', 'check', element('i', `mark ${tone}`, sign), words),
  );
  return element(
    'p',
    'key',
    ...items,
    element('span', 'check', 'A bar is the time, from 0 to the row’s longest.'),
  );
}

export function renderGridHead(nights: readonly string[]): HTMLElement {
  const step = Math.ceil(nights.length / 31);
  const numbers = nights.map((title, night) =>
    element('span', { title }, night % step === 0 && String(night + 1)),
  );
  return element(
    'div',
    'night-row muted',
    element('span'),
    element('span', 'cells', ...numbers),
    element('span'),
  );
}

export function renderGridRow(row: PageRow, name: DomChild[], nights: readonly string[]): HTMLElement {
  const label = element('span', 'what', element('span', 'name', ...name), element('span', 'why', row.detail));
  return renderRow(label, row.seconds, nights, row.marks);
}

export function renderTotals(seconds: PageRow['seconds'], nights: readonly string[]): HTMLElement {
  const row = renderRow(element('h3', {}, 'The time of all tests'), seconds, nights);
  return element('div', 'card totals', renderGridHead(nights), row);
}

function renderRow(
  label: HTMLElement,
  seconds: PageRow['seconds'],
  nights: readonly string[],
  marks?: readonly PageMark[],
): HTMLElement {
  const longest = Math.max(...seconds.map((time) => time ?? 0));
  const cells = nights.map((night, position) => {
    const time = seconds[position] ?? undefined;
    const mark = marks && MARKS[marks[position] ?? 'unknown'];
    const title = joinFacts(night, mark?.words, time !== undefined && formatCaseTime(time));
    return element(
      'span',
      { title, role: 'img', 'aria-label': title },
      element('span', 'column', setPercentages(element('i'), { height: time ? time / longest : 0 })),
      mark && element('i', `mark ${mark.tone}`, mark.sign),
    );
  });
  const last = seconds.findLast((time) => time !== null);
  const time = element('span', 'time', last === undefined ? '' : formatCaseTime(last));
  return element('div', 'night-row', label, element('span', 'cells', ...cells), time);
}
