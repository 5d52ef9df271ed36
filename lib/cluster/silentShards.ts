// A task that fails in its set-up leaves no record, and only its log can say why.
import { join } from 'node:path';
import { readIfAny, statIfAny } from '../base/files.js';
import type { Context } from '../process/context.js';
import { RECORD_FILE } from '../record/events.js';
import { printableLine, quoteOutput } from '../text/printable.js';
import { userErrorLog } from './sbatchFlags.js';
import { type JobRequest, requestedShards } from './scripts.js';
import { type JobPair, SubmissionFolder } from './submission.js';

const MOST_LOGS_SHOWN = 3;

/** The length of each shard's log before this submission. Slurm appends to the logs. */
export type LogLengths = ReadonlyMap<number, number>;

export function measureLogs(request: JobRequest): LogLengths {
  return new Map(request.only?.map((shard) => [shard, readIfAny(shardLogPath(request, shard))?.length ?? 0]));
}

export function explainSilentShards(
  request: JobRequest,
  jobs: JobPair,
  earlier: LogLengths,
  { env, log }: Context,
): void {
  const silent = requestedShards(request).filter(
    (shard) => !statIfAny(join(request.folder.shardFolder(shard), RECORD_FILE))?.size,
  );
  const userLog = userErrorLog(request.sbatchFlags, env);
  for (const shard of silent.slice(0, MOST_LOGS_SHOWN)) {
    const path = shardLogPath(request, shard);
    const logText = readIfAny(path)?.slice(earlier.get(shard)).trim();
    const pointer =
      userLog &&
      `. If it started, see ${printableLine(expand(userLog.value, jobs, shard))}, which ${userLog.source} names`;
    const ending = logText && `. ${path} ends with:\n${quoteOutput(logText, 10)}`;
    log.warn(
      `shard ${shard}/${request.total} left no record` +
        ([pointer, ending].join('') ||
          ' and no log: it did not start, or its node cannot see the output folder'),
    );
  }
}

function shardLogPath({ folder }: JobRequest, shard: number): string {
  return join(folder.slurm, SubmissionFolder.logName(shard));
}

/** Expands %A, %a and %% in a log's path as Slurm does. The other placeholders are not known here. */
function expand(pattern: string, { array }: JobPair, shard: number): string {
  if (pattern.includes('\\')) return pattern;
  return pattern.replace(/%%|%(\d?)([Aa])/g, (_: string, width: string, letter?: string) =>
    letter === undefined ? '%' : (letter === 'A' ? array.id : String(shard)).padStart(Number(width), '0'),
  );
}
