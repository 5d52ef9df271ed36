// Starts every child process, and sees to it that none of them, nor any scratch file, outlives the command.
import { randomBytes } from 'node:crypto';
import { closeSync, mkdirSync, mkdtempSync, openSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { type Options, execa } from 'execa';
import { SetupError, describeError } from '../base/errors.js';
import type { Environment } from '../base/inputs.js';
import {
  type EndedProcess,
  type FrozenProcesses,
  type ProcessMarks,
  MARKER_DESCRIPTOR,
  endProcesses,
  freezeTree,
} from '../linux/processes.js';
import { requireSpareDescriptors } from './descriptors.js';
import { type CleanupTargets, cleanUp } from './cleanup.js';
import { startWatchdog } from './watchdog.js';

export interface Command {
  file: string;
  args: readonly string[];
  env: Environment;
  cwd?: string;
}

export interface Exit {
  exitCode?: number;
  signal?: string;
  /** Why the program could not be started. */
  startError?: string;
  /** The processes that it left running, which we then killed. */
  leaked: EndedProcess[];
}

export interface Child {
  stdout: Readable;
  stderr: Readable;
  /** Resolves when the program and everything that it started are gone. */
  exit: Promise<Exit>;
  kill(): void;
  /** Kills the processes of one test, whose `entryVariable` is `entryName`, and leaves the rest running. */
  endTest(entryName: string): Promise<EndedProcess[]>;
  /** Sends SIGSTOP to that test's process tree. */
  freezeTest(entryName: string): FrozenProcesses;
}

/** How long to wait for EOF on a pipe that is held open by a process which we cannot find or kill. */
const PIPE_GRACE_MS = 1000;

export class Supervisor {
  private readonly id = randomBytes(8).toString('hex').toUpperCase();
  /** The id is in the variables' names, so that a nested rocm-ctest does not overwrite the outer one's marks. */
  private readonly childVariable = `ROCM_CTEST_RUN_${this.id}`;
  readonly entryVariable = `ROCM_CTEST_PART_${this.id}`;
  private active?: CleanupTargets & { dismissWatchdog: () => Promise<void> };
  private serial = 0;

  /** When `signal` aborts, every child is killed. */
  constructor(readonly signal: AbortSignal) {}

  /** A new empty folder, removed by `close`. */
  makeScratch(label: string): string {
    const folder = join(this.activate().scratch, `${label}-${++this.serial}`);
    mkdirSync(folder);
    return folder;
  }

  /** `childSignal` aborts this child alone. */
  start({ file, args, env, cwd }: Command, childSignal?: AbortSignal): Child {
    this.signal.throwIfAborted();
    requireSpareDescriptors();
    const serial = `${++this.serial}.`;
    const marker = join(this.activate().scratch, `marker-${serial}`);
    const descriptor = openSync(marker, 'a');
    const unused = Array<'ignore'>(MARKER_DESCRIPTOR - 3).fill('ignore');
    const subprocess = execa(file, args, {
      cwd,
      env: { ...env, [this.childVariable]: serial },
      extendEnv: false,
      // A session of its own keeps a terminal's Ctrl-C from reaching the tests before we have handled it.
      detached: true,
      buffer: false,
      reject: false,
      // execa's types allow only the descriptors up to 9 here.
      stdio: ['ignore', 'pipe', 'pipe', ...unused, descriptor] as unknown as Options['stdio'],
    });
    closeSync(descriptor);
    const { stdout, stderr, pid } = subprocess;
    if (!stdout || !stderr) throw new Error('a piped child has no streams');

    const kill = (): void => void subprocess.kill('SIGKILL');
    const marks = { variable: `${this.childVariable}=${serial}`, file: marker, session: pid };
    let descendants: Promise<EndedProcess[]> | undefined;
    // After SIGSTOP, ctest starts no further test but keeps its pipes open, so a test can print while it cleans up.
    const stop = (): void => {
      subprocess.kill('SIGSTOP');
      descendants ??= endProcesses({ ...marks, exceptPid: pid }).finally(kill);
    };
    for (const signal of [this.signal, childSignal]) signal?.addEventListener('abort', stop);
    if (childSignal?.aborted) stop();
    // execa's promise also waits for the pipes, which a leaked process may hold open.
    const exited = new Promise<Omit<Exit, 'leaked'>>((resolve) => {
      subprocess.once('exit', (code, signal) =>
        resolve({ exitCode: code ?? undefined, signal: signal ?? undefined }),
      );
      if (pid === undefined)
        void subprocess.then((result) => resolve({ startError: result.originalMessage }));
    });
    const exit = exited.then(async (status) => {
      for (const signal of [this.signal, childSignal]) signal?.removeEventListener('abort', stop);
      const leaked = await (descendants ?? endProcesses(marks));
      for (const stream of [stdout, stderr]) endWhenIdle(stream);
      return { ...status, leaked };
    });
    const entryMarks = (entryName: string): ProcessMarks => ({
      variable: `${this.entryVariable}=${entryName}\0`,
      sharedSession: pid,
    });
    return {
      stdout,
      stderr,
      exit,
      kill,
      endTest: (entryName) => endProcesses(entryMarks(entryName)),
      freezeTest: (entryName) => freezeTree(entryMarks(entryName), pid),
    };
  }

  async close(): Promise<void> {
    const active = this.active;
    if (!active) return;
    this.active = undefined;
    try {
      await cleanUp(active);
    } finally {
      await active.dismissWatchdog();
    }
  }

  private activate(): CleanupTargets {
    if (!this.active) {
      const scratch = createScratchRoot();
      const targets = {
        scratch,
        marks: { variable: `${this.childVariable}=`, file: join(scratch, 'marker-') },
      };
      this.active = { ...targets, dismissWatchdog: startWatchdog(targets) };
    }
    return this.active;
  }
}

/** A phrase to follow the program's name, such as "exited with code 2". */
export function describeExit({ exitCode, signal, startError }: Exit): string {
  if (startError !== undefined) return `could not be started (${startError})`;
  return signal ? `was killed by ${signal}` : `exited with code ${exitCode ?? 'unknown'}`;
}

/** Removes the random name and the serial number from scratch paths, since they differ from run to run. */
export function withoutScratch(text: string): string {
  return text.replace(/\/rocm-ctest-\w{6}(\/[\w-]+)-\d+/g, '$1');
}

function createScratchRoot(): string {
  try {
    return realpathSync(mkdtempSync(join(tmpdir(), 'rocm-ctest-')));
  } catch (error) {
    throw new SetupError(
      `cannot create a scratch folder in ${tmpdir()}: ${describeError(error)}. Set TMPDIR to a writable folder.`,
    );
  }
}

/** Forces EOF on a stream that stays drained and open for `PIPE_GRACE_MS`. */
function endWhenIdle(stream: Readable): void {
  if (stream.readableEnded || stream.destroyed) return;
  let wasIdle = false;
  const timer = setInterval(() => {
    const idle = stream.readableLength === 0;
    if (idle && wasIdle) {
      stream.push(null);
      stream.once('end', () => stream.destroy());
      clearInterval(timer);
    }
    wasIdle = idle;
  }, PIPE_GRACE_MS / 2);
  stream.once('close', () => clearInterval(timer));
}
