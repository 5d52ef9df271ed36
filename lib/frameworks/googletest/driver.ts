// Bypasses a driver that only starts one GoogleTest program. The program's command, folder and environment are read
// from /proc. Started directly, the program can be listed, given names and run under a debugger.
import { SetupError } from '../../base/errors.js';
import type { Environment } from '../../base/inputs.js';
import { limits } from '../../base/limits.js';
import { buildTestEnvironment, hasPlainName } from '../../ctest/testVariables.js';
import { type StartedProcess, describeProcess, processesWith } from '../../linux/sockets.js';
import type { CaseSelection } from '../../model/cases.js';
import { type Captured, capture } from '../../process/capture.js';
import type { TestCommand } from '../framework.js';
import type { CaseListener, Launch, Program, LaunchContext, Watch } from '../program.js';
import { sliceVariables } from './counts.js';
import { summarizeOutput } from './output.js';
import { PAUSE_VARIABLE, Pause } from './pause.js';

/** Ends the pause if the program is not found. A program that starts later is slow enough to be found without one. */
const LONGEST_PAUSE_MS = 2000;
/** These differ for each process, so they are not among the driver's changes. */
const PER_PROCESS_VARIABLE = /^(ROCM_)?CTEST_/;

export class DrivenProgram implements Program {
  readonly seeded = false;
  readonly hasDriver = true;
  readonly framework: Program['framework'];
  readonly holdsDescriptor: boolean;
  readonly namesThatFit: Program['namesThatFit'];
  /** The program behind the driver, and how the driver starts it. Undefined until it has been found. */
  private behind?: { program: Program; launch: Launch };
  /** Resolves when the program has been seen, or the driver has ended. */
  private dryRun?: Promise<{ end: Promise<Captured> }>;
  /** Why the driver cannot be bypassed. Set once the profile's `startsOneProgram` has proved wrong. */
  private refusal?: string;

  /** `driver` runs the test like any other script. `programFor` returns undefined unless the binary is GoogleTest's. */
  constructor(
    private readonly subject: TestCommand,
    private readonly driver: Program,
    private readonly programFor: (subject: TestCommand) => Program | undefined,
  ) {
    this.framework = driver.framework;
    this.holdsDescriptor = driver.holdsDescriptor;
    this.namesThatFit = driver.namesThatFit;
  }

  get takesNames(): boolean {
    return this.refusal === undefined && (this.behind?.program.takesNames ?? true);
  }

  get takesSlices(): boolean {
    return this.driver.takesSlices;
  }

  get resumes(): boolean {
    return ((this.takesNames && this.behind?.program) || this.driver).resumes;
  }

  canAbbreviate(names: readonly string[]): boolean {
    return this.behind?.program.canAbbreviate?.(names) ?? false;
  }

  list(context: LaunchContext, seconds: number): Promise<string[]> {
    return this.withProgram(context, (program) => program.list(context, seconds));
  }

  findProgram(context: LaunchContext): Promise<void> {
    return this.withProgram(context, () => Promise.resolve());
  }

  select(selection: CaseSelection | undefined, context: LaunchContext): Launch {
    const { behind } = this;
    return behind && (selection?.kind === 'names' || context.bare)
      ? joinLaunches(behind.launch, behind.program.select(selection, context))
      : this.driver.select(selection, context);
  }

  async watch(
    selection: CaseSelection | undefined,
    listener: CaseListener,
    context: LaunchContext,
  ): Promise<Watch> {
    if (selection?.kind === 'names') {
      const own = await this.withProgram(context, (program) => program.watch(selection, listener, context));
      return { ...own, ...joinLaunches(this.behind?.launch, own) };
    }
    // Stop searching once a case starts, since a case may change the working directory.
    const started: CaseListener['started'] = (id) => {
      pause?.giveUp();
      listener.started(id);
    };
    const own = await this.driver.watch(selection, { ...listener, started }, context);
    const given = { ...buildTestEnvironment(this.subject.test, context.env), ...own.variables };
    const maySearch = !this.behind && this.takesNames && given[PAUSE_VARIABLE] === undefined;
    const pause: Pause | undefined = maySearch ? await Pause.create(context.supervisor) : undefined;
    return {
      ...own,
      variables: { ...own.variables, ...pause?.variables },
      begin: () =>
        void pause?.until(() => this.findStartedProgram({ ...given, ...pause.variables }), LONGEST_PAUSE_MS),
      end: async () => {
        pause?.close();
        const frameworkReport = await own.end();
        if (frameworkReport.observed && frameworkReport.severalRuns) this.refusal ??= SEVERAL_PROGRAMS;
        return { ...frameworkReport, throughDriver: true };
      },
    };
  }

  /** Finds the program first if need be, by a dry run of the driver with an empty slice. `work` overlaps that run. */
  private async withProgram<T>(context: LaunchContext, work: (program: Program) => Promise<T>): Promise<T> {
    if (!this.behind && this.refusal === undefined) this.dryRun ??= this.startDryRun(context);
    const dryRun = await this.dryRun;
    const working = this.takesNames && this.behind ? work(this.behind.program) : undefined;
    const [ended] = await Promise.all([dryRun?.end, working]);
    if (ended) this.refusal ??= checkDryRun(ended, this.behind !== undefined);
    if (working && this.refusal === undefined) return working;
    throw new SetupError(
      `cannot see through the driver of ${this.subject.test.name}: it ${this.refusal ?? 'starts a program that takes no names'}`,
    );
  }

  private async startDryRun({ env, supervisor }: LaunchContext): Promise<{ end: Promise<Captured> }> {
    const { test, command, listSeconds: seconds } = this.subject;
    const [file = '', ...args] = command;
    const pause = await Pause.create(supervisor);
    const given = {
      ...buildTestEnvironment(test, env),
      ...sliceVariables({ index: limits.int32 - 1, total: limits.int32 }),
      ...pause.variables,
    };
    const start = { file, args, env: given, cwd: test.workingDirectory };
    const end = capture(supervisor, start, { seconds }).finally(() => pause.close());
    await Promise.race([pause.until(() => this.findStartedProgram(given), Infinity), end]);
    return { end };
  }

  /** Looks for the program among the processes of a driver that was `given` this environment. */
  private findStartedProgram(given: Environment): boolean {
    const parents = processesWith(`${PAUSE_VARIABLE}=${given[PAUSE_VARIABLE] ?? ''}`);
    const found = [...parents.keys()].flatMap((pid) => {
      const started = describeProcess(pid);
      const behind = started && this.describe(started, given);
      return behind ? { pid, behind } : [];
    });
    // Take the topmost process. The others are copies that a case has started.
    const first = found.find(({ pid }) => !found.some((other) => other.pid === parents.get(pid)));
    this.behind ??= first?.behind;
    return first !== undefined;
  }

  private describe({ command, cwd, env }: StartedProcess, given: Environment): DrivenProgram['behind'] {
    const { subject } = this;
    const changes = Object.entries({ ...given, ...env })
      .map(([name]) => [name, env[name]] as const)
      .filter(([name, value]) => value !== given[name] && !PER_PROCESS_VARIABLE.test(name))
      .filter(hasPlainName);
    const environmentModifications = [
      ...subject.test.environmentModifications,
      ...changes.map(([name, value]) => (value === undefined ? `${name}=unset:` : `${name}=set:${value}`)),
    ];
    const program = this.programFor({
      ...subject,
      test: { ...subject.test, command, workingDirectory: cwd, environmentModifications },
      command,
      words: command,
      file: command[0],
      assigned: {},
    });
    const launch = { command, workingDirectory: cwd, variables: Object.fromEntries(changes) };
    return program && { program, launch };
  }
}

const SEVERAL_PROGRAMS = 'starts several GoogleTest programs, although its profile says startsOneProgram';

function checkDryRun({ failure, failureWithOutput, stdout }: Captured, wasSeen: boolean): string | undefined {
  if (failure !== undefined) return failureWithOutput;
  if (!wasSeen) return 'starts no GoogleTest program, or does not pass its environment on';
  return summarizeOutput(stdout)?.severalRuns ? SEVERAL_PROGRAMS : undefined;
}

function joinLaunches(driver: Launch | undefined, own: Launch): Launch {
  return {
    command: own.command ?? driver?.command,
    workingDirectory: driver?.workingDirectory,
    variables: { ...driver?.variables, ...own.variables },
  };
}
