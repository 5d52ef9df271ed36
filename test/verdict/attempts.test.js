import t from 'tap';
import { judgeAttempts } from '../../dist/verdict/attempts.js';

const KINDS = {
  pass: { status: 'passed' },
  fail: { status: 'failed' },
  crash: { status: 'crashed' },
  skip: { status: 'skipped' },
  cut: { status: 'interrupted' },
  'failed-case': { status: 'failed', cases: { ran: 2, skipped: 0 } },
  'all-cases-skipped': { status: 'passed', cases: { ran: 2, skipped: 2 } },
  'no-case': { status: 'passed', cases: { ran: 0, skipped: 0 } },
  'other-slice-case': { status: 'failed', cases: { ran: 2, skipped: 0 }, otherSlice: true },
  'other-slice-fail': { status: 'failed', otherSlice: true },
};

/** The attempts before a `|` belong to a superseded run of the shard. */
function attemptsOf(text) {
  const words = text.split(' ');
  const bar = words.indexOf('|');
  return words.flatMap((word, at) => (at === bar ? [] : { ...KINDS[word], superseded: at < bar }));
}

// The attempts, the outcome, which attempt decides (from 1), and the history.
const TABLE = [
  ['pass', 'passed', 1],
  ['fail', 'failed', 1],
  ['skip', 'skipped', 1],
  ['cut', 'interrupted', 1],
  ['fail pass', 'flaky', 2, 'failed on 1 of 2 attempts'],
  ['fail crash', 'crashed', 2, 'failed on both attempts'],
  ['fail fail fail', 'failed', 3, 'failed on all 3 attempts'],
  ['pass fail', 'failed', 2, 'failed on 1 of 2 attempts'],
  ['fail skip', 'failed', 1],
  ['fail cut', 'failed', 1],
  ['pass cut', 'passed', 1],
  ['cut pass', 'passed', 2],
  ['skip cut', 'skipped', 1],
  ['failed-case all-cases-skipped', 'failed', 1],
  ['failed-case no-case', 'failed', 1],
  ['failed-case pass', 'flaky', 2, 'failed on 1 of 2 attempts'],
  ['failed-case | all-cases-skipped', 'failed', 1],
  ['fail no-case', 'flaky', 2, 'failed on 1 of 2 attempts'],
  ['fail | pass', 'flaky', 2, 'failed on 1 of 2 attempts'],
  ['fail | skip', 'failed', 1],
  ['fail pass | skip', 'skipped', 3],
  ['pass | skip', 'skipped', 2],
  ['pass | cut', 'interrupted', 2],
  ['fail | cut', 'interrupted', 2],
  ['other-slice-fail | skip', 'skipped', 2],
  ['other-slice-case | no-case', 'passed', 2],
  ['other-slice-fail | pass', 'flaky', 2, 'failed on 1 of 2 attempts'],
];

for (const [text, outcome, position, history] of TABLE) {
  const attempts = attemptsOf(text);
  const decision = judgeAttempts(attempts);
  t.strictSame(
    [decision.outcome, attempts.indexOf(decision.deciding) + 1, decision.history],
    [outcome, position, history],
    `${text}: ${outcome}`,
  );
}

t.equal(judgeAttempts(attemptsOf('pass |')), undefined, 'a superseded pass is no result');
