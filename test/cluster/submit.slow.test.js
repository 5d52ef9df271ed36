import { mkdirSync, symlinkSync } from 'node:fs';
import { execa } from 'execa';
import t from 'tap';
import { findOnPath } from '../../dist/base/files.js';
import { bin, cleanEnv, readEvents, root, waitFor } from '../support/cli.js';
import { ACCEPT, LoginNode } from '../support/fakeSlurm.js';

t.test('an array, and a merge after it that asks for no GPU', async (t) => {
  const box = new LoginNode(t);
  const flags = ['-p', 'mi300', '--gres', 'gpu:1', '--account=ci', '-t30', '--exclusive'];
  const result = await box.submit(['--shards', '3', '--throttle', '2', '--', ...flags]);
  t.match(result, { exitCode: 0, stdout: /3 shards as job 1, and the merge as job 2/ });
  const [array, merge] = box.calls('sbatch');
  t.ok(array.includes('--array=1-3%2'));
  t.same(array.slice(5, -1), flags);
  t.same(merge.slice(4, -1), ['-p', 'mi300', '--account=ci', '-t30', '--dependency=afterany:1']);
  t.same(box.ran(), []);
});

t.test('tasks get the flags, and the selection that variables and files made at the time', async (t) => {
  const odd = `-it's "odd" 100% $(touch hit)`;
  const quick = ['a', 'b', 'ignored', odd].map((name) => ({ name, LABELS: 'quick' }));
  const box = new LoginNode(t, [...quick, { name: 'long', LABELS: 'full' }]);
  box.payload('bin/other', ['elsewhere']);
  box.write('ignore.txt', 'ignored\n');
  box.write('times.json', '{"version":1,"seconds":{"suite":{"a":90,"b":1}}}');
  const env = { TEST_COMPONENT: 'suite', TEST_TYPE: 'quick', AMDGPU_FAMILIES: 'gfx94X-dcgpu' };
  const args = ['--shards', '2', '--timings', 'times.json', '--exclude-from', 'ignore.txt', '-E', '^x\n"y"'];
  const { fingerprint } = await box.json(['plan', ...args], { env });
  t.match(await box.submit([...args, '--strict', '--label-exclude=-none'], { env }), { exitCode: 0 });

  box.write('ignore.txt', 'a\n');
  box.write('times.json', 'no longer timings');
  for (const shard of [1, 2]) await box.task(shard, { SHARD_INDEX: '7', TOTAL_SHARDS: '9' });
  t.same(box.ran().sort(), [odd, 'a', 'b']);
  t.match(readEvents(box.path('out/shards/2'), 'run-started'), [{ strict: true, arch: 'gfx94X' }]);
  t.match(readEvents(box.path('out/shards/2'), 'planned'), [{ fingerprint }]);
  t.match(await box.job('merge.sh'), { exitCode: 0, stdout: /PASSED 3 / });
});

t.test("neither the login node's GPU nor its masks reach the tasks", async (t) => {
  const box = new LoginNode(t);
  box.gpus([110000]);
  box.fake({ sbatch: `env > "$BOX/env"; ${ACCEPT}` });
  await box.submit(['--shards', '2'], { env: { HIP_VISIBLE_DEVICES: '0', SBATCH_WAIT: '1', KEPT: 'yes' } });
  t.notMatch(box.read('out/slurm/task.sh'), 'gfx');
  t.notMatch(box.read('env'), /HIP_VISIBLE_DEVICES|SBATCH_WAIT|ROCM_CTEST_RUN_/);
  t.match(box.read('env'), 'KEPT=yes');
});

t.test('timings from a pipe are frozen too', async (t) => {
  const box = new LoginNode(t);
  const text = '{"version":1,"seconds":{}}\n';
  const script = '"$0" "$1" submit --shards 2 -o out --timings <(printf %s "$2")';
  await execa('bash', ['-c', script, process.execPath, bin, text], {
    cwd: box.dir,
    env: { ...cleanEnv, ...box.env },
    extendEnv: false,
  });
  t.equal(box.read('out/slurm/timings.json'), text);
});

t.test('--dry-run prints both scripts and warns, but queues and writes nothing', async (t) => {
  const box = new LoginNode(t);
  box.write('system/proc/self/mounts', `none ${root.replaceAll(' ', '\\040')} tmpfs rw 0 0\n`);
  const env = { ROCM_CTEST_SYSTEM_ROOT: box.path('system') };
  const { exitCode, stdout, stderr } = await box.submit(['--shards', '6', '--dry-run', '--', '--gpus=1'], {
    env,
  });
  t.equal(exitCode, 0);
  t.match(
    stdout,
    /^# sbatch .*--array=1-6.*--gpus=1.*\n#!\/bin\/bash\n[^]* run [^]*# sbatch .*afterany[^]* merge /,
  );
  t.match(stderr, /the prefix .* node-local[^]*the runner .* node-local[^]*the output folder .* node-local/);
  t.match(stderr, '2 of 6 shards will have no test');
  t.same(box.calls('sbatch'), []);
  t.notOk(box.has('out'));

  box.write('system/proc/self/mounts', 'files:/ / nfs rw 0 0\n');
  t.notMatch((await box.submit(['--shards', '2', '--dry-run'], { env })).stderr, 'node-local');
});

t.test('bad input is refused before anything is queued', async (t) => {
  const box = new LoginNode(t);
  const two = ['--shards', '2'];
  for (const [args, exitCode, stderr] of [
    [[], 2, /needs --shards N/],
    [['--shards', '0'], 2, /--shards.*whole number/],
    [[...two, '-R', 'absent'], 4, /no test matched/],
    [[...two, 'suit'], 2, /unknown component "suit"/],
    [[...two, '--rocm-path', 'absent'], 3, /--rocm-path/],
    [[...two, '--timings', 'absent'], 2, /cannot read the timings file/],
    [[...two, '--no-check', '--retries', 'some'], 2, /--retries/],
    [[...two, '--rerun', '.'], 2, /--rerun: submit runs whole shards/],
    [[...two, '--', 'suite'], 2, /Name components before the --/],
    [[...two, '--', '--array=0-1'], 2, /--array=0-1 cannot be passed/],
    [[...two, '--', '-W'], 2, /Put --wait before the --/],
    [[...two, '--', '-HW'], 2, /Put --wait before the --/],
    [[...two, '--', '-JWide', '-sa0-1'], 2, /-a0-1 cannot be passed/],
    [['--shard', '1/2'], 2, /there is no submission in/],
  ]) {
    t.match(await box.submit(args), { exitCode, stderr }, args.join(' '));
  }
  t.same(box.calls('sbatch'), []);
  t.notOk(box.has('out'));
});

t.test('a missing or refusing sbatch is exit 3, and the command can be repeated', async (t) => {
  const box = new LoginNode(t);
  mkdirSync(box.path('only-ctest'));
  symlinkSync(findOnPath('ctest', process.env.PATH), box.path('only-ctest/ctest'));
  const submit = (env) => box.submit(['--shards', '2'], { env });
  t.match(await submit({ PATH: box.path('only-ctest') }), { exitCode: 3, stderr: /sbatch is not on PATH/ });
  box.fake({ sbatch: 'echo "sbatch: error: QOSMaxSubmitJobPerUserLimit" >&2; exit 1' });
  t.match(await submit(), {
    exitCode: 3,
    stderr: /sbatch exited with code 1:\n.*QOSMaxSubmitJobPerUserLimit/,
  });
  box.fake({ sbatch: 'echo Down for maintenance' });
  t.match(await submit(), { exitCode: 3, stderr: /no job id.*\n.*Down for maintenance/ });
  box.fake({ sbatch: `echo Welcome; ${ACCEPT}` });
  t.match(await submit(), { exitCode: 0 });
  t.match(await submit(), { exitCode: 2, stderr: /--output-dir: .* exists already/ });
});

t.test('a partition that takes only GPU jobs gets a merge job with a GPU', async (t) => {
  const box = new LoginNode(t);
  box.fake({ sbatch: `case "$*" in *--gpus=1*) ${ACCEPT} ;; *) echo QOSMinGRES >&2; exit 1 ;; esac` });
  t.match(await box.submit(['--shards', '2', '--', '--gpus=1']), { exitCode: 0, stdout: /merge as job 2/ });
  t.same(box.calls('scancel'), []);
});

t.test('an array whose merge is refused is cancelled, on the cluster that took it', async (t) => {
  const box = new LoginNode(t);
  box.fake({ sbatch: 'case "$*" in *--array*) echo "7;east" ;; *) echo too many jobs >&2; exit 1 ;; esac' });
  t.match(await box.submit(['--shards', '2']), {
    exitCode: 3,
    stderr: /cannot queue the merge job[^]*too many jobs/,
  });
  t.same(box.calls('scancel'), [['--clusters=east', '7']]);
});

t.test('Ctrl-C while sbatch is at work cancels the job that it then reports', async (t) => {
  const box = new LoginNode(t);
  box.fake({ sbatch: `until [ -e "$BOX/go" ]; do sleep 0.05; done; ${ACCEPT}` });
  const submitting = box.submit(['--shards', '2']);
  await waitFor(() => box.calls('sbatch').length > 0);
  submitting.kill('SIGINT');
  box.write('go', '');
  t.equal((await submitting).exitCode, 130);
  t.equal(box.calls('scancel').flat().length, box.calls('sbatch').length);
  t.ok(box.calls('scancel').flat().includes('1'));
});

t.test('a precondition that this machine does not meet is a warning about the tasks', async (t) => {
  const box = new LoginNode(t);
  box.write('profiles/suite.yaml', "payload: bin/suite\nrequires: {python: {minimum: '3.10'}}\n");
  box.script('slurm-bin/python3', 'echo "Python 3.9.2 $0"');
  const args = ['--shards', '1', '--profiles', 'profiles'];
  const warning = /unmet precondition[^]*3\.9\.2[^]*every task will stop with exit 3/;
  t.match(await box.submit([...args, '--dry-run']), { exitCode: 0, stderr: warning });
  t.match(await box.submit([...args, '--python', 'nowhere']), { exitCode: 3, stderr: 'pass --no-check' });
  t.notMatch((await box.submit([...args, '--dry-run', '--no-preflight'])).stderr, 'precondition');

  const result = await box.submit([...args, '--python', 'python3']);
  t.match(result, { exitCode: 0, stderr: warning });
  t.notMatch(result.stderr, /Going on with|No test was run/);
  t.match(await box.task(1), { exitCode: 3 });
});
