// The Python that a test's own command starts, which need not be the python3 on its PATH.
import { realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { groupBy } from '../base/collections.js';
import { findOnPath, isExecutable, isFile } from '../base/files.js';
import type { Log } from '../base/inputs.js';
import type { Component } from '../suite/setup.js';
import type { Suite } from '../suite/suite.js';
import { count, listSome } from '../text/phrases.js';
import { type ResolvedCommand, resolveTestCommands, locate } from './resolvedCommand.js';
import { findPythonDemand } from './pythonNeeds.js';

const PYTHON = /^python[\d.]*$/;

/** Undefined if the test starts no Python, or if its interpreter is missing, which the check of commands reports. */
export function findTestPython(
  { program, interpreter, variables, test }: ResolvedCommand,
  { env }: Component,
): string | undefined {
  const word = [program, interpreter].find((candidate) => PYTHON.test(basename(candidate ?? '')));
  const file = word && locate(word, test.workingDirectory, variables.PATH ?? env.PATH);
  return file && isExecutable(file) ? file : undefined;
}

/** Whether `file` is, under any name, the python3 on PATH or the interpreter that `--python` chose. */
export function isStandardPython(file: string, { env, python }: Component): boolean {
  return [findOnPath('python3', env.PATH), python?.file].some(
    (standard) => standard !== undefined && interpreterIdentity(standard) === interpreterIdentity(file),
  );
}

export function ownPythonRemedy(file: string): string {
  return `These tests choose ${file} themselves, whatever --python says: see to that interpreter, or let them run python3.`;
}

/** Warns of tests that start another Python. Preflight cannot, because it runs before the tests are listed. */
export function warnAboutOtherPythons({ components, request }: Suite, log: Log): void {
  for (const component of components) {
    const isChecked = request.preflight === true && findPythonDemand(component)?.waived === false;
    if (!isChecked && !component.python) continue;
    const launches = resolveTestCommands(
      component.selected.filter(({ disabled }) => !disabled),
      component,
    );
    const unreached = component.python ? '--python does not reach' : 'the preconditions did not check';
    for (const [file, same] of groupBy(launches, (launch) => findTestPython(launch, component))) {
      if (file === undefined || isStandardPython(file, component)) continue;
      const names = listSome(
        same.map(({ test }) => test.name),
        3,
      );
      log.warn(
        { component: component.name },
        `${component.name}: ${unreached} ${file}, the interpreter of ${count(same.length, 'test')} (${names})\n${ownPythonRemedy(file)}`,
      );
    }
  }
}

/** The real path of the interpreter, or of its venv: a venv's Python is a symlink, but has its own packages. */
function interpreterIdentity(file: string): string {
  const environment = dirname(dirname(file));
  return realpathSync(isFile(join(environment, 'pyvenv.cfg')) ? environment : file);
}
