// Captures the stack traces of a test that timed out, with rocgdb or gdb.
import { basename } from 'node:path';
import { memoize } from '../base/collections.js';
import { findOnPath } from '../base/files.js';
import type { Environment } from '../base/inputs.js';
import { untilStopped } from '../base/stop.js';
import type { EndedProcess } from '../linux/processes.js';
import { capture } from '../process/capture.js';
import type { Supervisor } from '../process/supervisor.js';
import { truncate } from '../text/printable.js';

/** The debugger's time-out. It is short, since the test is killed only after the debugger ends. */
export const STACK_SECONDS = 5;
export const STACKS_HEADING = '[rocm-ctest: the stacks of';
/** When hundreds of tests time out, more stacks would tell nothing new and only add to the wait. */
const MOST_TESTS = 20;
const MOST_PROCESSES = 4;
const SHELLS = ['sh', 'bash', 'dash'];

const ARGUMENTS = [
  ...['-nx', '-batch'],
  // Arguments may hold secrets, and the stacks go into reports.
  ...['-iex', 'set print frame-arguments none', '-iex', 'set auto-load python-scripts off'],
  ...['-ex', 'thread apply all -ascending -c backtrace 40'],
];

const debuggerOn = memoize((path: string) => findOnPath('rocgdb', path) ?? findOnPath('gdb', path));

export class StackTracer {
  private taken = 0;

  constructor(private readonly supervisor: Supervisor) {}

  canTake(env: Environment): boolean {
    return this.taken < MOST_TESTS && debuggerOn(env.PATH ?? '') !== undefined;
  }

  /** `processes` must be stopped, children after their parents. Never throws, and returns early if the run stops. */
  async take(processes: readonly EndedProcess[], env: Environment): Promise<string> {
    const file = debuggerOn(env.PATH ?? '');
    if (file === undefined) return '';
    this.taken++;
    // A shell only waits for its children.
    const programs = processes.filter(({ command }) => !SHELLS.includes(command));
    const chosen = (programs.length > 0 ? programs : processes).slice(-MOST_PROCESSES);
    const texts = chosen.map(() => '');
    const work = chosen.map(async (target, position) => {
      texts[position] = await this.describe(target, file, env);
    });
    await untilStopped(Promise.allSettled(work), this.supervisor.signal);
    return texts.join('');
  }

  private async describe({ pid, command }: EndedProcess, file: string, env: Environment): Promise<string> {
    const { stdout, stderr, failure } = await capture(
      this.supervisor,
      {
        file,
        args: [...ARGUMENTS, '-p', String(pid)],
        // There is no time to download symbols, and what the tests preload is not meant for the debugger.
        env: { ...env, DEBUGINFOD_URLS: '', LD_PRELOAD: undefined },
        cwd: '/',
      },
      { seconds: STACK_SECONDS },
    );
    const lines = stdout.split('\n').filter((line) => /^(Thread \d|#\d)/.test(line));
    const name = `${command} (process ${pid})`;
    if (lines.some((line) => line.startsWith('#')))
      return `${STACKS_HEADING} ${name} at the time-out]\n${lines.map((line) => `${truncate(line, 500)}\n`).join('')}`;
    const why = /^ptrace: .*/m.exec(stderr)?.[0] ?? failure ?? 'it printed none';
    return `[rocm-ctest: no stacks of ${name} from ${basename(file)}: ${why}]\n`;
  }
}
