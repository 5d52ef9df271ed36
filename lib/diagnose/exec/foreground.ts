// Runs a program on the user's terminal.
import { constants } from 'node:os';
import { isatty } from 'node:tty';
import { execa } from 'execa';
import { SetupError } from '../../base/errors.js';
import type { Command } from '../../process/supervisor.js';

/** Until the returned function is called, signals go to `handler` and do not stop us. */
export type DivertSignals = (handler: (signal: NodeJS.Signals) => void) => () => void;

/** Returns the exit code that a shell would give. */
export async function runInForeground(
  { file, args, env, cwd }: Command,
  divert: DivertSignals,
): Promise<number> {
  const child = execa(file, args, { cwd, env, extendEnv: false, stdio: 'inherit', reject: false });
  // The terminal already sends Ctrl-C and Ctrl-\ to the child, so they are not forwarded.
  const fromKeys = [0, 1, 2].some(isatty) ? ['SIGINT', 'SIGQUIT'] : [];
  const restore = divert((signal) => {
    if (!fromKeys.includes(signal)) child.kill(signal);
  });
  const { exitCode, signal, originalMessage } = await child.finally(restore);
  if (signal) return 128 + constants.signals[signal];
  if (exitCode === undefined) throw new SetupError(`cannot start ${file}: ${originalMessage ?? ''}`);
  return exitCode;
}
