// Runs one batch, and turns what ctest reports into logs and events.
import { join } from 'node:path';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { isFile } from '../base/files.js';
import { stopOf, untilStopped } from '../base/stop.js';
import { type BatchEnd, type BatchEvent, judgedByPattern, runBatch } from '../ctest/batch.js';
import { CaseCounter } from '../frameworks/googletest/counts.js';
import type { EndedProcess } from '../linux/processes.js';
import type { ListedTest } from '../model/listedTest.js';
import { type Status, isFailure } from '../model/status.js';
import { type Slice, type Test, idOf } from '../model/tests.js';
import type { Context } from '../process/context.js';
import { describeExit } from '../process/supervisor.js';
import type { Execution } from '../record/runRecord.js';
import { count } from '../text/phrases.js';
import { truncate } from '../text/printable.js';
import { shellCommand } from '../text/shell.js';
import { type BatchOrder, describeBatch } from './batchOrder.js';
import { explainFailure, explainTimeout, findDoubt, findFlaw } from './causes.js';
import type { Logs, TestLog } from './output/logs.js';
import type { Recorder } from './output/recorder.js';
import { expectedOutputs, findMatch, watchOutputs } from './passChecks.js';

/** What all batches of a run share. */
export interface Bookkeeping extends Context {
  recorder: Recorder;
  logs: Logs;
  /** Resolves when the console can take more output. */
  drained: () => Promise<unknown> | undefined;
}

interface Started {
  test: Test;
  execution: Execution;
  log: TestLog;
  counter: CaseCounter;
}

/** A scheduler signals every process of a job at once. A death by signal waits this long for ours to arrive. */
const SIGNAL_WAIT_MS = 500;
const OUTSIDE_SIGNALS = /terminated|killed|interrupt|SIG(TERM|HUP|INT|KILL)/i;

export class RecordedBatch {
  private readonly running = new Map<ListedTest, Started>();
  private readonly passed = new Map<ListedTest, Started>();
  private readonly unwrittenOutputs = new Map<Test, () => string[]>();
  private statusFolder?: string;

  constructor(
    private readonly order: BatchOrder,
    private readonly books: Bookkeeping,
  ) {}

  /** Every test that starts gets a result, also when ctest dies, the run is stopped or this throws. */
  async run(): Promise<BatchEnd> {
    const { supervisor } = this.books;
    try {
      for (const test of this.order.tests) this.watch(test);
      const batch = describeBatch(this.order, (test) => this.statusFile(test));
      const end = await runBatch(batch, supervisor, (event) => this.listen(event));
      await this.awaitSignal(end.signal);
      if (!supervisor.signal.aborted)
        this.finishRunning('crashed', `ctest ${describeExit(end)} while this test ran`);
      if (end.hiddenExitCodes && this.passed.size > 0) await this.checkPasses(end.hiddenExitCodes);
      // What a stop cut short has not leaked.
      if (!supervisor.signal.aborted && !end.signal) this.reportLeak(end.leaked);
      return end;
    } finally {
      this.finishRunning('interrupted', stopOf(supervisor.signal)?.message ?? 'the run ended on an error');
    }
  }

  private watch(test: Test): void {
    const outputs = expectedOutputs(test, this.order.component);
    if (outputs.length > 0) this.unwrittenOutputs.set(test, watchOutputs(outputs, test.workingDirectory));
  }

  private listen(event: BatchEvent): Promise<void> | undefined {
    const { recorder, log, supervisor } = this.books;
    const { number: batch, component, lane } = this.order;
    if (event.kind === 'launch') {
      recorder.emit({
        type: 'batch-started',
        batch,
        component: component.name,
        lane: lane.number,
        command: event.command,
      });
      // With lanes there are many batches, which differ only in their scratch folder.
      log[lane.number > 0 && batch > 1 ? 'debug' : 'info'](
        { component: component.name, cwd: event.cwd },
        `running ${count(this.order.tests.length, 'test')} of ${component.payload}: ${shellCommand(event.command)}`,
      );
      return undefined;
    }
    if (event.kind === 'leak') this.reportLeak(event.processes, event.test.name);
    else if (event.kind === 'imminent') this.watch(event.test as Test);
    else if (event.kind === 'start') this.start(event.test as Test);
    const started = this.running.get(event.test);
    if (started && event.kind === 'result') return this.conclude(started, event);
    if (!started || event.kind !== 'output') return undefined;
    started.log.append(event.bytes);
    started.counter.feed(event.bytes);
    recorder.output(started.execution, event.bytes);
    const drained = this.books.drained();
    return drained && untilStopped(drained, supervisor.signal);
  }

  private start(test: Test): void {
    const { attempt, lane } = this.order;
    const log = this.books.logs.create(test, this.order.sliceOf(test));
    const fields = { ...this.identify(test), attempt, lane: lane.number, gpus: lane.gpus, log: log.relative };
    const execution = this.books.recorder.emit({ type: 'test-started', ...fields }) as Execution;
    this.running.set(test, { test, execution, log, counter: new CaseCounter() });
  }

  private async conclude(
    started: Started,
    { status, seconds, detail }: Extract<BatchEvent, { kind: 'result' }>,
  ): Promise<void> {
    const { test, counter } = started;
    if (status === 'crashed') await this.awaitSignal(detail);
    const stop = stopOf(this.books.supervisor.signal);
    const flaw = status === 'passed' ? findFlaw(test, counter, this.unwrittenOutputs.get(test)) : undefined;
    if (stop?.reason === 'signal' && (isFailure(status) || flaw !== undefined))
      this.finish(started, 'interrupted', seconds, stop.message);
    else if (flaw !== undefined) this.finish(started, 'failed', seconds, flaw);
    else if (status === 'timeout')
      this.finish(started, status, seconds, explainTimeout(test, this.order.timeoutOf(test), seconds));
    else
      this.finish(
        started,
        status,
        seconds,
        detail ?? (status === 'failed' ? explainFailure(test, counter) : undefined),
      );
  }

  private finish(started: Started, status: Status, seconds: number, cause: string | undefined): void {
    const { test, log, counter } = started;
    this.running.delete(test);
    log.close();
    const unchecked = status === 'passed' && judgedByPattern(test);
    if (unchecked) this.passed.set(test, started);
    const isSliced = (this.order.sliceOf(test)?.total ?? 1) > 1;
    const ignoredSlice = isSliced && status === 'passed' && !isFile(this.statusFile(test));
    const suspicion = status === 'passed' ? findDoubt(test, counter) : undefined;
    this.books.recorder.emit({
      type: 'test-finished',
      ...this.identify(test),
      status,
      seconds,
      cause: cause && truncate(cause, 2000),
      suspicion,
      output: status === 'passed' && !suspicion ? undefined : this.books.logs.excerpt(log),
      cases: counter.cases,
      ignoredSlice: ignoredSlice || undefined,
      unchecked: unchecked || undefined,
    });
    if (ignoredSlice)
      this.books.log.warn(`${test.name} ignores GTEST_SHARD_INDEX, so every slice runs it whole`);
    this.order.onResult(test, status);
  }

  private finishRunning(status: Status, cause: string): void {
    for (const started of [...this.running.values()]) {
      this.finish(started, status, (Date.now() - started.execution.startedAt) / 1000, cause);
    }
  }

  private async checkPasses(exitCodes: ReadonlyMap<ListedTest, number>): Promise<void> {
    const { recorder, logs, supervisor } = this.books;
    for (const { test, log } of this.passed.values()) {
      const exitCode = exitCodes.get(test);
      if (exitCode === undefined) continue;
      // Searching a log blocks, and a signal must get its turn in between.
      await nextTurn();
      const match = supervisor.signal.aborted ? {} : findMatch(log.path, test.passPatterns);
      recorder.emit({
        type: 'test-suspected',
        ...this.identify(test),
        exitCode,
        ...match,
        output: logs.excerpt(log),
      });
    }
    recorder.emit({ type: 'batch-checked', batch: this.order.number });
  }

  private reportLeak(processes: EndedProcess[], name?: string): void {
    if (processes.length === 0) return;
    this.books.recorder.emit({
      type: 'processes-ended',
      processes,
      component: this.order.component.name,
      name,
    });
  }

  private async awaitSignal(cause: string | undefined): Promise<void> {
    const { signal } = this.books.supervisor;
    if (OUTSIDE_SIGNALS.test(cause ?? ''))
      await sleep(SIGNAL_WAIT_MS, undefined, { signal }).catch(() => undefined);
  }

  private identify(test: Test): ReturnType<typeof idOf> & { slice?: Slice; batch: number } {
    return { ...idOf(test), slice: this.order.sliceOf(test), batch: this.order.number };
  }

  /** Namesakes get one overlay between them, and so one file. */
  private statusFile(test: Test): string {
    this.statusFolder ??= this.books.supervisor.makeScratch('slices');
    return join(this.statusFolder, String(this.order.component.relations.named(test.name)[0]?.index));
  }
}
