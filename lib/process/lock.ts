// A lock file that is not held for ever by a run that was killed.
import { rmSync, utimesSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { errorCode } from '../base/errors.js';
import { readIfAny, statIfAny } from '../base/files.js';
import { processIdentity, processNamespace } from '../linux/processes.js';

/** A run on another host or in another container cannot be looked up, so it shows life by touching the lock. */
const HEARTBEAT_MS = 5000;
const STALE_MS = 30_000;

export interface Lock {
  /** Removes the file. */
  release(): void;
  /** Leaves the file, as a run that has ended would. */
  abandon(): void;
}

/** Undefined if the file exists. */
export function tryLock(path: string): Lock | undefined {
  const content = [process.pid, hostname(), processIdentity(process.pid), processNamespace()].join('\n');
  try {
    writeFileSync(path, content, { flag: 'wx' });
  } catch (error) {
    if (errorCode(error) === 'EEXIST') return undefined;
    if (statIfAny(path)) rmSync(path);
    throw error;
  }
  const touch = (time: Date): void => {
    try {
      utimesSync(path, time, time);
    } catch {
      // Somebody has removed the lock.
    }
  };
  const heartbeat = setInterval(() => touch(new Date()), HEARTBEAT_MS).unref();
  return {
    release() {
      clearInterval(heartbeat);
      rmSync(path, { force: true });
    },
    abandon() {
      clearInterval(heartbeat);
      touch(new Date(0));
    },
  };
}

/** `pid 12 on node3`, or undefined if no live run holds the lock. */
export function holderOf(path: string): string | undefined {
  const [pid = '', host = '', identity, namespace] = readIfAny(path)?.split('\n') ?? [];
  const touched = statIfAny(path)?.mtimeMs ?? 0;
  const isLive =
    namespace === processNamespace()
      ? touched > 0 && processIdentity(Number(pid)) === identity
      : Date.now() - touched < STALE_MS;
  return isLive ? `pid ${pid} on ${host}` : undefined;
}
