// Turns the flags into run settings. A command that lacks a flag simply leaves that setting absent.
import { resolve } from 'node:path';
import type { Environment } from '../base/inputs.js';
import { limits } from '../base/limits.js';
import { resolveCandidate } from '../environment/python/choice.js';
import { FLAG_OF, type RunSettings, onlyGiven, requireCompatible } from '../model/settings.js';
import { type Flags, parseWhole } from './flags.js';

/** The arguments after `--` are components too. A command that uses them for something else passes `components`. */
export function readSettings(
  flags: Flags,
  env: Environment,
  components = [...flags.texts('component'), ...flags.texts('--')],
): RunSettings {
  const buildDir = flags.text(FLAG_OF.buildDir);
  const settings = onlyGiven({
    components,
    prefix: flags.text(FLAG_OF.prefix),
    ctestDir: flags.text(FLAG_OF.ctestDir),
    profileFolders: flags.texts(FLAG_OF.profileFolders).map((folder) => resolve(folder)),
    buildConfig: flags.text(FLAG_OF.buildConfig),
    buildDir: buildDir && resolve(buildDir),
    pythons: flags.texts(FLAG_OF.pythons).map((given) => resolveCandidate(given, env)),
    listSeconds: flags.duration(FLAG_OF.listSeconds),
    tier: flags.text(FLAG_OF.tier),
    arch: flags.text(FLAG_OF.arch),
    tests: flags.texts(FLAG_OF.tests),
    occurrence: flags.whole(FLAG_OF.occurrence, 1),
    include: flags.texts(FLAG_OF.include),
    exclude: flags.texts(FLAG_OF.exclude),
    labels: flags.texts(FLAG_OF.labels),
    excludeLabels: flags.texts(FLAG_OF.excludeLabels),
    ignoreLists: flags.texts(FLAG_OF.ignoreLists),
    regexIgnoreLists: flags.texts(FLAG_OF.regexIgnoreLists),
    cases: flags.texts(FLAG_OF.cases),
    casePosition: flags.whole(FLAG_OF.casePosition, 0, limits.int32 - 1),
    seed: flags.whole(FLAG_OF.seed, 0, limits.int32),
    timingsFile: flags.text(FLAG_OF.timingsFile),
    gpus: readGpus(flags),
    parallel: flags.whole(FLAG_OF.parallel, 1, limits.parallel),
    requireGpu: flags.givenSwitch(FLAG_OF.requireGpu),
    preflight: flags.givenSwitch(FLAG_OF.preflight) === false ? false : undefined,
    timeoutSeconds: flags.duration(FLAG_OF.timeoutSeconds),
    caseTimeoutSeconds: flags.duration(FLAG_OF.caseTimeoutSeconds),
    deadlineSeconds: flags.duration(FLAG_OF.deadlineSeconds),
    retries: flags.whole(FLAG_OF.retries, 0, limits.retries),
    maxFailures: flags.whole(FLAG_OF.maxFailures, 1),
    repeat: flags.whole(FLAG_OF.repeat, 1, limits.repeats),
    untilFailure: flags.givenSwitch(FLAG_OF.untilFailure),
    knownFailureFiles: flags.texts(FLAG_OF.knownFailureFiles),
    strict: flags.givenSwitch(FLAG_OF.strict),
    allowSkipped: flags.givenSwitch(FLAG_OF.allowSkipped),
    verbose: flags.givenSwitch(FLAG_OF.verbose),
  });
  requireCompatible(settings);
  return settings;
}

export function readPolicy(flags: Flags): { strict: boolean; allowSkipped: boolean } {
  return { strict: flags.switch(FLAG_OF.strict), allowSkipped: flags.switch(FLAG_OF.allowSkipped) };
}

function readGpus(flags: Flags): RunSettings['gpus'] {
  const gpus = flags.text(FLAG_OF.gpus)?.trim().toLowerCase();
  return gpus === undefined || gpus === 'all'
    ? gpus
    : parseWhole({ value: gpus, source: `${flags.source(FLAG_OF.gpus)} (all, or a count)` }, 1);
}
