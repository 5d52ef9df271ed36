// What `submit` is to queue: all shards of a new submission, or some of an earlier one again.
import { mkdirSync, rmSync, rmdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { unique } from '../base/collections.js';
import { UsageError, describeError } from '../base/errors.js';
import { statIfAny } from '../base/files.js';
import type { Environment, Log } from '../base/inputs.js';
import { FLAG_OF, type RunSettings, onlyGiven, requireCompatible } from '../model/settings.js';
import { createOutputFolder } from '../run/output/outputFolder.js';
import { FILE_SETTINGS } from './inputFiles.js';
import { pinBuild, pinPath } from './pinning.js';
import { checkSbatchFlags, withoutStartFlags } from './sbatchFlags.js';
import { type Submission, SubmissionFolder } from './submission.js';

/** The settings that decide which tests there are. --python and --list-timeout may change, so are not here. */
const TEST_SELECTION_SETTINGS = [
  'components',
  'prefix',
  'ctestDir',
  'profileFolders',
  'buildConfig',
  'tier',
  'arch',
  'tests',
  'occurrence',
  'include',
  'exclude',
  'labels',
  'excludeLabels',
] as const;
/** The settings that decide which cases run inside a test. Comparing two plans does not show a change to them. */
const CASE_SELECTION_SETTINGS = ['cases', 'casePosition', 'seed'] as const;

/** What one call of `submit` asks for. */
export interface SubmitRequest extends Pick<Submission, 'settings' | 'logging' | 'sbatchFlags'> {
  outputDir?: string;
  /** Whether to load the tests on this machine first. By default, as the first submission did. */
  check?: boolean;
}

export interface SubmitTarget {
  /** For a resubmission, the stored submission with this call's flags on top. */
  submission: Submission;
  /** Undefined without --output-dir: the default folder is created later. */
  folder?: SubmissionFolder;
  /** The shards to run again. Undefined for a new submission. */
  only?: number[];
  /** Load the tests on this machine first. */
  check: boolean;
}

interface StoredSubmission {
  folder: SubmissionFolder;
  submission: Submission;
}

export function newTarget(shards: number, request: SubmitRequest, env: Environment): SubmitTarget {
  const { settings, logging, sbatchFlags, outputDir, check = true } = request;
  checkSbatchFlags(sbatchFlags);
  const folder = outputDir === undefined ? undefined : new SubmissionFolder(resolve(outputDir));
  // A record of an earlier submission would be taken for the result of a task that never started.
  const taken = [folder?.shards, folder?.slurm].find((path) => path !== undefined && statIfAny(path));
  if (taken !== undefined) {
    throw new UsageError(
      `--output-dir: ${taken} exists already. Choose a new folder, or pass --shard K to resubmit one shard.`,
    );
  }
  const submission = { shards, settings, logging, variables: pinBuild(env), sbatchFlags, jobs: [] };
  return { folder, submission, check };
}

export function openSubmission(outputDir: string | undefined): StoredSubmission {
  const folder = outputDir === undefined ? undefined : new SubmissionFolder(resolve(outputDir));
  const submission = folder?.read();
  if (folder && submission) return { folder, submission };
  const lack = folder ? `there is no submission in ${folder.path}` : '--output-dir is missing';
  throw new UsageError(
    `--shard resubmits a shard, but ${lack}. Name the folder of an earlier submit, or pass only --shards N for a new one.`,
  );
}

export function resubmissionTarget(
  { folder, submission: earlier }: StoredSubmission,
  shards: readonly number[],
  request: SubmitRequest,
  log: Log,
): SubmitTarget {
  checkSbatchFlags(request.sbatchFlags);
  const changed = { ...request.settings };
  for (const setting of FILE_SETTINGS.filter((name) => name in changed)) {
    log.info(`--${FLAG_OF[setting]} is not read again: the shard gets the same files as the others`);
    changed[setting] = undefined;
  }
  const check = request.check ?? earlier.plan !== undefined;
  requireUnchanged(
    CASE_SELECTION_SETTINGS,
    earlier.settings,
    changed,
    'the shard must run the cases that are its share',
  );
  if (earlier.plan === undefined || !check) {
    const why = 'with --no-check, now or at first, there is no plan to compare';
    requireUnchanged(TEST_SELECTION_SETTINGS, earlier.settings, changed, why);
  }
  const settings = { ...earlier.settings, ...onlyGiven(changed) };
  requireCompatible(settings);
  const { format = earlier.logging.format, level = earlier.logging.level } = request.logging;
  const sbatchFlags = [...withoutStartFlags(earlier.sbatchFlags), ...request.sbatchFlags];
  return {
    folder,
    only: unique(shards).sort((a, b) => a - b),
    submission: { ...earlier, settings, logging: { format, level }, sbatchFlags },
    check,
  };
}

function requireUnchanged(
  names: readonly (keyof RunSettings)[],
  earlier: RunSettings,
  given: RunSettings,
  why: string,
): void {
  const [before, now] = [earlier, given].map((settings): RunSettings => ({
    ...settings,
    prefix: settings.prefix && pinPath(settings.prefix),
  }));
  const flags = names
    .filter((name) => name in given && !isDeepStrictEqual(now?.[name], before?.[name]))
    .map((name) => (name === 'components' ? 'the components' : `--${FLAG_OF[name]}`));
  if (flags.length === 0) return;
  throw new UsageError(
    `--shard: cannot change ${flags.join(', ')}: ${why}. ` +
      'Keep the selection, or submit all shards into a new --output-dir.',
  );
}

/** Makes the folder of a new submission. `discard` removes what was made, so that the command can be repeated. */
export function createSubmissionFolder(given?: SubmissionFolder): {
  folder: SubmissionFolder;
  discard: () => void;
} {
  const existed = given !== undefined && statIfAny(given.path) !== undefined;
  const folder = new SubmissionFolder(createOutputFolder(given?.path, 'submit'));
  const subfolders = [folder.slurm, folder.shards];
  try {
    for (const subfolder of subfolders) mkdirSync(subfolder);
  } catch (error) {
    throw new UsageError(`--output-dir: cannot submit into ${folder.path}: ${describeError(error)}`);
  }
  const discard = (): void => {
    try {
      for (const subfolder of subfolders) rmSync(subfolder, { recursive: true });
      if (!existed) rmdirSync(folder.path);
    } catch {
      // A task that is being cancelled still writes there. The error that led here matters more.
    }
  };
  return { folder, discard };
}
