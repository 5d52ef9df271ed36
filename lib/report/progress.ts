// Shows that a run is alive: a live display on a terminal, and a line a minute for each long test anywhere.
import { sum } from '../base/collections.js';
import { isFailure } from '../model/status.js';
import { keyOf } from '../model/tests.js';
import type { RecordEvent } from '../record/events.js';
import type { Execution } from '../record/runRecord.js';
import { formatDuration } from '../text/duration.js';
import { truncate } from '../text/printable.js';
import { type Listener, TAG_WIDTH, labelOf } from './console.js';
import type { Terminal } from './terminal.js';

export const REMINDER_MS = 60_000;
const REDRAW_MS = 100;
const MOST_RUNNING_SHOWN = 10;

/** What the shard is about to run. */
export interface Forecast {
  /** Estimated seconds by `keyOf` the test and its slice. */
  seconds: ReadonlyMap<string, number>;
  /** The estimates come from timings, and so can tell the time left. */
  timed: boolean;
  /** How many tests run side by side. */
  width: number;
}

export class Progress implements Listener {
  private readonly running = new Map<Execution, NodeJS.Timeout>();
  private readonly pending = new Map<string, number>();
  private readonly results = new Map<string, 'passed' | 'failed' | 'skipped'>();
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

  event(event: RecordEvent, execution?: Execution): void {
    if (!execution) return;
    if (event.type === 'test-started') {
      this.running.set(
        execution,
        setInterval(() => this.remind(execution), REMINDER_MS),
      );
    } else if (event.type === 'test-finished') {
      clearInterval(this.running.get(execution));
      this.running.delete(execution);
      if (!this.forecast) return;
      const key = keyOf(execution, execution.slice);
      this.pending.delete(key);
      this.results.set(
        key,
        event.status === 'passed' ? 'passed' : isFailure(event.status) ? 'failed' : 'skipped',
      );
    }
  }

  end(): void {
    clearInterval(this.redraw);
    for (const timer of this.running.values()) clearInterval(timer);
    this.terminal.setLiveArea(undefined);
  }

  private remind(execution: Execution): void {
    const elapsed = formatDuration(secondsSince(execution.startedAt)).padStart(7);
    this.terminal.print(
      `${this.terminal.paint('yellow', 'SLOW'.padStart(TAG_WIDTH))} ${elapsed}  ${labelOf(execution)} - still running`,
    );
  }

  private frame(forecast: Forecast): string {
    const { terminal } = this;
    const tally = { passed: 0, failed: 0, skipped: 0 };
    for (const result of this.results.values()) tally[result]++;
    const status = [
      `${this.results.size}/${forecast.seconds.size}`,
      terminal.paint('green', `${tally.passed} passed`),
      tally.failed > 0 && terminal.paint('red', `${tally.failed} failed`),
      tally.skipped > 0 && terminal.paint('yellow', `${tally.skipped} skipped`),
      `${this.running.size} running`,
      forecast.timed && `about ${formatDuration(Math.ceil(this.secondsLeft(forecast)))} left`,
    ].filter(Boolean);
    const line = (word: string, since: number, text: string): string =>
      `${terminal.paint('bold', word.padStart(TAG_WIDTH))} ${formatDuration(Math.floor(secondsSince(since))).padStart(7)}  ${text}`;
    const room = Math.max(10, (terminal.stdout.columns || 80) - TAG_WIDTH - 11);
    const running = [...this.running.keys()].slice(0, MOST_RUNNING_SHOWN);
    return [
      line('Running', this.startedAt, status.join(', ')),
      ...running.map((execution) => line('', execution.startedAt, truncate(labelOf(execution), room))),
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
