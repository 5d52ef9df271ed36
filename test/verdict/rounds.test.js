// With --repeat and --until-failure any failure fails, each has its rate, and every round is owed.
import t from 'tap';
import { half, halves } from '../support/histories.js';
import { judge } from '../support/judge.js';
import { record } from '../support/records.js';

const repeated = (runs, fields) =>
  runs.reduce(
    (built, run, at) => built.run({ round: at + 1, ...run }),
    record({ settings: { repeat: runs.length }, ...fields }),
  );
const owing = (repeat, runs) => repeated(runs, { settings: { repeat } });
const b = (status) => ({ cases: { a: 'passed', b: status } });

/** `says` is the explanation of the test, and `ofCase` that of its worst case. */
function check(title, records, { outcome, roundsLeft = 0, says, ofCase }, options) {
  const { worst, caseResults } = judge(t, records, options).test;
  t.strictSame(
    {
      outcome: worst.outcome,
      roundsLeft: worst.roundsLeft,
      says: worst.explanation,
      ofCase: caseResults[0]?.explanation,
    },
    { outcome, roundsLeft, says, ofCase },
    title,
  );
}

// The rounds that are owed.
const short = { outcome: 'missing', roundsLeft: 2, says: 'only 1 of 3 rounds ran' };
check('all rounds pass', repeated([{}, {}]), { outcome: 'passed' });
check('one of three', owing(3, [{}]), short);
check('none of three', owing(3, []), { outcome: 'missing', roundsLeft: 3, says: 'it never started' });
check(
  'a test that lanes divide owes them too',
  owing(3, [])
    .owe(halves)
    .run(half(0, { round: 1 }))
    .run(half(1, { round: 1 })),
  short,
);
check('a failure wins over missing rounds', owing(3, [{ status: 'failed' }]), {
  outcome: 'failed',
  roundsLeft: 2,
  says: 'failed 1 of 1',
});
check(
  '--until-failure owes all until it finds one',
  repeated([{}], { settings: { repeat: 3, untilFailure: true } }),
  short,
);
check(
  "without it, another test's failure excuses no round",
  repeated([{}], { tests: ['t', 'u'], settings: { repeat: 3 } }).run({
    name: 'u',
    round: 1,
    status: 'failed',
  }),
  short,
);
t.equal(judge(t, owing(3, []).owe([])).outcome, 'passed', 'a share without cases owes none');
t.equal(
  judge(t, repeated([b('failed'), b('passed')])).test.worst.history,
  undefined,
  'no rerun builds on a round',
);

// The rates.
const failedCase = (rate, ofCase = rate) => ({
  outcome: 'failed',
  says: `1 GoogleTest case failed; ${rate}`,
  ofCase,
});
check('a skipped round is not in the rate', repeated([{ status: 'failed' }, { status: 'skipped' }, {}]), {
  outcome: 'failed',
  says: 'failed 1 of 2',
});
check(
  'nor a round that skipped the case',
  repeated([b('failed'), b('skipped'), b('passed')]),
  failedCase('failed 1 of 3', 'failed 1 of 2'),
);
check(
  'without case files, a complete round ran every case',
  repeated([b('failed'), b('passed')]),
  failedCase('failed 1 of 2'),
  { caseFiles: false },
);
check('a crash keeps its name', repeated([b('crashed'), b('passed')]), {
  outcome: 'crashed',
  says: '1 GoogleTest case crashed; failed 1 of 2',
  ofCase: 'crashed; failed 1 of 2',
});
t.match(
  judge(
    t,
    repeated([b('failed'), b('passed')], { knownFailures: [{ case: 'b', reason: 'bug', source: 'k:1' }] }),
  ).test,
  { outcome: 'expected-failure', rate: { failed: 1, runs: 2 } },
  'a known failure has its rate',
);
t.match(
  judge(t, repeated([b('rerun-by-plugin'), b('failed')])).test.caseResults[0].rate,
  { failed: 1, runs: 2 },
  'a flaky round is a pass',
);
t.strictSame(
  judge(
    t,
    repeated([
      { cases: { a: 'crashed' }, unreached: { count: 2 } },
      { cases: { a: 'passed', b: 'passed', c: 'skipped' } },
    ]),
  ).test.cases,
  { ran: 3, passed: 1, skipped: 1, failed: 1, missing: 0 },
  'the cases that one round did not reach count by the round that did',
);
