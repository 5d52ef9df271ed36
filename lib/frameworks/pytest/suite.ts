// Collects a whole folder of pytest cases once, and writes the commands that run parts of it.
import { resolve } from 'node:path';
import { quote } from 'shlex';
import { memoize } from '../../base/collections.js';
import { SetupError } from '../../base/errors.js';
import { statIfAny } from '../../base/files.js';
import type { Environment } from '../../base/inputs.js';
import type { Supervisor } from '../../process/supervisor.js';
import { type GroupedCase, collect, rememberCases } from './collect.js';
import { TEMP_ROOTS, hashSeed } from './plugin.js';

export interface SuiteRequest {
  /** What is being collected, for an error message. */
  subject: string;
  /** pytest's working directory. Nothing is written there. */
  folder: string;
  paths: readonly string[];
  /** If there are any, a case must match one of these marker expressions. */
  markers: readonly string[];
  excludedMarkers: readonly string[];
  args: readonly string[];
  env: Environment;
  seed: number;
  seconds: number;
}

export interface CollectedCase extends GroupedCase {
  /** The case's markers that begin with `skip-`. */
  skipMarkers: readonly string[];
}

export interface PytestSuite {
  cases: CollectedCase[];
  /** Each file that skipped itself as a whole, with its reason. */
  skippedFiles: string[];
  /** `NAME=value` for each variable that the commands need. */
  environment: string[];
  /** The command for `targets` (files or node ids), minus cases with `skipMarker`. `cases` are what it will run. */
  commandFor(targets: readonly string[], cases: readonly CollectedCase[], skipMarker?: string): string[];
}

/** One folder for all suites of a run, since their tests share the lanes. */
const getTempRoots = memoize((supervisor: Supervisor) => supervisor.makeScratch('pytest-temp'));

export async function collectSuite(request: SuiteRequest, supervisor: Supervisor): Promise<PytestSuite> {
  const { subject, folder, paths, args, seconds } = request;
  const env = { ...request.env, ...hashSeed(request.env, request.seed) };
  // Without --rootdir, node ids would depend on which files a command names.
  const start = ['python3', '-m', 'pytest', '--rootdir=.'];
  const command = [...start, ...paths, ...markerArguments(request), ...args];
  const listing = await collect(
    { command, words: command, assigned: {}, env, cwd: folder, subject, seconds },
    supervisor,
  );

  const extra = listing.paths.filter((path) => !paths.includes(path));
  if (extra.length > 0)
    throw new SetupError(
      `the arguments of ${subject} name ${extra.join(', ')}, which every test would run. Paths belong in test_paths.`,
    );
  const files = new Set(listing.names.map((name) => name.split('::')[0] ?? ''));
  if ([...files].some((file) => file === '' || !statIfAny(resolve(folder, file))))
    throw new SetupError(`${subject} has cases outside ${folder}, which pytest cannot name`);

  // A -m among the arguments replaces ours, and with it the skip marker.
  const obeysMarkers = !args.some((word) => word.startsWith('-m'));
  const cases = listing.names.map((name, index) => ({
    name,
    group: listing.groups[index] ?? name,
    skipMarkers: (obeysMarkers ? listing.skipMarkers[index] : undefined) ?? [],
  }));
  const cache = quote(`cache_dir=${supervisor.makeScratch('pytest-cache')}`);
  return {
    // Paths that overlap give a case twice.
    cases: [...new Map(cases.map((one) => [one.name, one])).values()],
    skippedFiles: listing.skippedFiles,
    environment: [
      `PYTEST_ADDOPTS=${env.PYTEST_ADDOPTS ?? ''} -o ${cache}`,
      `${TEMP_ROOTS}=${getTempRoots(supervisor)}`,
    ],
    commandFor(targets, own, skipMarker) {
      const words = [
        ...start,
        ...targets,
        '-v',
        // Without -c, pytest could pick up another config file near the targets.
        ...(listing.configFile === '' ? [] : ['-c', listing.configFile]),
        ...markerArguments(request, skipMarker),
        ...args,
        // xdist would send workers to GPUs that are not this lane's.
        ...(listing.startsWorkers ? ['-n', '0'] : []),
      ];
      rememberCases(folder, words, own);
      return words;
    },
  };
}

function markerArguments({ markers, excludedMarkers }: SuiteRequest, skipMarker?: string): string[] {
  const excluded = skipMarker === undefined ? excludedMarkers : [...excludedMarkers, skipMarker];
  const terms = [
    ...(markers.length > 0 ? [`(${markers.join(' or ')})`] : []),
    ...excluded.map((marker) => `not (${marker})`),
  ];
  return terms.length > 0 ? ['-m', terms.join(' and ')] : [];
}
