// The commands that run one failure again.
import { addToGroup } from '../base/collections.js';
import { limits } from '../base/limits.js';
import { pinTo } from '../environment/gpu/visibility.js';
import { isHarmless } from '../environment/secrets.js';
import { escapeCaseName } from '../model/casePatterns.js';
import { type RunSettings, onlyGiven, settingsToRepeat, settingsToWords } from '../model/settings.js';
import type { CaseId } from '../model/cases.js';
import { type Slice, testKey } from '../model/tests.js';
import { ALL_TIERS, DEFAULT_TIER } from '../plan/tiers.js';
import type { Execution, RunRecord } from '../record/runRecord.js';
import { recordedSettings, recordedVariables } from '../record/settings.js';
import { escapeRegex } from '../text/regex.js';
import { flagWords, shellCommand } from '../text/shell.js';
import type { JudgedCase, SuiteResult, TestResult } from '../verdict/model.js';
import { isPlaced } from '../verdict/shares.js';

type RecordedPlan = Pick<RunRecord, 'header' | 'planned' | 'planParts'>;

interface FailureToReproduce {
  suite: SuiteResult;
  test: TestResult;
  result?: JudgedCase;
  execution?: Execution;
  slice?: Slice;
}

/** The most tests that a command names. In a long chain of dependencies, the commands would grow quadratically. */
const MOST_NAMES = 100;
/** For each plan, the names that each test depends on. */
const dependsByPlan = new WeakMap<RecordedPlan['planParts'], Map<string, string[]>>();

/** One command that runs the test, or the slice that held the failure, as it was run. */
export function reproduceSlice(
  { suite, test, execution, slice: owed }: FailureToReproduce,
  isShort = false,
): string {
  const records = suite.shards.flatMap(({ attempts }) => attempts);
  const source = execution?.record ??
    records.findLast(({ planned }) => planned) ?? { ...suite, planParts: [] };
  const { header, planned } = source;
  const slice = execution ? sliceRunBy(execution) : owed;
  // A --case that only another test has would make the command fail as unproven.
  const cases = planned?.narrowed?.find((other) => testKey(other) === testKey(test))?.cases;
  const { casePosition, ignoreLists, regexIgnoreLists } = recordedSettings(header);
  // Ignore lists can name cases. Without the lists other cases would run, and the slices would differ.
  const lists = test.cases ? { ignoreLists, regexIgnoreLists } : {};
  // Shard K of N runs slice K of N of a sliced test.
  // Cases that were placed by name depend on the timings of that run, so the command runs them all.
  const shard = slice && !isPlaced(suite, test) ? `${slice.index + 1}/${slice.total}` : '1/1';
  return commandFor(source, test, shard, onlyGiven({ ...lists, cases, casePosition }), isShort);
}

/** The slice that the execution ran, as `--shard` can name it. A lane's finer slice is used if `--shard` allows it. */
export function sliceRunBy({ slice, portion }: Execution): Slice | undefined {
  return slice && portion?.slice && portion.slice.total <= limits.shards ? portion.slice : slice;
}

/** One command that runs only this case, or its whole test if the case cannot be selected. */
export function reproduceCase(
  test: TestResult,
  { name, position, execution }: CaseId & { execution: Execution },
  isShort = false,
): string {
  const isSelectable = !execution.takesNoNames || (position !== undefined && !test.fixture);
  const selection = isSelectable ? { cases: [escapeCaseName(name)], casePosition: position } : {};
  return commandFor(execution.record, test, '1/1', selection, isShort);
}

/** The command for people to read. It omits flags that only override CI variables which this run did not have. */
export function shortCommand({
  example,
  isOfOneGpu,
}: {
  example: FailureToReproduce;
  isOfOneGpu: boolean;
}): string {
  const { test, result, execution } = example;
  const command = result ? reproduceCase(test, result, true) : reproduceSlice(example, true);
  return (isOfOneGpu && execution ? onSameGpus(command, execution) : undefined) ?? command;
}

/** The command, pinned to the execution's GPUs. Undefined if the execution had all GPUs, so that no pin is needed. */
export function onSameGpus(command: string, { lane, gpus }: Execution): string | undefined {
  if (lane === 0 && gpus.every((index, position) => index === position)) return undefined;
  // The other visibility variables are unset, because they would filter the chosen GPUs again.
  const changes = pinTo({ index: 0 });
  const unset = changes.flatMap(({ action, name }) => (action === 'unset' ? ['-u', name] : []));
  const set = changes.flatMap(({ action, name }) => (action === 'set' ? `${name}=${gpus.join(',')}` : []));
  return `${shellCommand(['env', ...unset, ...set])} ${command}`;
}

/** The command that ctest ran, as a shell line, without the test's environment. */
export function ctestCommand({ command, workingDirectory }: Execution): string | undefined {
  if (!command) return undefined;
  const move = workingDirectory === undefined ? '' : `${shellCommand(['cd', workingDirectory])} && `;
  return move + shellCommand(command);
}

/** The names of the test's dependencies, then its own. Empty if there are too many, which selects the whole tier. */
function namesToRun({ planParts }: RecordedPlan, { component, name }: TestResult): string[] {
  let depends = dependsByPlan.get(planParts);
  if (!depends) {
    dependsByPlan.set(planParts, (depends = new Map<string, string[]>()));
    for (const part of planParts)
      for (const test of part.tests)
        for (const other of test.depends ?? []) addToGroup(depends, `${part.component}\0${test.name}`, other);
  }
  const names = new Set([name]);
  for (const dependent of names) {
    for (const other of depends.get(`${component}\0${dependent}`) ?? []) names.add(other);
    if (names.size > MOST_NAMES) return [];
  }
  return [...names].reverse();
}

/** Caches the latest test's commands without their case selection, since a test can have 50,000 failed cases. */
let commandCache: { test: TestResult; commands: Map<string, string> } | undefined;

function commandFor(
  source: RecordedPlan,
  test: TestResult,
  shard: string,
  selection: RunSettings,
  isShort: boolean,
): string {
  const names = namesToRun(source, test);
  // --case and --occurrence apply to every test of a command, and would leave out the dependencies.
  if (names.length !== 1 && selection.cases)
    return commandFor(
      source,
      test,
      '1/1',
      { ...selection, cases: undefined, casePosition: undefined },
      isShort,
    );
  if (commandCache?.test !== test) commandCache = { test, commands: new Map() };
  const key = `${source.header.runId} ${shard} ${isShort}`;
  const command = commandCache.commands.get(key) ?? testCommand(source, test, shard, names, isShort);
  commandCache.commands.set(key, command);
  const words = settingsToWords(selection);
  return words.length > 0 ? `${command} ${shellCommand(words)}` : command;
}

function testCommand(
  { header, planned }: RecordedPlan,
  test: TestResult,
  shard: string,
  names: readonly string[],
  isShort: boolean,
): string {
  const { launcher, prefix, tier, arch, components } = header;
  const component = components.find(({ name }) => name === test.component);
  const { beyondTier, excludedFixtures } =
    planned?.components.find(({ name }) => name === test.component) ?? {};
  // Without these exclusions, the command would bring back a fixture that the run had excluded.
  const exclude = excludedFixtures?.map((name) => `^${escapeRegex(name)}$`);
  // With `beyondTier`, a non-default tier was chosen from the test's name, and the command will choose it again.
  const widerTier = tier === DEFAULT_TIER ? ALL_TIERS : undefined;
  // The record does not hold a secret's value. `${NAME?}` takes it from the user's shell, or fails and names it.
  const variables = Object.entries(recordedVariables(header)).map(([name, value]) =>
    isHarmless(name) ? shellCommand([`${name}=${value}`]) : `${name}="\${${name}?}"`,
  );
  const isWhole = names.length === 0 || shard === '1/1';
  const command = shellCommand([
    ...launcher,
    'run',
    // A component is named even beside --ctest-dir, to override TEST_COMPONENT in the shell that it is pasted into.
    test.component.startsWith('-') ? ` ${test.component}` : test.component,
    ...flagWords('--rocm-path', prefix),
    ...flagWords('--ctest-dir', component?.named ? component.payload : undefined),
    ...flagWords('--test-type', beyondTier ? widerTier : isShort && tier === DEFAULT_TIER ? undefined : tier),
    ...flagWords('--gpu-arch', isShort && header.gpus[0]?.arch === arch ? undefined : arch),
    ...settingsToWords(settingsToRepeat(recordedSettings(header))),
    ...flagWords(
      '--shard',
      isShort && isWhole && header.shard.total === 1 ? undefined : isWhole ? '1/1' : shard,
    ),
    ...names.flatMap((name) => flagWords('--test', name)),
    ...flagWords('--occurrence', names.length === 1 ? test.occurrence : undefined),
    ...settingsToWords({ exclude }),
  ]);
  return variables.length > 0 ? `env ${variables.join(' ')} ${command}` : command;
}
