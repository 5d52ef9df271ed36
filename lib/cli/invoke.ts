// What surrounds every command: diagnostics, signals, clean-up, and turning an error into an exit code.
import { setMaxListeners } from 'node:events';
import { constants, tmpdir } from 'node:os';
import { setFlagsFromString } from 'node:v8';
import { ExitCode, ExpectedError, UsageError, describeError, errorCode } from '../base/errors.js';
import type { Log } from '../base/inputs.js';
import { Stop, getStopReason, untilStopped } from '../base/stop.js';
import type { DivertSignals } from '../diagnose/exec/foreground.js';
import { explainDescriptors, requireSpareDescriptors } from '../process/descriptors.js';
import { Supervisor } from '../process/supervisor.js';
import { Terminal } from '../report/terminal.js';
import { COMMANDS, acceptedFlags, commandName } from './commandList.js';
import { Flags } from './flags.js';
import { createLogger } from './logger.js';
import type { CommandSpec } from './spec.js';
import { LOG_FORMATS, LOG_LEVELS } from './specs/shared.js';

export interface Parsed {
  spec: CommandSpec;
  values: Record<string, unknown>;
}

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** Exit by force before GitHub follows its SIGINT with SIGTERM, after 7.5 s. The watchdog then cleans up. */
const FORCED_EXIT_MS = 6500;

export async function invoke(parsed: Parsed | UsageError, args: readonly string[]): Promise<number> {
  // V8 lets the heap grow to four times what is in use, and the tests need that memory more.
  setFlagsFromString('--heap-growing-percent=25');
  // Children do not inherit ROCM_CTEST_CONFIG: a rocm-ctest that we start, as on a node, gets its settings as flags.
  const { ROCM_CTEST_CONFIG: inheritedConfig, ...env } = process.env;
  const terminal = new Terminal(process.stdout, process.stderr, env);
  // A command line that does not parse still gets its error in the format that it asks for.
  let log = createLogger(terminal, /(^| )--log-format[= ]json( |$)/.test(args.join(' ')) ? 'json' : 'text');
  const controller = new AbortController();
  // Every running child listens, and Node takes more than ten listeners for a leak.
  setMaxListeners(0, controller.signal);
  const stop = (reason: unknown): void => controller.abort(explainExhaustion(reason));
  const supervisor = new Supervisor(controller.signal);
  const { interruption, divertSignals } = watchSignals(stop);
  terminal.onFailure = (error) => stop(new Stop('error', stdoutProblem(error)));

  let exitCode: number;
  try {
    if (parsed instanceof UsageError) throw parsed;
    if (process.platform !== 'linux') throw new ExpectedError('only Linux is supported', ExitCode.setup);
    let flags = new Flags(parsed.values);
    const config = acceptedFlags(parsed.spec).config && (flags.text('config') ?? inheritedConfig?.trim());
    if (config) flags = (await import('./config.js')).readConfig(config, parsed.spec, parsed.values, env);
    log = createLogger(
      terminal,
      flags.choice('log-format', LOG_FORMATS),
      flags.choice('log-level', LOG_LEVELS),
    );
    requireSpareDescriptors();
    const { execute } = await parsed.spec.load();
    exitCode = await execute({
      flags,
      env,
      log,
      terminal,
      supervisor,
      stop,
      divertSignals,
      commandNames: COMMANDS.map(commandName),
    });
  } catch (error) {
    exitCode = logError(explainExhaustion(error), log);
  }
  await supervisor
    .close()
    .catch((error: unknown) => log.warn(`cannot remove the scratch folder: ${describeError(error)}`));

  const wasStopped = getStopReason(controller.signal)?.reason === 'error';
  // A blocked stdout pipe must not keep us alive past the deadline.
  if (getStopReason(controller.signal)?.reason === 'deadline')
    setTimeout(() => process.exit(exitCode), FORCED_EXIT_MS).unref();
  await untilStopped(terminal.flush(), interruption);
  if (terminal.failure && !wasStopped) {
    log.error(stdoutProblem(terminal.failure));
    // EPIPE means that the reader has seen enough, as with `head`. Any other write error has lost the report.
    if (errorCode(terminal.failure) !== 'EPIPE') exitCode ||= ExitCode.unproven;
  }
  return getStopReason(interruption)?.exitCode ?? exitCode;
}

/** Only the first signal counts: npm passes on a Ctrl-C that the terminal has sent to us as well. */
function watchSignals(stop: (reason: Stop) => void): {
  interruption: AbortSignal;
  divertSignals: DivertSignals;
} {
  const interruption = new AbortController();
  let diverted: ((signal: NodeJS.Signals) => void) | undefined;
  for (const name of SIGNALS) {
    process.on(name, () => {
      diverted?.(name);
      if (diverted || interruption.signal.aborted) return;
      const reason = new Stop('signal', `stopped by ${name}`, 128 + constants.signals[name]);
      setTimeout(() => process.exit(reason.exitCode), FORCED_EXIT_MS).unref();
      interruption.abort(reason);
      stop(reason);
    });
  }
  const divertSignals: DivertSignals = (handler) => {
    diverted = handler;
    process.on('SIGQUIT', handler);
    return () => {
      diverted = undefined;
      process.off('SIGQUIT', handler);
    };
  };
  return { interruption: interruption.signal, divertSignals };
}

/** Adds a remedy to the errors for running out of file descriptors or disk space. */
function explainExhaustion(error: unknown): unknown {
  return explainFullDisk(explainDescriptors(error));
}

/** Failed writes to the output folder are reported where they happen, so this error is about a scratch file. */
function explainFullDisk(error: unknown): unknown {
  if (!['ENOSPC', 'EDQUOT', 'EFBIG'].includes(errorCode(error) ?? '')) return error;
  return new Stop(
    'error',
    `cannot write a scratch file in ${tmpdir()}: ${describeError(error)}. Set TMPDIR to a folder with room.`,
  );
}

function stdoutProblem(error: Error): string {
  return errorCode(error) === 'EPIPE'
    ? 'stdout was closed by its reader'
    : `cannot write to stdout: ${describeError(error)}`;
}

function logError(error: unknown, log: Log): number {
  if (error instanceof ExpectedError) {
    log.error(error.message);
    return error.exitCode;
  }
  log.error(
    `this is a bug in rocm-ctest; please report it:\n${error instanceof Error ? (error.stack ?? '') : String(error)}`,
  );
  return ExitCode.bug;
}
