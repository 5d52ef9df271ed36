import { rmSync, utimesSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { UsageError, errorCode } from '../../base/errors.js';
import { readIfAny, statIfAny } from '../../base/files.js';
import { processIdentity, processNamespace } from '../../linux/processes.js';

const LOCK_FILE = '.rocm-ctest.lock';
/** A run on another host or in another container cannot be looked up, so it shows life by touching the lock. */
const HEARTBEAT_MS = 5000;
const STALE_MS = 30_000;

/** Throws if a live run has the folder. Returns the function that lets go of it. */
export function lockFolder(folder: string): () => void {
  const path = join(folder, LOCK_FILE);
  const content = [process.pid, hostname(), processIdentity(process.pid), processNamespace()].join('\n');
  for (;;) {
    try {
      writeFileSync(path, content, { flag: 'wx' });
      break;
    } catch (error) {
      if (errorCode(error) !== 'EEXIST') {
        rmSync(path, { force: true });
        throw error;
      }
    }
    const [pid = '', host = '', identity, namespace] = readIfAny(path)?.split('\n') ?? [];
    const isLive =
      namespace === processNamespace()
        ? processIdentity(Number(pid)) === identity
        : Date.now() - (statIfAny(path)?.mtimeMs ?? 0) < STALE_MS;
    if (isLive) {
      throw new UsageError(
        `--output-dir: ${folder} is in use by another run (pid ${pid} on ${host}). Give each run its own folder.`,
      );
    }
    rmSync(path, { force: true });
  }
  const heartbeat = setInterval(() => {
    try {
      utimesSync(path, new Date(), new Date());
    } catch {
      // Somebody removed the lock. The record is still created exclusively.
    }
  }, HEARTBEAT_MS).unref();
  return () => {
    clearInterval(heartbeat);
    rmSync(path, { force: true });
  };
}
