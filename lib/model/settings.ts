// What the user asked of a run, as one value. The record stores it, and commands are written from it.
import * as z from 'zod';
import { UsageError } from '../base/errors.js';
import { flagWords } from '../text/shell.js';

export const RESULTS_FOLDER = 'rocm-ctest-results';
export const LATEST_RESULTS = `${RESULTS_FOLDER}/latest`;

const texts = z.array(z.string());

/** A setting that is absent was not given, so a variable or a default decides. Times are in seconds. */
export const settingsSchema = z
  .object({
    components: texts,
    prefix: z.string(),
    ctestDir: z.string(),
    profileFolders: texts,
    buildConfig: z.string(),
    buildDir: z.string(),
    pythons: texts,
    listSeconds: z.number(),
    tier: z.string(),
    arch: z.string(),
    tests: texts,
    occurrence: z.int(),
    include: texts,
    exclude: texts,
    labels: texts,
    excludeLabels: texts,
    ignoreLists: texts,
    regexIgnoreLists: texts,
    cases: texts,
    casePosition: z.int(),
    seed: z.int(),
    timingsFile: z.string(),
    gpus: z.union([z.int(), z.literal('all')]),
    parallel: z.int(),
    requireGpu: z.boolean(),
    preflight: z.boolean(),
    timeoutSeconds: z.number(),
    caseTimeoutSeconds: z.number(),
    deadlineSeconds: z.number(),
    retries: z.int(),
    maxFailures: z.int(),
    repeat: z.int(),
    untilFailure: z.boolean(),
    knownFailureFiles: texts,
    strict: z.boolean(),
    allowSkipped: z.boolean(),
    verbose: z.boolean(),
  })
  .partial();

export type RunSettings = z.infer<typeof settingsSchema>;

/** The flag that gives each setting. Components are positional arguments. */
export const FLAG_OF = {
  prefix: 'rocm-path',
  ctestDir: 'ctest-dir',
  profileFolders: 'profiles',
  buildConfig: 'build-config',
  buildDir: 'build-dir',
  pythons: 'python',
  listSeconds: 'list-timeout',
  tier: 'test-type',
  arch: 'gpu-arch',
  tests: 'test',
  occurrence: 'occurrence',
  include: 'tests-regex',
  exclude: 'exclude-regex',
  labels: 'label-regex',
  excludeLabels: 'label-exclude',
  ignoreLists: 'exclude-from',
  regexIgnoreLists: 'exclude-regex-from',
  cases: 'case',
  casePosition: 'case-position',
  seed: 'seed',
  timingsFile: 'timings',
  gpus: 'gpus',
  parallel: 'parallel',
  requireGpu: 'require-gpu',
  preflight: 'preflight',
  timeoutSeconds: 'timeout',
  caseTimeoutSeconds: 'case-timeout',
  deadlineSeconds: 'deadline',
  retries: 'retries',
  maxFailures: 'max-failures',
  repeat: 'repeat',
  untilFailure: 'until-failure',
  knownFailureFiles: 'known-failures',
  strict: 'strict',
  allowSkipped: 'allow-skipped',
  verbose: 'verbose',
} as const satisfies Record<Exclude<keyof RunSettings, 'components'>, string>;

/** Refuses settings that contradict each other. */
export function requireCompatible(settings: RunSettings): void {
  if (settings.retries && (settings.repeat !== undefined || settings.untilFailure)) {
    throw new UsageError(
      '--retries would hide the failures that --repeat and --until-failure are there to count. Leave it out.',
    );
  }
}

/** The command-line arguments for these settings, in the order of their keys. */
export function settingsToWords({ components = [], ...settings }: RunSettings): string[] {
  const keys = Object.keys(settings) as (keyof typeof FLAG_OF)[];
  const flags = keys.flatMap((key) => {
    const value = settings[key];
    if (typeof value === 'boolean') return [`--${value ? '' : 'no-'}${FLAG_OF[key]}`];
    return [value ?? []].flat().flatMap((item) => flagWords(`--${FLAG_OF[key]}`, item));
  });
  return [...components, ...flags];
}

/** The settings that shape how one test runs and is judged. Its rerun and its reproduction command repeat them. */
export function settingsToRepeat(settings: RunSettings): RunSettings {
  const { profileFolders, buildConfig, buildDir, pythons, preflight } = settings;
  const { seed, timeoutSeconds, caseTimeoutSeconds, strict } = settings;
  return onlyGiven({
    profileFolders,
    buildConfig,
    buildDir,
    pythons,
    preflight,
    seed,
    timeoutSeconds,
    caseTimeoutSeconds,
    strict,
  });
}

/** Drops undefined values and empty lists, so that spreading the result over other settings erases nothing. */
export function onlyGiven(settings: RunSettings): RunSettings {
  return Object.fromEntries(
    Object.entries<unknown>(settings).filter(([, value]) =>
      Array.isArray(value) ? value.length > 0 : value !== undefined,
    ),
  );
}

/** How often the selection runs. Undefined without `--repeat` and `--until-failure`. */
export function countRounds({ repeat, untilFailure }: RunSettings): number | undefined {
  return repeat ?? (untilFailure ? Infinity : undefined);
}
