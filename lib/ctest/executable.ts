import { SetupError } from '../base/errors.js';
import { findOnPath } from '../base/files.js';
import type { Environment } from '../base/inputs.js';
import { capture } from '../process/capture.js';
import type { Supervisor } from '../process/supervisor.js';

export interface Ctest {
  file: string;
  version: string;
}

/** The first version with ENVIRONMENT_MODIFICATION, which gives each test its own variables. */
const OLDEST = { major: 3, minor: 22 };

export async function findCtest(env: Environment, supervisor: Supervisor): Promise<Ctest> {
  const remedy = `Install CMake ${OLDEST.major}.${OLDEST.minor} or newer, and put its ctest first on PATH.`;
  const file = findOnPath('ctest', env.PATH);
  if (file === undefined) throw new SetupError(`ctest is not on PATH. ${remedy}`);
  const result = await capture(supervisor, { file, args: ['--version'], env }, { seconds: 30 });
  if (result.failure !== undefined) throw new SetupError(`${file} --version ${result.failureWithOutput}`);
  const version = /version (\d+\.\d+\S*)/.exec(result.stdout)?.[1];
  if (version === undefined) throw new SetupError(`${file} --version printed no version. ${remedy}`);
  if (!isAtLeast({ file, version }, OLDEST.major, OLDEST.minor))
    throw new SetupError(`${file} is version ${version}, which is too old. ${remedy}`);
  return { file, version };
}

export function isAtLeast({ version }: Ctest, major: number, minor: number): boolean {
  const [ownMajor = 0, ownMinor = 0] = version.split('.').map((part) => parseInt(part));
  return ownMajor > major || (ownMajor === major && ownMinor >= minor);
}
