// Starts the ROCm runtime. A GPU can look fine in sysfs although every program that opens it crashes or hangs.
import { findOnPath } from '../../base/files.js';
import type { Environment } from '../../base/inputs.js';
import type { Allocation } from '../../environment/gpu/gpus.js';
import { type Observation, errorProblem, fact, warningProblem } from '../../preflight/problem.js';
import { capture } from '../../process/capture.js';
import type { Supervisor } from '../../process/supervisor.js';
import { quoteOutput } from '../../text/printable.js';

/** A rocminfo that takes longer counts as hung. */
const TIMEOUT_SECONDS = 10;
const LOADER_FAILED = 127;

/** `env` is the tests' environment. */
export async function checkRuntime(
  { gpus }: Allocation,
  { env, needed }: { env: Environment; needed: boolean },
  supervisor: Supervisor,
): Promise<Observation[]> {
  const file = findOnPath('rocminfo', env.PATH);
  if (file === undefined)
    return gpus.length > 0 ? [fact('runtime', 'not tried, since there is no rocminfo to start it with')] : [];
  const { failure, exitCode, stdout, stderr } = await capture(
    supervisor,
    { file, args: [], env },
    { seconds: TIMEOUT_SECONDS },
  );
  if (failure === undefined) return [fact('runtime', `it starts (${file})`)];
  // rocminfo is expected to fail without a GPU, which `checkGpus` has already reported.
  if (gpus.length === 0 && exitCode !== undefined && exitCode < LOADER_FAILED) return [];
  const words = stderr.trim() || stdout.trim();
  return [
    (needed ? errorProblem : warningProblem)(
      'runtime',
      `the runtime does not start: ${file} ${failure}${words && `:\n${quoteOutput(words, 5)}`}`,
      exitCode === LOADER_FAILED
        ? 'Install the library that it names, or install the runtime again.'
        : 'Look for amdgpu lines in dmesg. The GPU may need a reset, or the driver may not fit this ROCm.',
    ),
  ];
}
