import { readFileSync, readdirSync, renameSync, rmSync } from 'node:fs';
import t from 'tap';
import { PATIENCE_SECONDS, isAlive, readEvents, readJson, readOutcomes, waitFor } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';
import { GPUS, startSlurm } from '../support/slurm.js';

const slurm = await startSlurm(t);
const NAMES = Array.from({ length: 12 }, (_, index) => `t${String(index).padStart(2, '0')}`);
/** Notes its pid and hangs for as long as the file `block` exists. */
const BLOCKING =
  'echo $$ > "$BOX/pid.new"; mv "$BOX/pid.new" "$BOX/pid"; while [ -e "$BOX/block" ]; do sleep 0.1; done';

function install(t, tests) {
  const box = new Sandbox(t);
  box.payload('bin/suite', tests);
  box.gpus(Array(GPUS).fill(90402));
  Object.assign(box.env, slurm.env);
  return box;
}

const submit = (box, args, sbatch = [], options = {}) =>
  box.cli(['submit', '--output-dir', 'out', ...args, '--', '--gres=gpu:1', ...sbatch], options);
const drained = () => waitFor(async () => (await slurm.queued()) === '', 'the queue to empty');
const arrayOf = (box) => readJson(box.path('out/slurm/submission.json')).jobs.at(-1).array.id;

t.test('the daemons listen on loopback only', async (t) => {
  const sockets = ['tcp', 'tcp6'].flatMap((table) => readFileSync(`/proc/net/${table}`, 'utf8').split('\n'));
  const listening = sockets.flatMap((line) => {
    const [, local = '', , state] = line.trim().split(/\s+/);
    const [address, port] = local.split(':');
    return state === '0A' && slurm.ports.includes(parseInt(port, 16)) ? [address] : [];
  });
  t.match(listening, [/^\w{6}7F$/, /^\w{6}7F$/]);
  t.equal(listening.length, 2);
});

t.test('four tasks with a GPU each run every test once', async (t) => {
  // The barrier holds each task until all have started, so that no two get the same GPU in turn.
  const sh = `touch "$BOX/gpu-$ROCR_VISIBLE_DEVICES"; until [ "$(ls "$BOX" | grep -c ^gpu-)" = ${GPUS} ]; do sleep 0.1; done`;
  const box = install(
    t,
    NAMES.map((name) => ({ name, sh })),
  );
  const env = { SHARD_INDEX: '9', TOTAL_SHARDS: '9', HIP_VISIBLE_DEVICES: '7', SQUEUE_PARTITION: 'other' };
  const args = ['--shards', '4', '--wait', '--require-gpu', '--timeout', `${PATIENCE_SECONDS}`];
  const { exitCode, stdout, stderr } = await submit(box, args, [], { env });
  t.equal(exitCode, 0, 'the verdict', { stderr });
  t.same(box.ran().sort(), NAMES);
  t.match(stdout, /4 of 4 shards[^]*PASSED 12 /);
  t.match(stderr, /shard 3\/4 ended: COMPLETED/);
  const gpus = [1, 2, 3, 4].map(
    (shard) => readEvents(box.path(`out/shards/${shard}`), 'run-started')[0].gpus,
  );
  t.same(
    gpus
      .flat()
      .map(({ index }) => index)
      .sort(),
    [0, 1, 2, 3],
  );
  t.match(box.read('out/slurm/merge.log'), 'PASSED', 'the merge job came to the same verdict');
});

t.test('a failing test fails --wait, and the merge job still runs', async (t) => {
  const box = install(t, [...NAMES, { name: 'bad', sh: 'echo wrong sum; exit 1' }]);
  const { exitCode, stdout } = await submit(box, ['--shards', '4', '--wait']);
  t.equal(exitCode, 1);
  t.match(stdout, /bad[^]*wrong sum/);
  t.match(box.read('out/slurm/merge.log'), /FAILED .*1 failed/);
});

t.test('a cancelled task is unproven until it is resubmitted', async (t) => {
  const box = install(t, [...NAMES, { name: 'slow', sh: BLOCKING }]);
  box.write('block', '');
  const timings = (slow) =>
    box.write('times.json', JSON.stringify({ version: 1, seconds: { suite: { slow, t00: 1, t01: 1 } } }));
  const plan = await box.json(['plan', '--shards', '4', '--timings', timings(100)]);
  const { index } = plan.shards.find(({ tests }) => tests.some(({ name }) => name === 'slow'));

  t.equal((await submit(box, ['--shards', '4', '--timings', 'times.json'], ['--hold'])).exitCode, 0);
  timings(0.01);
  await slurm.call('scontrol', 'release', arrayOf(box));
  await waitFor(() => box.has('pid'));
  t.match(await submit(box, ['--shard', `${index}`]), { exitCode: 2, stderr: /is still running.*scancel/ });
  await slurm.call('scancel', `${arrayOf(box)}_${index}`);
  await drained();
  t.match(readJson(box.path('out/summary.json')), { verdict: 'unproven' });
  t.match(box.read('out/slurm/merge.log'), `shard ${index}/4 stopped`);
  t.equal(readOutcomes(box.path('out')).slow, 'interrupted');
  t.notOk(isAlive(Number(box.read('pid'))));

  box.ran();
  rmSync(box.path('block'));
  const again = await box.cli(['submit', '--shard', `${index}/4`, '--output-dir', 'out', '--wait']);
  t.match(again, { exitCode: 0, stdout: /PASSED 13 / });
  t.same(box.ran(), ['slow'], 'only that shard ran, and by the timings as they were');
  t.equal(readEvents(box.path(`out/shards/${index}`), 'planned')[0].fingerprint, plan.fingerprint);
});

t.test('a shard that is resubmitted while others run is merged with them', async (t) => {
  const box = install(t, [{ name: 'a', sh: BLOCKING }, 'b']);
  box.write('block', '');
  await submit(box, ['--shards', '2', '--throttle', '1']);
  await waitFor(() => box.has('pid'));
  await slurm.call('scancel', `${arrayOf(box)}_2`);
  const again = submit(box, ['--shard', '2', '--wait']);
  await waitFor(() => box.has('out/shards/2/summary.json'));
  rmSync(box.path('block'));
  t.match(await again, { exitCode: 0, stdout: /PASSED 2 / });
});

t.test('Ctrl-C cancels our jobs and no others', async (t) => {
  const box = install(t, [{ name: 'slow', sh: BLOCKING }]);
  box.write('block', '');
  const other = await slurm.call('sbatch', '--parsable', '--hold', '--output=/dev/null', '--wrap=true');
  const waiting = submit(box, ['--shards', '1', '--wait']);
  await waitFor(() => box.has('pid'));
  waiting.kill('SIGINT');
  t.equal((await waiting).exitCode, 130);
  await waitFor(async () => (await slurm.queued()) === `${other} PENDING`, 'only the other job to be left');
  t.notOk(isAlive(Number(box.read('pid'))));
  t.notOk(box.has('out/slurm/merge.log'), 'the merge job never started');
  await slurm.call('scancel', other);
});

t.test("a task stops itself before Slurm's time limit", async (t) => {
  const box = install(t, [{ name: 'slow', sh: BLOCKING }]);
  box.write('block', '');
  const { exitCode } = await submit(box, ['--shards', '1', '--wait'], ['--time=1']);
  t.equal(exitCode, 4);
  t.match(readEvents(box.path('out/shards/1'), 'run-stopped'), [{ reason: 'deadline' }]);
  t.ok(box.has('out/shards/1/junit.xml'));
});

const logsIn = (folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith('.log'))
    .sort();

t.test('paths and names stay intact', async (t) => {
  const odd = `it's "100%" %j %a $HOME`;
  const box = install(t, [odd, 'other']);
  renameSync(box.prefix, box.path(`rocm ${odd}`));
  const args = ['--test', odd, '--output-dir', odd, '--rocm-path', `rocm ${odd}`, '--', '-J', odd];
  t.match(await box.cli(['submit', '--shards', '2', '--wait', ...args]), { exitCode: 0 });
  t.same(box.ran(), [odd]);
  t.same(logsIn(box.path(odd, 'slurm')), ['merge.log', 'shard-1.log', 'shard-2.log']);
  t.match(await slurm.call('squeue', '--noheader', '--states=all', '--format=%j'), odd);
});

t.test('the logs reach a folder with a backslash, where Slurm expands no pattern', async (t) => {
  const box = install(t, ['a', 'b']);
  await box.cli(['submit', '--shards', '2', '--wait', '--output-dir', 'a\\b %j']);
  t.same(logsIn(box.path('a\\b %j/slurm')), ['merge.log', 'shard-1.log', 'shard-2.log']);
  t.match(box.read('a\\b %j/slurm/shard-2.log'), 'PASSED');
});

t.test('a task that fails in its set-up is explained by its log', async (t) => {
  const box = install(t, ['a']);
  const result = await submit(box, ['--shards', '1', '--wait', '--no-check', '--rocm-path', 'absent']);
  t.match(result, { exitCode: 4, stderr: /shard 1\/1 left no record[^]*absent is not a folder/ });
});

t.test('a resubmitted task that fails in its set-up is not covered by the earlier pass', async (t) => {
  const box = install(t, ['a', 'b']);
  t.match(await submit(box, ['--shards', '2', '--wait']), { exitCode: 0 });
  const broken = ['--export=PATH=/nonexistent,ROCM_CTEST_SYSTEM_ROOT=/nonexistent'];
  t.match(await submit(box, ['--shard', '1', '--wait'], broken), {
    exitCode: 4,
    stderr: /shard 1\/2 left no record.* ends with:[^]*ctest/,
  });
  t.match(box.read('out/slurm/merge.log'), /PASSED[^]*UNPROVEN/);

  const own = await submit(box, ['--shard', '1', '--wait'], [...broken, '--output=my-%A-%a.log']);
  t.match(box.read(/see (\S+), which --output names/.exec(own.stderr)[1]), /error.*ctest/);
  t.match(await submit(box, ['--shard', '1', '--wait']), { exitCode: 0 });
});

t.test("a refusal is exit 3, in sbatch's words", async (t) => {
  const box = install(t, ['a']);
  const result = await submit(box, ['--shards', '2'], ['--partition=absent']);
  t.match(result, { exitCode: 3, stderr: /invalid partition specified: absent/ });
  t.equal(await slurm.queued(), '');
});

t.test('abbreviated flags mean what sbatch takes them for', async (t) => {
  const box = install(t, ['a']);
  t.match(await submit(box, ['--shards', '1'], ['--arr=1-2']), {
    exitCode: 2,
    stderr: '--arr=1-2 cannot be',
  });
  t.match(await submit(box, ['--shards', '1'], ['--ho', '--comm', 'nightly']), { exitCode: 0 });
  const [{ array, merge }] = readJson(box.path('out/slurm/submission.json')).jobs;
  t.match(await slurm.call('scontrol', 'show', 'job', merge.id), 'Comment=nightly');
  await slurm.call('scancel', merge.id, array.id);
  await drained();
  t.match(await submit(box, ['--shard', '1', '--wait']), { exitCode: 0 }, 'the hold is not repeated');
});

t.test('a silent task is traced to the log that SBATCH_ERROR names', async (t) => {
  const box = install(t, ['a']);
  const args = ['--shards', '1', '--wait', '--no-check', '--rocm-path', 'absent'];
  const { stderr } = await submit(box, args, [], { env: { SBATCH_ERROR: 'errors-%A-%a.log' } });
  t.match(box.read(/see (\S+), which SBATCH_ERROR names/.exec(stderr)[1]), 'absent is not a folder');
});

t.test('an array that is too large is explained, and leaves nothing behind', async (t) => {
  const box = install(t, ['a']);
  t.match(await submit(box, ['--shards', '1001', '--no-check']), {
    exitCode: 3,
    stderr: /Invalid job array[^]*1001 shards .* MaxArraySize.*fewer --shards/,
  });
  t.notOk(box.has('out'));
});
