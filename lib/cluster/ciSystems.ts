// The variables in which CI systems and schedulers give a parallel job its index and the number of jobs.

export interface CiSystem {
  name: string;
  /** The variables that hold the job's index and the number of jobs. */
  index: string;
  total?: string;
  /** The index of the first job. */
  first: 0 | 1;
}

export const CI_SYSTEMS: readonly CiSystem[] = [
  { name: 'GitLab', index: 'CI_NODE_INDEX', total: 'CI_NODE_TOTAL', first: 1 },
  { name: 'Buildkite', index: 'BUILDKITE_PARALLEL_JOB', total: 'BUILDKITE_PARALLEL_JOB_COUNT', first: 0 },
  { name: 'CircleCI', index: 'CIRCLE_NODE_INDEX', total: 'CIRCLE_NODE_TOTAL', first: 0 },
  { name: 'Azure', index: 'SYSTEM_JOBPOSITIONINPHASE', total: 'SYSTEM_TOTALJOBSINPHASE', first: 1 },
  { name: 'Kubernetes', index: 'JOB_COMPLETION_INDEX', first: 0 },
  // SLURM_ARRAY_TASK_COUNT cannot be the total: a task that is resubmitted alone would be shard 1 of 1.
  { name: 'Slurm', index: 'SLURM_ARRAY_TASK_ID', first: 1 },
];
