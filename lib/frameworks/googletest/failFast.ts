// Under --gtest_fail_fast, GoogleTest starts each case after a failure and skips it without a word. Those never ran.
// A script or the program's own `main` can set the flag, so every run is watched for that.
import type { CaseId } from '../../model/cases.js';
import type { CaseListener } from '../program.js';
import type { SuiteState, Undecided } from './undecided.js';

/** A case that has not ended after so long is really running. */
const START_MS = 250;

/** Holds back the wordless skips that follow a possible failure, until another case runs or the round ends. */
export class FailFast {
  /** How many cases it kept from running. */
  cutOff = 0;
  /** The suite of that failure. */
  private suiteOfFailure?: SuiteState;
  private held: Undecided[] = [];
  private pendingStart?: { id: CaseId; timer: NodeJS.Timeout };

  constructor(
    private readonly listener: CaseListener,
    private readonly release: (skip: Undecided) => void,
  ) {}

  start(id: CaseId): void {
    if (this.suiteOfFailure)
      this.pendingStart = { id, timer: setTimeout(() => this.goOn(), START_MS).unref() };
    else this.listener.started(id);
  }

  /** Takes each case that did not pass. False if it ran, whatever follows. */
  holds(entry: Undecided): boolean {
    const { isEmpty } = entry.messages;
    if (this.suiteOfFailure && isEmpty) {
      clearTimeout(this.pendingStart?.timer);
      this.pendingStart = undefined;
      this.held.push(entry);
      return true;
    }
    this.goOn();
    if (!isEmpty) this.suiteOfFailure = entry.suite;
    return false;
  }

  endSuite(suite: SuiteState, passed: boolean): void {
    if (!passed) this.suiteOfFailure ??= suite;
    else if (this.suiteOfFailure === suite) this.goOn();
  }

  /** At the end of a round, or of the events. */
  end(): void {
    if (this.suiteOfFailure?.passed === false && !this.pendingStart)
      this.cutOff += this.held.splice(0).length;
    this.goOn();
  }

  /** The run has not stopped, so the skips were the cases' own. */
  goOn(): void {
    if (!this.suiteOfFailure) return;
    this.suiteOfFailure = undefined;
    for (const skip of this.held.splice(0)) {
      this.listener.started({ name: skip.name, position: skip.position });
      this.release(skip);
    }
    clearTimeout(this.pendingStart?.timer);
    if (this.pendingStart) this.listener.started(this.pendingStart.id);
    this.pendingStart = undefined;
  }
}
