// Which tests the user wants: the run settings, combined with environment variables and the ignore lists.
import { UsageError } from '../base/errors.js';
import { type Environment, type Sourced, readVariable } from '../base/inputs.js';
import { compileRegex, readIgnoreList } from '../discover/ignoreList.js';
import { parseArchs, normalizeArch } from '../environment/gpu/architecture.js';
import { exactCaseName } from '../model/casePatterns.js';
import { FLAG_OF, type RunSettings } from '../model/settings.js';
import type { Filters } from '../plan/select.js';
import { pinnedTier } from '../sources/pytest/variables.js';

const DEFAULT_LIST_SECONDS = 300;

export interface Request {
  /** The settings that the request was built from. */
  settings: RunSettings;
  components: readonly Sourced<string>[];
  prefix?: Sourced<string>;
  ctestDir?: Sourced<string>;
  /** Absolute paths. */
  profileFolders: readonly string[];
  tier?: Sourced<string>;
  /** Normalised. Without it, the GPU decides. */
  arch?: Sourced<string>;
  /** From AMDGPU_FAMILIES. A single family is also `arch`, unless --gpu-arch is given. */
  families: readonly string[];
  buildConfig?: string;
  /** Candidates for the tests' `python3`, in order of preference. */
  pythons?: readonly string[];
  /** Preflight will follow the set-up, which therefore leaves it to preflight to report unsuitable `pythons`. */
  preflight?: boolean;
  filters: Filters;
  /** The time-out for loading a payload, and for its resource spec generator. */
  listSeconds: number;
}

/** `preflight`: the command checks preconditions. `sources`: for each flag that came from a file, its location. */
export function buildRequest(
  settings: RunSettings,
  env: Environment,
  preflight = false,
  sources?: ReadonlyMap<string, string>,
): Request {
  const flag = (key: 'prefix' | 'ctestDir' | 'tier' | 'arch'): Sourced<string> | undefined => {
    const value = settings[key];
    return value === undefined
      ? undefined
      : { value, source: sources?.get(FLAG_OF[key]) ?? `--${FLAG_OF[key]}` };
  };
  const families = parseArchs(readVariable(env, 'AMDGPU_FAMILIES')?.value ?? '');
  const components =
    settings.components?.map((value) => ({
      value,
      source: sources?.get('component') ?? 'the command line',
    })) ?? [readVariable(env, 'TEST_COMPONENT') ?? []].flat();
  const { profileFolders = [] } = settings;
  // Only the command line outranks TEST_CATEGORY. A settings file does not.
  const typedTier = sources?.has(FLAG_OF.tier) ? undefined : flag('tier');
  return {
    settings,
    components,
    prefix: flag('prefix'),
    ctestDir: flag('ctestDir'),
    profileFolders,
    tier:
      typedTier ??
      pinnedTier(components, profileFolders, env) ??
      flag('tier') ??
      readVariable(env, 'TEST_TYPE'),
    arch: readArch(flag('arch'), families),
    families,
    buildConfig: settings.buildConfig,
    pythons: settings.pythons,
    preflight: preflight && settings.preflight !== false,
    filters: buildFilters(settings),
    listSeconds: settings.listSeconds ?? DEFAULT_LIST_SECONDS,
  };
}

function readArch(
  flag: Sourced<string> | undefined,
  families: readonly string[],
): Sourced<string> | undefined {
  if (!flag) {
    const [value, another] = families;
    return value === undefined || another !== undefined ? undefined : { value, source: 'AMDGPU_FAMILIES' };
  }
  // A suffix is TheRock's family name, or a target feature such as :xnack-.
  const value = normalizeArch(flag.value.replace(/[-:].*/, ''));
  if (value === undefined)
    throw new UsageError(`${flag.source}: expected a name such as gfx942 or gfx94X, got "${flag.value}"`);
  return { ...flag, value };
}

function buildFilters(settings: RunSettings): Filters {
  const { tests, occurrence, cases = [], casePosition } = settings;
  if (casePosition !== undefined && (cases.length !== 1 || exactCaseName(cases[0] ?? '') === undefined))
    throw new UsageError('--case-position needs one --case, with no wildcard, to say which case is there');
  if (occurrence !== undefined && !tests)
    throw new UsageError('--occurrence needs --test to say of which name');
  return {
    names: new Set(tests),
    occurrence,
    include: compile(settings.include, '-R'),
    exclude: compile(settings.exclude, '-E'),
    labels: compile(settings.labels, '-L'),
    excludeLabels: compile(settings.excludeLabels, '--label-exclude'),
    ignored: [
      ...(settings.ignoreLists ?? []).flatMap((file) => readIgnoreList(file, 'names')),
      ...(settings.regexIgnoreLists ?? []).flatMap((file) => readIgnoreList(file, 'regexes')),
    ],
    cases,
    casePosition,
  };
}

function compile(sources: readonly string[] | undefined, flag: string): RegExp[] {
  return (sources ?? []).map((source) => compileRegex(source, flag, '--test for an exact name'));
}
