// The lock on an output folder or a build has one holder, also where a killed run has left its file.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { execaSync } from 'execa';
import t from 'tap';
import { tryLock } from '../../dist/process/lock.js';
import { root } from '../support/cli.js';

/** A lock that a process has taken, and ended without releasing. */
function staleLock(t) {
  const path = join(t.testdir(), 'lock');
  const script = `(await import(process.argv[1])).tryLock(process.argv[2])`;
  execaSync(process.execPath, ['--input-type=module', '-e', script, `${root}/dist/process/lock.js`, path], {
    extendEnv: false,
    env: {},
  });
  return path;
}

/** Takes the lock, and calls `interrupt` just before the `step`th access to one of its files. */
function tryLockInterrupted(path, step, interrupt) {
  const calls = ['writeFileSync', 'readFileSync', 'statSync', 'lstatSync', 'rmSync'];
  const real = Object.fromEntries(calls.map((name) => [name, fs[name]]));
  let steps = 0;
  for (const name of calls) {
    fs[name] = (file, ...rest) => {
      if (String(file).startsWith(path) && ++steps === step) interrupt();
      return real[name](file, ...rest);
    };
  }
  syncBuiltinESMExports();
  try {
    return tryLock(path);
  } finally {
    Object.assign(fs, real);
    syncBuiltinESMExports();
  }
}

const holders = (...claims) => claims.filter((claim) => claim?.release).length;

for (const step of [1, 2, 3, 4, 5]) {
  t.test(`a rival takes over a stale lock before step ${step} of our takeover`, async (t) => {
    const path = staleLock(t);
    let rival;
    const ours = tryLockInterrupted(path, step, () => (rival = tryLock(path)));
    t.ok(rival);
    t.equal(holders(ours, rival), 1);
  });
}

for (const step of [1, 2, 3]) {
  t.test(`the holder releases the lock before step ${step}, and a third run comes`, async (t) => {
    const path = join(t.testdir(), 'lock');
    const ours = tryLockInterrupted(path, step, tryLock(path).release);
    t.same([holders(ours), tryLock(path).holder.split(' on ')[0]], [1, `pid ${process.pid}`]);
  });
}

t.test('a run on another host holds the lock while it touches it', async (t) => {
  const path = join(t.testdir({ 'lock-1': '12\nnode3\nidentity\nnamespace' }), 'lock');
  t.same(tryLock(path), { holder: 'pid 12 on node3' });
  fs.utimesSync(`${path}-1`, 1, 1);
  t.equal(holders(tryLock(path), tryLock(path)), 1);
});
