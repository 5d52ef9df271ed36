// Chooses the framework of a test, and applies the rules that hold for all frameworks.
import { resolve } from 'node:path';
import { memoize } from '../base/collections.js';
import { SetupError } from '../base/errors.js';
import { findOnPath, isFile } from '../base/files.js';
import type { Environment } from '../base/inputs.js';
import { ownVariables } from '../ctest/testVariables.js';
import { unwrap } from '../ctest/wrappers.js';
import { type FrameworkKey, type FrameworkRule, SEED_PLACEHOLDER } from '../discover/profile/caseKeys.js';
import { appliesToTest, matches } from '../discover/profile/matchers.js';
import type { ProfileData } from '../discover/profile/schema.js';
import { findInElf } from '../linux/elf.js';
import { type Test, isFixture, isJudgedByExitCode } from '../model/tests.js';
import { catch2 } from './catch2/index.js';
import type { Framework, TestCommand } from './framework.js';
import { googletest } from './googletest/index.js';
import type { Launch, Program, LaunchContext } from './program.js';
import { pytest } from './pytest/index.js';

/** In order of precedence: the first framework that recognises a test, or its output, is used. */
const FRAMEWORKS: readonly Framework[] = [googletest, pytest, catch2];

/** What a framework needs to know about a test's component. */
interface ComponentContext {
  rules: Omit<ProfileData, 'timeout'>;
  env: Environment;
  seed: number;
  listSeconds: number;
}

export function createProgram(test: Test, component: ComponentContext): Program {
  const subject = describeTestCommand(test, component);
  const framework = test.command && chooseFramework(subject);
  const program = framework ? framework.program(subject) : unknownProgram(test);
  const { command, rule } = subject;
  const seeded = test.command !== undefined && command !== test.command;
  const variables = Object.fromEntries(
    Object.entries(rule?.variables ?? {}).map(([name, value]) => [name, String(value)]),
  );
  const withProfileSettings = (launch: Launch): Launch => ({
    ...launch,
    command: launch.command ?? (seeded ? command : undefined),
    variables: { ...variables, ...launch.variables },
  });
  const withVariables = (own: LaunchContext): LaunchContext => ({
    ...own,
    env: { ...own.env, ...variables },
  });
  const matcher = component.rules.failsOnPurpose;
  const failsOnPurpose = test.willFail || (matcher !== undefined && matches(matcher, test));
  // A pass pattern and a failure by design describe the whole program, and need not hold for a part of it.
  const isDivisible = isJudgedByExitCode(test) && !failsOnPurpose;
  return {
    framework: program.framework,
    // A fixture must run whole, since other tests depend on all that it does.
    get takesNames() {
      return program.takesNames && !isFixture(test);
    },
    get takesSlices() {
      return program.takesSlices && isDivisible;
    },
    splitsByName: rule?.splitCases === true && program.takesNames && !isFixture(test) && isDivisible,
    get resumes() {
      return program.resumes && isDivisible && !isFixture(test);
    },
    failsOnPurpose,
    holdsDescriptor: program.holdsDescriptor,
    seeded: seeded || program.seeded,
    setupKey: program.setupKey,
    namesThatFit: program.namesThatFit,
    canAbbreviate: (names) => program.canAbbreviate?.(names) ?? false,
    failureLine: rule?.failureLine,
    trustsExitCode: component.rules.trustExitCode,
    hasDriver: program.hasDriver,
    isScript: rule?.takesFlags === true && subject.builtWith() !== rule.is,
    findProgram: async (context) => program.findProgram?.(withVariables(context)),
    list: (context, seconds) => program.list(withVariables(context), seconds),
    select: (selection, context) => withProfileSettings(program.select(selection, context)),
    async watch(selection, listener, context) {
      const watch = await program.watch(selection, listener, context);
      return { ...watch, ...withProfileSettings(watch) };
    },
  };
}

function chooseFramework(subject: TestCommand): Framework | undefined {
  if (subject.rule) return FRAMEWORKS.find(({ key }) => key === subject.rule?.is);
  const recognised = FRAMEWORKS.find(
    (framework) => framework.recognises?.(subject) ?? subject.builtWith() === framework.key,
  );
  return recognised ?? (subject.sliced ? googletest : undefined);
}

function describeTestCommand(test: Test, { rules, env, seed, listSeconds }: ComponentContext): TestCommand {
  const own = test.command ?? [];
  let words = own;
  let assigned: Environment = {};
  for (let inner; (inner = unwrap(words)); words = inner.words) assigned = { ...assigned, ...inner.assigned };
  const [program = ''] = words;
  const file = program.includes('/')
    ? resolve(test.workingDirectory, program)
    : findOnPath(program, assigned.PATH ?? ownVariables(test, env).PATH ?? env.PATH);
  const builtWith = (own = file): FrameworkKey | undefined =>
    own === undefined ? undefined : detectFramework(own);

  const rule = findFrameworkRule(test, rules.framework);
  const added =
    rule?.seedArguments && (rule.takesFlags ?? builtWith() === rule.is)
      ? seedArguments(test, rule.seedArguments, seed)
      : [];
  return {
    test,
    command: added.length > 0 ? [...own, ...added] : own,
    words: [...words, ...added],
    file,
    assigned,
    env,
    seed,
    listSeconds,
    rule,
    sliced: rules.split === 'slices',
    owesFiles: rules.outputs?.some((output) => matches(output, test)) ?? false,
    builtWith,
  };
}

function findFrameworkRule(test: Test, framework: ProfileData['framework']): FrameworkRule | undefined {
  if (typeof framework === 'string') return { is: framework };
  return framework?.find((rule) => appliesToTest(rule, test));
}

/** Empty if the test's command already sets a seed. */
function seedArguments(test: Test, template: readonly string[], seed: number): string[] {
  const [flag = ''] = template[0]?.split(/=|\{seed\}/) ?? [];
  const hasOwn = flag !== '' && test.command?.some((word) => word === flag || word.startsWith(`${flag}=`));
  return hasOwn ? [] : template.map((word) => word.replaceAll(SEED_PLACEHOLDER, String(seed)));
}

const detectFramework = memoize((file: string): FrameworkKey | undefined => {
  // Opening a FIFO or a device could block.
  const mark = isFile(file)
    ? findInElf(
        file,
        FRAMEWORKS.flatMap(({ binaryMarks }) => binaryMarks ?? []),
      )
    : undefined;
  return FRAMEWORKS.find(({ binaryMarks }) => mark !== undefined && binaryMarks?.includes(mark))?.key;
});

/** The fallback for an unknown framework. It only counts cases, from any known framework's summary in the output. */
function unknownProgram({ name }: Test): Program {
  const refusal = (what: string): SetupError =>
    new SetupError(
      `the cases of ${name} cannot be ${what}, because its framework is not known. A profile's framework key can name it.`,
    );
  const select: Program['select'] = (selection) => {
    if (selection?.kind === 'names') throw refusal('selected by name');
    return { variables: {} };
  };
  return {
    takesNames: false,
    takesSlices: false,
    resumes: false,
    holdsDescriptor: false,
    seeded: false,
    list: () => Promise.reject(refusal('listed')),
    select,
    watch(selection, _, context) {
      const readers = FRAMEWORKS.map((framework) => framework.readSummary());
      return Promise.resolve({
        ...select(selection, context),
        feed: (bytes) => readers.forEach((reader) => reader.feed(bytes)),
        kill: () => false,
        end: () =>
          Promise.resolve({
            ...readers.map((reader) => reader.end()).find(Boolean),
            observed: false,
            ignoredSlice: selection?.kind === 'slice' && selection.slice.total > 1,
          }),
      });
    },
  };
}
