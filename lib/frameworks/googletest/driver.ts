// Sees through a driver that only starts one GoogleTest program. /proc shows how it does that, and the same command
// then takes flags: it can be listed, given names and put under a debugger.
import { closeSync, constants, openSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { SetupError } from '../../base/errors.js';
import type { Environment } from '../../base/inputs.js';
import { limits } from '../../base/limits.js';
import { environmentOf, hasPlainName } from '../../ctest/testVariables.js';
import { type StartedProcess, describeProcess, processesWith } from '../../linux/sockets.js';
import type { CaseSelection } from '../../model/cases.js';
import { type Captured, capture } from '../../process/capture.js';
import type { Subject } from '../framework.js';
import type { CaseListener, Launch, Program, Surroundings, Watch } from '../program.js';
import { sliceVariables } from './counts.js';
import { scratchFile } from './launch.js';
import { Output } from './output.js';

const POLL_MS = 10;
/** ctest and we set these anew for each process. */
const PASSING_VARIABLE = /^(ROCM_)?CTEST_/;

export class DrivenProgram implements Program {
  readonly seeded = false;
  readonly hasDriver = true;
  readonly framework: Program['framework'];
  readonly holdsDescriptor: boolean;
  readonly namesThatFit: Program['namesThatFit'];
  /** The program itself, and what the driver starts it with. */
  private behind?: { program: Program; launch: Launch };
  private dryRun?: { hasBegun: Promise<void>; end: Promise<Captured> };
  /** Set once the profile has turned out to be wrong about it. */
  private refusal?: string;

  /** `driver` treats the entry as any script. `programFor` gives undefined for what is no GoogleTest program. */
  constructor(
    private readonly subject: Subject,
    private readonly driver: Program,
    private readonly programFor: (subject: Subject) => Program | undefined,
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

  list(surroundings: Surroundings, seconds: number): Promise<string[]> {
    return this.withProgram(surroundings, (program) => program.list(surroundings, seconds));
  }

  findProgram(surroundings: Surroundings): Promise<void> {
    return this.withProgram(surroundings, () => Promise.resolve());
  }

  select(selection: CaseSelection | undefined, surroundings: Surroundings): Launch {
    const { behind } = this;
    return behind && (selection?.kind === 'names' || surroundings.bare)
      ? joinLaunches(behind.launch, behind.program.select(selection, surroundings))
      : this.driver.select(selection, surroundings);
  }

  async watch(
    selection: CaseSelection | undefined,
    listener: CaseListener,
    surroundings: Surroundings,
  ): Promise<Watch> {
    if (selection?.kind === 'names') {
      const own = await this.withProgram(surroundings, (program) =>
        program.watch(selection, listener, surroundings),
      );
      return { ...own, ...joinLaunches(this.behind?.launch, own) };
    }
    let hasLooked = false;
    const looking: CaseListener = {
      ...listener,
      started: (id) => {
        if (!hasLooked)
          this.look({ ...environmentOf(this.subject.test, surroundings.env), ...watch.variables });
        hasLooked = true;
        listener.started(id);
      },
    };
    const watch: Watch = await this.driver.watch(selection, looking, surroundings);
    const end: Watch['end'] = async () => {
      const sighting = await watch.end();
      if (sighting.observed && sighting.severalRuns) this.refusal ??= SEVERAL;
      return { ...sighting, throughDriver: true };
    };
    return { ...watch, end };
  }

  /** Unless a run has shown the program, the driver runs with no case. `work` need not wait for the end of that. */
  private async withProgram<T>(
    surroundings: Surroundings,
    work: (program: Program) => Promise<T>,
  ): Promise<T> {
    if (!this.behind && this.refusal === undefined) this.dryRun ??= this.startDryRun(surroundings);
    await this.dryRun?.hasBegun;
    const working = this.takesNames && this.behind ? work(this.behind.program) : undefined;
    const [ended] = await Promise.all([this.dryRun?.end, working]);
    if (ended) this.refusal ??= refusalAfter(ended, this.behind !== undefined);
    if (working && this.refusal === undefined) return working;
    throw new SetupError(
      `cannot see through the driver of ${this.subject.test.name}: it ${this.refusal ?? 'starts a program that takes no names'}`,
    );
  }

  /** GoogleTest opens its status file before any case. As a pipe, that holds the program until we have seen it. */
  private startDryRun({ env, supervisor }: Surroundings): DrivenProgram['dryRun'] {
    const { test, command, listSeconds: seconds } = this.subject;
    const [file = '', ...args] = command;
    const pipe = scratchFile(supervisor);
    const given = {
      ...environmentOf(test, env),
      ...sliceVariables({ index: limits.int32 - 1, total: limits.int32 }),
      GTEST_SHARD_STATUS_FILE: pipe,
    };
    let isOver = false;
    let reader: number | undefined;
    const end = capture(supervisor, { file: 'mkfifo', args: [pipe], env: {} }, { seconds })
      .then(() => capture(supervisor, { file, args, env: given, cwd: test.workingDirectory }, { seconds }))
      .finally(() => {
        isOver = true;
        if (reader !== undefined) closeSync(reader);
      });
    const poll = async (): Promise<void> => {
      while (!isOver && !this.look(given)) await sleep(POLL_MS);
      if (!isOver) reader = openSync(pipe, constants.O_RDONLY | constants.O_NONBLOCK);
    };
    return { end, hasBegun: Promise.race([poll(), end.then(() => undefined)]) };
  }

  /** Looks for the program among the processes of a driver that was `given` this environment. */
  private look(given: Environment): boolean {
    const parents = processesWith(`GTEST_SHARD_STATUS_FILE=${given.GTEST_SHARD_STATUS_FILE ?? ''}`);
    const found = [...parents.keys()].flatMap((pid) => {
      const started = describeProcess(pid);
      const behind = started && this.describe(started, given);
      return behind ? { pid, behind } : [];
    });
    // The others are copies that a case has started.
    const first = found.find(({ pid }) => !found.some((other) => other.pid === parents.get(pid)));
    this.behind ??= first?.behind;
    return first !== undefined;
  }

  private describe({ command, cwd, env }: StartedProcess, given: Environment): DrivenProgram['behind'] {
    const { subject } = this;
    const changes = Object.entries({ ...given, ...env })
      .map(([name]) => [name, env[name]] as const)
      .filter(([name, value]) => value !== given[name] && !PASSING_VARIABLE.test(name))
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

const SEVERAL = 'starts several GoogleTest programs, although its profile says startsOneProgram';

function refusalAfter({ failure, complaint, stdout }: Captured, wasSeen: boolean): string | undefined {
  if (failure !== undefined) return complaint;
  if (!wasSeen) return 'starts no GoogleTest program, or does not pass its environment on';
  const output = new Output();
  output.feed(Buffer.from(stdout));
  return output.end()?.severalRuns ? SEVERAL : undefined;
}

function joinLaunches(driver: Launch | undefined, own: Launch): Launch {
  return {
    command: own.command ?? driver?.command,
    workingDirectory: driver?.workingDirectory,
    variables: { ...driver?.variables, ...own.variables },
  };
}
