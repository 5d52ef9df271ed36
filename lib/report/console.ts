// The lines that a run prints as its tests end.
import { StringDecoder } from 'node:string_decoder';
import { isFailure } from '../model/status.js';
import { displayName } from '../model/tests.js';
import type { RecordEvent } from '../record/events.js';
import type { Execution } from '../record/runRecord.js';
import { formatDuration } from '../text/duration.js';
import { count } from '../text/phrases.js';
import { printableBlock, printableLine, truncate } from '../text/printable.js';
import type { Outcome } from '../verdict/model.js';
import type { Colour, Terminal } from './terminal.js';

/** Follows a run as it happens. */
export interface Listener {
  /** A case has started, after `done` others of the same execution. */
  caseStarted?(execution: Execution, name: string, done: number): void;
  /** `execution` is what the event is about, with the event applied. */
  event(event: RecordEvent, execution?: Execution): void;
  output?(execution: Execution, bytes: Buffer): void;
}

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
  return printableLine(truncate(`${where}${displayName(execution, execution.slice)}`, 1000));
}

/** A test's output, set off from our lines and folded on GitHub. */
export function printOutput(terminal: Terminal, label: string, output: string | undefined): void {
  if (!output?.trim()) return;
  terminal.command('group', `Output of ${label}`);
  terminal.printUntrusted(printableBlock(output).trimEnd().replace(/^/gm, '    | '));
  terminal.command('endgroup');
}

export class ConsoleListener implements Listener {
  private readonly decoders = new Map<Execution, { decoder: StringDecoder; partial: string }>();

  constructor(
    private readonly terminal: Terminal,
    private readonly verbose: boolean,
  ) {}

  event(event: RecordEvent, execution?: Execution): void {
    if (!execution) return;
    const { terminal } = this;
    if (event.type === 'test-started') {
      if (this.verbose)
        terminal.print(`${terminal.paint('dim', 'START'.padStart(TAG_WIDTH))} ${labelOf(execution)}`);
    } else if (event.type === 'test-suspected') {
      this.printResult('suspicious', execution, execution.suspicion);
    } else if (event.type === 'test-finished') {
      if (this.decoders.get(execution)?.partial) this.output(execution, Buffer.from('\n'));
      this.decoders.delete(execution);
      const { status, cause, suspicion } = execution;
      this.printResult(suspicion ? 'suspicious' : status, execution, suspicion ?? cause);
      const explains = isFailure(status) || status === 'interrupted';
      if (explains && !this.verbose) printOutput(terminal, labelOf(execution), execution.output);
    }
  }

  /** Whole lines only, so that the tests of several lanes do not cut into each other. */
  output(execution: Execution, bytes: Buffer): void {
    if (!this.verbose) return;
    const state = this.decoders.get(execution) ?? { decoder: new StringDecoder(), partial: '' };
    this.decoders.set(execution, state);
    const text = state.partial + state.decoder.write(bytes);
    const end = text.length > 64 * 1024 && !text.includes('\n') ? text.length : text.lastIndexOf('\n');
    state.partial = text.slice(end + 1);
    if (end < 0) return;
    const margin = execution.lane > 0 ? `${String(execution.lane).padStart(3)} | ` : '    | ';
    this.terminal.printUntrusted(margin + printableBlock(text.slice(0, end)).replaceAll('\n', `\n${margin}`));
  }

  private printResult(outcome: Outcome, execution: Execution, cause: string | undefined): void {
    const { cases, attempt, lane, gpus, seconds } = execution;
    const notes = [
      cases && `${count(cases.ran, 'case')}${cases.skipped > 0 ? `, ${cases.skipped} skipped` : ''}`,
      attempt > 1 && `attempt ${attempt}`,
      lane > 0 && `GPU ${gpus.join(',')}`,
    ].filter(Boolean);
    this.terminal.print(
      `${tag(this.terminal, outcome)} ${formatDuration(seconds).padStart(7)}  ${labelOf(execution)}` +
        (notes.length > 0 ? this.terminal.paint('dim', ` (${notes.join(', ')})`) : '') +
        (cause === undefined ? '' : ` - ${printableLine(cause)}`),
    );
  }
}
