// The flags that several commands take.
import { type FlagGroups, suggestingFlag, switchFlag, valueFlag } from '../spec.js';

export const componentArgument = {
  name: 'component',
  describe: 'Components by name [TEST_COMPONENT; default: every payload found]',
  suggest: 'components',
} as const;

export const configFlag = {
  config: suggestingFlag('files', 'A YAML file of flags and their values [ROCM_CTEST_CONFIG]'),
};

export const selectionFlags = {
  'Where the tests are:': {
    ...configFlag,
    'rocm-path': suggestingFlag('folders', 'The ROCm prefix [parent of THEROCK_BIN_DIR, ROCM_PATH]'),
    'ctest-dir': suggestingFlag('folders', 'One payload, or any CMake build tree', 'test-dir'),
    profiles: suggestingFlag(
      'folders',
      'A folder of profiles that add to or replace the shipped ones (repeatable)',
    ),
    'build-config': valueFlag('The configuration of a multi-config build tree', 'C'),
    'build-dir': suggestingFlag('folders', 'Where payloads that come as sources are built, and reused'),
    python: suggestingFlag(
      'files',
      'A candidate for the tests’ python3; the first that is new enough is taken (repeatable)',
    ),
    'list-timeout': valueFlag('The limit for loading a payload [default: 5m]'),
  },
  'Which tests:': {
    'test-type': suggestingFlag(
      'tiers',
      'The tier: quick, standard, comprehensive, full or all [TEST_TYPE; default: full, or every tier for --test and for a payload with no profile]',
    ),
    'gpu-arch': valueFlag('Select for this architecture [AMDGPU_FAMILIES; default: detected]'),
    test: valueFlag('Only the test of exactly this name (repeatable)'),
    occurrence: valueFlag('With --test: which of several tests of that name, from 1'),
    'tests-regex': valueFlag('Only names that match this JavaScript regex', 'R'),
    'exclude-regex': valueFlag('No names that match', 'E'),
    'label-regex': valueFlag('Only tests with a label that matches', 'L'),
    'label-exclude': valueFlag('No tests with a label that matches', 'LE'),
    'exclude-from': suggestingFlag('files', 'A file of exact names to leave out, one a line (repeatable)'),
    'exclude-regex-from': suggestingFlag(
      'files',
      'A file of regexes for names to leave out, one a line (repeatable)',
    ),
    case: valueFlag('Only the case of this name; * is a wildcard (repeatable)'),
    'case-position': valueFlag('With --case, behind a driver: where the case is, from 0'),
    seed: valueFlag('For test programs that draw their cases at random [default: fixed for each build]'),
  },
} satisfies FlagGroups;

export const shardFlags = {
  'Sharding:': {
    shard: suggestingFlag(
      ['auto'],
      'K/N with K from 1, or auto to ask the CI system [SHARD_INDEX, TOTAL_SHARDS; default: 1/1]',
    ),
    shards: valueFlag('The number of shards'),
    timings: suggestingFlag('files', 'Balance by the durations in this file; every shard needs the same one'),
  },
} satisfies FlagGroups;

export const verdictFlags = {
  strict: switchFlag('Also fail on flaky or suspicious passes, retired GPUs and the like'),
  'allow-skipped': switchFlag('Exit 0 even if every test was skipped'),
};

export const runFlags = {
  'Running:': {
    gpus: suggestingFlag(['all'], 'Run one lane on each of N GPUs, or on all'),
    parallel: valueFlag('Tests at a time in each lane [default: the profile’s, else 1]', 'j'),
    'require-gpu': switchFlag('Exit 3 if the job has no GPU'),
    preflight: {
      ...switchFlag('--no-preflight skips the check of the profile’s requirements'),
      onByDefault: true,
    },
    timeout: valueFlag('For each test, such as 90, 45m or 2h; overrides the payload’s'),
    'case-timeout': valueFlag(
      'For each case, set-up and tear-down inside a test; the other cases then go on [default: the profile’s]',
    ),
    deadline: valueFlag('Stop the whole run cleanly after this long'),
    retries: valueFlag('Run a failed test up to N more times [default: 0]'),
    'max-failures': valueFlag('Stop after N tests or cases have failed'),
    repeat: valueFlag('Run the selection N times, and report how often each test failed'),
    'until-failure': switchFlag('Run the selection again and again, until something fails'),
    rerun: {
      ...suggestingFlag(
        'folders',
        'Run only what failed or never ran in the latest results, or below this folder (repeatable)',
      ),
      // LATEST_RESULTS, spelt out because importing it would load zod for --help.
      bare: 'rocm-ctest-results/latest',
    },
  },
  'Results:': {
    'output-dir': suggestingFlag(
      'folders',
      'For the record, reports and logs [default: new, below ./rocm-ctest-results]',
      'o',
    ),
    'known-failures': suggestingFlag(
      'files',
      'A YAML file of tests and cases that are expected to fail (repeatable)',
    ),
    ...verdictFlags,
    verbose: switchFlag('Stream the output of every test, and say everything about each cause', 'V'),
  },
} satisfies FlagGroups;

export const LOG_FORMATS = ['text', 'json'] as const;
export const LOG_LEVELS = ['debug', 'info', 'warn', 'error'] as const;

export const diagnosticFlags = {
  'Diagnostics:': {
    'log-format': suggestingFlag(LOG_FORMATS, 'text or json, on stderr [default: text]'),
    'log-level': suggestingFlag(LOG_LEVELS, 'debug, info, warn or error [default: info]'),
  },
} satisfies FlagGroups;

export const jsonFlag = { json: switchFlag('Print JSON') };
