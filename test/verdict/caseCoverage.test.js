// The shards' and lanes' shares of a test add up to all of its cases, each once.
import t from 'tap';
import { NameSample } from '../../dist/plan/caseNames.js';
import { many, rest } from '../support/histories.js';
import { judge } from '../support/judge.js';
import { portion, record } from '../support/records.js';

const shard = (index, fields) => record({ sliced: true, shard: { index, total: 2 }, ...fields });
const slices = (...runs) => runs.map((run, at) => shard(at + 1).run(run));
const passes = (letter, amount, fields) => ({ cases: many(letter, 'passed', amount), ...fields });

/** `problem` is the only one, and makes a run without a failure unproven. */
function check(title, records, { problem, exitCode = problem ? 4 : 0, ...options } = {}) {
  const got = judge(t, records, options);
  t.match(
    { exitCode: got.exitCode, amount: got.problems.length, problem: got.problems[0] },
    { exitCode, amount: problem ? 1 : 0, problem },
    title,
  );
}

// By position.
const misfit = { problem: /^the shards saw different cases of t: .* not slices of one list/ };
check('equal slices fit', slices(passes('a', 3), passes('b', 3)));
check('so does a second that is one shorter', slices(passes('a', 3), passes('b', 2)));
check('but not one that is longer', slices(passes('a', 2), passes('b', 3)), misfit);
check('nor an empty one beside two cases', slices(passes('a', 2), { cases: {} }), misfit);
check('nor an empty first one', slices({ cases: {} }, passes('b', 1)), misfit);
check(
  'skipped cases have their places too',
  slices(passes('a', 4), { cases: many('b', 'skipped', 2), status: 'skipped' }),
  misfit,
);
check(
  'a slice that skipped before its first case has no size',
  slices(passes('a', 4, { skips: [{ reason: 'x', count: 0 }] }), {
    cases: {},
    status: 'skipped',
    skips: [{ reason: 'x', count: 0 }],
  }),
);
check('nor have several programs', slices(passes('a', 4), passes('a', 1, { severalRuns: true })));
check(
  'nor cases that were not observed',
  slices(passes('a', 4), passes('b', 1, { caseFile: undefined, whyUnobserved: 'no port' })),
);
check('a red slice is not compared', slices(passes('a', 4), { cases: { b: 'failed' } }), { exitCode: 1 });
{
  const crashing = (first) =>
    shard(2, { knownFailures: [{ test: 't', reason: 'bug', source: 'k:1' }] })
      .run({ cases: { [first]: 'crashed' }, rest: [portion('cd')] })
      .run(rest);
  check('a resumed slice counts with its rest', [shard(1).run(passes('a', 3)), crashing('b')]);
  check('also where that is too many', [shard(1).run(passes('a', 2)), crashing('b')], misfit);
  check('or repeats a case of another slice', [shard(1).run(passes('a', 3)), crashing('a0')], {
    problem: /1 case ran in more than one slice/,
  });
  const lanes = [0, 1].map((index) => ({ reason: 'balance', slice: { index, total: 2 } }));
  check(
    'the slices of lanes have to fit too',
    record()
      .owe(lanes)
      .run(passes('a', 3, { portion: lanes[0] }))
      .run(passes('b', 1, { portion: lanes[1] })),
    { problem: /^the lanes saw different cases of t/ },
  );
}
check(
  'shards that selected other cases prove nothing together',
  [shard(1).run(passes('a', 1)), shard(2, { caseFilter: 'GTEST_FILTER=b*' }).run(passes('b', 1))],
  { problem: /did not select the same GoogleTest cases/ },
);

// Without the case files, a sample of each slice's names is left to compare.
{
  const sampled = (names) => {
    const sample = new NameSample();
    for (const name of names) sample.add(name);
    return { cases: Object.fromEntries(names.map((name) => [name, 'passed'])), nameSample: sample.hashes };
  };
  const [a, b] = ['a', 'b'].map((letter) => Object.keys(many(letter, 'passed', 200)));
  const lost = { caseFiles: false };
  const twice = (amount) => ({ problem: new RegExp(`: ${amount} cases ran in more than one slice`) });
  check('slices with other names fit', slices(sampled(a), sampled(b)), lost);
  check('the same names in any order do not', slices(sampled(a), sampled(a.toReversed())), {
    ...lost,
    ...twice(32),
  });
  const overlapping = slices(sampled(a), sampled([...a.slice(100), ...b.slice(100)]));
  check('nor does half of them', overlapping, { ...lost, ...twice('\\d+') });
  check('beside the case files, the sample counts no name again', overlapping, twice(100));
}

t.test('a shard that ignored its slice ran the cases of the others too, and they count once', async (t) => {
  const whole = { cases: { a: 'failed', b: 'failed', c: 'passed' }, ignoredSlice: true };
  const { test, totals } = judge(t, slices({ cases: { a: 'failed', c: 'passed' } }, whole));
  t.same(
    { names: test.caseResults.map(({ name }) => name), totals },
    { names: ['a', 'b'], totals: { passed: 1, failed: 2 } },
  );
});
check('and it is no misfit', slices(passes('a', 1), passes('a', 3, { ignoredSlice: true })));

t.test('the failed cases of all slices are listed', async (t) => {
  t.same(judge(t, slices({ cases: { a: 'failed' } }, { cases: { b: 'crashed' } })).cases, {
    b: 'crashed',
    a: 'failed',
  });
});

// By name. The digests of the shares add up to that of the listing.
const ID = { component: 'blas', name: 't' };
const LISTED = { count: 4, digest: 30 };

function place(built, { listed, digest, cases }) {
  const own = digest && { count: Object.keys(cases).length, digest, namesFile: 'share.jsonl' };
  built.add('cases-placed', { ...ID, slice: built.slice, listed, own });
  return built.run({ cases });
}
const first = place(shard(1, { planned: { placed: [ID] } }), {
  listed: LISTED,
  digest: 10,
  ...passes('a', 1),
});
const second = (fields) =>
  place(shard(2, { planned: { placed: [ID] } }), {
    listed: LISTED,
    digest: 20,
    ...passes('b', 3),
    ...fields,
  });
check('shares of any size add up', [first, second()]);
check('but not with other names', [first, second({ digest: 21 })], {
  problem: /shares do not add up to its 4 cases/,
});
check('listings of other lengths differ', [first, second({ listed: { count: 5, digest: 31 } })], {
  problem: /shard 1 listed 4 cases.* shard 2 listed 5 cases\./,
});
check('and so do those of other names', [first, second({ listed: { count: 4, digest: 31 } })], {
  problem: /listed 4 cases, with other names/,
});
check('a shard that could not list runs them all', [first, second({ listed: undefined, digest: undefined })]);
check('so may a rerun, whose share then holds more', [
  first,
  place(first.rerun({ sliced: true, shard: { index: 2, total: 2 } }), { digest: 30, ...passes('b', 4) }),
]);
