import fc from 'fast-check';
import t from 'tap';
import { listAssignments, planShards, slowestSeconds, getShardWork } from '../../dist/plan/shards.js';
import { planForDuration } from '../../dist/plan/sizing.js';
import { assignTestIds, isFixture, testKey, splitSlice } from '../../dist/model/tests.js';
import { Relations } from '../../dist/plan/relations.js';
import { formUnits } from '../../dist/plan/units.js';
import { anyName, listed, seeded } from '../support/model.js';

function plan(entries, size, seconds = () => 1, planner = planShards) {
  const tests = assignTestIds('c', entries);
  const dealt = formUnits(tests, new Relations(tests), true);
  return { tests, ...planner({ dealt, sliced: [] }, size, seconds) };
}

const testsIn = (result) =>
  result.shards.map(({ index }) => listAssignments(getShardWork(result, index)).map(({ test }) => test));
const namesIn = (result) => testsIn(result).map((tests) => tests.map(({ name }) => name));

const suites = fc
  .array(
    fc.record({
      name: anyName,
      depends: fc.array(fc.nat(), { maxLength: 1 }),
      role: fc.constantFrom(
        'plain',
        'plain',
        'plain',
        'fixturesRequired',
        'fixturesRequired',
        'fixturesSetup',
        'fixturesCleanup',
      ),
      fixture: fc.constantFrom('f', 'g'),
      disabled: fc.constantFrom(false, false, false, true),
    }),
    { maxLength: 25, size: 'max' },
  )
  .map((drafts) =>
    drafts.map(({ name, depends, role, fixture, disabled }, position) =>
      listed(name, {
        command: ['run', String(position)],
        depends: depends.map((other) => drafts[other % drafts.length].name),
        disabled,
        ...(role !== 'plain' && { [role]: [fixture] }),
      }),
    ),
  );
const totals = fc.integer({ min: 1, max: 9 });
const byLength = ({ name }) => name.length ** 2;

t.test('every test is in exactly one shard, and only fixtures repeat', async (t) => {
  const property = fc.property(suites, totals, (entries, total) => {
    const result = plan(entries, total, byLength);
    const shards = testsIn(result);
    const homes = (test) => shards.filter((members) => members.includes(test));
    return result.tests.every((test) => {
      const companions = [
        ...result.tests.filter(
          (other) => !isFixture(test) && !isFixture(other) && test.depends.includes(other.name),
        ),
        ...result.tests.filter(
          (other) =>
            !test.disabled &&
            [...other.fixturesSetup, ...other.fixturesCleanup].some((f) => test.fixturesRequired.includes(f)),
        ),
      ];
      const placed = isFixture(test) ? homes(test).length >= 1 : homes(test).length === 1;
      return placed && homes(test).every((members) => companions.every((other) => members.includes(other)));
    });
  });
  t.doesNotThrow(() => fc.assert(property, seeded()));
});

t.test('the order of the listing changes nothing', async (t) => {
  const shuffled = suites.chain((entries) =>
    fc.tuple(fc.constant(entries), fc.shuffledSubarray(entries, { minLength: entries.length })),
  );
  const property = fc.property(shuffled, totals, ([entries, reordered], total) => {
    const [a, b] = [entries, reordered].map((order) => plan(order, total, byLength));
    const commands = (result) =>
      JSON.stringify(
        result.shards.map(({ index }) =>
          listAssignments(getShardWork(result, index)).map(({ test }) => [testKey(test), test.command]),
        ),
      );
    return a.fingerprint === b.fingerprint && commands(a) === commands(b);
  });
  t.doesNotThrow(() => fc.assert(property, seeded(100)));
});

t.test('slices hold every case once, however each shard divides its own', async (t) => {
  const property = fc.property(
    fc.array(fc.integer({ min: 1, max: 8 }), { minLength: 1, maxLength: 8 }),
    fc.nat(5000),
    (lanes, number) => {
      const slices = lanes.flatMap((ways, index) => splitSlice({ index, total: lanes.length }, ways));
      return slices.filter(({ index, total }) => number % total === index).length === 1;
    },
  );
  t.doesNotThrow(() => fc.assert(property, seeded()));
});

const timed = (durations) => durations.map((seconds, position) => listed(`t${position}`, { seconds }));
const ownSeconds = ({ seconds }) => seconds;

t.test('without timings, shards differ by at most one test', async (t) => {
  t.same(
    namesIn(plan(timed(Array(10).fill(0)), 4)).map((names) => names.length),
    [3, 3, 2, 2],
  );
});

t.test('it finds the split that longest-first misses', async (t) => {
  t.equal(slowestSeconds(plan(timed([300, 300, 200, 200, 200]), 2, ownSeconds)), 600);
});

t.test('the slowest shard is within 1% of the best of all splits, fixtures counted', async (t) => {
  const drafts = fc.array(
    fc.tuple(fc.integer({ min: 1, max: 500 }), fc.constantFrom([], [], ['f'], ['g'], ['f', 'g'])),
    { minLength: 1, maxLength: 8, size: 'max' },
  );
  const property = fc.property(drafts, fc.integer({ min: 2, max: 4 }), (tests, total) => {
    const cost = { f: 40, g: 300 };
    const used = [...new Set(tests.flatMap(([, needs]) => needs))];
    const entries = [
      ...tests.map(([seconds, fixturesRequired], position) =>
        listed(`t${position}`, { seconds, fixturesRequired }),
      ),
      ...used.map((name) => listed(name, { seconds: cost[name], fixturesSetup: [name] })),
    ];
    let best = Infinity;
    for (let code = 0; code < total ** tests.length; code++) {
      const loads = Array.from({ length: total }, (_, shard) => {
        const own = tests.filter((_, position) => Math.floor(code / total ** position) % total === shard);
        const fixtures = used.filter((name) => own.some(([, needs]) => needs.includes(name)));
        return (
          own.reduce((sum, [seconds]) => sum + seconds, 0) +
          fixtures.reduce((sum, name) => sum + cost[name], 0)
        );
      });
      best = Math.min(best, Math.max(...loads));
    }
    const result = plan(entries, total, ownSeconds);
    return (
      result.lowerBoundSeconds <= best &&
      slowestSeconds(result) >= best &&
      slowestSeconds(result) <= best * 1.01
    );
  });
  t.doesNotThrow(() => fc.assert(property, seeded(60)));
});

/** A set-up and `count` tests that require it. */
const fixtureGroup = (name, setUp, count, seconds, fixturesRequired = []) => [
  listed(name, { seconds: setUp, fixturesSetup: [name], fixturesRequired }),
  ...Array.from({ length: count }, (_, n) => listed(`${name}.${n}`, { seconds, fixturesRequired: [name] })),
];

t.test('the many users of a costly fixture are gathered', async (t) => {
  const entries = ['f', 'g'].flatMap((fixture) => fixtureGroup(fixture, 100, 50, 1));
  t.equal(slowestSeconds(plan(entries, 2, ownSeconds)), 150);
});

t.test('whole fixture groups are combined in the best way', async (t) => {
  const entries = [80, 40, 20, 60, 50, 30].flatMap((count, n) => fixtureGroup(`f${n}`, 100, count, 5));
  t.equal(slowestSeconds(plan(entries, 2, ownSeconds)), 1000);
});

t.test('fixtures that require one fixture are gathered', async (t) => {
  const entries = Object.entries({ d0: [40, 30, 10], d1: [35, 25, 20] }).flatMap(([outer, counts]) => [
    ...fixtureGroup(outer, 100, 0, 0),
    ...counts.flatMap((count, n) => fixtureGroup(`${outer}m${n}`, 110, count, 2, [outer])),
  ]);
  t.equal(slowestSeconds(plan(entries, 2, ownSeconds)), 590);
});

t.test('the group that is divided is the one with the cheap set-up', async (t) => {
  const groups = [
    fixtureGroup('e', 10, 200, 2),
    fixtureGroup('f', 200, 100, 2),
    fixtureGroup('g', 200, 90, 2),
  ];
  t.equal(slowestSeconds(plan(groups.flat(), 2, ownSeconds)), 600);
});

t.test('with many users of fixtures, every test is dealt once and the estimates add up', async (t) => {
  const group = fc.tuple(fc.nat(200), fc.nat(25), fc.nat(60), fc.subarray(['f0', 'f1']));
  const groups = fc.array(group, { minLength: 2, maxLength: 7 });
  const property = fc.property(groups, fc.array(fc.nat(300)), totals, (drafts, free, total) => {
    const entries = [
      ...drafts.flatMap(([setUp, count, seconds, outer], n) =>
        fixtureGroup(`f${n}`, setUp + 1, count + 1, seconds + 1, n < 2 ? [] : outer),
      ),
      ...timed(free.map((seconds) => seconds + 1)),
    ];
    const [result, again] = [entries, entries.toReversed()].map((order) => plan(order, total, ownSeconds));
    const shards = testsIn(result);
    const dealt = result.shards.flatMap((shard) => shard.dealt.flatMap(({ tests }) => tests));
    return (
      result.fingerprint === again.fingerprint &&
      dealt.length === new Set(dealt).size &&
      dealt.length === result.tests.filter((test) => !isFixture(test)).length &&
      shards.every(
        (tests, n) =>
          tests.reduce((sum, { seconds }) => sum + seconds, 0) === result.shards[n].estimatedSeconds,
      )
    );
  });
  t.doesNotThrow(() => fc.assert(property, seeded(12)));
});

t.test('the test that more shards would not shorten is named, on one shard too', async (t) => {
  const forMinute = (entries) => {
    const { shards, limitedBy } = plan(entries, 60, ownSeconds, planForDuration);
    return [shards.length, limitedBy?.name];
  };
  t.same(forMinute(timed([1000, 1, 1])), [1, 't0']);
  t.same(forMinute(timed([1000])), [1, 't0']);
  t.same(forMinute(fixtureGroup('f', 1000, 2, 1)), [1, 'f']);
  t.same(forMinute(timed([20, 20, 10])), [1, undefined]);
  t.equal(plan(timed([1000, 20]), 1, ownSeconds).limitedBy, undefined);
});

t.test('a short test is not named beside a long sliced one', async (t) => {
  const [sliced, dealt] = assignTestIds('c', timed([400, 1])).map((test) => ({
    tests: [test],
    fixtures: [],
  }));
  for (const total of [1, 4])
    t.equal(planShards({ sliced: [sliced], dealt: [dealt] }, total, ownSeconds).limitedBy, undefined);
});

t.test('a set-up that DEPENDS on a test keeps its users with that test', async (t) => {
  const entries = [
    listed('build'),
    listed('setup', { fixturesSetup: ['f'], depends: ['build'] }),
    ...['a', 'b'].map((name) => listed(name, { fixturesRequired: ['f'], depends: ['setup'] })),
    listed('other'),
  ];
  t.same(namesIn(plan(entries, 3)), [['a', 'b', 'build', 'setup'], ['other'], []]);
});

t.test('a sliced test counts for its share in every shard', async (t) => {
  const [sliced, dealt] = assignTestIds('c', timed([400, 30])).map((test) => ({
    tests: [test],
    fixtures: [],
  }));
  const workload = { sliced: [sliced], dealt: [dealt] };
  t.same(
    planShards(workload, 4, ownSeconds).shards.map(({ estimatedSeconds }) => estimatedSeconds),
    [130, 100, 100, 100],
  );
  t.equal(planForDuration(workload, 80, ownSeconds).shards.length, 8);
});
