// Each pass came from a process that reached its end cleanly, and an excuse covers only what it names.
import t from 'tap';
import { confirm, crashed, failed, knowing, mended, rest, retry, unconfirmed } from '../support/histories.js';
import { checker } from '../support/judge.js';
import { portion, record } from '../support/records.js';

const check = checker(t);

const retried = () =>
  crashed()
    .run(rest)
    .run(retry('passed', { recordsPasses: true }));
await check('a pass before a crash is provisional', retried(), unconfirmed);
await check('until it has passed again', retried().run(confirm('passed')), {
  ...mended,
  totals: unconfirmed.totals,
});
await check('a skip does not confirm it', retried().run(confirm('skipped')), unconfirmed);
await check(
  'nor a process that was stopped',
  retried().run(confirm('passed', { status: 'interrupted' })),
  unconfirmed,
);
await check(
  'a confirmation that fails at its end is red',
  retried().run(confirm('passed', { status: 'failed' })),
  { ...unconfirmed, outcome: 'failed' },
);
await check(
  'without the case files nothing confirms it',
  retried().run(confirm('passed')),
  { ...unconfirmed, left: 'whole' },
  { caseFiles: false },
);
await check(
  'a skip before a crash is provisional too',
  record()
    .run({ cases: { a: 'skipped', b: 'crashed' } })
    .run(retry('passed')),
  { outcome: 'missing', cases: { b: 'flaky' }, totals: { passed: 1, skipped: 1 }, left: 'confirm a' },
);
await check(
  'so is a pass beside a failure whose exit code is not the framework’s',
  record()
    .run({ cases: { a: 'passed', b: 'failed' }, end: 'unknown' })
    .run(retry('passed')),
  { ...mended, outcome: 'missing', left: 'confirm a' },
);
await check(
  'and that of a retry that crashed later',
  record()
    .run({ cases: { b: 'failed', c: 'failed' } })
    .run({ attempt: 2, portion: portion('bc', 'retry'), cases: { b: 'passed', c: 'crashed' } })
    .run({ attempt: 3, portion: portion('c', 'retry'), cases: { c: 'passed' } }),
  { outcome: 'missing', cases: { b: 'flaky', c: 'flaky' }, totals: { passed: 2 }, left: 'confirm b' },
);
await check(
  'a clean pass from before the failure confirms nothing',
  record()
    .run({ cases: { b: 'passed' } })
    .run(retry('failed'))
    .run(retry('passed', { attempt: 3, status: 'interrupted' })),
  { outcome: 'missing', cases: { b: 'flaky' }, totals: { passed: 1 }, left: 'confirm b' },
);
await check(
  'a whole clean run needs no confirmation',
  crashed().run({ attempt: 2, cases: { x: 'passed', b: 'passed' } }),
  mended,
);
{
  const stopped = (fields) =>
    record().run({
      cases: { a: 'passed', b: 'passed' },
      status: 'interrupted',
      unreached: { count: 2 },
      ...fields,
    });
  const first = stopped();
  await check('a stopped test leaves its rest', first, {
    outcome: 'interrupted',
    totals: { passed: 2, missing: 2 },
    left: 'resume cd',
  });
  const rerun = () =>
    first
      .rerun()
      .owe([rest.portion], { after: { runId: first.header.runId, batch: 1 } })
      .run(rest);
  await check('and then its passes', [first, rerun()], {
    outcome: 'missing',
    totals: { passed: 3, skipped: 1 },
    left: 'confirm ab',
  });
  await check(
    'and is complete with both',
    [first, rerun().run({ portion: portion('ab', 'confirm'), cases: { a: 'passed', b: 'passed' } })],
    { outcome: 'passed', totals: { passed: 3, skipped: 1 } },
  );
  await check('after a sign of failure it runs whole', stopped({ end: 'failed' }), {
    outcome: 'interrupted',
    totals: { missing: 4 },
    left: 'whole',
  });
}
await check(
  'a stopped skip does not let a clean skip confirm a pass',
  retried()
    .run(confirm('skipped', { status: 'interrupted' }))
    .run(confirm('skipped', { attempt: 3 })),
  unconfirmed,
);
await check(
  'a clean skip confirms a skip',
  record()
    .run({ cases: { a: 'skipped', b: 'crashed' } })
    .run(retry('passed'))
    .run(confirm('skipped')),
  { ...mended, totals: { passed: 1, skipped: 1 } },
);
await check(
  'a whole clean run needs no case files either',
  crashed().run({ attempt: 2, cases: { a: 'passed', b: 'passed' }, recordsPasses: true }),
  mended,
  { caseFiles: false },
);
await check(
  'a test that exits with its skip code has nothing to confirm',
  record().run({ cases: { a: 'skipped' }, status: 'skipped', end: 'cut' }),
  { outcome: 'skipped', totals: { skipped: 1 } },
);

const flaky = { ...mended, totals: { passed: 3 } };
const both = (fields) => ({
  attempt: 2,
  portion: portion('ac', 'confirm'),
  cases: { a: 'passed', c: 'passed' },
  ...fields,
});
const known = {
  outcome: 'expected-failure',
  cases: { b: 'expected-failure' },
  totals: { passed: 2, failed: 1 },
};

// Beside a failed case, the exit code cannot show that a check after the last case has failed too.
{
  const beside = (first = record(), fields = { end: 'unknown' }) =>
    first.run({ cases: { a: 'passed', b: 'failed', c: 'passed' }, ...fields });
  const retriedAlone = () => beside().run(retry('passed'));
  await check('the passes beside a flaky case are provisional', retriedAlone(), {
    ...flaky,
    outcome: 'missing',
    left: 'confirm ac',
  });
  await check('until they pass by themselves', retriedAlone().run(both()), flaky);
  await check('or show that failure', retriedAlone().run(both({ status: 'failed' })), {
    ...flaky,
    outcome: 'failed',
    left: 'confirm ac',
  });

  await check('so are those beside a known failure', beside(knowing('b')), {
    ...known,
    outcome: 'missing',
    left: 'confirm ac',
  });
  await check('unless the profile trusts the exit code', beside(knowing('b'), { end: 'clean' }), known);

  const driven = () => beside(record(), { driver: true });
  await check(
    'a pass without the driver does not show what else that starts',
    driven().run(retry('passed')),
    {
      ...flaky,
      outcome: 'missing',
      left: `confirm 0/${2 ** 31 - 1}`,
    },
  );
  await check('one through it does', driven().run(retry('passed', { driver: true })), flaky);
}

// Where the profile trusts the exit code, further lines after the framework's closing counts still show such a check.
{
  const wordy = (first = record(), fields = { lastLines: [7, 8] }) =>
    first.run({ cases: { a: 'passed', b: 'failed', c: 'passed' }, ...fields });
  const quieter = () => wordy().run(retry('passed', { lastLines: [7] }));
  await check('more lines than after a pass leave the passes provisional', quieter(), {
    ...flaky,
    outcome: 'missing',
    left: 'confirm ac',
  });
  await check('until they pass by themselves', quieter().run(both()), flaky);
  await check('or show that failure', quieter().run(both({ status: 'failed' })), {
    ...flaky,
    outcome: 'failed',
    left: 'confirm ac',
  });
  await check('so do other lines', wordy().run(retry('passed', { lastLines: [7, 9] })), {
    ...flaky,
    outcome: 'missing',
    left: 'confirm ac',
  });
  await check('the same lines are usual', wordy().run(retry('passed', { lastLines: [7, 8] })), flaky);
  await check('so are fewer', wordy().run(retry('passed', { lastLines: [7, 8, 9] })), flaky);

  const lacking = (left) => ({ ...known, outcome: 'missing', left });
  await check('a known failure with no such line needs nothing', wordy(knowing('b'), {}), known);
  await check('with some, one pass has to show what is usual', wordy(knowing('b')), lacking('confirm a'));
  await check(
    'which vouches for the others',
    wordy(knowing('b')).run(confirm('passed', { lastLines: [7, 8] })),
    known,
  );
  await check('unless it prints less', wordy(knowing('b')).run(confirm('passed')), lacking('confirm c'));
}

// An excuse covers what it names.
const excused = {
  outcome: 'expected-failure',
  cases: { b: 'expected-failure' },
  totals: { passed: 2, skipped: 1, failed: 1 },
};
await check('a known crash leaves the passes before it provisional', crashed(knowing('b')).run(rest), {
  ...excused,
  outcome: 'missing',
  left: 'confirm a',
});
await check('until they are confirmed', crashed(knowing('b')).run(rest).run(confirm('passed')), excused);
await check('a known failure is not rerun', knowing('b').run({ cases: { b: 'failed', c: 'failed' } }), {
  outcome: 'failed',
  cases: { c: 'failed', b: 'expected-failure' },
  totals: { failed: 2 },
  left: 'retry c',
});
{
  const listing = (entry) => record({ knownFailures: [{ ...entry, reason: 'bug', source: 'k:1' }] });
  await check('a known test needs no confirmation', crashed(listing({ test: 't' })).run(rest), excused);
  await check(
    'nor does the pass of a case that may fail',
    failed(listing({ case: 'b', flaky: true })).run(retry('passed', { status: 'interrupted' })),
    { ...excused, totals: { passed: 2 } },
  );
  const flaky = (entry) => listing(entry).run({ status: 'failed' }).run({ attempt: 2 });
  await check('a known test that is flaky is not excused', flaky({ test: 't' }), { outcome: 'flaky' });
  await check(
    'unless its entry says so',
    flaky({ test: 't', flaky: true }),
    { outcome: 'expected-failure' },
    { policy: { allowSkipped: true } },
  );
}
