// Works out what each test would start, without starting it.
import { basename, join, resolve } from 'node:path';
import { unique } from '../../base/collections.js';
import { findOnPath, isExecutable, readIfAny } from '../../base/files.js';
import type { Environment } from '../../base/inputs.js';
import { limits } from '../../base/limits.js';
import { makeEntryFolder, targetArguments, writeEntryFile } from '../../ctest/scratch.js';
import type { Test } from '../../plan/tests.js';
import { capture } from '../../process/capture.js';
import type { Supervisor } from '../../process/supervisor.js';
import type { LoadedComponent } from '../../suite/load.js';
import { type ProgramFile, readProgramFile } from './programFile.js';
import { ownVariables, parseAssignment } from './variables.js';

export interface Launch extends ProgramFile {
  test: Test;
  /** An absolute path, which may not exist, or a name that is not on PATH. Undefined if ctest does not tell. */
  program?: string;
  args: readonly string[];
  /** What the test sets on top of the component's environment. */
  variables: Environment;
}

export async function launchesOf(
  tests: readonly Test[],
  component: LoadedComponent,
  supervisor: Supervisor,
  seconds: number,
): Promise<Launch[]> {
  const unfound = tests.some(({ command }) => !command)
    ? await askUnfound(component, supervisor, seconds)
    : undefined;
  const files = new Map<string, ProgramFile>();
  return tests.map((test) => {
    const own = ownVariables(test, component.env);
    const { words, assigned } = unwrapEnv(test.command ?? [unfound?.get(test.index) ?? []].flat());
    const [word, ...args] = words;
    const variables = { ...own, ...assigned };
    if (word === undefined) return { test, args, variables, isElf: false };
    // ctest looks a name up before it applies the test's variables, and `env` does so afterwards.
    const searchPath = (test.command ? variables.PATH : undefined) ?? component.env.PATH;
    const program = locate(word, test.workingDirectory, searchPath) ?? word;
    const file = files.get(program) ?? (program.includes('/') ? readProgramFile(program) : { isElf: false });
    files.set(program, file);
    return { ...file, test, program, args, variables };
  });
}

/** Where a command's word leads: a path whether or not it exists, and a bare name only if it is on PATH. */
export function locate(word: string, cwd: string, searchPath: string | undefined): string | undefined {
  return word.includes('/') ? resolve(cwd, word) : findOnPath(word, searchPath);
}

export function mpiLaunchers(launches: readonly Launch[]): string[] {
  return unique(launches.flatMap(({ program }) => program ?? [])).filter(
    (program) => /\/(mpirun|mpiexec|orterun)(\.\w+)?$/.test(program) && isExecutable(program),
  );
}

/** The command behind `env` or `cmake -E env`. With options, which could change the lookup, it stays as it is. */
function unwrapEnv(command: readonly string[]): { words: readonly string[]; assigned: Environment } {
  const name = basename(command[0] ?? '');
  const start = name === 'env' ? 1 : name === 'cmake' && command[1] === '-E' && command[2] === 'env' ? 3 : 0;
  const end = command.findIndex((word, at) => at >= start && parseAssignment(word).length === 0);
  if (start === 0 || (command[end]?.startsWith('-') ?? true)) return { words: command, assigned: {} };
  return {
    words: command.slice(end),
    assigned: Object.fromEntries(command.slice(start, end).flatMap(parseAssignment)),
  };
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
