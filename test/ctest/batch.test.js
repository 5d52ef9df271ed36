// The quirks of ctest that a payload can bring out.
import { readdirSync } from 'node:fs';
import t from 'tap';
import { formatDuration } from '../../dist/text/duration.js';
import { readEvents, readOutcomes } from '../support/cli.js';
import { Sandbox, cmakeFor } from '../support/sandbox.js';
import { ARRIVE, neverArrived, withEnoughTime } from '../support/timeLimits.js';

t.test('a test that is not available is left out, and shifts no other', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', ['a', { name: 'other', command: ['NOT_AVAILABLE'] }, 'two\nlines', 'c', 'd']);
  const result = await box.run(['--test', 'c']);
  t.match(result, {
    exitCode: 0,
    stderr: /leaving out 1 test that only another build configuration has \(other\)/,
  });
  t.same(box.ran(), ['c']);
});

t.test('--build-config chooses among the tests of a multi-config tree', async (t) => {
  const box = new Sandbox(t);
  box.payload(
    'bin/p',
    [],
    `if(CTEST_CONFIGURATION_TYPE STREQUAL Debug)\n${cmakeFor(['a'])}else()\nadd_test(a NOT_AVAILABLE)\nendif()`,
  );
  t.equal((await box.run()).exitCode, 4);
  t.equal((await box.run(['-C', 'Debug'])).exitCode, 0);
  t.same(box.ran(), ['a']);
});

t.test(
  'working directories, relative commands and includes are as in place, and nothing is written',
  async (t) => {
    const box = new Sandbox(t);
    box.script('rocm/bin/tool', 'pwd > "$BOX/tool"');
    box.write('rocm/bin/p/sub/keep', '');
    box.write('rocm/bin/p/more.cmake', cmakeFor(['included']));
    const payload = box.payload(
      'bin/p',
      [
        { name: 'up', command: ['../tool'] },
        { name: 'relative', sh: 'pwd > "$BOX/relative"', WORKING_DIRECTORY: 'sub' },
      ],
      'include(more.cmake)\nexecute_process(COMMAND echo "{ noise")\n',
    );
    t.equal((await box.run()).exitCode, 0);
    t.same([box.read('tool'), box.read('relative')], [`${payload}\n`, `${payload}/sub\n`]);
    t.same(box.ran().sort(), ['included', 'relative']);
    t.same(readdirSync(payload).sort(), ['CTestTestfile.cmake', 'more.cmake', 'sub']);
    t.same(readdirSync(box.path('tmp')), [], 'no scratch folder is left');
  },
);

t.test("the payload's CTestCustom.cmake still applies", async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', ['a', 'ignored', 'c']);
  box.write('rocm/bin/p/CTestCustom.cmake', 'set(CTEST_CUSTOM_TESTS_IGNORE ignored)');
  t.equal((await box.run()).exitCode, 0);
  t.same(box.ran(), ['a', 'c']);
});

t.test('each kind of result is told apart and has its cause', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', [
    { name: 'fails', sh: 'exit 3' },
    { name: 'expected', sh: 'exit 3', WILL_FAIL: 'ON' },
    { name: 'crashes', sh: 'kill -SEGV $$' },
    { name: 'skips', sh: 'exit 77', SKIP_RETURN_CODE: 77 },
    { name: 'off', DISABLED: 'ON' },
    { name: 'absent', command: ['/no/such/program'] },
    { name: 'homeless', WORKING_DIRECTORY: '/no/such/folder' },
    { name: 'setup', sh: 'exit 1', FIXTURES_SETUP: 'f' },
    { name: 'orphan', FIXTURES_REQUIRED: 'f' },
  ]);
  const { exitCode, out } = await box.run();
  t.equal(exitCode, 1);
  t.same(readOutcomes(out), {
    ...{ fails: 'failed', expected: 'passed', crashes: 'crashed', skips: 'skipped', off: 'disabled' },
    ...{ absent: 'not-run', homeless: 'not-run', setup: 'failed', orphan: 'not-run' },
  });
  t.match(Object.fromEntries(readEvents(out, 'test-finished').map(({ name, cause }) => [name, cause])), {
    crashes: /SegFault/,
    absent: /Unable to find executable: \/no\/such\/program/,
    homeless: /working directory.*\/no\/such\/folder/,
    orphan: /its fixture failed: setup/,
  });
});

t.test('a dependency cycle runs nothing, and is not green', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', [
    { name: 'a', DEPENDS: 'b' },
    { name: 'b', DEPENDS: 'a' },
  ]);
  t.match(await box.run(), { exitCode: 4, stdout: /without running 2 tests:\n.*a cycle exists/ });
});

t.test('a payload that fails or hangs while loading is exit 3, with its words', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/broken', [], 'message(FATAL_ERROR "no license server")');
  box.payload(
    'bin/hung',
    [],
    `message("probing the GPU")\nexecute_process(COMMAND sh -c [[${ARRIVE}; sleep 600]])`,
  );
  t.match(await box.run(['broken']), { exitCode: 3, stderr: /cannot load the payload[^]*no license server/ });
  const hung = await withEnoughTime(
    box,
    2,
    (limit) => box.run(['hung', '--list-timeout', `${limit}`]),
    neverArrived,
  );
  t.match(hung, {
    exitCode: 3,
    stderr: new RegExp(`did not finish within ${formatDuration(hung.limit)}:\\n.*probing the GPU`),
  });
});

t.test('resource specs', async (t) => {
  const box = new Sandbox(t);
  const sh = 'echo "$CTEST_RESOURCE_GROUP_0_GPUS" > "$BOX/given"';
  const payload = box.payload('bin/hipcub', [{ name: 'a', RESOURCE_GROUPS: 'gpus:1', sh }]);
  const generator = (body) => box.script('rocm/bin/hipcub/generate_resource_spec', body);

  generator(`echo '{"version":{"major":1,"minor":0},"local":[{"gpus":[{"id":"7"}]}]}' > "$1"`);
  t.equal((await box.run()).exitCode, 0);
  t.equal(box.read('given'), 'id:7,slots:1\n');
  t.same(readdirSync(payload).sort(), ['CTestTestfile.cmake', 'generate_resource_spec']);

  generator(': > "$1"');
  t.match(await box.run(), { exitCode: 3, stderr: /left its output file empty/ });
  generator('echo hipErrorNoDevice >&2; exit 1');
  t.match(await box.run(), { exitCode: 3, stderr: /exited with code 1:\n.*hipErrorNoDevice/ });
  t.same(box.ran(), ['a']);
  generator(`${ARRIVE}; sleep 600`);
  t.match(await withEnoughTime(box, 2, (limit) => box.run(['--list-timeout', `${limit}`]), neverArrived), {
    exitCode: 3,
    stderr: /generate_resource_spec did not finish/,
  });
  t.same(box.ran(), []);
});

t.test("the payload's commands around the tests run in the payload, and not for a listing", async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p q', ['a']);
  box.script('rocm/bin/p q/hook.sh', 'echo hooked; printf "%s\\000" "$1" >> "$RAN"; [ "$1" != "$FAIL" ]');
  box.write(
    'rocm/bin/p q/CTestCustom.cmake',
    'set(CTEST_CUSTOM_PRE_TEST ";./hook.sh pre")\nset(CTEST_CUSTOM_POST_TEST "./hook.sh post")',
  );
  t.equal((await box.run()).exitCode, 0);
  t.same(box.ran(), ['pre', 'a', 'post']);
  t.match(await box.run([], { env: { FAIL: 'post' } }), {
    exitCode: 4,
    stdout: /CTEST_CUSTOM_POST_TEST failed/,
  });
});

t.test(
  'the tests that a hook generates run, and it sees only the variables of CTestCustom.cmake',
  async (t) => {
    const box = new Sandbox(t);
    box.payload('bin/p', ['a'], 'set(ENV{A} $ENV{A}:tests)\ninclude(made.cmake OPTIONAL)');
    box.script(
      'rocm/bin/p/pre',
      'echo "$A" >> "$BOX/seen"; echo "add_test(made false)" > made.cmake; [ -z "$FAIL" ]',
    );
    box.write(
      'rocm/bin/p/CTestCustom.cmake',
      'set(ENV{A} custom)\nset(CTEST_CUSTOM_PRE_TEST ./pre)\nset(CTEST_CUSTOM_POST_TEST "rm made.cmake")',
    );
    t.same(readOutcomes((await box.run()).out), { a: 'passed', made: 'failed' });
    t.equal(box.read('seen'), 'custom\ncustom\n', 'around the load, and around the batch');
    t.notOk(box.has('rocm/bin/p/made.cmake'));
    t.match(await box.run([], { env: { FAIL: '1' } }), {
      exitCode: 3,
      stderr: /CTEST_CUSTOM_PRE_TEST failed/,
    });
  },
);

t.test('a hook that rewrites a plain list of tests is never green on the old list', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', ['a']);
  box.write('rocm/bin/p/new.txt', cmakeFor(['a', { name: 'new', sh: 'exit 1' }]));
  box.write('rocm/bin/p/CTestCustom.cmake', 'set(CTEST_CUSTOM_PRE_TEST "cp new.txt CTestTestfile.cmake")');
  t.match(await box.run(), { exitCode: 4, stdout: /A hook has changed/ });
  t.same(readOutcomes((await box.run()).out), { a: 'passed', new: 'failed' });
});
