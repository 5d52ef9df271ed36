// Enforces a test's time-out in place of ctest, so that its stack traces can be taken first. ctest would kill the test
// at once, and taking them any earlier would slow it down. So ctest gets a later limit, and the real one is kept here.
import type { EndedProcess, FrozenProcesses } from '../linux/processes.js';
import { type ListedTest, propertyValues } from '../model/listedTest.js';
import type { CtestResult } from './outputParser.js';

/** Controls the processes of one test, while the rest of the batch goes on. */
export interface TestProcesses {
  end: () => Promise<EndedProcess[]>;
  freeze: () => FrozenProcesses;
}

export interface StackCapture {
  /** The time limit for taking the stack traces. */
  seconds: number;
  /** Called with the test's processes after SIGSTOP. They are killed afterwards. It must not throw. */
  take: (processes: readonly EndedProcess[]) => Promise<void>;
}

interface TimedTest {
  test: ListedTest;
  timeoutSeconds: number;
  stackCapture?: StackCapture;
}

/** ctest announces a test before it starts its clock. A test that ends within this margin is judged by that clock. */
const MARGIN_MS = 100;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export class TimeoutGuard {
  private readonly limits = new Map<ListedTest, Required<TimedTest>>();
  private readonly timers = new Map<ListedTest, NodeJS.Timeout>();
  private readonly endings = new Map<ListedTest, Promise<EndedProcess[]>>();

  constructor(tests: readonly TimedTest[]) {
    for (const { test, timeoutSeconds, stackCapture } of tests) {
      // Only ctest knows when TIMEOUT_AFTER_MATCH restarts the clock, and only it sends the test's own signal.
      const canEnforce =
        !test.afterMatch && propertyValues(test.definition, 'TIMEOUT_SIGNAL_NAME').length === 0;
      if (stackCapture && canEnforce && timeoutSeconds * 1000 + MARGIN_MS < LONGEST_TIMER_MS)
        this.limits.set(test, { test, timeoutSeconds, stackCapture });
    }
  }

  /** How much later ctest's time-out must be than the real one, to leave time for the stack traces. */
  extraSeconds(test: ListedTest): number {
    const limit = this.limits.get(test);
    return limit ? limit.stackCapture.seconds + 1 : 0;
  }

  start(test: ListedTest, { freeze, end: endRest }: TestProcesses): void {
    const limit = this.limits.get(test);
    if (!limit) return;
    const end = async (frozen: FrozenProcesses): Promise<EndedProcess[]> => {
      await limit.stackCapture.take(frozen.processes);
      frozen.kill();
      // A daemonised process may hold the output pipe open, and ctest would wait for it.
      return (await endRest()).filter(({ pid }) => !frozen.processes.some((own) => own.pid === pid));
    };
    const expire = (): void => {
      const frozen = freeze();
      if (frozen.processes.length) this.endings.set(test, end(frozen));
    };
    this.timers.set(test, setTimeout(expire, limit.timeoutSeconds * 1000 + MARGIN_MS));
  }

  /** Corrects ctest's result to what it would have been under the real limit. Returns the processes that had leaked. */
  async settle(result: CtestResult & { test: ListedTest }): Promise<EndedProcess[]> {
    const { test } = result;
    clearTimeout(this.timers.get(test));
    const seconds = this.limits.get(test)?.timeoutSeconds ?? Infinity;
    if (this.endings.has(test) || result.seconds > seconds)
      Object.assign(result, { status: 'timeout', seconds, detail: undefined });
    return (await this.endings.get(test)) ?? [];
  }

  async close(): Promise<void> {
    for (const timer of this.timers.values()) clearTimeout(timer);
    await Promise.all(this.endings.values());
  }
}
