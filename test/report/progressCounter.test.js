// The counts of the live display: cases done of all, failures and the time left.
import t from 'tap';
import { playRun } from '../support/liveRun.js';
import { portion, record } from '../support/records.js';

/** The run, with a function that lets a minute pass and returns the counts that are then printed. */
async function watch(t, builder, options) {
  const run = await playRun(t, builder, options);
  return { ...run, inAMinute: () => /Running +\S+ {2}(.*)/.exec(run.after(60_000))[1] };
}

/** Cases named by these letters. They pass, unless `others` says otherwise. */
const cases = (letters, others) => ({
  ...Object.fromEntries([...letters].map((name) => [name, 'passed'])),
  ...others,
});
const lane = (index) => ({ reason: 'balance', slice: { index, total: 2 } });

t.test('cases and failures count as they come, and the pace gives the time left', async (t) => {
  const run = await watch(t, record().run({ cases: cases('abcdefgh', { b: 'failed', c: 'failed' }) }));
  run.start(1);
  t.equal(run.inAMinute(), '0/1 tests, 0 failed');
  run.startCase(1, 'a', 0, 8);
  t.equal(run.inAMinute(), '0/8 cases, 0 failed');
  run.tell('cases-finished', 1);
  run.startCase(1, 'e', 4, 8);
  t.equal(run.inAMinute(), '4/8 cases, 2 failed, about 2m left', 'its start-up does not count');
  run.finish(1);
  t.match(run.inAMinute(), /^8\/8 cases, 2 failed/);
});

t.test('the lanes of one test add up, and the first tells the size of the others', async (t) => {
  const builder = record({ sliced: true })
    .owe([lane(0), lane(1)])
    .run({ gpu: 0, portion: lane(0), cases: cases('abcd', { a: 'failed' }) })
    .run({ gpu: 1, portion: lane(1), cases: cases('efgh', { h: 'failed' }) });
  const run = await watch(t, builder, { seconds: { t: 800 }, width: 2 });
  run.tell('cases-owed');
  run.start(1);
  run.start(2);
  run.tell('cases-finished', 1);
  run.startCase(1, 'c', 2, 4);
  t.equal(run.inAMinute(), '2/8 cases, 1 failed, about 5m left');
  run.finish(1);
  run.startCase(2, 'g', 2, 4);
  t.equal(run.inAMinute(), '6/8 cases, 1 failed, about 1m40s left');
  run.finish(2);
  t.match(run.inAMinute(), /^8\/8 cases, 2 failed/);
});

t.test('a resume after a crash carries the count on', async (t) => {
  const builder = record()
    .run({ cases: cases('a', { b: 'crashed' }), rest: [portion('cdefgh')] })
    .run({ portion: portion('cdefgh'), cases: cases('cdefgh') });
  const run = await watch(t, builder, { seconds: { t: 80 } });
  run.start(1);
  run.startCase(1, 'b', 1, 8);
  run.finish(1);
  t.equal(run.inAMinute(), '2/8 cases, 1 failed, about 1m left');
  run.start(2);
  run.startCase(2, 'g', 4, 6);
  t.equal(run.inAMinute(), '6/8 cases, 1 failed, about 20s left');
  run.finish(2);
  t.match(run.inAMinute(), /^8\/8 cases, 1 failed/);
});

t.test('a retry adds no cases, and takes back the failures that it mends', async (t) => {
  const builder = record()
    .run({ cases: cases('abcd', { b: 'failed', c: 'failed' }) })
    .run({ attempt: 2, portion: portion('bc', 'retry'), cases: cases('b', { c: 'failed' }) });
  const run = await watch(t, builder);
  run.start(1);
  run.startCase(1, 'd', 3, 4);
  run.finish(1);
  t.match(run.inAMinute(), /^4\/4 cases, 2 failed/);
  run.start(2);
  run.startCase(2, 'c', 1, 2);
  t.match(run.inAMinute(), /^4\/4 cases, 2 failed/);
  run.finish(2);
  t.match(run.inAMinute(), /^4\/4 cases, 1 failed/);
});

t.test('the total is marked as open until every test has told its size', async (t) => {
  const builder = record({ tests: ['t', 'plain'] })
    .run({ cases: cases('abcd') })
    .run({ name: 'plain', status: 'failed' });
  const run = await watch(t, builder);
  run.finish(1);
  t.equal(run.inAMinute(), '4/4+ cases, 1/2 tests, 0 failed, about 1m left');
  run.finish(2);
  t.match(run.inAMinute(), /^4\/4 cases, 2\/2 tests, 1 failed/);
});

t.test('the time left is never less than the longest test needs', async (t) => {
  const run = await watch(t, record({ tests: ['long', 'short'] }), {
    seconds: { long: 600, short: 60 },
    width: 8,
  });
  t.equal(run.inAMinute(), '0/2 tests, 0 failed, about 10m left');
});

t.test(
  'what failed on a GPU is taken back when it is retired, and a check that passes is no result',
  async (t) => {
    const builder = record({ tests: ['first', 'second'] })
      .run({ name: 'first', status: 'failed' })
      .retire()
      .run({ name: 'first', gpu: 1, check: true })
      .run({ name: 'second', status: 'failed', check: true });
    const run = await watch(t, builder);
    run.finish(1);
    run.finish(2);
    t.match(run.inAMinute(), /^1\/2 tests, 1 failed/);
    run.finish(3);
    run.tell('gpu-retired');
    t.match(run.inAMinute(), /^0\/2 tests, 0 failed/);
  },
);
