// Talks to Slurm through sbatch, squeue and scancel.
import { execa } from 'execa';
import { SetupError } from '../base/errors.js';
import { findOnPath } from '../base/files.js';
import type { Environment, Log } from '../base/inputs.js';
import { describeExit } from '../process/supervisor.js';
import { formatDuration } from '../text/duration.js';
import { quoteOutput } from '../text/printable.js';

export interface SlurmJob {
  id: string;
  /** Only if sbatch was told to choose a cluster. */
  cluster?: string;
}

/** A job, or one task of an array. */
export interface QueueEntry {
  id: string;
  task?: number;
  /** In Slurm's words, such as PENDING. */
  state: string;
  reason: string;
  ended: boolean;
}

export interface SlurmContext {
  slurm: Slurm;
  log: Log;
  signal: AbortSignal;
}

type SlurmCommand = 'sbatch' | 'squeue' | 'scancel';

/** The time-out for one Slurm command. It is long because a busy controller answers slowly. */
const COMMAND_TIMEOUT_SECONDS = 300;
const END_STATES =
  /^(BOOT_FAIL|CANCELLED|COMPLETED|DEADLINE|FAILED|NODE_FAIL|OUT_OF_MEMORY|PREEMPTED|REVOKED|TIMEOUT)$/;
/** Defaults from the environment that would hide our jobs, ask questions, block, or make the merge an array. */
const DROPPED_VARIABLES = /^(SQUEUE_|SCANCEL_|SBATCH_(WAIT|ARRAY_INX)$)/;

export class Slurm {
  constructor(
    private readonly env: Environment,
    private readonly log: Log,
  ) {}

  locate(program: SlurmCommand): string {
    const path = findOnPath(program, this.env.PATH);
    if (path !== undefined) return path;
    throw new SetupError(
      `${program} is not on PATH. Submit from a login node of the cluster; --dry-run needs no Slurm.`,
    );
  }

  /** `withheld` matches the variables that neither sbatch nor the job should get. */
  async submit(args: readonly string[], withheld?: RegExp): Promise<SlurmJob> {
    const { stdout, stderr } = await this.call('sbatch', args, withheld);
    if (stderr.trim() !== '') this.log.warn(`sbatch says:\n${quoteOutput(stderr)}`);
    // A site's wrapper may print a banner first.
    const [, id, cluster] = [...stdout.matchAll(/^(\d+)(?:;(\S+))?\s*$/gm)].at(-1) ?? [];
    if (id !== undefined) return { id, cluster };
    throw new SetupError(
      `sbatch printed no job id; check with squeue whether it queued a job:\n${quoteOutput(stdout)}`,
    );
  }

  /** What Slurm still knows of the jobs. It forgets each a few minutes after its end. */
  async query(jobs: readonly SlurmJob[]): Promise<QueueEntry[]> {
    const ids = jobs.map(({ id }) => id);
    const flags = ['--noheader', '--all', '--array', '--states=all', '--format=%F|%K|%T|%r'];
    const args = [...flags, `--jobs=${ids.join(',')}`, ...clusterFlags(jobs)];
    const { stdout } = await this.call('squeue', args).catch((error: unknown) => {
      if (error instanceof SetupError && error.message.includes('Invalid job id')) return { stdout: '' };
      throw error;
    });
    return stdout.split('\n').flatMap((line) => {
      const [id = '', task = '', state = '', reason = ''] = line.trim().split('|');
      const index = /^\d+$/.test(task) ? Number(task) : undefined;
      return ids.includes(id) ? [{ id, task: index, state, reason, ended: END_STATES.test(state) }] : [];
    });
  }

  /** In the order given. */
  async cancel(jobs: readonly SlurmJob[]): Promise<void> {
    await this.call('scancel', [...clusterFlags(jobs), ...jobs.map(({ id }) => id)]);
  }

  /**
   * Bypasses the supervisor. The jobs would inherit its marker variable through sbatch, and it would then kill any
   * that run on this node. Also, an sbatch that is killed half way may leave a job whose id nobody knows.
   */
  private async call(
    program: SlurmCommand,
    args: readonly string[],
    withheld?: RegExp,
  ): Promise<{ stdout: string; stderr: string }> {
    const kept = Object.entries(this.env).filter(
      ([name]) => !DROPPED_VARIABLES.test(name) && !withheld?.test(name),
    );
    const result = await execa(this.locate(program), args, {
      env: Object.fromEntries(kept),
      extendEnv: false,
      detached: true,
      stdin: 'ignore',
      timeout: COMMAND_TIMEOUT_SECONDS * 1000,
      reject: false,
    });
    if (!result.failed) return result;
    const { exitCode, signal, originalMessage } = result;
    const startError = exitCode === undefined && signal === undefined ? originalMessage : undefined;
    const failure = result.timedOut
      ? `did not answer within ${formatDuration(COMMAND_TIMEOUT_SECONDS)}`
      : describeExit({ exitCode, signal, startError, leaked: [] });
    const words = result.stderr.trim() || result.stdout.trim();
    throw new SetupError(`${program} ${failure}${words ? `:\n${quoteOutput(words)}` : ''}`);
  }
}

/** The flag that directs a command to the cluster of the jobs. */
export function clusterFlags(jobs: readonly SlurmJob[]): string[] {
  const cluster = jobs[0]?.cluster;
  return cluster === undefined ? [] : [`--clusters=${cluster}`];
}
