// Finds the causes of one execution's failures. The log is not read until something has failed.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { unique } from '../base/collections.js';
import { printsCaseMarks, withoutSource } from '../frameworks/caseMarks.js';
import { countOomKills } from '../linux/cgroup.js';
import type { CaseResult } from '../model/cases.js';
import { type Cause, type Diagnosis, describeCause, isGpuFault } from '../model/cause.js';
import { isFailure } from '../model/status.js';
import { truncate } from '../text/printable.js';
import { type LogClue, LogClues } from './logClues.js';
import { type Clue, type Rulebook, pickBestClue, describeClue, isConclusive } from './rulebook.js';
import { LOCATION_IN_MESSAGE } from './rules/failures.js';
import { KILLED, OOM_KILL } from './rules/host.js';
import type { Rule } from './rules/rule.js';
import { signalNamed } from './signals.js';

interface DiagnoserOptions {
  /** The path of the test's whole output. */
  log: string;
  framework?: string;
  rulebook: Rulebook;
  systemRoot: string;
  /** Stops the search of a long log. */
  signal: AbortSignal;
}

interface FailureFacts {
  cause: Cause;
  /** The process died or hung in a case: the first that it ran, or a later one. */
  inCase?: 'first' | 'later';
  /** What that case had reported. */
  message?: string;
  /** Each failed case has a diagnosis of its own. */
  casesAreKnown: boolean;
  endedByUs: boolean;
}

/** The clues in a case's message alone, and the cached diagnosis from them. */
interface MessageClues {
  clues: readonly Clue[];
  diagnosis?: Diagnosis;
}

/** Failed cases are diagnosed in batches. A case waits for its output, which ctest delivers later than its result. */
const WAIT = { batchMs: 20, outputMs: 1000, mostCases: 20_000 };
/** Each search has a fixed cost, so after this many searches the batches get longer. */
const MANY = { searches: 10, batchMs: 250 };
/** After this many cases with one summary, drop the advice and cut the line, so that the record stays small. */
const IN_FULL = { cases: 500, lineAfterwards: 80 };
/** Enough for about a gigabyte. */
const LONGEST_SEARCH_MS = 30_000;
/** Causes that the output cannot explain further. */
const SELF_EXPLAINING = ['not-started', 'unexpected-pass', 'wrong-cases', 'ctest-died'];

export class Diagnoser {
  private readonly clues: LogClues;
  private readonly oomKillsBefore?: number;
  /** Cases not yet delivered, in the order of their starts, so a pass waits behind an earlier failure. */
  private waiting: { result: CaseResult; number: number; since: number }[] = [];
  private readonly timesSeen = new Map<string, number>();
  private searches = 0;
  private timer?: NodeJS.Timeout;

  /** `deliver` gets each case with the number that it came with, and a failed one with its diagnosis. */
  constructor(
    private readonly options: DiagnoserOptions,
    private readonly deliver: (result: CaseResult, number: number) => void,
  ) {
    this.clues = new LogClues(options.log, options.rulebook);
    this.oomKillsBefore = countOomKills(options.systemRoot);
  }

  addCase(result: CaseResult, number: number): void {
    if (this.waiting.length === 0 && !needsDiagnosis(result)) {
      this.deliver(result, number);
      return;
    }
    // Insert in start order: a failure can be decided after later cases, and reports quote the first failure.
    let at = this.waiting.length;
    while (at > 0 && (this.waiting[at - 1]?.number ?? 0) > number) at--;
    this.waiting.splice(at, 0, { result, number, since: performance.now() });
    this.timer ??= setTimeout(() => this.catchUp(), this.batchMs);
  }

  /** Call it when the log is complete. It delivers the cases that are still waiting. */
  async flushCases(): Promise<void> {
    clearTimeout(this.timer);
    if (this.waiting.length === 0) return;
    // Piece by piece, since the clues of a long backlog would fill the memory.
    await this.readRest(() => {
      const held = this.waiting.findIndex(({ result }) => this.lacksOutput(result));
      if (held > 0) this.deliverFirst(held);
    });
    this.deliverFirst(this.waiting.length);
  }

  /** Diagnoses the execution as a whole. `position` is the byte offset of the evidence in the log. */
  async diagnose(failure: FailureFacts): Promise<{ diagnosis: Diagnosis; position?: number }> {
    const { cause, endedByUs, message } = failure;
    const signal = cause.kind === 'signal' ? signalNamed(cause.words) : undefined;
    const plain = { kind: cause.kind, summary: summarize(cause, signal), signal };
    if (SELF_EXPLAINING.includes(cause.kind)) return { diagnosis: plain };
    await this.readRest();
    const [reported = []] =
      message === undefined ? [] : this.options.rulebook.search([withoutSource(message)]);
    const printed = this.cluesFor(failure);
    const clue = pickBestClue<Clue & Partial<LogClue>>(
      [...printed, ...reported].filter(({ rule }) => canExplain(rule, failure)),
    );
    const diagnosis: Diagnosis = clue ? { ...describeClue(clue), signal } : plain;
    const position = clue?.locate?.();
    if (endedByUs) return { diagnosis, position };

    const kills = (countOomKills(this.options.systemRoot) ?? 0) - (this.oomKillsBefore ?? Infinity);
    const killLine = clue?.rule === KILLED ? diagnosis.line : undefined;
    const wasKilled = signal === 'SIGKILL' || killLine !== undefined;
    // A driver may exit silently when its child is OOM-killed. The cgroup also counts the kills of concurrent tests, so
    // without a SIGKILL the diagnosis is only "probably".
    if (!wasKilled && !(kills > 0 && !clue && cause.kind === 'exit-code')) return { diagnosis, position };
    if (kills <= 0 && clue && isConclusive(clue)) return { diagnosis, position };
    const { kind, summary, advice } = wasKilled && kills > 0 ? OOM_KILL : KILLED;
    return { diagnosis: { kind, summary, advice, signal, line: killLine }, position };
  }

  /** The fault of a GPU that the output shows, if any. */
  async gpuFault(): Promise<Diagnosis | undefined> {
    await this.readRest();
    const clue = this.clues.all.find(({ rule }) => isGpuFault(rule));
    return clue && describeClue(clue);
  }

  private cluesFor({ cause, inCase, casesAreKnown }: FailureFacts): readonly LogClue[] {
    const { all, latest, lastMark } = this.clues;
    const isInCase = lastMark === 'start';
    if (cause.kind === 'failed-cases') return casesAreKnown ? all.filter(isConclusive) : all;
    const endedAbruptly = cause.kind === 'signal' || cause.kind === 'timeout';
    if (!inCase && !(lastMark && (endedAbruptly || isInCase))) return all;
    // Ignore the output of earlier cases. If no mark shows where it ends, keep only conclusive clues and `Killed`.
    if (isInCase || inCase !== 'later') return latest;
    return latest.filter((clue) => isConclusive(clue) || clue.rule === KILLED);
  }

  private async readRest(betweenPieces?: () => void): Promise<void> {
    const giveUpAt = performance.now() + LONGEST_SEARCH_MS;
    do {
      // When stopped or out of time, still read the end of the log, where a crash shows.
      if (this.options.signal.aborted || performance.now() > giveUpAt) this.clues.skipToEnd();
      betweenPieces?.();
      await nextTurn();
    } while (this.clues.advance(true));
  }

  private get batchMs(): number {
    return (this.searches < MANY.searches ? WAIT : MANY).batchMs;
  }

  private catchUp(): void {
    const isMarked = printsCaseMarks(this.options.framework);
    const start = performance.now();
    let isBehind = isMarked;
    while (isBehind && performance.now() - start < 5 * WAIT.batchMs) isBehind = this.clues.advance(false);
    const held = this.waiting.findIndex(
      ({ result, since }, position) =>
        isMarked &&
        this.lacksOutput(result) &&
        (isBehind || (start - since < WAIT.outputMs && this.waiting.length - position < WAIT.mostCases)),
    );
    if (held !== 0) this.searches++;
    this.deliverFirst(held < 0 ? this.waiting.length : held);
    this.timer = held < 0 ? undefined : setTimeout(() => this.catchUp(), isBehind ? 0 : this.batchMs);
  }

  private lacksOutput(result: CaseResult): boolean {
    return needsDiagnosis(result) && !this.clues.ofFailedCases.has(result.name);
  }

  private deliverFirst(amount: number): void {
    const due = this.waiting.splice(0, amount);
    // One fault gives thousands of cases the same message.
    const messages = unique(
      due.flatMap(({ result }) => (needsDiagnosis(result) ? (result.message ?? '') : [])),
    );
    const found = this.options.rulebook.search(messages.map(withoutSource));
    const reported = new Map(
      messages.map((message, at): [string, MessageClues] => [message, { clues: found[at] ?? [] }]),
    );
    for (const { result, number } of due) {
      const own = needsDiagnosis(result) && reported.get(result.message ?? '');
      this.deliver(own ? this.addDiagnosis(result, own) : result, number);
    }
  }

  private addDiagnosis(result: CaseResult, reported: MessageClues): CaseResult {
    const { name, position, status, seconds, message, first, flaky } = result;
    const { clues = [], parameter } = this.clues.ofFailedCases.get(name) ?? {};
    this.clues.ofFailedCases.delete(name);
    const whole =
      clues.length > 0 || status === 'timeout'
        ? diagnoseCase(result, [...reported.clues, ...clues])
        : (reported.diagnosis ??= diagnoseCase(result, reported.clues));
    return {
      name,
      position,
      status,
      seconds,
      message,
      diagnosis: this.shorten(whole),
      parameter,
      first,
      flaky,
    };
  }

  private shorten(diagnosis: Diagnosis): Diagnosis {
    const { kind, summary, line } = diagnosis;
    const times = (this.timesSeen.get(summary) ?? 0) + 1;
    this.timesSeen.set(summary, times);
    return times <= IN_FULL.cases
      ? diagnosis
      : { kind, summary, line: line && truncate(line, IN_FULL.lineAfterwards) };
  }
}

function diagnoseCase({ status, message = '' }: CaseResult, clues: readonly Clue[]): Diagnosis {
  const timedOut = status === 'timeout';
  const clue = pickBestClue(timedOut ? clues.filter(({ rule }) => rule.explainsTimeout) : clues);
  if (clue) return describeClue(clue);
  if (timedOut) return { kind: 'timeout', summary: "a case ran into its framework's time-out" };
  const match = LOCATION_IN_MESSAGE.pattern.exec(message);
  if (match) return describeClue({ rule: LOCATION_IN_MESSAGE, match });
  const [line] = truncate(message, 400).split('\n', 1);
  return { kind: 'failed-case', summary: 'the case failed', line: line || undefined };
}

function canExplain(rule: Rule, { cause, endedByUs }: FailureFacts): boolean {
  if (cause.kind === 'timeout') return rule.explainsTimeout === true;
  // A framework's assertion kills no process, and its report of the signal adds nothing to ctest's.
  if (cause.kind === 'signal' && ['assertion', 'signal'].includes(rule.kind)) return rule.conclusive === true;
  return !(endedByUs && rule === KILLED);
}

function needsDiagnosis({ status, diagnosis }: CaseResult): boolean {
  return isFailure(status) && !diagnosis;
}

function summarize(cause: Cause, signal: string | undefined): string {
  if (signal !== undefined) return `killed by ${signal}`;
  return cause.kind === 'wrong-cases' ? 'it ran other cases than it was asked to' : describeCause(cause);
}
