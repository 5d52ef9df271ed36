// Probes a Python interpreter for its version and executable.
import { isExecutable, statIfAny } from '../../base/files.js';
import type { Environment } from '../../base/inputs.js';
import { type Captured, capture } from '../../process/capture.js';
import type { Command, Supervisor } from '../../process/supervisor.js';

export interface Python {
  /** The path to start. It is not a real path: resolving its symlinks would leave a virtual environment. */
  file: string;
  /** Such as `3.10.4`. */
  version: string;
  /** `sys.executable`, which differs from `file` behind a wrapper such as a pyenv shim. */
  executable: string;
}

/** A working interpreter, or the `problem` with the file as a phrase to follow its name. */
export type Probe = Python | { file: string; problem: string };

export type PythonCommand = Omit<Command, 'args'>;

const PYTHON_TIMEOUT_SECONDS = 15;
/** Also valid in Python 2, so that its version is reported and not a syntax error. */
const VERSION_SCRIPT =
  'import sys; print("\\nPython %d.%d.%d " % tuple(sys.version_info[:3]) + (sys.executable or ""))';

export async function probePython(command: PythonCommand, supervisor: Supervisor): Promise<Probe> {
  const { file } = command;
  if (!isExecutable(file)) return { file, problem: statIfAny(file) ? 'is not executable' : 'does not exist' };
  const result = await runPython(command, ['-c', VERSION_SCRIPT], supervisor);
  const [, version, executable] = /^Python (\d+\.\d+\.\d+) ?(.*)$/m.exec(result.stdout) ?? [];
  if (version !== undefined) return { file, version, executable: executable || file };
  return {
    file,
    problem: result.failure === undefined ? 'does not answer as Python does' : result.failureWithOutput,
  };
}

/** Writes no .pyc files: the prefix may be on the module path, and we never write into the prefix. */
export function runPython(
  command: PythonCommand,
  args: readonly string[],
  supervisor: Supervisor,
): Promise<Captured> {
  const env: Environment = { ...command.env, PYTHONDONTWRITEBYTECODE: '1' };
  return capture(supervisor, { ...command, args, env }, { seconds: PYTHON_TIMEOUT_SECONDS });
}

/** Compares only as many numbers as the minimum has. */
export function meetsMinimum(version: string, minimum = '3'): boolean {
  const found = version.split('.').map(Number);
  const differences = minimum.split('.').map((wanted, at) => (found[at] ?? 0) - Number(wanted));
  return (differences.find((difference) => difference !== 0) ?? 0) >= 0;
}

export function describeProbe(probe: Probe): string {
  if ('problem' in probe) return `${probe.file} ${probe.problem}`;
  const { file, version, executable } = probe;
  return `${file} is Python ${version}${executable === file ? '' : ` (${executable})`}`;
}
