// A rerun has to test the same thing as the run that it mends.
import { unique } from '../base/collections.js';
import { isDirectory, isExecutable, isFile } from '../base/files.js';
import { type Environment, type Log, readVariable } from '../base/inputs.js';
import { isHarmless } from '../environment/secrets.js';
import { type RunSettings, onlyGiven, settingsToRepeat } from '../model/settings.js';
import { describeValues, recordedSettings, recordedVariables } from '../record/settings.js';
import type { Leftovers } from '../verdict/leftovers.js';

/** Recorded settings are the defaults for those not given. A recorded path counts only if it exists on this host. */
export function settingsForRerun(
  given: RunSettings,
  { headers, tests, narrowed }: Leftovers,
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
  const recorded = settingsToRepeat(recordedSettings(header));
  const all = headers.map(recordedSettings);
  const roundsLeft = tests.reduce((most, test) => Math.max(most, test.roundsLeft ?? 0), 0);
  const ofAll = (key: 'cases' | 'ignoreLists' | 'regexIgnoreLists'): string[] =>
    unique(all.flatMap((own) => own[key] ?? []));
  // A slice holds the same cases only if the same ones are selected.
  const selection = narrowed && {
    ...filtersBesideCases(all),
    cases: ofAll('cases'),
    casePosition: all[0]?.casePosition,
    ignoreLists: ofAll('ignoreLists').filter(isFile),
    regexIgnoreLists: ofAll('regexIgnoreLists').filter(isFile),
  };
  return {
    ...onlyGiven({
      ...recorded,
      ...selection,
      seed: all.find(({ seed }) => seed !== undefined)?.seed,
      prefix: prefixIsInherited ? undefined : existing(header.prefix),
      ctestDir: existing(only?.named ? only.payload : undefined),
      profileFolders: recorded.profileFolders?.filter(isDirectory),
      pythons: recorded.pythons?.filter(isExecutable),
    }),
    ...given,
    ...(roundsLeft > 0 && { repeat: given.repeat ?? roundsLeft, retries: 0 }),
    components,
    tier: header.tier,
    arch: header.arch,
  };
}

/** `--case` is an error for a test that cannot select cases, so keep the filters that left such tests out. */
function filtersBesideCases([only, ...others]: readonly RunSettings[]): RunSettings {
  if (!only?.cases || others.length > 0) return {};
  const { tests, occurrence, include, exclude, labels, excludeLabels } = only;
  return { tests, occurrence, include, exclude, labels, excludeLabels };
}

/** Restores the variables that the first run inherited, unless they are set now. Records omit possible secrets. */
export function environmentForRerun(env: Environment, { headers }: Leftovers, log: Log): Environment {
  const recorded = headers.flatMap((header) =>
    Object.entries({ ...describeValues(header.inherited ?? {}), ...recordedVariables(header) }),
  );
  const unset = new Map(recorded.filter(([name]) => !readVariable(env, name)));
  for (const name of [...unset.keys()].filter((one) => !isHarmless(one))) {
    log.warn(
      `--rerun: set ${name} as it was in the first run, or this mends nothing. Records omit its value.`,
    );
    unset.delete(name);
  }
  return { ...env, ...Object.fromEntries(unset) };
}
