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

t.test('NO_COLOR keeps the display and drops the colours', async (t) => {
  const frame = (await watch(t, { isTTY: true, env: { NO_COLOR: '1' } })).after(100);
  t.match(frame, '0/2');
  t.notMatch(frame, COLOUR);
});
