// The ways to divide one program's cases. Each must give the results of the program run whole.
import { ranOnce, reportsAgree, sameCases, without, withStatus } from './agreement.js';
import { readExecutedCases, readSummary } from './results.js';

export const LANES = 3;

/**
 * Adds a test for each way. `args` select the program, and `oracle` has its cases.
 * `sliced` is false for an entry that its profile keeps whole.
 */
export function testDivisions(t, box, { args, oracle, sliced = true }) {
  const shards = [];
  const merge = (runs) => box.run(['merge', ...runs.map(({ out }) => out)]);

  t.test('in one process', async (t) => {
    const run = await box.run(args);
    ranOnce(t, [run], oracle);
    reportsAgree(t, run, oracle);
  });

  t.test('in 3 shards and their merge', async (t) => {
    for (const index of [1, 2, 3]) shards.push(await box.run([...args, '--shard', `${index}/3`]));
    const busy = shards.filter(({ out }) => readExecutedCases(out).length > 0);
    t.equal(busy.length, sliced ? 3 : 1, 'the shards that ran cases');
    ranOnce(t, shards, oracle);
    reportsAgree(t, await merge(shards), oracle);
  });

  t.test(`on ${LANES} lanes`, async (t) => {
    const run = await box.run([...args, '--gpus', String(LANES)]);
    t.equal(readSummary(run.out).gpusUsed.length, sliced ? LANES : 1, 'the GPUs that ran cases');
    ranOnce(t, [run], oracle);
    reportsAgree(t, run, oracle);
  });

  t.test('in a rerun of the failures and of a lost shard, and its merge', async (t) => {
    const lost = shards.find(({ out }) => readExecutedCases(out).length > 0);
    const kept = shards.filter((shard) => shard !== lost);
    const firstResults = kept.flatMap(({ out }) => readExecutedCases(out));
    const owed = [...without(oracle, firstResults), ...withStatus(firstResults, 'failed')];

    // It gets none of `args`, so the seed and the profiles have to come from the records.
    const rerun = await box.run(kept.flatMap(({ out }) => ['--rerun', out]));
    sameCases(t, readExecutedCases(rerun.out), owed, 'exactly what was owed ran, once');
    reportsAgree(t, await merge([...kept, rerun]), oracle);
  });
}
