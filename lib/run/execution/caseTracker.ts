// Follows the cases of one execution. It keeps only what later decisions need: there may be a million cases.
import type { CaseListener } from '../../frameworks/program.js';
import { type CaseId, type CaseResult, countCase, noCases } from '../../model/cases.js';
import { isFailure } from '../../model/status.js';
import type { NameSample } from '../../plan/caseNames.js';
import { truncate } from '../../text/printable.js';

const REASONS = { most: 20, characters: 120 };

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
  readonly counts = noCases();
  readonly skipReasons = new Set<string>();
  /** How many of its last cases did not pass. */
  badAtEnd = 0;
  lastPass?: CaseResult;
  longestSeconds = 0;
  firstCaseAt?: number;
  /** How many cases have started. */
  begun = 0;
  /** The names that it was given, and that have no result yet. */
  awaited?: Set<string>;
  sample?: NameSample;
  private firstName?: string;
  private lastSkip?: string;
  private sink?: CaseSink;
  /** A program may be quicker to report a case than ctest is to report the program's start. */
  private early: CaseResult[] = [];

  attach(sink: CaseSink): void {
    this.sink = sink;
    for (const result of this.early.splice(0)) sink.finished(result);
  }

  started({ name, position }: CaseId): void {
    if (this.running.has(name)) return;
    const since = performance.now();
    this.begun++;
    this.firstName ??= name;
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
    this.awaited?.delete(name);
    countCase(this.counts, status);
    this.sample?.add(name);
    if (status === 'skipped') this.noteSkip(result.message);
    this.longestSeconds = Math.max(this.longestSeconds, seconds);
    this.badAtEnd = status === 'passed' ? 0 : this.badAtEnd + 1;
    if (status === 'passed') this.lastPass = result;
    if (failed) this.failed.push({ name, position });
    const noted = failed ? { ...result, first } : result;
    if (this.sink) this.sink.finished(noted);
    else this.early.push(noted);
  }

  /** Without the place in the source and the numbers, by which the skips for one reason differ. */
  noteSkip(message = ''): void {
    if (this.skipReasons.size >= REASONS.most || message === this.lastSkip) return;
    this.lastSkip = message;
    const words = message.slice(0, 4 * REASONS.characters).replace(/^\S+:\d+:?(?: Skipped)?/, '');
    this.skipReasons.add(
      truncate(words.replace(/\s+/g, ' ').replace(/\d+/g, 'N').trim(), REASONS.characters),
    );
  }

  /** The case that has been running for the longest. */
  oldest(): RunningCase | undefined {
    const [running] = this.running.values();
    return running;
  }
}
