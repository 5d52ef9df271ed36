// Which shards a verdict needs, and what a rerun or a second run of a shard makes up for.
import t from 'tap';
import { halves, mended, retry } from '../support/histories.js';
import { checker, judge } from '../support/judge.js';
import { record } from '../support/records.js';

const check = checker(t);

const unproven = (...problems) => ({ outcome: 'passed', exitCode: 4, problems });
const passed = { outcome: 'passed', problems: [] };
const missing = (...problems) => ({ outcome: 'missing', left: 'whole', problems });
const stillRed = { outcome: 'failed', left: 'whole' };
const shard = (index, fields) => record({ shard: { index, total: 2 }, ...fields });
const slice = (index, fields) => shard(index, { sliced: true, ...fields });

// All shards are there and finished, even those whose tests have all passed.
const KILLED = 'shard 1/1 was killed or is still running: its record has no end';
await check('both shards', [shard(1).run(), shard(2)], passed);
await check(
  'a sliced test owes one slice, on any number of lanes',
  record({ sliced: true, planned: { lanes: 2 } }).run(),
  passed,
);
await check('a missing shard', shard(1).run(), unproven('shard 2/2 is missing'));
await check('a killed run', record().run().kill(), unproven(KILLED));
await check('a stopped run', record().run().stop(), unproven('the deadline was reached'));
await check(
  'a stopped shard',
  [shard(1).run(), shard(2).stop()],
  unproven('shard 2/2 stopped: the deadline was reached'),
);
await check(
  'a batch that ctest gave up',
  record().run().abandon('ctest ended'),
  unproven('blas: ctest ended'),
);
{
  const planless = shard(2);
  planless.events.splice(1);
  await check(
    'a shard without a plan',
    [shard(1).run(), planless],
    unproven('shard 2/2 has no plan in its record'),
  );
}

// What has no result is named, once.
await check('a test that never started', record(), {
  ...missing('1 test with no result: t'),
  says: 'it never started',
});
await check('one that was stopped', record().run({ status: 'interrupted' }), {
  ...missing('1 test interrupted while running: t'),
  outcome: 'interrupted',
});
await check('one whose shard left no record', shard(2), {
  ...missing('shard 1/2 is missing', '1 test with no result: t'),
  says: 'shard 1 left no record',
});
await check('cases that never ran', record().owe(halves), {
  ...missing('2 cases never ran, in t'),
  totals: { missing: 2 },
  left: 'balance x, balance y',
});
await check(
  'a result that does not count',
  record()
    .run({ status: 'failed', cases: { a: 'passed' } })
    .retire(),
  { ...missing('t: it ran only on a GPU that was then retired'), totals: { missing: 1 } },
);

// A rerun completes a run only by getting to its own end.
{
  const first = record().run().kill();
  await check('a finished rerun completes a killed run', [first, first.rerun().run()], passed);
  await check('a killed one does not', [first, first.rerun().run().kill()], unproven(KILLED));
  await check('nor a stopped one', [first, first.rerun().run().stop()], unproven(KILLED));
  await check('nor one that gave up', [first, first.rerun().run().abandon('ctest ended')], unproven(KILLED));
  const empty = record().kill();
  await check(
    'nor one that left a test out',
    [empty, empty.rerun()],
    missing(KILLED, '1 test with no result: t'),
  );
  const abandoned = record().abandon('ctest ended');
  await check('it makes up for an abandoned batch', [abandoned, abandoned.rerun().run()], passed);
  const hooked = record().run().abandon('the hook failed', { failedHook: true });
  await check('but not for a failed hook', [hooked, hooked.rerun().run()], unproven('blas: the hook failed'));
  const other = shard(2);
  await check('it makes up for a missing shard', [other, other.rerun().run()], passed);
}

// A rerun mends only the runs that it was given.
{
  const first = record().run({ status: 'failed' });
  const second = record().run({ status: 'failed' });
  await check('not a later run of the shard', [first, second, first.rerun().run()], stillRed);
  await check('nor does it say what that run owes', [first, record(), first.rerun().owe([])], {
    outcome: 'missing',
    left: 'whole',
  });
  const [good, bad] = [slice(1).run(), slice(2).run({ status: 'failed' })];
  await check(
    'nor a shard that it did not see',
    [good, bad, good.rerun({ sliced: true, shard: { index: 2, total: 2 } }).run()],
    stillRed,
  );

  const part = (index, fingerprint) => first.rerun({ shard: { index, total: 2 }, planned: { fingerprint } });
  const failing = part(1, 'one').run({ status: 'failed' });
  await check('the shards of one rerun are one attempt', [first, failing, part(2, 'one').run()], stillRed);
  await check('another rerun is a later attempt', [first, failing, part(2, 'other').run()], {
    outcome: 'flaky',
  });
  await check('and so is the same shard again', [first, failing, part(1, 'one').run()], { outcome: 'flaky' });
}

// A fixture runs in every shard, and its rerun speaks for those where it has not passed.
{
  const tests = [{ name: 't', repeated: true }];
  const fixture = (index, fields) => slice(index, { tests }).run(fields);
  const withRerun = (first, second) => [
    first,
    second,
    first.rerun({ tests, planned: { rerunOfRuns: [first, second].map(({ header }) => header.runId) } }).run(),
  ];
  await check('a failure in any shard counts', [fixture(1), fixture(2, { status: 'failed' })], stillRed);
  await check('the rerun mends that shard', withRerun(fixture(1), fixture(2, { status: 'failed' })), {
    outcome: 'flaky',
  });
  await check(
    'and settles an unknown exit code there',
    withRerun(fixture(1), fixture(2, { unchecked: true })),
    passed,
    { policy: { strict: true } },
  );
  const mendedOnce = judge(t, withRerun(fixture(1), fixture(2, { status: 'failed' })));
  t.same(
    mendedOnce.test.parts.map(({ executions }) => executions.length),
    [1, 2],
    'and speaks for no other',
  );
  const cases = { a: 'passed' };
  await check('its cases count once', [fixture(1, { cases }), fixture(2, { cases })], {
    outcome: 'passed',
    totals: { passed: 1 },
  });
}
await check('a pass whose exit code is unknown passes', record().run({ unchecked: true }), passed);
await check(
  'but proves nothing under --strict',
  record().run({ unchecked: true }),
  { outcome: 'passed', exitCode: 4 },
  { policy: { strict: true } },
);

// A run with another definition of the test, which `digest` stands for, neither mends nor completes.
{
  const run = (digest, fields) => record().run({ digest, ...fields });
  const EASED =
    'a later run with another definition of the test (its command, variables, properties or profile) does not count';
  const red = run(1, { status: 'failed', cause: 'it broke' });
  await check('a second run of the shard does not mend', [red, run(2)], {
    ...stillRed,
    says: `it broke; ${EASED}`,
  });
  await check('until one has the same definition', [red, run(2), run(1)], {
    outcome: 'flaky',
    says: 'flaky: it failed on 1 of 2 attempts',
  });
  await check(
    'and then supersedes the first as any other',
    [red, run(2), run(1, { status: 'interrupted' })],
    { outcome: 'interrupted', left: 'whole' },
  );
  await check(
    'the passes of a still earlier run do not come back',
    [
      run(1, { cases: { a: 'passed', b: 'passed' } }),
      run(1, { cases: { a: 'crashed' }, unreached: { count: 3 } }),
      run(2),
    ],
    {
      outcome: 'crashed',
      cases: { a: 'crashed' },
      totals: { failed: 1, missing: 3 },
      left: 'resume bcd, retry a',
    },
  );
  const byCase = run(1, { cases: { a: 'passed', b: 'failed' } });
  await check(
    'the run before it counts again, with its rerun',
    [byCase, byCase.rerun().run(retry('passed', { digest: 1 })), run(2)],
    mended,
  );
  const stopped = run(1, { status: 'interrupted' });
  await check('a rerun does not complete a stopped test', [stopped, stopped.rerun().run({ digest: 2 })], {
    outcome: 'interrupted',
    left: 'whole',
  });
  await check('a second run of the shard replaces it', [stopped, run(2)], passed);
  await check('and a void failure too', [run(1, { status: 'failed' }).retire(), run(2)], passed);
}
