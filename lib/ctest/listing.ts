// Loads a payload. This is the only time that its code runs.
import { SetupError, unlessThrown } from '../base/errors.js';
import { limits } from '../base/limits.js';
import type { Definition, ListedTest } from '../model/listedTest.js';
import { capture } from '../process/capture.js';
import type { Supervisor } from '../process/supervisor.js';
import { quoteOutput } from '../text/printable.js';
import { type Bytes, fromBytes, isText } from './cmake.js';
import { isAtLeast } from './executable.js';
import { type JsonTest, definitionFrom, toListedTest } from './jsonTest.js';
import { type LoadEffects, LoadRecorder, type RecorderOptions, type Recording } from './recording.js';
import { type LoadTarget, targetArguments } from './target.js';

export interface LoadedTarget extends LoadTarget {
  effects: LoadEffects;
}

export interface Listing {
  target: LoadedTarget;
  tests: ListedTest[];
  /** Names of the tests that exist only in another configuration of a multi-config build. */
  unavailable: string[];
}

export async function listTests(
  target: LoadTarget,
  supervisor: Supervisor,
  seconds: number,
  options: RecorderOptions = {},
): Promise<Listing> {
  const { ctest, payload, env } = target;
  const recorder = new LoadRecorder(supervisor.makeScratch('load'), payload, options);
  const args = ['--show-only=json-v1', ...targetArguments(target)];
  const { stdout, failure, failureWithOutput, timedOut } = await capture(
    supervisor,
    { file: ctest.file, args, env, cwd: recorder.folder },
    { seconds, bytes: limits.listingBytes },
  );
  if (failure !== undefined) {
    const remedy = timedOut ? '\nIf it needs longer, raise --list-timeout.' : '';
    throw cannotLoad(payload, `ctest ${failureWithOutput}${remedy}`);
  }
  const entries = parseJson(stdout, payload);
  const { definitions, effects } = recorder.read();
  const isAvailable = ({ words }: Definition): boolean => words[0] !== 'NOT_AVAILABLE';
  const changed = [...effects.customVariables, ...effects.variables].map(
    ([name, value]) => [fromBytes(name), value && fromBytes(value)] as const,
  );
  const loadVariables = changed.length > 0 ? Object.fromEntries(changed) : undefined;
  const tests = pairWithDefinitions(entries, definitions.filter(isAvailable), payload).map(
    ([entry, definition], at) => {
      const test = toListedTest(entry, at + 1, payload, definition);
      // Older versions ignore the property.
      test.generatesResourceSpec &&= isAtLeast(ctest, 3, 28);
      return loadVariables ? { ...test, loadVariables } : test;
    },
  );
  return {
    target: { ...target, effects },
    tests,
    unavailable: definitions.filter((one) => !isAvailable(one)).map(({ name }) => fromBytes(name)),
  };
}

function parseJson(stdout: string, payload: string): JsonTest[] {
  // What the payload's own code prints comes before the document.
  const start = stdout.lastIndexOf('{\n  "backtraceGraph"');
  const listing = unlessThrown(() => JSON.parse(stdout.slice(start)) as { tests: JsonTest[] });
  if (start >= 0 && listing) return listing.tests;
  throw cannotLoad(payload, `ctest printed no list of tests:\n${quoteOutput(stdout)}`);
}

/**
 * Pairs listed tests with their recorded definitions, which are in the same order. A test from `discover_tests()` went
 * through no `add_test`, so its definition is rebuilt from the listing.
 */
function pairWithDefinitions(
  entries: readonly JsonTest[],
  definitions: Recording['definitions'],
  payload: string,
): [JsonTest, Definition][] {
  const agrees = (bytes: Bytes, text?: string): boolean => fromBytes(bytes) === text || !isText(bytes);
  let next = 0;
  const pairs = entries.map((entry): [JsonTest, Definition] => {
    const { name, command } = entry;
    const definition = definitions[next];
    if (
      definition &&
      agrees(definition.name, name) &&
      (!command || definition.words.every((word, at) => at === 0 || agrees(word, command[at])))
    ) {
      next++;
      return [entry, definition];
    }
    if (command && !JSON.stringify(entry).includes('\ufffd')) return [entry, definitionFrom(entry)];
    const lost = command ? 'its text that is not UTF-8' : 'the command of a program that it cannot find';
    throw cannotLoad(payload, `the test "${name}" cannot be carried over: ctest does not list ${lost}`);
  });
  const unlisted = definitions[next];
  if (unlisted) throw cannotLoad(payload, `ctest does not list its test "${fromBytes(unlisted.name)}"`);
  return pairs;
}

export function cannotLoad(payload: string, cause: string): SetupError {
  return new SetupError(`cannot load the payload ${payload}: ${cause}`);
}
