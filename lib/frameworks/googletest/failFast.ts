// Under --gtest_fail_fast, GoogleTest starts each case after a failure and skips it without a word. Those never ran.
// A script or the program's own `main` can set the flag, so every run is watched for that.
import type { CaseId } from '../../model/cases.js';
import type { CaseListener } from '../program.js';
import type { SuiteRun, Undecided } from './undecided.js';

/** A case that has not ended after so long is really running. */
const START_MS = 250;

/** Holds back the wordless skips that follow a possible failure, until another case runs or the round ends. */
export class FailFast {
  /** How many cases it kept from running. */
  cutOff = 0;
  /** The suite of that failure. */
  private cause?: SuiteRun;
  private held: Undecided[] = [];
  private untold?: { id: CaseId; timer: NodeJS.Timeout };

  constructor(
    private readonly listener: CaseListener,
    private readonly release: (skip: Undecided) => void,
  ) {}

  start(id: CaseId): void {
    if (this.cause) this.untold = { id, timer: setTimeout(() => this.goOn(), START_MS).unref() };
    else this.listener.started(id);
  }

  /** Takes each case that did not pass. False if it ran, whatever follows. */
  holds(entry: Undecided): boolean {
    const { isWordless } = entry.reports;
    if (this.cause && isWordless) {
      clearTimeout(this.untold?.timer);
      this.untold = undefined;
      this.held.push(entry);
      return true;
    }
    this.goOn();
    if (!isWordless) this.cause = entry.suite;
    return false;
  }

  endSuite(suite: SuiteRun, passed: boolean): void {
    if (!passed) this.cause ??= suite;
    else if (this.cause === suite) this.goOn();
  }

  /** At the end of a round, or of the events. */
  end(): void {
    if (this.cause?.passed === false && !this.untold) this.cutOff += this.held.splice(0).length;
    this.goOn();
  }

  /** The run has not stopped, so the skips were the cases' own. */
  goOn(): void {
    if (!this.cause) return;
    this.cause = undefined;
    for (const skip of this.held.splice(0)) {
      this.listener.started({ name: skip.name, position: skip.position });
      this.release(skip);
    }
    clearTimeout(this.untold?.timer);
    if (this.untold) this.listener.started(this.untold.id);
    this.untold = undefined;
  }
}
