// The planner alone, on generated durations.
import { planShards } from '../../dist/plan/shards.js';
import { identify } from '../../dist/plan/tests.js';
import { Relations, formUnits } from '../../dist/plan/units.js';
import { listed } from '../support/model.js';
import { heavyTailed, note, random, sum } from './measure.js';

function plan(entries, total) {
  const tests = identify('c', entries);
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
  const mean = (values) => sum(values) / values.length;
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
}

export function planning() {
  const durations = heavyTailed(50_000, random(1), 1.5);
  const plain = durations.map((timed, n) => listed(`Unit_test_${n}`, { timed }));
  const withFixtures = plain.map((test, n) => ({
    ...test,
    [n < 100 ? 'fixturesSetup' : 'fixturesRequired']: [`f${n % 100}`],
  }));
  for (const [what, entries] of Object.entries({ '': plain, ', with 100 fixtures': withFixtures })) {
    const started = performance.now();
    plan(entries, 64);
    note(`planning 50,000 tests on 64 shards${what}`, (performance.now() - started) / 1000, ' s', 1);
  }
}
