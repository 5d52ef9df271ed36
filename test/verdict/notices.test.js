// What the verdict says about rounds and cases, beyond their outcomes.
import t from 'tap';
import { judge as judgeIn } from '../support/judge.js';
import { portion, record } from '../support/records.js';

const judge = (records, options) => judgeIn(t, records, options);

t.test('a case that fails only behind others says so', async (t) => {
  t.match(
    judge(
      record()
        .run({ cases: { a: 'passed', b: 'failed' } })
        .run({ attempt: 2, portion: portion('b', 'retry'), cases: { b: 'passed' } }),
    ).test.caseResults,
    [{ ranAfterOthers: true, explanation: /passed alone after failing behind other cases/ }],
  );
});

t.test('under --repeat any failure fails, with its rate, and every round is owed', async (t) => {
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
  const short = (settings) => record({ settings }).run({ round: 1, status: 'interrupted' }).run({ round: 2 });
  t.match(judge(short({ repeat: 3 })), { exitCode: 4, problems: [/only 1 of 3 rounds ran/] });
  const first = short({ repeat: 3 });
  t.equal(
    judge([first, first.rerun().run({ round: 1 })]).exitCode,
    4,
    'a short rerun does not make up for them',
  );
  t.equal(judge([first, first.rerun().run({ round: 1 }).run({ round: 2 })]).exitCode, 0, 'the rounds add up');
  const failed = record({ settings: { repeat: 2 } })
    .run({ round: 1, status: 'failed' })
    .run({ round: 2 });
  t.equal(judge([failed, failed.rerun().run()]).exitCode, 1, 'no rerun mends a round');
  t.equal(
    judge([failed, record({ settings: { repeat: 1 } }).run({ round: 1 })]).outcome,
    'flaky',
    'only the whole shard',
  );
  const until = record({ tests: ['t', 'u'], settings: { repeat: 9, untilFailure: true } });
  t.equal(judge(until.run({ round: 1 }).run({ name: 'u', round: 1, status: 'failed' })).outcome, 'passed');
});

t.test('what could not be observed or was left out is a notice', async (t) => {
  t.match(judge(record().run({ whyUnobserved: 'no stream' })).notices, [
    /cases of t could not be observed: no stream/,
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
  t.match(judge(record().run({ status: 'skipped', exitCode: 3 })), {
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
