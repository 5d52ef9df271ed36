import { Writable } from 'node:stream';
import { mock } from 'node:test';
import t from 'tap';
import { keyOf } from '../../dist/model/tests.js';
import { Progress } from '../../dist/report/progress.js';
import { Terminal } from '../../dist/report/terminal.js';

const COLOUR = /\x1b\[3\dm/;

/** Two tests of 100 s each, on a clock that the test moves. */
async function watch(t, { isTTY, env = {} }) {
  mock.timers.enable({ apis: ['setInterval', 'Date'] });
  t.teardown(() => mock.timers.reset());
  let text = '';
  const write = (chunk, _, done) => done(void (text += chunk));
  const stream = Object.assign(new Writable({ write }), { isTTY, columns: 100, rows: 40 });
  const progress = new Progress(new Terminal(stream, stream, env));
  const record = { header: { components: [{}] } };
  const [first, second] = ['first', 'second'].map((name) => ({ component: 'c', name, record, startedAt: 0 }));
  await progress.begin({
    seconds: new Map([first, second].map((test) => [keyOf(test), 100])),
    timed: true,
    width: 1,
  });
  progress.event({ type: 'test-started' }, first);
  const after = (ms) => {
    text = '';
    mock.timers.tick(ms);
    return text;
  };
  return { progress, first, after };
}

t.test('off a terminal, a long test gets a plain line each minute', async (t) => {
  const { progress, first, after } = await watch(t, { isTTY: false });
  t.equal(after(59_000), '');
  t.match(after(1000), /^ +SLOW +1m {2}first - still running\n$/);
  t.match(after(60_000), /2m {2}first - still running/);
  progress.event({ type: 'test-finished', status: 'passed' }, first);
  t.equal(after(120_000), '');
});

t.test('a terminal shows counts, the running tests and the time left', async (t) => {
  const { progress, first, after } = await watch(t, { isTTY: true });
  t.match(after(20_000), /0\/2, .*1 running, about 3m left\n.*20s {2}first/);
  progress.event({ type: 'test-finished', status: 'failed' }, first);
  const frame = after(100);
  t.match(frame, /1\/2, .*1 failed.*about 1m40s left/);
  t.match(frame, COLOUR);
});

t.test("the display and the reminder name a lane's GPU and its current case", async (t) => {
  const { progress, first, after } = await watch(t, { isTTY: true, env: { NO_COLOR: '1' } });
  Object.assign(first, { lane: 3, gpus: [2] });
  progress.caseStarted(first, 'Gemm.f16', 1203);
  t.match(after(100), /GPU 2 +0s {2}first, case 1204: Gemm.f16/);
  t.match(after(60_000), 'first - still running on GPU 2, in case 1204: Gemm.f16\n');
});

t.test('a check of a GPU and a void result are not counted as failures', async (t) => {
  const { progress, first, after } = await watch(t, { isTTY: true, env: { NO_COLOR: '1' } });
  progress.event({ type: 'test-finished', status: 'failed' }, first);
  progress.event({ type: 'test-finished', status: 'failed' }, { ...first, name: 'second', check: true });
  t.match(after(100), '1/2, 0 passed, 1 failed');
  progress.event({ type: 'gpu-retired', voided: [first] });
  t.match(after(100), '0/2, 0 passed, 0 running');
});

t.test('NO_COLOR keeps the display and drops the colours', async (t) => {
  const frame = (await watch(t, { isTTY: true, env: { NO_COLOR: '1' } })).after(100);
  t.match(frame, '0/2');
  t.notMatch(frame, COLOUR);
});
