// A failure is mended, and a plan completed, only by a run of the same thing.
import t from 'tap';
import { mergeRecords } from '../../dist/verdict/verdict.js';
import { record, writeAll } from '../support/records.js';

const merge = (...records) => mergeRecords([writeAll(t, records)]);

const UNLIKE = [
  [{ rocmVersion: '7.1.0' }, { rocmVersion: '7.2.0' }, /the build \(ROCm 7.2.0, not ROCm 7.1.0\)/],
  [{ buildId: 'aa' }, { buildId: 'bb' }, /manifest \(build bb, not build aa\)/],
  [{ settings: { seed: 1 } }, { settings: { seed: 2 } }, /the seed \(seed 2, not seed 1\)/],
  [
    { variables: { BUILD_VARIANT: 'asan' } },
    { variables: { BUILD_VARIANT: null } },
    /BUILD_VARIANT unset, not BUILD_VARIANT=asan/,
  ],
];

for (const [ours, theirs, words] of UNLIKE) {
  t.test(`unlike runs stay apart: ${Object.keys(ours)[0]}`, async (t) => {
    const failed = record(ours).run({ status: 'failed' });
    t.match(merge(failed, failed.rerun(theirs).run()), { exitCode: 1, notices: [words] });
    t.equal(
      merge(failed, failed.rerun(theirs).run(), failed.rerun(ours).run()).exitCode,
      0,
      'a rerun of the same thing still mends',
    );
    const twice = merge(failed, record(theirs).run());
    t.equal(twice.exitCode, 1);
    t.not(twice.suites[0].title, twice.suites[1].title);
    const shard = (index, header) => record({ ...header, sliced: true, shard: { index, total: 2 } }).run();
    const halves = merge(shard(1, ours), shard(2, theirs));
    t.equal(halves.exitCode, 4);
    t.match(halves.problems.join('\n'), words);
  });
}

t.test('what only one record knows of, or what is only a place, keeps nothing apart', async (t) => {
  const released = record({ version: 1, settings: undefined }).run({ status: 'failed' });
  t.equal(
    merge(released, released.rerun({ buildId: 'aa', variables: { BUILD_VARIANT: null } }).run()).exitCode,
    0,
  );
  const here = record({ variables: { DATA: '/a' } }).run({ status: 'failed' });
  t.equal(merge(here, here.rerun({ variables: { DATA: '/b' } }).run()).exitCode, 0);
});

t.test('a looser limit does not mend a time-out', async (t) => {
  const limit = (timeoutSeconds) => ({ settings: { timeoutSeconds } });
  const hung = record(limit(10)).run({ status: 'timeout' });
  for (const later of [hung.rerun(limit(11)), hung.rerun(), record(limit(11))]) {
    const { exitCode, suites } = merge(hung, later.run());
    t.match(
      [exitCode, suites[0].tests[0].worst.explanation],
      [1, /a later run with another time limit does not count/],
    );
  }
  t.equal(merge(hung, hung.rerun(limit(9)).run()).exitCode, 0);
  t.equal(merge(hung, record(limit(11)).run(), record(limit(10)).run()).exitCode, 0);
  const failed = record(limit(10)).run({ status: 'failed' });
  t.equal(
    merge(failed, failed.rerun(limit(11)).run()).exitCode,
    0,
    'the limit had no part in a plain failure',
  );
});

t.test('a run of fewer cases mends nothing', async (t) => {
  const failed = record().run({ status: 'failed' });
  const filtered = { caseFilter: 'GTEST_FILTER=A.*' };
  t.equal(merge(failed, failed.rerun(filtered).run()).exitCode, 1);
  t.equal(merge(failed, record(filtered).run()).exitCode, 1);
  const narrowed = failed.rerun({ planned: { narrowed: [{ component: 'blas', name: 't', digest: 5 }] } });
  t.match(merge(failed, narrowed.run()), { exitCode: 1, notices: [/does not count for t: --case/] });
});

t.test('neither does a looser limit from the payload or a profile', async (t) => {
  const under = (builder, limits, result) => {
    Object.assign(
      builder.run(result).events.find(({ type }) => type === 'test-started'),
      limits,
    );
    return builder;
  };
  const limits = { timeoutSeconds: 10, caseTimeoutSeconds: 5 };
  const hung = under(record(), limits, { status: 'timeout' });
  for (const [change, exitCode] of [
    [{ timeoutSeconds: 11 }, 1],
    [{ caseTimeoutSeconds: 6 }, 1],
    [{ caseTimeoutSeconds: undefined }, 1],
    [{ timeoutSeconds: 9 }, 0],
    [{}, 0],
  ]) {
    for (const later of [hung.rerun(), record()])
      t.equal(merge(hung, under(later, { ...limits, ...change })).exitCode, exitCode);
  }
});

t.test("a rerun does not make up for the payload's failed check, nor hide its own", async (t) => {
  const message = "the payload's CTEST_CUSTOM_POST_TEST failed:\nleak";
  const withFailedHook = (builder) => {
    builder.add('batch-abandoned', { batch: 1, component: 'blas', message, failedHook: true });
    return builder;
  };
  const unproven = { exitCode: 4, problems: [`blas: ${message}`] };
  const checked = withFailedHook(record().run({ status: 'failed' }));
  t.match(merge(checked, checked.rerun().run()), unproven);
  const failed = record().run({ status: 'failed' });
  const rerun = withFailedHook(failed.rerun().run());
  t.match(merge(failed, rerun), unproven);
  t.equal(merge(failed, rerun, record().run()).exitCode, 0);
});

t.test('a rerun makes up for a missing shard that holds all the tests', async (t) => {
  const empty = record({ shard: { index: 2, total: 2 } });
  t.equal(merge(empty).exitCode, 4);
  t.equal(merge(empty, empty.rerun().run()).exitCode, 0);
});
