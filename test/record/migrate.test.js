// Records of earlier versions are judged by today's rules, as far as they allow.
import t from 'tap';
import {
  crashed,
  failed,
  halves,
  mended,
  rest,
  retry,
  stillFailed,
  unconfirmed,
} from '../support/histories.js';
import { checker } from '../support/judge.js';
import { portion, record } from '../support/records.js';

const check = checker(t);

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
  await check('its crash stays a crash', sharing({ status: 'crashed' }), {
    outcome: 'crashed',
    totals: { passed: 2, skipped: 1 },
    left: 'whole',
  });
  await check(
    'if it left cases of its own, the share is not its rest',
    sharing({ unreached: { count: 3 } }),
    { outcome: 'missing', totals: { passed: 1, missing: 3 }, left: 'resume bcd' },
  );
  await check('and if it was stopped, the share is not its rest', sharing({ status: 'interrupted' }), {
    outcome: 'interrupted',
    totals: { passed: 1 },
    left: 'resume bcd',
  });
}
const hiding = (fields) => old().run({ cases: { a: 'passed', b: 'failed' }, status: 'passed', ...fields });
const notMended = { ...mended, outcome: 'failed', left: 'whole' };
await check('a failed case behind a pass pattern fails', hiding(), stillFailed);
await check('and a retry mends it', hiding().run(retry('passed')), mended);
await check(
  "but not a sanitizer's report beside it",
  hiding({ suspicion: 'a sanitizer reported an error' }).run(retry('passed')),
  notMended,
);
await check('nor an exit code that a pattern hid', hiding({ exitCode: 3 }).run(retry('passed')), notMended);
await check('a hidden exit code alone is suspicious', old().run({ exitCode: 3 }), { outcome: 'suspicious' });
await check('a recorded pass is no failure', old().run({ cases: { a: 'passed' }, recordsPasses: true }), {
  outcome: 'passed',
  totals: { passed: 1 },
});
await check(
  'any other suspicion is a failure of the process',
  old().run({ suspicion: 'a tear-down failed' }),
  { outcome: 'failed', left: 'whole' },
);

const exiting = (built, exitCode) => (built.add('test-exited', { ...built.last, exitCode }), built);
const provisional = { ...mended, outcome: 'missing', left: 'confirm a' };
await check(
  "the framework's exit code leaves the passes beside a failure",
  exiting(failed(old()), 1).run(retry('passed')),
  mended,
);
await check('another makes them provisional', exiting(failed(old()), 23).run(retry('passed')), provisional);
await check(
  'and does not put the failure of a process on its cases',
  exiting(old().run({ status: 'failed' }), 23),
  { outcome: 'failed', left: 'whole' },
);
await check(
  'an exit in a case makes them provisional too',
  old()
    .run({ cases: { a: 'passed', b: 'failed' }, cause: 'it exited, in the case b' })
    .run(retry('passed')),
  provisional,
);

const known = () => record({ version: 2, knownFailures: [{ test: 't', reason: 'bug', source: 'k:1' }] });
const allowed = { policy: { allowSkipped: true } };
const expected = { outcome: 'expected-failure' };
await check(
  'a framework that died without its counts left cases',
  known().run({ status: 'crashed', framework: 'GoogleTest' }),
  { outcome: 'missing', left: 'whole' },
  allowed,
);
await check('one that gave them did not', known().run({ status: 'crashed', cases: { a: 'passed' } }), {
  ...expected,
  totals: { passed: 1 },
});
await check('nor did a test of no framework', known().run({ status: 'crashed' }), expected, allowed);
await check('nor one that passed', old().run({ framework: 'GoogleTest' }), { outcome: 'passed' });

const dividedOld = (portions) =>
  portions.reduce(
    (built, own) => built.run({ portion: own, cases: { [own.names[0]]: 'passed' } }),
    old().owe(halves),
  );
await check('its division is owed whole', dividedOld([halves[0]]), {
  outcome: 'missing',
  totals: { passed: 1, missing: 1 },
  left: 'balance y',
});
await check('and passes with all its portions', dividedOld(halves), {
  outcome: 'passed',
  totals: { passed: 2 },
});
{
  const lanes = [0, 1].map((index) => ({ reason: 'balance', slice: { index, total: 2 } }));
  await check(
    "a lane's slice is rerun as it was",
    old()
      .owe(lanes)
      .run({ portion: lanes[0], cases: { a: 'passed' } }),
    { outcome: 'missing', totals: { passed: 1 }, left: 'balance 1/2' },
  );
  const tail = { ...lanes[1], reason: 'resume' };
  await check(
    'any other slice left cases out, and so the test runs whole',
    known().run({ cases: { b: 'crashed' }, rest: [tail] }),
    { outcome: 'missing', cases: { b: 'expected-failure' }, totals: { failed: 1 }, left: 'whole' },
  );
  await check(
    "nor does it stand for a lane's slice",
    old()
      .owe(lanes)
      .run({ portion: lanes[0], cases: { a: 'passed' } })
      .run({ portion: tail, cases: { b: 'passed' } }),
    { outcome: 'missing', totals: { passed: 1 }, left: 'balance 1/2' },
  );
  const hooked = old().run().abandon("the payload's CTEST_CUSTOM_POST_TEST failed");
  await check('no rerun makes up for its failed hook', [hooked, hooked.rerun().run()], {
    outcome: 'passed',
    exitCode: 4,
  });
}
{
  const first = old().run({ status: 'failed' });
  await check(
    'a rerun that names no runs answers all',
    [first, first.rerun({ version: 2, planned: { rerunOfRuns: undefined } }).run()],
    { outcome: 'flaky' },
  );
  const split = (lanes) =>
    record({ version: 1, sliced: true, planned: { lanes, split: [{ component: 'blas', name: 't' }] } });
  const onLanes = (...statuses) =>
    statuses.reduce(
      (built, status, index) => Object.assign(built, { slice: { index, total: 2 } }).run({ status }),
      split(2),
    );
  await check('a test that was split among lanes owes each slice', onLanes('passed'), {
    outcome: 'missing',
    left: 'whole',
  });
  await check('and passes with all', onLanes('passed', 'passed'), { outcome: 'passed' });
}
