// Reads what `submit` is to queue: all shards of a new submission, or some of an earlier one again.
import { mkdirSync, rmSync, rmdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { unique } from '../base/collections.js';
import { UsageError, describeError } from '../base/errors.js';
import { statIfAny } from '../base/files.js';
import { readVariable } from '../base/inputs.js';
import { settled } from '../cluster/pinning.js';
import { checkSbatchFlags, lastingFlags } from '../cluster/sbatchFlags.js';
import { type FlagValues, type Submission, SubmissionFolder } from '../cluster/submission.js';
import { createOutputFolder } from '../run/output/outputFolder.js';
import { Flags } from './flags.js';
import { FROZEN_FLAGS, onlyFlags, readRunFlags } from './forwarding.js';
import type { Invocation } from './invocation.js';
import { readShard, readShardCount } from './shard.js';
import { selectionFlags } from './specs/shared.js';

/** The flags that decide which tests there are. Another interpreter or more time to list them does not. */
const SELECTING_FLAGS = [
  'component',
  ...Object.values(selectionFlags).flatMap((group) => Object.keys(group)),
].filter((name) => !['python', 'list-timeout'].includes(name));

export interface Target {
  /** As earlier calls left it, with this command line on top. */
  submission: Submission;
  /** Undefined until a new one is made, when the user names none. */
  folder?: SubmissionFolder;
  /** The shards to run again. Undefined for a new submission. */
  only?: number[];
}

export function readTarget(invocation: Invocation): Target {
  const { flags, env } = invocation;
  if (flags.texts('rerun').length > 0) {
    throw new UsageError(
      '--rerun: submit runs whole shards. Resubmit one with --shard K, or start "rocm-ctest --rerun" with srun.',
    );
  }
  const sbatchFlags = flags.texts('--');
  checkSbatchFlags(sbatchFlags);
  const given = flags.text('output-dir');
  const folder = given === undefined ? undefined : new SubmissionFolder(resolve(given));
  if (flags.texts('shard').length > 0) return readResubmission(invocation, folder, sbatchFlags);

  if (!flags.sourced('shards') && !readVariable(env, 'TOTAL_SHARDS'))
    throw new UsageError('submit needs --shards N, the number of tasks to divide the tests among');
  // A record of the earlier submission would stand in for a task that never started.
  const taken = [folder?.shards, folder?.slurm].find((path) => path !== undefined && statIfAny(path));
  if (taken !== undefined) {
    throw new UsageError(
      `--output-dir: ${taken} exists already. Choose a new folder, or pass --shard K to resubmit one shard.`,
    );
  }
  const shards = readShardCount(invocation);
  return {
    folder,
    submission: { shards, runFlags: readRunFlags(flags), variables: {}, sbatchFlags, rounds: [] },
  };
}

/** Makes the folder of a new submission. `discard` takes back what was made, so that the command can be repeated. */
export function createSubmissionFolder(given?: SubmissionFolder): {
  folder: SubmissionFolder;
  discard: () => void;
} {
  const existed = given !== undefined && statIfAny(given.path) !== undefined;
  const folder = new SubmissionFolder(createOutputFolder(given?.path, 'submit'));
  const parts = [folder.slurm, folder.shards];
  try {
    for (const part of parts) mkdirSync(part);
  } catch (error) {
    throw new UsageError(`--output-dir: cannot submit into ${folder.path}: ${describeError(error)}`);
  }
  const discard = (): void => {
    try {
      for (const part of parts) rmSync(part, { recursive: true });
      if (!existed) rmdirSync(folder.path);
    } catch {
      // A task that is being cancelled still writes there. The error that led here matters more.
    }
  };
  return { folder, discard };
}

function readResubmission(
  invocation: Invocation,
  folder: SubmissionFolder | undefined,
  sbatchFlags: readonly string[],
): Target {
  const { flags, log } = invocation;
  const earlier = folder?.read();
  if (!folder || !earlier) {
    const lack = folder ? `there is no submission in ${folder.path}` : '--output-dir is missing';
    throw new UsageError(
      `--shard resubmits a shard, but ${lack}. Name the folder of an earlier submit, or pass only --shards N for a new one.`,
    );
  }
  const { shards } = earlier;
  const only = flags.texts('shard').map((shard) => {
    const total = flags.text('shards') ?? /\/(\d+)\s*$/.exec(shard)?.[1] ?? String(shards);
    const read = readShard({ ...invocation, flags: new Flags({ shard, shards: total }) });
    if (read.total === shards) return read.index;
    throw new UsageError(
      `--shard ${shard}: the submission in ${folder.path} has ${shards} shards, not ${total}`,
    );
  });
  for (const flag of FROZEN_FLAGS.filter((name) => flags.texts(name).length > 0))
    log.info(`--${flag} is not read again: the shard must plan as the others did`);
  const changed = onlyFlags(readRunFlags(flags), (name) => !FROZEN_FLAGS.includes(name));
  if (earlier.plan === undefined || !flags.switch('check', true)) requireSameSelection(earlier, changed);
  return {
    folder,
    only: unique(only).sort((a, b) => a - b),
    submission: {
      ...earlier,
      runFlags: { ...earlier.runFlags, ...changed },
      sbatchFlags: [...lastingFlags(earlier.sbatchFlags), ...sbatchFlags],
    },
  };
}

/** Without two plans to compare, there is no telling whether a shard with another selection would fit the rest. */
function requireSameSelection({ runFlags }: Submission, given: FlagValues): void {
  const valueOf = (flags: FlagValues, name: string): string => {
    const texts = new Flags(flags).texts(name);
    return JSON.stringify(name === 'rocm-path' ? texts.map(settled) : texts);
  };
  const changed = SELECTING_FLAGS.filter(
    (name) => name in given && valueOf(given, name) !== valueOf(runFlags, name),
  );
  if (changed.length === 0) return;
  const names = changed.map((name) => (name === 'component' ? 'the components' : `--${name}`));
  throw new UsageError(
    `--shard: cannot change ${names.join(', ')}: with --no-check, now or at first, there is no plan to compare. ` +
      'Keep the selection, or submit all shards into a new --output-dir.',
  );
}
