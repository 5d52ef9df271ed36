// Enforces the time-out of cases, set-ups and tear-downs, and takes stack traces when any time-out expires.
import { STACK_SECONDS } from '../../causes/stacks.js';
import type { StackCapture, TestProcesses } from '../../ctest/timeoutGuard.js';
import { parseCaseTimeout } from '../../discover/profile/caseKeys.js';
import type { Test } from '../../model/tests.js';
import type { WorkItem } from '../schedule/workItem.js';
import type { Services } from '../services.js';
import type { Timeout } from '../timeouts.js';
import type { CaseTracker } from './caseTracker.js';
import type { Ending, Evidence } from './judge.js';

/** The longest interval between two checks of the running case's time. */
const CASE_CHECK_MS = 250;

export class Clock {
  readonly caseLimit?: Timeout;
  hung?: Evidence['hung'];
  private timer?: NodeJS.Timeout;
  /** The time-out that had expired when the stack traces were taken. */
  private expired?: Timeout;
  private stacks?: Promise<string>;

  constructor(
    test: Test,
    private readonly item: WorkItem,
    private readonly tracker: CaseTracker,
    private readonly services: Services,
  ) {
    const { rules, name } = item.component;
    const asked = services.settings.caseTimeoutSeconds;
    const seconds = asked ?? parseCaseTimeout(rules);
    const source = asked === undefined ? `the caseTimeout of the profile ${name}` : '--case-timeout';
    if (seconds !== undefined && !test.willFail) this.caseLimit = { seconds, source };
  }

  /**
   * The hook that takes stack traces when this time-out expires. Undefined for a GPU check, or if none can be taken.
   */
  stackCapture(limit: Timeout): StackCapture | undefined {
    const { stacks } = this.services;
    const { env } = this.item.component;
    if (this.item.check || !stacks.canTake(env)) return undefined;
    const take: StackCapture['take'] = async (processes) => {
      clearInterval(this.timer);
      this.expired ??= limit;
      const frozenAt = performance.now();
      await (this.stacks ??= stacks.take(processes, env).finally(() => this.discountSince(frozenAt)));
    };
    return { seconds: STACK_SECONDS, take };
  }

  start(processes: TestProcesses, end: () => Promise<void>): void {
    const limit = this.caseLimit;
    if (!limit) return;
    const endIfHung = async (): Promise<void> => {
      const running = this.tracker.oldest();
      const since = running?.since ?? this.tracker.outsideSince;
      if (since === undefined || performance.now() - since < limit.seconds * 1000) return;
      clearInterval(this.timer);
      this.hung = { running, limit };
      const stackCapture = this.stackCapture(limit);
      const frozen = stackCapture && processes.freeze();
      if (frozen) await stackCapture.take(frozen.processes);
      const ending = end();
      frozen?.resume();
      await ending;
    };
    this.timer = setInterval(() => void endIfHung(), Math.min(CASE_CHECK_MS, (limit.seconds * 1000) / 4));
  }

  async stop(reported: Ending): Promise<{ ending: Ending; stacks: string }> {
    clearInterval(this.timer);
    const stacks = (await this.stacks) ?? '';
    if (!this.expired || reported.status !== 'interrupted') return { ending: reported, stacks };
    // The run was stopped while the stack traces were taken, but the test had timed out already.
    const { seconds, source } = this.expired;
    return {
      ending: { ...reported, status: 'timeout', cause: { kind: 'timeout', seconds, source } },
      stacks,
    };
  }

  /** The time for which the processes were frozen is not added to the running cases' durations. */
  private discountSince(frozenAt: number): void {
    const now = performance.now();
    for (const running of this.tracker.running.values())
      running.since = now - Math.max(0, frozenAt - running.since);
  }
}
