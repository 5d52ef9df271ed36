import { type CommandSpec, type FlagGroups, suggestingFlag, valueFlag } from '../spec.js';
import { componentArgument, jsonFlag, selectionFlags, verdictFlags } from './shared.js';

const outputFlags = {
  'Output:': {
    format: suggestingFlag(['text', 'markdown', 'json'], 'text, markdown or json [default: text]'),
    ...jsonFlag,
  },
} satisfies FlagGroups;

const slowerFlags = {
  'slower-factor': valueFlag(
    'A much slower test or case takes at least this many times as long [default: 2]',
  ),
  'slower-by': valueFlag('It also takes at least this much longer [default: 1s]'),
};

export const compareSpec: CommandSpec = {
  usage: 'compare <before> <after>',
  describe: 'List what changed between two result folders',
  extraArgumentsHint: 'For more than two runs, use history.',
  flags: {
    'Judging:': {
      ...slowerFlags,
      ...verdictFlags,
    },
    ...outputFlags,
  },
  examples: [
    ['compare monday tuesday', 'Exit 1 on a new failure, and 4 if either side is incomplete'],
    ['compare main branch --format markdown', 'For a comment on a pull request'],
  ],
  load: () => import('../commands/compare.js'),
};

export const historySpec: CommandSpec = {
  usage: 'history <dir..>',
  describe: 'Tell from many runs what is flaky, and what broke with which commits',
  positional: { name: 'dir', describe: 'Folders that hold the results of runs, at any depth' },
  flags: {
    'Judging:': slowerFlags,
    'Output:': {
      ...outputFlags['Output:'],
      'output-dir': suggestingFlag(
        'folders',
        'Also write the page, the JSON and ready-made known failures here',
        'o',
      ),
    },
  },
  examples: [
    ['history nights', 'Shards and reruns of one build are one night'],
    ['history nights --format markdown -o history', 'For a job summary, and history/history.html'],
  ],
  load: () => import('../commands/history.js'),
};

const { 'Where the tests are:': where, 'Which tests:': which } = selectionFlags;

export const isolateSpec: CommandSpec = {
  usage: 'isolate [component..]',
  describe: 'Find the library that broke a test',
  positional: componentArgument,
  flags: {
    'What to examine:': {
      good: suggestingFlag('folders', 'The prefix on which the test passes'),
      bad: suggestingFlag('folders', 'The prefix on which it fails'),
      test: valueFlag('The exact name of the test'),
      occurrence: which.occurrence,
      case: valueFlag('Run only this case in each trial; it can stand in for --test (repeatable)'),
      'case-position': which['case-position'],
      seed: valueFlag('For test programs that draw their cases at random [default: that of the bad prefix]'),
      'test-type': suggestingFlag('tiers', 'The tier to look in [default: all]'),
      'gpu-arch': which['gpu-arch'],
      'ctest-dir': suggestingFlag(
        'folders',
        'One payload to run on both prefixes [default: each one’s own]',
        'test-dir',
      ),
      profiles: where.profiles,
      'build-config': where['build-config'],
      'list-timeout': where['list-timeout'],
    },
    'Running:': {
      repeat: valueFlag('Run each trial N times, and stop if the runs disagree [default: 1]'),
      timeout: valueFlag('For each run of a test, such as 90, 45m or 2h; a time-out is a failure'),
    },
    ...outputFlags,
  },
  examples: [
    [
      'isolate --good rocm-old --bad rocm-new --test Unit_hipMemcpy',
      'Swap libraries until the cause is left',
    ],
    ['isolate rocblas --good a --bad b --test gemm --repeat 3', 'Guard against a flaky test'],
  ],
  load: () => import('../commands/isolate.js'),
};
