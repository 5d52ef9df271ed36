// The parts of a console line: the coloured tag that starts it, the margin, and an execution's label.
import { displayName } from '../model/tests.js';
import type { Execution } from '../record/runRecord.js';
import { formatDuration } from '../text/duration.js';
import { printableLine, truncate } from '../text/printable.js';
import type { Outcome } from '../verdict/model.js';
import { sliceRunBy } from './reproduce.js';
import type { Colour, Terminal } from './terminal.js';

export type Tag = readonly [word: string, colour: Colour];

export const TAGS: Record<Outcome, Tag> = {
  passed: ['PASS', 'green'],
  failed: ['FAIL', 'red'],
  timeout: ['TIMEOUT', 'red'],
  crashed: ['CRASH', 'red'],
  'not-run': ['NOT RUN', 'red'],
  'expected-failure': ['KNOWN FAIL', 'yellow'],
  flaky: ['FLAKY', 'yellow'],
  suspicious: ['SUSPICIOUS', 'yellow'],
  interrupted: ['INTERRUPTED', 'yellow'],
  missing: ['NO RESULT', 'yellow'],
  skipped: ['SKIP', 'yellow'],
  disabled: ['DISABLED', 'dim'],
};
export const TAG_WIDTH = 11;
export const MARGIN = ' '.repeat(TAG_WIDTH + 1);

export function tag(terminal: Terminal, outcome: Outcome): string {
  return paintTag(terminal, ...TAGS[outcome]);
}

export function paintTag(terminal: Terminal, word: string, colour: Colour): string {
  return terminal.paint(colour, word.padStart(TAG_WIDTH));
}

export function timedLine(paintedTag: string, seconds: number, text: string): string {
  return `${paintedTag} ${formatDuration(seconds).padStart(7)}  ${text}`;
}

export function labelExecution(execution: Execution): string {
  const where = execution.record.header.components.length > 1 ? `${execution.component}: ` : '';
  return printableLine(truncate(`${where}${displayName(execution, sliceRunBy(execution))}`, 1000));
}
