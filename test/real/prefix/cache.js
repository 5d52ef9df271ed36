// The cache of downloads and prefixes. A folder in it is either complete or absent.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { execa } from 'execa';

const PARTIAL = 'partial-';

export function defaultCacheFolder(env = process.env) {
  const userCache = env.XDG_CACHE_HOME || join(homedir(), '.cache');
  return resolve(env.ROCM_CTEST_REAL_CACHE || join(userCache, 'rocm-ctest', 'real'));
}

/** The path of a cached folder. It changes with `inputs`, which must hold all that the content depends on. */
export function cachedPath(cache, name, inputs) {
  const digest = createHash('sha256').update(JSON.stringify(inputs)).digest('hex');
  return join(cache, `${name}-${digest.slice(0, 12)}`);
}

/**
 * Calls `work` while no other process writes to the cache. It gets a scratch folder.
 * flock(1) holds the lock until its stdin closes, so a killed process leaves no stale lock.
 */
export async function withCacheLock(cache, work) {
  fs.mkdirSync(cache, { recursive: true });
  const holder = execa('flock', [join(cache, 'lock'), 'sh', '-c', 'echo locked; exec cat']);
  await Promise.race([once(holder.stdout, 'data'), holder]);
  try {
    removePartialFolders(cache);
    return await work(fs.mkdtempSync(join(cache, PARTIAL)));
  } finally {
    removePartialFolders(cache);
    holder.stdin.end();
    await holder;
  }
}

/** Unless `path` exists, has `fill` write it below `scratch`, and gives it its name only when that has succeeded. */
export async function createOnce(path, scratch, fill) {
  if (fs.existsSync(path)) return;
  const folder = fs.mkdtempSync(join(scratch, 'folder-'));
  await fill(folder);
  fs.chmodSync(folder, 0o755);
  fs.renameSync(folder, path);
}

function removePartialFolders(cache) {
  for (const name of fs.readdirSync(cache)) {
    if (name.startsWith(PARTIAL)) fs.rmSync(join(cache, name), { recursive: true, force: true });
  }
}
