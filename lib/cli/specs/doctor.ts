import { type CommandSpec, switchFlag, omitFlags } from '../spec.js';
import { componentArgument, jsonFlag, selectionFlags } from './shared.js';

export const doctorSpec: CommandSpec = {
  usage: 'doctor [component..]',
  describe: 'Check the machine, the prefix and its payloads, and run no test',
  positional: componentArgument,
  flags: {
    ...omitFlags(selectionFlags, 'case', 'case-position', 'seed'),
    'Results:': { 'require-gpu': switchFlag('Having no GPU driver is an error too'), ...jsonFlag },
  },
  examples: [
    ['doctor', 'Everything installed; errors exit 3, and warnings do not'],
    ['doctor --ctest-dir build --python .venv/bin/python --json', 'One build tree, for a script'],
  ],
  load: () => import('../commands/doctor.js'),
};
