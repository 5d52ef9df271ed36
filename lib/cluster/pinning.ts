// Fixes what the environment chose at submission, since a task or a resubmission may get another environment.
import { realpathSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { statIfAny } from '../base/files.js';
import { type Environment, type Sourced, readVariable } from '../base/inputs.js';
import { Profiles, normalizeName } from '../discover/profile/profiles.js';
import { DEFAULT_TIER } from '../plan/tiers.js';
import type { Request } from '../suite/request.js';
import type { FlagValues, Variables } from './submission.js';

/** The variables that choose when a flag is absent. */
const FALLBACKS = {
  component: ['TEST_COMPONENT'],
  'gpu-arch': ['AMDGPU_FAMILIES'],
  'rocm-path': ['THEROCK_BIN_DIR', 'ROCM_PATH'],
};

/** The request as flags. The prefix need not exist on this machine. */
export function pinFlags(request: Request, env: Environment): FlagValues {
  const valueOf = (setting?: Sourced<string>): string[] => (setting ? [setting.value.trim()] : []);
  const flags = {
    component: request.components.flatMap(valueOf),
    'test-type': [normalizeName(request.tier?.value ?? DEFAULT_TIER)],
    // An architecture that was detected is not pinned: the GPU of a login node says nothing about the others.
    'gpu-arch': valueOf(request.arch),
    'rocm-path': request.prefix ? [request.prefix.value] : prefixFromVariables(env),
  };
  return Object.fromEntries(Object.entries(flags).filter(([, values]) => values.length > 0));
}

/** The variables that could change the selection in spite of the `pinned` flags, as they are now. */
export function pinVariables(request: Request, pinned: FlagValues, env: Environment): Variables {
  const variables: Variables = {};
  for (const [flag, names] of Object.entries(FALLBACKS))
    for (const name of flag in pinned ? [] : names) variables[name] = readVariable(env, name)?.value ?? null;
  for (const name of payloadVariablesOf(request)) {
    const folder = readVariable(env, name);
    variables[name] = folder ? settled(folder.value) : null;
  }
  return variables;
}

/** The environment as the script of a task makes it. */
export function withVariables(env: Environment, variables: Variables): Environment {
  const all = Object.entries({ ...env, ...variables });
  return Object.fromEntries(all.flatMap(([name, value]) => (value === null ? [] : [[name, value]])));
}

/** The real path if it exists here, because a link such as `latest` may move while tasks wait. */
export function settled(path: string): string {
  return statIfAny(path) ? realpathSync(path) : resolve(path);
}

function prefixFromVariables(env: Environment): string[] {
  const binFolder = readVariable(env, 'THEROCK_BIN_DIR');
  if (binFolder) return [dirname(settled(binFolder.value))];
  const rocmPath = readVariable(env, 'ROCM_PATH');
  return rocmPath ? [settled(rocmPath.value)] : [];
}

function payloadVariablesOf({ ctestDir, components, profileFolders }: Request): string[] {
  if (ctestDir) return [];
  const profiles = new Profiles(profileFolders);
  const candidates =
    components.length > 0
      ? components.map(({ value }) => profiles.get(normalizeName(value)))
      : profiles.all();
  return candidates.flatMap((profile) => profile?.payloadVariable ?? []);
}
