// Every case that a test owes has a result, and what a retired GPU failed or skipped is none.
import t from 'tap';
import { crashed, divided, failed, half, halves, rest, retry, stillFailed } from '../support/histories.js';
import { checker } from '../support/judge.js';
import { portion, record } from '../support/records.js';

const check = checker(t);

await check('a resumed crash', crashed().run(rest), {
  outcome: 'crashed',
  cases: { b: 'crashed' },
  totals: { passed: 2, skipped: 1, failed: 1 },
  left: 'retry b',
});
await check('what never ran goes before what failed', crashed(), {
  outcome: 'crashed',
  cases: { b: 'crashed' },
  totals: { passed: 1, failed: 1, missing: 2 },
  left: 'resume cd, retry b',
});
await check('missing cases are never green', crashed().run(retry('passed')), {
  outcome: 'missing',
  cases: { b: 'flaky' },
  totals: { passed: 2, missing: 2 },
  left: 'resume cd',
});
const unreached = (fields) =>
  record()
    .run({ cases: { a: 'crashed' }, unreached: fields })
    .run({ attempt: 2, portion: portion('a', 'retry'), cases: { a: 'passed' } });
await check('a rerun lists the cases that were not reached', unreached({ count: 3 }), {
  outcome: 'missing',
  cases: { a: 'flaky' },
  totals: { passed: 1, missing: 3 },
  left: 'resume bcd',
});
await check('also if their number is unknown', unreached({}), {
  outcome: 'missing',
  cases: { a: 'flaky' },
  totals: { passed: 1 },
  left: 'resume bcd',
});
await check('but does not trust a listing of another length', unreached({ count: 7 }), {
  outcome: 'missing',
  cases: { a: 'flaky' },
  totals: { passed: 1, missing: 7 },
  left: 'whole',
});
await check(
  'a killed run keeps its failures',
  record().run({ cases: { b: 'failed' }, status: null }),
  { outcome: 'failed', cases: { b: 'failed' }, totals: { failed: 1 }, left: 'whole' },
  { finished: false },
);
await check('a portion that leads back to itself', crashed().run({ ...rest, rest: [portion('cd')] }), {
  outcome: 'crashed',
  cases: { b: 'crashed' },
  totals: { passed: 2, skipped: 1, failed: 1, missing: 2 },
  left: 'retry b',
});
await check(
  'a case that failed elsewhere is not also missing',
  record()
    .run({ cases: { a: 'passed', b: 'crashed' }, unreached: { count: 2 } })
    .run({ portion: portion('d', 'balance'), cases: { d: 'failed' } }),
  {
    outcome: 'crashed',
    cases: { b: 'crashed', d: 'failed' },
    totals: { passed: 1, failed: 2, missing: 1 },
    left: 'resume cd, retry bd',
  },
);
await check('a check is no result', record().run({ check: true }), { outcome: 'missing', left: 'whole' });

await check('a division', divided().run(half(1)), { outcome: 'passed', totals: { passed: 2 } });
await check('with a portion to go', divided(), {
  outcome: 'missing',
  totals: { passed: 1, missing: 1 },
  left: 'balance y',
});
await check('into nothing', record().owe([]), { outcome: 'passed', exitCode: 4, totals: {} });
{
  const first = divided();
  const rerun = (...ran) =>
    ran.reduce((built, run) => built.run(run), first.rerun().owe([halves[0]], { partial: true }));
  await check('what a rerun takes on does not replace the rest', [first, rerun(half(0))], {
    outcome: 'missing',
    totals: { passed: 1, missing: 1 },
    left: 'balance y',
  });
  await check('and another can finish it', [first, rerun(half(0)), rerun(half(1))], {
    outcome: 'passed',
    totals: { passed: 2 },
  });
}
{
  const takenOn = () => record().owe([halves[0]], { partial: true });
  await check('alone, a rerun owes only what it took on', takenOn().run(half(0)), {
    outcome: 'passed',
    totals: { passed: 1 },
  });
  await check('but all of that', takenOn().owe([halves[1]], { partial: true }).run(half(0)), {
    outcome: 'missing',
    totals: { passed: 1, missing: 1 },
    left: 'balance y',
  });
}
await check(
  'a complete account goes before a later one that was stopped',
  record()
    .run({ cases: { a: 'passed', b: 'passed' } })
    .run({ attempt: 2, cases: { a: 'passed' }, status: 'interrupted' }),
  { outcome: 'passed', totals: { passed: 2 } },
);
await check('a pass goes before a later skip', record().run().run({ attempt: 2, status: 'skipped' }), {
  outcome: 'passed',
});
await check('a disabled test passes with nothing tested', record().run({ status: 'disabled' }), {
  outcome: 'disabled',
});

// The counts hold each case once, also where a slice repeats the cases from before a crash.
{
  const even = { reason: 'resume', slice: { index: 0, total: 2 }, count: 1 };
  const again = { portion: even, cases: { a: 'passed', c: 'passed' } };
  await check(
    'after a crash in a case',
    record()
      .run({ cases: { a: 'passed', b: 'crashed' }, rest: [even] })
      .run(again),
    { outcome: 'crashed', cases: { b: 'crashed' }, totals: { passed: 2, failed: 1 }, left: 'retry b' },
  );
  await check(
    'after one between two cases',
    record()
      .run({ cases: { a: 'passed', b: 'passed' }, status: 'crashed', rest: [even] })
      .run(again),
    { outcome: 'crashed', totals: { passed: 3 }, left: 'whole' },
  );
}

// What a retired GPU failed or skipped is void.
await check('a void failure has to run again', record().run({ status: 'failed' }).retire(), {
  outcome: 'missing',
  left: 'whole',
});
await check(
  'so has a void skip',
  record()
    .run({ cases: { a: 'passed', b: 'skipped' } })
    .retire(),
  { outcome: 'missing', totals: { missing: 2 }, left: 'whole' },
);
await check('and is not flaky then', record().run({ status: 'failed' }).retire().run({ gpu: 1 }), {
  outcome: 'passed',
});
await check('void cases are missing', failed().retire(), {
  outcome: 'missing',
  cases: { b: 'missing' },
  totals: { passed: 1, missing: 1 },
  left: 'retry b',
});
await check(
  'until they pass',
  failed()
    .retire()
    .run(retry('passed', { attempt: 1 })),
  { outcome: 'passed', totals: { passed: 2 } },
);
await check('a void retry leaves the failure', failed().run(retry('failed')).retire(), stillFailed);
await check('a void skip of a whole test is no result', record().run({ status: 'skipped' }).retire(), {
  outcome: 'missing',
  left: 'whole',
});
await check(
  'no case stands if its process failed there',
  record()
    .run({ cases: { a: 'passed', b: 'failed' }, status: 'crashed' })
    .retire(),
  { outcome: 'missing', totals: { missing: 2 }, left: 'whole' },
);
await check(
  'nor if it skipped for a fault',
  record()
    .run({ cases: { a: 'passed', b: 'fault' } })
    .retire(),
  { outcome: 'missing', totals: { missing: 2 }, left: 'whole' },
);
await check(
  'a void failure does not undo a mend',
  record().run({ status: 'failed' }).run({ attempt: 2 }).run({ attempt: 3, status: 'failed' }).retire(),
  { outcome: 'flaky' },
);
