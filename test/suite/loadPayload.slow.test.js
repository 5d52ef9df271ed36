// A payload is loaded once, and by one run at a time.
import { chmodSync, mkdirSync } from 'node:fs';
import t from 'tap';
import { flock } from '../../dist/linux/flock.js';
import { asUser, readOutcomes, waitFor, withSmallFiles } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';

const COUNT_LOAD = 'file(APPEND $ENV{BOX}/loads x)\n';
const HIP_TESTS = 'share/hip/catch_tests';

/** Like hip-tests: each load writes the list of tests anew, and then reads it. One beside another fails. */
function rewritingPayload(box, path = HIP_TESTS) {
  const script = box.script(
    `rocm/${path}/discover`,
    `mkdir "$BOX/loading" && : > list.cmake || exit 1
     for i in $(seq 40); do echo "add_test(Unit_$i sh -c [[test \\$FROM_LOAD = yes]])" >> list.cmake; sleep 0.005; done
     rmdir "$BOX/loading"`,
  );
  const code = `${COUNT_LOAD}set(ENV{FROM_LOAD} yes)
    execute_process(COMMAND ${script} COMMAND_ERROR_IS_FATAL ANY)
    include(list.cmake)`;
  return box.payload(path, [], code);
}

t.test('every command loads a payload once, whatever it holds', async (t) => {
  const box = new Sandbox(t);
  box.gpus([90402, 90402]);
  const tests = [
    { name: 'user', FIXTURES_REQUIRED: 'f' },
    { name: 'clean-up', FIXTURES_CLEANUP: 'f', DEPENDS: 'user' },
    { name: 'other-configuration', command: ['NOT_AVAILABLE'] },
    { name: 'missing', command: ['/no/such/program'] },
    { name: 'fails', sh: 'exit 1' },
  ];
  box.payload('bin/p', tests, COUNT_LOAD);
  box.write(
    'rocm/bin/p/CTestCustom.cmake',
    'file(APPEND $ENV{BOX}/custom x)\nset(CTEST_CUSTOM_PRE_TEST true)',
  );
  for (const [args, exitCode] of [
    [['--gpus', 'all', '--retries', '2', '-o', 'out'], 1],
    [['list'], 0],
    [['plan', '--shards', '2'], 0],
    [['doctor'], 3],
    [['exec', '--test', 'user'], 0],
  ]) {
    for (const file of ['loads', 'custom']) box.write(file, '');
    t.equal((await box.cli(args)).exitCode, exitCode, args[0]);
    t.same([box.read('loads'), box.read('custom')], ['x', 'x'], args[0]);
  }
});

t.test('two profiles of one payload share its load', async (t) => {
  const box = new Sandbox(t);
  box.payload(
    'bin/rocfft',
    [
      { name: 'one', LABELS: 'full' },
      { name: 'several', LABELS: 'multigpu_full' },
    ],
    COUNT_LOAD,
  );
  t.equal((await box.run(['rocfft', 'rocfft-multi-gpu'])).exitCode, 0);
  t.same([box.ran().sort(), box.read('loads')], [['one', 'several'], 'x']);
});

t.test('a payload that rewrites itself runs whole on 8 lanes', async (t) => {
  const box = new Sandbox(t);
  box.gpus(Array(8).fill(90402));
  rewritingPayload(box);
  const { exitCode, out } = await box.run(['--gpus', 'all']);
  t.same([exitCode, Object.values(readOutcomes(out)), box.read('loads')], [0, Array(40).fill('passed'), 'x']);
});

t.test('runs that start together take turns to load, however they reach the payload', async (t) => {
  const box = new Sandbox(t);
  const payload = rewritingPayload(box);
  box.payload('share/hip', ['own'], 'set(inner catch_tests)\nsubdirs(${inner})');
  mkdirSync(box.path('other/lib'), { recursive: true });
  const shard = (index) => {
    const TMPDIR = box.path(`tmp/${index}`);
    mkdirSync(TMPDIR);
    return box.run(['--shard', `${index}/3`], { out: `shards/${index}`, env: { TMPDIR } });
  };
  const runs = await Promise.all([1, 2, 3].map(shard));
  const merged = await box.run(['merge', 'shards']);
  t.same(
    [...runs, merged].map(({ exitCode }) => exitCode),
    [0, 0, 0, 0],
  );
  t.equal(Object.keys(readOutcomes(merged.out)).length, 41);

  const lists = ['rocm', 'other'].map((prefix) =>
    box.selected(['--rocm-path', prefix, '--ctest-dir', payload]),
  );
  t.same(
    (await Promise.all(lists)).map(({ length }) => length),
    [40, 40],
  );
});

t.test(
  'the wait for another run is said and can be stopped, and a plain list of tests needs none',
  async (t) => {
    const box = new Sandbox(t);
    rewritingPayload(box);
    box.payload('bin/plain', ['a']);
    t.teardown(await flock(box.prefix, new AbortController().signal));
    t.equal((await box.run(['plain'])).exitCode, 0);

    const waiting = box.cli(['hip-tests', '-o', 'out']);
    let said = '';
    waiting.stderr.on('data', (chunk) => (said += chunk));
    await waitFor(() => said.includes(`another run holds the lock on ${box.prefix}`));
    waiting.kill('SIGTERM');
    t.match(await waiting, { exitCode: 143, stderr: /while loading the payload/ });
    t.match(await box.cli(['list', 'hip-tests', '--list-timeout', '0.1']), {
      exitCode: 3,
      stderr: /another process has held the lock on .* for 1s/,
    });
    t.notOk(box.has('loads'));
  },
);

t.test('what a load sets for the GPUs keeps its tests off the lanes', async (t) => {
  const box = new Sandbox(t);
  box.gpus([90402, 90402]);
  const sh = 'test "$HIP_VISIBLE_DEVICES,$ROCR_VISIBLE_DEVICES" = 1,';
  box.payload('bin/p', [{ name: 'a', sh }], 'set(ENV{HIP_VISIBLE_DEVICES} 1)');
  t.equal((await box.run(['--gpus', 'all'])).exitCode, 0);
});

t.test('a read-only payload that has to be written to is exit 3, with the remedy', async (t) => {
  const box = new Sandbox(t);
  const payloads = [
    rewritingPayload(box),
    box.payload('libexec/rocprofiler-compute', ['a']),
    box.payload('bin/unknown', [], 'file(WRITE ${CMAKE_CURRENT_LIST_DIR}/list.cmake "")'),
    box.payload('bin/reader', [{ name: 'a', command: ['true'] }], 'set(ENV{A} 1)'),
  ];
  for (const folder of [box.dir, box.path('tmp')]) chmodSync(folder, 0o777);
  for (const payload of payloads) chmodSync(payload, 0o555);
  const refused = { exitCode: 3, stderr: /is read-only[^]*Copy the prefix to a writable place/ };
  for (const args of [['hip-tests'], ['rocprofiler-compute'], ['list', 'hip-tests']]) {
    const result = await asUser(box, args);
    t.match(result, refused, args.join(' '));
    t.notMatch(result.stderr, 'CMake Error');
  }
  t.same([box.ran(), box.read('loads')], [[], 'x'], 'only list has tried to load it');
  t.match(await asUser(box, ['unknown']), refused);
  t.equal((await asUser(box, ['reader'])).exitCode, 0);
  for (const payload of payloads) chmodSync(payload, 0o755);
});

t.test('a recording that is cut short is never trusted', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', ['a'], 'string(REPEAT x 110000 long)\nset(ENV{LONG} ${long})');
  t.match(await withSmallFiles(box, ['list']), { exitCode: 4, stderr: /cannot write a scratch file/ });
});

t.test('a test that ctest lists only in part is refused by name', async (t) => {
  const box = new Sandbox(t);
  // What discover_tests() does in ctest 4.4: it defines a test that does not go through add_test.
  box.payload('bin/p', ['a'], '__add_test(unseen /no/such/program)');
  t.match(await box.run(), { exitCode: 3, stderr: /the test "unseen" cannot be carried over/ });
});
