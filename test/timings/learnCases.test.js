// Learning the times of cases, and the file that holds them.
import { readFileSync } from 'node:fs';
import t from 'tap';
import { estimator, formatTimings, parseTimings } from '../../dist/plan/timings.js';
import { updateTimings } from '../../dist/timings/update.js';
import { root } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';

const sample = `${root}/test/samples/timings-v1-cases.json`;
const id = { component: 'p', name: 'a' };
const passing = (times) =>
  Object.entries(times).map(([name, seconds]) => ({ name, status: 'passed', seconds }));

/** Each of `processes` is a list of cases. The result has been through the file. */
function learn(stored, scope, processes, { countFrom, between = 0 } = {}) {
  const measured = processes.map((lines) => ({
    read: () => lines,
    startupSeconds: 2,
    busySeconds: lines.reduce((total, { seconds }) => total + seconds + between, 0),
  }));
  const updated = updateTimings(stored, [{ ...id, cases: { processes: measured, scope, countFrom } }]);
  return parseTimings(formatTimings(updated), 'file');
}

function describe(timings) {
  const { seconds, cases } = timings.get('p').get('a');
  return [seconds, cases.count, Object.fromEntries(cases.named)];
}

t.test('a file with cases reads, and is written back as it was', async (t) => {
  const text = readFileSync(sample, 'utf8');
  const timings = parseTimings(text, 'file');
  t.same(JSON.parse(formatTimings(timings)), JSON.parse(text));
  const { totalSeconds, caseSeconds } = estimator(timings).getCaseEstimate({
    component: 'rocblas',
    name: 'rocblas-test',
  });
  t.same([totalSeconds, caseSeconds('Gemm.large/0'), caseSeconds('constructor')], [1000, 400, 0.5]);
  for (const [from, to, message] of [
    [
      '"count": 1002',
      '"count": 1',
      /"count" of "rocblas-test" of "rocblas" in "cases" is not a whole number from 2/,
    ],
    [': 400', ': "400"', /"Gemm.large\/0" of .* is "400", not a number of seconds/],
    ['"startupSeconds"', '"startup"', /"startupSeconds" of .* is missing/],
  ])
    t.throws(() => parseTimings(text.replace(from, to), 'file'), message);
});

t.test("a test's time is one start-up and each case once, however they were run", async (t) => {
  const first = learn(undefined, 'all', [passing({ x: 10, y: 4 }), passing({ y: 4, z: 2 })]);
  t.same(describe(first), [18, 3, { x: 10, y: 4, z: 2 }]);
  t.same(describe(learn(first, 'all', [passing({ x: 20, new: 1 })])), [18, 2, { new: 1, x: 15 }]);
  t.same(describe(learn(first, 'part', [passing({ x: 20 })])), [23, 3, { x: 15, y: 4, z: 2 }]);
  const failed = [{ name: 'x', status: 'failed', seconds: 0 }, ...passing({ y: 4, z: 2 })];
  t.same(describe(learn(first, 'all', [failed])), describe(first));
  t.same([...learn(undefined, 'sample', [passing({ x: 1, y: 1 })]).get('p')], []);
  const half = learn(undefined, 'part', [passing({ x: 10, y: 4 })], { countFrom: (seen) => 2 * seen });
  t.same(describe(half), [30, 4, { x: 10, y: 4 }]);
});

t.test('the time between cases is spread over them', async (t) => {
  const timings = learn(undefined, 'all', [passing({ x: 10, y: 4 })], { between: 0.5 });
  t.same(describe(timings), [17, 2, { x: 10, y: 4 }]);
  t.equal(estimator(timings).getCaseEstimate(id).caseSeconds('y'), 4.5);
});

t.test('cases that ran side by side add up to the time of their process', async (t) => {
  const lines = passing({ x: 20, y: 12, z: 8 });
  const processes = [{ read: () => lines, startupSeconds: 2, busySeconds: 20 }];
  const timings = updateTimings(undefined, [{ ...id, cases: { processes, scope: 'all' } }]);
  t.same(describe(timings), [22, 3, { x: 10, y: 6, z: 4 }]);
});

t.test(
  'only the heaviest cases are named, within one size for all tests, and the totals stay right',
  async (t) => {
    const lines = Array.from({ length: 25_000 }, (_, n) => ({
      name: `${'long_'.repeat(40)}${n}`,
      status: 'passed',
      seconds: (1 + ((n * 7) % 25_000)) / 1000,
    }));
    const cases = { processes: [{ read: () => lines }], scope: 'all' };
    const text = formatTimings(
      updateTimings(
        undefined,
        [...'abc'].map((name) => ({ component: 'p', name, cases })),
      ),
    );
    t.ok(text.length < 4_100_000);
    const estimate = estimator(parseTimings(text, 'file'));
    const { count, totalSeconds, named } = estimate.getCaseEstimate(id);
    t.same([count, Math.round(totalSeconds), estimate(id)], [25_000, 312_513, 312_512.5]);
    t.ok(named.size > 5000);
    t.equal(Math.min(...named.values()).toFixed(3), ((25_001 - named.size) / 1000).toFixed(3));
  },
);

t.test('import-timings keeps the cases of a timings file, and refuses XML that nests too deep', async (t) => {
  const box = new Sandbox(t);
  t.same(
    JSON.parse((await box.cli(['import-timings', sample])).stdout),
    JSON.parse(readFileSync(sample, 'utf8')),
  );
  for (const depth of [2800, 100_000]) {
    box.write('deep.xml', '<testsuite>'.repeat(depth) + '</testsuite>'.repeat(depth));
    t.match(await box.cli(['import-timings', 'deep.xml', '--component', 'p']), {
      exitCode: 2,
      stderr: /^[^\n]*deep.xml nests its elements deeper than the limit of 100$/,
    });
  }
});

t.test('one failing case in ten is as few in six rounds as in one', async (t) => {
  const round = Array.from({ length: 10 }, (_, at) => ({
    name: `c${at}`,
    status: at ? 'passed' : 'failed',
    seconds: 1,
  }));
  const learnRounds = (rounds) => describe(learn(undefined, 'all', Array(rounds).fill(round)));
  t.same(learnRounds(1).slice(0, 2), [12, 10]);
  t.same(learnRounds(6), learnRounds(1));
});
