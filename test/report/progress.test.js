// How the live display and the lines of each minute look. progressCounter.test.js has their counts.
import t from 'tap';
import { playRun } from '../support/liveRun.js';
import { record } from '../support/records.js';

const COLOUR = /\x1b\[3\dm/;
const PLAIN_TERMINAL = { columns: 100, env: { NO_COLOR: '1' } };

/** Two tests of 100 s each, of which the first has started on GPU 2 and will fail. */
async function watch(t, screen) {
  const builder = record({ tests: ['first', 'second'] }).run({ name: 'first', gpu: 2, status: 'failed' });
  const run = await playRun(t, builder, { seconds: { first: 100, second: 100 }, ...screen });
  run.start(1);
  return run;
}

t.test('off a terminal, the run and a long test each get a plain line a minute', async (t) => {
  const { after, finish } = await watch(t);
  t.equal(after(59_000), '');
  t.match(after(1000), /^ +Running +1m {2}0\/2 tests, .*\n +SLOW +1m {2}first - still running on GPU 2\n$/);
  t.match(after(60_000), /2m {2}first - still running/);
  finish(1);
  t.match(after(60_000), /^ +Running +3m {2}1\/2 tests, 1 failed, about 1m40s left\n$/);
});

t.test('a terminal shows counts, the running tests and the time left', async (t) => {
  const { after, finish } = await watch(t, { columns: 100 });
  t.match(after(20_000), /0\/2 tests, .*0 failed.*, about 3m left\n.*20s {2}first/);
  finish(1);
  const frame = after(100);
  t.match(frame, /1\/2 tests, .*1 failed.*about 1m40s left/);
  t.match(frame, COLOUR);
});

t.test("the display and the reminder name a lane's GPU and its current case", async (t) => {
  const { after, startCase } = await watch(t, PLAIN_TERMINAL);
  startCase(1, 'Gemm.f16', 1203, 5000);
  t.match(after(100), /1203\/5000\+ cases.*\n +GPU 2 +0s {2}Gemm.f16/);
  t.match(after(59_900), 'first - still running on GPU 2, in case Gemm.f16\n');
});

t.test('a test whose cases go by is not called slow', async (t) => {
  const { after, startCase } = await watch(t);
  after(55_000);
  startCase(1, 'Gemm.f16', 1203, 5000);
  t.match(after(5000), /^ +Running .*\n$/);
});

t.test('a long name is cut where it does not differ from the case before', async (t) => {
  const { after, startCase } = await watch(t, PLAIN_TERMINAL);
  for (const size of [512, 1024]) startCase(1, `quick/gemm.blas3/${'f32_r_'.repeat(30)}${size}`, 0, 2);
  const [line] = after(100).match(/ +GPU 2 .*/);
  t.match(line, /quick\/gemm.blas3\/.*…1024$/);
  t.ok(line.length <= 100);
});

t.test('NO_COLOR keeps the display and drops the colours', async (t) => {
  const frame = (await watch(t, PLAIN_TERMINAL)).after(100);
  t.match(frame, '0/2');
  t.notMatch(frame, COLOUR);
});
