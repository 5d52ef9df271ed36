// Catch2 can say when a case ends, but not when one starts. The case that is running is the next in its listing.
import type { CaseResult } from '../../model/cases.js';
import type { CaseListener } from '../program.js';
import type { ReportedCase } from './report.js';

/** The process may end right after a case, so the start of the next case is reported only after this delay. */
const SHOW_MS = 100;
const RESULT = /^:test-result: (\w+) (.*)$/;
export const DURATION = /\d\.\d{3} s: (.*)$/;

export class Follower {
  /** The cases that have ended, in order. */
  readonly ended: ReportedCase[] = [];
  private readonly known: ReadonlySet<string>;
  private readonly reportedStarts = new Set<string>();
  private reportedEnds = 0;
  /** The case that the listener believes to be running. */
  private shown?: string;
  private timer?: NodeJS.Timeout;
  private state: 'waiting' | 'following' | 'lost' = 'waiting';

  /** `order` is empty if it is not known. */
  constructor(
    readonly order: readonly string[],
    private readonly listener: CaseListener,
    private readonly aborts: boolean,
  ) {
    this.known = new Set(order);
  }

  get running(): string | undefined {
    return this.state === 'lost' ? undefined : this.order[this.ended.length];
  }

  begin(): void {
    if (this.state !== 'waiting') return;
    this.state = 'following';
    this.show();
  }

  /** Reads a line of the automake reporter. After --abort has struck, it reports the remaining cases as skipped. */
  readResult(line: string): void {
    const [, word, name = ''] = RESULT.exec(line) ?? [];
    this.endCase(name, word === 'FAIL' ? 'failed' : word === 'SKIP' ? 'skipped' : 'passed');
    if (word === 'FAIL' && this.aborts) this.state = 'lost';
  }

  /** Reads a --durations line. Catch2 prints one for each section, and for each pass through a case. */
  readDuration(line: string): void {
    const name = DURATION.exec(line)?.[1];
    if (name !== undefined && this.known.has(name)) this.endCase(name, 'passed');
  }

  stop(): void {
    clearTimeout(this.timer);
  }

  /** Gives the listener the results. Only the case that the process died in stays open. */
  finish(results: Iterable<CaseResult>, unfinished: string | undefined): void {
    if (this.shown !== unfinished) this.hide();
    for (const result of results) {
      this.reportStart(result.name);
      this.listener.finished(result);
    }
    if (unfinished !== undefined) this.reportStart(unfinished);
  }

  private reportStart(name: string): void {
    if (!this.reportedStarts.has(name)) this.listener.started({ name });
    this.reportedStarts.add(name);
  }

  private endCase(name: string, status: ReportedCase['status']): void {
    this.begin();
    this.hide();
    if (name === this.running) this.ended.push({ name, status });
    else if (name !== this.ended.at(-1)?.name) this.state = 'lost';
    this.timer ??= setTimeout(() => this.show(), SHOW_MS).unref();
  }

  private show(): void {
    this.timer = undefined;
    for (const { name } of this.ended.slice(this.reportedEnds)) {
      this.reportStart(name);
      this.listener.ended?.({ name });
    }
    this.reportedEnds = this.ended.length;
    this.shown = this.running;
    if (this.shown === undefined) return;
    this.reportedStarts.add(this.shown);
    this.listener.started({ name: this.shown });
  }

  private hide(): void {
    if (this.shown !== undefined) this.listener.ended?.({ name: this.shown });
    this.shown = undefined;
  }
}
