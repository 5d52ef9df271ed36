// The source `commands`: each program that a profile lists is one test.
import { resolve } from 'node:path';
import { groupBy, unique } from '../base/collections.js';
import { UsageError } from '../base/errors.js';
import { findOnPath, isExecutable, isFile, isInside } from '../base/files.js';
import type { Entry } from '../ctest/entries.js';
import { normalizeName } from '../discover/profile/profiles.js';
import { type CommandKeys, listSourceKeys } from '../discover/profile/sourceKeys.js';
import { type ConditionContext, expandTemplate, conditionHolds } from '../environment/conditions.js';
import { parseDuration } from '../text/duration.js';
import { count } from '../text/phrases.js';
import type { SourceComponent, Preparation, Source, SourceProfile } from './source.js';

export const commandsSource: Source = {
  isPresent: ({ commands = [] }, conditionContext) =>
    commands
      .flatMap(({ program, arguments: given = [] }) => [program, ...given])
      // A variable that the profile sets is known only once the component is set up.
      .filter((word) => word.includes('/') && !word.includes('{env:'))
      .map((word) => resolve(conditionContext.payload, expandTemplate(word, conditionContext)))
      .some((word) => isInside(word, conditionContext.prefix ?? conditionContext.payload) && isFile(word)),

  amend(profile, origin) {
    const commands = (profile.commands ?? []).filter(({ when }) => conditionHolds(when, origin));
    for (const [name, { length }] of groupBy(commands, (command) => command.name))
      if (length > 1)
        throw profileError(origin, `has ${length} commands named "${name}". Rename all but one.`);
    return {
      ...profile,
      commands,
      ...tierRules(commands, profile, origin),
      ...gpuRules(commands, profile),
      ...frameworkRules(commands, profile),
    };
  },

  prepare(preparation) {
    const { name, rules, gpus } = preparation;
    const skipped = new Map<string, string>();
    const entries = (rules.commands ?? []).map((command) => {
      const entry = commandEntry(command, preparation);
      const { gpus: needed = 1 } = command;
      // A program that is missing or not executable must fail, even where too few GPUs would skip it.
      if (needed < 2 || needed <= gpus.length || !isExecutable(entry.command[0] ?? '')) return entry;
      const reason = `needs ${count(needed, 'GPU')}, and this job has ${gpus.length}`;
      skipped.set(command.name, `${name}: ${command.name} is skipped: it ${reason}`);
      return skippingEntry(command, reason, preparation);
    });
    return Promise.resolve({ entries, skipped });
  },
};

function commandEntry(command: CommandKeys, conditionContext: ConditionContext): Entry {
  const fill = (text: string | number): string => expandTemplate(String(text), conditionContext);
  const { name, workingDirectory = '.', environment = {}, labels, passPattern, timeout } = command;
  return {
    name,
    command: [resolveProgram(command, conditionContext), ...(command.arguments ?? []).map(fill)],
    properties: {
      WORKING_DIRECTORY: resolve(conditionContext.payload, fill(workingDirectory)),
      ENVIRONMENT: Object.entries(environment).map(([variable, value]) => `${variable}=${fill(value)}`),
      LABELS: labels,
      PASS_REGULAR_EXPRESSION: passPattern === undefined ? undefined : [passPattern],
      TIMEOUT: timeout === undefined ? undefined : parseDuration(String(timeout)),
    },
  };
}

/** The test stays in the payload, so that machines with different numbers of GPUs agree on the plan. */
function skippingEntry({ name, labels }: CommandKeys, reason: string, { env }: Preparation): Entry {
  return {
    name,
    command: [findOnPath('echo', env.PATH) ?? '/bin/echo', `Skipped: it ${reason}.`],
    properties: { LABELS: labels, SKIP_REGULAR_EXPRESSION: ['^Skipped: '] },
  };
}

function resolveProgram({ program }: CommandKeys, conditionContext: ConditionContext): string {
  const path = expandTemplate(program, conditionContext);
  return path.includes('/')
    ? resolve(conditionContext.payload, path)
    : (findOnPath(path, conditionContext.env.PATH) ?? path);
}

/** Turns the commands' `tiers` into the profile's tier rules. A command without `tiers` is in every tier. */
function tierRules(
  commands: readonly CommandKeys[],
  profile: SourceProfile,
  origin: SourceComponent,
): SourceProfile {
  const tiers = unique(commands.flatMap((command) => command.tiers ?? []).map(normalizeName));
  const hasOwnRules = Object.keys(profile.tiers ?? {}).length > 0 || profile.otherTiers !== undefined;
  const isAlone = listSourceKeys(profile).length === 1;
  const hasOwnTiers = hasOwnRules || profile.build !== undefined || profile.pytest !== undefined;
  if (tiers.length === 0) return hasOwnTiers ? {} : { otherTiers: 'everything' };
  if (hasOwnRules || !isAlone) {
    throw profileError(
      origin,
      'gives tiers to its commands, but also has another source, tiers or otherTiers. Use only the last two.',
    );
  }
  const inTier = (tier?: string): { names: string[] } => ({
    names: namesWhere(
      commands,
      (command) => command.tiers?.some((own) => normalizeName(own) === tier) ?? true,
    ),
  });
  return {
    tierLabels: 'ignored',
    tiers: Object.fromEntries(tiers.map((tier) => [tier, inTier(tier)])),
    otherTiers: inTier(),
  };
}

function gpuRules(commands: readonly CommandKeys[], profile: SourceProfile): SourceProfile {
  const { multiGpu, needsGpu } = profile;
  const several = namesWhere(commands, ({ gpus = 1 }) => gpus > 1);
  const matcher = typeof multiGpu === 'object' ? multiGpu : {};
  return {
    needsGpu: needsGpu ?? (listSourceKeys(profile).length > 1 || commands.some(({ gpus }) => gpus !== 0)),
    multiGpu:
      several.length === 0 || multiGpu === true
        ? multiGpu
        : { ...matcher, names: [...(matcher.names ?? []), ...several] },
  };
}

function frameworkRules(commands: readonly CommandKeys[], { framework = [] }: SourceProfile): SourceProfile {
  const own = commands.flatMap(({ name, framework: is }) => (is ? [{ names: [name], is }] : []));
  if (own.length === 0) return {};
  return { framework: [...own, ...(typeof framework === 'string' ? [{ is: framework }] : framework)] };
}

function namesWhere(commands: readonly CommandKeys[], belongs: (command: CommandKeys) => boolean): string[] {
  return commands.filter(belongs).map(({ name }) => name);
}

function profileError({ name }: SourceComponent, problem: string): UsageError {
  return new UsageError(`the profile of ${name} ${problem}`);
}
