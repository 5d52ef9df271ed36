import { type CommandSpec, hideFlags, switchFlag, valueFlag } from '../spec.js';
import { componentArgument, runFlags, selectionFlags, shardFlags } from './shared.js';

export const submitSpec: CommandSpec = {
  usage: 'submit [component..]',
  describe: 'Queue the shards and their merge on Slurm; flags after -- go to sbatch',
  positional: componentArgument,
  flags: {
    'Submitting:': {
      wait: switchFlag('Show progress and exit with the merged verdict; Ctrl-C cancels the jobs'),
      'dry-run': switchFlag('Print the scripts, and queue nothing'),
      throttle: valueFlag('Run at most N shards at a time'),
      check: {
        ...switchFlag('--no-check queues without loading the tests on this machine first'),
        onByDefault: true,
      },
    },
    ...selectionFlags,
    'Sharding:': {
      ...shardFlags['Sharding:'],
      shard: valueFlag('Submit shard K or K/N of the submission in --output-dir again (repeatable)'),
    },
    ...hideFlags(runFlags, 'rerun'),
  },
  examples: [
    ['submit --shards 8 --wait -- --gpus=1 --time=2:00:00', 'Eight tasks with one GPU each, and one verdict'],
    ['submit --shard 3 --output-dir results', 'Run the third again, and merge it with the rest'],
  ],
  load: () => import('../commands/submit.js'),
};
