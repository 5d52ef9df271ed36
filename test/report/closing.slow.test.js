// What the real command prints when a real GoogleTest program fails in several ways, or is stopped.
import { rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import t from 'tap';
import { readEvents, readJson, waitFor } from '../support/cli.js';
import { buildCases } from '../support/googletest.js';
import { Sandbox } from '../support/sandbox.js';
import { withEnoughTime } from '../support/timeLimits.js';

const grid = await buildCases(fileURLToPath(new URL('../support/standIns/grid.cpp', import.meta.url)));
const cases = await buildCases();

const PASSING_OUTPUT = /\[ +(RUN|OK) +\]/;
const times = (text, wanted) => text.split(wanted).length - 1;

t.test('five problems over four shards fit on one screen', async (t) => {
  const box = new Sandbox(t);
  box.gpus([90010, 90010]);
  box.payload('bin/rocsolver', [{ name: 'suite', command: [grid], LABELS: 'full' }]);
  const flags = ['--gpus', '2', '--retries', '1', '--case-timeout'];
  for (const index of [1, 2, 3, 4]) {
    const out = `shards/${index}`;
    const leftovers = box.has('failed-once') ? [out] : [out, 'failed-once'];
    const { stdout } = await withEnoughTime(box, 5, (limit) => {
      for (const path of leftovers) rmSync(box.path(path), { recursive: true, force: true });
      return box.run(['--shard', `${index}/4`, ...flags, `${limit}`], { out });
    });
    t.notMatch(stdout, PASSING_OUTPUT, `shard ${index} prints no output of passes`);
    t.equal(times(stdout, 'no kernel image'), 1, `shard ${index} says a message once`);
  }

  const { exitCode, stdout, out } = await box.run(['merge', 'shards']);
  const lines = stdout.split('\n');
  t.equal(exitCode, 1);
  t.ok(lines.length <= 40, 'at most 40 lines', { stdout });
  t.match(stdout, /^ +CRASH case quick\/gemm.f16_NN_2048 /m);
  t.match(stdout, /^ +TIMEOUT case quick\/trsm.f16_NT_512 /m);
  t.match(stdout, /^ +FLAKY case quick\/getrf.f32_NT_32 /m);
  t.match(stdout, /^ +FAIL 180 cases: .*\n +all 180 have f8; 30 others with f8 pass$/m);
  t.match(stdout, /^ +FAIL 60 cases: .*\n +trsm with TN: 60 of 60$/m);
  for (const message of ['no kernel image', 'exceeds 1e-05']) t.equal(times(stdout, message), 1, message);
  t.equal(times(stdout, ' --case quick/'), 4, 'one command for each cause');
  t.equal(
    lines.at(-1).trim(),
    'FAILED 900 cases in 1 test: 657 passed, 1 crashed, 1 timed out, 240 failed, 1 flaky',
  );
  t.same(
    readJson(out, 'summary.json').causes.flatMap(({ cases, shared }) => (cases > 1 ? { cases, shared } : [])),
    [
      { cases: 180, shared: ['f8'] },
      { cases: 60, shared: ['trsm', 'TN'] },
    ],
  );

  const github = await box.run(['merge', 'shards'], { env: { GITHUB_ACTIONS: 'true' } });
  t.same(github.stdout.match(/(?<=^::)(error|warning)/gm), [...Array(4).fill('error'), 'warning']);
});

/** Runs 200 cases that pass, and then one that waits until the run is stopped. */
function withHang(t) {
  const box = new Sandbox(t);
  box.payload('bin/rocsolver', [{ name: 'suite', command: [cases], LABELS: 'full' }]);
  const start = (args) =>
    box.cli([...args, '--output-dir', 'out'], { env: { CASES: '400', ACT: '200:hang' } });
  const log = 'out/logs/rocsolver.suite.log';
  return { box, start, isHanging: () => box.has(log) && box.read(log).includes('S20.c200') };
}

function checkStop(t, box, { exitCode, stdout, stderr }, wantedCode) {
  t.equal(exitCode, wantedCode);
  t.match(
    readEvents(box.path('out'), 'test-finished')[0].output,
    PASSING_OUTPUT,
    'the record has the output',
  );
  t.notMatch(stdout + stderr, PASSING_OUTPUT);
  t.ok(stdout.split('\n').length <= 15, 'at most 15 lines', { stdout });
  t.match(stdout, /UNPROVEN 400 cases in 1 test: 200 passed, 200 with no result$/);
}

t.test('Ctrl-C prints no output of the cases that passed', async (t) => {
  const { box, start, isHanging } = withHang(t);
  const child = start([]);
  await waitFor(isHanging);
  child.kill('SIGINT');
  checkStop(t, box, await child, 130);
});

t.test('nor does a deadline', async (t) => {
  const { box, start, isHanging } = withHang(t);
  const result = await withEnoughTime(
    box,
    5,
    (limit) => start(['--deadline', `${limit}`]),
    () => !isHanging(),
  );
  checkStop(t, box, result, 4);
});
