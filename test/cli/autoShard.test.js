import t from 'tap';
import { detectShard } from '../../dist/cli/autoShard.js';
import { readEvents } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';

const SECOND_OF_FOUR = {
  GitLab: [{ CI_NODE_INDEX: '2', CI_NODE_TOTAL: '4' }],
  Buildkite: [{ BUILDKITE_PARALLEL_JOB: '1', BUILDKITE_PARALLEL_JOB_COUNT: '4' }],
  CircleCI: [{ CIRCLE_NODE_INDEX: '1', CIRCLE_NODE_TOTAL: '4' }],
  Azure: [{ SYSTEM_JOBPOSITIONINPHASE: '2', SYSTEM_TOTALJOBSINPHASE: '4' }],
  Kubernetes: [{ JOB_COMPLETION_INDEX: '1' }, 4],
  'Slurm, resubmitted alone': [
    { SLURM_ARRAY_TASK_ID: '2', SLURM_ARRAY_TASK_MIN: '2', SLURM_ARRAY_TASK_COUNT: '1' },
    4,
  ],
  'two that agree': [{ CI_NODE_INDEX: '2', CI_NODE_TOTAL: '4', JOB_COMPLETION_INDEX: '1' }, 4],
  'Slurm below a plain GitLab job': [{ CI_NODE_TOTAL: '1', CI_NODE_INDEX: '', SLURM_ARRAY_TASK_ID: '2' }, 4],
};

t.test('each system is read by its own numbering', async (t) => {
  for (const [name, [env, shards]] of Object.entries(SECOND_OF_FOUR))
    t.same(detectShard(env, shards), { index: 2, total: 4 }, name);
  t.same(detectShard({ CI_NODE_TOTAL: '1' }), { index: 1, total: 1 }, 'GitLab without parallel');
});

t.test('what cannot be told is a usage error', async (t) => {
  const gitlab = SECOND_OF_FOUR.GitLab[0];
  for (const [env, shards, message] of [
    [{ SHARD_INDEX: '1', TOTAL_SHARDS: '2' }, undefined, /none of CI_NODE_INDEX.*SLURM_ARRAY_TASK_ID is set/],
    [{ CI_NODE_TOTAL: '4' }, undefined, /none of/],
    [{ ...gitlab, SLURM_ARRAY_TASK_ID: '3' }, 4, /GitLab .* says 2\/4, but Slurm .* says 3\/4/],
    [gitlab, 5, /says 2\/4, but --shards is 5/],
    [{ JOB_COMPLETION_INDEX: '0' }, undefined, /Kubernetes .* Add --shards N/],
    [{ SLURM_ARRAY_TASK_ID: '1', SLURM_ARRAY_TASK_COUNT: '4' }, undefined, /Slurm .* Add --shards N/],
    [{ SLURM_ARRAY_TASK_ID: '0' }, 4, /Number the jobs from 1 to 4/],
    [{ JOB_COMPLETION_INDEX: '4' }, 4, /Number the jobs from 0 to 3/],
    [{ CIRCLE_NODE_INDEX: '1' }, undefined, /lacks CIRCLE_NODE_TOTAL/],
    [{ ...gitlab, CI_NODE_INDEX: 'two' }, undefined, /CI_NODE_INDEX: expected a whole number/],
  ]) {
    t.throws(() => detectShard(env, shards), { exitCode: 2, message }, String(message));
  }
});

t.test('the command asks the CI system only when told to', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/suite', ['a', 'b', 'c', 'd']);
  const env = { ...SECOND_OF_FOUR.Buildkite[0], SHARD_INDEX: '1', TOTAL_SHARDS: '1' };
  const { out } = await box.run(['--shard', 'auto'], { env });
  t.same(readEvents(out, 'run-started')[0].shard, { index: 2, total: 4 });
  t.equal(box.ran().length, 1);
  await box.run([], { env });
  t.equal(box.ran().length, 4);
  t.match(await box.run(['--shard', 'auto']), { exitCode: 2, stderr: /--shard auto: none of/ });
});
