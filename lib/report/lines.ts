// The kinds of line that the console is made of.
import { displayName } from '../model/tests.js';
import type { Execution } from '../record/runRecord.js';
import { printableBlock, printableLine, truncate } from '../text/printable.js';
import type { Outcome } from '../verdict/model.js';
import type { Detail } from './details.js';
import { sliceRunBy } from './findings.js';
import type { Colour, Terminal } from './terminal.js';

const TAGS: Record<Outcome, [string, Colour]> = {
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

export function tag(terminal: Terminal, outcome: Outcome): string {
  const [word, colour] = TAGS[outcome];
  return terminal.paint(colour, word.padStart(TAG_WIDTH));
}

export function labelOf(execution: Execution): string {
  const where = execution.record.header.components.length > 1 ? `${execution.component}: ` : '';
  return printableLine(truncate(`${where}${displayName(execution, sliceRunBy(execution))}`, 1000));
}

/** A test's output, set off from our lines and folded on GitHub. */
export function printOutput(terminal: Terminal, label: string, output: string | undefined): void {
  if (!output?.trim()) return;
  terminal.command('group', `Output of ${label}`);
  terminal.printUntrusted(printableBlock(output).trimEnd().replace(/^/gm, '    | '));
  terminal.command('endgroup');
}

export function printDetails(terminal: Terminal, details: readonly Detail[]): void {
  const margin = ' '.repeat(TAG_WIDTH + 1);
  for (const detail of details) {
    const line = (): string => printableLine(truncate(detail.text, 4000));
    if (detail.kind === 'case') terminal.print(`${tag(terminal, detail.outcome)} case ${line()}`);
    else if (detail.kind === 'fact') terminal.print(terminal.paint('dim', margin + line()));
    else if (detail.kind === 'command') terminal.print(margin + detail.text);
    else terminal.printUntrusted(detail.text.replace(/^/gm, `${margin}| `));
  }
  terminal.resumeCommands();
}
