// Reads the events of one GoogleTest process, as GTEST_STREAM_RESULT_TO sends them.
import { LineSplitter } from '../../base/lines.js';
import { type CaseId, type CaseResult, countCase, noCases } from '../../model/cases.js';
import type { Slice } from '../../model/tests.js';
import { truncate } from '../../text/printable.js';
import type { CaseListener, FrameworkReport } from '../program.js';
import { FailFast } from './failFast.js';
import { type Output, normalizeLocation } from './output.js';
import {
  type CaseMessages,
  type SuiteState,
  type Undecided,
  UndecidedCases,
  soundsFailed,
} from './undecided.js';

/** The message of a case goes into the record, so it is cut. The log has all of it. */
export const LONGEST_MESSAGE = 8000;
const LONGEST_EVENT = 64 * 1024;
const MOST_LOCATIONS = 100;

const CASE_START = 'event=TestStart&name=';
const CASE_END = 'event=TestEnd&passed=';
const REPORT = 'event=TestPartResult&';
const CASE_TIME_AT = `${CASE_END}1&elapsed_time=`.length;

export class Stream {
  readonly cases = noCases();
  readonly undecided: UndecidedCases;
  readonly failFast: FailFast;
  /** More than one under --gtest_repeat. */
  readonly iterations = { begun: 0, ended: 0 };
  started = 0;
  complete = false;
  private running?: CaseId;
  private startedInIteration = 0;
  private startedBeforeSuite = 0;
  private suiteName = '';
  private suite: SuiteState = { undecided: new Set(), hasKnownFailure: false };
  private messages?: CaseMessages;
  /** Messages from outside any case, held until the end of the suite or iteration shows whether they were failures. */
  private outside: { suite?: CaseMessages; program?: CaseMessages } = {};
  private failureOutside?: Pick<CaseMessages, 'text' | 'casesBefore'>;
  private failedSuite?: string;
  /** A cache of one entry, since a single fault can make every case send the same message. */
  private lastReport?: PartResult;
  private readonly splitter = new LineSplitter(LONGEST_EVENT, 'truncate');

  /** Without a slice, the cases get no positions. */
  constructor(
    private readonly slice: Slice | undefined,
    private readonly listener: CaseListener,
    output: Output,
    /** No script runs after the program, so the time until it exits counts as tear-down. */
    private readonly isDirect = false,
  ) {
    this.failFast = new FailFast(listener, (skip) => this.decide(skip));
    this.undecided = new UndecidedCases(output, (result) => this.finish(result));
  }

  /** The message of a global environment that skipped all the cases. */
  get skippedWhole(): string | undefined {
    const isSkip = this.complete && this.started === 0 && this.failureOutside === undefined;
    return isSkip ? this.outside.program?.text : undefined;
  }

  feed(text: string): void {
    for (const line of this.splitter.feed(text)) {
      if (line.startsWith(CASE_START)) this.startCase(line.slice(CASE_START.length));
      else if (line.startsWith(CASE_END)) this.endCase(line);
      else if (line.startsWith(REPORT)) this.addReport(line.slice(REPORT.length));
      else this.readRareEvent(line);
    }
  }

  /** Call it when the events have ended. `printsFailures` says that the output would have shown any failure. */
  settle(printsFailures: boolean): void {
    this.failFast.end();
    this.undecided.settleAll(printsFailures);
  }

  /** Where the process stopped. */
  describe(
    announced: number | undefined,
  ): Pick<
    FrameworkReport,
    'progress' | 'running' | 'suite' | 'failureOutsideCases' | 'casesBeforeFailure' | 'failedSuite'
  > {
    const unsettled = [this.outside.suite, this.complete ? undefined : this.outside.program];
    const failure = this.failureOutside ?? unsettled.find((messages) => messages?.soundsFailed);
    const running = this.running && { ...this.running, message: this.messages?.text };
    const inSetUp = this.started === this.startedBeforeSuite;
    const suite = running || this.suiteName === '' ? undefined : { name: this.suiteName, inSetUp };
    return {
      progress: this.progress(announced),
      running,
      suite,
      failureOutsideCases: failure?.text,
      casesBeforeFailure: failure?.casesBefore,
      failedSuite:
        failure && (this.failedSuite ?? (failure === this.outside.suite ? this.suiteName : undefined)),
    };
  }

  private progress(announced: number | undefined): FrameworkReport['progress'] {
    if (this.running) return 'in-case';
    if (this.failFast.cutOff) return 'between-cases';
    if (this.complete) return 'complete';
    if (this.started === 0) return 'before-first-case';
    const ranAll = this.iterations.ended === this.iterations.begun || this.startedInIteration === announced;
    return ranAll ? 'after-last-case' : 'between-cases';
  }

  private startCase(ownName: string): void {
    const position = this.slice && this.slice.index + this.startedInIteration * this.slice.total;
    // Unlike a template, this copies, so a name does not keep its whole chunk of events in memory.
    this.running = { name: [this.suiteName, ownName].join('.'), position };
    this.messages = undefined;
    this.started++;
    this.startedInIteration++;
    this.failFast.start(this.running);
  }

  private endCase(line: string): void {
    const { running, suite } = this;
    if (!running) return;
    this.running = undefined;
    this.listener.outsideCases?.(true);
    const { name, position } = running;
    const seconds = (parseInt(line.slice(CASE_TIME_AT), 10) || 0) / 1000;
    const first = this.started === 1 || undefined;
    if (line[CASE_END.length] === '1') {
      this.failFast.goOn();
      this.finish({ name, position, status: 'passed', seconds, first });
      return;
    }
    const messages = this.messages ?? noMessages(this.started);
    // If the suite's set-up skipped the case, the reason is in the suite's messages.
    const message = ((messages.isEmpty ? this.outside.suite : undefined) ?? messages).text || undefined;
    const entry = { name, position, seconds, first, message, messages, suite };
    if (!this.failFast.holds(entry)) this.decide(entry);
  }

  private decide(entry: Undecided): void {
    const { name, position, message, messages } = entry;
    if (!this.undecided.add(entry))
      this.listener.ended?.({ name, position }, messages.soundsFailed ? undefined : message);
  }

  private finish(result: CaseResult): void {
    countCase(this.cases, result.status);
    this.listener.finished(result);
  }

  private readRareEvent(line: string): void {
    const [, event, rest = ''] = /^event=(\w+)&?(.*)$/s.exec(line) ?? [];
    const passed = rest.startsWith('passed=1');
    if (event === 'TestCaseStart') {
      this.suiteName = rest.slice('name='.length);
      this.startedBeforeSuite = this.started;
      this.suite = { undecided: new Set(), hasKnownFailure: false };
    } else if (event === 'TestCaseEnd') this.endSuite(passed);
    else if (event === 'TestIterationStart') {
      this.iterations.begun++;
      this.startedInIteration = 0;
    } else if (event === 'TestIterationEnd') {
      this.iterations.ended++;
      this.failFast.end();
      const { program } = this.outside;
      // After a skip in the global set-up no case can fail, so in a failed iteration the message is a failure.
      if (!passed && program) this.failureOutside ??= program;
    } else if (event === 'TestProgramEnd') this.complete = true;
    if (event !== undefined) this.listener.outsideCases?.(!this.complete || this.isDirect);
  }

  private endSuite(passed: boolean): void {
    const messages = this.outside.suite;
    if (!passed && messages) {
      if (!this.failureOutside) this.failedSuite = this.suiteName;
      this.failureOutside ??= {
        ...messages,
        text: `in the set-up or tear-down of ${this.suiteName}: ${messages.text}`,
      };
      this.suite.hasKnownFailure = true;
    }
    this.outside.suite = undefined;
    this.suiteName = '';
    this.failFast.endSuite(this.suite, passed);
    this.undecided.endSuite(this.suite, passed);
  }

  private addReport(fields: string): void {
    if (fields !== this.lastReport?.fields) this.lastReport = parseReport(fields);
    const { words, location, isSuccess, isEmpty, isFailure } = this.lastReport;
    if (isSuccess) return;
    const fresh = noMessages(this.started);
    const messages: CaseMessages = this.running
      ? (this.messages ??= fresh)
      : (this.outside[this.suiteName === '' ? 'program' : 'suite'] ??= fresh);
    messages.isEmpty &&= isEmpty;
    messages.soundsFailed ||= isFailure;
    if (messages.locations.length < MOST_LOCATIONS) messages.locations.push(location);
    messages.text = truncate(messages.text === '' ? words : `${messages.text}\n${words}`, LONGEST_MESSAGE);
  }
}

/** What one assertion or skip said. */
interface PartResult {
  fields: string;
  words: string;
  location: string;
  /** SUCCEED() sends a report too. */
  isSuccess: boolean;
  isEmpty: boolean;
  /** Judged by the wording alone. */
  isFailure: boolean;
}

function parseReport(fields: string): PartResult {
  const [, file = '', line = '', encoded = ''] =
    /^file=([^&]*)&line=(-?\d+)&message=(.*)$/s.exec(fields) ?? [];
  const message = unescapeField(encoded);
  const location = file === '' ? '' : `${unescapeField(file)}:${line}`;
  return {
    fields,
    words: [location, message.trim()].filter(Boolean).join(': '),
    location: normalizeLocation(location),
    isSuccess: message.startsWith('Succeeded'),
    isEmpty: message === '',
    isFailure: soundsFailed(message),
  };
}

function noMessages(casesBefore: number): CaseMessages {
  return { casesBefore, text: '', locations: [], soundsFailed: false, isEmpty: true };
}

/** GoogleTest escapes only `%`, `=`, `&` and the newline. */
function unescapeField(field: string): string {
  return field.replace(/%(25|3D|26|0A)/g, (_, code: string) => String.fromCharCode(parseInt(code, 16)));
}
