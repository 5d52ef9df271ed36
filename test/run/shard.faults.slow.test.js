// Faults that ROCm's real programs cannot be made to show: in a suite's set-up or tear-down, and beside a sick GPU.
import t from 'tap';
import { readEvents, readJson } from '../support/cli.js';
import { buildCases, caseNames } from '../support/googletest.js';
import { Sandbox } from '../support/sandbox.js';
import { withEnoughTime } from '../support/timeLimits.js';

const binary = await buildCases();

function install(t, gpus = 0) {
  const box = new Sandbox(t);
  box.payload('bin/rocsolver', [{ name: 'suite', command: [binary] }]);
  if (gpus > 0) box.gpus(Array(gpus).fill(90402));
  const run = async (args, env, options) => {
    const result = await box.run(args, { env, ...options });
    const [{ tests, shards }] = readJson(result.out, 'summary.json').suites;
    const [test] = tests;
    const outcomes = Object.fromEntries((test.caseResults ?? []).map(({ name, outcome }) => [name, outcome]));
    const retired = shards.flatMap(({ retiredGpus = [] }) => retiredGpus.map(({ index }) => index));
    return { ...result, test, outcomes, retired, ran: box.ran() };
  };
  // A hang outside the cases counts as reached only once it has lasted, as a case's limit may expire just before it.
  const runToHang = (env) =>
    withEnoughTime(box, 2, (limit) =>
      run(['--case-timeout', `${limit}`], { ...env, ARRIVE_AFTER: `${limit / 2}` }),
    );
  return { box, run, runToHang };
}

const ALL = caseNames(0, 30);
for (const [AT, SUITE, outcome, where, ran] of [
  ['suite-crash', 'S1', 'crashed', 'set-up', ALL.toSpliced(10, 10)],
  ['suite-crash', 'S0', 'crashed', 'set-up', ALL.slice(10)],
  ['suite-hang', 'S1', 'timeout', 'set-up', ALL.toSpliced(10, 10)],
  ['suite-end-crash', 'S1', 'crashed', 'tear-down', ALL],
  ['suite-end-hang', 'S1', 'timeout', 'tear-down', ALL],
]) {
  t.test(`${outcome} in the ${where} of ${SUITE}: the suite is named, and later ones run`, async (t) => {
    const { run, runToHang } = install(t);
    const env = { AT, SUITE, CASES: '30' };
    const result = await (outcome === 'timeout' ? runToHang(env) : run([], env));
    t.same([result.exitCode, result.test.outcome, result.outcomes, result.ran], [1, outcome, {}, ran]);
    t.match(result.test.explanation, `in the ${where} of the suite ${SUITE}`);
    t.match(result.test.cases, { ran: ran.length, passed: ran.length, missing: 30 - ran.length });
    t.equal(readEvents(result.out, 'test-started').length, 2);
  });
}

t.test("a GPU fault in a suite's set-up is not met again for each of its cases", async (t) => {
  const { exitCode, test, out } = await install(t).run([], {
    AT: 'suite-fault',
    CASES: '90',
    PER_SUITE: '30',
  });
  t.same([exitCode, test.cases], [1, { ran: 60, passed: 60, skipped: 0, failed: 0, missing: 30 }]);
  // GoogleTest skips the suite's first case with the fault's words, which earns that case one more try.
  t.same(
    readEvents(out, 'test-started').map(({ portion }) => portion && [portion.reason, portion.count]),
    [undefined, ['resume', 30], ['retry', 1]],
  );
});

t.test('--case-timeout ends a program that hangs as it exits', async (t) => {
  const { test } = await install(t).runToHang({ AT: 'end-hang', ACT: '0:heard' });
  t.match(test, { outcome: 'timeout', explanation: /after the last case/ });
});

t.test('a skip for a fault is noted although the case then passes', async (t) => {
  const { exitCode, out } = await install(t).run([], { ACT: '3:flaky-skip-for-fault' });
  t.equal(exitCode, 0);
  t.same(readJson(out, 'summary.json').notices, [
    'suite: S0.c3 skipped for a GPU memory fault, and ran again',
  ]);
});

t.test('real failures at the end of a suite do not hide a dead GPU', async (t) => {
  const ACT = Array.from({ length: 10 }, (_, step) => `${190 + step}:fail`).join();
  const { retired, test } = await install(t, 2).run(['--gpus', '2'], {
    CASES: '200',
    ACT,
    ACT_ON_1: '*:fail',
  });
  t.same([retired, test.cases.failed], [[1], 10]);
});

t.test('--max-failures does not retire a GPU for one case, which stays red', async (t) => {
  const { exitCode, retired, outcomes } = await install(t, 2).run(['--gpus', '2', '--max-failures', '1'], {
    ACT_ON_1: '19:fail',
  });
  t.same([exitCode, retired, outcomes], [1, [], { 'S1.c19': 'failed' }]);
});

t.test('a sick GPU is retired before --max-failures stops the run', async (t) => {
  const { exitCode, retired, test } = await install(t, 2).run(['--gpus', '2', '--max-failures', '1'], {
    ACT_ON_1: '*:fail',
  });
  t.same([exitCode, retired], [0, [1]]);
  t.same(test.cases, { ran: 20, passed: 20, skipped: 0, failed: 0, missing: 0 });
});

t.test('a real failure stops a run on two GPUs at --max-failures, and retires neither', async (t) => {
  const { exitCode, stdout, retired, outcomes, test } = await install(t, 2).run(
    ['--gpus', '2', '--max-failures', '1'],
    // The programs do not wait for us, so a hang on each lane keeps them from getting far.
    { CASES: '400', ACT: '*:slow,3:fail,90:hang,91:hang' },
  );
  t.same([exitCode, retired, outcomes], [1, [], { 'S0.c3': 'failed' }]);
  t.match(stdout, /--max-failures/);
  t.ok(test.cases.missing > 300, `${test.cases.missing} are missing`);
});

t.test('a failure that only the check on another GPU finds is real', async (t) => {
  // GPU 1 has the odd cases. Those that it skips are tried on GPU 0, where they fail.
  const odd = Array.from({ length: 10 }, (_, step) => `${2 * step + 1}:fail`).join();
  const { exitCode, retired, outcomes, out } = await install(t, 2).run(['--gpus', '2'], {
    ACT_ON_0: odd,
    ACT_ON_1: '*:skip',
  });
  const failing = readEvents(out, 'test-finished').filter(({ status }) => status === 'failed');
  const checks = readEvents(out, 'test-started').flatMap(({ check, batch }) => (check ? batch : []));
  t.ok(failing.length > 0 && failing.every(({ batch }) => checks.includes(batch)), 'only checks failed');
  t.same([exitCode, retired], [1, []]);
  t.same(Object.values(outcomes), Array(failing.length).fill('failed'));
});

t.test('the merge says that one shard alone skipped cases', async (t) => {
  const { box, run } = install(t, 1);
  const ACT = Array.from({ length: 8 }, (_, step) => `${2 * step + 1}:skip`).join();
  for (const k of [1, 2]) await run(['--shard', `${k}/2`], { ACT }, { out: `all/${k}` });
  t.match((await box.run(['merge', 'all'])).stdout, /only shard 2\/2, on .*, skipped cases of suite \(8\)/);
});

t.test('the merge says that a shard with one GPU had all the failures', async (t) => {
  const { box, run } = install(t, 1);
  for (const k of [1, 2, 3])
    await run(['--shard', `${k}/3`], k === 2 ? { ACT: '*:fail' } : {}, { out: `all/${k}` });
  const { exitCode, stdout } = await box.run(['merge', 'all']);
  t.equal(exitCode, 1);
  t.match(
    stdout,
    /all 7 failures fell on shard 2\/3, on .*, and none on the other shards\. Its GPU may be sick: shard 2\/3 had no second one/,
  );
});
