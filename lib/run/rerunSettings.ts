// A rerun has to test the same thing as the run that it mends.
import { unique } from '../base/collections.js';
import { isDirectory, isExecutable } from '../base/files.js';
import { type Environment, readVariable } from '../base/inputs.js';
import { caseFilterOf } from '../environment/common.js';
import { type RunSettings, onlyGiven, settingsToRepeat } from '../model/settings.js';
import { settingsOf } from '../record/settings.js';
import type { Leftovers } from '../verdict/leftovers.js';

/** The records fill in whatever the user did not say. Their paths count only if they exist on this host. */
export function settingsForRerun(
  given: RunSettings,
  { headers, tests }: Leftovers,
  env: Environment,
): RunSettings {
  const [header] = headers;
  if (!header) return given;
  const existing = (path: string | undefined): string | undefined =>
    path !== undefined && isDirectory(path) ? path : undefined;
  const components = unique(tests.map(({ component }) => component));
  const only =
    components.length === 1 ? header.components.find(({ name }) => name === components[0]) : undefined;
  const prefixIsInherited = readVariable(env, 'THEROCK_BIN_DIR') ?? readVariable(env, 'ROCM_PATH');
  const recorded = settingsToRepeat(settingsOf(header));
  return {
    ...onlyGiven({
      ...recorded,
      prefix: prefixIsInherited ? undefined : existing(header.prefix),
      ctestDir: existing(only?.named ? only.payload : undefined),
      profileFolders: recorded.profileFolders?.filter(isDirectory),
      pythons: recorded.pythons?.filter(isExecutable),
    }),
    ...given,
    components,
    tier: header.tier,
    arch: header.arch,
  };
}

/** A slice holds the same cases only under the same filter. */
export function environmentForRerun(env: Environment, { headers: [header] }: Leftovers): Environment {
  const [, name, value] = /^(\w+)=(.*)$/s.exec(header?.caseFilter ?? '') ?? [];
  return name === undefined || caseFilterOf(env) !== undefined ? env : { ...env, [name]: value };
}
