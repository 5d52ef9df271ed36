// Dividing the cases of one test: by name, among shards and among lanes.
import fc from 'fast-check';
import t from 'tap';
import { assignTestIds } from '../../dist/model/tests.js';
import { NameSet, addDigests } from '../../dist/plan/caseNames.js';
import { divideCases } from '../../dist/plan/divideCases.js';
import { chooseLaneDivision } from '../../dist/plan/laneDivision.js';
import { planShards, slowestSeconds } from '../../dist/plan/shards.js';
import { planForDuration } from '../../dist/plan/sizing.js';
import { estimator, parseTimings } from '../../dist/plan/timings.js';
import { anyName, listed, seeded } from '../support/model.js';

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const even = Array(480).fill(64 / 480);
const periodic = Array.from({ length: 480 }, (_, n) => (n % 8 === 0 ? 12 : 1) * (64 / 1140));
const BY_BOTH = { takesSlices: true, takesNames: true };
const BY_POSITION = { takesSlices: true, takesNames: false };
const BY_NAME = { takesSlices: false, takesNames: true };

/** The estimate for tests that are each given as `[startupSeconds, durations]`. Case n is named cn. */
function estimateOf(tests) {
  const each = (convert) => ({
    c: Object.fromEntries(Object.entries(tests).map(([name, times]) => [name, convert(...times)])),
  });
  const seconds = each((startup, durations) => startup + sum(durations));
  const cases = each((startupSeconds, durations) => ({
    startupSeconds,
    count: durations.length,
    otherSeconds: 0.1,
    seconds: Object.fromEntries(durations.map((time, n) => [`c${n}`, time])),
  }));
  return estimator(parseTimings(JSON.stringify({ version: 1, seconds, cases }), 'file'));
}

const getAllCases = (...times) => estimateOf({ a: times }).getCaseEstimate({ component: 'c', name: 'a' });

function workloadOf(names, rules) {
  const units = assignTestIds(
    'c',
    names.map((name) => listed(name)),
  ).map((test) => ({ tests: [test], fixtures: [] }));
  const caseRules = new Map(units.map(({ tests }) => [tests[0], rules]));
  return rules.takesSlices
    ? { sliced: units, dealt: [], caseRules }
    : { sliced: [], dealt: units, divisible: units, caseRules };
}

const placedIn = ({ slicedTests }) =>
  [...slicedTests].filter(([, { placed }]) => placed).map(([{ name }]) => name);

t.test(
  'every case is in one list, in listing order, and in the same list whatever that order is',
  async (t) => {
    const property = fc.property(
      fc.array(anyName),
      fc.integer({ min: 1, max: 9 }),
      fc.boolean(),
      (names, ways, grouped) => {
        const setupKey = grouped ? (name) => name.slice(0, 1) : undefined;
        const estimate = { caseSeconds: (name) => (name.length % 3) / 10 };
        const lists = divideCases(names, estimate, ways, setupKey);
        const reversed = divideCases(names.toReversed(), estimate, ways, setupKey);
        const keys = lists.flatMap((list) => [...new Set(list.map(setupKey ?? String))]);
        return (
          lists.length === ways &&
          lists.flat().length === names.length &&
          keys.length === new Set(keys).size &&
          lists.every((list, way) => {
            const text = JSON.stringify(list);
            const inOrder = names.filter((name) => list.includes(name));
            return text === JSON.stringify(inOrder) && text === JSON.stringify(reversed[way].toReversed());
          }) &&
          addDigests(lists.map((list) => new NameSet(list).digest())).digest ===
            new NameSet(names).digest().digest
        );
      },
    );
    t.doesNotThrow(() => fc.assert(property, seeded(14)));
  },
);

t.test('a periodic suite is balanced with timings, and does not fall into step without', async (t) => {
  const names = periodic.map((_, n) => `c${n}`);
  const estimate = getAllCases(1, periodic);
  const slowest = (lists) => Math.max(...lists.map((list) => sum(list.map(estimate.caseSeconds))));
  t.ok(slowest(divideCases(names, estimate, 8)) < 8 * 1.01);
  t.ok(slowest(divideCases(names, undefined, 8)) < 8 * 1.6);
  t.same(
    divideCases(names, undefined, 8).map(({ length }) => length),
    Array(8).fill(60),
  );
});

t.test('lanes list first only where that pays, and start no process that does not', async (t) => {
  const choose = (estimate, program, more) =>
    Object.values(chooseLaneDivision({ estimate, share: undefined, lanes: 8, program, ...more })).join(' ');
  t.equal(choose(undefined, BY_BOTH), 'position 7');
  t.equal(choose(getAllCases(1, periodic), BY_BOTH), 'name 8');
  t.equal(choose(getAllCases(10, even), BY_BOTH), 'position 8');
  t.equal(choose(getAllCases(120, [0.1, 0.1, 0.1]), BY_BOTH), 'position 1');
  t.equal(choose(getAllCases(1, periodic), BY_POSITION), 'position 7', 'a prime, out of step with the grid');
  t.equal(choose(getAllCases(1, even), BY_POSITION), 'position 8');
  t.equal(choose(getAllCases(10, even), BY_BOTH, { otherSeconds: 36_000 }), 'position 1');
  t.equal(choose(getAllCases(10, [1, 1, 1]), BY_NAME), 'position 1');
  t.equal(choose(getAllCases(1, even), BY_BOTH, { share: { kind: 'names', names: ['c1', 'c2'] } }), 'name 2');
});

t.test('shards place cases where that pays, and the placement is part of the fingerprint', async (t) => {
  const plan = (times, rules = BY_BOTH) => planShards(workloadOf(['a'], rules), 4, estimateOf({ a: times }));
  const placed = plan([1, periodic]);
  t.same([placedIn(placed), slowestSeconds(placed).toFixed(1)], [['a'], '18.0']);
  t.same([placedIn(plan([10, even])), slowestSeconds(plan([10, even]))], [[], 26]);
  t.same(placedIn(plan([1, periodic], { ...BY_BOTH, namesThatFit: () => 5 })), [], 'too many starts');
  t.same(placedIn(plan([60, periodic])), []);
  t.same(placedIn(plan([1, periodic], BY_POSITION)), []);

  const untimed = planShards(workloadOf(['a'], BY_BOTH), 4, estimator(undefined));
  t.equal(plan([10, even]).fingerprint, untimed.fingerprint);
  t.not(placed.fingerprint, untimed.fingerprint);
  t.not(placed.fingerprint, plan([1, periodic.toReversed()]).fingerprint);
  t.equal(placed.selectionDigest, untimed.selectionDigest);
});

t.test('the longest case limits the plan, and those of two tests go to different shards', async (t) => {
  const times = [1, [100, ...Array(40).fill(1)]];
  const one = planForDuration(workloadOf(['a'], BY_BOTH), 60, estimateOf({ a: times }));
  t.match(one, {
    shards: { length: 2 },
    limitedBy: { name: 'a' },
    limitingCase: { name: 'c0', seconds: 100 },
  });
  const two = planShards(workloadOf(['a', 'b'], BY_BOTH), 2, estimateOf({ a: times, b: times }));
  t.same(
    two.shards.map(({ estimatedSeconds }) => estimatedSeconds),
    [144, 144],
  );
});

t.test('a target duration counts the start-up of every shard', async (t) => {
  const plan = planForDuration(workloadOf(['a'], BY_BOTH), 18.5, estimateOf({ a: [10, even] }));
  t.same([plan.shards.length, plan.limitedBy], [8, undefined]);
});

t.test('a test that takes only names is divided only where that shortens the wait', async (t) => {
  const long = [2, Array(100).fill(10)];
  const short = [2, Array(10).fill(10)];
  const plan = (tests, total) =>
    placedIn(planShards(workloadOf(Object.keys(tests), BY_NAME), total, estimateOf(tests)));
  t.same(plan({ a: long, b: short, c: short, d: short }, 3), ['a']);
  t.same(plan({ a: long, b: long, c: long }, 3), []);
  t.same(plan({ a: long }, 1), []);
  t.equal(planForDuration(workloadOf(['a'], BY_NAME), 260, estimateOf({ a: long })).shards.length, 4);
  t.same(plan({ a: [600, Array(10).fill(1)] }, 2), []);
});
