// ctest writes Testing/ into the folder where it starts, so it starts in one that only points at the payload.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isFile, readIfAny } from '../base/files.js';
import type { Environment } from '../base/inputs.js';
import { TEST_FILE } from '../discover/payloads.js';
import type { Supervisor } from '../process/supervisor.js';
import { flagWords } from '../text/shell.js';
import type { Ctest } from './executable.js';

/** A payload, and what it takes to load it. */
export interface Target {
  ctest: Ctest;
  payload: string;
  env: Environment;
  /** The configuration of a multi-config build tree. */
  buildConfig?: string;
}

/** Properties to set on top of the payload's, by test name. A list is a CMake list. */
export type Overlay = ReadonlyMap<string, Readonly<Record<string, string | readonly string[]>>>;

/** ctest runs these commands around the tests, and around a listing too. */
const HOOKS = ['CTEST_CUSTOM_PRE_TEST', 'CTEST_CUSTOM_POST_TEST'];

export function makeEntryFolder(supervisor: Supervisor, payload: string, withHooks = false): string {
  const folder = supervisor.makeScratch('ctest');
  // The commands expect to start in the payload. ctest splits them at spaces, and obeys quotes and backslashes.
  const inPayload = quoteCmake(`env -C "${payload.replaceAll('"', '\\"')}" `);
  const hooks = HOOKS.map((hook) =>
    withHooks
      ? `list(FILTER ${hook} EXCLUDE REGEX "^$")\nlist(TRANSFORM ${hook} PREPEND ${inPayload})`
      : `unset(${hook})`,
  );
  for (const name of ['CTestCustom.cmake', 'CTestCustom.ctest']) {
    const custom = join(payload, name);
    if (isFile(custom))
      writeFileSync(join(folder, name), `include(${quoteCmake(custom)})\n${hooks.join('\n')}\n`);
  }
  return folder;
}

/** `entries` are CMake text for tests of our own. The overlay applies to them too. */
export function writeEntryFile(
  folder: string,
  payload: string,
  overlay: Overlay = new Map(),
  entries = '',
): void {
  // Unlike include(), subdirs() keeps the tests' working directories and relative commands.
  const lines = [`subdirs(${quoteCmake(payload)})`, entries];
  for (const [name, properties] of overlay) {
    const words = Object.entries(properties).map(
      ([key, value]) => `${key} ${typeof value === 'string' ? quoteCmake(value) : quoteCmakeList(value)}`,
    );
    // A test of this name would end the list of names, and no quoting prevents that.
    if (name !== 'PROPERTIES')
      lines.push(`set_tests_properties(${quoteCmake(name)} PROPERTIES ${words.join(' ')})`);
  }
  writeFileSync(join(folder, TEST_FILE), `${lines.join('\n')}\n`);
}

export function targetArguments(target: Target): string[] {
  return flagWords('--build-config', target.buildConfig);
}

/** A build tree's default time-out. The file itself is not forwarded: its BuildDirectory would redirect ctest. */
export function readDartTimeout(payload: string): number | undefined {
  const seconds = Number(
    /^TimeOut: *([\d.]+)/m.exec(readIfAny(join(payload, 'DartConfiguration.tcl')) ?? '')?.[1],
  );
  return seconds > 0 ? seconds : undefined;
}

export function quoteCmakeList(items: readonly string[]): string {
  return quoteCmake(items.map((item) => item.replaceAll(';', '\\;')).join(';'));
}

export function quoteCmake(text: string): string {
  return `"${text
    .replace(/[\\"$@]/g, '\\$&')
    .replaceAll('\r', '\\r')
    .replaceAll('\n', '\\n')}"`;
}
