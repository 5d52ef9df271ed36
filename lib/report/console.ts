// The lines that a run prints as its tests and cases end.
import { LineSplitter } from '../base/lines.js';
import { isFailure } from '../model/status.js';
import type { EventOf, RecordEvent } from '../record/events.js';
import type { Execution } from '../record/runRecord.js';
import { count } from '../text/phrases.js';
import { printableBlock, printableLine, shortenName } from '../text/printable.js';
import { namesItsFailures } from '../verdict/caseLedger.js';
import { findKnownFailure } from '../verdict/knownFailures.js';
import { executionOutcome } from './failure.js';
import { causeOfCase, similarityKey } from './groups.js';
import { MARGIN, labelExecution, paintTag, tag, timedLine } from './lines.js';
import type { Terminal } from './terminal.js';
import { OUTCOME_WORDS, describePlace, explain } from './wording.js';

export interface CaseStart {
  name: string;
  /** Milliseconds since 1970. */
  at: number;
  /** How many cases of its execution came before it. */
  done: number;
  /** How many cases the framework has announced that it will run. */
  announced?: number;
}

/** Follows a run as it happens. */
export interface RunListener {
  caseStarted?(execution: Execution, start: CaseStart): void;
  /** `execution` is the one that the event belongs to, already updated by the event. */
  event(event: RecordEvent, execution?: Execution): void;
  output?(execution: Execution, bytes: Buffer): void;
}

/** The first failing case of each cause is printed at once, for this many causes. The closing report has more. */
const MOST_CAUSES = 20;
const LONGEST_LINE = 64 * 1024;

export class ConsoleListener implements RunListener {
  private readonly splitters = new Map<Execution, LineSplitter>();
  private readonly shownCauses = new Set<string>();
  private readonly hasPrintedCases = new WeakSet<Execution>();
  private host = '';

  constructor(
    private readonly terminal: Terminal,
    private readonly verbose: boolean,
  ) {}

  event(event: RecordEvent, execution?: Execution): void {
    if (event.type === 'gpu-retired') this.printRetirement(event);
    if (!execution) return;
    const { terminal } = this;
    if (event.type === 'test-started') {
      this.host = execution.record.header.host;
      if (this.verbose) terminal.print(`${paintTag(terminal, 'START', 'dim')} ${labelExecution(execution)}`);
    } else if (event.type === 'test-finished') {
      this.printOutput(execution, this.splitters.get(execution)?.end() ?? []);
      this.splitters.delete(execution);
      this.printEnd(execution);
    } else if (execution.check || execution.voided) {
      // The other events of a GPU check or a void execution are about the GPU, not about the test.
    } else if (event.type === 'test-suspected') {
      this.printResult(tag(terminal, 'suspicious'), execution, execution.suspicion);
    } else if (event.type === 'cases-finished') {
      this.printCases(event, execution);
    }
  }

  /** Prints whole lines only, so that the output of parallel lanes does not interleave within a line. */
  output(execution: Execution, bytes: Buffer): void {
    if (!this.verbose) return;
    const splitter = this.splitters.get(execution) ?? new LineSplitter(LONGEST_LINE);
    this.splitters.set(execution, splitter);
    this.printOutput(execution, splitter.feed(bytes));
  }

  private printOutput(execution: Execution, lines: readonly string[]): void {
    if (lines.length === 0) return;
    const margin = execution.lane > 0 ? `${String(execution.lane).padStart(3)} | ` : '    | ';
    this.terminal.printUntrusted(margin + printableBlock(lines.join('\n')).replaceAll('\n', `\n${margin}`));
  }

  private printEnd(execution: Execution): void {
    const { terminal } = this;
    const { status, cause, diagnosis, check, voided } = execution;
    if (check || voided) {
      const why = check ? 'run only to check a GPU' : 'on a retired GPU, so it does not count';
      const word = paintTag(terminal, check ? 'CHECK' : 'VOID', 'dim');
      this.printResult(word, execution, `${OUTCOME_WORDS[status]}; ${why}`);
      return;
    }
    this.printResult(tag(terminal, executionOutcome(execution)), execution, explain(cause, diagnosis));
    // Failed cases are printed live. Only now is it known whether they belong to the test or to a child program.
    if (this.hasPrintedCases.has(execution) && !namesItsFailures(execution)) {
      const why = printableLine(execution.whyUnobserved ?? 'the test passed');
      terminal.print(
        terminal.paint('dim', `${MARGIN}the cases that failed above do not count by themselves: ${why}`),
      );
    }
  }

  private printCases({ cases }: EventOf<'cases-finished'>, execution: Execution): void {
    const { terminal, shownCauses } = this;
    for (const { name, status, seconds, diagnosis } of cases) {
      if (shownCauses.size >= MOST_CAUSES) return;
      const { key } = causeOfCase(name, status, diagnosis);
      if (!isFailure(status) || shownCauses.has(key) || findKnownFailure(execution, name)) continue;
      shownCauses.add(key);
      this.hasPrintedCases.add(execution);
      const cause = similarityKey(diagnosis);
      const gpu = execution.lane > 0 ? terminal.paint('dim', ` (GPU ${execution.gpus.join(',')})`) : '';
      const label = printableLine(shortenName(name, undefined, terminal.columns ?? 1000));
      const why = cause === undefined ? '' : ` - ${printableLine(cause)}`;
      terminal.print(timedLine(tag(terminal, status), seconds, `case ${label}${gpu}${why}`));
    }
  }

  private printRetirement({ index, pci, uncorrectableErrors, evidence }: EventOf<'gpu-retired'>): void {
    const facts = [
      pci !== undefined && `PCI ${pci}`,
      uncorrectableErrors !== undefined && count(uncorrectableErrors, 'uncorrectable error'),
    ].filter(Boolean);
    const gpu = describePlace(this.host, [index]) + (facts.length > 0 ? ` (${facts.join(', ')})` : '');
    const text = `${gpu}: ${evidence}. What did not pass on it is void, and runs again elsewhere`;
    this.terminal.print(`${paintTag(this.terminal, 'RETIRED', 'red')} ${printableLine(text)}`);
    // If a cause that was already shown recurs on a healthy GPU, it must be printed again.
    this.shownCauses.clear();
  }

  private printResult(word: string, execution: Execution, cause: string | undefined): void {
    const { cases, attempt, round, portion, lane, gpus, seconds } = execution;
    const notes = [
      cases && `${count(cases.ran, 'case')}${cases.skipped > 0 ? `, ${cases.skipped} skipped` : ''}`,
      portion?.reason === 'resume' && 'resumed',
      portion?.reason === 'confirm' && 'confirming provisional passes',
      round !== undefined && `round ${round}`,
      attempt > 1 && `attempt ${attempt}`,
      lane > 0 && `GPU ${gpus.join(',')}`,
    ].filter(Boolean);
    this.terminal.print(
      timedLine(word, seconds, labelExecution(execution)) +
        (notes.length > 0 ? this.terminal.paint('dim', ` (${notes.join(', ')})`) : '') +
        (cause ? ` - ${printableLine(cause)}` : ''),
    );
  }
}
