import t from 'tap';
import { readEvents, readJson } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';

const timingsOf = (seconds) => JSON.stringify({ version: 1, seconds });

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
    p: {
      ...stored.p,
      ran: Number(((100 + measured('ran')) / 2).toFixed(3)),
      ['__proto__']: measured('__proto__'),
    },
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
  const [{ seconds }] = readEvents((await box.run([], { out: 'run' })).out, 'test-finished');
  box.write('start.json', timingsOf({ p: { a: 100 } }));
  box.write('merged/timings.json', timingsOf({ p: { a: 8, other: 7 } }));
  for (const round of [1, 2]) {
    const { out } = await box.run(['merge', 'run', '--timings', 'start.json'], { out: 'merged' });
    const { a, other } = readJson(out, 'timings.json').seconds.p;
    t.same([a, other], [Number(((100 + seconds) / 2).toFixed(3)), 7], `round ${round}`);
  }
});
