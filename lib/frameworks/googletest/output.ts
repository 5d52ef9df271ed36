// What GoogleTest's printer says in a test's output.
import { detachString } from '../../base/pieces.js';
import type { SummaryReader } from '../framework.js';
import { OutputLines } from '../outputLines.js';
import type { FrameworkReport } from '../program.js';
import { CaseCounter } from './counts.js';

export const GOOGLETEST = 'GoogleTest';

const FAILED_CASE =
  /\[ {2}FAILED {2}\] (?!\d+ tests?[.,])(.*?)(?:, where (?:TypeParam|GetParam\(\)) = | \(\d+ ms\)$|$)/m;
const REPORT = /: (Failure|Skipped)$/;
const NOTE = /Note: (Randomizing tests' orders|This is test shard \d+ of \d+)/;
const MOST_NOTES = 1000;
const MOST_NAMES = 10_000;
const HELP = 'This program contains tests written using Google Test';
const LOST_CONNECTION = 'Send() can be called only when there is a connection';

/** Reduces an assertion's location to `basename:line`, on which the output and the event stream agree. */
export function normalizeLocation(fileAndLine: string): string {
  return fileAndLine.slice(fileAndLine.search(/[\w.+-]{0,200}:\d+$/));
}

/** A bounded set: 500,000 cases can fail, but the events never lag far behind the output. */
class RecentNames {
  private hasForgotten = false;
  private newer = new Set<string>();
  private older = new Set<string>();

  add(name: string): void {
    if (this.has(name)) return;
    if (this.newer.size >= MOST_NAMES) {
      this.hasForgotten = this.older.size > 0;
      [this.older, this.newer] = [this.newer, new Set()];
    }
    this.newer.add(detachString(name));
  }

  /** Undefined once names have been dropped. */
  get size(): number | undefined {
    return this.hasForgotten ? undefined : this.newer.size + this.older.size;
  }

  has(name: string): boolean {
    return this.newer.has(name) || this.older.has(name);
  }
}

/** Reads output that is already complete. */
export function summarizeOutput(text: string): ReturnType<Output['end']> {
  const output = new Output();
  output.feed(Buffer.from(text));
  return output.end();
}

export class Output implements SummaryReader {
  readonly counter = new CaseCounter();
  readonly failedNames = new RecentNames();
  /** The locations of failed assertions, and of skips. */
  readonly failedAt = new Set<string>();
  readonly skippedAt = new Set<string>();
  /** GoogleTest's "Note:" lines on sharding and shuffling. */
  readonly notes: string[] = [];
  /** How many failed cases the closing lists name. Those lines have no duration. */
  listedFailures = 0;
  /** GoogleTest aborted because it could not send an event. */
  lostConnection = false;
  /** GoogleTest also prints its help for an unknown --gtest_ flag, and then exits with 0. */
  printedHelp = false;
  /** Called with the name of each failed case, and with each new failure location at which nothing has skipped. */
  onFailure?: (nameOrLocation: string) => void;
  private readonly lines = new OutputLines({
    marks: ['  FAILED  ', ': Failure', ': Skipped', 'Note: ', HELP, LOST_CONNECTION],
    take: (line) => this.read(line),
  });

  /** The output comes from GoogleTest's default printer, or from a custom one that passes failures on to it. */
  get hasPrinter(): boolean {
    const { begun, counted } = this.counter.runs;
    return begun + counted + (this.failedNames.size ?? 1) + this.failedAt.size + this.skippedAt.size > 0;
  }

  feed(bytes: Buffer): void {
    this.lines.feed(bytes);
    this.counter.feed(bytes, this.skippedAt.size > 0);
  }

  end(): Omit<FrameworkReport, 'observed'> | undefined {
    const { cases, announced, endedEarly, openRuns, runs } = this.counter;
    if (!cases && !endedEarly) return undefined;
    return {
      framework: GOOGLETEST,
      cases,
      announced: runs.begun === 1 ? announced : undefined,
      progress: endedEarly ? 'in-case' : 'complete',
      severalRuns: Math.max(runs.begun, runs.counted) > 1 || undefined,
      earlierProcessUnfinished: openRuns > Number(endedEarly),
    };
  }

  private read(line: string): void {
    const report = line.endsWith('Failure') || line.endsWith('Skipped') ? REPORT.exec(line) : null;
    if (report) {
      const location = normalizeLocation(line.slice(Math.max(0, report.index - 220), report.index));
      const locations = report[1] === 'Failure' ? this.failedAt : this.skippedAt;
      if (!locations.has(location)) {
        locations.add(detachString(location));
        if (!this.skippedAt.has(location)) this.onFailure?.(location);
      }
    }
    const failed = FAILED_CASE.exec(line)?.[1];
    if (failed !== undefined) {
      this.failedNames.add(failed);
      if (!line.endsWith(' ms)')) this.listedFailures++;
      this.onFailure?.(failed);
      if (line.startsWith('[')) return;
    }
    const note = NOTE.exec(line)?.[1];
    if (note !== undefined && this.notes.length < MOST_NOTES) this.notes.push(detachString(note));
    this.printedHelp ||= line.includes(HELP);
    this.lostConnection ||= line.includes(LOST_CONNECTION);
  }
}
