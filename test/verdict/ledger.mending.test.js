// Only a later pass of the same thing mends a failure.
import t from 'tap';
import { divided, failed, half, halves, mended, retry, stillFailed } from '../support/histories.js';
import { checker } from '../support/judge.js';
import { record } from '../support/records.js';

const check = checker(t);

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
    .run({ attempt: 2, whyUnobserved: 'x' }),
  { outcome: 'passed' },
);
await check(
  'a failure that no case answers for is the process’s own',
  record().run({ status: 'failed', end: 'clean' }),
  { outcome: 'failed', left: 'whole' },
);
await check(
  'a second run of the shard does not forget a case that its framework ran again',
  [
    record().run({ cases: { a: 'passed', b: 'rerun-by-plugin' } }),
    record().run({ cases: { a: 'passed', b: 'passed' } }),
  ],
  mended,
);
await check(
  'a leak is not mended by a retry that skips one case more',
  record()
    .run({ cases: { a: 'passed', b: 'passed' }, status: 'failed' })
    .run({ attempt: 2, cases: { a: 'skipped', b: 'passed' } }),
  { outcome: 'failed', totals: { passed: 1, skipped: 1 }, left: 'whole' },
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
await check(
  'and so are its failures, until the second has an answer',
  [failed(), record().run({ cases: { a: 'passed' }, status: 'interrupted', unreached: { count: 3 } })],
  { outcome: 'interrupted', totals: { passed: 1, missing: 3 }, left: 'resume bcd' },
);
await check('also those of its process', [record().run({ status: 'failed' }), record()], {
  outcome: 'missing',
  left: 'whole',
});
await check(
  'without case files, a second run of no case mends none',
  [failed(), record().run({ cases: {} })],
  { ...stillFailed, totals: { failed: 1 } },
  { caseFiles: false },
);
await check(
  'nor one that ended with its skip code',
  [failed(), record({ allowSkipped: true }).run({ cases: { a: 'passed' }, status: 'skipped' })],
  { ...stillFailed, totals: { passed: 1, failed: 1 } },
  { caseFiles: false },
);
await check('lost case files mend nothing', failed(), stillFailed, { caseFiles: false });
await check('the worst run of a case in one attempt counts', failed().run(retry('crashed', { attempt: 1 })), {
  ...stillFailed,
  outcome: 'crashed',
  cases: { b: 'crashed' },
});

// A process that failed as a whole.
const broken = () => record().run({ status: 'failed', cases: { x: 'passed', y: 'passed' } });
const inHalves = (first, second) =>
  broken()
    .owe(halves)
    .run(half(0, { attempt: 2, ...first }))
    .run(half(1, { attempt: 2, ...second }));
const stillBroken = { outcome: 'failed', totals: { passed: 2 }, left: 'whole' };
await check('is mended by processes that together run all its cases', inHalves(), {
  outcome: 'flaky',
  totals: { passed: 2 },
});
await check('also if one of them skips', inHalves({ status: 'skipped', cases: { x: 'skipped' } }), {
  outcome: 'flaky',
  totals: { passed: 1, skipped: 1 },
});
await check('but not if one of them fails itself', inHalves({}, { status: 'failed' }), stillBroken);
await check('nor by a share without cases', broken().owe([]), stillBroken);
await check('nor by disabling the test', broken().run({ attempt: 2, status: 'disabled' }), stillBroken);
await check(
  'a pass mends it also where its cases could not be observed',
  broken().run({ attempt: 2, whyUnobserved: 'no port' }),
  { outcome: 'flaky' },
);
await check(
  'a void failure does not undo the mend',
  inHalves().run({ attempt: 3, status: 'failed' }).retire(),
  { outcome: 'flaky', totals: { passed: 2 } },
);
