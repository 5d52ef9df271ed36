// A lock file that goes stale when its holder is killed.
import { lstatSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { errorCode } from '../base/errors.js';
import { readIfAny, statIfAny } from '../base/files.js';
import { processIdentity, processNamespace } from '../linux/processes.js';

/** The pid of a holder on another host or in another container cannot be checked, so holders touch the file. */
const HEARTBEAT_MS = 5000;
const STALE_MS = 30_000;

/** Either the lock's release function, or a description of its live holder, such as `pid 12 on node3`. */
export type LockResult = { release: () => void } | { holder: string };

/**
 * The lock is the first of `path-1`, `path-2`, ... that is not stale. A stale file is skipped and never removed: two
 * runs that both removed it could delete each other's new file, and both hold the lock.
 */
export function tryLock(path: string): LockResult {
  for (let number = 1; ;) {
    const file = `${path}-${number}`;
    if (create(file)) return hold(file);
    const content = readIfAny(file);
    const touched = lstatSync(file, { throwIfNoEntry: false })?.mtimeMs;
    if (touched === undefined) continue;
    const [pid = '', host = '', identity, namespace] = content?.split('\n') ?? [];
    const isLive =
      namespace === processNamespace()
        ? processIdentity(Number(pid)) === identity
        : Date.now() - touched < STALE_MS;
    if (isLive) return { holder: pid === '' ? 'a run that is starting' : `pid ${pid} on ${host}` };
    // The holder may have released the file and exited since we read it. In that case, try the same file again.
    if (readIfAny(file) === content) number++;
  }
}

/** False if the file exists. */
function create(file: string): boolean {
  const content = [process.pid, hostname(), processIdentity(process.pid), processNamespace()].join('\n');
  try {
    writeFileSync(file, content, { flag: 'wx' });
    return true;
  } catch (error) {
    if (errorCode(error) === 'EEXIST') return false;
    // A full disk leaves an empty file.
    if (statIfAny(file)?.size === 0) rmSync(file);
    throw error;
  }
}

function hold(file: string): LockResult {
  const heartbeat = setInterval(() => {
    try {
      utimesSync(file, new Date(), new Date());
    } catch {
      // Somebody has removed the lock.
    }
  }, HEARTBEAT_MS).unref();
  return {
    release() {
      clearInterval(heartbeat);
      rmSync(file, { force: true });
    },
  };
}
