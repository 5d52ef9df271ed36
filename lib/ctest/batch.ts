// Runs one ctest process on an exact set of tests.
import { writeFileSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { EndedProcess } from '../linux/processes.js';
import type { ListedTest } from '../model/listedTest.js';
import type { Exit, Supervisor } from '../process/supervisor.js';
import { flagWords } from '../text/shell.js';
import { BatchFiles, type EntryOptions, reportsSkipsAsFailures } from './batchFiles.js';
import { CtestStderr } from './stderr.js';
import { readExitValues } from './exitValues.js';
import type { LoadedTarget } from './listing.js';
import { type CtestResult, OutputParser } from './outputParser.js';
import { type StackCapture, TimeoutGuard, type TestProcesses } from './timeoutGuard.js';
import { targetArguments } from './target.js';

export interface BatchTest extends EntryOptions {
  /** Takes stack traces when the test times out. */
  stackCapture?: StackCapture;
}

interface Batch extends LoadedTarget {
  /** Every test that is to run, fixtures included. */
  tests: readonly BatchTest[];
  parallel?: number;
  resourceSpecFile?: string;
  /** ctest starts no further test after one has failed. */
  stopOnFailure?: boolean;
  /** Aborts this batch alone, in the way that the supervisor's signal aborts all. */
  signal?: AbortSignal;
}

export type BatchEvent =
  | { kind: 'launch'; command: string[]; cwd: string }
  /** For a gated test: its dependencies have run, and it will not start until the listener returns. */
  | { kind: 'imminent'; test: ListedTest }
  | { kind: 'start'; test: ListedTest; processes: TestProcesses }
  /** The bytes are valid only until the listener returns. */
  | { kind: 'output'; test: ListedTest; bytes: Buffer }
  | ({ kind: 'result'; test: ListedTest } & CtestResult)
  /** The processes that a timed-out test left running. */
  | { kind: 'leak'; test: ListedTest; processes: EndedProcess[] };

export interface BatchEnd extends Exit {
  /** What ctest wrote to stderr, other than about single tests. */
  errorOutput: string;
  /** The tests' non-zero exit codes, even where a regex decided the status. Absent if ctest did not finish Test.xml. */
  exitCodes?: Map<ListedTest, number>;
}

/** ctest's stdout is not read while the listener runs. That back-pressure keeps output from piling up in memory. */
type BatchListener = (event: BatchEvent) => Promise<void> | void;

export function isJudgedByPattern(test: ListedTest): boolean {
  return test.passPatterns.length > 0 && !test.willFail;
}

export async function runBatch(
  batch: Batch,
  supervisor: Supervisor,
  listen: BatchListener,
): Promise<BatchEnd> {
  const timeoutGuard = new TimeoutGuard(batch.tests);
  const tests = batch.tests.map((one) => ({
    ...one,
    timeoutSeconds: one.timeoutSeconds + timeoutGuard.extraSeconds(one.test),
  }));
  const files = new BatchFiles(supervisor.makeScratch('ctest'), batch, tests, supervisor.entryVariable);
  const cwd = files.folder;
  const args = [
    '-V',
    ...flagWords('--parallel', (batch.parallel ?? 1) > 1 ? batch.parallel : undefined),
    ...flagWords('--resource-spec-file', batch.resourceSpecFile),
    ...targetArguments(batch),
    ...(batch.stopOnFailure ? ['--stop-on-failure'] : []),
    // Only dashboard mode records the tests' exit codes.
    ...['-T', 'Test', '--interactive-debug-mode', '1', '--no-compress-output'],
  ];
  await listen({ kind: 'launch', command: [batch.ctest.file, ...args], cwd });

  const child = supervisor.start({ file: batch.ctest.file, args, env: batch.env, cwd }, batch.signal);
  const stderr = new CtestStderr(child.stderr);
  const parser = new OutputParser(files.entries);
  /** In the order of ctest's results, with undefined for a gate. */
  const finished: (ListedTest | undefined)[] = [];
  let needsExitCodes = false;
  try {
    for await (const chunk of child.stdout as AsyncIterable<Buffer>) {
      for (const event of parser.feed(chunk)) {
        const { name, test, gateFile } = event.entry;
        if (event.kind === 'result') finished.push(gateFile === undefined ? test : undefined);
        if (gateFile !== undefined) {
          if (event.kind !== 'start') continue;
          await listen({ kind: 'imminent', test });
          writeFileSync(gateFile, '');
        } else if (event.kind === 'start') {
          const processes = { end: () => child.endTest(name), freeze: () => child.freezeTest(name) };
          timeoutGuard.start(test, processes);
          await listen({ kind: 'start', test, processes });
        } else if (event.kind === 'output') await listen({ kind: 'output', test, bytes: event.bytes });
        else {
          const result = { kind: 'result' as const, test, ...restoreSkip(test, event.result) };
          const leaked = await timeoutGuard.settle(result);
          needsExitCodes ||= result.status !== 'passed' || isJudgedByPattern(test);
          if (result.status === 'not-run') {
            const refusal = await explainRefusal(result.detail, stderr);
            result.detail = refusal && files.restoreNames(refusal);
          }
          await listen(result);
          if (result.status !== 'timeout') continue;
          // ctest kills a test's process tree, but misses daemonised processes, which would keep hold of the GPU.
          const processes = [...leaked, ...(await child.endTest(name))];
          if (processes.length > 0) await listen({ kind: 'leak', test, processes });
        }
      }
    }
  } catch (error) {
    child.kill();
    await child.exit;
    throw error;
  } finally {
    await timeoutGuard.close();
  }
  const exit = await child.exit;
  const exitValues = needsExitCodes ? readExitValues(cwd, finished) : [];
  return {
    ...exit,
    errorOutput: files.restoreNames(await stderr.rest()),
    exitCodes: exitValues && new Map(exitValues),
  };
}

/** Undoes `reportsSkipsAsFailures`: a failure by one of the test's skip patterns becomes a skip again. */
function restoreSkip(test: ListedTest, result: CtestResult): CtestResult {
  const isSkip =
    result.status === 'failed' &&
    reportsSkipsAsFailures(test) &&
    test.skipPatterns.some(
      (pattern) => result.detail === `Error regular expression found in output. Regex=[${pattern}]`,
    );
  return isSkip ? { status: 'skipped', seconds: result.seconds } : result;
}

async function explainRefusal(detail: string | undefined, stderr: CtestStderr): Promise<string | undefined> {
  if (detail?.startsWith('Failed test dependencies:')) return detail.replace(/^[^:]*/, 'its fixture failed');
  if (detail?.startsWith('TIMEOUT_SIGNAL_')) return detail;
  // ctest wrote the reason to stderr before the result to stdout. Two turns of the event loop let us read it.
  await nextTurn();
  await nextTurn();
  return stderr.nextRefusal() ?? detail;
}
