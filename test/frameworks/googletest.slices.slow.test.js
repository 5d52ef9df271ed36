import t from 'tap';
import { execa } from 'execa';
import { readEvents, readJson } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';
import { requireTool } from '../support/tools.js';

const SOURCE = `
#include <gtest/gtest.h>
#include <cstdlib>
#include <fstream>

class Cases : public testing::TestWithParam<int> {};
TEST_P(Cases, Runs) {
  if (std::getenv("SKIP_ALL")) GTEST_SKIP();
  const std::string name = std::string(std::getenv("ENTRY")) + ":" + std::to_string(GetParam());
  std::ofstream(std::getenv("RAN"), std::ios::app) << name + '\\0';
  const char* exiting = std::getenv("EXITING");
  if (exiting && name == exiting) std::exit(0);
  const char* failing = std::getenv("FAILING");
  EXPECT_FALSE(failing && name == failing);
}
INSTANTIATE_TEST_SUITE_P(All, Cases, testing::Range(0, 60));
`;

const build = new Sandbox(t);
const binary = build.path('cases');
const compiler = requireTool('g++', 'Install g++ and libgtest-dev');
await execa(compiler, [
  build.write('cases.cpp', SOURCE),
  '-o',
  binary,
  '-lgtest',
  '-lgtest_main',
  '-pthread',
]);

function install(t, entries, ...args) {
  const box = new Sandbox(t);
  const names = Array.from({ length: entries }, (_, entry) => `e${entry}`);
  box.payload(
    'bin/rocblas',
    names.map((name) => ({ name, command: [binary, ...args], ENVIRONMENT: `ENTRY=${name}`, LABELS: 'full' })),
  );
  const cases = names.flatMap((name) => Array.from({ length: 60 }, (_, index) => `${name}:${index}`)).sort();
  return { box, cases };
}

async function runShards(box, total, args = () => [], env = {}) {
  const results = [];
  for (let index = 1; index <= total; index++) {
    const shard = { TEST_COMPONENT: 'rocblas', SHARD_INDEX: `${index}`, TOTAL_SHARDS: `${total}`, ...env };
    results.push(await box.run(args(index), { out: `shards/${index}`, env: shard }));
  }
  return results;
}

for (const entries of [1, 8]) {
  for (const total of [1, 4, 6]) {
    t.test(`${entries} entries on ${total} shards run every case once`, async (t) => {
      const { box, cases } = install(t, entries);
      const results = await runShards(box, total);
      t.same(
        results.map(({ exitCode }) => exitCode),
        Array(total).fill(0),
      );
      t.same(box.ran().sort(), cases);
      t.notMatch(results[0].stderr, /ignores GTEST_SHARD_INDEX/);
      t.match(readEvents(results[0].out, 'test-finished')[0].cases, { ran: 60 / total, passed: 60 / total });
      const merged = await box.run(['merge', 'shards']);
      t.equal(merged.exitCode, 0);
      t.match(merged.stdout, `PASSED ${cases.length} cases in`);
    });
  }
}

t.test('shards with different numbers of GPUs still run every case once', async (t) => {
  const { box, cases } = install(t, 2, '--gtest_color=yes');
  box.gpus(Array(4).fill(90402));
  const results = await runShards(box, 3, (index) => [[], ['--gpus', '3'], ['--gpus', 'all']][index - 1]);
  t.same(box.ran().sort(), cases);
  t.equal(readEvents(results[2].out, 'test-finished').length, 8);
  const merged = await box.run(['merge', 'shards']);
  t.equal(merged.exitCode, 0);
  t.same(
    readJson(merged.out, 'summary.json').suites[0].tests.map((test) => test.cases.ran),
    [60, 60],
  );
});

t.test('a failing slice is reproduced with the same cases, and rerun with the failed one', async (t) => {
  const { box } = install(t, 1);
  box.gpus([90402, 90402]);
  const results = await runShards(box, 2, () => ['--gpus', '2'], { FAILING: 'e0:7' });
  t.same(
    results.map(({ exitCode }) => exitCode),
    [0, 1],
  );
  box.ran();
  const slice = Array.from({ length: 15 }, (_, step) => `e0:${3 + 4 * step}`);

  const { reproduce } = readJson(results[1].out, 'summary.json').suites[0].tests[0];
  await execa('bash', ['-c', reproduce], { cwd: box.dir, env: box.env });
  t.same(box.ran(), slice);

  t.equal((await box.run(['--rerun', 'shards'], { out: 'rerun' })).exitCode, 0);
  t.same(box.ran(), ['e0:7']);
  t.match(await box.run(['merge', 'shards', 'rerun']), { exitCode: 0, stdout: /1 flaky/ });
});

t.test('a slice with no case is normal, a whole set with none is not', async (t) => {
  const few = install(t, 1, '--gtest_filter=*/7').box;
  t.same(
    (await runShards(few, 3)).map(({ exitCode }) => exitCode),
    [0, 0, 0],
  );
  t.equal((await few.run(['merge', 'shards'])).exitCode, 0);

  const none = install(t, 2, '--gtest_filter=nothing').box;
  t.match(await none.run(['rocblas']), { exitCode: 4, stdout: /no GoogleTest case ran/ });
  t.same(
    (await runShards(none, 3)).map(({ exitCode }) => exitCode),
    [4, 0, 0],
  );
  t.match(await none.run(['merge', 'shards']), { exitCode: 4, stdout: /no GoogleTest case ran/ });
});

t.test('cases that are all skipped prove nothing', async (t) => {
  const { box } = install(t, 2);
  const env = { SKIP_ALL: '1' };
  t.match(await box.run(['rocblas'], { env }), { exitCode: 4, stdout: /everything that ran was skipped/ });
  t.equal((await box.run(['rocblas', '--allow-skipped'], { env })).exitCode, 0);
  await runShards(box, 2, undefined, env);
  t.equal((await box.run(['merge', 'shards'])).exitCode, 4);
});

t.test('a script beside them does not make up for cases that were all skipped', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/rocprim', [{ name: 'cases', command: [binary] }, 'script']);
  t.match(await box.run([], { env: { SKIP_ALL: '1' } }), {
    exitCode: 4,
    stdout: /rocprim: everything that ran was skipped/,
  });
});

t.test('a binary that exits 0 before its last case has failed', async (t) => {
  const { box } = install(t, 1);
  t.match(await box.run([], { env: { EXITING: 'e0:3' } }), {
    exitCode: 1,
    stdout: /e0.* - it exited with code 0 before GoogleTest had run all its cases/,
  });
});

t.test('a driver that hides a failed case fails, unless it does that on purpose', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/rocblas', [{ name: 'driver', sh: `ENTRY=e FAILING=e:1 ${binary}; true` }]);
  t.match(await box.run(), {
    exitCode: 1,
    stdout: /FAIL.* 1 GoogleTest case failed, although .*failsOnPurpose/,
  });
  box.write('profiles/rocblas.yaml', 'extends: rocblas\nfailsOnPurpose: { names: [driver] }');
  t.match(await box.run(['--strict', '--profiles', 'profiles']), {
    exitCode: 0,
    stdout: /PASSED 60 cases in 1 test: 59 passed, 1 failed as expected$/,
  });
});

t.test('an inherited filter is noted by merge, and must be the same in every shard', async (t) => {
  const { box, cases } = install(t, 1);
  await runShards(box, 2, undefined, { GTEST_FILTER: '' });
  t.same(box.ran().sort(), cases, 'a blank one is dropped');
  await runShards(box, 2, undefined, { TESTBRIDGE_TEST_ONLY: '*1' });
  t.match(await box.run(['merge', 'shards']), {
    exitCode: 0,
    stdout: /TESTBRIDGE_TEST_ONLY=\*1 was inherited/,
  });
  await box.run(['rocblas', '--shard', '2/2'], { out: 'shards/2' });
  t.match(await box.run(['merge', 'shards']), {
    exitCode: 4,
    stdout: /did not select the same GoogleTest cases/,
  });
});

t.test('entries that describe a whole binary, or slice it themselves, are not sliced', async (t) => {
  const box = new Sandbox(t);
  box.gpus(Array(3).fill(90402));
  const entry = (...settings) => ['env', ...settings, binary];
  box.payload('bin/rocblas', [
    { name: 'fails', command: entry('ENTRY=f', 'FAILING=f:0'), WILL_FAIL: 'ON' },
    { name: 'pattern', command: entry('ENTRY=p'), PASS_REGULAR_EXPRESSION: 'Runs/59' },
    ...[0, 1].map((k) => ({
      name: `half${k}`,
      command: entry('ENTRY=h', 'GTEST_TOTAL_SHARDS=2', `GTEST_SHARD_INDEX=${k}`),
    })),
  ]);
  t.match(await runShards(box, 2, () => ['--gpus', 'all']), [{ exitCode: 0 }, { exitCode: 0 }]);
  const ran = box.ran();
  t.same([ran.length, new Set(ran).size], [180, 180]);
});

t.test('a binary that ends early fails although another run finishes after it', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/rocblas', [{ name: 'driver', sh: `export ENTRY=e; EXITING=e:1 ${binary}; ${binary}` }]);
  t.match(await box.run(), {
    exitCode: 1,
    stdout: /FAIL.* it exited with code 0 before GoogleTest had run all its cases$/m,
  });
});
