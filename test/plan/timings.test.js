import t from 'tap';
import { estimator, parseTimings } from '../../dist/plan/timings.js';
import { root } from '../support/cli.js';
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
