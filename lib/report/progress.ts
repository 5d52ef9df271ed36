// Shows that a run is alive: a live display on a terminal, and a line a minute for each long test anywhere.
import { sum } from '../base/collections.js';
import { isFailure } from '../model/status.js';
import { keyOf } from '../model/tests.js';
import type { RecordEvent } from '../record/events.js';
import type { Execution } from '../record/runRecord.js';
import { formatDuration } from '../text/duration.js';
import { printableLine, truncate } from '../text/printable.js';
import { failedAsExpected } from '../verdict/knownFailures.js';
import type { Listener } from './console.js';
import { TAG_WIDTH, labelOf } from './lines.js';
import type { Terminal } from './terminal.js';

export const REMINDER_MS = 60_000;
const REDRAW_MS = 100;
const MOST_RUNNING_SHOWN = 16;

/** What the shard is about to run. */
export interface Forecast {
  /** Estimated seconds by `keyOf` the test and its slice. */
  seconds: ReadonlyMap<string, number>;
  /** The estimates come from timings, and so can tell the time left. */
  timed: boolean;
  /** How many tests run side by side. */
  width: number;
}

interface Running {
  reminder: NodeJS.Timeout;
  caseName?: string;
  /** How many cases came before that one. */
  casesDone: number;
}

export class Progress implements Listener {
  private readonly running = new Map<Execution, Running>();
  private readonly pending = new Map<string, number>();
  private readonly results = new Map<string, 'passed' | 'failed' | 'known' | 'skipped'>();
  private forecast?: Forecast;
  private redraw?: NodeJS.Timeout;
  private readonly startedAt = Date.now();

  constructor(private readonly terminal: Terminal) {}

  async begin(forecast: Forecast): Promise<void> {
    if (!this.terminal.isInteractive) return;
    this.forecast = forecast;
    for (const [key, seconds] of forecast.seconds) this.pending.set(key, seconds);
    const { createLogUpdate } = await import('log-update');
    // Hiding the cursor would install signal handlers that end the process before our clean-up.
    const live = createLogUpdate(this.terminal.stdout, { showCursor: true });
    this.terminal.setLiveArea(live);
    this.redraw = setInterval(() => live(this.frame(forecast)), REDRAW_MS);
  }

  caseStarted(execution: Execution, name: string, done: number): void {
    const running = this.running.get(execution);
    if (!running) return;
    running.caseName = name;
    running.casesDone = done;
  }

  event(event: RecordEvent, execution?: Execution): void {
    if (event.type === 'gpu-retired') {
      for (const key of event.voided.map((test) => keyOf(test, test.slice))) {
        this.results.delete(key);
        this.pending.set(key, this.forecast?.seconds.get(key) ?? 0);
      }
    }
    if (!execution) return;
    if (event.type === 'test-started') {
      const reminder = setInterval(() => this.remind(execution), REMINDER_MS);
      this.running.set(execution, { reminder, casesDone: 0 });
    } else if (event.type === 'test-finished') {
      clearInterval(this.running.get(execution)?.reminder);
      this.running.delete(execution);
      if (!this.forecast || execution.check || execution.voided) return;
      const key = keyOf(execution, execution.slice);
      this.pending.delete(key);
      // Only a retry mends a failure. The test's other cases and later rounds do not.
      if (this.results.get(key) === 'failed' && execution.attempt === 1) return;
      const failure = failedAsExpected(execution) ? 'known' : 'failed';
      this.results.set(
        key,
        event.status === 'passed' ? 'passed' : isFailure(event.status) ? failure : 'skipped',
      );
    }
  }

  end(): void {
    clearInterval(this.redraw);
    for (const { reminder } of this.running.values()) clearInterval(reminder);
    this.terminal.setLiveArea(undefined);
  }

  private remind(execution: Execution): void {
    const elapsed = formatDuration(secondsSince(execution.startedAt)).padStart(7);
    const gpu = execution.lane > 0 ? ` on GPU ${execution.gpus.join(',')}` : '';
    const current = this.describeCase(execution);
    this.terminal.print(
      `${this.terminal.paint('yellow', 'SLOW'.padStart(TAG_WIDTH))} ${elapsed}  ${labelOf(execution)} - still running${gpu}${current && `, in ${current}`}`,
    );
  }

  /** `case 1204: Gemm.f16`, or nothing before the first. */
  private describeCase(execution: Execution): string {
    const { caseName, casesDone = 0 } = this.running.get(execution) ?? {};
    return caseName === undefined ? '' : `case ${casesDone + 1}: ${printableLine(truncate(caseName, 1000))}`;
  }

  private describeRunning(execution: Execution, room: number): string {
    const label = `${execution.check ? 'check: ' : ''}${labelOf(execution)}`;
    const current = this.describeCase(execution);
    if (current === '') return truncate(label, room);
    return truncate(
      `${truncate(label, Math.max(room - current.length - 2, Math.ceil(room / 3)))}, ${current}`,
      room,
    );
  }

  private frame(forecast: Forecast): string {
    const { terminal } = this;
    const tally = { passed: 0, failed: 0, known: 0, skipped: 0 };
    for (const result of this.results.values()) tally[result]++;
    const status = [
      `${this.results.size}/${forecast.seconds.size}`,
      terminal.paint('green', `${tally.passed} passed`),
      tally.failed > 0 && terminal.paint('red', `${tally.failed} failed`),
      tally.known > 0 && terminal.paint('yellow', `${tally.known} failed as expected`),
      tally.skipped > 0 && terminal.paint('yellow', `${tally.skipped} skipped`),
      `${this.running.size} running`,
      forecast.timed && `about ${formatDuration(Math.ceil(this.secondsLeft(forecast)))} left`,
    ].filter(Boolean);
    const line = (word: string, since: number, text: string): string =>
      `${terminal.paint('bold', word.padStart(TAG_WIDTH))} ${formatDuration(Math.floor(secondsSince(since))).padStart(7)}  ${text}`;
    const room = Math.max(10, (terminal.stdout.columns || 80) - TAG_WIDTH - 11);
    const running = [...this.running.keys()].sort((a, b) => a.lane - b.lane).slice(0, MOST_RUNNING_SHOWN);
    const gpuOf = ({ lane, gpus }: Execution): string => (lane > 0 ? `GPU ${gpus.join(',')}` : '');
    return [
      line('Running', this.startedAt, status.join(', ')),
      ...running.map((execution) =>
        line(gpuOf(execution), execution.startedAt, this.describeRunning(execution, room)),
      ),
    ].join('\n');
  }

  private secondsLeft({ width }: Forecast): number {
    const spent = new Map(
      [...this.running.keys()].map((e) => [keyOf(e, e.slice), secondsSince(e.startedAt)]),
    );
    const left = [...this.pending].map(([key, seconds]) => Math.max(0, seconds - (spent.get(key) ?? 0)));
    return Math.max(
      sum(left, (seconds) => seconds) / width,
      left.reduce((a, b) => Math.max(a, b), 0),
    );
  }
}

function secondsSince(at: number): number {
  return (Date.now() - at) / 1000;
}
