import { symlinkSync } from 'node:fs';
import t from 'tap';
import { readEvents } from '../support/cli.js';
import { LoginNode } from '../support/fakeSlurm.js';

const VARIABLE = 'ROCPROFILER_COMPUTE_TEST_DIR';

function withTwoPayloads(t) {
  const box = new LoginNode(t);
  box.payload('libexec/rocprofiler-compute', ['installed']);
  return { box, built: box.payload(`../it's $built`, ['built']) };
}

for (const check of ['--check', '--no-check']) {
  const args = ['rocprofiler-compute', '--shards', '1', '--no-preflight', check];

  t.test(`${check}: the payload that a variable names is the one that every attempt runs`, async (t) => {
    const { box } = withTwoPayloads(t);
    await box.submit(args, { env: { [VARIABLE]: `it's $built` } });
    await box.task(1);
    t.same(box.ran(), ['built']);
    t.match(await box.submit(['--shard', '1']), { exitCode: 0 });
    await box.task(1);
    t.same(box.ran(), ['built']);
  });

  t.test(`${check}: a payload variable that was unset stays so`, async (t) => {
    const { box, built } = withTwoPayloads(t);
    await box.submit(args);
    const env = { [VARIABLE]: built };
    t.match(await box.submit(['--shard', '1'], { env }), { exitCode: 0 });
    await box.task(1, env);
    t.same(box.ran(), ['installed']);
  });

  t.test(`${check}: the environment of a resubmission changes nothing`, async (t) => {
    const box = new LoginNode(t, ['a']);
    box.payload('bin/second', ['b']);
    box.payload('../other/bin/suite', ['other']);
    box.write('other/lib/.keep', '');
    await box.submit(['--shards', '1', check]);
    const env = {
      ROCM_PATH: box.path('other'),
      TEST_TYPE: 'all',
      TEST_COMPONENT: 'suite',
      AMDGPU_FAMILIES: 'gfx90a',
    };
    t.match(await box.submit(['--shard', '1'], { env }), { exitCode: 0 });
    await box.task(1, env);
    t.same(box.ran().sort(), ['a', 'b']);
    const [{ prefix, tier, arch }] = readEvents(box.path('out/shards/1'), 'run-started');
    t.strictSame({ prefix, tier, arch }, { prefix: box.prefix, tier: 'full', arch: undefined });
  });
}

t.test('--no-check pins a prefix that only the nodes have, or that there is none', async (t) => {
  const box = new LoginNode(t);
  const dryRun = (env) => box.submit(['--shards', '1', '--no-check', '--dry-run'], { env });
  t.match(await dryRun({ ROCM_PATH: '/absent/rocm' }), { stdout: ' --rocm-path /absent/rocm ' });
  t.match(await dryRun({ THEROCK_BIN_DIR: '/absent/rock/bin/' }), { stdout: ' --rocm-path /absent/rock ' });
  symlinkSync(box.prefix, box.path('latest'));
  t.match(await dryRun({ ROCM_PATH: 'latest' }), { stdout: ` --rocm-path ${box.prefix} ` });
  t.match(await dryRun({ ROCM_PATH: '' }), {
    stdout: 'unset THEROCK_BIN_DIR\nunset ROCM_PATH\n',
    stderr: 'no prefix is named',
  });
});

t.test('an --export that the script would override is refused', async (t) => {
  const { box, built } = withTwoPayloads(t);
  const args = ['--shards', '1', '--no-check', '--'];
  for (const flags of [[`--export=ALL,${VARIABLE}=${built}`], ['--export', `${VARIABLE}=${built}`]])
    t.match(await box.submit([...args, ...flags]), {
      exitCode: 2,
      stderr: `--export cannot set ${VARIABLE}`,
    });
  t.same(box.calls('sbatch'), []);
  const agreeing = [...args, `--export=OTHER=1,${VARIABLE}=${built}`];
  t.match(await box.submit(agreeing, { env: { [VARIABLE]: built } }), { exitCode: 0 });
});

t.test('every attempt has the BUILD_VARIANT of the submission, or none', async (t) => {
  for (const variant of ['debug', undefined]) {
    const box = new LoginNode(t, [{ name: 'a', sh: 'echo "${BUILD_VARIANT-none}" > "$BOX/variant"' }]);
    await box.submit(['--shards', '1'], { env: { BUILD_VARIANT: variant } });
    const env = { BUILD_VARIANT: 'other' };
    t.match(await box.submit(['--shard', '1'], { env }), { exitCode: 0 });
    await box.task(1, env);
    t.equal(box.read('variant'), `${variant ?? 'none'}\n`);
  }
});

t.test('of several families, each task takes the one of its own GPU', async (t) => {
  const box = new LoginNode(t, ['a']);
  await box.submit(['--shards', '1'], { env: { AMDGPU_FAMILIES: 'gfx110X-all,gfx94X-dcgpu' } });
  box.gpus([90402]);
  await box.task(1, { ROCM_CTEST_SYSTEM_ROOT: box.path('system'), AMDGPU_FAMILIES: 'gfx90a' });
  t.match(readEvents(box.path('out/shards/1'), 'run-started'), [{ arch: /^gfx94/ }]);
});

t.test('known failures and regex lists are checked first, and stay as they were', async (t) => {
  const box = new LoginNode(t, ['a', 'left-out', { name: 'bad', sh: 'exit 1' }]);
  const args = ['--shards', '1', '--known-failures', 'known.yaml', '--exclude-regex-from', 'list.txt'];
  box.write('list.txt', '^left\n');
  box.write('known.yaml', 'version: 1\nfailures:\n  - test: bad\n');
  t.match(await box.submit([...args, '--no-check']), { exitCode: 2, stderr: /known.yaml:3/ });
  box.write('known.yaml', 'version: 1\nfailures:\n  - test: bad\n    reason: wrong sum\n');
  t.match(await box.submit(args), { exitCode: 0 });
  for (const file of ['known.yaml', 'list.txt']) box.write(file, '');
  t.match(await box.task(1), { exitCode: 0 });
  t.same(box.ran().sort(), ['a', 'bad']);
});
