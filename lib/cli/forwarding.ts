// Carries the flags of `submit` over to the `run` of each task, whatever flags the specs hold.
import { resolve } from 'node:path';
import { groupBy } from '../base/collections.js';
import { readUserFile } from '../base/files.js';
import { limits } from '../base/limits.js';
import type { FlagValues } from '../cluster/submission.js';
import { flagWords } from '../text/shell.js';
import type { Flags } from './flags.js';
import { runSpec } from './specs/core.js';

/** The script of a task sets these itself. */
const PER_TASK = ['shard', 'shards', 'output-dir'];

/** Files that shape the plan, and that somebody may change while tasks wait in the queue. */
const FROZEN = {
  timings: { description: 'the timings file', bytes: limits.timingsBytes, extension: 'json' },
  'exclude-from': { description: 'the --exclude-from file', bytes: limits.ignoreListBytes, extension: 'txt' },
};
export const FROZEN_FLAGS = Object.keys(FROZEN);

/** The components and the flags of `run` that the command line holds. */
export function readRunFlags(flags: Flags): FlagValues {
  const values: FlagValues = {};
  const options = new Map(Object.values(runSpec.flags).flatMap((group) => Object.entries(group)));
  for (const name of ['component', ...options.keys(), 'log-format', 'log-level']) {
    const option = options.get(name);
    if (option?.type === 'boolean') {
      const value = flags.switch(name);
      // Only a switch that has a value ignores the fallback.
      if (value === flags.switch(name, true) && value !== option.default) values[name] = value;
    } else if (!PER_TASK.includes(name) && flags.texts(name).length > 0) {
      values[name] = flags.texts(name).map((text) => (isPath(name, text) ? resolve(text) : text));
    }
  }
  return values;
}

export function toWords({ component, ...values }: FlagValues): string[] {
  const words = Object.entries(values).flatMap(([name, value]) =>
    typeof value === 'boolean'
      ? [`--${value ? '' : 'no-'}${name}`]
      : value.flatMap((text) => flagWords(`--${name}`, text)),
  );
  return [...(Array.isArray(component) ? component : []), ...words];
}

export function onlyFlags(values: FlagValues, wanted: (name: string) => boolean): FlagValues {
  return Object.fromEntries(Object.entries(values).filter(([name]) => wanted(name)));
}

export interface FrozenFile {
  flag: string;
  path: string;
  /** The name of the copy. */
  name: string;
  text: string;
}

export function readFilesToFreeze(flags: Flags): FrozenFile[] {
  return Object.entries(FROZEN).flatMap(([flag, { description, bytes, extension }]) =>
    flags.texts(flag).map((path, position) => ({
      ...{ flag, path },
      name: `${flag}${position > 0 ? `-${position + 1}` : ''}.${extension}`,
      text: readUserFile(path, description, bytes),
    })),
  );
}

/** The flags that name the files at other places. */
export function flagsForFiles(
  files: readonly FrozenFile[],
  placeOf: (file: FrozenFile) => string,
): FlagValues {
  return Object.fromEntries(
    [...groupBy(files, ({ flag }) => flag)].map(([flag, same]) => [flag, same.map(placeOf)]),
  );
}

/** Paths are made absolute, since a shard may be resubmitted from another folder. */
function isPath(flag: string, value: string): boolean {
  return ['rocm-path', 'ctest-dir', 'profiles'].includes(flag) || (flag === 'python' && value.includes('/'));
}
