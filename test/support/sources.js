// Stand-ins for suites that are not installed as a CTestTestfile.cmake.
import { readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { readJson } from './cli.js';

/** Writes a profile, and returns the arguments that name its component. */
export function profile(box, name, data) {
  box.write(`profiles/${name}.yaml`, stringify(data));
  return [name, '--profiles', box.path('profiles')];
}

/** A CMake project at a path in the sandbox. With no language, it is configured in a moment. */
export function project(box, path, body, languages = 'NONE') {
  const head = `cmake_minimum_required(VERSION 3.22)\nproject(stand_in LANGUAGES ${languages})\nenable_testing()\n`;
  return dirname(box.write(`${path}/CMakeLists.txt`, `${head}${body}\n`));
}

/** Every path below a folder with its time, to tell that nothing was written there. */
export function stateOf(folder) {
  return readdirSync(folder, { recursive: true })
    .sort()
    .map((path) => [path, statSync(join(folder, path)).mtimeMs]);
}

export function testsOf({ out }) {
  return readJson(out, 'summary.json').suites.flatMap((suite) => suite.tests);
}
