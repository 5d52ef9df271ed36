import { rmSync } from 'node:fs';
import t from 'tap';
import { readOutcomes } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';
import { suite } from '../support/suite.js';

t.test('--rerun runs what failed or never ran, can be sharded, and completes the verdict', async (t) => {
  const { box, shard, merge } = suite(t);
  await shard('1/2', 'all/1', ['--test-type', 'quick', '--gpu-arch', 'gfx942'], { FAIL: 'a' });
  box.ran();
  const rerun = (spec, out, env) => shard(spec, out, ['--rerun', 'all'], { ROCM_PATH: '', ...env });
  t.equal((await rerun('1/2', 'all/again-1')).exitCode, 0);
  t.equal((await merge('all')).exitCode, 4);
  t.equal((await rerun('2/2', 'all/again-2', { FAIL: 'b' })).exitCode, 1);
  t.same(box.ran().sort(), ['a', 'b', 'd']);
  t.match(await merge('all/again-1'), { exitCode: 4, stdout: /merge them together with/ });

  await rerun('1/1', 'all/last');
  t.same(box.ran(), ['b']);
  const final = await merge('all');
  t.equal(final.exitCode, 0);
  t.same(readOutcomes(final.out), { a: 'flaky', b: 'flaky', c: 'passed', d: 'passed' });
  t.match(await rerun('1/1', 'unused'), { exitCode: 0, stdout: /Nothing to rerun/ });
});

t.test('--rerun brings fixtures and dependencies along', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', [
    { name: 'up', sh: '[ -z "$FAIL" ]', FIXTURES_SETUP: 'f' },
    ...['before', 'unrelated'],
    ...['x', 'y'].map((name) => ({
      name,
      FIXTURES_REQUIRED: 'f',
      ...(name === 'x' && { DEPENDS: 'before' }),
    })),
  ]);
  for (const k of [1, 2]) await box.run(['--shard', `${k}/2`], { out: `all/${k}`, env: { FAIL: '1' } });
  box.ran();
  await box.run(['--rerun', 'all'], { out: 'again' });
  t.same(box.ran().sort(), ['before', 'up', 'x', 'y']);
  t.equal((await box.run(['merge', 'all', 'again'])).exitCode, 0);
});

t.test('a rerun whose GoogleTest cases are all skipped mends nothing', async (t) => {
  const box = new Sandbox(t);
  const counts = ['[==========] 1 test from 1 test suite ran.', '[  $RESULT] 1 test,'].join('\n');
  box.payload('bin/rocblas', [{ name: 'a', sh: `echo "${counts}"; [ "$RESULT" != "FAILED  " ]` }]);
  await box.run([], { out: 'first', env: { RESULT: 'FAILED  ' } });
  await box.run(['--rerun', 'first'], { out: 'again', env: { RESULT: 'SKIPPED ' } });
  t.same(readOutcomes((await box.run(['merge', 'first', 'again'])).out), { a: 'failed' });
});

t.test("last night's rerun does not mend tonight's failure", async (t) => {
  const { box, shard, merge } = suite(t);
  await shard('1/1', 'run', [], { FAIL: 'a' });
  await shard('1/1', 'again', ['--rerun', 'run']);
  rmSync(box.path('run'), { recursive: true });
  await shard('1/1', 'run', [], { FAIL: 'a' });
  t.equal((await merge('run', 'again')).exitCode, 1);
});

t.test('a clean-up that fails in any shard of a rerun has failed', async (t) => {
  const box = new Sandbox(t);
  const sh = 'case " $FAIL " in *" $0 "*) exit 1;; esac';
  box.payload('bin/p', [
    ...['x', 'y'].map((name) => ({ name, sh, FIXTURES_REQUIRED: 'f' })),
    { name: 'down', sh, FIXTURES_CLEANUP: 'f' },
  ]);
  await box.run([], { out: 'all/first', env: { FAIL: 'x y' } });
  for (const [k, FAIL] of [
    [1, 'down'],
    [2, ''],
  ])
    await box.run(['--rerun', 'all/first', '--shard', `${k}/2`], { out: `all/${k}`, env: { FAIL } });
  t.same(readOutcomes((await box.run(['merge', 'all'])).out), { down: 'failed', x: 'flaky', y: 'flaky' });
});

t.test('the shards of a rerun agree after a shard of an earlier one was lost', async (t) => {
  const { box, shard, merge } = suite(t);
  await shard('1/1', 'first', [], { FAIL: 'a b c d' });
  await shard('1/2', 'second/1', ['--rerun', 'first'], { FAIL: 'c' });
  box.ran();
  for (const k of [1, 2]) await shard(`${k}/2`, `third/${k}`, ['--rerun', 'first', '--rerun', 'second']);
  t.same(box.ran().sort(), ['b', 'c', 'd']);
  t.equal((await merge('first', 'second', 'third')).exitCode, 0);
});

t.test('with nothing to rerun, the verdict is that of the records', async (t) => {
  const { shard, merge } = suite(t);
  await shard('1/1', 'green');
  t.equal((await shard('1/1', 'again', ['--rerun', 'green'])).exitCode, 0);
  t.equal((await merge('green', 'again')).exitCode, 0);
  await shard('1/1', 'skipped', ['--test', 'a'], { SKIP: 'a' });
  t.match(await shard('1/1', 'again', ['--rerun', 'skipped']), {
    exitCode: 4,
    stderr: /has nothing to rerun, but has not passed: everything that ran was skipped/,
  });
  t.equal((await shard('1/1', 'again', ['--rerun', 'skipped', '--allow-skipped'])).exitCode, 0);
});

t.test('a rerun keeps --timeout, and is chosen by a family of architectures', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', [{ name: 'a', sh: 'sleep 600' }]);
  await box.run(['--timeout', '0.2', '--gpu-arch', 'gfx942'], { out: 'first' });
  const rerun = (AMDGPU_FAMILIES) => box.run(['--rerun', 'first'], { env: { AMDGPU_FAMILIES } });
  t.match(await rerun('gfx94X-dcgpu'), { exitCode: 1, stdout: /timed out after 0.2s/ });
  t.match(await rerun('gfx1100'), {
    exitCode: 2,
    stderr: /no record matches gfx1100, .* hold p \(full, gfx942\)/,
  });
});

t.test('a rerun serves one build, and compare keeps builds apart', async (t) => {
  const { box, shard, merge } = suite(t);
  await shard('1/1', 'before', ['-C', 'Debug']);
  await shard('1/1', 'all/debug', ['-C', 'Debug'], { FAIL: 'a' });
  await shard('1/1', 'all/release', ['-C', 'Release'], { FAIL: 'b' });
  t.match(await shard('1/1', 'again', ['--rerun', 'all']), {
    exitCode: 2,
    stderr: /Debug\) and p .*Release\), which differ in the build .*Name the folders of one/,
  });
  await shard('1/1', 'all/release', ['-C', 'Release']);
  t.match((await merge('all')).stdout, /Suite p \(full, no ROCm version Debug\)/);
  t.equal((await box.cli(['compare', 'before', 'all'])).exitCode, 1);
});

t.test('a slice that failed to start, and holds no case, is mended', async (t) => {
  const box = new Sandbox(t);
  const sh =
    '[ -z "$BROKEN" ] && echo "[==========] $((1 - GTEST_SHARD_INDEX)) tests from 1 test suite ran."';
  box.payload('bin/rocblas', [{ name: 'a', sh }]);
  await box.run(['--shard', '1/2'], { out: 'all/1' });
  await box.run(['--shard', '2/2'], { out: 'all/2', env: { BROKEN: '1' } });
  t.equal((await box.run(['--rerun', 'all'], { out: 'again' })).exitCode, 0);
  t.same(readOutcomes((await box.run(['merge', 'all', 'again'])).out), { a: 'flaky' });
});

t.test('a rerun that stops in its set-up takes nothing from the originals', async (t) => {
  const { shard, merge } = suite(t);
  await shard('1/1', 'first', [], { FAIL: 'a' });
  t.equal((await shard('1/1', 'again', ['--rerun', 'first', '--require-gpu'])).exitCode, 3);
  t.equal((await merge('first', 'again')).exitCode, 1);
  await shard('1/1', 'again', ['--rerun', 'first']);
  t.equal((await merge('first', 'again')).exitCode, 0);
});

t.test("a rerun and the command to reproduce keep GoogleTest's filter", async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', [{ name: 'a', sh: 'echo "filter $GTEST_FILTER"; exit 1' }]);
  const first = await box.run([], { env: { GTEST_FILTER: 'A.*' } });
  t.match(first.stdout, /env 'GTEST_FILTER=A.\*' node /);
  t.match((await box.run(['--rerun', first.out])).stdout, '| filter A.*');
});

t.test('each round of a sharded rerun in one folder runs every leftover', async (t) => {
  const { box, shard, merge } = suite(t);
  await shard('1/1', 'all/first', [], { FAIL: 'a b' });
  for (const FAIL of ['a b', '']) {
    box.ran();
    for (const k of [1, 2]) await shard(`${k}/2`, `all/${FAIL.length}-${k}`, ['--rerun', 'all'], { FAIL });
    t.same(box.ran(), ['a', 'b']);
  }
  t.equal((await merge('all')).exitCode, 0);
});
