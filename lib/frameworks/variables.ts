// The inherited variables that steer a test framework. Each is either dropped, or reported and recorded.
import { type Environment, readVariable } from '../base/inputs.js';
import type { ProfileData } from '../discover/profile/schema.js';
import type { SourceKeys } from '../discover/profile/sourceKeys.js';
import type { VariableChange } from '../environment/changes.js';
import { showVariable } from '../environment/secrets.js';

/** In the order in which GoogleTest reads them. */
const FILTERS = ['GTEST_FILTER', 'TESTBRIDGE_TEST_ONLY'];

/** Users set these on purpose, so they are kept. Each value is the effect that the warning names. */
const KEPT: Readonly<Record<string, string>> = {
  ...Object.fromEntries(FILTERS.map((name) => [name, 'GoogleTest may run only some of its cases'])),
  GTEST_ALSO_RUN_DISABLED_TESTS: 'GoogleTest may run its disabled cases too',
  GTEST_REPEAT: 'GoogleTest may run each case several times',
  GTEST_SHUFFLE: 'GoogleTest may run its cases in another order',
  GTEST_RANDOM_SEED: 'GoogleTest may run its cases in another order',
  GTEST_FAIL_FAST: 'GoogleTest may skip all cases after a failure',
  TESTBRIDGE_TEST_RUNNER_FAIL_FAST: 'GoogleTest may skip all cases after a failure',
  GTEST_BREAK_ON_FAILURE: 'GoogleTest may crash at a failure',
  GTEST_THROW_ON_FAILURE: 'GoogleTest may crash at a failure',
  GTEST_CATCH_EXCEPTIONS: 'GoogleTest may crash at an exception',
  PYTEST_ADDOPTS: 'pytest may run only some of its cases',
  PYTEST_PLUGINS: 'pytest loads further plugins',
  PYTEST_DISABLE_PLUGIN_AUTOLOAD: 'pytest does without its installed plugins',
  PYTHONHASHSEED: 'pytest may number its cases in another order',
  PYTHONOPTIMIZE: 'Python may leave out assert statements',
};

const DROPPED: readonly (readonly [RegExp, string])[] = [
  [
    /^GTEST_(SHARD_INDEX|TOTAL_SHARDS|SHARD_STATUS_FILE|FLAGFILE|LIST_TESTS)$/,
    'it would drop GoogleTest cases',
  ],
  [/^TEST_(SHARD_INDEX|TOTAL_SHARDS|SHARD_STATUS_FILE)$/, 'it would drop Catch2 cases'],
  [/^GTEST_BRIEF$/, 'it would hide a GoogleTest program that ends early'],
  [/^GTEST_STREAM_RESULT_TO$/, 'it would send GoogleTest’s events elsewhere'],
  [/^GTEST_FAIL_IF_NO_TEST_SELECTED$/, 'it would fail a slice that has no case'],
];

/** The names of the variables that decide what a test does and are left in place, whether or not they are set. */
export const DECIDING_VARIABLES: readonly string[] = Object.keys(KEPT);

export function dropInherited(env: Environment): VariableChange[] {
  return Object.keys(env)
    .sort()
    .flatMap((name): VariableChange[] => {
      const reason = whyDropped(name, env);
      return reason === undefined ? [] : [{ action: 'unset', name, reason }];
    });
}

/** A sentence for each deciding variable that is set, for warnings and notices. */
export function describeInherited(env: Environment, verb: 'is' | 'was' = 'is'): string[] {
  return Object.entries(KEPT).flatMap(([name, effect]) =>
    readVariable(env, name) ? `${showVariable(name, env[name])} ${verb} inherited, so ${effect}` : [],
  );
}

/** The setting that limits GoogleTest to some cases, as `NAME=value`. */
export function findCaseFilter(env: Environment): string | undefined {
  const [filter] = FILTERS.flatMap((name) => readVariable(env, name) ?? []);
  return filter && `${filter.source}=${filter.value}`;
}

/** The run's seed decides which cases some of the component's tests have, as far as its profile shows. */
export function usesSeed({
  framework,
  pytest,
}: Pick<ProfileData & SourceKeys, 'framework' | 'pytest'>): boolean {
  const rules = typeof framework === 'string' ? [{ is: framework }] : (framework ?? []);
  return pytest !== undefined || rules.some((rule) => rule.is === 'pytest' || 'seedArguments' in rule);
}

function whyDropped(name: string, env: Environment): string | undefined {
  // To GoogleTest a blank filter matches no case, and a blank switch is on.
  if (/^(GTEST|TESTBRIDGE)_/.test(name) && name in KEPT && !readVariable(env, name))
    return FILTERS.includes(name) ? 'it would drop GoogleTest cases' : 'it is blank';
  if (name === 'GTEST_REPEAT' && !/^[1-9]\d*$/.test(env[name] ?? ''))
    return 'GoogleTest would run no case, or never stop';
  return DROPPED.find(([pattern]) => pattern.test(name))?.[1];
}
