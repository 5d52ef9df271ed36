// Ends a case, set-up or tear-down that runs past its limit, and keeps the stacks of an execution whose time is up.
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
  /** The limit that the execution had passed when its stacks were taken. */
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

  /** Keeps the stacks of the execution's processes when this limit is up. Undefined if they cannot be had. */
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
    // A deadline that comes while the stacks are taken finds a test that has timed out already.
    const { seconds, source } = this.expired;
    return {
      ending: { ...reported, status: 'timeout', cause: { kind: 'timeout', seconds, source } },
      stacks,
    };
  }

  /** The time in which the processes were stopped does not count for the running cases. */
  private discountSince(frozenAt: number): void {
    const now = performance.now();
    for (const running of this.tracker.running.values())
      running.since = now - Math.max(0, frozenAt - running.since);
  }
}
