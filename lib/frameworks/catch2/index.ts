// Catch2 2 and 3. A test runs with its own command, and its own reporter is read: a further reporter would make
// Catch2 hold back what cases print, which changes what the test's patterns see and is lost in a crash.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { environmentOf } from '../../ctest/testVariables.js';
import type { CaseSelection } from '../../model/cases.js';
import { capture } from '../../process/capture.js';
import type { Framework, Subject } from '../framework.js';
import type { CaseListener, Launch, Program, Sighting, Surroundings, Watch } from '../program.js';
import { formatFilters, onlyCaseOf, parseCommand, runsNoCase, wordsChoosing } from './command.js';
import { ConsoleReader } from './console.js';
import { type ListedCase, listCases } from './listing.js';
import { ReporterOutput, reporterOf } from './reporter.js';
import { IDENTITY, conclude } from './sighting.js';

/** For the listing that names the passed cases, after a run that has shown that the program starts. */
const LIST_SECONDS = 60;

export const catch2: Framework = {
  key: 'catch2',
  // Words of its console reporter, and its symbols where it is a shared library.
  binaryMarks: ['Run with -? for options', '_ZN5Catch7AutoRegC'],
  program: programOf,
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

function programOf(subject: Subject): Program {
  const { test, words } = subject;
  const command = parseCommand(words);
  const takesFlags = subject.rule?.takesFlags ?? subject.builtWith() === 'catch2';
  const takesNames = takesFlags && !command.ambiguous && !runsNoCase(command);
  const onlyCase = takesNames ? onlyCaseOf(command) : undefined;
  const behindWrappers = (own: readonly string[]): string[] => [
    ...subject.command.slice(0, -words.length),
    ...own,
  ];
  let listed: ListedCase[] | undefined;

  const ask = async ({ env, supervisor }: Surroundings, seconds: number): Promise<ListedCase[]> =>
    (listed ??= await listCases(command, test.name, (own) => {
      const [file = '', ...args] = behindWrappers(own);
      const listing = { file, args, env: environmentOf(test, env), cwd: test.workingDirectory };
      return capture(supervisor, listing, { seconds, bytes: 128 * 1024 * 1024 });
    }));

  const select = (selection: CaseSelection | undefined, { supervisor }: Surroundings): Launch => {
    if (selection?.kind !== 'names') return { variables: {} };
    const { names } = selection;
    if (names.length === 1 && names[0] === onlyCase) return { variables: {} };
    const file = join(supervisor.makeScratch('catch2-names'), 'names');
    writeFileSync(file, formatFilters(names, listed?.map(({ name }) => name) ?? []));
    return { command: behindWrappers(wordsChoosing(command, file)), variables: {} };
  };

  const watch = (
    selection: CaseSelection | undefined,
    listener: CaseListener,
    surroundings: Surroundings,
  ): Watch => {
    const reporter = reporterOf(command, test.workingDirectory);
    const output = new ReporterOutput(reporter, takesFlags ? 'one' : 'any');
    const given =
      selection?.kind === 'names' ? selection.names : onlyCase === undefined ? undefined : [onlyCase];
    let listing: Promise<ListedCase[] | undefined> | undefined;
    const listOnce = async (): Promise<ListedCase[] | undefined> =>
      takesNames ? (listing ??= ask(surroundings, LIST_SECONDS).catch(() => undefined)) : undefined;
    const namesOf = async (): Promise<readonly string[] | undefined> =>
      given ?? (await listOnce())?.map(({ name }) => name);

    const end = async (): Promise<Sighting> => {
      if (runsNoCase(command)) return { observed: false };
      const report = await output.end(async () => (await namesOf()) ?? []);
      if (!report) {
        const whyUnobserved = `Catch2's ${reporter.name} reporter gave no results that rocm-ctest can read`;
        return { ...IDENTITY, observed: false, whyUnobserved };
      }
      const mixed = report.expectedFailures > 0 && (report.totals?.failed ?? 0) > 0;
      const tagged = mixed || (!report.totals && !given) ? await listOnce() : undefined;
      return conclude(report, report.totals?.ran === 0 ? [] : await namesOf(), tagged, listener);
    };
    return {
      ...select(selection, surroundings),
      feed: (bytes) => output.feed(bytes),
      kill: () => false,
      end,
    };
  };

  return {
    framework: IDENTITY.framework,
    takesNames,
    takesSlices: false,
    resumes: false,
    holdsDescriptor: false,
    seeded: false,
    list: async (surroundings, seconds) =>
      onlyCase === undefined ? (await ask(surroundings, seconds)).map(({ name }) => name) : [onlyCase],
    select,
    watch: (...args) => Promise.resolve(watch(...args)),
  };
}
