import t from 'tap';
import { taskScript } from '../../dist/cluster/scripts.js';
import { SubmissionFolder } from '../../dist/cluster/submission.js';
import { LoginNode } from '../support/fakeSlurm.js';

const box = new LoginNode(t);

/** What a task passes to --deadline when squeue prints `left`. */
async function deadlineFor(left, deadlineSeconds, env) {
  const folder = new SubmissionFolder(box.path('out'));
  const { text } = taskScript({ folder, total: 2, launcher: ['echo'], settings: { deadlineSeconds } });
  box.write('out/slurm/task.sh', text);
  box.fake({ squeue: `echo ${left}` });
  const { stdout, stderr } = await box.task(2, env);
  return { deadline: /--deadline (.*)/.exec(stdout)?.[1], stderr };
}

t.test('the deadline leaves a margin before the time limit', async (t) => {
  for (const [left, deadline] of Object.entries({
    '0:09': '5',
    '1:00': '40',
    '09:08': '494',
    '2:00:00': '7080',
    '1-08:00:00': '115080',
    '365-00:00:00': undefined,
    UNLIMITED: undefined,
  })) {
    t.same(await deadlineFor(left), { deadline, stderr: '' }, left);
  }
  t.match(box.calls('squeue')[0].at(-1), '--jobs=1_2', 'it asks about this task alone');
});

t.test("the earlier of the user's deadline and the limit counts", async (t) => {
  t.match(await deadlineFor('2:00:00', 600), { deadline: /^600$/ });
  t.match(await deadlineFor('1:00', 600), { deadline: /^40$/ });
});

t.test('a Slurm that tells the end of the job is not asked', async (t) => {
  box.fake({ date: 'echo 1000' });
  t.match(await deadlineFor('1:00', undefined, { SLURM_JOB_END_TIME: '4600' }), { deadline: /^3480$/ });
});

t.test('a task that cannot learn its limit says so, and runs', async (t) => {
  t.match(await deadlineFor('', 600), { deadline: /^600$/, stderr: /cannot tell the time limit/ });
});
