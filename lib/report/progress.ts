// Shows that a run is alive: a live display on a terminal, else a line a minute. A slow test gets a SLOW line in both.
import type { RecordEvent } from '../record/events.js';
import type { Execution } from '../record/runRecord.js';
import { formatDuration } from '../text/duration.js';
import { printableLine, shortenName, truncate } from '../text/printable.js';
import type { CaseStart, RunListener } from './console.js';
import { TAG_WIDTH, type Tag, labelExecution, paintTag, timedLine } from './lines.js';
import { type PlannedWork, ProgressCounter } from './progressCounter.js';
import type { Terminal } from './terminal.js';

const REMINDER_MS = 60_000;
const REDRAW_MS = 100;
const MOST_RUNNING_SHOWN = 16;

interface RunningTest {
  reminder: NodeJS.Timeout;
  current?: CaseStart;
  previousName?: string;
}

export class Progress implements RunListener {
  private readonly running = new Map<Execution, RunningTest>();
  private counter?: ProgressCounter;
  private timer?: NodeJS.Timeout;
  private readonly startedAt = Date.now();

  constructor(private readonly terminal: Terminal) {}

  async begin(plannedWork: PlannedWork): Promise<void> {
    const { terminal } = this;
    const counter = (this.counter = new ProgressCounter(plannedWork));
    if (!terminal.isInteractive) {
      this.timer = setInterval(() => terminal.print(this.describeRun(counter)), REMINDER_MS);
      return;
    }
    const { createLogUpdate } = await import('log-update');
    // Hiding the cursor would install signal handlers that end the process before our clean-up.
    const live = createLogUpdate(terminal.stdout, { showCursor: true });
    terminal.setLiveArea(live);
    this.timer = setInterval(() => live(this.frame(counter)), REDRAW_MS);
  }

  caseStarted(execution: Execution, start: CaseStart): void {
    const running = this.running.get(execution);
    if (!running) return;
    running.previousName = running.current?.name;
    running.current = start;
    this.counter?.caseStarted(execution, start);
  }

  event(event: RecordEvent, execution?: Execution): void {
    this.counter?.recordChanged();
    if (execution && event.type === 'test-started') {
      this.running.set(execution, { reminder: setInterval(() => this.printIfSlow(execution), REMINDER_MS) });
    } else if (execution && event.type === 'test-finished') {
      clearInterval(this.running.get(execution)?.reminder);
      this.running.delete(execution);
    }
  }

  end(): void {
    clearInterval(this.timer);
    for (const { reminder } of this.running.values()) clearInterval(reminder);
    this.terminal.setLiveArea(undefined);
  }

  /** Prints a SLOW line, unless a case started recently: the progress line then shows that the test advances. */
  private printIfSlow(execution: Execution): void {
    const { current } = this.running.get(execution) ?? {};
    if (current && Date.now() - current.at < REMINDER_MS / 2) return;
    const gpu = execution.lane > 0 ? ` on GPU ${execution.gpus.join(',')}` : '';
    const inCase = current ? `, in case ${printableLine(truncate(current.name, 1000))}` : '';
    const text = `${labelExecution(execution)} - still running${gpu}${inCase}`;
    this.terminal.print(this.line(['SLOW', 'yellow'], execution.startedAt, text));
  }

  private describeRun(counter: ProgressCounter): string {
    const { terminal } = this;
    const { tests, cases, failed, secondsLeft } = counter.read(!terminal.isInteractive);
    const status = [
      cases.all > 0 && `${cases.done}/${cases.all}${cases.isKnown ? '' : '+'} cases`,
      (cases.all === 0 || tests.all > 1) && `${tests.done}/${tests.all} tests`,
      terminal.paint(failed > 0 ? 'red' : 'green', `${failed} failed`),
      secondsLeft !== undefined && `about ${formatDuration(Math.ceil(secondsLeft))} left`,
    ];
    return this.line(['Running', 'bold'], this.startedAt, status.filter(Boolean).join(', '));
  }

  private frame(counter: ProgressCounter): string {
    const width = Math.max(10, (this.terminal.columns ?? 80) - TAG_WIDTH - 11);
    const running = [...this.running].sort(([a], [b]) => a.lane - b.lane).slice(0, MOST_RUNNING_SHOWN);
    const lines = running.map(([execution, { current, previousName }]) => {
      const { lane, gpus, check, startedAt } = execution;
      const name = current ? shortenName(current.name, previousName, width - 7) : labelExecution(execution);
      const word = lane > 0 ? `GPU ${gpus.join(',')}` : '';
      const text = truncate(`${check ? 'check: ' : ''}${printableLine(name)}`, width);
      return this.line([word, 'bold'], startedAt, text);
    });
    return [this.describeRun(counter), ...lines].join('\n');
  }

  private line(tag: Tag, since: number, text: string): string {
    return timedLine(paintTag(this.terminal, ...tag), Math.floor((Date.now() - since) / 1000), text);
  }
}
