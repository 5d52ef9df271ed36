import { readFileSync } from 'node:fs';
import t from 'tap';
import { root } from '../support/cli.js';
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
  t.match(box.read('out/slurm/task.sh'), /--retries 2 .*--timeout 9m/);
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
  box.payload('bin/suite', ['a', 'b', 'new']);
  await refuses(['--shard', '2'], /the plan is now/);
  box.write('out/slurm/submission.json', '{"version":2}');
  await refuses(['--shard', '2'], /version 2 is newer/);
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
  const same = ['-E', 'a', '--test-type', 'full', '--rocm-path', 'rocm'];
  t.match(await box.submit(['--shard', '1', ...same, '--python', 'python3', '--retries', '1']), {
    exitCode: 0,
  });

  const checked = await submitted(t);
  t.match(await checked.submit(['--shard', '1', '--no-check', '-E', 'a']), {
    exitCode: 2,
    stderr: /cannot change --exclude-regex/,
  });
});

t.test('a shard of a version 1 submission is resubmitted as it was', async (t) => {
  const box = new LoginNode(t);
  const sample = readFileSync(`${root}/test/samples/submission-v1.json`, 'utf8');
  box.write('out/slurm/submission.json', sample.replaceAll('/opt/rocm', box.prefix));
  t.match(await box.submit(['--shard', '2', '--dry-run']), {
    exitCode: 0,
    stdout: /--time=10[^]*--retries 2/,
  });
});
