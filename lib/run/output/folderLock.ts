import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../base/errors.js';
import { holderOf, tryLock } from '../../process/lock.js';

const LOCK_FILE = '.rocm-ctest.lock';

/** Throws if a live run has the folder. Returns the function that lets go of it. */
export function lockFolder(folder: string): () => void {
  const path = join(folder, LOCK_FILE);
  for (;;) {
    const lock = tryLock(path);
    if (lock) return () => lock.release();
    const holder = holderOf(path);
    if (holder !== undefined) {
      throw new UsageError(
        `--output-dir: ${folder} is in use by another run (${holder}). Give each run its own folder.`,
      );
    }
    rmSync(path, { force: true });
  }
}
