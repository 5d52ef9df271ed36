// Reads `--config`. yargs's own support knows no line numbers, and would let the file win over TheRock's variables.
import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import * as z from 'zod';
import { readUserFile } from '../base/files.js';
import { type Environment, readVariable } from '../base/inputs.js';
import { limits } from '../base/limits.js';
import { parseYamlFile } from '../discover/yamlFile.js';
import { LATEST_RESULTS } from '../model/settings.js';
import { COMMANDS, acceptedFlags } from './commandList.js';
import { Flags } from './flags.js';
import type { CommandSpec, Flag } from './spec.js';

/** For each key, the environment variables that override it. */
const OVERRIDING_VARIABLES: Readonly<Record<string, readonly string[]>> = {
  component: ['TEST_COMPONENT'],
  'rocm-path': ['THEROCK_BIN_DIR', 'ROCM_PATH'],
  'test-type': ['TEST_TYPE'],
  'gpu-arch': ['AMDGPU_FAMILIES'],
  shard: ['SHARD_INDEX'],
  shards: ['TOTAL_SHARDS'],
};
/** Flags that make sense for one call only, and so cannot be set in a file that all commands share. */
const NOT_KEYS = ['config', 'rerun', 'json', 'format'];

const HINT = 'expected a value, or a list of values';
const word = z.union([z.string(), z.number()], HINT).transform(String);
const words = z.union([word, z.array(word)], HINT);

/** Merges the file's keys that this command takes into its flags. The command line wins. */
export function readConfig(
  file: string,
  spec: CommandSpec,
  values: Readonly<Record<string, unknown>>,
  env: Environment,
): Flags {
  const known = Object.entries(
    Object.assign({}, ...COMMANDS.toReversed().map(configKeys)) as Record<string, Flag>,
  );
  const shape = Object.fromEntries(
    known.map(([name, { type }]) => [
      name,
      (type === 'boolean' ? z.boolean('expected true or false') : words).optional(),
    ]),
  );
  const parsed = parseYamlFile(readUserFile(file, 'the settings', limits.profileBytes), file, {
    name: 'settings file',
    version: Infinity,
    schema: z.strictObject(shape, 'expected a flag’s long name and its value on each line'),
    keysAt: () => Object.keys(shape),
  });

  const own = configKeys(spec);
  const isGiven = (name: string): boolean =>
    [values[name] ?? []].flat().length > 0 ||
    (OVERRIDING_VARIABLES[name] ?? []).some((variable) => readVariable(env, variable));
  const merged = { ...values };
  const sources = new Map<string, string>();
  for (const [name, value] of Object.entries(parsed.data)) {
    const flag = own[name];
    if (!flag || value === undefined || isGiven(name)) continue;
    // K/N has its own total, so it is never combined with a `shards` from the other source.
    if (
      (name === 'shard' && isGiven('shards') && String(value).includes('/')) ||
      (name === 'shards' && String(values.shard).includes('/'))
    )
      continue;
    merged[name] =
      typeof value === 'boolean'
        ? value
        : [value].flat().map((text) => resolveIfPath(text, name, flag, file));
    sources.set(name, `${file}:${parsed.findLine([name])}: ${name}`);
  }
  // A run with an output folder does not update the `latest` symlink, so look for its results in that folder.
  const outputDir = [parsed.data['output-dir']].flat().at(-1);
  if (outputDir !== undefined) {
    const folder = resolveIfPath(String(outputDir), '', { suggest: 'folders' }, file);
    merged.rerun = [values.rerun ?? []].flat().map((given) => (given === LATEST_RESULTS ? folder : given));
    if (spec.resultsArgument) merged[spec.resultsArgument] ??= folder;
  }
  return new Flags(merged, sources);
}

function configKeys(spec: CommandSpec): Record<string, Flag> {
  const flags = acceptedFlags(spec);
  if (!flags.config || spec.resultsArgument) return {};
  const keys = Object.entries(flags).filter(([name, { hidden }]) => !hidden && !NOT_KEYS.includes(name));
  return { ...(spec.positional?.name === 'component' && { component: {} }), ...Object.fromEntries(keys) };
}

/** Paths are relative to the file's folder, so that the file means the same from any working directory. */
function resolveIfPath(text: string, name: string, { suggest }: Pick<Flag, 'suggest'>, file: string): string {
  const isPath = name === 'python' ? text.includes('/') : suggest === 'files' || suggest === 'folders';
  return isPath && text.trim() !== '' ? resolve(dirname(file), text.replace(/^~(?=\/|$)/, homedir)) : text;
}
