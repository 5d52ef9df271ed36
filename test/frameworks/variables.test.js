import t from 'tap';
import { applyChanges } from '../../dist/environment/changes.js';
import { describeInherited, dropInherited } from '../../dist/frameworks/variables.js';

t.test('an inherited variable is dropped or reported', async (t) => {
  const left = (env) => applyChanges(env, dropInherited(env));
  const harmful = {
    GTEST_BRIEF: '1',
    GTEST_FILTER: ' ',
    GTEST_STREAM_RESULT_TO: '127.0.0.1:1',
    GTEST_SHUFFLE: '',
    TEST_TOTAL_SHARDS: '2',
  };
  for (const GTEST_REPEAT of ['0', '-1', '00', '']) t.same(left({ ...harmful, GTEST_REPEAT }), {});
  const chosen = { GTEST_REPEAT: '3', GTEST_FAIL_FAST: '1', PYTEST_ADDOPTS: '-k x' };
  t.same(left(chosen), chosen);
  t.match(describeInherited(chosen), [
    /^GTEST_REPEAT=3 is/,
    /^GTEST_FAIL_FAST=1 is/,
    /^PYTEST_ADDOPTS is inherited/,
  ]);
});
