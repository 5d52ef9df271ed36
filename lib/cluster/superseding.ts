// Keeps the old record of a resubmitted shard from being taken for the result of a task that never starts.
import { mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { isDirectory, statIfAny } from '../base/files.js';
import { RECORD_FILE } from '../record/events.js';
import { lockFolder } from '../run/output/folderLock.js';
import { claimOutputFolder } from '../run/output/outputFolder.js';
import { writeInput } from './submission.js';

/**
 * Moves the shard's earlier attempt aside and writes an empty record, which a merge reads as a run without a result
 * until the task replaces it. The merge still finds the earlier attempt, so a test that passes only now is flaky.
 * Returns an undo function, which does nothing once a task has started.
 */
export function supersedeRecord(folder: string): () => void {
  const record = join(folder, RECORD_FILE);
  const hasEmptyRecord = (): boolean => statIfAny(record)?.size === 0;
  if (!isDirectory(folder) || hasEmptyRecord()) return () => undefined;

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
      if (!hasEmptyRecord()) return;
      rmSync(record);
      if (claim.earlierAttempt !== undefined) moveContent(claim.earlierAttempt, folder);
    } catch {
      // A task that is being cancelled holds the folder's lock. The error that led here matters more.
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
