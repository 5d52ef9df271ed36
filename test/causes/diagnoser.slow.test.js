// Causes and stacks through the real command, with real programs and real gdb.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import t from 'tap';
import { equality } from '../support/assertions.js';
import { isAlive, readEvents, readJson, waitFor } from '../support/cli.js';
import { buildCases } from '../support/googletest.js';
import { Sandbox } from '../support/sandbox.js';
import { ARRIVE, AWAIT_SLEEP, countTimeouts, withEnoughTime } from '../support/timeLimits.js';
import { requireTool } from '../support/tools.js';

requireTool('gdb', 'Install gdb');
const FAULT =
  'Memory access fault by GPU node-2 (Agent handle: 0x55d0) on address 0x7f3a000. Reason: Unknown.';

const HANG = `sleep 600 & ${AWAIT_SLEEP}; echo $! > "$BOX/pid"; ${ARRIVE}; wait`;

const testsOf = ({ out }) =>
  Object.fromEntries(readJson(out, 'summary.json').suites[0].tests.map((test) => [test.name, test]));
const finishOf = ({ out }, wanted) => readEvents(out, 'test-finished').find(({ name }) => name === wanted);

t.test('failures get their causes, and like ones are grouped', async (t) => {
  const box = new Sandbox(t);
  const source = box.write(
    'cases.cpp',
    `#include <gtest/gtest.h>
     TEST(A, Provokes) { puts("out of memory, as intended"); }
     TEST(A, Prints) { fputs("hipErrorNoBinaryForGpu\\n", stderr); FAIL(); }
     TEST(B, Plain) { EXPECT_EQ(1, 2); }
     TEST(C, Provokes) { puts("out of memory, as intended"); }
     TEST(C, Crashes) { raise(SIGSEGV); }
     TEST(C, Faults) { fputs("${FAULT}\\n", stderr); abort(); }`,
  );
  await execa('g++', ['-O0', source, '-o', box.path('cases'), '-lgtest', '-lgtest_main', '-pthread']);
  box.write(
    'profiles/suite.yaml',
    'causes:\n  - { kind: stale-db, matches: Db is old, summary: a stale database }\n',
  );
  box.payload('bin/suite', [
    { name: 'cases', command: [box.path('cases')] },
    { name: 'buried', sh: `seq 200000; echo '${FAULT}'; seq 300000; kill -ABRT $$` },
    { name: 'blind1', sh: 'echo "$$: hipErrorNoDevice"; exit 1' },
    { name: 'blind2', sh: 'echo "$$: no ROCm-capable device is detected"; exit 100' },
    { name: 'harmless', sh: `echo '${FAULT}'` },
    { name: 'killed', sh: 'kill -KILL $$' },
    { name: 'bus', sh: 'kill -BUS $$' },
    { name: 'own', sh: 'echo Db is old; exit 2' },
    { name: 'python', command: [requireTool('python3', 'Install python3'), '-c', 'int("x")'] },
  ]);
  const result = await box.run(['--profiles', 'profiles']);
  const tests = testsOf(result);
  t.has(tests, {
    buried: { causeKind: 'gpu-memory-fault', evidence: FAULT, signal: 'SIGABRT' },
    blind2: { causeKind: 'no-device', exitCode: 100 },
    harmless: { outcome: 'passed', causeKind: undefined },
    killed: { causeKind: 'out-of-memory', cause: 'probably killed for lack of memory', signal: 'SIGKILL' },
    bus: { causeKind: 'signal', signal: 'SIGBUS' },
    own: { causeKind: 'stale-db', exitCode: 2 },
    python: { causeKind: 'python-exception' },
  });
  t.same(Object.fromEntries(tests.cases.caseResults.map(({ name, cause }) => [name, cause])), {
    'A.Prints': 'the build has no code for this GPU',
    'B.Plain': 'an assertion failed at cases.cpp:4',
    'C.Crashes': 'killed by SIGSEGV',
    'C.Faults': 'a GPU memory fault',
  });
  t.same([tests.blind1.cause, tests.blind2.cause], Array(2).fill('no GPU was visible'));
  t.match(
    finishOf(result, 'buried').output,
    /^1\n[^]*left out[^]*\n200000\nMemory access.*\n1\n[^]*left out[^]*300000/,
  );
});

t.test("a death test's fault poisons nothing, and a numbered case has its parameter", async (t) => {
  const box = new Sandbox(t);
  const source = box.write(
    'cases.cpp',
    `#include <gtest/gtest.h>
     TEST(DeathTest, Traps) { EXPECT_DEATH({ fputs("${FAULT}\\n", stderr); abort(); }, "other words"); }
     struct Sizes : testing::TestWithParam<std::tuple<int, bool>> {};
     TEST_P(Sizes, Fit) { EXPECT_LT(std::get<0>(GetParam()), 10); }
     INSTANTIATE_TEST_SUITE_P(Small, Sizes, testing::Combine(testing::Values(1, 64), testing::Values(true)));`,
  );
  await execa('g++', ['-O0', source, '-o', box.path('cases'), '-lgtest', '-lgtest_main', '-pthread']);
  box.payload('bin/suite', [{ name: 'cases', command: [box.path('cases')] }]);
  const result = await box.run();
  t.same(
    testsOf(result).cases.caseResults.map(({ causeKind }) => causeKind),
    ['assertion', 'assertion'],
  );
  t.equal(readEvents(result.out, 'test-started').length, 1, 'one process runs them all');
  const recorded = readEvents(result.out, 'cases-finished').flatMap(({ cases }) => cases);
  t.same(Object.fromEntries(recorded.map(({ name, parameter }) => [name, parameter ?? 'none'])), {
    'DeathTest.Traps': 'none',
    'Small/Sizes.Fit/1': '(64, true)',
  });
});

t.test("a library's profile knows its number for a failed allocation", async (t) => {
  const box = new Sandbox(t);
  const fails = (name, ...messages) => ({
    name,
    sh: `cat '${box.write(name, messages.join('\n'))}'; exit 1`,
  });
  const status = (number) => equality(['status', number], ['rocblas_status_success', 0]);
  box.payload('bin/rocsolver', [
    fails('memory', status(5)),
    fails('swapped', equality(['rocblas_status_success', 0], ['status', 5])),
    fails('other', status(6)),
    fails('sticky', status(5), equality(['(hipFree)(d)', 700], ['hipSuccess', 0])),
  ]);
  t.has(testsOf(await box.run(['rocsolver'])), {
    memory: { causeKind: 'out-of-memory' },
    swapped: { causeKind: 'out-of-memory' },
    other: { causeKind: 'library-error', cause: 'a call returned 6 in place of rocblas_status_success' },
    sticky: { causeKind: 'gpu-memory-fault' },
  });
});

t.test("a pytest case's message leads with the test's failing line", async (t) => {
  const box = new Sandbox(t);
  box.write('helper.py', 'def check(n):\n    assert n == 1, "not one"\n');
  const file = box.write(
    'test_a.py',
    `import pytest, sys
from helper import check
def test_deep():
    size = 2
    check(size)
def test_quiet():
    with pytest.raises(MemoryError):
        pass
def test_raises():
    {}["key"]
def test_exits():
    sys.exit(3)
`,
  );
  const command = (style) => [
    requireTool('python3', 'Install python3'),
    '-m',
    'pytest',
    `--tb=${style}`,
    file,
  ];
  const styles = ['auto', 'short', 'line', 'native', 'no'];
  box.payload(
    'bin/suite',
    styles.map((name) => ({ name, command: command(name), WORKING_DIRECTORY: box.dir })),
  );
  const tests = testsOf(await box.run());
  const casesOf = (style) =>
    Object.fromEntries(tests[style].caseResults.map((one) => [one.name.split('::test_')[1], one]));
  t.has(casesOf('auto'), {
    deep: { cause: 'an assertion failed at helper.py:2' },
    quiet: { cause: 'an assertion failed at test_a.py:7' },
    raises: { cause: 'a Python exception (KeyError)' },
    exits: { cause: 'a Python exception (SystemExit)' },
  });
  t.match(casesOf('auto').deep.message, /^helper.py:2: AssertionError: not one\n> +check\(size\)\n/);
  t.match(
    casesOf('short').deep.message,
    /^helper.py:2: AssertionError: not one\ntest_a.py:5: in test_deep\n +check\(size\)\n/,
  );
  for (const style of styles)
    t.equal(casesOf(style).quiet.causeKind, 'assertion', `DID NOT RAISE with ${style}`);
});

t.test('a test or case that times out leaves its stacks, and the verdicts stay', async (t) => {
  const box = new Sandbox(t);
  const command = [await buildCases()];
  const attempt = (limit) => {
    box.payload('bin/suite', [
      { name: 'hangs', sh: `echo waiting; ${HANG}`, TIMEOUT: limit, WILL_FAIL: 'ON' },
      { name: 'late', sh: `${ARRIVE}; sleep ${limit + 0.5}`, TIMEOUT: limit },
      { name: 'cases', command, ENVIRONMENT: 'ACT=3:hang', FAIL_REGULAR_EXPRESSION: 'TestBody' },
    ]);
    return box.run(['--case-timeout', `${2 * limit}`]);
  };
  // The debugger's own limit is fixed, so it can only be given another try.
  const missedStacks = (out) =>
    readEvents(out, 'test-finished').some(({ output }) => /from gdb: did not finish/.test(output));
  const result = await withEnoughTime(
    box,
    1,
    attempt,
    ({ out }, arrivals) => countTimeouts(out) > arrivals || missedStacks(out),
  );
  t.has(testsOf(result), {
    hangs: { outcome: 'timeout', causeKind: 'timeout', signal: undefined },
    late: { outcome: 'timeout' },
    cases: { cases: { passed: 19, failed: 1, missing: 0 } },
  });
  const [hangs, cases] = [finishOf(result, 'hangs'), finishOf(result, 'cases')];
  t.equal(hangs.seconds, result.limit);
  t.match(hangs.output, /^waiting\n\n\[rocm-ctest: the stacks of sleep [^]*#0 .*sleep/);
  t.match(cases, { end: 'cut', output: /Case::TestBody/ });
  const { log } = readEvents(result.out, 'test-started').find(({ name }) => name === 'cases');
  t.match(readFileSync(join(result.out, log), 'utf8'), 'Case::TestBody');
  t.match(result.stdout, 'Case::TestBody');
});

t.test('a debugger that hangs holds up neither the test nor a stop', async (t) => {
  const box = new Sandbox(t);
  box.script('rocm/bin/rocgdb', 'echo > "$BOX/attached"; exec sleep 600');
  /** `run` gets the test's limit, which has to find the test asleep. */
  const onceAttached = (run) => {
    const attempt = (TIMEOUT) => {
      rmSync(box.path('attached'), { force: true });
      box.payload('bin/suite', [{ name: 'hangs', sh: HANG, TIMEOUT }]);
      return run(TIMEOUT);
    };
    return withEnoughTime(box, 1, attempt, (_, arrivals) => arrivals === 0 || !box.has('attached'));
  };
  const stopped = await onceAttached(async () => {
    const child = box.cli(['-o', 'stopped']);
    await waitFor(() => box.has('attached') || child.exitCode !== null);
    child.kill('SIGTERM');
    return child;
  });
  t.equal(stopped.exitCode, 143);
  t.notOk(isAlive(Number(box.read('pid'))));
  t.notMatch(finishOf({ out: box.path('stopped') }, 'hangs').output ?? '', 'did not finish');
  const cut = await onceAttached((limit) => box.run(['--deadline', `${5 * limit}`]));
  t.equal(cut.exitCode, 1, 'a deadline does not undo the time-out');
  t.match(finishOf(await onceAttached(() => box.run()), 'hangs'), {
    status: 'timeout',
    output: /no stacks of sleep .* within 5s/,
  });
});
