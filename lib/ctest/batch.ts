// Runs one ctest process on an exact set of tests.
import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { SetupError } from '../base/errors.js';
import type { Environment } from '../base/inputs.js';
import type { EndedProcess } from '../linux/processes.js';
import type { ListedTest } from '../model/listedTest.js';
import type { Exit, Supervisor } from '../process/supervisor.js';
import { flagWords } from '../text/shell.js';
import { Complaints } from './complaints.js';
import { DerivedEntries } from './derived.js';
import { readExitValues } from './exitValues.js';
import { Gates } from './gates.js';
import { type CtestEvent, OutputParser, paddingFor } from './outputParser.js';
import { type LastLook, Overtime, type TestProcesses } from './overtime.js';
import { type Overlay, type Target, makeEntryFolder, targetArguments, writeEntryFile } from './scratch.js';

export interface BatchTest {
  test: ListedTest;
  timeoutSeconds: number;
  /** Variables for this test alone. They win over the payload's, and undefined unsets one. */
  variables?: Environment;
  /** Replaces the payload's command. */
  command?: readonly string[];
  /** With `parallel`, ctest starts the costliest tests first. */
  cost?: number;
  /** With `parallel`, nothing runs beside it. */
  alone?: boolean;
  /** The limit also replaces that of `TIMEOUT_AFTER_MATCH`. */
  strictTimeout?: boolean;
  /** For when its time is up. */
  lastLook?: LastLook;
}

export interface Batch extends Target {
  /** Every test that is to run, fixtures included. */
  tests: readonly BatchTest[];
  parallel?: number;
  resourceSpecFile?: string;
  /** The number of the payload's last test. Entries of our own come after it. */
  lastIndex: number;
  /** Tests that get an `imminent` event. */
  announced?: readonly ListedTest[];
  /** ctest starts no further test after one has failed. */
  stopOnFailure?: boolean;
}

export type BatchEvent =
  | { kind: 'launch'; command: string[]; cwd: string }
  /** What the test depends on has run, and it will not start before this is heard. */
  | { kind: 'imminent'; test: ListedTest }
  | { kind: 'start'; test: ListedTest; processes: TestProcesses }
  | Exclude<CtestEvent, { kind: 'renumbered' | 'start' }>
  /** What a test that timed out left running. */
  | { kind: 'leak'; test: ListedTest; processes: EndedProcess[] };

export interface BatchEnd extends Exit {
  /** What ctest wrote to stderr, other than about single tests. */
  complaints: string;
  /** The tests' non-zero exit codes, also where a pattern decided. Absent when ctest did not get to tell. */
  exitCodes?: Map<ListedTest, number>;
}

/** Listening holds ctest up, so a slow listener makes no output pile up in memory. */
export type BatchListener = (event: BatchEvent) => Promise<void> | void;

/** In dashboard mode ctest 4 sets these even when told to be interactive, and a test may act on them. */
const DASHBOARD_VARIABLES = ['DART_TEST_FROM_DART', 'DASHBOARD_TEST_FROM_CTEST'];

export function judgedByPattern(test: ListedTest): boolean {
  return test.passPatterns.length > 0 && !test.willFail;
}

export async function runBatch(
  batch: Batch,
  supervisor: Supervisor,
  listen: BatchListener,
): Promise<BatchEnd> {
  // ctest takes an empty set of numbers to mean every test.
  if (batch.tests.length === 0) throw new Error('a batch needs at least one test');
  const tests = batch.tests.map(({ test }) => test);

  const cwd = makeEntryFolder(supervisor, batch.payload, true);
  const indexFile = join(cwd, 'tests.txt');
  const derived = new DerivedEntries(batch.tests, batch.lastIndex);
  // Other batches may be running a test of the same number, or other cases of this very test.
  const partOf = (test: ListedTest): string => `${basename(cwd)}.${test.index}`;
  const overtime = new Overtime(batch.tests);
  writeEntryFile(
    cwd,
    batch.payload,
    overlayOf(batch, supervisor.partVariable, partOf, overtime),
    derived.text,
  );
  const gates = new Gates(cwd, batch.announced ?? [], batch.lastIndex + derived.size);
  const entries = [...tests.map((test) => derived.entryOf(test)), ...gates.guarded.keys()];
  const byIndex = new Map(entries.map((test) => [test.index, test]));
  const padding = paddingFor([...byIndex.values()]);
  // Without the final line break, ctest drops the last digit.
  writeFileSync(indexFile, `0,0,0,${[...byIndex.keys()].sort((a, b) => a - b).join(',')}\n`);
  const args = [
    ...['-V', '-I', indexFile, '--max-width', String(padding.width)],
    ...flagWords(
      '--timeout',
      Math.ceil(batch.tests.reduce((most, test) => Math.max(most, test.timeoutSeconds), 0)),
    ),
    ...flagWords('--parallel', (batch.parallel ?? 1) > 1 ? batch.parallel : undefined),
    ...flagWords('--resource-spec-file', batch.resourceSpecFile),
    ...targetArguments(batch),
    // The batch holds the fixtures that it is meant to. ctest would add those that the user has excluded.
    ...['--fixture-exclude-any', '.*'],
    ...(batch.stopOnFailure ? ['--stop-on-failure'] : []),
    // Only dashboard mode records the tests' exit codes.
    ...['-T', 'Test', '--interactive-debug-mode', '1', '--no-compress-output'],
  ];
  await listen({ kind: 'launch', command: [batch.ctest.file, ...args], cwd });

  const child = supervisor.start({ file: batch.ctest.file, args, env: batch.env, cwd });
  const complaints = new Complaints(child.stderr);
  const parser = new OutputParser((index) => byIndex.get(index), padding);
  const finished: ListedTest[] = [];
  let needsExitCodes = false;
  // Tests of one name get one mark between them, and the other may be running now.
  const hasNamesake = (test: ListedTest): boolean =>
    tests.some((other) => other !== test && other.name === test.name);
  const processesOf = (test: ListedTest): TestProcesses => ({
    end: () => (hasNamesake(test) ? Promise.resolve([]) : child.endPart(partOf(test))),
    freeze: () => (hasNamesake(test) ? undefined : child.freezePart(partOf(test))),
  });
  try {
    for await (const chunk of child.stdout as AsyncIterable<Buffer>) {
      for (const parsed of parser.feed(chunk)) {
        if (parsed.kind === 'renumbered') throw renumbered(batch.payload, parsed.test, parsed.found);
        const event = derived.translate(parsed);
        const { test } = event;
        const leaked = event.kind === 'result' ? await overtime.settle(event) : [];
        if (event.kind === 'result') {
          finished.push(test);
          needsExitCodes ||= event.status !== 'passed' || judgedByPattern(test);
          if (event.status === 'not-run') event.detail = await explainRefusal(event.detail, complaints);
        }
        const guarded = gates.guarded.get(test);
        if (guarded && event.kind === 'start') {
          await listen({ kind: 'imminent', test: guarded });
          gates.open(test);
        }
        if (guarded) continue;
        if (event.kind === 'start') overtime.start(test, processesOf(test));
        await listen(event.kind === 'start' ? { ...event, processes: processesOf(test) } : event);
        if (event.kind !== 'result' || event.status !== 'timeout') continue;
        // ctest kills a test's process tree, but not what has left the tree, and that would keep hold of the GPU.
        const processes = [...leaked, ...(await processesOf(test).end())];
        if (processes.length > 0) await listen({ kind: 'leak', test, processes });
      }
    }
  } catch (error) {
    child.kill();
    await child.exit;
    throw error;
  } finally {
    await overtime.close();
  }
  const exit = await child.exit;
  const exitValues = needsExitCodes ? readExitValues(cwd, finished) : [];
  return { ...exit, complaints: await complaints.rest(), exitCodes: exitValues && new Map(exitValues) };
}

function overlayOf(
  batch: Batch,
  partVariable: string,
  partOf: (test: ListedTest) => string,
  overtime: Overtime,
): Overlay {
  const added = DASHBOARD_VARIABLES.filter((name) => batch.env[name] === undefined);
  return new Map(
    batch.tests.map(({ test, timeoutSeconds, variables, cost, alone, strictTimeout }) => {
      const settings = Object.entries<string | undefined>({
        ...variables,
        [partVariable]: partOf(test),
      });
      const unwanted = added.filter((name) => !test.environment.some((own) => own.startsWith(`${name}=`)));
      const properties = {
        // ctest's own --timeout loses to a TIMEOUT property, even to one of 0.
        TIMEOUT: (timeoutSeconds + overtime.extraSeconds(test)).toFixed(3),
        ENVIRONMENT_MODIFICATION: [
          ...settings.map(([name, value]) =>
            value === undefined ? `${name}=unset:` : `${name}=set:${value}`,
          ),
          ...unwanted.map((name) => `${name}=unset:`),
        ],
        ...(test.relativeDirectory && { WORKING_DIRECTORY: test.workingDirectory }),
        ...(cost !== undefined && { COST: cost.toFixed(3) }),
        ...(alone && { RUN_SERIAL: 'ON' }),
        ...(strictTimeout &&
          test.afterMatch && { TIMEOUT_AFTER_MATCH: [timeoutSeconds.toFixed(3), test.afterMatch.pattern] }),
      };
      return [test.name, properties];
    }),
  );
}

async function explainRefusal(
  detail: string | undefined,
  complaints: Complaints,
): Promise<string | undefined> {
  if (detail?.startsWith('Failed test dependencies:')) return detail.replace(/^[^:]*/, 'its fixture failed');
  // The reason went to stderr before the result went to stdout. Two turns let the event loop poll for it.
  await nextTurn();
  await nextTurn();
  return complaints.nextRefusal() ?? detail;
}

function renumbered(payload: string, test: ListedTest, found: string): SetupError {
  return new SetupError(
    `the payload ${payload} changed between loads: test ${test.index} was "${test.name}" and is now "${found}". ` +
      'It must define the same tests in the same order every time.',
  );
}
