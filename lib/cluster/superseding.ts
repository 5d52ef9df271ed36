// Keeps the earlier record of a resubmitted shard from standing in for a task that never starts.
import { mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { isDirectory, statIfAny } from '../base/files.js';
import { RECORD_FILE } from '../record/events.js';
import { lockFolder } from '../run/output/folderLock.js';
import { claimOutputFolder } from '../run/output/outputFolder.js';
import { writeInput } from './submission.js';

/**
 * Sets the attempt in a shard's folder aside, and puts an empty record in its place. To every merge that is a run
 * without a result, until the task replaces it. The earlier attempt stays within reach of the merge, so that a test
 * which passes only now is flaky. Returns the function that takes this back, unless a task has begun by then.
 */
export function awaitNewRecord(folder: string): () => void {
  const record = join(folder, RECORD_FILE);
  const isAwaited = (): boolean => statIfAny(record)?.size === 0;
  if (!isDirectory(folder) || isAwaited()) return () => undefined;

  const claim = claimOutputFolder(folder, 'shard');
  try {
    writeInput(record, '');
  } finally {
    claim.release();
  }
  return () => {
    let release: (() => void) | undefined;
    try {
      release = lockFolder(folder);
      if (!isAwaited()) return;
      rmSync(record);
      if (claim.earlierAttempt !== undefined) moveContent(claim.earlierAttempt, folder);
    } catch {
      // A task that is being cancelled has the folder. The error that led here matters more.
    } finally {
      release?.();
    }
  };
}

function moveContent(from: string, to: string): void {
  mkdirSync(to, { recursive: true });
  for (const entry of readdirSync(from, { withFileTypes: true }))
    (entry.isDirectory() ? moveContent : renameSync)(join(from, entry.name), join(to, entry.name));
  rmSync(from, { recursive: true });
}
