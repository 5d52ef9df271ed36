// Only a pass of the same thing mends a failure, whether a rerun or a second run of the shard brings it.
import { cpSync } from 'node:fs';
import t from 'tap';
import { withoutHostPaths } from '../../dist/environment/hostPaths.js';
import { Sandbox } from '../support/sandbox.js';
import { profile } from '../support/sources.js';

const ENTRY = { name: 'a', command: ['sh', '-c', 'echo done; test -n "$MENDED"'] };
const searching = (folder) => [{ prepend: { LD_LIBRARY_PATH: [folder] } }];
const KEYS = { payload: 'bin/p', environment: searching('/opt/broken/lib') };
const DEFINITION = /another definition of the test/;

/** What the later run has otherwise, and the words of a merge that it does not mend. */
const ROWS = {
  "the profile's environment": {
    keys: { environment: [...KEYS.environment, { set: { FIX: 1 } }] },
    words: /environment \(FIX\)/,
  },
  "a folder of the profile's search path": {
    keys: { environment: searching('/opt/fixed/lib') },
    words: /environment \(LD_LIBRARY_PATH\)/,
  },
  'a variable of a library': { env: { MIOPEN_FIND_MODE: '1' }, words: /environment \(MIOPEN_FIND_MODE\)/ },
  'another value of one': { env: { ASAN_OPTIONS: 'detect_leaks=0' }, words: /environment \(ASAN_OPTIONS\)/ },
  'an argument': { entry: { command: [...ENTRY.command, 'x'] }, words: DEFINITION },
  "the test's own variable": { entry: { ENVIRONMENT: 'FIX=1' }, words: DEFINITION },
  'a pass pattern': { entry: { PASS_REGULAR_EXPRESSION: 'done' }, words: DEFINITION },
  WILL_FAIL: { entry: { WILL_FAIL: 'TRUE' }, env: { MENDED: '' }, words: DEFINITION },
  failsOnPurpose: { keys: { failsOnPurpose: { names: ['a'] } }, words: DEFINITION },
  'the host and the job': { env: { ROCR_VISIBLE_DEVICES: '1', NCCL_HOSTID: 'b', MAKEFLAGS: '-j2' } },
  'a rule for another test': { keys: { failsOnPurpose: { names: ['b'] } } },
};

for (const [what, { keys, entry, env, words }] of Object.entries(ROWS)) {
  t.test(`a later run differs in ${what}`, async (t) => {
    const box = new Sandbox(t);
    box.env.ASAN_OPTIONS = 'detect_leaks=1';
    box.payload('bin/p', [ENTRY]);
    const args = [...profile(box, 'p', KEYS), '--test-type', 'all'];
    const first = await box.run(args);
    box.payload('bin/p', [{ ...ENTRY, ...entry }]);
    profile(box, 'p', { ...KEYS, ...keys });
    for (const again of [['--rerun', first.out], args]) {
      const later = await box.run(again, { env: { MENDED: '1', ...env } });
      const merged = await box.run(['merge', first.out, later.out]);
      t.same([first.exitCode, later.exitCode, merged.exitCode], [1, 0, words ? 1 : 0]);
      t.match(merged.stdout, words ?? /flaky/i);
    }
  });
}

t.test('a rerun mends on a host that keeps the prefix and its tools elsewhere', async (t) => {
  const box = new Sandbox(t);
  box.script('rocm/bin/check', 'test -n "$MENDED"');
  box.write(
    'rocm/bin/p/CTestTestfile.cmake',
    `add_test(a "$ENV{ROCM_PATH}/bin/check" "--data=$ENV{ROCM_PATH}/share/a" "$ENV{HOME}/cache")
     set_tests_properties(a PROPERTIES ENVIRONMENT "PATH=$ENV{ROCM_PATH}/libexec:$ENV{PATH}")`,
  );
  const environment = [{ set: { DATA: '{payload}/data' }, setOutput: { LIB: ['echo', '{prefix}/lib'] } }];
  const args = [...profile(box, 'p', { payload: 'bin/p', environment }), '--test-type', 'all'];
  const first = await box.run(args, { env: { HOME: '/home/a', ROCBLAS_TENSILE_LIBPATH: '/a' } });
  cpSync(box.prefix, box.path('other (2)/büild'), { recursive: true });
  const env = {
    ...{ MENDED: '1', HOME: '/users/b', ROCBLAS_TENSILE_LIBPATH: '/b' },
    ...{ ROCM_PATH: box.path('other (2)/büild'), PATH: `/tools:${process.env.PATH}` },
  };
  const rerun = await box.run(['--rerun', first.out], { env });
  t.same([first.exitCode, (await box.run(['merge', first.out, rerun.out])).exitCode], [1, 0]);
});

t.test("shards may differ in ROCm's variables, and a rerun has to match the one that failed", async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', [ENTRY, 'b']);
  for (const k of ['1', '2'])
    await box.run(['--shard', `${k}/2`], { out: `shards/${k}`, env: { NCCL_IB_GID_INDEX: k } });
  const mergeAfter = async (NCCL_IB_GID_INDEX) => {
    const rerun = await box.run(['--rerun', 'shards'], { env: { MENDED: '1', NCCL_IB_GID_INDEX } });
    return (await box.run(['merge', 'shards', rerun.out])).exitCode;
  };
  t.same([await mergeAfter('1'), await mergeAfter('2')], [0, 1]);
});

t.test('only folders are taken out of a text', async (t) => {
  const roots = { payload: '/opt/rocm/bin/p', prefix: '/opt/rocm' };
  for (const [text, expected] of [
    ['/opt/rocm/bin/p/a/t -I/opt/rocm/include', '{payload}/a/t -I{prefix}/include'],
    ['A=/opt/rocm:/opt/rocm-7/lib:/home/opt/rocm/x', 'A={prefix}:/lib:/x'],
    ['--gtest_filter=*/quick/*:a/b/c', '--gtest_filter=*/quick/*:a/b/c'],
  ])
    t.equal(withoutHostPaths(text, roots), expected);
});
