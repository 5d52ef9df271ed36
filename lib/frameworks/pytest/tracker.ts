// Follows the plugin's events through one execution.
import { sum } from '../../base/collections.js';
import { countCase, noCases } from '../../model/cases.js';
import type { CaseListener, FrameworkReport } from '../program.js';
import type { PluginEvent } from './events.js';

/** One run of pytest. A driver script may start several, even in one process. */
interface PytestSession {
  pid: number;
  announced?: number;
  skippedFiles?: string[];
  finished: number;
  ended: boolean;
  interrupted?: boolean;
  /** The cases in progress, oldest first, with any failure so far. Only xdist has more than one. */
  running: Map<string, string | undefined>;
}

const MOST_ERRORS = 5;

export class Tracker {
  private readonly sessions: PytestSession[] = [];
  private readonly cases = noCases();
  private readonly errors = new Set<string>();
  /** The case that the listener takes to be running. */
  private shown?: string;
  private latest?: PytestSession;
  private readonly timedOut = new Set<string>();
  private doubtfulEnd?: true;
  private casesBeforeFailure?: number;

  constructor(
    private readonly listener: CaseListener,
    /** The command is pytest itself. A script might load the plugin only to ask for pytest's version. */
    private readonly direct: boolean,
  ) {}

  /** The process to kill if the shown case hangs. */
  get busyProcess(): number | undefined {
    return this.sessions.findLast(({ running }) => running.has(this.shown ?? ''))?.pid;
  }

  get announced(): number | undefined {
    const counts = this.sessions.flatMap(({ announced }) => announced ?? []);
    return counts.length > 0 ? sum(counts, (amount) => amount) : undefined;
  }

  take(event: PluginEvent): void {
    if (event.event === 'loaded' && !this.direct) return;
    const session = (this.latest = this.getSession(event.pid));
    if (event.event === 'ended') session.ended = true;
    else if (event.event === 'interrupted') session.interrupted = true;
    else if (event.event === 'collected')
      [session.announced, session.skippedFiles] = [event.count, event.skippedFiles];
    else if (event.event === 'timedOut') this.timedOut.add(event.name);
    else if (event.event === 'doubtfulEnd') this.doubtfulEnd = true;
    else if (event.event === 'error' && this.errors.size < MOST_ERRORS) this.errors.add(event.message);
    else if (event.event === 'started') session.running.set(event.name, undefined);
    else if (event.event === 'failing') session.running.set(event.name, event.message);
    else if (event.event === 'finished') this.finish(event, session);
    if (event.event === 'error') this.casesBeforeFailure ??= this.cases.ran + session.running.size;
    // The listener follows one case at a time. Of several, the oldest is the one that may hang.
    const [oldest] = session.running.keys();
    if (oldest !== undefined) this.show(oldest);
  }

  /** Undefined if no pytest loaded the plugin. */
  frameworkReport(): Omit<FrameworkReport, 'observed'> | undefined {
    const { sessions, latest: last } = this;
    if (!last) return undefined;
    const [[name, message] = []] = last.running;
    const collected = sessions.some(({ announced }) => announced !== undefined);
    const isEmpty = sessions.every(({ announced }) => announced === 0) && this.errors.size === 0;
    const skips = sessions.flatMap(({ skippedFiles }) => skippedFiles ?? []);
    return {
      cases: collected || this.errors.size > 0 ? this.cases : undefined,
      announced: this.announced,
      progress: sessionProgress(last),
      running:
        name === undefined ? undefined : { name, message, timedOut: this.timedOut.has(name) || undefined },
      doubtfulEnd: this.doubtfulEnd,
      casesBeforeFailure: this.casesBeforeFailure,
      skippedWhole: isEmpty && skips.length > 0 ? skips.slice(0, MOST_ERRORS).join('\n') : undefined,
      skipsOutsideCases: skips,
      failureOutsideCases: [...this.errors].join('\n\n') || undefined,
      severalRuns: sessions.length > 1,
      earlierProcessUnfinished: sessions.some(
        (session) => session !== last && sessionProgress(session) !== 'complete',
      ),
    };
  }

  private getSession(pid: number): PytestSession {
    const known = this.sessions.findLast((session) => session.pid === pid && !session.ended);
    if (known) return known;
    const session: PytestSession = { pid, finished: 0, ended: false, running: new Map() };
    this.sessions.push(session);
    return session;
  }

  private finish(event: PluginEvent & { event: 'finished' }, session: PytestSession): void {
    const { name, seconds, earlier } = event;
    const hasFailed = event.status === 'failed' || event.status === 'crashed';
    const status = this.timedOut.delete(name) && hasFailed ? 'timeout' : event.status;
    const flaky = (status === 'passed' && earlier !== undefined) || undefined;
    const message = flaky ? earlier : event.message;
    this.show(name);
    this.shown = undefined;
    session.running.delete(name);
    countCase(this.cases, status);
    this.listener.finished({ name, status, seconds, message, flaky, first: session.finished++ === 0 });
  }

  private show(name: string): void {
    if (this.shown !== name) this.listener.started({ name: (this.shown = name) });
  }
}

/** A session that -x or pytest.exit() cuts short is not complete, although pytest exits normally. */
function sessionProgress({
  announced,
  finished,
  ended,
  interrupted,
  running,
}: PytestSession): FrameworkReport['progress'] {
  if (running.size > 0) return 'in-case';
  if (finished < (announced ?? 0)) return finished > 0 ? 'between-cases' : 'before-first-case';
  if (ended && !interrupted) return 'complete';
  return finished > 0 ? 'after-last-case' : 'before-first-case';
}
