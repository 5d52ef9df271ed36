// Works out what a test would start, without starting it.
import { basename, delimiter, resolve } from 'node:path';
import { memoize, unique } from '../base/collections.js';
import { findOnPath, isExecutable, isInside } from '../base/files.js';
import type { Environment } from '../base/inputs.js';
import { fromBytes } from '../ctest/cmake.js';
import { hasPlainName, ownVariables } from '../ctest/testVariables.js';
import { unwrap } from '../ctest/wrappers.js';
import { type ProgramFile, readProgramFile } from '../linux/programFile.js';
import type { Test } from '../model/tests.js';
import type { Component } from '../suite/setup.js';

export interface ResolvedCommand extends ProgramFile {
  test: Test;
  /** An absolute path, which may not exist, or a name that is not on PATH. */
  program: string;
  args: readonly string[];
  /** What the test sets on top of the component's environment. */
  variables: Environment;
  /** A wrapper such as `timeout` starts the program, and not ctest. */
  isWrapped: boolean;
}

export function resolveTestCommands(tests: readonly Test[], component: Component): ResolvedCommand[] {
  const readFile = memoize((program: string): ProgramFile =>
    program.includes('/') ? readProgramFile(program) : { isElf: false },
  );
  return tests.map((test) => {
    const start = unwrapCommand(test, test.command ?? test.definition.words.map(fromBytes), component);
    return { ...readFile(start.program), ...start };
  });
}

export function mpiLaunchers(launches: readonly ResolvedCommand[]): string[] {
  return unique(launches.map(({ program }) => program)).filter(
    (program) => /\/(mpirun|mpiexec|orterun)(\.\w+)?$/.test(program) && isExecutable(program),
  );
}

/** Resolves a program's name. A path resolves even if it does not exist, and a bare name only if it is on PATH. */
export function locate(word: string, cwd: string, searchPath: string | undefined): string | undefined {
  if (word.includes('/')) return resolve(cwd, word);
  const folders = searchPath?.split(delimiter).map((folder) => resolve(cwd, folder));
  return findOnPath(word, folders?.join(delimiter));
}

function unwrapCommand(
  test: Test,
  command: readonly string[],
  { env, payload }: Component,
): Omit<ResolvedCommand, keyof ProgramFile> {
  let variables = Object.fromEntries(Object.entries(ownVariables(test, env)).filter(hasPlainName));
  let [word = '', ...args] = command;
  for (let isWrapped = false; ; isWrapped = true) {
    // ctest looks a name up before it applies the test's variables, and a wrapper does so afterwards.
    const found = locate(word, test.workingDirectory, (isWrapped ? variables.PATH : undefined) ?? env.PATH);
    const inner = unwrap([word, ...args]);
    if (!inner || found === undefined || !isRealWrapper(found, payload))
      return { test, program: found ?? word, args, variables, isWrapped };
    variables = { ...variables, ...inner.assigned };
    [word = '', ...args] = inner.words;
  }
}

/** Tells a wrapper such as `timeout` from a test program of the same name in the payload. */
function isRealWrapper(path: string, payload: string): boolean {
  return isExecutable(path) && (basename(path) === 'cmake' || !isInside(path, payload));
}
