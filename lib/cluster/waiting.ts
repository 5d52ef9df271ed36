// Follows the jobs of a submission until they have ended.
import { setTimeout as sleep } from 'node:timers/promises';
import { unique } from '../base/collections.js';
import { SetupError, describeError } from '../base/errors.js';
import { untilStopped } from '../base/stop.js';
import { count, listSome } from '../text/phrases.js';
import { type JobRequest, requestedShards } from './scripts.js';
import type { QueueEntry, SlurmContext } from './slurm.js';
import type { JobPair } from './submission.js';

const POLL_MS = { least: 1000, most: 30_000 };
/** How long squeue may keep failing. A restart of Slurm's controller is no reason to give up on hours of tests. */
const OUTAGE_MS = 15 * 60_000;

/** Logs each change of state. Throws the signal's reason when it aborts. */
export async function waitForJobs(
  { array, merge }: JobPair,
  request: JobRequest,
  { slurm, log, signal }: SlurmContext,
): Promise<void> {
  const startedAt = Date.now();
  const reported = new Set<number>();
  let failingSince: number | undefined;
  let shown = '';
  for (;;) {
    signal.throwIfAborted();
    const entries = await abortable(slurm.query([array, merge]), signal).catch((error: unknown) => {
      signal.throwIfAborted();
      if (failingSince === undefined) log.warn(`still waiting, although ${describeError(error)}`);
      if (Date.now() - (failingSince ??= Date.now()) < OUTAGE_MS) return undefined;
      throw new SetupError(
        `leaving the jobs ${array.id} and ${merge.id} to themselves: ${describeError(error)}`,
      );
    });
    if (entries) {
      failingSince = undefined;
      for (const { task, state, ended } of entries) {
        if (task === undefined || !ended || reported.has(task)) continue;
        reported.add(task);
        log.info({ shard: task, state }, `shard ${task}/${request.total} ended: ${state}`);
      }
      const open = entries.filter(({ ended }) => !ended);
      if (open.length === 0) return;
      const status = describeQueue(open, array.id, requestedShards(request).length);
      if (status !== shown) log.info((shown = status));
    }
    // Back off as the wait grows: each poll loads the controller, which all users share.
    const pause = Math.min(POLL_MS.most, Math.max(POLL_MS.least, (Date.now() - startedAt) / 20));
    await sleep(pause, undefined, { signal }).catch(() => signal.throwIfAborted());
  }
}

function describeQueue(open: readonly QueueEntry[], arrayId: string, shards: number): string {
  const tasks = open.filter(({ id }) => id === arrayId);
  const pending = (tasks.length > 0 ? tasks : open).filter(({ state }) => state === 'PENDING');
  const reasons = unique(pending.map(({ reason }) => reason)).filter((reason) => reason !== 'None');
  const why = reasons.length > 0 ? ` (${listSome(reasons, 3)})` : '';
  const ended = `${shards - tasks.length} of ${count(shards, 'shard')} ended`;
  return tasks.length > 0
    ? `${ended}, ${tasks.length - pending.length} running, ${pending.length} pending${why}`
    : `${ended}, the merge is ${pending.length > 0 ? `pending${why}` : 'running'}`;
}

async function abortable<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  await untilStopped(work, signal);
  signal.throwIfAborted();
  return work;
}
