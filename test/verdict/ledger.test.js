// The rules of the ledger, a row each. `totals` leaves out the zeros, and `left` is what a rerun would run.
import t from 'tap';
import { judge, leftOf } from '../support/judge.js';
import { portion, record } from '../support/records.js';

const EXIT_CODES = { failed: 1, crashed: 1, missing: 4, interrupted: 4, skipped: 4 };

async function check(title, records, wanted, options) {
  const got = judge(t, records, options);
  const { outcome, exitCode = EXIT_CODES[outcome] ?? 0, cases = {}, totals, left } = wanted;
  t.strictSame(
    {
      outcome: got.outcome,
      exitCode: got.exitCode,
      cases: got.cases,
      totals: got.totals,
      left: await leftOf(got, options),
    },
    { outcome, exitCode, cases, totals, left },
    title,
  );
}

const knowing = (...names) =>
  record({ knownFailures: names.map((name) => ({ case: name, reason: 'bug', source: 'k:1' })) });
const failed = (first = record()) => first.run({ cases: { a: 'passed', b: 'failed' } });
const crashed = (first = record()) =>
  first.run({ cases: { a: 'passed', b: 'crashed' }, rest: [portion('cd')] });
const rest = { portion: portion('cd'), cases: { c: 'passed', d: 'skipped' } };
const retry = (b, fields) => ({ attempt: 2, portion: portion('b', 'retry'), cases: { b }, ...fields });
const confirm = (a, fields) => ({ attempt: 2, portion: portion('a', 'confirm'), cases: { a }, ...fields });
const stillFailed = {
  outcome: 'failed',
  cases: { b: 'failed' },
  totals: { passed: 1, failed: 1 },
  left: 'retry b',
};
const mended = { outcome: 'flaky', cases: { b: 'flaky' }, totals: { passed: 2 } };

// Every case that it owes has a result.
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
await check('a check is no result', record().run({ check: true }), { outcome: 'missing', left: 'whole' });

const halves = [portion('x', 'balance'), portion('y', 'balance')];
const half = (at, fields) => ({ portion: halves[at], cases: { ['xy'[at]]: 'passed' }, ...fields });
const divided = () => record().owe(halves).run(half(0));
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

// Each pass came from a process that reached its end cleanly.
const unconfirmed = {
  outcome: 'missing',
  cases: { b: 'flaky' },
  totals: { passed: 3, skipped: 1 },
  left: 'confirm a',
};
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

// Only a later pass of the same thing mends a failure.
await check('a retry mends its case', failed().run(retry('passed')), mended);
await check('a skip does not', failed().run(retry('skipped')), stillFailed);
await check(
  'nor a retry that ran another case',
  failed().run(retry('passed', { cases: { a: 'passed' } })),
  stillFailed,
);
await check('nor a pass in the same attempt', failed().run(retry('passed', { attempt: 1 })), stillFailed);
await check('a retry whose process fails is red', failed().run(retry('passed', { status: 'crashed' })), {
  ...mended,
  outcome: 'crashed',
  left: 'retry b',
});
await check(
  'a failure of the process needs a pass of the process',
  record()
    .run({ cases: { b: 'failed' }, status: 'crashed' })
    .run(retry('passed')),
  { outcome: 'crashed', cases: { b: 'flaky' }, totals: { passed: 1 }, left: 'whole' },
);
const leaking = () => divided().run(half(1, { status: 'failed' }));
const stillLeaking = { outcome: 'failed', totals: { passed: 2 }, left: 'balance y' };
await check('a portion that failed by itself', leaking(), stillLeaking);
await check('is mended by its own cases', leaking().run(half(1, { attempt: 2 })), {
  outcome: 'flaky',
  totals: { passed: 2 },
});
await check('or by the whole', leaking().run({ attempt: 2, cases: { x: 'passed', y: 'passed' } }), {
  outcome: 'flaky',
  totals: { passed: 2 },
});
await check('but not by other cases', leaking().run(half(0, { attempt: 2 })), stillLeaking);
await check('nor in the same attempt', leaking().run(half(1)), stillLeaking);
await check(
  'nor by skipping them',
  leaking().run(half(1, { attempt: 2, cases: { y: 'skipped' } })),
  stillLeaking,
);
await check(
  'nor by a process that was stopped',
  leaking().run(half(1, { attempt: 2, status: 'interrupted' })),
  stillLeaking,
);
await check(
  'nor by one that never started its framework',
  leaking().run({ attempt: 2, portion: halves[1] }),
  stillLeaking,
);
await check(
  'a case that its framework ran again is flaky',
  record().run({ cases: { a: 'passed', b: 'rerun-by-plugin' } }),
  mended,
);
await check(
  "a child program's failed case is not the test's",
  record().run({ cases: { a: 'passed', b: 'failed' }, status: 'passed' }),
  { outcome: 'passed', totals: { passed: 1, failed: 1 } },
);
await check(
  'nor one that was heard while watching went wrong',
  record()
    .run({ cases: { b: 'failed' }, status: 'interrupted', whyUnobserved: 'x' })
    .run({ attempt: 2 }),
  { outcome: 'passed' },
);
await check('the worst run of a fixture counts', record().run({ exitCode: 3 }).run(), {
  outcome: 'suspicious',
});

const secondRun = (b) => record().run({ cases: { a: 'passed', b } });
await check('a second run of the shard mends', [failed(), secondRun('passed')], mended);
await check('also without case files', [failed(), secondRun('passed')], mended, { caseFiles: false });
await check('but not by a skip', [failed(), secondRun('skipped')], stillFailed);
await check(
  'nor if it skipped any case, and nothing says which',
  [failed(), secondRun('skipped')],
  stillFailed,
  { caseFiles: false },
);
await check('nor by leaving the case out', [failed(), record().run({ cases: { a: 'passed' } })], stillFailed);
await check('nor by skipping the test', [leaking(), record().run({ status: 'skipped' })], {
  outcome: 'failed',
  left: 'balance y',
});
await check('the passes of the first run are gone', [secondRun('passed'), record()], {
  outcome: 'missing',
  left: 'whole',
});

// A skip is a decision, not a fault.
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
  const many = (letter, status, amount = 8) =>
    Object.fromEntries(Array.from({ length: amount }, (_, n) => [`${letter}${n}`, status]));
  const shard = (index, fields) =>
    record({ sliced: true, shard: { index, total: 2 } }).run({ gpu: index, ...fields });
  const passing = shard(1, { cases: many('a', 'passed') });
  const skipping = { cases: many('b', 'skipped'), status: 'skipped', skipReasons: ['no device'] };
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
    shard(1, { cases: { ...many('a', 'passed', 7), z: 'skipped' }, skipReasons: [reason] });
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

// Version 2 is judged by the same rules.
const old = () => record({ version: 2 });
await check(
  'its passes before a crash are provisional',
  crashed(old()).run(rest).run(retry('passed')),
  unconfirmed,
);
await check('its plain failures are mended', failed(old()).run(retry('passed')), mended);
await check(
  'its failed case behind a pass fails',
  old().run({ cases: { a: 'passed', b: 'failed' }, status: 'passed', suspicion: 'x' }),
  stillFailed,
);
await check("so does its sanitizer's report", old().run({ suspicion: 'a sanitizer reported an error' }), {
  outcome: 'failed',
  left: 'whole',
});
{
  const sharing = (fields) => {
    const built = old().run({
      cases: { a: 'passed' },
      rest: [portion('cd', 'balance')],
      unreached: undefined,
      ...fields,
    });
    // The portion comes before the result, so it is a share for another lane and not the rest.
    built.events.push(...built.events.splice(-2, 1));
    return built.run(rest);
  };
  await check('its process that was killed to share cases never got to its end', sharing(), {
    outcome: 'missing',
    totals: { passed: 2, skipped: 1 },
    left: 'confirm a',
  });
  await check('and if it was stopped, the share is not its rest', sharing({ status: 'interrupted' }), {
    outcome: 'interrupted',
    totals: { passed: 1 },
    left: 'resume bcd',
  });
}
