import { readFileSync } from 'node:fs';
import t from 'tap';
import { SubmissionFolder } from '../../dist/cluster/submission.js';
import { readJson, root } from '../support/cli.js';
import { LoginNode } from '../support/fakeSlurm.js';

async function submitted(t, ...args) {
  const box = new LoginNode(t);
  await box.submit(['--shards', '4', ...args]);
  return box;
}

t.test('a shard is resubmitted as it was, with new flags on top for that once', async (t) => {
  const box = await submitted(
    t,
    '--retries',
    '2',
    '--',
    '--gpus=1',
    '--hold',
    '-d',
    'afterok:5',
    '--time=10',
  );
  const elsewhere = { cwd: box.prefix, env: { ROCM_PATH: '/absent', TEST_TYPE: 'quick' } };
  const args = ['--shard', '4', '--shard', '2/4', '--timeout', '9m', '--', '--time=60'];
  t.match(await box.cli(['submit', '-o', '../out', ...args], elsewhere), { exitCode: 0 });
  const array = box.calls('sbatch')[2];
  t.ok(array.includes('--array=2,4'));
  t.same(array.slice(5, -1), ['--gpus=1', '--time=10', '--time=60']);
  t.match(box.read('out/slurm/task.sh'), /--retries 2 .*--timeout 540 /);
  t.notMatch((await box.submit(['--shard', '2', '--dry-run'])).stdout, /--timeout|--time=60/);
});

t.test('the new merge waits for the earlier jobs that have not ended', async (t) => {
  const box = await submitted(t);
  box.fake({ squeue: 'printf "%s\\n" "1|1|RUNNING|None" "1|2|CANCELLED|None" "2|N/A|PENDING|Dependency"' });
  t.match(await box.submit(['--shard', '1']), { exitCode: 2, stderr: /still running.*scancel 1_1/ });
  await box.submit(['--shard', '2']);
  t.ok(box.calls('sbatch')[3].includes('--dependency=afterany:3:1:2'));

  box.fake({ squeue: 'echo "slurm_load_jobs error: Invalid job id specified" >&2; exit 1' });
  await box.submit(['--shard', '2']);
  t.ok(
    box.calls('sbatch')[5].includes('--dependency=afterany:5'),
    'but not for those that Slurm has forgotten',
  );
});

t.test('a shard that would not fit the others is refused', async (t) => {
  const box = await submitted(t);
  const refuses = async (args, stderr) =>
    t.match(await box.submit(args), { exitCode: 2, stderr }, args.join(' '));
  await refuses(['--shard', '5'], /no shard 5 of 4/);
  await refuses(['--shard', '2/3'], /has 4 shards, not 3/);
  await refuses(['--shard', '2', '-E', 'a'], /the plan is now/);
  await refuses(['--shard', '2', '--gpu-arch', 'gfx90a'], /the plan is now/);
  await refuses(['--shard', '2', '--seed', '7'], /cannot change --seed/);
  box.payload('bin/suite', ['a', 'b', 'new']);
  await refuses(['--shard', '2'], /the plan is now/);
  box.write('out/slurm/submission.json', '{"version":3}');
  await refuses(['--shard', '2'], /version 3 is newer/);
  box.write('out/slurm/submission.json', '{"version":1}');
  await refuses(['--shard', '2'], /not what submit wrote/);
  t.equal(box.calls('sbatch').length, 2);
});

t.test('with no plan to compare, any change to the selection is refused', async (t) => {
  const box = await submitted(t, '--no-check', '-E', 'a');
  for (const change of [
    ['-E', 'b'],
    ['--test-type', 'all'],
    ['--rocm-path', '.'],
    ['suite'],
    ['--check', '-R', 'b'],
  ]) {
    const refusal = { exitCode: 2, stderr: /cannot change .* no plan to compare/ };
    t.match(await box.submit(['--shard', '1', ...change]), refusal, change.join(' '));
  }
  t.equal(box.calls('sbatch').length, 2);
  const same = ['-E', 'a', '--rocm-path', 'rocm'];
  t.match(await box.submit(['--shard', '1', ...same, '--python', 'python3', '--retries', '1']), {
    exitCode: 0,
  });

  const checked = await submitted(t);
  t.match(await checked.submit(['--shard', '1', '--no-check', '-E', 'a']), {
    exitCode: 2,
    stderr: /cannot change --exclude-regex/,
  });
});

for (const version of [1, 2]) {
  t.test(`a shard of a version ${version} submission is resubmitted as it was`, async (t) => {
    const box = new LoginNode(t);
    const sample = readFileSync(`${root}/test/samples/submission-v${version}.json`, 'utf8');
    box.write('out/slurm/submission.json', sample.replaceAll('/opt/rocm', box.prefix));
    t.match(await box.submit(['--shard', '2', '--dry-run']), {
      exitCode: 0,
      stdout: /--time=10[^]*--retries 2/,
    });
    t.match(await box.submit(['--shard', '2']), { exitCode: 0 });
    t.match(await box.task(2), { exitCode: 0 });
    t.equal(box.ran().length, 1);
    const { settings, jobs } = readJson(box.path('out/slurm/submission.json'));
    t.strictSame(settings, { prefix: box.prefix, tier: 'full', retries: 2 });
    t.equal(jobs.length, 2);
  });
}

t.test('every flag that version 1 could hold becomes its setting', async (t) => {
  const box = new LoginNode(t);
  const flags = [
    ['component', ['a', 'b'], 'components', ['a', 'b']],
    ['rocm-path', ['/old', '/new'], 'prefix', '/new'],
    ['ctest-dir', ['/build'], 'ctestDir', '/build'],
    ['profiles', ['/p', '/q'], 'profileFolders', ['/p', '/q']],
    ['build-config', ['Debug'], 'buildConfig', 'Debug'],
    ['python', ['python3.12'], 'pythons', ['python3.12']],
    ['list-timeout', ['90'], 'listSeconds', 90],
    ['test-type', ['quick'], 'tier', 'quick'],
    ['gpu-arch', ['gfx942'], 'arch', 'gfx942'],
    ['test', ['-x'], 'tests', ['-x']],
    ['occurrence', ['2'], 'occurrence', 2],
    ['tests-regex', ['r'], 'include', ['r']],
    ['exclude-regex', ['e'], 'exclude', ['e']],
    ['label-regex', ['l'], 'labels', ['l']],
    ['label-exclude', ['le'], 'excludeLabels', ['le']],
    ['exclude-from', ['/i'], 'ignoreLists', ['/i']],
    ['timings', ['/t'], 'timingsFile', '/t'],
    ['gpus', [' ALL'], 'gpus', 'all'],
    ['parallel', ['08'], 'parallel', 8],
    ['require-gpu', true, 'requireGpu', true],
    ['preflight', false, 'preflight', false],
    ['timeout', ['1h30m'], 'timeoutSeconds', 5400],
    ['deadline', ['0.5s'], 'deadlineSeconds', 0.5],
    ['retries', ['0'], 'retries', 0],
    ['max-failures', ['3'], 'maxFailures', 3],
    ['strict', true, 'strict', true],
    ['allow-skipped', true, 'allowSkipped', true],
    ['verbose', false, 'verbose', false],
  ];
  const runFlags = { ...Object.fromEntries(flags), 'log-format': ['JSON'], 'log-level': ['debug'] };
  const sample = readJson(root, 'test/samples/submission-v1.json');
  box.write('out/slurm/submission.json', JSON.stringify({ ...sample, runFlags }));
  const { settings, logging } = new SubmissionFolder(box.path('out')).read();
  t.strictSame(settings, Object.fromEntries(flags.map((row) => row.slice(2))));
  t.strictSame(logging, { format: 'json', level: 'debug' });
});

t.test('a version 1 submission that exported BUILD_VARIANT keeps it', async (t) => {
  const box = new LoginNode(t);
  const sample = readJson(root, 'test/samples/submission-v1.json');
  const sbatchFlags = ['--export=ALL,BUILD_VARIANT=asan'];
  box.write('out/slurm/submission.json', JSON.stringify({ ...sample, sbatchFlags }));
  t.match(await box.submit(['--shard', '2']), { exitCode: 0 });
  t.notMatch(box.read('out/slurm/task.sh'), 'BUILD_VARIANT');
});

t.test('a switch can be turned off for one resubmission', async (t) => {
  const box = await submitted(t, '--strict', '--retries', '1');
  t.notMatch((await box.submit(['--shard', '1', '--no-strict', '--dry-run'])).stdout, ' --strict');
  t.match(await box.submit(['--shard', '1', '--repeat', '2']), {
    exitCode: 2,
    stderr: '--retries would hide',
  });
});
