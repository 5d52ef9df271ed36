// Reads the selection flags and their variables.
import { resolve } from 'node:path';
import { UsageError } from '../base/errors.js';
import { type Sourced, readVariable } from '../base/inputs.js';
import { findCtest } from '../ctest/executable.js';
import { readIgnoreLists } from '../discover/ignoreList.js';
import { firstArchIn, normalizeArch } from '../environment/gpu/architecture.js';
import { resolveCandidate } from '../environment/python/choice.js';
import type { Filters } from '../plan/select.js';
import type { Timings } from '../plan/timings.js';
import { readTimingsFile } from '../report/files.js';
import { loadSuite } from '../suite/load.js';
import { type Request, setUp, warnAboutArchitecture } from '../suite/setup.js';
import type { Suite } from '../suite/suite.js';
import type { Flags } from './flags.js';
import type { Invocation } from './invocation.js';

const DEFAULT_LIST_SECONDS = 300;

export function readRequest({ flags, env }: Invocation): Request {
  const named = [...flags.texts('component'), ...flags.texts('--')].map((value) => ({
    value,
    source: 'the command line',
  }));
  return {
    components: named.length > 0 ? named : [readVariable(env, 'TEST_COMPONENT') ?? []].flat(),
    prefix: flags.sourced('rocm-path'),
    ctestDir: flags.sourced('ctest-dir'),
    profileFolders: flags.texts('profiles').map((folder) => resolve(folder)),
    tier: flags.sourced('test-type') ?? readVariable(env, 'TEST_TYPE'),
    arch: readArch(flags.sourced('gpu-arch'), readVariable(env, 'AMDGPU_FAMILIES')),
    buildConfig: flags.text('build-config'),
    pythons: flags.texts('python').map((given) => resolveCandidate(given, env)),
    preflight: flags.switch('preflight'),
    filters: readFilters(flags),
    listSeconds: flags.duration('list-timeout') ?? DEFAULT_LIST_SECONDS,
  };
}

/** The suite that the flags select, for the commands that run nothing. */
export async function loadRequested(
  invocation: Invocation,
  request = readRequest(invocation),
): Promise<Suite> {
  const setup = await setUp(request, invocation);
  warnAboutArchitecture(setup, invocation);
  return loadSuite(setup, await findCtest(setup.env, invocation.supervisor), invocation);
}

export function readTimings(flags: Flags): Timings | undefined {
  const file = flags.text('timings');
  return file === undefined ? undefined : readTimingsFile(file);
}

function readArch(
  flag: Sourced<string> | undefined,
  families: Sourced<string> | undefined,
): Sourced<string> | undefined {
  if (!flag) {
    const value = families && firstArchIn(families.value);
    return families && value !== undefined ? { ...families, value } : undefined;
  }
  // A suffix is TheRock's family name, or a target feature such as :xnack-.
  const value = normalizeArch(flag.value.replace(/[-:].*/, ''));
  if (value === undefined)
    throw new UsageError(`--gpu-arch: expected a name such as gfx942 or gfx94X, got "${flag.value}"`);
  return { ...flag, value };
}

function readFilters(flags: Flags): Filters {
  const names = new Set(flags.texts('test'));
  const occurrence = flags.whole('occurrence', 1);
  if (occurrence !== undefined && names.size === 0)
    throw new UsageError('--occurrence needs --test to say of which name');
  return {
    names,
    occurrence,
    include: flags.regexes('tests-regex', '-R'),
    exclude: flags.regexes('exclude-regex', '-E'),
    labels: flags.regexes('label-regex', '-L'),
    excludeLabels: flags.regexes('label-exclude', '--label-exclude'),
    ignored: readIgnoreLists(flags.texts('exclude-from')),
  };
}
