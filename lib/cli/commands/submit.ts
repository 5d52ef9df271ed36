import { constants } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { ExitCode } from '../../base/errors.js';
import type { Environment } from '../../base/inputs.js';
import { limits } from '../../base/limits.js';
import { commandPath } from '../../base/package.js';
import { stopOf } from '../../base/stop.js';
import { describeOrder, queue, unfinishedJobs, withdraw } from '../../cluster/queueing.js';
import type { Order } from '../../cluster/scripts.js';
import { type LogLengths, explainSilentShards, measureLogs } from '../../cluster/silentShards.js';
import { Slurm, type SlurmContext } from '../../cluster/slurm.js';
import { type FlagValues, type Round, SubmissionFolder, writeInput } from '../../cluster/submission.js';
import { awaitNewRecord } from '../../cluster/superseding.js';
import { waitForRound } from '../../cluster/waiting.js';
import { count, listSome } from '../../text/phrases.js';
import { printableLine } from '../../text/printable.js';
import { Flags } from '../flags.js';
import { type FrozenFile, flagsForFiles, onlyFlags, readFilesToFreeze, toWords } from '../forwarding.js';
import type { Invocation } from '../invocation.js';
import { verdictFlags } from '../specs/shared.js';
import { type Checked, checkSubmission, warnAboutLocalStorage } from '../submitCheck.js';
import { type Target, createSubmissionFolder, readTarget } from '../submitTarget.js';
import { execute as merge } from './merge.js';

/** Stands for the folder that a real run would make. */
const UNMADE_FOLDER = 'rocm-ctest-results/TIME-submit';
/** They number the GPUs of this machine. On a node they would hide the ones that Slurm allots. */
const GPU_MASKS = [
  'ROCR_VISIBLE_DEVICES',
  'HIP_VISIBLE_DEVICES',
  'CUDA_VISIBLE_DEVICES',
  'GPU_DEVICE_ORDINAL',
];
/** They are about the job that submits, and not about its tasks. */
const OWN_VARIABLES = ['SHARD_INDEX', 'TOTAL_SHARDS', 'GITHUB_STEP_SUMMARY', 'SLURM_JOB_END_TIME'];

/** Everything about a submission but the folder, which is made only once nothing speaks against it. */
interface Draft extends Target, Checked {
  frozen: readonly FrozenFile[];
  throttle?: number;
}

interface Placed {
  order: Order;
  round: Round;
  earlierLogs: LogLengths;
}

export async function execute(invocation: Invocation): Promise<number> {
  const { flags, log, terminal, supervisor } = invocation;
  const target = readTarget(invocation);
  const throttle = flags.whole('throttle', 1, limits.shards);
  const frozen = target.only ? [] : readFilesToFreeze(flags);
  const draft = { ...target, ...(await checkSubmission(target, frozen, invocation)), frozen, throttle };

  const intended = target.folder ?? new SubmissionFolder(resolve(UNMADE_FOLDER));
  const prefix = new Flags(runFlagsOf(draft, intended)).text('rocm-path');
  const output = target.folder?.path ?? dirname(intended.path);
  warnAboutLocalStorage({ prefix, payloads: draft.payloads, output }, invocation);
  if (flags.switch('dry-run')) {
    terminal.print(describeOrder(orderOf(draft, intended)));
    return ExitCode.passed;
  }

  const slurm = new Slurm(environmentForJobs(invocation), log);
  slurm.locate('sbatch');
  if (flags.switch('wait')) slurm.locate('squeue');
  const context = { slurm, log, signal: supervisor.signal };
  const { order, round, earlierLogs } = await place(draft, context);
  const { folder, only, total } = order;
  const shards = only ? listSome(only.map((shard) => `shard ${shard}/${total}`)) : count(total, 'shard');
  terminal.print(`Submitted ${shards} as job ${round.array.id}, and the merge as job ${round.merge.id}.`);
  terminal.print(`Results: ${printableLine(folder.path)}`);
  if (!flags.switch('wait')) return ExitCode.passed;

  await waitOrCancel(round, order, context);
  explainSilentShards(order, round, earlierLogs, log);
  // Merging here too gives the verdict even if the merge job was cancelled, and needs no accounting database.
  const mergeFlags = {
    ...mergeFlagsOf(runFlagsOf(draft, folder)),
    dir: folder.shards,
    'output-dir': folder.path,
  };
  return merge({ ...invocation, flags: new Flags(mergeFlags) });
}

/** Queues the jobs and notes them in the folder. If that fails or is interrupted, neither remains. */
async function place(draft: Draft, context: SlurmContext): Promise<Placed> {
  const { submission, only, frozen, variables, plan } = draft;
  const earlier = only ? await unfinishedJobs(submission.rounds, only, context.slurm) : [];
  context.signal.throwIfAborted();
  const { folder, discard } =
    only && draft.folder
      ? { folder: draft.folder, discard: undefined }
      : createSubmissionFolder(draft.folder);
  const order = orderOf(draft, folder);
  const earlierLogs = measureLogs(order);
  const undoSteps = discard ? [discard] : [];
  let round: Round | undefined;
  try {
    // Before sbatch, since a task may start at once.
    for (const shard of only ?? []) undoSteps.push(awaitNewRecord(folder.shardFolder(shard)));
    for (const { name, text } of frozen) writeInput(join(folder.slurm, name), text);
    round = await queue(order, earlier, context);
    // What was changed for one resubmission does not carry over to the next.
    const kept = folder.read() ?? { ...submission, runFlags: runFlagsOf(draft, folder), variables, plan };
    folder.write({ ...kept, rounds: [...kept.rounds, round] });
    context.signal.throwIfAborted();
    return { order, round, earlierLogs };
  } catch (error) {
    if (round) await withdraw([round.merge, round.array], context);
    for (const undo of undoSteps) undo();
    throw error;
  }
}

async function waitOrCancel(round: Round, order: Order, context: SlurmContext): Promise<void> {
  try {
    await waitForRound(round, order, context);
  } catch (error) {
    const stop = stopOf(context.signal);
    // A lost connection or a closed pipe is no wish to throw the work away.
    if (stop?.reason === 'signal' && stop.exitCode !== 128 + constants.signals.SIGHUP) {
      // The merge job first, or the end of the array would start it.
      await withdraw([round.merge, round.array], context);
    } else if (stop) {
      context.log.warn(`the jobs ${round.array.id} and ${round.merge.id} go on`);
    }
    throw error;
  }
}

function orderOf(draft: Draft, folder: SubmissionFolder): Order {
  const { submission, only, throttle, variables, deadlineSeconds } = draft;
  const runFlags = runFlagsOf(draft, folder);
  return {
    ...{ folder, total: submission.shards, only, throttle, variables, deadlineSeconds },
    launcher: [process.execPath, commandPath],
    runWords: toWords(onlyFlags(runFlags, (name) => name !== 'deadline')),
    mergeWords: toWords(mergeFlagsOf(runFlags)),
    sbatchFlags: submission.sbatchFlags,
  };
}

function runFlagsOf({ submission, pinned, frozen }: Draft, folder: SubmissionFolder): FlagValues {
  return {
    ...submission.runFlags,
    ...pinned,
    ...flagsForFiles(frozen, ({ name }) => join(folder.slurm, name)),
  };
}

function mergeFlagsOf(runFlags: FlagValues): FlagValues {
  return onlyFlags(runFlags, (name) => name === 'timings' || name in verdictFlags);
}

function environmentForJobs({ env, log }: Invocation): Environment {
  const masks = GPU_MASKS.filter((name) => env[name] !== undefined);
  if (masks.length > 0) log.info(`not passing ${masks.join(', ')} on: Slurm chooses the GPUs of each task`);
  const dropped = [...masks, ...OWN_VARIABLES];
  return Object.fromEntries(Object.entries(env).filter(([name]) => !dropped.includes(name)));
}
