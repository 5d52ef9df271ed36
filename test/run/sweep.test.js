// What runs after all other tests: what can still make a test green, the cases without a result, and each thing once.
import t from 'tap';
import { Divider } from '../../dist/run/divide.js';
import { Sweep } from '../../dist/run/sweep.js';
import { half, halves } from '../support/histories.js';
import { judge } from '../support/judge.js';
import { portion, record } from '../support/records.js';
import { describeItem, shardOf } from '../support/shard.js';

/** `earlier` is the record that this run is a rerun of. A work item's first attempt, and a lack of rounds, go without saying. */
async function check(title, soFar, wanted, { earlier, ...options } = {}) {
  const { test, item, estimate, services } = shardOf(t, { soFar, ...options });
  const leftovers = earlier ? [{ ...test, history: judge(t, earlier).test.worst.history }] : [];
  const sweep = new Sweep([item], new Divider(1, leftovers, estimate, services), services);
  const next = async () =>
    (await sweep.next()).map((own) => ({
      runs: describeItem(own),
      attempt: own.attempt,
      avoid: own.avoid,
      round: own.round,
    }));
  t.strictSame(
    { first: await next(), second: await next() },
    { first: wanted.map((own) => ({ attempt: 1, avoid: undefined, round: undefined, ...own })), second: [] },
    title,
  );
}

const known = (fields) => record({ knownFailures: [{ case: 'b', reason: 'bug', source: 'k:1' }], ...fields });
const crash = { cases: { a: 'passed', b: 'crashed' } };
const flaky = () =>
  record()
    .run(crash)
    .run({ attempt: 2, portion: portion('b', 'retry'), cases: { b: 'passed' } });
const strict = { settings: { strict: true } };

// Provisional passes run again only when they decide the verdict.
await check('a pass needs nothing', record().run({ cases: { a: 'passed' } }), []);
await check('the passes before a known crash run again', known().run(crash), [{ runs: 'confirm a' }]);
await check('also with --strict', known().run(crash), [{ runs: 'confirm a' }], strict);
await check('and those before a flaky one', flaky(), [{ runs: 'confirm a', attempt: 2 }]);
await check('unless --strict makes that red', flaky(), [], strict);
await check('a red test costs nothing more', record().run(crash), []);
const failedCheck = () => known().run(crash).run({ check: true, gpu: 1, status: 'failed' });
await check('nor does one that a check found to fail', failedCheck(), []);
await check('unless the GPU of that check is retired', failedCheck().retire({ index: 1, voided: [] }), [
  { runs: 'confirm a' },
]);
await check(
  'each round needs its own',
  known()
    .run({ round: 1, cases: { a: 'passed', b: 'passed' } })
    .run({ round: 2, ...crash }),
  [{ runs: 'confirm a', round: 2 }],
);
await check('a program that cannot leave the crash out is not tried', known().run(crash), [], {
  program: { resumes: false },
});

// Cases that never ran.
const stoppedItself = { cases: { a: 'passed', b: 'failed' }, end: 'cut', unreached: { count: 2 } };
await check('the rest after a known failure runs', known().run(stoppedItself), [{ runs: 'resume cd' }]);
await check(
  'so do the names that a pass left',
  record().run({ cases: { a: 'passed' }, unreached: { count: 3 } }),
  [{ runs: 'resume bcd' }],
);
await check('a test that never started was given up', record(), []);
await check('so was a rest that never started', known().run({ ...crash, rest: [portion('cd')] }), []);
{
  const parts = [portion('ab', 'balance'), portion('cd', 'balance')];
  const slow = record({ knownFailures: [{ test: 't', reason: 'slow', source: 'k:1' }] })
    .owe(parts)
    .run({ portion: parts[0], cases: { a: 'passed' }, status: 'timeout', unreached: { count: 1 } })
    .run({ portion: parts[1], cases: { c: 'passed', d: 'fault' } });
  await check('and what a process left that failed by itself', slow, []);
}

// Skips that are no result run once more, on another GPU.
const elsewhere = { attempt: 2, avoid: [2] };
await check(
  'a case that was skipped for a fault',
  record().run({ gpu: 1, cases: { a: 'passed', b: 'fault' } }),
  [{ runs: 'retry b', ...elsewhere }],
);
await check('a whole test that was', record().run({ gpu: 1, status: 'skipped', skipFault: 'the GPU hung' }), [
  { runs: 'whole', ...elsewhere },
]);
const redAndLost = (fields) =>
  record().run({ gpu: 1, cases: { a: 'passed', b: 'failed', c: 'fault' }, ...fields });
await check('a red test gets such cases, in the same attempt', redAndLost({ end: 'cut' }), [
  { runs: 'retry c', avoid: [2] },
]);
await check('unless they cannot run alone', redAndLost(), [], { program: { resumes: false } });
await check(
  'so does one that --strict makes red',
  redAndLost({ end: 'cut' }).run({ attempt: 2, portion: portion('b', 'retry'), cases: { b: 'passed' } }),
  [{ runs: 'retry c', ...elsewhere }],
  strict,
);
await check('a plain skip is a result', record().run({ status: 'skipped' }), []);
{
  const parts = [portion('a', 'balance'), portion('stuvwxyz', 'balance')];
  const skips = Object.fromEntries(parts[1].names.map((name) => [name, 'skipped']));
  const lanes = (header, cases) =>
    record(header)
      .owe(parts)
      .run({ portion: parts[0], cases: { a: 'passed' } })
      .run({ portion: parts[1], gpu: 1, cases });
  const again = [{ runs: 'balance stuvwxyz', ...elsewhere }];
  await check('a lane that skipped all its cases', lanes({}, skips), again);
  await check('unless skips are allowed', lanes({ allowSkipped: true }, skips), []);
  await check('a lane that never started its framework', lanes({}, undefined), again);
}

// A rerun.
{
  const earlier = record()
    .owe(halves)
    .run(half(1, { status: 'failed' }))
    .retire();
  const rerun = earlier.rerun().owe([halves[0]], { partial: true }).run(half(0));
  await check(
    'what it took on is not all that is owed',
    rerun,
    [{ runs: 'balance y', attempt: 2, avoid: [1] }],
    { earlier },
  );
}
{
  const earlier = record().run({
    cases: { a: 'passed', b: 'passed' },
    status: 'interrupted',
    unreached: { count: 2 },
  });
  const rest = portion('cd');
  const rerun = earlier
    .rerun()
    .owe([rest], { after: { runId: earlier.header.runId, batch: 1 } })
    .owe([rest], { partial: true })
    .run({ portion: rest, cases: { c: 'passed', d: 'passed' } });
  await check('the passes of a stopped process come after its rest', rerun, [{ runs: 'confirm ab' }], {
    earlier,
  });
}
{
  const earlier = known().run(crash);
  await check('and run even if nothing else was left', earlier.rerun(), [{ runs: 'confirm a' }], { earlier });
}

t.test('the rest after a known failure comes first, and the passes before it next', async (t) => {
  const { item, estimate, services } = shardOf(t, { soFar: known().run(stoppedItself) });
  const sweep = new Sweep([item], new Divider(1, [], estimate, services), services);
  t.same((await sweep.next()).map(describeItem), ['resume cd']);
  const soFar = known()
    .run({ ...stoppedItself, rest: [portion('cd')] })
    .run({ portion: portion('cd'), cases: { c: 'passed', d: 'passed' } });
  services.recorder.record = shardOf(t, { soFar }).services.recorder.record;
  t.same((await sweep.next()).map(describeItem), ['confirm a']);
});
