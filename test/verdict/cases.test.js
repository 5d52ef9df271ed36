// Portions, cases, retired GPUs and rounds.
import t from 'tap';
import { findLeftovers } from '../../dist/verdict/leftovers.js';
import { mergeRecords } from '../../dist/verdict/verdict.js';
import { portion, record, writeAll } from '../support/records.js';

const retry = (id = 'again') => portion(id, 1, 'retry');

function judge(records, { policy, ...options } = {}) {
  const folder = writeAll(t, records, options);
  const report = mergeRecords([folder], policy);
  const [test] = report.suites[0].tests;
  const choice = { components: [], shard: { index: 1, total: 1 }, outputFolder: '/nowhere' };
  const [left] = findLeftovers([folder], choice).tests;
  return {
    ...report,
    test,
    outcome: test.outcome,
    cases: Object.fromEntries(test.caseResults.map(({ name, outcome }) => [name, outcome])),
    totals:
      test.cases && ['ran', 'passed', 'failed', 'skipped', 'missing'].map((key) => test.cases[key]).join(' '),
    left:
      left &&
      (left.portions
        ? [...(left.failedCases ?? []).map(({ name }) => name), ...left.portions.map(({ id }) => id)]
        : 'whole'),
  };
}

/** `totals` is ran, passed, failed, skipped and missing. `left` is what a rerun runs. */
function check(title, records, [exitCode, outcome, cases, totals, left], options) {
  const got = judge(records, options);
  t.strictSame(
    [got.exitCode, got.outcome, got.cases, got.totals, got.left],
    [exitCode, outcome, cases, totals, left],
    title,
  );
}

const crashed = () => record().run({ cases: { a: 'passed', b: 'crashed' }, leftOver: [portion('rest', 2)] });
const rest = { portion: portion('rest', 2), cases: { c: 'passed', d: 'skipped' } };
const failed = () => record().run({ cases: { a: 'passed', b: 'failed' } });
const again = (b, fields) => ({ attempt: 2, portion: retry(), cases: { b }, recordsPasses: true, ...fields });

check('a resumed crash', crashed().run(rest), [1, 'crashed', { b: 'crashed' }, '4 2 1 1 0', ['b']]);
check('a portion that never ran', crashed(), [1, 'crashed', { b: 'crashed' }, '2 1 1 0 2', ['b', 'rest']]);
check('missing cases are never green', crashed().run(again('passed')), [
  4,
  'missing',
  { b: 'flaky' },
  '2 2 0 0 2',
  ['rest'],
]);
check('a retry mends its case', crashed().run(rest).run(again('passed')), [
  0,
  'flaky',
  { b: 'flaky' },
  '4 3 0 1 0',
  undefined,
]);
check('a skip does not', failed().run(again('skipped')), [1, 'failed', { b: 'failed' }, '2 1 1 0 0', ['b']]);
check('nor a retry that ran another case', failed().run(again('passed', { cases: { a: 'passed' } })), [
  1,
  'failed',
  { b: 'failed' },
  '2 1 1 0 0',
  ['b'],
]);
check('nor a pass in the same attempt', failed().run(again('passed', { attempt: 1 })), [
  1,
  'failed',
  { b: 'failed' },
  '2 1 1 0 0',
  ['b'],
]);
check('nor one whose process then crashed', failed().run(again('passed', { status: 'crashed' })), [
  1,
  'failed',
  { b: 'failed' },
  '2 1 1 0 0',
  ['b'],
]);
check(
  'nor a failure behind exit code 0',
  failed().run(again('failed', { status: 'passed', suspicion: 'x' })),
  [1, 'failed', { b: 'failed' }, '2 1 1 0 0', ['b']],
);
check(
  'a failure of the process needs a pass of the process',
  record()
    .run({ cases: { b: 'failed' }, status: 'crashed' })
    .run(again('passed')),
  [1, 'crashed', { b: 'flaky' }, '1 1 0 0 0', 'whole'],
);
check(
  'unreached cases',
  record()
    .run({ cases: { b: 'crashed' }, unreached: { count: 7 } })
    .run(again('passed')),
  [4, 'missing', { b: 'flaky' }, '1 1 0 0 7', 'whole'],
);
check(
  'of unknown number',
  record()
    .run({ cases: { b: 'crashed' }, unreached: {} })
    .run(again('passed')),
  [4, 'missing', { b: 'flaky' }, '1 1 0 0 0', 'whole'],
);
check(
  'only the deciding attempt leaves portions',
  crashed().run({ attempt: 2, cases: { a: 'passed', b: 'passed' } }),
  [0, 'flaky', { b: 'flaky' }, '2 2 0 0 0', undefined],
);
check(
  'a killed run keeps its failures',
  record().run({ cases: { b: 'failed' }, status: null }),
  [1, 'failed', { b: 'failed' }, '1 0 1 0 0', 'whole'],
  { finished: false },
);
check(
  'a failed case behind a pass',
  record().run({ cases: { a: 'passed', b: 'failed' }, status: 'passed', suspicion: 'x' }),
  [0, 'suspicious', { b: 'suspicious' }, '2 1 1 0 0', undefined],
);
check(
  "a child program's failed case",
  record().run({ cases: { a: 'passed', b: 'failed' }, status: 'passed' }),
  [0, 'passed', {}, '2 1 1 0 0', undefined],
);
check('a portion that leads back to itself', crashed().run({ ...rest, leftOver: [portion('rest', 2)] }), [
  1,
  'crashed',
  { b: 'crashed' },
  '4 2 1 1 2',
  ['b', 'rest'],
]);

check(
  'failed cases that were heard while watching went wrong',
  record()
    .run({ cases: { b: 'failed' }, status: 'interrupted', whyUnobserved: 'x' })
    .run({ attempt: 2 }),
  [0, 'passed', {}, undefined, undefined],
);

const stopped = (fields) =>
  record().run({ cases: { a: 'passed' }, status: 'interrupted', leftOver: [rest.portion], ...fields });
check('a stopped test leaves its rest', stopped(), [4, 'interrupted', {}, '1 1 0 0 2', ['rest']]);
check('and is complete with it', stopped().run(rest), [0, 'passed', {}, '3 2 0 1 0', undefined]);
{
  const shared = stopped();
  // The portion comes before the result, so it is a share for another lane and not the rest.
  shared.events.push(...shared.events.splice(-2, 1));
  check('but not with a share that it gave away', shared.run(rest), [
    4,
    'interrupted',
    {},
    '3 2 0 1 0',
    'whole',
  ]);
}

const halves = [portion('x', 1, 'balance'), portion('y', 1, 'balance')];
const half = (at, fields) => ({ portion: halves[at], cases: { [`c${at}`]: 'passed' }, ...fields });
const divided = () => record().divide(halves).run(half(0));
check('a division', divided().run(half(1)), [0, 'passed', {}, '2 2 0 0 0', undefined]);
check('with a portion to go', divided(), [4, 'missing', {}, '1 1 0 0 1', ['y']]);
check('with a portion that failed by itself', divided().run(half(1, { status: 'crashed' })), [
  1,
  'crashed',
  {},
  '2 2 0 0 0',
  ['y'],
]);
check(
  'and passed later',
  divided()
    .run(half(1, { status: 'crashed' }))
    .run(half(1, { attempt: 2 })),
  [0, 'flaky', {}, '2 2 0 0 0', undefined],
);
check('into nothing', record().divide([]), [4, 'passed', {}, '0 0 0 0 0', undefined]);
{
  const first = crashed();
  const rerun = first
    .rerun()
    .divide([retry()], { partial: true })
    .run(again('passed', { attempt: 1 }));
  check(
    'a rerun of some cases does not replace the rest',
    [first, rerun],
    [4, 'missing', { b: 'flaky' }, '2 2 0 0 2', ['rest']],
  );
  check(
    'and another can finish it',
    [first, rerun, first.rerun().divide([rest.portion], { partial: true }).run(rest)],
    [0, 'flaky', { b: 'flaky' }, '4 3 0 1 0', undefined],
  );
}

const secondRun = (b) => record().run({ cases: { a: 'passed', b } });
check(
  'a second run of the shard mends',
  [failed(), secondRun('passed')],
  [0, 'flaky', { b: 'flaky' }, '2 2 0 0 0', undefined],
);
check(
  'also without case files',
  [failed(), secondRun('passed')],
  [0, 'flaky', { b: 'flaky' }, '2 2 0 0 0', undefined],
  { caseFiles: false },
);
check(
  'but not by a skip',
  [failed(), secondRun('skipped')],
  [1, 'failed', { b: 'failed' }, '2 1 1 0 0', ['b']],
);
check(
  'nor if it skipped any case, and nothing says which',
  [failed(), secondRun('skipped')],
  [1, 'failed', { b: 'failed' }, '2 1 1 0 0', ['b']],
  { caseFiles: false },
);
check(
  'nor by leaving the case out',
  [failed(), record().run({ cases: { a: 'passed' } })],
  [1, 'failed', { b: 'failed' }, '2 1 1 0 0', ['b']],
);
check(
  'nor by skipping all of a failed division',
  [divided().run(half(1, { status: 'crashed' })), record().run({ status: 'skipped' })],
  [1, 'crashed', {}, '2 2 0 0 0', ['y']],
);

check('a check is no result', record().run({ check: true }), [4, 'missing', {}, undefined, 'whole']);
check('a void failure has to run again', record().run({ status: 'failed' }).retire(), [
  4,
  'missing',
  {},
  undefined,
  'whole',
]);
check(
  'so has a void skip',
  record()
    .run({ cases: { a: 'passed', b: 'skipped' } })
    .retire(),
  [4, 'missing', {}, undefined, 'whole'],
);
check('and is not flaky then', record().run({ status: 'failed' }).retire().run({ gpu: 1 }), [
  0,
  'passed',
  {},
  undefined,
  undefined,
]);
check('void cases are missing', failed().retire(), [4, 'missing', { b: 'missing' }, '1 1 0 0 1', ['b']]);
check(
  'until they pass',
  failed()
    .retire()
    .run(again('passed', { attempt: 1, recordsPasses: false })),
  [0, 'passed', {}, '2 2 0 0 0', undefined],
);
check('a void retry leaves the failure', failed().run(again('failed')).retire(), [
  1,
  'failed',
  { b: 'failed' },
  '2 1 1 0 0',
  ['b'],
]);

t.test('a case that fails only behind others says so', async (t) => {
  t.match(judge(failed().run(again('passed'))).test.caseResults, [
    { ranAfterOthers: true, explanation: /passed alone after failing behind other cases/ },
  ]);
});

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

t.test('under --repeat any failure fails, with its rate, and only the first round is owed', async (t) => {
  const repeated = record();
  for (let round = 1; round <= 6; round++)
    repeated.run({ round, gpu: round % 2, cases: { a: 'passed', b: round === 2 ? 'failed' : 'passed' } });
  const { exitCode, test } = judge(repeated.run({ round: 7, status: 'interrupted' }));
  const explanation = 'failed 1 of 6 (1 of 3 on GPU 0, 0 of 3 on GPU 1)';
  t.match(
    { exitCode, test },
    {
      exitCode: 1,
      test: {
        rate: { failed: 1, runs: 6 },
        worst: { explanation },
        caseResults: [{ name: 'b', explanation }],
      },
    },
  );
  t.equal(judge(record().run({ round: 1 }).run({ round: 2, status: 'interrupted' })).exitCode, 0);
  t.equal(judge(record().run({ round: 1, status: 'interrupted' }).run({ round: 2 })).exitCode, 4);
});

t.test('what could not be observed, ran twice or was left out is a notice', async (t) => {
  t.match(judge(record().run({ whyUnobserved: 'no stream' })).notices, [
    /cases of t could not be observed: no stream/,
  ]);
  t.match(judge(crashed().run({ ...rest, portion: { ...rest.portion, repeats: 3 } })).notices, [
    /3 cases that had a result ran again/,
  ]);
  const omitted = record({ planned: { omissions: ['x is not available'] } }).run();
  t.match(judge(omitted), { exitCode: 0, notices: ['x is not available'] });
  t.match(judge(omitted, { policy: { strict: true } }), { exitCode: 4, problems: ['x is not available'] });
});

t.test('skips and empty runs are no evidence, in any framework', async (t) => {
  t.match(judge(record().run({ cases: {}, framework: 'pytest' })), {
    exitCode: 4,
    problems: [/no pytest case ran/],
  });
  t.match(judge(record().run({ status: 'skipped', suspicion: 'exit code 3' })), {
    exitCode: 4,
    outcome: 'suspicious',
  });
});

t.test('a test that passed without a case is named', (t) => {
  const { notices } = judge(record().run({ cases: {} }));
  t.match(notices.join('\n'), /1 test passed without running any case: t$/m);
  t.same(judge(record().run({ cases: { a: 'passed' } })).notices, []);
  t.end();
});
