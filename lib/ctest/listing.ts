// Asks ctest which tests a payload holds, and under which numbers.
import { isAbsolute, join, resolve } from 'node:path';
import { SetupError } from '../base/errors.js';
import { readIfAny } from '../base/files.js';
import { limits } from '../base/limits.js';
import { Stop } from '../base/stop.js';
import type { ListedTest } from '../model/listedTest.js';
import { capture } from '../process/capture.js';
import type { Supervisor } from '../process/supervisor.js';
import { quoteWords } from '../text/printable.js';
import { type Target, makeEntryFolder, targetArguments, writeEntryFile } from './scratch.js';

export interface Listing {
  tests: ListedTest[];
  /** Names of the tests that exist only in another configuration of a multi-config build. */
  unavailable: string[];
  /** How long ctest took to load the payload. Every batch pays this again. */
  loadSeconds: number;
}

interface JsonTest {
  name: string;
  command?: string[];
  properties?: { name: string; value: unknown }[];
}

const NONE: readonly string[] = [];
const OTHER_RULES = [
  'FAIL_REGULAR_EXPRESSION',
  'SKIP_REGULAR_EXPRESSION',
  'SKIP_RETURN_CODE',
  'RESOURCE_GROUPS',
  'PROCESSORS',
];

export async function listTests(target: Target, supervisor: Supervisor, seconds: number): Promise<Listing> {
  const folder = makeEntryFolder(supervisor, target.payload);
  writeEntryFile(folder, target.payload);
  const ask = async (...args: string[]): Promise<string> => {
    const command = {
      file: target.ctest.file,
      args: [...args, ...targetArguments(target)],
      env: target.env,
      cwd: folder,
    };
    const result = await capture(supervisor, command, { seconds, bytes: limits.listingBytes }).catch(
      (error: unknown) => {
        if (error instanceof Stop) error.interrupts(`loading the payload ${target.payload}`);
        throw error;
      },
    );
    if (result.failure === undefined) return result.stdout;
    const remedy = result.failure.startsWith('did not finish')
      ? '\nIf it needs longer, raise --list-timeout.'
      : '';
    throw new SetupError(`cannot load the payload ${target.payload}: ctest ${result.complaint}${remedy}`);
  };

  const started = performance.now();
  const logFile = join(folder, 'listing.log');
  const entries = parseJson(await ask('--show-only=json-v1', '-V', '--output-log', logFile), target.payload);
  const loadSeconds = (performance.now() - started) / 1000;

  // The JSON has no numbers, and omits tests that use one up. The log has a numbered line for each of both kinds, so
  // a second load of the payload is needed only when those lines do not count from 1 to the number of entries.
  const numbers =
    readIfAny(logFile)
      ?.match(/^\d+(?=: Test command: )/gm)
      ?.map(Number) ?? [];
  const { indices, unavailable } =
    numbers.length === entries.length && numbers.every((number, position) => number === position + 1)
      ? { indices: numbers, unavailable: [] }
      : parseNumbers(await ask('-N', '-V'), entries);
  if (indices.length !== entries.length) {
    throw new SetupError(
      `cannot load the payload ${target.payload}: ctest listed ${entries.length} tests and then ${indices.length}`,
    );
  }
  const tests = entries.map((entry, position) => toListedTest(entry, indices[position] ?? 0, target.payload));
  return { tests, unavailable, loadSeconds };
}

export function countLineBreaks(text: string): number {
  return text.includes('\n') ? text.split('\n').length - 1 : 0;
}

export function parseJson(stdout: string, payload: string): JsonTest[] {
  // What the payload's own code prints comes before the document.
  const start = stdout.lastIndexOf('{\n  "backtraceGraph"');
  try {
    if (start >= 0) return (JSON.parse(stdout.slice(start)) as { tests: JsonTest[] }).tests;
  } catch {
    // Reported below, with what was printed.
  }
  throw new SetupError(
    `cannot load the payload ${payload}: ctest printed no list of tests:\n${quoteWords(stdout)}`,
  );
}

function parseNumbers(
  text: string,
  entries: readonly JsonTest[],
): { indices: number[]; unavailable: string[] } {
  const indices: number[] = [];
  const unavailable: string[] = [];
  const lines = text.split('\n');
  let notAvailable: string | undefined;
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? '';
    notAvailable = /^(\d+): Test command: NOT_AVAILABLE$/.exec(line)?.[1] ?? notAvailable;
    const [, index, name = ''] = /^ {2}Test +#(\d+): (.*)$/s.exec(line) ?? [];
    if (index === undefined) continue;
    if (index === notAvailable) unavailable.push(name);
    else {
      at += countLineBreaks(entries[indices.length]?.name ?? '');
      indices.push(Number(index));
    }
  }
  return { indices, unavailable };
}

export function toListedTest(entry: JsonTest, index: number, payload: string): ListedTest {
  const properties = new Map(entry.properties?.map(({ name, value }) => [name, value]));
  const list = (name: string): readonly string[] => (properties.get(name) as string[] | undefined) ?? NONE;
  const directory = (properties.get('WORKING_DIRECTORY') as string | undefined) ?? payload;
  const timeout = Number(properties.get('TIMEOUT'));
  const after = properties.get('TIMEOUT_AFTER_MATCH') as { timeout: number; regex: string[] } | undefined;
  const groups = (properties.get('RESOURCE_GROUPS') ?? []) as {
    requirements: { '.type': string; slots: number }[];
  }[];
  return {
    index,
    name: entry.name,
    command: entry.command,
    workingDirectory: isAbsolute(directory) ? directory : resolve(payload, directory),
    relativeDirectory: !isAbsolute(directory),
    labels: list('LABELS'),
    depends: list('DEPENDS'),
    fixturesRequired: list('FIXTURES_REQUIRED'),
    fixturesSetup: list('FIXTURES_SETUP'),
    fixturesCleanup: list('FIXTURES_CLEANUP'),
    resourceLocks: list('RESOURCE_LOCK'),
    requiredFiles: list('REQUIRED_FILES'),
    environment: list('ENVIRONMENT'),
    environmentModifications: list('ENVIRONMENT_MODIFICATION'),
    passPatterns: list('PASS_REGULAR_EXPRESSION'),
    gpuSlots: groups
      .flatMap(({ requirements }) => requirements)
      .reduce((slots, need) => slots + (/^(gpu|gfx)/i.test(need['.type']) ? need.slots : 0), 0),
    generatesResourceSpec: properties.has('GENERATED_RESOURCE_SPEC_FILE'),
    timeout: timeout > 0 ? timeout : undefined,
    afterMatch: after && { seconds: after.timeout, pattern: after.regex[0] ?? '' },
    disabled: properties.get('DISABLED') === true,
    willFail: properties.get('WILL_FAIL') === true,
    runSerial: properties.get('RUN_SERIAL') === true,
    properties: entry.properties,
    otherRules: OTHER_RULES.some((name) => properties.has(name))
      ? JSON.stringify(OTHER_RULES.map((name) => properties.get(name)))
      : undefined,
  };
}
