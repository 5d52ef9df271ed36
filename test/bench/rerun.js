// A rerun of nearly all of the most shards that there can be.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { bin, cleanEnv } from '../support/cli.js';
import { buildCases } from '../support/googletest.js';
import { note, timeOurs, withSandbox } from './measure.js';

const LONGEST_WAIT_MS = 120_000;

export const rerun = () =>
  withSandbox(async (box) => {
    const command = [await buildCases()];
    box.payload(
      'bin/rocsolver',
      Array.from({ length: 5 }, (_, n) => ({ name: `suite_${n}`, command })),
    );
    await timeOurs(box, ['--shard', '1/10000', '-o', 'first']);

    const started = performance.now();
    const child = execa(process.execPath, [bin, '--rerun', 'first', '-o', 'again'], {
      ...{ cwd: box.dir, env: { ...cleanEnv, ...box.env }, extendEnv: false },
      ...{ reject: false, stdio: 'ignore', timeout: LONGEST_WAIT_MS, killSignal: 'SIGKILL' },
    });
    const exit = once(child, 'exit');
    const hasResult = () =>
      existsSync(box.path('again/events.jsonl')) &&
      box.read('again/events.jsonl').includes('"test-finished"');
    while (child.exitCode === null && child.signalCode === null && !hasResult()) await sleep(200);
    const signalled = performance.now();
    child.kill('SIGTERM');
    await exit;
    note(
      '--rerun of 9,999 missing shards of 5 sliced tests, until its first result',
      (signalled - started) / 1000,
      ' s',
      10,
    );
    note('  from SIGTERM to its exit', (performance.now() - signalled) / 1000, ' s', 1);
  });
