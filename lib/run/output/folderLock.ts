import { join } from 'node:path';
import { UsageError } from '../../base/errors.js';
import { tryLock } from '../../process/lock.js';

const LOCK_FILE = '.rocm-ctest.lock';

/** Throws if a live run holds the lock. Returns the function that releases it. */
export function lockFolder(folder: string): () => void {
  const lock = tryLock(join(folder, LOCK_FILE));
  if ('release' in lock) return lock.release;
  throw new UsageError(
    `--output-dir: ${folder} is in use by another run (${lock.holder}). Give each run its own folder.`,
  );
}
