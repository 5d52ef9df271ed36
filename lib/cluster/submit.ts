// Checks a submission, queues it on Slurm, and if asked waits for its verdict.
import { constants } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { ExitCode } from '../base/errors.js';
import type { Environment } from '../base/inputs.js';
import { commandPath } from '../base/package.js';
import { getStopReason } from '../base/stop.js';
import { GPU_MASKS } from '../environment/gpu/visibility.js';
import type { RunSettings } from '../model/settings.js';
import type { Context } from '../process/context.js';
import { readTimingsFile } from '../report/files.js';
import type { Terminal } from '../report/terminal.js';
import { mergeFolders } from '../run/mergeFolders.js';
import { count, listSome } from '../text/phrases.js';
import { printableLine } from '../text/printable.js';
import { type CheckedSubmission, checkSubmission, warnAboutLocalStorage } from './check.js';
import { type FrozenFile, readFilesToFreeze, withFilesAt } from './inputFiles.js';
import { describeJobRequest, queueJobs, unfinishedJobs, cancelJobs } from './queueing.js';
import type { JobRequest } from './scripts.js';
import { type LogLengths, explainSilentShards, measureLogs } from './silentShards.js';
import { Slurm, type SlurmContext } from './slurm.js';
import { type JobPair, SubmissionFolder, writeInput } from './submission.js';
import { supersedeRecord } from './superseding.js';
import { type SubmitTarget, createSubmissionFolder } from './target.js';
import { waitForJobs } from './waiting.js';

/** A placeholder for the default output folder, which --dry-run does not create. */
const PLACEHOLDER_FOLDER = 'rocm-ctest-results/TIME-submit';
/** These describe the job that `submit` itself runs in, so the tasks must not inherit them. */
const SUBMITTER_VARIABLES = ['SHARD_INDEX', 'TOTAL_SHARDS', 'GITHUB_STEP_SUMMARY', 'SLURM_JOB_END_TIME'];

/** Everything about a submission but the folder, which is created only after all checks have passed. */
interface Draft extends SubmitTarget, CheckedSubmission {
  frozen: readonly FrozenFile[];
  throttle?: number;
}

interface QueuedSubmission {
  request: JobRequest;
  jobs: JobPair;
  earlierLogs: LogLengths;
}

interface SubmitOptions {
  /** The most tasks to run at a time. */
  throttle?: number;
  dryRun: boolean;
  wait: boolean;
}

/** Returns the exit code. */
export async function submit(
  target: SubmitTarget,
  { throttle, dryRun, wait }: SubmitOptions,
  commandContext: Context & { terminal: Terminal },
): Promise<number> {
  const { log, terminal, supervisor } = commandContext;
  const frozen = target.only ? [] : readFilesToFreeze(target.submission.settings);
  const draft = { ...target, ...(await checkSubmission(target, frozen, commandContext)), frozen, throttle };

  const intended = target.folder ?? new SubmissionFolder(resolve(PLACEHOLDER_FOLDER));
  const { prefix } = draft.pinned;
  const output = target.folder?.path ?? dirname(intended.path);
  warnAboutLocalStorage({ prefix, payloads: draft.payloads, output }, commandContext);
  if (dryRun) {
    terminal.print(describeJobRequest(toJobRequest(draft, intended)));
    return ExitCode.passed;
  }

  const slurm = new Slurm(environmentForJobs(commandContext), log);
  slurm.locate('sbatch');
  if (wait) slurm.locate('squeue');
  const context = { slurm, log, signal: supervisor.signal };
  const { request, jobs, earlierLogs } = await enqueue(draft, context);
  const { folder, only, total } = request;
  const shards = only ? listSome(only.map((shard) => `shard ${shard}/${total}`)) : count(total, 'shard');
  terminal.print(`Submitted ${shards} as job ${jobs.array.id}, and the merge as job ${jobs.merge.id}.`);
  terminal.print(`Results: ${printableLine(folder.path)}`);
  if (!wait) return ExitCode.passed;

  await waitOrCancel(jobs, request, context);
  explainSilentShards(request, jobs, earlierLogs, commandContext);
  // Merging here too gives the verdict even if the merge job was cancelled, and needs no accounting database.
  const { timingsFile, strict = false, allowSkipped = false } = request.settings;
  const timings = timingsFile === undefined ? undefined : readTimingsFile(timingsFile);
  return mergeFolders(
    { folders: [folder.shards], outputDir: folder.path, timings, policy: { strict, allowSkipped } },
    commandContext,
  );
}

/** Queues the jobs and adds them to submission.json. On an error or a signal, cancels them and restores the folder. */
async function enqueue(draft: Draft, context: SlurmContext): Promise<QueuedSubmission> {
  const { submission, only, frozen, variables, plan } = draft;
  const earlier = only ? await unfinishedJobs(submission.jobs, only, context.slurm) : [];
  context.signal.throwIfAborted();
  const { folder, discard } =
    only && draft.folder
      ? { folder: draft.folder, discard: undefined }
      : createSubmissionFolder(draft.folder);
  const request = toJobRequest(draft, folder);
  const earlierLogs = measureLogs(request);
  const undoSteps = discard ? [discard] : [];
  let jobs: JobPair | undefined;
  try {
    // Before sbatch, since a task may start at once.
    for (const shard of only ?? []) undoSteps.push(supersedeRecord(folder.shardFolder(shard)));
    for (const { name, text } of frozen) writeInput(join(folder.slurm, name), text);
    jobs = await queueJobs(request, earlier, context);
    // What was changed for one resubmission does not carry over to the next.
    const kept = folder.read() ?? { ...submission, settings: request.settings, variables, plan };
    folder.write({ ...kept, jobs: [...kept.jobs, jobs] });
    context.signal.throwIfAborted();
    return { request, jobs, earlierLogs };
  } catch (error) {
    if (jobs) await cancelJobs([jobs.merge, jobs.array], context);
    for (const undo of undoSteps) undo();
    throw error;
  }
}

async function waitOrCancel(jobs: JobPair, request: JobRequest, context: SlurmContext): Promise<void> {
  try {
    await waitForJobs(jobs, request, context);
  } catch (error) {
    const stop = getStopReason(context.signal);
    // SIGHUP and a closed stdout leave the jobs running: the user did not ask to cancel them.
    if (stop?.reason === 'signal' && stop.exitCode !== 128 + constants.signals.SIGHUP) {
      // The merge job first, or the end of the array would start it.
      await cancelJobs([jobs.merge, jobs.array], context);
    } else if (stop) {
      context.log.warn(`the jobs ${jobs.array.id} and ${jobs.merge.id} go on`);
    }
    throw error;
  }
}

function toJobRequest(draft: Draft, folder: SubmissionFolder): JobRequest {
  const { submission, only, throttle, variables, pinned, frozen } = draft;
  const settings: RunSettings = { ...submission.settings, ...pinned };
  return {
    folder,
    total: submission.shards,
    only,
    throttle,
    launcher: [process.execPath, commandPath],
    settings: withFilesAt(settings, frozen, ({ name }) => join(folder.slurm, name)),
    logging: submission.logging,
    variables,
    sbatchFlags: submission.sbatchFlags,
  };
}

function environmentForJobs({ env, log }: Context): Environment {
  // The masks refer to this machine's GPUs. On a node they would hide the GPUs that Slurm allots.
  const masks = GPU_MASKS.filter((name) => env[name] !== undefined);
  if (masks.length > 0) log.info(`not passing ${masks.join(', ')} on: Slurm chooses the GPUs of each task`);
  const dropped = [...masks, ...SUBMITTER_VARIABLES];
  return Object.fromEntries(Object.entries(env).filter(([name]) => !dropped.includes(name)));
}
