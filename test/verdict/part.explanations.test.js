// What the report says of a test and of its worst case, where the outcome alone would mislead.
import t from 'tap';
import { crashed, divided, failed, half, rest, retry } from '../support/histories.js';
import { judge } from '../support/judge.js';
import { record } from '../support/records.js';

function check(title, records, { says, ofCase }, options) {
  const { worst, caseResults } = judge(t, records, options).test;
  t.strictSame({ says: worst.explanation, ofCase: caseResults[0]?.explanation }, { says, ofCase }, title);
}

const broke = { status: 'failed', cause: 'it broke' };
check('a pass needs no words', record().run(), {});
check('a failed case', failed(), { says: '1 GoogleTest case failed', ofCase: 'failed' });
check(
  'one that ctest accepted',
  record().run({ cases: { b: 'failed' }, overruled: true, cause: 'ctest accepted it' }),
  { says: 'ctest accepted it', ofCase: 'failed' },
);
check('a failed retry is counted', failed().run(retry('failed')), {
  says: '1 GoogleTest case failed',
  ofCase: 'failed on both attempts',
});
check('also after a crash', crashed().run(rest).run(retry('crashed')), {
  says: '1 GoogleTest case crashed',
  ofCase: 'crashed; failed on both attempts',
});
check(
  'and of a process',
  record()
    .run(broke)
    .run({ attempt: 2, ...broke }),
  { says: 'it broke; failed on both attempts' },
);
check(
  'a stopped attempt is not counted',
  record()
    .run({ status: 'interrupted' })
    .run({ attempt: 2, ...broke }),
  { says: 'it broke' },
);
check(
  'nor a void one',
  record()
    .run(broke)
    .retire()
    .run({ attempt: 2, ...broke }),
  { says: 'it broke' },
);

const flaky = {
  says: 'flaky: 1 GoogleTest case failed and then passed',
  ofCase: 'flaky: it failed on 1 of 2 attempts',
};
check(
  'a case that passed behind others again did not pass alone',
  failed().run({ attempt: 2, cases: { a: 'passed', b: 'passed' } }),
  flaky,
);
check(
  'nor is that news if it had failed alone',
  record()
    .run({ cases: { b: 'failed' } })
    .run(retry('passed')),
  flaky,
);

const noResult = (why) => ({ says: `no result for 1 GoogleTest case: ${why}`, ofCase: why });
check('a void case', failed().retire(), noResult('it failed only on a GPU that was then retired'));
check(
  'a skip for a fault',
  record().run({ cases: { a: 'passed', b: 'fault' } }),
  noResult('it was skipped, but for a fault: a GPU memory fault'),
);
check('a void portion did run', divided().run(half(1, broke)).retire(), {
  says: 'it ran only on a GPU that was then retired',
});
check('a portion that never ran', divided(), { says: '1 case never ran' });
check('an unknown number that never ran', record().run({ cases: { a: 'passed' }, unreached: {} }), {
  says: 'some cases never ran',
});

const UNCLEAN = 'passed in a process that did not end cleanly, without confirmation';
const retried = crashed()
  .run(rest)
  .run(retry('passed', { recordsPasses: true }));
t.match(judge(t, retried).test.worst.explanation, `1 case ${UNCLEAN}`, 'provisional passes are counted');
t.match(
  judge(t, retried, { caseFiles: false }).test.worst.explanation,
  `some cases ${UNCLEAN}`,
  'if their names are known',
);
