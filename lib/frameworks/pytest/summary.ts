// Reads pytest's closing counts from its output, for a test that the plugin does not reach.
import { type CaseCounts, noCases } from '../../model/cases.js';
import type { SummaryReader } from '../framework.js';
import { type LineReader, OutputLines } from '../outputLines.js';
import type { FrameworkReport } from '../program.js';

export const IDENTITY = { framework: 'pytest', skipCode: 5 };

const OPENING = /^=+ test session starts =+$/;
const CLOSING = /^(=+ )?(\S.{0,300}?) in \d+\.\d+(?:s| seconds)(?: \([\w:, ]+\))?(?: =+)?$/;
const COUNT =
  /^(\d{1,9}) (passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?|rerun|subtests \w+)$/;
const STOPPED = /^!+ _pytest\.outcomes\.Exit: /;
const LOST_EVENTS = 'rocm-ctest could not record the cases of this run.';
const COUNTED_AS: Readonly<Record<string, keyof CaseCounts>> = {
  passed: 'passed',
  xpassed: 'passed',
  skipped: 'skipped',
  xfailed: 'skipped',
  failed: 'failed',
  error: 'failed',
  errors: 'failed',
};

export class PytestSummary implements SummaryReader, LineReader {
  readonly marks = [
    ' test session starts ',
    'ed in ',
    'ran in ',
    '\x1b[0m',
    'error',
    'warning',
    'rerun',
    '!! ',
    LOST_EVENTS,
  ];
  /** The plugin said that it could not write all its events. */
  lostEvents = false;
  private readonly lines = new OutputLines(this);
  private cases?: CaseCounts;
  private openRuns = 0;
  private endedEarly = false;
  private stopped = false;
  private seen = false;

  /** With `one` session, only the last counts apply: earlier counts come from a child that a case started. */
  constructor(private readonly sessions: 'one' | 'any') {}

  feed(bytes: Buffer): void {
    this.lines.feed(bytes);
  }

  take(line: string): void {
    if (OPENING.test(line)) {
      this.openRuns++;
      this.seen = this.endedEarly = true;
    } else if (STOPPED.test(line)) this.stopped = true;
    else if (line === LOST_EVENTS) this.lostEvents = true;
    else {
      const [, rule, counts] = CLOSING.exec(line) ?? [];
      if (counts !== undefined) this.close(counts.split(', '), rule !== undefined);
    }
  }

  end(): Omit<FrameworkReport, 'observed'> | undefined {
    this.lines.end();
    if (!this.seen) return undefined;
    const progress = this.endedEarly ? 'in-case' : 'complete';
    return {
      ...IDENTITY,
      cases: this.cases,
      progress,
      earlierProcessUnfinished: !this.endedEarly && this.openRuns > 0,
    };
  }

  private close(parts: readonly string[], hasRule: boolean): void {
    const counts = parts.flatMap((part) => {
      const [, amount, word] = COUNT.exec(part) ?? [];
      return word === undefined ? [] : { amount: Number(amount), kind: COUNTED_AS[word] };
    });
    const ranNone = parts[0] === 'no tests ran';
    // Under -q the summary has no "=" rule around it, so every part of the line must be a count of pytest's.
    const isQuietSummary = ranNone || (counts.length === parts.length && counts.some(({ kind }) => kind));
    if (!(hasRule && this.openRuns > 0) && !isQuietSummary) return;
    this.openRuns = Math.max(0, this.openRuns - 1);
    [this.seen, this.endedEarly, this.stopped] = [true, this.stopped, false];
    // The summary of --collect-only counts no results.
    if (parts.some((part) => part.includes('collected'))) return;
    if (this.sessions === 'one' || !this.cases) this.cases = noCases();
    for (const { amount, kind } of counts) {
      if (kind === undefined) continue;
      this.cases[kind] += amount;
      this.cases.ran += amount;
    }
  }
}
