// Runs the test once, with its fixtures, under the loader's trace.
import { rmSync, writeFileSync } from 'node:fs';
import { basename, isAbsolute, join } from 'node:path';
import { memoize } from '../../base/collections.js';
import { runBatch } from '../../ctest/batch.js';
import type { CtestStatus } from '../../ctest/outputParser.js';
import { createProgram } from '../../frameworks/index.js';
import type { FrameworkReport } from '../../frameworks/program.js';
import { bindMountScript } from '../../linux/loaderMounts.js';
import { type LoadedFile, readTraces, traceVariables } from '../../linux/loaderTrace.js';
import { describeCause } from '../../model/cause.js';
import type { ListedTest } from '../../model/listedTest.js';
import { isFailure } from '../../model/status.js';
import { isJudgedByExitCode } from '../../model/tests.js';
import { type Supervisor, describeExit } from '../../process/supervisor.js';
import { endedEarly } from '../../run/execution/judge.js';
import { expectedOutputs, watchOutputs } from '../../run/execution/passChecks.js';
import { timeoutsFor } from '../../run/timeouts.js';
import type { Stack } from './stack.js';

export interface TrialOptions {
  timeoutSeconds?: number;
  getVariables?: (test: ListedTest) => Record<string, string>;
  /** Bind mounts: each file to hide, and the file to mount over it. */
  covers?: ReadonlyMap<string, string>;
}

export interface TrialExecution {
  /** Absent when ctest gave no result. */
  status?: CtestStatus;
  /** Absent when the execution says nothing about the test, as when it was skipped. */
  result?: 'pass' | 'fail';
  detail?: string;
  /** The end of what the test, or its failed fixture, printed. */
  output: string;
  /** What the test and its fixtures loaded, with absolute paths. */
  loads: LoadedFile[];
  /** The test, or its failed fixture, left a loader trace. */
  traced: boolean;
  /** The file names of the programs and libraries that requested a library in that trace. */
  requesters: string[];
}

const OUTPUT_BYTES = 2000;

export async function runTraced(
  stack: Stack,
  options: TrialOptions,
  supervisor: Supervisor,
): Promise<TrialExecution> {
  const { component, test, members, resourceSpecFile } = stack;
  const getTimeout = timeoutsFor(component, options.timeoutSeconds);
  const traceFolder = memoize<ListedTest, string>(() => supervisor.makeScratch('trace'));
  const context = { env: component.env, supervisor };
  // A trial needs only the counts of cases. Watching each case would change what the test loads.
  const listener = { started: () => undefined, finished: () => undefined };
  const counting = createProgram(test, {
    rules: { framework: 'none' },
    env: component.env,
    seed: 0,
    listSeconds: 0,
  });
  const watch = await counting.watch(undefined, listener, context);
  const tests = members.map((member) => {
    const selection = member === test ? component.narrowed.get(test) : undefined;
    const { variables, ...own } = component.getProgram(member).select(selection, context);
    return {
      ...own,
      test: member,
      timeoutSeconds: getTimeout(member).seconds,
      variables: { ...variables, ...options.getVariables?.(member), ...traceVariables(traceFolder(member)) },
    };
  });
  let { ctest } = component.target;
  if (options.covers) {
    const file = join(supervisor.makeScratch('covers'), 'ctest');
    writeFileSync(file, bindMountScript(ctest.file, options.covers), { mode: 0o700 });
    ctest = { ...ctest, file };
  }

  const unwritten = watchOutputs(expectedOutputs(test, component), test.workingDirectory);
  let unwrittenFiles: string[] = [];
  const outputs = new Map<ListedTest, Buffer>();
  const results = new Map<ListedTest, Pick<TrialExecution, 'status' | 'detail'>>();
  const end = await runBatch({ ...component.target, ctest, tests, resourceSpecFile }, supervisor, (event) => {
    if (event.kind === 'output') {
      if (event.test === test) watch.feed(event.bytes);
      const earlier = outputs.get(event.test) ?? Buffer.alloc(0);
      outputs.set(event.test, Buffer.concat([earlier, event.bytes]).subarray(-OUTPUT_BYTES));
    } else if (event.kind === 'result') {
      results.set(event.test, event);
      if (event.test === test) unwrittenFiles = unwritten();
    }
  });
  const frameworkReport = await watch.end();
  supervisor.signal.throwIfAborted();
  if (results.get(test)?.status === 'passed')
    results.set(test, checkPass(test, frameworkReport, unwrittenFiles));

  const { status, detail } = results.get(test) ?? { detail: end.errorOutput || `ctest ${describeExit(end)}` };
  const hasFailed = (member: ListedTest): boolean => {
    const own = results.get(member)?.status ?? 'not-run';
    return own !== 'not-run' && isFailure(own);
  };
  // A library that breaks the set-up has broken the test.
  const brokenSetup = members.find((member) => member.fixturesSetup.length > 0 && hasFailed(member));
  const decider = status === 'not-run' ? (brokenSetup ?? test) : test;
  const traces = new Map(members.map((member) => [member, readLoads(member, traceFolder(member))]));
  for (const member of members) rmSync(traceFolder(member), { recursive: true, force: true });
  return {
    status,
    detail,
    result: status === 'passed' ? 'pass' : hasFailed(decider) ? 'fail' : undefined,
    output: outputs.get(decider)?.toString() ?? '',
    loads: [...traces.values()].flat(),
    traced: (traces.get(decider)?.length ?? 0) > 0,
    requesters: (traces.get(decider) ?? []).flatMap(({ by }) => (by === undefined ? [] : [basename(by)])),
  };
}

function checkPass(
  test: ListedTest,
  frameworkReport: FrameworkReport,
  unwritten: readonly string[],
): Pick<TrialExecution, 'status' | 'detail'> {
  if (unwritten.length > 0) return { status: 'failed', detail: `it did not write ${unwritten.join(', ')}` };
  const { cases, framework = 'test' } = frameworkReport;
  if (endedEarly(frameworkReport) && isJudgedByExitCode(test))
    return { status: 'failed', detail: describeCause({ kind: 'ended-early', framework }) };
  const isEmpty = cases !== undefined && cases.ran === cases.skipped;
  return isEmpty ? { status: 'skipped', detail: `no ${framework} case ran` } : { status: 'passed' };
}

function readLoads({ workingDirectory }: ListedTest, folder: string): LoadedFile[] {
  return readTraces(folder).map(({ path, by }) => ({
    path: isAbsolute(path) ? path : `${workingDirectory}/${path}`,
    by,
  }));
}
