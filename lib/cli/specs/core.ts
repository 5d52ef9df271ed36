import { type CommandSpec, moveToFront, suggestingFlag, switchFlag, valueFlag, omitFlags } from '../spec.js';
import {
  componentArgument,
  configFlag,
  jsonFlag,
  runFlags,
  selectionFlags,
  shardFlags,
  verdictFlags,
} from './shared.js';

export const runSpec: CommandSpec = {
  usage: 'run [component..]',
  describe: 'Run one shard of the selected tests',
  positional: componentArgument,
  flags: moveToFront(
    { ...selectionFlags, ...shardFlags, ...runFlags },
    'Most used:',
    ...['rocm-path', 'test-type', 'test', 'case', 'shard', 'gpus'],
    ...['retries', 'rerun', 'known-failures', 'output-dir', 'config', 'verbose'],
  ),
  examples: [
    ['--shard 2/4', 'The second of four shards of everything installed'],
    ['rocblas --test-type quick --gpus all', 'One quick suite, on every GPU of the box'],
    ['--ctest-dir build -R gemm', 'Some tests of a CMake build tree'],
    ['--rerun', 'Only what failed or never ran the last time'],
  ],
  load: () => import('../commands/run.js'),
};

export const listSpec: CommandSpec = {
  usage: 'list [component..]',
  describe: 'Show components, tiers and tests',
  positional: componentArgument,
  flags: {
    ...omitFlags(selectionFlags, 'case-position'),
    ...shardFlags,
    'Output:': {
      why: switchFlag('Also show each test that is left out, and why'),
      cases: switchFlag('Also show the cases of each test; this starts its program'),
      ...jsonFlag,
    },
  },
  examples: [
    ['list', 'Everything installed'],
    ['list miopen --test-type quick --why', 'One tier, and why the other tests are not in it'],
  ],
  load: () => import('../commands/list.js'),
};

export const planSpec: CommandSpec = {
  usage: 'plan [component..]',
  describe: 'Show which shard holds which test',
  positional: componentArgument,
  flags: {
    ...omitFlags(selectionFlags, 'case-position', 'seed'),
    'Sharding:': {
      ...shardFlags['Sharding:'],
      'target-duration': valueFlag(
        'Choose the fewest shards that each take at most this long; needs --timings',
      ),
    },
    'Output:': {
      format: suggestingFlag(
        ['text', 'json', 'github-matrix'],
        'text, json or github-matrix [default: text]',
      ),
      ...jsonFlag,
    },
  },
  examples: [
    ['plan --shards 4', 'Four shards, balanced by count'],
    ['plan --timings timings.json --target-duration 30m', 'As many shards as it takes'],
    ['plan --shards 4 --format github-matrix', 'A matrix for fromJSON'],
  ],
  load: () => import('../commands/plan.js'),
};

const NOT_ABOUT_THE_ENVIRONMENT = [
  'exclude-regex-from',
  'case',
  'case-position',
  'build-config',
  'list-timeout',
  'test',
  'occurrence',
  'tests-regex',
  'exclude-regex',
  'label-regex',
  'label-exclude',
  'exclude-from',
  'timings',
];

export const envSpec: CommandSpec = {
  usage: 'env [component..]',
  describe: 'Print our changes to the environment, for a shell',
  positional: componentArgument,
  flags: omitFlags({ ...selectionFlags, ...shardFlags }, ...NOT_ABOUT_THE_ENVIRONMENT),
  examples: [['env hip-tests > env.sh', 'Source it to run a test program by hand']],
  load: () => import('../commands/env.js'),
};

const verboseFlag = { verbose: switchFlag('Say everything about each cause', 'V') };

export const showSpec: CommandSpec = {
  usage: 'show [dir]',
  describe: 'Print a closing report again, or everything about one test or case',
  positional: {
    name: 'dir',
    describe: 'An output folder [default: rocm-ctest-results/latest]',
    suggest: 'folders',
  },
  resultsArgument: 'dir',
  flags: {
    'What to show:': {
      test: valueFlag('The test of exactly this name, with its whole output'),
      case: valueFlag('The case of this name, with its own output; * is a wildcard'),
      ...verboseFlag,
      ...configFlag,
    },
  },
  examples: [
    ['show', 'Why the last run was red'],
    ['show results --case "*gemm*f16*"', 'What these cases printed, in each attempt'],
  ],
  load: () => import('../commands/show.js'),
};

export const mergeSpec: CommandSpec = {
  usage: 'merge <dir..>',
  describe: 'Give one verdict on the records below the folders',
  positional: { name: 'dir', describe: 'Folders that hold the results of shards' },
  flags: {
    'Results:': {
      'output-dir': suggestingFlag(
        'folders',
        'For the reports [default: new, below ./rocm-ctest-results]',
        'o',
      ),
      timings: suggestingFlag('files', 'Start the new timings.json from this file'),
      ...verdictFlags,
      ...verboseFlag,
      ...configFlag,
    },
  },
  examples: [['merge shards --output-dir report', 'Exit 0 only if every shard is there and passed']],
  load: () => import('../commands/merge.js'),
};

export const importTimingsSpec: CommandSpec = {
  usage: 'import-timings <file..>',
  describe: 'Make a timings file from CTestCostData.txt, JUnit or GoogleTest XML',
  positional: {
    name: 'file',
    describe: 'CTestCostData.txt, JUnit, GoogleTest XML or timings files',
    suggest: 'files',
  },
  flags: {
    'Results:': {
      component: suggestingFlag('components', 'The component that the files are about [TEST_COMPONENT]'),
      test: valueFlag('The test whose cases the XML of GoogleTest or pytest holds'),
      output: suggestingFlag('files', 'The timings file to create or update [default: print it]', 'o'),
    },
  },
  examples: [
    ['import-timings CTestCostData.txt --component rocprim -o timings.json', 'Balance the first run'],
  ],
  load: () => import('../commands/importTimings.js'),
};

export const completionSpec: CommandSpec = {
  usage: 'completion <shell>',
  describe: 'Print the script that completes commands, flags, components and tiers',
  positional: { name: 'shell', describe: 'bash or zsh', suggest: ['bash', 'zsh'] },
  flags: {},
  examples: [
    ['completion bash >> ~/.bashrc', 'For every new bash'],
    ['completion zsh >> ~/.zshrc', 'For every new zsh; compinit must come first'],
  ],
  load: () => import('../commands/completion.js'),
};
