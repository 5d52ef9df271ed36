// The launches of a component's tests, also of those whose program ctest cannot find.
import { join } from 'node:path';
import { unique } from '../../base/collections.js';
import { isExecutable, readIfAny } from '../../base/files.js';
import { limits } from '../../base/limits.js';
import { makeEntryFolder, targetArguments, writeEntryFile } from '../../ctest/scratch.js';
import type { Test } from '../../model/tests.js';
import { type Launch, describeLaunches } from '../../preflight/launch.js';
import { capture } from '../../process/capture.js';
import type { Supervisor } from '../../process/supervisor.js';
import type { LoadedComponent } from '../../suite/suite.js';

export async function launchesOf(
  tests: readonly Test[],
  component: LoadedComponent,
  supervisor: Supervisor,
  seconds: number,
): Promise<Launch[]> {
  const unfound = tests.some(({ command }) => !command)
    ? await askUnfound(component, supervisor, seconds)
    : undefined;
  return describeLaunches(tests, component, unfound);
}

export function mpiLaunchers(launches: readonly Launch[]): string[] {
  return unique(launches.flatMap(({ program }) => program ?? [])).filter(
    (program) => /\/(mpirun|mpiexec|orterun)(\.\w+)?$/.test(program) && isExecutable(program),
  );
}

/** The listing drops the command that ctest cannot find. Its log names each, in the order of the tests. */
async function askUnfound(
  { target, tests }: LoadedComponent,
  supervisor: Supervisor,
  seconds: number,
): Promise<Map<number, string>> {
  const cwd = makeEntryFolder(supervisor, target.payload);
  writeEntryFile(cwd, target.payload);
  const log = join(cwd, 'listing.log');
  const args = ['--show-only=json-v1', '--output-log', log, ...targetArguments(target)];
  await capture(
    supervisor,
    { file: target.ctest.file, args, env: target.env, cwd },
    { seconds, bytes: limits.listingBytes },
  );
  const names = [...(readIfAny(log) ?? '').matchAll(/^Could not find executable (.*)$/gm)]
    .map(([, name = '']) => name)
    .filter((name) => name !== 'NOT_AVAILABLE');
  const lacking = tests.filter(({ command }) => !command);
  return new Map(
    names.length === lacking.length ? lacking.map(({ index }, at) => [index, names[at] ?? '']) : [],
  );
}
