// Follows the cases of one execution. It keeps only what later decisions need: there may be a million cases.
import type { CaseListener } from '../../frameworks/program.js';
import type { CaseId, CaseResult, Cases } from '../../model/cases.js';
import { isFailure } from '../../model/status.js';

export interface RunningCase extends CaseId {
  /** As `performance.now()` tells the time. */
  since: number;
}

/** Where the cases go, once the execution is on record. */
export interface CaseSink {
  started(name: string, done: number): void;
  finished(result: CaseResult): void;
}

export class CaseTracker implements CaseListener {
  /** Several at a time only where the framework has workers. */
  readonly running = new Map<string, RunningCase>();
  readonly failed: CaseId[] = [];
  /** Of the cases that are this execution's to run. */
  readonly counts: Cases = { ran: 0, passed: 0, skipped: 0, failed: 0 };
  /** Of those that it ran although they are another execution's. */
  readonly foreign: Cases = { ran: 0, passed: 0, skipped: 0, failed: 0 };
  /** How many of its last cases did not pass. */
  badAtEnd = 0;
  lastPass?: CaseResult;
  longestSeconds = 0;
  firstCaseAt?: number;
  /** How many cases have started, and the first and last of them. */
  begun = 0;
  firstName?: string;
  lastName?: string;
  /** The cases that went to other lanes while it ran. */
  readonly givenAway = new Set<string>();
  /** It has got to those cases, and was ended. */
  reachedGivenAway = false;
  private sink?: CaseSink;
  /** A program may be quicker to report a case than ctest is to report the program's start. */
  private early: CaseResult[] = [];

  /** The cases before the position `from` have a result already. `end` ends the process at once. */
  constructor(
    private readonly from: number,
    private readonly end: () => void,
  ) {}

  /** All the cases that the process has finished. */
  get seen(): number {
    return this.counts.ran + this.foreign.ran;
  }

  attach(sink: CaseSink): void {
    this.sink = sink;
    for (const result of this.early.splice(0)) sink.finished(result);
  }

  started({ name, position }: CaseId): void {
    if (this.givenAway.has(name)) {
      if (!this.reachedGivenAway) this.end();
      this.reachedGivenAway = true;
      return;
    }
    if (this.running.has(name)) return;
    const since = performance.now();
    this.begun++;
    this.firstName ??= name;
    this.lastName = name;
    this.firstCaseAt ??= since;
    this.running.set(name, { name, position, since });
    this.sink?.started(name, this.counts.ran);
  }

  ended({ name }: CaseId): void {
    this.running.delete(name);
  }

  finished(result: CaseResult): void {
    const { name, position, status, seconds } = result;
    const first = name === this.firstName;
    this.running.delete(name);
    const failed = isFailure(status);
    const isForeign = (position ?? Infinity) < this.from || this.givenAway.has(name);
    const counts = isForeign ? this.foreign : this.counts;
    counts.ran++;
    counts[status === 'passed' || status === 'skipped' ? status : 'failed']++;
    // A failure is reported wherever it is seen, but the case is counted only once.
    if (isForeign && !failed) return;
    this.longestSeconds = Math.max(this.longestSeconds, seconds);
    this.badAtEnd = status === 'passed' ? 0 : this.badAtEnd + 1;
    if (status === 'passed') this.lastPass = result;
    if (failed) this.failed.push({ name, position });
    const noted = failed ? { ...result, first } : result;
    if (this.sink) this.sink.finished(noted);
    else this.early.push(noted);
  }

  /** The case that has been running for the longest. */
  oldest(): RunningCase | undefined {
    const [running] = this.running.values();
    return running;
  }
}
