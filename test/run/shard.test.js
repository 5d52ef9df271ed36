import { readFileSync, readdirSync } from 'node:fs';
import { parseXml } from '@rgrove/parse-xml';
import t from 'tap';
import { PATIENCE_SECONDS, readEvents, readJson } from '../support/cli.js';
import { HOSTILE_NAMES } from '../support/names.js';
import { Sandbox } from '../support/sandbox.js';

t.test('shards that share a prefix run every test once, whatever its name', async (t) => {
  const box = new Sandbox(t);
  const names = [...HOSTILE_NAMES, 'twin', 'twin'];
  box.payload('bin/one', names.slice(0, 8));
  box.payload('share/deep/two', names.slice(8));
  const results = await Promise.all(
    [1, 2, 3].map((k) => box.run(['--shard', `${k}/3`], { out: `shards/${k}` })),
  );
  t.same(
    results.map(({ exitCode }) => exitCode),
    [0, 0, 0],
  );
  t.same(box.ran().sort(), names.toSorted());

  const { shards, fingerprint } = await box.json(['plan', '--shards', '3']);
  for (const [position, { out }] of results.entries()) {
    const finished = readEvents(out, 'test-finished').map(({ name }) => name);
    t.same(finished.sort(), shards[position].tests.map(({ name }) => name).sort(), 'it ran what plan shows');
    t.equal(readEvents(out, 'planned')[0].fingerprint, fingerprint);
    t.equal(readdirSync(`${out}/logs`).length, finished.length, 'every log is a file of its own in logs/');
    t.doesNotThrow(() => parseXml(readFileSync(`${out}/junit.xml`, 'utf8')));
  }
  t.notOk(box.has('pwned'));
  t.equal((await box.run(['merge', 'shards'])).exitCode, 0);
});

t.test('a global fixture repeats in each shard, and DEPENDS stay together', async (t) => {
  const box = new Sandbox(t);
  const user = (name, more) => ({ name, FIXTURES_REQUIRED: 'f', ...more });
  box.payload('bin/p', [
    user('second', { DEPENDS: 'first' }),
    ...['first', 'x', 'y'].map((name) => user(name)),
    { name: 'down', FIXTURES_CLEANUP: 'f' },
    { name: 'up', FIXTURES_SETUP: 'f' },
  ]);
  await box.run([], { env: { SHARD_INDEX: '1', TOTAL_SHARDS: '2' } });
  t.same(box.ran(), ['up', 'first', 'second', 'down']);
  await box.run(['--shard', '2/2'], { env: { SHARD_INDEX: '1', TOTAL_SHARDS: '5' } });
  t.same(box.ran(), ['up', 'x', 'y', 'down']);
});

t.test('an empty shard starts no batch and passes with a notice', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', ['a', 'b']);
  const result = await box.run(['--shard', '3/3']);
  t.match(result, { exitCode: 0, stdout: /this shard is empty/ });
  t.same([box.ran(), readEvents(result.out, 'batch-started')], [[], []]);
});

t.test('never green on nothing', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/skips', [
    { name: 'up', FIXTURES_SETUP: 'f', LABELS: 'fixture' },
    { name: 'a', sh: 'exit 77', SKIP_RETURN_CODE: 77, FIXTURES_REQUIRED: 'f' },
  ]);
  box.payload('bin/off', [{ name: 'b', DISABLED: 'ON' }]);
  t.match(await box.run(['skips']), { exitCode: 4, stdout: /skipped.*--allow-skipped/ });
  t.match(await box.run(['skips', '--allow-skipped']), { exitCode: 0 });
  t.match(await box.run(['skips', '-L', 'fixture']), {
    exitCode: 4,
    stdout: /a passing fixture is not a passing test/,
  });
  t.match(await box.run(['skips', '--test', 'up']), { exitCode: 0 });
  t.match(await box.run(['off']), { exitCode: 0, stdout: /DISABLED/ });
  t.match(await box.run(['--test', 'up', '--test', 'upp']), {
    exitCode: 4,
    stderr: /no test is named "upp". Did you mean "up"/,
  });

  const nothing = await box.run(['-R', 'nothing', '--shard', '2/2']);
  t.match(nothing, { exitCode: 4, stderr: /no test matched/ });
  t.match(readFileSync(`${nothing.out}/junit.xml`, 'utf8'), /<error type="unproven"/);
  t.equal(readJson(nothing.out, 'summary.json').verdict, 'unproven');
});

t.test('inherited variables change neither ctest nor GoogleTest', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', [{ name: 'a', sh: 'env > "$BOX/env"; echo x', PASS_REGULAR_EXPRESSION: 'x' }]);
  const env = {
    ...{ GTEST_SHARD_INDEX: '1', GTEST_TOTAL_SHARDS: '4', CTEST_PARALLEL_LEVEL: '9', CLICOLOR_FORCE: '1' },
    ...{
      CTEST_OUTPUT_ON_FAILURE: '1',
      CTEST_RESOURCE_GROUP_COUNT: '1',
      MAKEFLAGS: '-j4',
      GTEST_FILTER: 'A.*',
    },
  };
  t.match(await box.run([], { env }), { exitCode: 0, stderr: /warning: GTEST_FILTER=A.\* is inherited/ });
  t.same(box.read('env').match(/^(GTEST|CTEST_(?!INTERACTIVE)|CLICOLOR|MAKEFLAGS|DASHBOARD|DART).*/gm), [
    'GTEST_FILTER=A.*',
  ]);
});

t.test('an entry is sliced or dealt, never both', async (t) => {
  const box = new Sandbox(t);
  const sh = 'echo "$0 ${GTEST_SHARD_INDEX-none}/${GTEST_TOTAL_SHARDS-none}" >> "$BOX/seen"';
  box.payload('bin/rocfft', [
    { name: 'up', sh, FIXTURES_SETUP: 'f' },
    { name: 'sliced', sh, FIXTURES_REQUIRED: 'f' },
    { name: 'own', sh, ENVIRONMENT: ['GTEST_SHARD_INDEX=5', 'GTEST_TOTAL_SHARDS=9'] },
  ]);
  box.payload('bin/hipblas', [{ name: 'dealt', sh }]);
  const first = await box.run(['--shard', '1/2']);
  await box.run(['--shard', '2/2']);
  t.same(box.read('seen').trim().split('\n').sort(), [
    ...['dealt none/none', 'own 5/9', 'sliced 0/2', 'sliced 1/2', 'up none/none', 'up none/none'],
  ]);
  t.match(first.stderr, /warning: sliced ignores GTEST_SHARD_INDEX/);
});

t.test('--parallel overlaps tests, and the default does not', async (t) => {
  const box = new Sandbox(t);
  const meet = (own, other) => ({
    name: own,
    sh: `touch "$BOX/${own}"; until [ -e "$BOX/${other}" ]; do sleep 0.05; done`,
  });
  box.payload('bin/p', [meet('a', 'b'), meet('b', 'a')]);
  t.equal((await box.run(['--parallel', '2', '--timeout', `${PATIENCE_SECONDS}`])).exitCode, 0);
  box.payload('bin/p', [
    { ...meet('c', 'd'), TIMEOUT: 1 },
    { name: 'd', sh: 'touch "$BOX/d"' },
  ]);
  t.match(await box.run(), { exitCode: 1, stdout: /1 passed, 1 timed out/ });
});
