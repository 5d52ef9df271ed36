import { type CommandSpec, valueFlag, without } from '../spec.js';
import { componentArgument, selectionFlags } from './shared.js';

const where = without(selectionFlags, ...['tests-regex', 'exclude-regex', 'label-regex', 'label-exclude']);

export const execSpec: CommandSpec = {
  usage: 'exec [component..]',
  describe: 'Run one test on this terminal, behind the words after -- if there are any',
  positional: componentArgument,
  flags: {
    ...where,
    'Which tests:': { ...where['Which tests:'], test: valueFlag('The exact name of the test (required)') },
  },
  examples: [
    ['exec rocblas --test rocblas-test --case "*gemm*"', 'Some cases of a test, with no time limit'],
    ['exec --test saxpy -- rocgdb --args', 'In a debugger, with its fixtures around it'],
  ],
  load: () => import('../commands/exec.js'),
};
