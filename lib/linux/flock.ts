// flock(2) on a folder. It writes nothing, works across users and containers that share the folder, and is released
// when its holder dies. Node has no binding for it, so flock(1) locks a descriptor that we keep open.
import { closeSync, openSync } from 'node:fs';
import { execa } from 'execa';

/** Waits for the lock, and returns the function that releases it. */
export async function flock(folder: string, signal: AbortSignal): Promise<() => void> {
  const descriptor = openSync(folder, 'r');
  try {
    // execa's types allow only the lowest descriptors.
    await execa('/usr/bin/flock', ['0'], { stdin: descriptor as 0, cancelSignal: signal });
  } catch (error) {
    closeSync(descriptor);
    throw error;
  }
  return () => closeSync(descriptor);
}
