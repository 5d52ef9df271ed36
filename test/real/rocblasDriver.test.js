// Behind its driver, rocblas-test gets all that a direct program has.
import t from 'tap';
import { PATIENCE_SECONDS, readJson } from '../support/cli.js';
import { ranOnce, reportsAgree, withStatus } from './support/agreement.js';
import { RealSandbox } from './support/realSandbox.js';
import { readExecutedCases, readSummary } from './support/results.js';
import { countTimeouts, withEnoughTime } from '../support/timeLimits.js';

const box = await RealSandbox.open(t, { hip: 'stand-in', gpus: 1 });
const filter = '*copy*quick*';
box.setFilter('rocblas', filter);
const { cases: healthy } = await box.oracle('rocblas', { filter });
const passing = withStatus(healthy, 'passed');

let faults = 0;
/** Strikes at the third launch. As kernels do nothing, the case that makes it fails in a healthy run too. */
const once = (fault) => ({
  HIP_STAND_IN_FAULT: fault,
  HIP_STAND_IN_AT: '3',
  HIP_STAND_IN_ONCE: box.path(`struck-${++faults}`),
});
const caseResultsOf = ({ out }) => readJson(out, 'summary.json').suites[0].tests[0].caseResults;
const explainedBy = (run, words) => caseResultsOf(run).filter((own) => words.test(JSON.stringify(own)));

t.test('list --cases names the cases in their order', async (t) => {
  const { components } = await box.json(['list', '--cases', 'rocblas']);
  t.strictSame(
    components[0].tests[0].cases,
    healthy.map(({ name }) => name),
  );
});

t.test('--case takes a wildcard, and never widens the filter', async (t) => {
  const wanted = healthy.filter(({ name }) => name.includes('f32_r'));
  const run = await box.run(['rocblas', '--case', '*f32_r*']);
  t.not(wanted.length, 0);
  ranOnce(t, [run], wanted);
  reportsAgree(t, run, wanted);
});

t.test('--case-position runs that case in one start', async (t) => {
  const run = await box.runCounting(['rocblas', '--case', healthy[5].name, '--case-position', '5']);
  ranOnce(t, [run], [healthy[5]]);
  t.strictSame([run.exitCode, run.starts], [0, 1]);
});

t.test('an ignore list leaves cases out, also of 2 shards', async (t) => {
  const args = ['rocblas', ...box.ignoring(withStatus(healthy, 'failed'))];
  const whole = await box.run(args);
  ranOnce(t, [whole], passing);
  reportsAgree(t, whole, passing);

  const shards = [await box.run([...args, '--shard', '1/2']), await box.run([...args, '--shard', '2/2'])];
  for (const { out } of shards) t.equal(readExecutedCases(out).length, passing.length / 2);
  ranOnce(t, shards, passing);
  reportsAgree(t, await box.run(['merge', ...shards.map(({ out }) => out)]), passing);
});

t.test('exec gives a wrapper rocblas-test, and not Python', async (t) => {
  const wrapper = box.script('wrapper', 'echo "$1" > "$BOX/wrapped"; exec "$@"');
  const args = ['--test', 'rocblas-test_full_suite', '--case', passing[1].name];
  const { exitCode, stdout } = await box.cli(['exec', 'rocblas', ...args, '--', wrapper]);
  t.strictSame([exitCode, box.read('wrapped')], [0, `${box.path('rocm/bin/rocblas-test')}\n`]);
  t.match(stdout, /1 test from 1 test suite ran/);
});

for (const [where, args, wanted] of [
  ['the whole test', [], healthy],
  ['a shard', ['--shard', '2/3'], healthy.filter((_, position) => position % 3 === 1)],
]) {
  t.test(`one crash costs ${where} a listing and one more start`, async (t) => {
    const run = await box.runCounting(['rocblas', ...args], { env: once('memory-fault') });
    t.strictSame([run.exitCode, run.starts], [1, 3]);
    ranOnce(t, [run], wanted);
    const culprits = explainedBy(run, /the process ended in this case/);
    t.equal(culprits.length, 1);
    t.match(culprits[0].reproduce, `--case ${culprits[0].name}`);
    t.notMatch(culprits[0].reproduce, '--case-position');
  });
}

t.test('after a segmentation fault that it catches, the other cases run in a new process', async (t) => {
  const run = await box.runCounting(['rocblas'], { env: once('segv') });
  t.equal(run.starts, 3);
  ranOnce(t, [run], healthy);
  reportsAgree(t, run, healthy);
  t.strictSame(
    explainedBy(run, /caught a signal \(Segmentation fault\)/).map(({ name }) => name),
    [withStatus(healthy, 'failed')[2].name],
  );
});

t.test('--case-timeout ends a hung case, and the others run', async (t) => {
  const culprit = withStatus(healthy, 'failed')[2];
  const run = await withEnoughTime(
    box,
    3,
    (limit) => box.run(['rocblas', '--case-timeout', `${limit}`], { env: once('hang') }),
    ({ out }) => countTimeouts(out) > Number(box.has(`struck-${faults}`)),
  );
  t.equal(run.exitCode, 1);
  ranOnce(
    t,
    [run],
    healthy.map((own) => (own === culprit ? { ...own, status: 'timeout' } : own)),
  );
});

t.test('--max-failures 1 stops the program at its first failed case', async (t) => {
  // The program does not wait for us, so a hang keeps it from getting to its end first.
  const args = ['rocblas', '--max-failures', '1', '--case-timeout', `${PATIENCE_SECONDS}`];
  const run = await box.runCounting(args, { env: once('hang') });
  const { counts, troubledCases } = readSummary(run.out);
  t.strictSame([run.exitCode, run.starts], [1, 1]);
  t.match(run.stdout, /--max-failures/);
  t.strictSame(troubledCases[0], withStatus(healthy, 'failed')[0]);
  t.strictSame(withStatus(troubledCases, 'timeout'), [], 'it was stopped before the hang timed out');
  t.equal(counts.missing, healthy.length - counts.ran);
});
