// Under --gtest_fail_fast, GoogleTest reports each case after a failure as started and skipped, with no message,
// although it never ran. A script or the program's own `main` can set the flag, so every execution is checked for it.
import type { CaseId } from '../../model/cases.js';
import type { CaseListener } from '../program.js';
import type { SuiteState, Undecided } from './undecided.js';

/** A case that has not ended after this long is really running, since a cut-off case ends at once. */
const START_MS = 250;

/** After a possible failure, holds back skips with no message until a case really runs or the iteration ends. */
export class FailFast {
  /** How many cases --gtest_fail_fast kept from running. */
  cutOff = 0;
  /** The suite of the possible failure. Skips are held back while this is set. */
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

  /** Call it for each case that did not pass. Returns true if the case is held back, and false if it certainly ran. */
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

  /** Call it at the end of an iteration, or of the events. */
  end(): void {
    if (this.suiteOfFailure?.passed === false && !this.pendingStart)
      this.cutOff += this.held.splice(0).length;
    this.goOn();
  }

  /** The program is still running cases, so the held skips were real: release them. */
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
