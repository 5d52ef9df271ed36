// A skip is a decision, not a fault: "Skips that are no result" in docs/reference/verdict.md.
import t from 'tap';
import { half, halves, many, retry } from '../support/histories.js';
import { checker } from '../support/judge.js';
import { portion, record } from '../support/records.js';

const check = checker(t);

await check('a test whose cases all skipped is skipped', record().run({ cases: { a: 'skipped' } }), {
  outcome: 'skipped',
  totals: { skipped: 1 },
});
const faulty = () => record().run({ cases: { a: 'passed', b: 'fault' } });
await check('a skip for a fault is no result', faulty(), {
  outcome: 'missing',
  cases: { b: 'missing' },
  totals: { passed: 1, missing: 1 },
  left: 'retry b',
});
await check('until the case has one', faulty().run(retry('passed')), {
  outcome: 'passed',
  totals: { passed: 2 },
});
await check('nor is that of a whole test', record().run({ status: 'skipped', skipFault: 'the GPU hung' }), {
  outcome: 'missing',
  left: 'whole',
});
{
  const shard = (index, fields) =>
    record({ sliced: true, shard: { index, total: 2 } }).run({ gpu: index, ...fields });
  const passing = shard(1, { cases: many('a', 'passed') });
  const skipping = {
    cases: many('b', 'skipped'),
    status: 'skipped',
    skips: [{ reason: 'no device', count: 8 }],
  };
  const idle = shard(2, skipping);
  const doubted = { outcome: 'missing', totals: { passed: 8, missing: 8 }, left: 'whole' };
  const accepted = { outcome: 'passed', totals: { passed: 8, skipped: 8 } };
  const again = (gpu) =>
    idle.rerun({ sliced: true, shard: { index: 2, total: 2 } }).run({ ...skipping, gpu });
  const answer = (rerun) => (rerun.events[2].rerunOfRuns.push(passing.header.runId), rerun);
  await check('many skips beside a sibling that passed are no result', [passing, idle], doubted);
  await check('unless another GPU confirms them', [passing, idle, answer(again(1))], accepted);
  await check('and not the same one', [passing, idle, answer(again(2))], doubted);
  await check('or they are allowed', [passing, idle], accepted, { policy: { allowSkipped: true } });
  const sibling = (reason) =>
    shard(1, { cases: { ...many('a', 'passed', 7), z: 'skipped' }, skips: [{ reason, count: 1 }] });
  await check('or the sibling skips for the same reason', [sibling('no device'), idle], {
    outcome: 'passed',
    totals: { passed: 7, skipped: 9 },
  });
  await check('and not for another', [sibling('too large'), idle], {
    ...doubted,
    totals: { passed: 7, skipped: 1, missing: 8 },
  });
  await check(
    'a few are no reason for doubt',
    [shard(1, { cases: { a: 'passed' } }), shard(2, { cases: { b: 'skipped' } })],
    { outcome: 'passed', totals: { passed: 1, skipped: 1 } },
  );
  await check(
    'but the skip code from inside a case is',
    [shard(1, { cases: { a: 'passed' } }), shard(2, { status: 'skipped', end: 'cut' })],
    { outcome: 'missing', totals: { passed: 1 }, left: 'whole' },
  );
  await check('and so is a slice that never started its framework', [passing, shard(2)], {
    outcome: 'missing',
    totals: { passed: 8 },
    left: 'whole',
  });
  await check(
    'an empty slice does not make skips a pass',
    [shard(1, { cases: { a: 'skipped' } }), shard(2, { cases: {} })],
    { outcome: 'skipped', totals: { skipped: 1 } },
  );
  await check(
    'slices of unlike lists prove nothing',
    [passing, shard(2, { cases: many('b', 'passed', 6) })],
    { outcome: 'passed', exitCode: 4, totals: { passed: 14 } },
  );
  await check(
    'nor do slices that share a case',
    [passing, shard(2, { cases: { ...many('b', 'passed', 7), a3: 'passed' } })],
    { outcome: 'passed', exitCode: 4, totals: { passed: 16 } },
  );
  const small = ['pqrs', 'tuvw', 'x'].map((letters) => portion(letters, 'balance'));
  const onGpus = (...gpus) =>
    small.reduce(
      (built, own, at) =>
        built.run({
          portion: own,
          gpu: gpus[at],
          cases: Object.fromEntries(own.names.map((name) => [name, at < 2 ? 'skipped' : 'passed'])),
        }),
      record().owe(small),
    );
  await check('small portions add up on a GPU that passed nothing', onGpus(1, 1, 0), {
    outcome: 'missing',
    totals: { passed: 1, missing: 8 },
    left: 'balance pqrs, balance tuvw',
  });
  await check('but not on one that passed others', onGpus(1, 1, 1), {
    outcome: 'passed',
    totals: { passed: 1, skipped: 8 },
  });
  const lanes = [0, 1].map((index) => ({ reason: 'balance', slice: { index, total: 2 } }));
  await check(
    'also on lanes',
    record()
      .owe(lanes)
      .run({ portion: lanes[0], cases: { a: 'passed' } })
      .run({ portion: lanes[1], cases: { a: 'passed' } }),
    { outcome: 'passed', exitCode: 4, totals: { passed: 2 } },
  );

  const retiredIdle = shard(2, skipping)
    .retire({ index: 2 })
    .run({ ...skipping, attempt: 2, gpu: 3 });
  await check('the skips of a retired GPU confirm nothing', [passing, retiredIdle], doubted);
  await check(
    'nor does a run elsewhere that was stopped',
    [passing, shard(2, { status: 'interrupted', gpu: 3 }).run({ ...skipping, attempt: 2, gpu: 2 })],
    { outcome: 'interrupted', totals: { passed: 8 }, left: 'whole' },
  );
  await check(
    'nor a GPU that skipped other cases',
    [1, 2, 3].map((index) =>
      record({ sliced: true, shard: { index, total: 3 } }).run({
        gpu: index,
        cases: many('abc'[index - 1], index > 1 ? 'skipped' : 'passed'),
      }),
    ),
    { ...doubted, totals: { passed: 8, missing: 16 } },
  );
  const skippedWhole = shard(2, { status: 'skipped' });
  const unknownAmount = { outcome: 'missing', totals: { passed: 8 }, left: 'whole' };
  const plain = { outcome: 'passed', totals: { passed: 8 } };
  await check(
    'a skip before the first case stands for as many as a sibling ran',
    [passing, skippedWhole],
    unknownAmount,
  );
  await check("a sibling's few skips do not explain that", [sibling('too large'), skippedWhole], {
    ...unknownAmount,
    totals: { passed: 7, skipped: 1 },
  });
  await check('--allow-skipped accepts it', [passing, skippedWhole], plain, {
    policy: { allowSkipped: true },
  });
  await check(
    'a slice that could not be observed may have started its framework',
    [passing, shard(2, { whyUnobserved: 'no port' })],
    plain,
  );
  await check('an empty slice is normal', [shard(1, { cases: { a: 'passed' } }), shard(2, { cases: {} })], {
    outcome: 'passed',
    totals: { passed: 1 },
  });
  await check(
    'a process that failed after its skips is red',
    [passing, shard(2, { ...skipping, status: 'failed' })],
    { ...accepted, outcome: 'failed', left: 'whole' },
  );
}
await check('a skip without the fault is a result', faulty().run(retry('skipped')), {
  outcome: 'passed',
  totals: { passed: 1, skipped: 1 },
});
await check('a skipped test is skipped', record().run({ status: 'skipped' }), { outcome: 'skipped' });
await check(
  'a skipped portion does not skip the test',
  record()
    .owe(halves)
    .run(half(0, { status: 'skipped', cases: { x: 'skipped' } }))
    .run(half(1)),
  { outcome: 'passed', totals: { passed: 1, skipped: 1 } },
);
