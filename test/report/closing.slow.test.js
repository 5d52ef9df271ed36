// What the real command prints when a real GoogleTest program fails in several ways, or is stopped.
import { fileURLToPath } from 'node:url';
import t from 'tap';
import { readEvents, readJson, waitFor } from '../support/cli.js';
import { buildCases } from '../support/googletest.js';
import { Sandbox } from '../support/sandbox.js';

const grid = await buildCases(fileURLToPath(new URL('../support/standIns/grid.cpp', import.meta.url)));
const cases = await buildCases();

const PASSING_OUTPUT = /\[ +(RUN|OK) +\]/;
const times = (text, wanted) => text.split(wanted).length - 1;

t.test('five problems over four shards fit on one screen', async (t) => {
  const box = new Sandbox(t);
  box.gpus([90010, 90010]);
  box.payload('bin/rocsolver', [{ name: 'suite', command: [grid], LABELS: 'full' }]);
  const flags = ['--gpus', '2', '--retries', '1', '--case-timeout', '5'];
  for (const index of [1, 2, 3, 4]) {
    const { stdout } = await box.run(['--shard', `${index}/4`, ...flags], { out: `shards/${index}` });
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

/** Runs 200 cases that pass, and then one that waits until `stop` has ended the run. */
async function checkStop(t, args, stop, wantedCode) {
  const box = new Sandbox(t);
  box.payload('bin/rocsolver', [{ name: 'suite', command: [cases], LABELS: 'full' }]);
  const child = box.cli([...args, '--output-dir', 'out'], { env: { CASES: '400', ACT: '200:hang' } });
  await waitFor(() => box.has('ran') && box.read('ran').includes('S20.c200'));
  stop(child);
  const { exitCode, stdout, stderr } = await child;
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

t.test('Ctrl-C prints no output of the cases that passed', (t) =>
  checkStop(t, [], (child) => child.kill('SIGINT'), 130),
);

t.test('nor does a deadline', (t) => checkStop(t, ['--deadline', '15'], () => {}, 4));
