// Stand-ins for ROCm's GoogleTest programs. standIns/cases.cpp lists the variables that steer them.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { requireTool } from './tools.js';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** The path of a GoogleTest program. It is compiled once for all test files. */
export async function buildCases(source = here('standIns/cases.cpp'), flags = []) {
  const folder = here('../../node_modules/.cache/stand-ins');
  const binary = join(
    folder,
    `${basename(source, '.cpp')}-${createHash('sha256')
      .update(readFileSync(source) + flags.join())
      .digest('hex')
      .slice(0, 12)}`,
  );
  if (!existsSync(binary)) {
    mkdirSync(folder, { recursive: true });
    const compiler = requireTool('g++', 'Install g++ and libgtest-dev');
    await execa(compiler, ['-O0', source, ...flags, '-o', `${binary}.${process.pid}`, '-lgtest', '-pthread']);
    renameSync(`${binary}.${process.pid}`, binary);
  }
  return binary;
}

/** The same program with GoogleTest 1.18, from conda-forge. */
export function buildCasesWith118() {
  const home = here('../../.ci/tools/googletest-1.18');
  if (!existsSync(home)) throw new Error(`GoogleTest 1.18 is not in ${home} (.ci/run installs it)`);
  return buildCases(undefined, [
    '-std=c++17',
    `-I${home}/include`,
    `-L${home}/lib`,
    `-Wl,-rpath,${home}/lib`,
  ]);
}

/** The command that runs the program as rocBLAS does. It writes test_detail.xml into its working directory. */
export function behindDriver(binary) {
  return [requireTool('python3', 'Install python3'), here('standIns/driver.py'), binary, '-t', 'ctest_quick'];
}

/** rocBLAS's profile for a script of which nothing is known but its framework. */
export const OPAQUE_DRIVER =
  'extends: rocblas\nframework: [{ is: googletest, flagFile: false, variables: { PYTHONUNBUFFERED: 1 } }]\n';

/** The names of the cases from `start` up to, but without, `end`. */
export function caseNames(start, end, perSuite = 10) {
  return Array.from(
    { length: end - start },
    (_, step) => `S${Math.floor((start + step) / perSuite)}.c${start + step}`,
  );
}
