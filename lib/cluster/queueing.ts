// Queues a job array and the merge job that follows it: both, or neither.
import { unique } from '../base/collections.js';
import { SetupError, UsageError, describeError } from '../base/errors.js';
import { shellCommand } from '../text/shell.js';
import { queueFlags } from './sbatchFlags.js';
import { type JobRequest, mergeScript, sbatchArguments, taskScript } from './scripts.js';
import { type Slurm, type SlurmContext, type SlurmJob, clusterFlags } from './slurm.js';
import { type JobPair, writeInput } from './submission.js';

/** The variables by which sbatch would ask for GPUs for the merge job too. */
const GPU_DEFAULTS = /^SBATCH_(GRES|GPU|TRES_|EXCLUSIVE|\w+_PER_GPU)/;

/** `earlier` are the ids of jobs that the merge must wait for as well. */
export async function queueJobs(
  request: JobRequest,
  earlier: readonly string[],
  context: SlurmContext,
): Promise<JobPair> {
  const { slurm, log, signal } = context;
  const [task, merge] = [taskScript(request), mergeScript(request)];
  for (const { path, text } of [task, merge]) writeInput(path, text);
  const array = await slurm.submit(sbatchArguments(task, request.sbatchFlags)).catch((error: unknown) => {
    throw explainLargeArray(error, request);
  });

  const after = [...clusterFlags([array]), dependencyOn([array.id, ...earlier])];
  const submitMerge = (flags: readonly string[], withheld?: RegExp): Promise<SlurmJob> =>
    slurm.submit(sbatchArguments(merge, [...flags, ...after]), withheld);
  try {
    signal.throwIfAborted();
    const job = await submitMerge(queueFlags(request.sbatchFlags), GPU_DEFAULTS).catch((error: unknown) => {
      // Some partitions refuse jobs without a GPU, so retry with the flags of the tasks.
      log.info(`asking for a task's resources for the merge job, as without them ${describeError(error)}`);
      return submitMerge(request.sbatchFlags);
    });
    return { array, merge: job };
  } catch (error) {
    await cancelJobs([array], context);
    signal.throwIfAborted();
    throw new SetupError(`cannot queue the merge job: ${describeError(error)}`);
  }
}

/** sbatch's refusal names neither the limit nor the setting behind it. */
function explainLargeArray(error: unknown, { total }: JobRequest): unknown {
  if (!(error instanceof SetupError) || !error.message.includes('Invalid job array specification'))
    return error;
  return new SetupError(
    `${error.message}\nAn array of ${total} shards is probably too large for this cluster: task ids must be below its ` +
      'MaxArraySize, which is 1001 by default and which "scontrol show config" prints. Pass fewer --shards.',
  );
}

/** The sbatch commands and their scripts, for --dry-run. */
export function describeJobRequest(request: JobRequest): string {
  const mergeFlags = [...queueFlags(request.sbatchFlags), dependencyOn(['ARRAY_JOB_ID'])];
  const jobs = [
    [taskScript(request), request.sbatchFlags],
    [mergeScript(request), mergeFlags],
  ] as const;
  return jobs
    .map(
      ([script, flags]) => `# ${shellCommand(['sbatch', ...sbatchArguments(script, flags)])}\n${script.text}`,
    )
    .join('\n')
    .trimEnd();
}

/** The ids of the earlier jobs that have not ended. Throws if one of them is a shard that is to be resubmitted. */
export async function unfinishedJobs(
  pairs: readonly JobPair[],
  shards: readonly number[],
  slurm: Slurm,
): Promise<string[]> {
  const entries = await slurm.query(pairs.flatMap(({ array, merge }) => [array, merge]));
  const open = entries.filter(({ ended }) => !ended);
  const busy = open.find(({ task }) => task !== undefined && shards.includes(task));
  if (busy?.task !== undefined) {
    throw new UsageError(
      `--shard ${busy.task} is still ${busy.state.toLowerCase()}. Wait for it, or run: scancel ${busy.id}_${busy.task}`,
    );
  }
  return unique(open.map(({ id }) => id));
}

/** Cancels the jobs, or else tells the user how to. */
export async function cancelJobs(jobs: readonly SlurmJob[], { slurm, log }: SlurmContext): Promise<void> {
  const ids = jobs.map(({ id }) => id);
  // Log the command first: after a signal we may be killed before scancel returns.
  log.warn(`cancelling what was submitted: ${shellCommand(['scancel', ...clusterFlags(jobs), ...ids])}`);
  await slurm
    .cancel(jobs)
    .catch((error: unknown) => log.error(`the jobs may still be queued: ${describeError(error)}`));
}

function dependencyOn(ids: readonly string[]): string {
  return `--dependency=afterany:${ids.join(':')}`;
}
