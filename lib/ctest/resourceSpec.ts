import { join } from 'node:path';
import { SetupError, unlessThrown } from '../base/errors.js';
import { isFile, readIfAny } from '../base/files.js';
import { capture } from '../process/capture.js';
import type { Supervisor } from '../process/supervisor.js';
import type { LoadTarget } from './target.js';

const GENERATOR = 'generate_resource_spec';

/** Runs the payload's generator, if it has one, and returns the file for `--resource-spec-file`. */
export async function generateResourceSpec(
  { payload, env }: LoadTarget,
  supervisor: Supervisor,
  seconds: number,
): Promise<string | undefined> {
  const file = join(payload, GENERATOR);
  if (!isFile(file)) return undefined;
  const cwd = supervisor.makeScratch('resources');
  const spec = join(cwd, 'resources.json');
  const result = await capture(supervisor, { file, args: [spec], env, cwd }, { seconds });
  const problem = result.failure === undefined ? checkSpec(readIfAny(spec) ?? '') : result.failureWithOutput;
  if (problem !== undefined) throw new SetupError(`no resource spec: ${file} ${problem}`);
  return spec;
}

/** Some versions of ctest answer a bad spec by running nothing and exiting 0. */
function checkSpec(text: string): string | undefined {
  if (text.trim() === '') return 'left its output file empty. Check that it can see a GPU.';
  const spec = unlessThrown((): unknown => JSON.parse(text));
  if (spec === undefined) return 'wrote a file that is not JSON';
  return spec instanceof Object && 'version' in spec && 'local' in spec
    ? undefined
    : 'wrote no "version" or "local"';
}
