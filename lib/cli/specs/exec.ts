import { type CommandSpec, hideFlags, valueFlag, omitFlags } from '../spec.js';
import { componentArgument, runFlags, selectionFlags, shardFlags, verdictFlags } from './shared.js';

const where = omitFlags(selectionFlags, 'tests-regex', 'exclude-regex', 'label-regex', 'label-exclude');

const { timeout, 'case-timeout': caseTimeout, preflight } = runFlags['Running:'];
/** Accepted but hidden, so that `run` can be changed to `exec` in the command that reproduces a failure. */
const reproductionFlags = {
  shard: shardFlags['Sharding:'].shard,
  timeout,
  'case-timeout': caseTimeout,
  preflight,
  ...verdictFlags,
};

export const execSpec: CommandSpec = {
  usage: 'exec [component..]',
  describe: 'Run one test on this terminal, behind the words after -- if there are any',
  positional: componentArgument,
  flags: {
    ...where,
    ...hideFlags({ 'Running:': reproductionFlags }, ...Object.keys(reproductionFlags)),
    'Which tests:': { ...where['Which tests:'], test: valueFlag('The exact name of the test (required)') },
  },
  examples: [
    ['exec rocblas --test rocblas-test --case "*gemm*"', 'Some cases of a test, with no time limit'],
    ['exec --test saxpy -- rocgdb --args', 'In a debugger, with its fixtures around it'],
  ],
  load: () => import('../commands/exec.js'),
};
