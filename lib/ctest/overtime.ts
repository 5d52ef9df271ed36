// ctest kills a test the moment its time is up, and looking at a test any earlier would slow it down. So for a test
// that is to be looked at, ctest gets a later limit, and the real one is kept here.
import type { EndedProcess, Frozen } from '../linux/processes.js';
import { type ListedTest, valuesOf } from '../model/listedTest.js';
import type { CtestResult } from './outputParser.js';

/** Those of one test. The batch goes on. */
export interface TestProcesses {
  end: () => Promise<EndedProcess[]>;
  freeze: () => Frozen;
}

export interface LastLook {
  /** The most that it takes. */
  seconds: number;
  /** Gets the test's processes, which are stopped, and are killed afterwards. It must not throw. */
  take: (processes: readonly EndedProcess[]) => Promise<void>;
}

interface Limited {
  test: ListedTest;
  timeoutSeconds: number;
  lastLook?: LastLook;
}

/** ctest announces a test before it starts its clock. A test that ends within this margin is judged by that clock. */
const MARGIN_MS = 100;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export class Overtime {
  private readonly limits = new Map<ListedTest, Required<Limited>>();
  private readonly timers = new Map<ListedTest, NodeJS.Timeout>();
  private readonly endings = new Map<ListedTest, Promise<EndedProcess[]>>();

  constructor(tests: readonly Limited[]) {
    for (const { test, timeoutSeconds, lastLook } of tests) {
      // Only ctest knows when TIMEOUT_AFTER_MATCH restarts the clock, and only it sends the test's own signal.
      const isOurs = !test.afterMatch && valuesOf(test.definition, 'TIMEOUT_SIGNAL_NAME').length === 0;
      if (lastLook && isOurs && timeoutSeconds * 1000 + MARGIN_MS < LONGEST_TIMER_MS)
        this.limits.set(test, { test, timeoutSeconds, lastLook });
    }
  }

  /** What ctest has to allow beyond the test's limit. */
  extraSeconds(test: ListedTest): number {
    const limit = this.limits.get(test);
    return limit ? limit.lastLook.seconds + 1 : 0;
  }

  start(test: ListedTest, { freeze, end: endRest }: TestProcesses): void {
    const limit = this.limits.get(test);
    if (!limit) return;
    const end = async (frozen: Frozen): Promise<EndedProcess[]> => {
      await limit.lastLook.take(frozen.processes);
      frozen.kill();
      // What has left the tree may hold the output open, and ctest would wait for it.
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
