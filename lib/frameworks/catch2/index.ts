// Catch2 2 and 3: what a test's program can do, and how it is launched.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildTestEnvironment } from '../../ctest/testVariables.js';
import { findInElf } from '../../linux/elf.js';
import type { CaseSelection } from '../../model/cases.js';
import { capture } from '../../process/capture.js';
import type { Framework, TestCommand } from '../framework.js';
import type { CaseListener, Launch, Program, LaunchContext, Watch } from '../program.js';
import {
  type Catch2Command,
  aborts,
  withInputFile,
  formatFilters,
  findSingleCase,
  parseCommand,
  runsNoCase,
  seededWith,
  optionValues,
  without,
  toArguments,
} from './command.js';
import { ConsoleReader } from './console.js';
import { type ListedCase, listCases } from './listing.js';
import { chooseReporter } from './reporter.js';
import { IDENTITY } from './frameworkReport.js';
import { Catch2Watch } from './watch.js';

/** The time-out of the listing that a watch needs to know the running case and the names of the passes. */
const LIST_SECONDS = 60;
/** A string that Catch2 has contained since 3.2. From that version on, its report files are unbuffered. */
const VERSION_3_2_MARK = 'TEST_SHARD_STATUS_FILE';

export const catch2: Framework = {
  key: 'catch2',
  // Text of the console reporter, and a symbol that is imported if Catch2 is a shared library.
  binaryMarks: ['Run with -? for options', '_ZN5Catch7AutoRegC'],
  program: createCatch2Program,
  readSummary: () => {
    const reader = new ConsoleReader('any');
    return {
      feed: (bytes) => reader.feed(bytes),
      end: () => {
        const report = reader.end();
        return (
          report && {
            ...IDENTITY,
            cases: report.totals,
            progress: reader.endedEarly ? 'in-case' : 'complete',
          }
        );
      },
    };
  },
};

function createCatch2Program(subject: TestCommand): Program {
  const { test, words, seed } = subject;
  const command = parseCommand(words);
  const takesFlags = subject.rule?.takesFlags ?? subject.builtWith() === 'catch2';
  const takesNames = takesFlags && !command.ambiguous && !runsNoCase(command);
  const onlyCase = takesNames ? findSingleCase(command) : undefined;
  const behindWrappers = (own: readonly string[]): string[] => [
    ...subject.command.slice(0, -words.length),
    ...own,
  ];
  let listed: Awaited<ReturnType<typeof listCases>> | undefined;

  const listOnce = async ({ env, supervisor }: LaunchContext, seconds: number): Promise<ListedCase[]> =>
    (listed ??= await listCases(seededWith(command, seed), test.name, (own) => {
      const [file = '', ...args] = behindWrappers(own);
      const listing = { file, args, env: buildTestEnvironment(test, env), cwd: test.workingDirectory };
      return capture(supervisor, listing, { seconds, bytes: 128 * 1024 * 1024 });
    })).cases;

  const narrow = (
    selection: CaseSelection | undefined,
    { supervisor, followUp }: LaunchContext,
  ): Catch2Command => {
    if (selection?.kind !== 'names') return command;
    const { names } = selection;
    if (names.length === 1 && names[0] === onlyCase) return command;
    const file = join(supervisor.makeScratch('catch2-names'), 'names');
    writeFileSync(file, formatFilters(names, listed?.cases.map(({ name }) => name) ?? []));
    const keepsReport = followUp && chooseReporter(command, test.workingDirectory).file !== undefined;
    return withInputFile(keepsReport ? without(command, /^--(reporter|out)$/) : command, file);
  };

  const toLaunch = (changed: Catch2Command, flags: readonly string[] = []): Launch => ({
    command:
      changed === command && flags.length === 0
        ? undefined
        : behindWrappers([...toArguments(changed), ...flags]),
    variables: {},
  });

  const watch = async (
    selection: CaseSelection | undefined,
    listener: CaseListener,
    context: LaunchContext,
  ): Promise<Watch> => {
    const list = async (): Promise<ListedCase[] | undefined> =>
      takesNames ? listOnce(context, LIST_SECONDS).catch(() => undefined) : undefined;
    const given =
      selection?.kind === 'names' ? selection.names : onlyCase === undefined ? undefined : [onlyCase];
    const wanted = given && new Set(given);
    const all = onlyCase === undefined && !test.disabled ? await list() : undefined;
    const order = all?.map(({ name }) => name).filter((name) => wanted?.has(name) ?? true);
    // Version 2 has a fixed seed unless it is told otherwise.
    const isRandom =
      listed?.version === 3 ||
      ['--order', '--rng-seed'].some((option) => optionValues(command, option).length > 0);
    const narrowed = narrow(selection, context);
    const own = all && isRandom ? seededWith(narrowed, seed) : narrowed;
    const hasAutomake =
      listed?.version === 3 && findInElf(subject.file ?? '', [VERSION_3_2_MARK]) !== undefined;
    const watching = new Catch2Watch(
      {
        test,
        command: own,
        isDirect: takesFlags,
        hasAutomake,
        names: order ?? given,
        isOrdered: order !== undefined,
        list,
      },
      listener,
      context.supervisor,
    );
    return {
      ...toLaunch(own, watching.flags),
      begin: () => watching.begin(),
      feed: (bytes) => watching.feed(bytes),
      kill: () => false,
      end: () => (runsNoCase(command) ? Promise.resolve({ observed: false }) : watching.end()),
    };
  };

  return {
    framework: IDENTITY.framework,
    takesNames,
    takesSlices: false,
    // A resume would run the cases that --abort is meant to spare.
    resumes: takesNames && !aborts(command),
    holdsDescriptor: false,
    seeded: false,
    list: async (context, seconds) =>
      onlyCase === undefined ? (await listOnce(context, seconds)).map(({ name }) => name) : [onlyCase],
    select: (...args) => toLaunch(narrow(...args)),
    watch,
  };
}
