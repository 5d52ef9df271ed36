// Gets our plugin into a pytest process.
//
// The plugin poses as an installed package on PYTHONPATH, which pytest loads automatically. Naming it with -p would
// fail the test wherever it cannot be imported. This way, such a test still runs, only unobserved.
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { memoize } from '../../base/collections.js';
import type { Environment } from '../../base/inputs.js';
import { packageRoot } from '../../base/package.js';
import type { Supervisor } from '../../process/supervisor.js';
import type { Launch } from '../program.js';
import { parseCommand } from './command.js';

const MODULE = 'rocm_ctest_plugin';
/** If a test has this variable, each lane gets its own root for pytest's temporary folders below that path. */
export const TEMP_ROOTS = 'ROCM_CTEST_PYTEST_TEMP';

/** What the plugin is to do. */
export interface PluginOptions {
  /** The file to which the plugin appends its events. */
  events?: string;
  /** A file with the JSON list of the only cases to run. */
  names?: string;
  /** Send a `listing` event with the collected cases. */
  lists?: boolean;
  /** Do not write the --junitxml file. */
  noReport?: boolean;
  /** The most xdist workers that pytest may start. */
  workers?: number;
}

/** A command that runs pytest, directly or through a script. */
export interface PytestInvocation {
  command: readonly string[];
  /** The end of `command`, behind its wrappers. */
  words: readonly string[];
  /** What those wrappers set. */
  assigned: Environment;
  /** The whole environment of `command`. */
  env: Environment;
}

/** The plugin is copied, since Python writes __pycache__ beside a module and our own package may be read-only. */
const pluginFolder = memoize((supervisor: Supervisor): string => {
  const folder = supervisor.makeScratch('pytest-plugin');
  copyFileSync(join(packageRoot, 'lib/frameworks/pytest', `${MODULE}.py`), join(folder, `${MODULE}.py`));
  const info = join(folder, `${MODULE}-1.dist-info`);
  mkdirSync(info);
  writeFileSync(join(info, 'METADATA'), `Metadata-Version: 2.1\nName: ${MODULE}\nVersion: 1\n`);
  writeFileSync(join(info, 'entry_points.txt'), `[pytest11]\n${MODULE} = ${MODULE}\n`);
  return folder;
});

/** Suites keep their GPU lock files beside pytest's temporary folders, so a shared root would block other lanes. */
function makeTempRoot(env: Environment): Record<string, string> {
  const roots = env[TEMP_ROOTS];
  if (roots === undefined || env.PYTEST_DEBUG_TEMPROOT) return {};
  const root = join(roots, `gpu-${(env.ROCR_VISIBLE_DEVICES ?? 'all').replace(/\W/g, '-').slice(0, 40)}`);
  mkdirSync(root, { recursive: true });
  return { PYTEST_DEBUG_TEMPROOT: root };
}

/** Fixes PYTHONHASHSEED. The order of parameters from a set depends on it, and so do the names of those cases. */
export function hashSeed(env: Environment, seed: number): Environment {
  return env.PYTHONHASHSEED ? {} : { PYTHONHASHSEED: String(seed) };
}

/** `more` holds further arguments for pytest. */
export function launchWithPlugin(
  { command, words, assigned, env }: PytestInvocation,
  options: PluginOptions,
  supervisor: Supervisor,
  more: readonly string[] = [],
): Launch {
  const folder = pluginFolder(supervisor);
  const seen = { ...env, ...assigned };
  const PYTHONPATH = seen.PYTHONPATH ? `${seen.PYTHONPATH}:${folder}` : folder;
  const variables = {
    ROCM_CTEST_PYTEST: JSON.stringify({ ...options, pluginFolder: folder }),
    ...makeTempRoot(seen),
  };
  const pytest = parseCommand(words);
  const loadsNoPlugins =
    Boolean(seen.PYTEST_DISABLE_PLUGIN_AUTOLOAD) || words.includes('--disable-plugin-autoload');
  const added = pytest && loadsNoPlugins ? ['-p', MODULE, ...more] : more;
  const overridden = 'PYTHONPATH' in assigned;
  if (added.length === 0 && !overridden) return { variables: { ...variables, PYTHONPATH } };
  return {
    command: [
      ...command.slice(0, -words.length),
      ...(overridden ? ['/usr/bin/env', `PYTHONPATH=${PYTHONPATH}`] : []),
      ...(pytest ? [...pytest.start, ...added, ...pytest.args] : [...words, ...added]),
    ],
    variables: overridden ? variables : { ...variables, PYTHONPATH },
  };
}

export function writeNames(names: readonly string[], supervisor: Supervisor): string {
  const path = join(supervisor.makeScratch('pytest-names'), 'names.json');
  writeFileSync(path, JSON.stringify(names));
  return path;
}
