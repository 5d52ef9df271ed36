// What the command makes of GoogleTest's cases, and of ROCm's awkward programs with the shipped profiles.
import { execa } from 'execa';
import t from 'tap';
import { readEvents, readJson } from '../support/cli.js';
import { behindDriver, buildCases, caseNames } from '../support/googletest.js';
import { Sandbox } from '../support/sandbox.js';
import { withEnoughTime } from '../support/timeLimits.js';

const binary = await buildCases();

function install(t, component, tests) {
  const box = new Sandbox(t);
  box.payload(`bin/${component}`, tests);
  return box;
}

const testsOf = ({ out }) =>
  Object.fromEntries(readJson(out, 'summary.json').suites[0].tests.map((test) => [test.name, test]));
const reproduce = (box, command, env) =>
  execa('bash', ['-c', command], { cwd: box.dir, env: { ...box.env, ...env }, reject: false });

t.test('with no profile, each failing case is named, whatever the program prints', async (t) => {
  const entry = (name, flags, STYLE = '') => ({
    name,
    command: [binary, ...flags],
    ENVIRONMENT: `STYLE=${STYLE}`,
  });
  const box = install(t, 'other', [
    entry('colour', ['--gtest_color=yes']),
    entry('brief', ['--gtest_brief=1']),
    entry('failures only', [], 'rocblas'),
    entry('silent', [], 'silent'),
    entry('one case', ['--gtest_filter=S0.c3']),
  ]);
  const result = await box.run(['other', '--parallel', '2'], { env: { ACT: '1:death,3:fail,12:skip' } });
  t.equal(result.exitCode, 1);
  for (const { name, cases, caseResults } of Object.values(testsOf(result))) {
    t.match(caseResults, { length: 1, 0: { name: 'S0.c3', outcome: 'failed' } }, name);
    t.match(JSON.stringify(caseResults), 'case 3 & 100% <wrong>');
    t.match(cases, name === 'one case' ? { ran: 1, failed: 1 } : { ran: 20, failed: 1, skipped: 1 });
  }
});

t.test('watching disturbs no program, and only its own failures count', async (t) => {
  const entry = (name, ENVIRONMENT) => ({ name, command: [binary], ENVIRONMENT });
  const box = install(t, 'rocsolver', [
    entry('runs twice', 'AT=twice'),
    entry('closes descriptors', 'ACT=2:close'),
    entry('starts a failing child', 'ACT=0:heard,2:child'),
    entry('executes itself', 'ACT=0:heard,2:exec'),
    {
      name: 'expects failures',
      sh: `for act in fail crash; do ! ACT=0:heard,1:$act ${binary} >/dev/null 2>&1 || exit 1; done`,
    },
    { name: 'fails on purpose, twice', sh: `AT=twice ACT=1:fail ${binary}; [ $? = 1 ]` },
  ]);
  const result = await box.run();
  t.equal(result.exitCode, 1);
  t.same(Object.fromEntries(Object.values(testsOf(result)).map(({ name, outcome }) => [name, outcome])), {
    'runs twice': 'passed',
    'closes descriptors': 'passed',
    'starts a failing child': 'passed',
    'executes itself': 'failed',
    'expects failures': 'passed',
    'fails on purpose, twice': 'failed',
  });
  t.match(result.stdout, /closes descriptors could not be observed/);
});

t.test('with few descriptors, the cases are counted', async (t) => {
  const box = install(t, 'rocsolver', [{ name: 'suite', command: [binary] }]);
  const command = `ulimit -n 80; "${process.execPath}" "${new URL('../../bin/rocm-ctest.js', import.meta.url).pathname}" -o out`;
  t.match(await reproduce(box, command), {
    exitCode: 0,
    stdout: /too few file descriptors.*PASSED 20 cases/s,
  });
});

t.test('no inherited variable empties or mutes a run unnoticed', async (t) => {
  const box = install(t, 'other', [{ name: 'suite', command: [binary] }]);
  const env = {
    GTEST_REPEAT: '0',
    GTEST_BRIEF: '1',
    GTEST_STREAM_RESULT_TO: 'nowhere',
    GTEST_FAIL_FAST: '1',
  };
  const result = await box.run(['other'], { env });
  t.same([result.exitCode, box.ran()], [0, caseNames(0, 20)]);
  t.match(result.stderr, /dropping GTEST_BRIEF.*dropping GTEST_REPEAT/s);
  t.match(readJson(result.out, 'summary.json').notices.join(), /GTEST_FAIL_FAST=1/);
  const retried = await box.run(['other', '--retries', '1'], { env: { ...env, ACT: '2:flaky' } });
  t.same(
    [retried.exitCode, new Set(box.ran()).size],
    [0, 20],
    'the cases after the failure run in the retry',
  );
});

t.test('a retry leaves the entry’s own report as the whole run wrote it', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/other', [
    { name: 'suite', command: [binary, `--gtest_output=xml:${box.path('own.xml')}`] },
  ]);
  t.equal((await box.run(['other', '--retries', '1'], { env: { ACT: '2:flaky' } })).exitCode, 0);
  t.match(box.read('own.xml'), '<testsuites tests="20"');
});

t.test('rocBLAS’s driver: a hung case is named, and a case can be chosen by name', async (t) => {
  const box = install(t, 'rocblas', [{ name: 'rtest', command: behindDriver(binary) }]);
  const hung = await withEnoughTime(box, 3, (limit) =>
    box.run(['--case-timeout', `${limit}`], { env: { ACT: '2:fail,4:skip,15:hang' } }),
  );
  const { cases, caseResults } = testsOf(hung).rtest;
  t.match(cases, { ran: 20, failed: 2, skipped: 1, missing: 0 });
  t.same(caseResults.map(({ name, outcome }) => `${name} ${outcome}`).sort(), [
    'S0.c2 failed',
    'S1.c15 timeout',
  ]);
  box.ran();
  t.same([(await box.run(['--case', 'S0.c1'])).exitCode, box.ran()], [0, ['S0.c1']]);
});

t.test('rocblas-test itself: its filter argument does not undo a selection of any size', async (t) => {
  const box = install(t, 'rocblas', [{ name: 'suite', command: [binary, '--gtest_filter=*-*.c7'] }]);
  const env = { STYLE: 'rocblas', CASES: '20000' };
  const result = await box.run(['--case', 'S1*', '--case', 'S0.*'], { env });
  const wanted = caseNames(0, 20_000).filter((name) => /^S(1|0\.)/.test(name) && name !== 'S0.c7');
  t.same([result.exitCode, box.ran().sort().join()], [0, wanted.sort().join()]);
});

for (const component of ['rocfft', 'hipfft']) {
  t.test(`${component}: one seed holds for shards, retries and reproduction`, async (t) => {
    const box = install(t, component, [{ name: 'suite', command: [binary] }]);
    const env = { STYLE: 'rocfft', CASES: '200' };
    const listed = async (...args) =>
      (await box.json(['list', '--cases', ...args], { env })).components[0].tests[0].cases;
    const drawn = await listed('--seed', '5');
    t.notSame(await listed(), drawn);
    env.ACT = `${drawn[0].split('c')[1]}:fail`;
    const shard = (index) =>
      box.run(['--shard', `${index}/2`, '--seed', '5', '--retries', '1'], { env, out: `shards/${index}` });
    const [first, second] = [await shard(1), await shard(2)];
    t.same([first.exitCode, second.exitCode], [1, 0]);
    t.same(box.ran().sort(), [drawn[0], ...drawn].sort());
    const [failure] = testsOf(first).suite.caseResults;
    t.same([(await reproduce(box, failure.reproduce, env)).exitCode, box.ran()], [1, [drawn[0]]]);
  });
}

t.test('rocroller: the Catch2 entry runs once beside the sliced GoogleTest one', async (t) => {
  const box = install(t, 'rocroller', [
    { name: 'rocroller-tests_quick_suite', command: [binary] },
    'rocroller-tests-catch_quick_suite',
  ]);
  box.gpus([90402, 90402]);
  let starts = 0;
  for (const index of [1, 2, 3]) {
    const { exitCode, out } = await box.run(['--shard', `${index}/3`, '--gpus', 'all'], {
      out: `shards/${index}`,
    });
    t.equal(exitCode, 0);
    starts += readEvents(out, 'test-started').filter(({ name }) => name.includes('catch')).length;
  }
  t.same([starts, box.ran().sort()], [1, [...caseNames(0, 20), 'rocroller-tests-catch_quick_suite'].sort()]);
  t.equal((await box.run(['merge', 'shards'])).exitCode, 0);
});
