import { execa } from 'execa';
import t from 'tap';
import { estimator, parseTimings } from '../../dist/plan/timings.js';
import { readEvents, readJson, root } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';

const sample = `${root}/test/samples/timings-v1.json`;
const timingsOf = (seconds) => JSON.stringify({ version: 1, seconds });

t.test('plan balances by a version 1 file, and says what limits it', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', [...'abcde']);
  const plan = (...args) => box.json(['plan', '--timings', sample, ...args]);
  t.same(
    (await plan('--shards', '2')).shards.map(({ estimatedSeconds }) => estimatedSeconds),
    [600, 600],
  );
  t.equal((await plan('--target-duration', '10m')).shards.length, 2);
  t.equal((await plan('--target-duration', '9m')).shards.length, 3);
  t.match(await box.cli(['plan', '--timings', sample, '--target-duration', '1m']), {
    stderr: /no number of shards meets 1m/,
    stdout: /shard 5\/5: 1 test, about 3m20s[^]*lower bound 5m, limited by a$/,
  });
  t.match(await box.cli(['plan', '--target-duration', '1m']), { exitCode: 2, stderr: /needs --timings/ });
});

t.test('an unknown test gets the median of its component, or else of the file', async (t) => {
  const estimate = estimator(
    parseTimings(timingsOf({ P: { a: 1, b: 3, c: 900 }, q: { d: 50, e: 60 } }), 'file'),
  );
  t.equal(estimate({ component: 'p', name: 'constructor' }), 3);
  t.equal(estimate({ component: 'r', name: 'a' }), 50);
});

t.test('an update smooths, keeps what did not run, and learns nothing from skips and failures', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', [
    ...['ran', '__proto__'],
    { name: 'skips', sh: 'exit 77', SKIP_RETURN_CODE: 77 },
    { name: 'fails', sh: 'exit 1' },
    { name: 'hangs', sh: 'sleep 600', TIMEOUT: 0.2 },
  ]);
  const stored = { p: { ran: 100, skips: 100, fails: 100, gone: 100 }, other: { x: 1 } };
  box.write('out/timings.json', timingsOf(stored));
  const { out } = await box.run([], { out: 'out' });
  const measured = (name) => readEvents(out, 'test-finished').find((event) => event.name === name).seconds;
  const expected = {
    ...stored,
    p: { ...stored.p, ran: (100 + measured('ran')) / 2, ['__proto__']: measured('__proto__') },
  };
  t.same(readJson(out, 'timings.json'), { version: 1, seconds: expected });

  box.write('start.json', timingsOf(stored));
  t.same(
    readJson((await box.run(['merge', 'out', '--timings', 'start.json'])).out, 'timings.json').seconds,
    expected,
  );
  t.equal(box.read('start.json'), timingsOf(stored));
});

t.test("a sliced entry's time is that of all its slices", async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/rocblas', [{ name: 'a', sh: 'sleep 0.$((GTEST_SHARD_INDEX + 1))' }]);
  const seconds = [];
  for (const k of [1, 2])
    seconds.push(
      readEvents((await box.run(['--shard', `${k}/2`], { out: `all/${k}` })).out, 'test-finished')[0].seconds,
    );
  const learnt = (out) => readJson(out, 'timings.json').seconds.rocblas.a.toFixed(2);
  t.equal(learnt(box.path('all/1')), (2 * seconds[0]).toFixed(2));
  t.equal(learnt((await box.run(['merge', 'all'])).out), (seconds[0] + seconds[1]).toFixed(2));
});

t.test("import-timings reads ctest's cost data and JUnit, and ours", async (t) => {
  const box = new Sandbox(t);
  const payload = box.payload('bin/p', [
    { name: 'with 2 spaces', sh: 'sleep 0.2' },
    '007',
    { name: 'off', DISABLED: 'ON' },
  ]);
  await execa('ctest', ['--output-junit', box.path('ctest.xml')], { cwd: payload, env: box.env });
  const { out } = await box.run();
  const sources = [
    [`${payload}/Testing/Temporary/CTestCostData.txt`, '--component', 'p'],
    ['ctest.xml', '--component', 'p'],
    [`${out}/junit.xml`],
  ];
  for (const args of sources) {
    const { seconds } = JSON.parse((await box.cli(['import-timings', ...args])).stdout);
    t.same(Object.keys(seconds.p), ['007', 'with 2 spaces'], args[0]);
    t.ok(seconds.p['with 2 spaces'] >= 0.2);
  }
  box.write('cut.xml', box.read('ctest.xml').slice(0, -20));
  box.write('kept.json', timingsOf({ q: { a: 1 } }));
  const into = (...args) => box.cli(['import-timings', ...args, '--output', 'kept.json']);
  t.match(await into('cut.xml', '--component', 'p'), { exitCode: 2, stderr: /cut.xml is not well-formed/ });
  t.match(await into('ctest.xml'), { exitCode: 2, stderr: /Pass --component/ });
  await into('ctest.xml', '--component', 'p');
  t.same(Object.keys(readJson(box.dir, 'kept.json').seconds), ['p', 'q']);
});

t.test('an entry keeps its time when one of its slices does not pass', async (t) => {
  const box = new Sandbox(t);
  box.gpus([90402, 90402]);
  box.payload('bin/rocblas', [
    { name: 'hangs', sh: '[ $GTEST_SHARD_INDEX = 1 ] || sleep 600', TIMEOUT: 1 },
    { name: 'fails', sh: '[ $GTEST_SHARD_INDEX = 1 ]' },
  ]);
  const stored = { rocblas: { fails: 600, hangs: 600 } };
  box.write('start.json', timingsOf(stored));
  const { out } = await box.run(['--gpus', '2', '--timings', 'start.json']);
  t.same(readJson(out, 'timings.json').seconds, stored);
});

t.test("--timings wins over the output folder's file, so merging again changes nothing", async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', ['a']);
  await box.run([], { out: 'run' });
  box.write('start.json', timingsOf({ p: { a: 100 } }));
  box.write('merged/timings.json', timingsOf({ p: { a: 8, other: 7 } }));
  for (const round of [1, 2]) {
    const { out } = await box.run(['merge', 'run', '--timings', 'start.json'], { out: 'merged' });
    const { a, other } = readJson(out, 'timings.json').seconds.p;
    t.same([Math.floor(a / 10), other], [5, 7], `round ${round}`);
  }
});
