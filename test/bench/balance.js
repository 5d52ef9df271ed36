// The planner alone, on generated durations.
import { planShards, slowestSeconds } from '../../dist/plan/shards.js';
import { assignTestIds } from '../../dist/model/tests.js';
import { Relations } from '../../dist/plan/relations.js';
import { formUnits } from '../../dist/plan/units.js';
import { listed } from '../support/model.js';
import { heavyTailed, note, random, sum } from './measure.js';

function plan(entries, total) {
  const tests = assignTestIds('c', entries);
  return planShards(
    { dealt: formUnits(tests, new Relations(tests), true), sliced: [] },
    total,
    ({ timed }) => timed,
  );
}

/** The slowest shard by the real durations, when the planner is told `timings`. */
function slowest(durations, timings, total) {
  const { shards } = plan(
    durations.map((real, n) => listed(`t${n}`, { real, timed: timings[n] })),
    total,
  );
  return Math.max(...shards.map(({ dealt }) => sum(dealt.map(({ tests }) => tests[0].real))));
}

/** What `ctest -I k,,N` gives. */
function slowestByStride(durations, total) {
  return Math.max(
    ...Array.from({ length: total }, (_, k) => sum(durations.filter((_, n) => n % total === k))),
  );
}

/** Exact for a small suite. For a larger one it is a lower bound, which can only make the ratios look worse. */
function optimum(durations, total) {
  const sorted = durations.toSorted((a, b) => b - a);
  const bound = Math.max(sorted[0], sum(sorted) / total, sorted[total - 1] + sorted[total]);
  if (sorted.length > 20) return bound;
  let best = Infinity;
  const loads = Array(total).fill(0);
  const place = (position) => {
    if (position === sorted.length) best = Math.max(...loads);
    for (let k = 0; position < sorted.length && k < total && best > bound && Math.max(...loads) < best; k++) {
      const before = loads[k];
      loads[k] += sorted[position];
      if (loads[k] < best) place(position + 1);
      loads[k] = before;
      if (before === 0) break;
    }
  };
  place(0);
  return best;
}

export function balance() {
  const ratios = { exact: [], noisy: [], stride: [] };
  const shapes = [
    [12, 3],
    [16, 4],
    [20, 5],
    [80, 4],
    [80, 8],
    [750, 16],
    [5000, 64],
  ];
  for (let seed = 1; seed <= 20; seed++) {
    for (const [length, total] of shapes) {
      const draw = random(seed * 10_000 + length + total);
      const durations = heavyTailed(length, draw, seed % 2 ? 1 : 1.5).map((value) => 30 * value);
      const noisy = durations.map((seconds) => seconds * (0.8 + 0.4 * draw()));
      const best = optimum(durations, total);
      ratios.exact.push(slowest(durations, durations, total) / best);
      ratios.noisy.push(slowest(durations, noisy, total) / best);
      ratios.stride.push(slowestByStride(durations, total) / best);
    }
  }
  note(
    `slowest shard / optimum, worst of ${ratios.exact.length} suites`,
    Math.max(...ratios.exact),
    'x',
    1.01,
  );
  note('  with 20% noise in the timings, mean', mean(ratios.noisy), 'x');
  note('  with 20% noise in the timings, worst', Math.max(...ratios.noisy), 'x');
  note('  ctest -I k,,N, mean', mean(ratios.stride), 'x');
  note('  ctest -I k,,N, worst', Math.max(...ratios.stride), 'x');
  balanceWithFixtures();
}

const mean = (values) => sum(values) / values.length;

function balanceWithFixtures() {
  const families = {
    'on 2 to 4 shards': smallFixtureSuites(),
    'on 8 to 32 shards': plantedFixtureSuites(),
    'that must repeat, on 8 to 32 shards': repeatingFixtureSuites(),
  };
  for (const [what, suites] of Object.entries(families)) {
    const ratios = suites.map(
      ({ groups, total, best }) => slowestSeconds(plan(entriesOf(groups), total)) / best,
    );
    note(`with fixtures ${what}, worst of ${ratios.length} suites`, Math.max(...ratios), 'x', 1.01);
    note('  mean', mean(ratios), 'x');
    note('  suites above 1.01', ratios.filter((ratio) => ratio > 1.01).length, '');
  }
}

/** A group is some tests' `durations` and the `fixtures` that they all require. */
function entriesOf(groups) {
  const fixtures = [...new Set(groups.flatMap((group) => group.fixtures))];
  const nameOf = (fixture) => `f${fixtures.indexOf(fixture)}`;
  return [
    ...fixtures.map((fixture) =>
      listed(nameOf(fixture), { timed: fixture.seconds, fixturesSetup: [nameOf(fixture)] }),
    ),
    ...groups.flatMap((group, g) =>
      group.durations.map((timed, n) =>
        listed(`t${g}_${n}`, { timed, fixturesRequired: group.fixtures.map(nameOf) }),
      ),
    ),
  ];
}

const some = (length, make) => Array.from({ length }, make);
const generate = (seeds, totals, make) =>
  some(seeds, (_, n) => totals.map((total) => make(random((n + 1) * 100 + total), total))).flat(2);
const between = (draw, least, most) => least + Math.floor(draw() * (most - least + 1));

/** Flat, nested and overlapping fixtures. Every test takes 2 s and every set-up a multiple of that. */
function smallFixtureSuites() {
  return generate(10, [2, 3, 4], (draw, total) => {
    const fixture = () => ({ seconds: 2 * between(draw, 10, 75) });
    const group = (...fixtures) => ({ fixtures, durations: Array(between(draw, 10, 150)).fill(2) });
    const pool = some(5, fixture);
    const shapes = [
      some(between(draw, 3, 8), () => group(fixture())),
      some(between(draw, 2, 3), fixture).flatMap((outer) => some(3, () => group(outer, fixture()))),
      some(7, () => group(...pool.filter(() => draw() < 0.3))),
    ];
    return shapes.map((groups) => ({ groups, total, best: optimumOfEqualTests(groups, total, 2) }));
  });
}

/**
 * Tries every choice of the shards that each group may use, as a bit mask. By Hall's theorem the tests then fit
 * under a load exactly when each set of shards has room for its set-ups and the groups that are confined to it.
 */
function optimumOfEqualTests(groups, total, seconds) {
  const shards = [...Array(total).keys()];
  const masks = Array.from({ length: 2 ** total - 1 }, (_, n) => n + 1);
  const members = [0, ...masks].map((mask) => shards.filter((k) => mask & (1 << k)));
  masks.sort((a, b) => members[a].length - members[b].length);
  const works = groups.map(({ durations }) => sum(durations));
  const costOf = (fixtures) => sum([...new Set(fixtures)].map((fixture) => fixture.seconds));
  let best = Infinity;
  // `loads` has the sum for each set of shards. That of all shards counts the work that is still to come.
  const choose = (position, paid, loads) => {
    const load =
      Math.max(...masks.map((set) => Math.ceil(loads[set] / members[set].length / seconds))) * seconds;
    if (load >= best) return;
    if (position === groups.length) return void (best = load);
    const { fixtures } = groups[position];
    const added = paid.map((own) => costOf(fixtures.filter((fixture) => !own.includes(fixture))));
    const first = costOf(fixtures.filter((fixture) => !paid.some((own) => own.includes(fixture))));
    // Shards are alike until the first group has chosen.
    for (const mask of masks.filter((mask) => position > 0 || (mask & (mask + 1)) === 0)) {
      const grown = loads.map((before, set) => {
        const setUps = sum(members[set & mask].map((k) => added[k]));
        if (set === masks.length) return before + setUps - first;
        return before + setUps + ((set & mask) === mask ? works[position] : 0);
      });
      choose(
        position + 1,
        paid.map((own, k) => (mask & (1 << k) ? [...own, ...fixtures] : own)),
        grown,
      );
    }
  };
  const everything = sum(works) + costOf(groups.flatMap(({ fixtures }) => fixtures));
  choose(
    0,
    shards.map(() => []),
    [...masks.map(() => 0), everything],
  );
  return best;
}

/** Each shard's 1,000 s are cut into groups, flat or nested, and no set-up repeats: no split can be better. */
function plantedFixtureSuites() {
  return generate(5, [8, 16, 32], (draw, total) => {
    const fill = (...outer) =>
      cut(draw, 1000 - sum(outer.map(({ seconds }) => seconds)), between(draw, 2, 3), 1).map((seconds) => {
        const own = { seconds: between(draw, 50, 120) };
        return {
          fixtures: [...outer, own],
          durations: cut(draw, seconds - own.seconds, between(draw, 4, 12), 0.5),
        };
      });
    const shapes = [() => fill(), () => fill({ seconds: between(draw, 50, 150) })];
    return shapes.map((shard) => ({ groups: some(total, shard).flat(), total, best: 1000 }));
  });
}

/** As above, but each pair of shards shares a group that is too long for one, so its set-up must run twice. */
function repeatingFixtureSuites() {
  return generate(10, [8, 16, 32], (draw, total) => {
    const pairs = some(total / 2, () => {
      const shorts = [between(draw, 100, 400), between(draw, 100, 400)];
      return [
        {
          fixtures: [{ seconds: 100 }],
          durations: shorts.flatMap((short) => cut(draw, 900 - short, 12, 0.2)),
        },
        ...shorts.map((short) => ({
          fixtures: [{ seconds: 60 }],
          durations: cut(draw, short - 60, 6, 0.2),
        })),
      ];
    });
    return { groups: pairs.flat(), total, best: 1000 };
  });
}

/** Whole seconds that add up to `seconds`. The greater `least` is, the more alike they are. */
function cut(draw, seconds, length, least) {
  const shares = Array.from({ length }, () => least + draw());
  const parts = shares.map((share) => Math.floor((seconds * share) / sum(shares)));
  return parts.with(0, parts[0] + seconds - sum(parts));
}

export function planning() {
  const durations = heavyTailed(50_000, random(1), 1.5);
  const plain = durations.map((timed, n) => listed(`Unit_test_${n}`, { timed }));
  const withFixtures = plain.map((test, n) => ({
    ...test,
    [n < 100 ? 'fixturesSetup' : 'fixturesRequired']: [`f${n % 100}`],
  }));
  // Set-ups this long keep the lower bound out of reach, so the searches use all their steps.
  const withCostlyFixtures = withFixtures.map((test, n) => (n < 100 ? { ...test, timed: 100 } : test));
  const suites = {
    '': plain,
    ', with 100 fixtures': withFixtures,
    ', with 100 fixtures of 100 s': withCostlyFixtures,
  };
  for (const [what, entries] of Object.entries(suites)) {
    const started = performance.now();
    plan(entries, 64);
    note(`planning 50,000 tests on 64 shards${what}`, (performance.now() - started) / 1000, ' s', 1);
  }
}
