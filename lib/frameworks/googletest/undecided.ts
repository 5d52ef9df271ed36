// GoogleTest's events report a skipped case just like a failed one. This file tells them apart by the wording of the
// messages, the suite's result and the printed output.
import { addToGroup } from '../../base/collections.js';
import type { CaseResult } from '../../model/cases.js';
import type { Output } from './output.js';

/** The failed assertions or the skip that a case reported. */
export interface CaseMessages {
  text: string;
  /** How many cases had started before the first message. */
  casesBefore: number;
  locations: string[];
  /** A message is worded like a GoogleTest failure. This is no proof, since a skip can have any wording. */
  soundsFailed: boolean;
  isEmpty: boolean;
}

/** What is known about one run of a suite. */
export interface SuiteState {
  undecided: Set<Undecided>;
  /** Undefined until the suite ends. */
  passed?: boolean;
  /** A case, set-up or tear-down is known to have failed, which explains a failed suite. */
  hasKnownFailure: boolean;
}

export interface Undecided extends Omit<CaseResult, 'status'> {
  messages: CaseMessages;
  suite: SuiteState;
  /** The output has a FAILED line for this case. */
  isNamed?: boolean;
}

const FAILURE_WORDS =
  /^(Failed(\n|$)|Value of: |Expected( equality of these values)?:|The difference between |Death test: |(Unknown )?C\+\+ exception |Actual function call count |Mock function called |\s*Un(expected|interesting) mock function call)| evaluates to false, where\n/;
const UNDECIDED_NOTE = '\n(Nothing showed whether this was a failure or a skip, so it counts as a failure.)';

export function soundsFailed(message: string): boolean {
  return FAILURE_WORDS.test(message);
}

/** Holds each case that did not pass until two sources agree on its status, or until the output ends. */
export class UndecidedCases {
  /** Keyed by name and, if the messages sound failed, by location too: some printers name no case until the end. */
  private readonly byNameOrLocation = new Map<string, Undecided[]>();
  private readonly suites = new Set<SuiteState>();

  constructor(
    private readonly output: Output,
    private readonly settled: (result: CaseResult) => void,
  ) {}

  /** Returns false if the case's status cannot be decided yet. */
  add(entry: Undecided): boolean {
    const { locations, soundsFailed } = entry.messages;
    const { failedNames, failedAt, skippedAt } = this.output;
    const isKnownSkip = (location: string): boolean => skippedAt.has(location) && !failedAt.has(location);
    const isKnownFailure = (location: string): boolean => failedAt.has(location) && !skippedAt.has(location);
    if (entry.suite.passed) this.settle(entry, 'skipped');
    else if (soundsFailed && (locations.some(isKnownFailure) || failedNames.has(entry.name)))
      this.settle(entry, 'failed');
    else if (!soundsFailed && locations.length > 0 && locations.every(isKnownSkip))
      this.settle(entry, 'skipped');
    else {
      entry.isNamed = failedNames.has(entry.name);
      this.suites.add(entry.suite);
      entry.suite.undecided.add(entry);
      for (const nameOrLocation of [entry.name, ...(soundsFailed ? locations : [])])
        addToGroup(this.byNameOrLocation, nameOrLocation, entry);
      return false;
    }
    return true;
  }

  /** Call it when the output shows a failed case or a failed assertion. */
  printedAsFailed(nameOrLocation: string): void {
    if (this.byNameOrLocation.size === 0) return;
    for (const entry of this.byNameOrLocation.get(nameOrLocation) ?? []) {
      if (!entry.messages.soundsFailed) entry.isNamed = true;
      else if (entry.suite.undecided.has(entry)) this.settle(entry, 'failed');
    }
    this.byNameOrLocation.delete(nameOrLocation);
  }

  endSuite(suite: SuiteState, passed: boolean): void {
    suite.passed = passed;
    const isAlone = suite.undecided.size === 1 && !suite.hasKnownFailure;
    // In a passed suite all were skips. In a failed suite, the only candidate is the failure.
    if (passed || isAlone)
      for (const entry of suite.undecided) this.settle(entry, passed ? 'skipped' : 'failed');
    if (suite.undecided.size === 0) this.suites.delete(suite);
  }

  /** Call it when the output has ended. `printsFailures` says that the output would have shown any failure. */
  settleAll(printsFailures: boolean): void {
    const { failedAt, skippedAt } = this.output;
    for (const suite of this.suites) {
      for (const entry of suite.undecided) {
        const { locations, soundsFailed } = entry.messages;
        const isPrintedSkip = locations.length > 0 && locations.every((location) => skippedAt.has(location));
        const isPrintedFailure = locations.some(
          (location) => failedAt.has(location) && (soundsFailed || !skippedAt.has(location)),
        );
        if (isPrintedFailure || entry.isNamed || (soundsFailed && !isPrintedSkip && !this.listedAll))
          this.settle(entry, 'failed');
      }
      const isExplained = suite.passed !== false || suite.hasKnownFailure;
      for (const entry of suite.undecided) {
        if (printsFailures && isExplained) this.settle(entry, 'skipped');
        else
          this.settle({ ...entry, message: `${entry.message ?? ''}${UNDECIDED_NOTE}`.trimStart() }, 'failed');
      }
    }
    this.suites.clear();
  }

  /** The closing counts were printed, and the output names as many failed cases as they count. */
  private get listedAll(): boolean {
    const { counter, failedNames, listedFailures } = this.output;
    const failed = counter.cases?.failed ?? 0;
    return failed > 0 && counter.openRuns === 0 && (failedNames.size ?? listedFailures) === failed;
  }

  private settle(entry: Undecided, status: 'failed' | 'skipped'): void {
    const { name, position, seconds, message, first, suite } = entry;
    suite.undecided.delete(entry);
    this.byNameOrLocation.delete(name);
    if (status === 'failed') suite.hasKnownFailure = true;
    this.settled({ name, position, status, seconds, message, first });
  }
}
