// Pins the settings that came from variables, since a task or a resubmission may get a different environment.
import { realpathSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { statIfAny } from '../base/files.js';
import { type Environment, readVariable } from '../base/inputs.js';
import { Profiles, normalizeName } from '../discover/profile/profiles.js';
import { type RunSettings, onlyGiven } from '../model/settings.js';
import type { Request } from '../suite/request.js';
import type { SubmittedVariables } from './submission.js';

/** For each setting, the variables that it falls back to. */
const FALLBACKS = {
  components: ['TEST_COMPONENT'],
  tier: ['TEST_TYPE', 'TEST_CATEGORY'],
  arch: ['AMDGPU_FAMILIES'],
  prefix: ['THEROCK_BIN_DIR', 'ROCM_PATH'],
} satisfies Partial<Record<keyof RunSettings, string[]>>;

/** The variables that change what the tests do, and that have no matching setting. */
export function pinBuild(env: Environment): SubmittedVariables {
  const names = ['BUILD_VARIANT', 'AMDGPU_TARGETS'];
  return Object.fromEntries(names.map((name) => [name, readVariable(env, name)?.value ?? null]));
}

/** Turns the fallback variables into explicit settings. The prefix need not exist on this machine. */
export function pinSettings(request: Request, env: Environment): RunSettings {
  return onlyGiven({
    components: request.components.map(({ value }) => value.trim()),
    tier: request.tier && normalizeName(request.tier.value),
    // An architecture that was detected is not pinned: the GPU of a login node says nothing about the others.
    arch: request.arch?.value,
    prefix: request.prefix?.value ?? prefixFromVariables(env),
  });
}

/** The current values of the variables that could still change the selection, despite the `pinned` settings. */
export function pinVariables(request: Request, pinned: RunSettings, env: Environment): SubmittedVariables {
  const variables: SubmittedVariables = {};
  for (const [setting, names] of Object.entries(FALLBACKS))
    for (const name of setting in pinned ? [] : names)
      variables[name] = readVariable(env, name)?.value ?? null;
  for (const name of listPayloadVariables(request)) {
    const folder = readVariable(env, name);
    variables[name] = folder ? pinPath(folder.value) : null;
  }
  return variables;
}

/** The environment after the task's script has set and unset `variables`. */
export function withVariables(env: Environment, variables: SubmittedVariables): Environment {
  const all = Object.entries({ ...env, ...variables });
  return Object.fromEntries(all.flatMap(([name, value]) => (value === null ? [] : [[name, value]])));
}

/** The real path if it exists here, because a symlink such as `latest` may move while tasks wait. */
export function pinPath(path: string): string {
  return statIfAny(path) ? realpathSync(path) : resolve(path);
}

function prefixFromVariables(env: Environment): string | undefined {
  const binFolder = readVariable(env, 'THEROCK_BIN_DIR');
  if (binFolder) return dirname(pinPath(binFolder.value));
  const rocmPath = readVariable(env, 'ROCM_PATH');
  return rocmPath && pinPath(rocmPath.value);
}

function listPayloadVariables({ ctestDir, components, profileFolders }: Request): string[] {
  if (ctestDir) return [];
  const profiles = new Profiles(profileFolders);
  const candidates =
    components.length > 0
      ? components.map(({ value }) => profiles.get(normalizeName(value)))
      : profiles.all();
  return candidates.flatMap((profile) => profile?.payloadVariable ?? []);
}
