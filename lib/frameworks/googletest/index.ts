// GoogleTest: what a test's program can do, and how one execution of it is launched, observed and reported.
import { rmSync } from 'node:fs';
import { SetupError, unlessSetupError } from '../../base/errors.js';
import { isFile } from '../../base/files.js';
import { findInElf } from '../../linux/elf.js';
import type { CaseSelection } from '../../model/cases.js';
import type { Slice } from '../../model/tests.js';
import type { Supervisor } from '../../process/supervisor.js';
import type { Framework, TestCommand } from '../framework.js';
import type { CaseListener, Launch, Program, FrameworkReport, LaunchContext, Watch } from '../program.js';
import { DrivenProgram } from './driver.js';
import { findSingleName } from './filter.js';
import { FilterBuilder } from './filterBuilder.js';
import { type Overrides, forSlice, scratchFile } from './launch.js';
import { type Observer, countingObserver } from './observer.js';
import { OneCaseObserver } from './oneCase.js';
import { GOOGLETEST, Output } from './output.js';
import { REPORT_NOTICES, renameReport, chooseReportHandling } from './reportFile.js';
import { type GoogleTestSettings, readGoogleTestSettings } from './settings.js';
import { type Expectation, StreamObserver } from './watch.js';

export const googletest: Framework = {
  key: 'googletest',
  // The first is present if GoogleTest is linked statically, and the second is imported if it is a shared library.
  binaryMarks: ['GTEST_SHARD_STATUS_FILE', '_ZN7testing8internal23MakeAndRegisterTestInfo'],
  recognises: (subject) =>
    subject.builtWith() === 'googletest' || subject.words.some((word) => /(^|\s)--gtest_\w/.test(word)),
  program(subject) {
    const program = new GoogleTestProgram(subject);
    const isDriven =
      subject.rule?.startsOneProgram && !program.takesNames && subject.builtWith() !== 'googletest';
    return isDriven ? new DrivenProgram(subject, program, programBehindDriver) : program;
  },
  readSummary: () => new Output(),
};

function programBehindDriver(subject: TestCommand): Program | undefined {
  if (subject.builtWith(subject.file) !== 'googletest') return undefined;
  const rule = subject.rule && { ...subject.rule, takesFlags: true };
  return new GoogleTestProgram({ ...subject, rule, builtWith: () => 'googletest' });
}

const WHOLE: Slice = { index: 0, total: 1 };

class GoogleTestProgram implements Program {
  readonly framework = GOOGLETEST;
  readonly seeded = false;
  readonly takesNames: boolean;
  takesSlices: boolean;
  readonly holdsDescriptor: boolean;
  readonly namesThatFit?: Program['namesThatFit'];
  private readonly settings: GoogleTestSettings;
  private readonly isDirect: boolean;
  /** The one case that the test runs, if the output alone is enough to follow it without an event stream. */
  private readonly onlyName?: string;
  private whyNoEvents?: string;
  private readonly filters: FilterBuilder;

  constructor(private readonly subject: TestCommand) {
    const settings = (this.settings = readGoogleTestSettings(subject));
    const { rule, sliced } = subject;
    this.isDirect = subject.builtWith() === 'googletest';
    // Running a script again could repeat more than its cases, so the profile has to allow it.
    const isKnown = (this.isDirect || sliced || rule !== undefined) && !settings.runsNoCases;
    this.takesNames = isKnown && (rule?.takesFlags ?? this.isDirect) && settings.slicesBy !== 'text';
    const allowsEmpty =
      settings.refusesEmptyBy === 'flag' ? this.takesNames : settings.refusesEmptyBy !== 'text';
    this.takesSlices = isKnown && !settings.slicesBy && allowsEmpty;
    this.filters = new FilterBuilder(subject, settings);
    this.namesThatFit = this.filters.namesThatFit;
    if (settings.streams) this.whyNoEvents = 'it sends GoogleTest’s events to a listener of its own';
    const isPlain =
      this.isDirect && !settings.isBrief && !settings.repeats && !settings.sets('TEST_PREMATURE_EXIT_FILE');
    this.onlyName = isPlain ? findSingleName(settings.filter) : undefined;
    this.holdsDescriptor = this.onlyName === undefined && !settings.streams;
  }

  /** A resume would run the cases that --gtest_fail_fast is meant to spare. */
  get resumes(): boolean {
    const { failsFast, shuffles } = this.settings;
    return !failsFast && (this.takesNames || (this.takesSlices && !shuffles));
  }

  async list(context: LaunchContext, seconds: number): Promise<string[]> {
    if (!this.takesNames) throw this.refusal('listed');
    return this.filters.list(context, seconds);
  }

  canAbbreviate(names: readonly string[]): boolean {
    return this.filters.findAbbreviation(names, this.takesSlices) !== undefined;
  }

  select(selection: CaseSelection | undefined, context: LaunchContext): Launch {
    const narrowed = this.narrow(selection, context.supervisor);
    const { flags } = narrowed;
    let { variables } = narrowed;
    if (
      selection &&
      chooseReportHandling(this.takesNames, this.subject, this.settings, context) === 'moved'
    ) {
      const report = renameReport(selection, this.settings, this.subject.words[0] ?? '');
      if (this.takesNames) flags.push(`--gtest_output=${report}`);
      else variables = { ...variables, GTEST_OUTPUT: report };
    }
    const own = selection?.kind === 'names' ? this.filters.commandWithoutFilter : this.subject.command;
    return { command: flags.length > 0 ? [...own, ...flags] : undefined, variables };
  }

  /** The first slice of a one-case test is the whole test. It gets no shard variables, so children inherit none. */
  private coversOnlyCase({ index, total }: Slice): boolean {
    return total > 1 && index === 0 && this.onlyName !== undefined;
  }

  private narrow(selection: CaseSelection | undefined, supervisor: Supervisor): Overrides {
    if (selection?.kind !== 'names')
      return selection && !this.coversOnlyCase(selection.slice)
        ? forSlice(selection.slice, this.settings)
        : { flags: [], variables: {} };
    if (!this.takesNames) throw this.refusal('selected by name');
    return this.filters.build(selection.names, this.takesSlices, supervisor);
  }

  async watch(
    selection: CaseSelection | undefined,
    listener: CaseListener,
    context: LaunchContext,
  ): Promise<Watch> {
    if (selection?.kind === 'names' && this.takesNames)
      await unlessSetupError(this.filters.prepareNegativeFilter(selection.names, context));
    const { command, variables } = this.select(selection, context);
    const slice = selection?.kind === 'slice' ? selection.slice : undefined;
    const names = selection?.kind === 'names' ? new Set(selection.names) : undefined;
    const statusFile =
      slice || !this.settings.sets('GTEST_SHARD_STATUS_FILE') ? scratchFile(context.supervisor) : undefined;
    let ignoredNames: true | undefined;
    const checking: CaseListener = {
      ...listener,
      started(id) {
        if (names && !names.has(id.name)) ignoredNames = true;
        listener.started(id);
      },
    };
    const positions = names || this.settings.shuffles ? undefined : (slice ?? WHOLE);
    const isSliced = Number(variables.GTEST_TOTAL_SHARDS) > 1;
    const observer = await this.observe({ slice: positions, isSliced }, checking, context.supervisor);
    return {
      command,
      variables: {
        ...variables,
        ...observer.variables,
        ...(statusFile && { GTEST_SHARD_STATUS_FILE: statusFile }),
      },
      feed: (bytes) => observer.feed(bytes),
      announced: () => observer.output.counter.announced,
      kill: () => observer.kill(),
      end: async () => {
        const hasStatus = statusFile !== undefined && isFile(statusFile);
        if (hasStatus) rmSync(statusFile);
        const seen = this.amendReport(
          await observer.end(hasStatus || observer.output.hasPrinter),
          observer,
          hasStatus,
        );
        if (isSliced && this.hadChild(observer)) {
          this.takesSlices = false;
          return { ...seen, disturbed: true };
        }
        if (seen.skippedWhole !== undefined)
          for (const name of names ?? [])
            listener.finished({ name, status: 'skipped', seconds: 0, message: seen.skippedWhole });
        const endedEarly =
          (seen.progress ?? 'complete') !== 'complete' && observer.output.counter.runs.counted === 0;
        const report =
          this.settings.reportBy && endedEarly
            ? 'unwritten'
            : chooseReportHandling(this.takesNames, this.subject, this.settings, selection && context);
        return {
          ...seen,
          notice: report && REPORT_NOTICES[report],
          severalRuns:
            seen.severalRuns ?? (positions && this.isReordered(observer.output, slice) ? true : undefined),
          ignoredSlice: slice && slice.total > 1 && !hasStatus,
          ignoredNames,
        };
      },
    };
  }

  private async observe(
    expected: Pick<Expectation, 'slice' | 'isSliced'>,
    listener: CaseListener,
    supervisor: Supervisor,
  ): Promise<Observer> {
    if (this.onlyName !== undefined) {
      const id = { name: this.onlyName, position: expected.slice?.index };
      return new OneCaseObserver(id, this.subject.file ?? '', scratchFile(supervisor), listener);
    }
    const observer = new StreamObserver(
      { ...expected, isDirect: this.isDirect, isBrief: this.settings.isBrief },
      listener,
    );
    const refusal = this.whyNoEvents ?? (await observer.listen());
    return refusal === undefined ? observer : countingObserver(refusal);
  }

  /** Corrects the observer's report. `hasStatus`: the shard status file exists, so RUN_ALL_TESTS() began. */
  private amendReport(
    seen: FrameworkReport,
    { output, initialised = 0 }: Observer,
    hasStatus: boolean,
  ): FrameworkReport {
    const { rule, sliced, file = '' } = this.subject;
    if (seen.disturbed) this.whyNoEvents = seen.whyUnobserved;
    const { cases } = seen;
    // The printed counts do not separate real skips from the cases that --gtest_fail_fast cut off.
    if (this.settings.failsFast && !seen.observed && cases?.failed && cases.skipped)
      return {
        ...seen,
        progress: 'between-cases',
        cases: { ...cases, ran: cases.ran - cases.skipped, skipped: 0 },
      };
    if (seen.framework !== undefined && !this.isDirect && output.printedHelp)
      return { ...seen, earlierProcessUnfinished: true };
    if (seen.framework !== undefined || seen.disturbed || hasStatus) return seen;
    // A script need not run GoogleTest at all. Without a profile rule, a script that starts several programs is taken
    // to be testing them, not to be their driver.
    const isDriver = rule ? initialised > 0 : sliced && initialised === 1;
    // A benchmark may link GoogleTest only for its assertions.
    const owesRun =
      !this.settings.runsNoCases && (output.printedHelp || (this.isDirect ? !holdsNoCase(file) : isDriver));
    return owesRun
      ? { framework: GOOGLETEST, observed: false, progress: 'before-first-case' }
      : { observed: false };
  }

  /** Whether a case started a GoogleTest child. The child inherits the slice, so it runs few or none of its cases. */
  private hadChild({ hadChild, output }: Observer): boolean {
    const slices = output.notes.filter((note) => note.includes('shard')).length;
    return hadChild === true || (this.isDirect && !this.settings.repeats && slices > 1);
  }

  /** Whether a script shuffled or sliced the cases itself, which makes the positions that we assigned wrong. */
  private isReordered({ notes }: Output, given: Slice | undefined): boolean {
    const expected = given && `This is test shard ${given.index + 1} of ${given.total}`;
    return !this.isDirect && !this.settings.slicesBy && notes.some((note) => note !== expected);
  }

  private refusal(what: string): SetupError {
    return new SetupError(
      `the cases of ${this.subject.test.name} cannot be ${what}, because flags may not reach GoogleTest through its command. ` +
        'If they do, say takesFlags: true in the framework rule of its profile.',
    );
  }
}

/** Matches the mangled type name of a case's factory, except for the two cases that GoogleTest registers itself. */
const FACTORY = /TestFactoryImplI|ParameterizedTestFactoryI|12RegisterTestI(?!J?E?ZNS_8internal)/;

/** Whether the binary defines no case. False if it has no type names (RTTI) to judge by. */
function holdsNoCase(file: string): boolean {
  return findInElf(file, [FACTORY]) === undefined && findInElf(file, ['N7testing4TestE']) !== undefined;
}
