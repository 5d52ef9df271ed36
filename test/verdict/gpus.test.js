// What the verdict makes of the runs that check a GPU, and what it says about GPUs, hosts and shards.
import t from 'tap';
import { failed, knowing, many, retry, stillFailed } from '../support/histories.js';
import { checker, judge as judgeIn } from '../support/judge.js';
import { record } from '../support/records.js';

const check = checker(t);
const judge = (records, options) => judgeIn(t, records, options);

// A check proves nothing, but a failure that it finds is real unless its own GPU is retired.
const passes = { cases: { a: 'passed', b: 'passed' } };
const checking = (b, gpu) => retry(b, { attempt: 1, check: true, gpu });
const green = { outcome: 'passed', totals: { passed: 2 } };
await check(
  'a failure that a check finds is red',
  record().run(passes).run(checking('failed', 1)),
  stillFailed,
);
await check('also that of a whole test', record().run().run({ check: true, gpu: 1, status: 'failed' }), {
  outcome: 'failed',
  left: 'whole',
});
await check(
  'also after another GPU was retired, and a later pass in the same attempt',
  failed()
    .retire()
    .run(checking('failed', 1))
    .run(retry('passed', { attempt: 1, gpu: 2 })),
  stillFailed,
);
await check(
  'on the retired GPU it is none',
  record().run(passes).run(checking('failed', 1)).retire({ index: 1, voided: [] }),
  green,
);
await check(
  'so that a pass elsewhere is a plain one',
  failed()
    .retire()
    .run(checking('failed', 0))
    .run(retry('passed', { attempt: 1, gpu: 1 })),
  green,
);
await check('nor is a known failure', knowing('b').run(passes).run(checking('failed', 1)), green);
await check(
  'a check that passes mends nothing',
  failed().run({ ...checking('passed', 1), attempt: 2 }),
  stillFailed,
);
await check(
  'nor is it the result that a retired GPU still owes',
  failed().retire().run(checking('passed', 1)),
  {
    outcome: 'missing',
    cases: { b: 'missing' },
    totals: { passed: 1, missing: 1 },
    left: 'retry b',
  },
);

t.test('a retired GPU is an alert, and fails under --strict', async (t) => {
  const sick = record()
    .run({ status: 'failed', gpu: 2 })
    .retire({ index: 2, pci: '0000:03:00.0', uncorrectableErrors: 4 })
    .run();
  t.same(judge(sick).alerts, [
    'GPU 2 of node-1 (PCI 0000:03:00.0, 4 uncorrectable errors) was retired: a control failed on it',
  ]);
  t.equal(judge(sick, { policy: { strict: true } }).exitCode, 1);
});

t.test('failures that all fell in one place are pointed out', async (t) => {
  const on = (...gpus) =>
    gpus.reduce(
      (built, gpu, at) => built.run({ name: 'abc'[at], gpu, status: at < 2 ? 'failed' : 'passed' }),
      record({ tests: [...'abc'] }),
    );
  t.match(judge(on(1, 1, 0)).alerts, [/all 2 failures fell on GPU 1 of node-1/]);
  t.same([judge(on(0, 1, 0)).alerts, judge(on(1, 1, 1)).alerts], [[], []]);
  const shard = (index, host) =>
    record({ tests: ['a', 'b'], sliced: true, shard: { index, total: 2 }, host });
  const hosts = [
    shard(1, 'bad').run({ name: 'a', status: 'failed' }).run({ name: 'b', status: 'failed', gpu: 1 }),
    shard(2, 'good').run({ name: 'a' }).run({ name: 'b' }),
  ];
  t.match(judge(hosts).alerts, [/all 2 failures fell on host bad/]);
});

t.test('cases count one by one, and the faults of a GPU also by themselves', async (t) => {
  const onGpu = (what) => [`all ${what} fell on GPU 1 of node-1, and none on the other GPUs`];
  const faults = many('x', 'failed-by-fault', 2);
  for (const { title, here, there = { y: 'passed' }, alerts = [], knownFailures } of [
    { title: 'the failed cases of one process', here: many('x', 'failed', 3), alerts: onGpu('3 failures') },
    { title: 'a single one has to fall somewhere', here: { x: 'failed' } },
    { title: 'skips for a fault', here: many('x', 'fault', 2), alerts: onGpu('2 failures') },
    { title: 'no plain skips', here: many('x', 'skipped', 2) },
    {
      title: 'no known failures',
      here: many('x', 'failed', 2),
      knownFailures: [{ case: 'x0', reason: 'bug', source: 'k:1' }],
    },
    {
      title: 'faults beside a real failure',
      here: { ...faults, x: 'failed' },
      there: { y: 'passed', z: 'failed' },
      alerts: onGpu('2 GPU faults'),
    },
    { title: 'not if the other GPU has one too', here: faults, there: { y: 'passed', z: 'failed-by-fault' } },
    { title: 'nor if it has passed nothing', here: faults, there: { z: 'failed' } },
  ]) {
    const built = record({ tests: ['a', 'b'], planned: { lanes: 2 }, knownFailures })
      .run({ name: 'a', gpu: 1, cases: here })
      .run({ name: 'b', gpu: 0, cases: there });
    t.strictSame(judge(built).alerts, alerts, title);
  }
});

t.test('a shard is named where its GPU has the same number and host as the others', async (t) => {
  const alertsOf = (failures, lanes) =>
    judge(
      [many('x', 'failed', failures), many('y', 'passed', failures)].map((cases, at) =>
        record({ sliced: true, shard: { index: at + 1, total: 2 }, planned: { lanes } }).run({ cases }),
      ),
    ).alerts;
  const alert = 'all 5 failures fell on shard 1/2, on node-1, and none on the other shards';
  t.strictSame(alertsOf(5, 2), [alert]);
  t.strictSame(alertsOf(4, 2), [], 'a few may fall on one shard by chance');
  t.strictSame(
    alertsOf(5, 1),
    [
      `${alert}. Its GPU may be sick: shard 1/2 had no second one to check it against, so try --rerun on another`,
    ],
    'with one lane, nothing has checked its GPU',
  );
});
