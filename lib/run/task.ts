// Runs one task as one batch, and records what happens. It decides nothing.
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { getStopReason, untilStopped } from '../base/stop.js';
import {
  type BatchEnd,
  type BatchEvent,
  type BatchTest,
  isJudgedByPattern,
  runBatch,
} from '../ctest/batch.js';
import { reportsFailedHook } from '../ctest/stderr.js';
import { applyChanges } from '../environment/changes.js';
import type { EndedProcess } from '../linux/processes.js';
import type { Cause } from '../model/cause.js';
import type { ListedTest } from '../model/listedTest.js';
import type { Test } from '../model/tests.js';
import type { Estimate } from '../plan/timings.js';
import { describeExit } from '../process/supervisor.js';
import { count } from '../text/phrases.js';
import { quoteOutput } from '../text/printable.js';
import { shellCommand } from '../text/shell.js';
import { LiveExecution } from './execution/execution.js';
import { determineCause } from './execution/cause.js';
import { createExitEvent, collectCaseFeedback } from './execution/afterBatch.js';
import type { Ending } from './execution/judge.js';
import { expectedOutputs, findMatch } from './execution/passChecks.js';
import type { Lane } from './lanes.js';
import { runsAlone } from './schedule/formWorkItems.js';
import { type WorkItem, type Result, type Task, type TaskResult, indexByTest } from './schedule/workItem.js';
import type { Services } from './services.js';
import { type Timeout, timeoutsFor } from './timeouts.js';

interface TaskOptions {
  lane: Lane;
  parallel: number;
  resourceSpec: () => Promise<string | undefined>;
  estimateCost?: Estimate;
  onFailure: (item: WorkItem, test: Test, caseName?: string) => void;
}

/** Slurm or CI signals all processes of a job at once. When a child is killed, wait this long for our own signal. */
const SIGNAL_WAIT_MS = 500;
const CHECK_LIMIT = 'the check of a GPU';
const OUTSIDE_SIGNALS = /terminated|killed|interrupt|SIG(TERM|HUP|INT|KILL)/i;

export class RunningTask {
  /** The executions that have started and not ended. */
  private readonly running = new Set<LiveExecution>();
  private readonly executions = new Map<ListedTest, LiveExecution>();
  private readonly results = new Map<LiveExecution, Result>();
  private readonly halting = new AbortController();
  private readonly getTimeout: (test: Test) => Timeout;

  constructor(
    private readonly task: Task,
    private readonly options: TaskOptions,
    private readonly services: Services,
  ) {
    const { component, check } = task.items[0];
    const usual = timeoutsFor(component, services.settings.timeoutSeconds);
    const seconds = check?.timeoutSeconds ?? Infinity;
    this.getTimeout = (test) =>
      test === check?.test && seconds < usual(test).seconds
        ? { seconds, source: CHECK_LIMIT, strict: true }
        : usual(test);

    for (const [test, item] of indexByTest(task.items)) {
      const onFailure = (caseName?: string): void => options.onFailure(item, test, caseName);
      this.executions.set(test, new LiveExecution(test, item, task.number, services, onFailure));
    }
  }

  /** Interrupts the batch without stopping the run. A GPU check is not interrupted. */
  halt(): void {
    if (!this.task.items[0].check) this.halting.abort();
  }

  private get isStopped(): boolean {
    return this.halting.signal.aborted || this.services.supervisor.signal.aborted;
  }

  /** Every test that starts gets a result, also when ctest dies, the run is stopped or this throws. */
  async run(): Promise<TaskResult> {
    const { supervisor, recorder } = this.services;
    const component = this.task.items[0].component.name;
    let end: BatchEnd;
    try {
      end = await this.runCtest();
      if (!this.isStopped) await this.awaitSignal(end.signal);
      if (!this.isStopped)
        await this.finishRunning('crashed', { kind: 'ctest-died', how: describeExit(end) });
      if (end.exitCodes) await this.checkExitCodes(end.exitCodes);
      // Processes that outlive a stopped or killed ctest are not leaks.
      if (!this.isStopped && !end.signal) this.reportLeak(end.leaked);
    } finally {
      const message = getStopReason(supervisor.signal)?.message ?? 'the run ended on an error';
      const isHalt = this.halting.signal.aborted && !supervisor.signal.aborted;
      await this.finishRunning('interrupted', isHalt ? { kind: 'halted' } : { kind: 'stopped', message });
      for (const execution of this.executions.values()) if (!execution.started) await execution.discard();
    }
    if (reportsFailedHook(end.errorOutput)) {
      const message = `the payload's CTEST_CUSTOM_POST_TEST failed:\n${quoteOutput(end.errorOutput)}`;
      recorder.emit({
        type: 'batch-abandoned',
        batch: this.task.number,
        component,
        message,
        failedHook: true,
      });
    }
    // A halt counts only if it killed ctest, which may have exited already.
    const halted = this.halting.signal.aborted && end.signal !== undefined;
    for (const [{ ended }, result] of this.results) {
      const mayResume = !supervisor.signal.aborted && !(halted && result.status === 'interrupted');
      result.cases = ended && (await collectCaseFeedback(ended, mayResume, this.services));
    }
    return {
      results: [...this.results.values()],
      killed: end.signal !== undefined,
      halted,
      ending: describeExit(end),
      errorOutput: end.errorOutput,
    };
  }

  private async runCtest(): Promise<BatchEnd> {
    const { lane, parallel, resourceSpec, estimateCost } = this.options;
    const { component } = this.task.items[0];
    const env = applyChanges(component.env, lane.changes);
    const tests: BatchTest[] = [];
    for (const execution of this.executions.values()) {
      const { test } = execution;
      const { command, workingDirectory, variables } = await execution.prepare(env, lane.cores);
      const { seconds: timeoutSeconds, strict: strictTimeout } = this.getTimeout(test);
      const alone = parallel > 1 && runsAlone(test, component);
      const [cost, stackCapture] = [
        estimateCost?.(test),
        execution.clock.stackCapture(this.getTimeout(test)),
      ];
      // A fixture or dependency may write the same output file, so its state is noted again just before the test.
      const gated = this.executions.size > 1 && expectedOutputs(test, component).length > 0;
      tests.push({
        test,
        command,
        workingDirectory,
        variables,
        timeoutSeconds,
        strictTimeout,
        cost,
        alone,
        stackCapture,
        gated,
      });
    }
    const batch = {
      ...component.target,
      env,
      tests,
      // Only a serial batch ensures that no other test writes the files between that moment and the test.
      parallel: tests.some(({ gated }) => gated) ? 1 : parallel,
      resourceSpecFile: await resourceSpec(),
      stopOnFailure: this.task.stopOnFailure,
      signal: this.halting.signal,
    };
    return runBatch(batch, this.services.supervisor, (event) => this.listen(event));
  }

  private listen(event: BatchEvent): Promise<void> | undefined {
    if (event.kind === 'launch') {
      this.recordBatchStart(event);
      return undefined;
    }
    const execution = this.executions.get(event.test);
    if (!execution) return undefined;
    switch (event.kind) {
      case 'leak':
        this.reportLeak(event.processes, event.test.name);
        return undefined;
      case 'imminent':
        execution.noteOutputs();
        return undefined;
      case 'start':
        execution.start(this.options.lane, event.processes, this.getTimeout(execution.test).seconds);
        this.running.add(execution);
        return undefined;
      case 'result':
        return this.conclude(execution, event);
      case 'output': {
        execution.feed(event.bytes);
        const drained = this.services.drained();
        return drained && untilStopped(drained, this.services.supervisor.signal);
      }
    }
  }

  private recordBatchStart({ command, cwd }: Extract<BatchEvent, { kind: 'launch' }>): void {
    const { number: batch, lane, items } = this.task;
    const { name: component, payload } = items[0].component;
    this.services.recorder.emit({ type: 'batch-started', batch, component, lane, command });
    this.services.log[this.services.settings.verbose ? 'info' : 'debug'](
      { component, cwd },
      `running ${count(this.executions.size, 'test')} of ${payload}: ${shellCommand(command)}`,
    );
  }

  private async conclude(
    execution: LiveExecution,
    event: Extract<BatchEvent, { kind: 'result' }>,
  ): Promise<void> {
    const { status, seconds, detail } = event;
    if (status === 'crashed' && !execution.wasEnded) await this.awaitSignal(detail);
    const cause = determineCause(execution.test, event, this.getTimeout(execution.test));
    // A GPU check's time-out is our own estimate, so exceeding it does not fail the test.
    const isCutOff = cause?.kind === 'timeout' && cause.source === CHECK_LIMIT;
    await this.finish(execution, { status: isCutOff ? 'interrupted' : status, seconds, cause });
  }

  private async finish(execution: LiveExecution, ending: Ending): Promise<void> {
    this.running.delete(execution);
    this.results.set(execution, await execution.finish(ending, isJudgedByPattern(execution.test)));
  }

  private async finishRunning(status: Ending['status'], cause: Cause): Promise<void> {
    for (const execution of [...this.running]) {
      const seconds = (performance.now() - (execution.started?.at ?? 0)) / 1000;
      await this.finish(execution, { status, seconds, cause });
    }
  }

  /** Records the exit codes of failures, and those that a pattern hid. ctest reports them only when the batch ends. */
  private async checkExitCodes(exitCodes: ReadonlyMap<ListedTest, number>): Promise<void> {
    const { recorder, logs, supervisor } = this.services;
    let hasUnchecked = false;
    for (const [execution, { test, status }] of this.results) {
      const exitCode = exitCodes.get(test);
      const passedByPattern = status === 'passed' && isJudgedByPattern(test);
      hasUnchecked ||= passedByPattern;
      const { started, ended } = execution;
      if (!started || !ended || execution.wasEnded) continue;
      if (status === 'failed' && (exitCode ?? ended.judgement.overruled))
        recorder.emit(createExitEvent(ended, exitCode ?? 0));
      if (exitCode === undefined) continue;
      const isSkipCode = exitCode === test.skipCode || exitCode === ended.evidence.frameworkReport.skipCode;
      if (!passedByPattern && (status !== 'skipped' || isSkipCode)) continue;
      // Searching a log blocks the event loop, so let signal handlers run between two searches.
      await nextTurn();
      const { log } = started;
      const patterns = passedByPattern ? test.passPatterns : test.skipPatterns;
      const match = supervisor.signal.aborted ? {} : findMatch(log.path, patterns);
      recorder.emit({
        type: 'test-suspected',
        ...execution.id,
        exitCode,
        ...match,
        output: logs.excerpt(log),
      });
    }
    if (hasUnchecked) recorder.emit({ type: 'batch-checked', batch: this.task.number });
  }

  private reportLeak(processes: EndedProcess[], name?: string): void {
    const component = this.task.items[0].component.name;
    if (processes.length > 0)
      this.services.recorder.emit({ type: 'processes-ended', processes, component, name });
  }

  private async awaitSignal(words: string | undefined): Promise<void> {
    const { signal } = this.services.supervisor;
    if (OUTSIDE_SIGNALS.test(words ?? ''))
      await sleep(SIGNAL_WAIT_MS, undefined, { signal }).catch(() => undefined);
  }
}
