// Where this package is installed, and its version.
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

/** This file is two folders deep both in tsc's output and in the bundle. */
export const packageRoot = resolve(fileURLToPath(new URL('../..', import.meta.url)));

export const commandPath = join(packageRoot, 'bin', 'rocm-ctest.js');

/** The launcher of the standalone archive, which bundles Node. Undefined for any other install. */
export const archiveCommand =
  process.execPath === resolve(packageRoot, '../node')
    ? resolve(packageRoot, '../../bin/rocm-ctest')
    : undefined;

export const packageVersion = (
  JSON.parse(readFileSync(join(packageRoot, 'package.json'), 'utf8')) as { version: string }
).version;
