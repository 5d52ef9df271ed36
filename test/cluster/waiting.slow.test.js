import t from 'tap';
import { waitFor } from '../support/cli.js';
import { LoginNode } from '../support/fakeSlurm.js';

const PENDING = 'printf "%s\\n" "1|1|RUNNING|None" "1|2|PENDING|Resources" "2|N/A|PENDING|Dependency"';

t.test('--wait outlasts a failing squeue, and gives the verdict though no merge job ran', async (t) => {
  const box = new LoginNode(t);
  box.fake({ squeue: 'echo Unable to contact slurm controller >&2; exit 1' });
  const waiting = box.submit(['--shards', '2', '--wait']);
  let progress = '';
  waiting.stderr.on('data', (chunk) => (progress += chunk));
  await waitFor(() => progress.includes('Unable to contact'));
  box.fake({ squeue: PENDING });
  await waitFor(() => progress.includes('0 of 2 shards ended, 1 running, 1 pending (Resources)'));
  await box.task(1);
  box.fake({ squeue: 'echo "1|2|NODE_FAIL|None"' });
  t.match(await waiting, {
    exitCode: 4,
    stdout: /shard 2\/2 is missing/,
    stderr: /shard 2\/2 ended: NODE_FAIL/,
  });
  t.ok(box.has('out/junit.xml'));
});

for (const [signal, exitCode, cancelled] of [
  ['SIGINT', 130, [['2', '1']]],
  ['SIGTERM', 143, [['2', '1']]],
  ['SIGHUP', 129, []],
]) {
  t.test(
    `${signal} ${cancelled.length > 0 ? 'cancels the merge, then the array' : 'leaves the jobs'}`,
    async (t) => {
      const box = new LoginNode(t);
      box.fake({ squeue: PENDING });
      const waiting = box.submit(['--shards', '2', '--wait']);
      await waitFor(() => box.calls('squeue').length > 0);
      waiting.kill(signal);
      t.equal((await waiting).exitCode, exitCode);
      t.same(box.calls('scancel'), cancelled);
    },
  );
}

t.test("a task without a record is looked up in the user's own log", async (t) => {
  for (const [flags, hint] of [
    [['--output=my-%A-%2a-%%a.log'], 'see my-1-01-%a.log, which --output names'],
    [['-e', 'my-%a.err', '-omy.log'], 'see my-1.err, which --error names'],
  ]) {
    const result = await new LoginNode(t).submit(['--shards', '1', '--wait', '--', ...flags]);
    t.match(result, { exitCode: 4, stderr: `shard 1/1 left no record. If it started, ${hint}` });
    t.notMatch(result.stderr, 'did not start');
  }
});
