// The source `pytest`: the cases that pytest collects for a tier of the component's test_categories.yaml.
import { join, resolve } from 'node:path';
import { groupBy } from '../../base/collections.js';
import { SetupError } from '../../base/errors.js';
import { isFile, isInside, statIfAny } from '../../base/files.js';
import { limits } from '../../base/limits.js';
import type { Entry } from '../../ctest/entries.js';
import { parseCaseTimeout } from '../../discover/profile/caseKeys.js';
import { type PytestSuite, type SuiteRequest, collectSuite } from '../../frameworks/pytest/suite.js';
import type { Context } from '../../process/context.js';
import { listSome } from '../../text/phrases.js';
import type { SourceComponent, Preparation, Source, SourceProfile } from '../source.js';
import { type TestCategory, type PytestStep, readCategory, readTierPaths } from './categories.js';
import { type CaseGroup, bundleCases, nodeFile } from './grouping.js';
import { exactArch, fillIn, readOverride } from './variables.js';

/** Added to the sum of the cases' time-outs, to allow for starting Python and collecting the cases. */
const START_UP_SECONDS = 600;

export const pytestSource: Source = {
  isPresent: (profile, { payload }) => isFile(categoriesFile(profile, payload)),

  // A test's name is its file, optionally with `step: ` before it and `::case` or ` (part 1 of 2)` after it.
  tiersHolding: (name, profile, payload) =>
    [...readTierPaths(categoriesFile(profile, payload))].flatMap(([tier, paths]) => {
      const file = resolve(payload, nodeFile(name.replace(/^[^/:]*: | \(part \d+ of \d+\)$/g, '')));
      return paths.some((path) => isInside(file, resolve(payload, nodeFile(path)))) ? tier : [];
    }),

  amend(profile, origin, { log }) {
    const category = readTierCategory(profile, origin);
    if (category.ignored.length > 0)
      log.warn(`${categoriesFile(profile, origin.payload)}: ignoring ${category.ignored.join(', ')}`);
    const asTemplate = (text: string): string => text.replace(/\{\w+(:\w+)?\}/g, '{$&}');
    const variables = Object.entries(category.environment).map(
      ([name, value]) => [name, asTemplate(fillIn(value, origin))] as const,
    );
    const workers = Math.max(...category.runs.map((step) => countWorkers(step, origin)));
    const lanes = (origin.lanes === 'all' ? origin.gpus.length : origin.lanes) || 1;
    return {
      ...profile,
      tierLabels: 'ignored',
      tiers: Object.fromEntries(category.tiers.map((tier) => [tier, 'everything'])),
      // The file's worker count is for the whole job, while `parallel` is for each lane.
      parallel: profile.parallel ?? Math.ceil(workers / lanes),
      caseTimeout:
        readOverride(origin.env, 'PYTEST_TEST_TIMEOUT', limits.durationSeconds) ??
        category.caseSeconds ??
        profile.caseTimeout,
      environment: [
        { prepend: { PYTHONPATH: ['{payload}'] }, set: { PYTHONDONTWRITEBYTECODE: 1 } },
        ...(profile.environment ?? []),
        { set: Object.fromEntries(variables) },
      ],
    };
  },

  async prepare(preparation, context) {
    const { runs } = readTierCategory(preparation.rules, preparation);
    const omissions: string[] = [];
    const found: { step: PytestStep; suite: PytestSuite; bundle: CaseGroup }[] = [];
    for (const step of runs) {
      const suite = await collectStep(step, preparation, omissions, context);
      for (const skip of suite.skippedFiles)
        omissions.push(`${preparation.name}: pytest collected no case of ${skip}`);
      if (suite.cases.length === 0 && runs.length > 1)
        omissions.push(
          `${preparation.name}: the run ${step.name} of the tier ${preparation.tier} has no case`,
        );
      const bundles = bundleCases(suite.cases, step.workers, preparation.rules.pytest?.testPerCase ?? []);
      for (const bundle of bundles) found.push({ step, suite, bundle });
    }
    if (found.length === 0)
      throw new SetupError(
        `pytest found no case in the tier ${preparation.tier} of ${preparation.name}. ${omissions.length > 0 ? listSome(omissions, 3) : `Check its paths and markers in ${categoriesFile(preparation.rules, preparation.payload)}`}.`,
      );

    const mostWorkers = Math.max(...runs.map((step) => countWorkers(step, preparation)));
    const byFile = groupBy(found, ({ bundle }) => nodeFile(bundle.cases[0]?.name ?? ''));
    const entries = [...byFile.values()].flatMap((ofFile) => {
      const isShared = ofFile.some(({ step }) => step !== ofFile[0].step);
      return ofFile.map(({ step, suite, bundle }) => {
        const name = withRelativePaths(isShared ? `${step.name}: ${bundle.name}` : bundle.name, preparation);
        const processors = Math.ceil(mostWorkers / countWorkers(step, preparation));
        return groupEntry(name, bundle, suite, processors, preparation);
      });
    });
    const cases = found.flatMap(({ step, bundle }) =>
      bundle.cases.map(({ name }) => withRelativePaths(`${step.name}: ${name}`, preparation)),
    );
    return { entries, cases, omissions };
  },
};

function categoriesFile({ pytest }: Pick<SourceProfile, 'pytest'>, payload: string): string {
  return resolve(payload, pytest?.categories ?? 'test_categories.yaml');
}

function readTierCategory(
  profile: Pick<SourceProfile, 'pytest'>,
  { payload, tier }: SourceComponent,
): TestCategory {
  // The tiers run the same cases in different ways and cannot be combined, so "all" means "full".
  return readCategory(categoriesFile(profile, payload), tier === 'all' ? 'full' : tier);
}

function countWorkers(step: PytestStep, { env }: SourceComponent): number {
  return readOverride(env, 'PYTEST_NUM_WORKERS', limits.parallel) ?? step.workers;
}

async function collectStep(
  step: PytestStep,
  preparation: Preparation,
  omissions: string[],
  { supervisor }: Context,
): Promise<PytestSuite> {
  const { name, tier, payload, env, seed, listSeconds } = preparation;
  const fill = (texts: readonly string[]): string[] => texts.map((text) => fillIn(text, preparation));
  const paths = fill(step.paths).filter((path) => statIfAny(resolve(payload, path)));
  const missing = fill(step.paths).filter((path) => !paths.includes(path));
  if (paths.length === 0)
    throw new SetupError(
      `none of the test_paths of the tier ${tier} is in ${payload}: ${missing.join(', ')}`,
    );
  for (const path of missing)
    omissions.push(`${name}: ${path} is in the tier ${tier}, but not in ${payload}`);
  const request: SuiteRequest = {
    subject: `the tier ${tier} of ${name}`,
    folder: payload,
    paths,
    markers: fill(step.markers),
    excludedMarkers: fill(step.excludedMarkers),
    args: fill(step.args),
    env,
    seed,
    seconds: listSeconds,
  };
  return collectSuite(request, supervisor);
}

/** The marker skip-<arch> is applied here, not while collecting, so hosts with different GPUs list the same tests. */
function groupEntry(
  name: string,
  bundle: CaseGroup,
  suite: PytestSuite,
  processors: number,
  preparation: Preparation,
): Entry {
  const arch = exactArch(preparation);
  const marker = arch && `skip-${arch}`;
  const cases = bundle.cases.filter(({ skipMarkers }) => !skipMarkers.includes(marker ?? ''));
  if (cases.length === 0) {
    const command = ['/bin/echo', `Skipped: marked ${marker ?? ''}.`];
    return { name, command, properties: { SKIP_REGULAR_EXPRESSION: ['^Skipped: '] } };
  }
  const caseSeconds = parseCaseTimeout(preparation.rules);
  return {
    name,
    command: suite.commandFor(bundle.targets, cases, marker),
    properties: {
      ENVIRONMENT: suite.environment,
      TIMEOUT:
        caseSeconds && Math.min(limits.durationSeconds, caseSeconds * bundle.cases.length + START_UP_SECONDS),
      // A step with fewer workers takes more of a lane's slots for each test, so that fewer run at once.
      PROCESSORS: processors > 1 ? processors : undefined,
    },
  };
}

/** A case's parameter may be a path, and hosts unpack the prefix in different folders. */
function withRelativePaths(name: string, { payload, prefix = payload }: SourceComponent): string {
  return name.replaceAll(join(payload, '/'), '').replaceAll(join(prefix, '/'), '');
}
