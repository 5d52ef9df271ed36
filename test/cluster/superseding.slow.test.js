import { readdirSync } from 'node:fs';
import t from 'tap';
import { readOutcomes } from '../support/cli.js';
import { ACCEPT, LoginNode } from '../support/fakeSlurm.js';

const REFUSE = 'echo too many jobs >&2; exit 1';

async function finished(t, tests) {
  const box = new LoginNode(t, tests);
  await box.submit(['--shards', '1']);
  box.write('out/slurm/shard-1.log', (await box.task(1)).stdout);
  return box;
}

t.test('a resubmitted shard needs a record of its own', async (t) => {
  const box = await finished(t);
  const cancelled = await box.submit(['--shard', '1', '--wait']);
  t.match(cancelled, { exitCode: 4, stderr: 'shard 1/1 left no record and no log' });
  t.match(await box.job('merge.sh'), { exitCode: 4, stdout: 'UNPROVEN' });

  box.fake({ sbatch: `echo no ctest here >> "$BOX/out/slurm/shard-1.log"; ${ACCEPT}` });
  const failed = await box.submit(['--shard', '1', '--wait']);
  t.match(failed, { exitCode: 4, stderr: /shard-1.log ends with:\n.*no ctest here/ });
  t.notMatch(failed.stderr, 'PASSED', 'the log of the earlier round is not quoted');

  box.fake({ sbatch: REFUSE });
  await box.submit(['--shard', '1']);
  t.match(await box.job('merge.sh'), { exitCode: 4 }, 'a refused submission does not bring the pass back');
  await box.task(1);
  t.match(await box.job('merge.sh'), { exitCode: 0 });
});

t.test('the earlier attempt still shows that a test is flaky', async (t) => {
  const box = await finished(t, [{ name: 'a', sh: 'test -e "$BOX/mended"' }]);
  box.write('mended', '');
  t.match(await box.submit(['--shard', '1', '--wait']), { exitCode: 1 }, 'the failure stands until then');
  await box.task(1);
  await box.job('merge.sh');
  t.same(readOutcomes(box.path('out')), { a: 'flaky' });
});

t.test('a resubmission that is not queued leaves the shard as it was', async (t) => {
  const box = await finished(t, [{ name: 'a', sh: 'echo some output' }]);
  const files = () => readdirSync(box.path('out/shards'), { recursive: true }).sort();
  const before = files();
  box.fake({ sbatch: REFUSE });
  t.match(await box.submit(['--shard', '1']), { exitCode: 3 });
  t.match(await box.submit(['--shard', '1', '--dry-run']), { exitCode: 0 });
  t.same(files(), before);
  t.match(await box.job('merge.sh'), { exitCode: 0 });
});
