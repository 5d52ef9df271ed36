// The source `build`, with real CMake, Ninja, a compiler and GoogleTest.
import { mkdirSync, readFileSync, readdirSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import t from 'tap';
import { cleanEnv, isAlive, readEvents, readOutcomes, waitFor } from '../support/cli.js';
import { LoginNode } from '../support/fakeSlurm.js';
import { Sandbox } from '../support/sandbox.js';
import { profile, project, stateOf, testsOf } from '../support/sources.js';
import { requireTool } from '../support/tools.js';

requireTool('ninja', 'Install ninja-build');
requireTool('g++', 'Install g++ and libgtest-dev');

const SOURCE = 'rocm/share/demo/test';
const NOTE_CONFIGURE = 'file(APPEND "$ENV{BOX}/configured" "${CMAKE_BINARY_DIR}\\n")';
const demo = (box, build = {}, more = {}) =>
  profile(box, 'demo', { payload: 'share/demo/test', build, ...more });
const configured = (box) => box.read('configured').split('\n').slice(0, -1);

t.test('shards share one build, and a failure can be reproduced and mended', async (t) => {
  const box = new Sandbox(t);
  box.write(
    `${SOURCE}/cases.cpp`,
    `#include <gtest/gtest.h>
     #include <fstream>
     class Cases : public testing::TestWithParam<int> {};
     TEST_P(Cases, Runs) {
       std::ofstream(std::getenv("RAN"), std::ios::app) << std::to_string(GetParam()) + '\\0';
       EXPECT_FALSE(GetParam() == 3 && std::getenv("FAILING"));
     }
     INSTANTIATE_TEST_SUITE_P(All, Cases, testing::Range(0, 8));`,
  );
  const body = `${NOTE_CONFIGURE}
    add_executable(cases cases.cpp)
    target_link_libraries(cases gtest gtest_main pthread)
    add_test(NAME cases COMMAND cases)`;
  const source = project(box, SOURCE, body, 'CXX');
  box.gpus([90402, 90402]);
  const args = [...demo(box, {}, { split: 'slices' }), '--build-dir', 'builds'];
  const before = stateOf(box.prefix);
  const env = { FAILING: '1' };
  const shards = await Promise.all(
    [1, 2].map((k) => box.run([...args, '--shard', `${k}/2`, '--gpus', '2'], { out: `shards/${k}`, env })),
  );
  t.same(shards.map(({ exitCode }) => exitCode).sort(), [0, 1]);
  // The failure may run once more, to check its GPU.
  const checks = shards.flatMap(({ out }) => readEvents(out, 'test-started')).filter(({ check }) => check);
  t.same(box.ran().sort(), [...'01234567', ...checks.map(() => '3')].sort());
  t.equal(readEvents(shards[0].out, 'run-started')[0].components[0].payload, source);

  const merged = await box.run(['merge', 'shards']);
  t.equal(merged.exitCode, 1);
  const [, reproduce] = /"reproduce":("(?:[^"\\]|\\.)*")/.exec(JSON.stringify(testsOf(merged)));
  const again = await execa('sh', ['-c', JSON.parse(reproduce)], {
    cwd: box.path('tmp'),
    env: { ...cleanEnv, ...box.env, ...env },
    extendEnv: false,
    reject: false,
  });
  t.equal(again.exitCode, 1, again.stderr);
  t.equal((await box.run(['--rerun', 'shards'], { out: 'rerun' })).exitCode, 0);
  t.equal((await box.run(['merge', 'shards', 'rerun'])).exitCode, 0);
  const doctor = await box.cli(['doctor', ...args]);
  t.equal(doctor.exitCode, 0, doctor.stdout);
  t.notMatch(doctor.stdout, 'another install or build tree');

  t.equal(configured(box).length, 1, 'all of these used one build');
  t.same(stateOf(box.prefix), before);
});

t.test('shards that build in different folders agree on the plan, and name no scratch folder', async (t) => {
  const box = new Sandbox(t);
  // Tests of one name are numbered by their commands, and these sort on either side of the scratch folder.
  box.script('rocm/bin/fail', 'exit 1');
  project(box, SOURCE, 'add_subdirectory(a)\nadd_subdirectory(b)\nadd_test(other true)');
  box.write(`${SOURCE}/a/CMakeLists.txt`, 'add_test(same /bin/sh -c true ${CMAKE_BINARY_DIR}/x)');
  box.write(`${SOURCE}/b/CMakeLists.txt`, 'add_test(same /bin/sh -c true $ENV{BOX}/m)');
  const args = demo(box, {}, { commands: [{ name: 'command', program: 'fail' }] });
  const commandsOf = async (folder) =>
    (await box.json(['list', ...args, '--build-dir', folder])).components[0].tests.map(({ command }) =>
      command?.at(-1).slice(-2),
    );
  const early = await commandsOf('a');
  t.same(early.slice(2).sort(), ['/m', '/x']);
  t.same(await commandsOf('z'), early);

  await box.run([...args, '--shard', '1/2'], { out: 'shards/1' });
  await box.run([...args, '--shard', '2/2'], { out: 'shards/2' });
  const merged = await box.run(['merge', 'shards']);
  t.equal(merged.exitCode, 1);
  t.same(
    testsOf(merged)
      .map(({ name, outcome }) => `${name} ${outcome}`)
      .sort(),
    ['command failed', 'other passed', 'same passed', 'same passed'],
  );
  for (const file of ['shards/1/events.jsonl', 'shards/2/events.jsonl'])
    t.notMatch(box.read(file), /\/(build|payload)-\d/, file);
  t.notMatch(merged.stdout, box.path('tmp'));
  t.same(readdirSync(box.path('tmp')), [], 'the builds are gone');
});

t.test('a fixture runs in one shard only, since shards may share its files', async (t) => {
  const box = new Sandbox(t);
  const body = `foreach(f a b)
    add_test(\${f}-write sh -c "echo \${f} >> $ENV{BOX}/written")
    add_test(\${f}-remove true)
    set_tests_properties(\${f}-write PROPERTIES FIXTURES_SETUP \${f})
    set_tests_properties(\${f}-remove PROPERTIES FIXTURES_CLEANUP \${f})
    foreach(n 1 2 3)
      add_test(\${f}-read-\${n} true)
      set_tests_properties(\${f}-read-\${n} PROPERTIES FIXTURES_REQUIRED \${f})
    endforeach()
  endforeach()`;
  project(box, SOURCE, body);
  const args = [...demo(box), '--build-dir', 'builds'];
  for (const k of [1, 2]) {
    const { out } = await box.run([...args, '--shard', `${k}/2`], { out: `shards/${k}` });
    t.equal(Object.keys(readOutcomes(out)).length, 5);
  }
  t.same(box.read('written').trim().split('\n').sort(), ['a', 'b']);
  t.match(await box.run(['merge', 'shards']), { exitCode: 0, stdout: /PASSED 10 / });
});

t.test('submit plans from a build, and its tasks run the sources', async (t) => {
  const box = new LoginNode(t);
  project(box, SOURCE, 'add_test(a true)\nadd_test(b true)');
  const args = demo(box, {}, { commands: [{ name: 'c', program: 'true' }] });
  t.match(await box.submit([...args, '--shards', '2', '--build-dir', 'builds']), { exitCode: 0 });
  for (const shard of [1, 2]) t.equal((await box.task(shard)).exitCode, 0);
  t.match(await box.job('merge.sh'), { exitCode: 0, stdout: /PASSED 3 / });
});

t.test('a build is reused only for the same prefix, version, sources and settings', async (t) => {
  const box = new Sandbox(t);
  project(box, SOURCE, `${NOTE_CONFIGURE}\nadd_test(a true)`);
  let args = demo(box);
  let expected = 0;
  const check = async (what, builds, more = [], env = {}) => {
    const { exitCode, stderr } = await box.cli(['list', ...args, '--build-dir', 'builds', ...more], { env });
    t.same(
      [exitCode, new Set(configured(box)).size, configured(box).length],
      [0, (expected += builds), expected],
      `${what}${exitCode ? stderr : ''}`,
    );
  };
  await check('at first', 1);
  await check('another shard and tier', 0, ['--test-type', 'all'], {
    SHARD_INDEX: '1',
    TOTAL_SHARDS: '1',
    GITHUB_PATH: '/x',
  });
  await check('flags for the compiler', 1, [], { CXXFLAGS: '-g' });
  await check('another GPU', 1, ['--gpu-arch', 'gfx1100']);
  box.write('rocm/.info/version', '8.1.0');
  await check('another version', 1);
  box.write('rocm/share/therock/therock_manifest.json', '{"the_rock_commit": "1"}');
  await check('another build of it', 1);
  box.write(`${SOURCE}/new.h`, '');
  await check('other sources', 1);
  box.write('elsewhere/r.h', '0');
  symlinkSync(box.path('elsewhere'), box.path('rocm/linked'));
  symlinkSync('..', box.path('rocm/parent'));
  const inputs = ['rocm/include/r/r.h', 'rocm/lib/cmake/r/r.cmake', 'rocm/bin/hipcc', 'elsewhere/r.h'];
  for (const text of ['0', '1']) {
    for (const file of inputs) {
      utimesSync(box.write(file, text), 1, 1);
      if (text === '1') await check(`${file} with its old size and time`, 1);
    }
    if (text === '0') await check('new files in the prefix', 1);
  }
  box.payload('bin/other', ['a']);
  box.write('rocm/lib/__pycache__/r.pyc', '');
  await check('what tests write into the prefix', 0);
  args = demo(box, { variables: { OPTION: true } });
  await check('another variable', 1);
  mkdirSync(box.path('other/lib'), { recursive: true });
  await check('another prefix', 1, ['--rocm-path', 'other', '--ctest-dir', SOURCE]);
});

t.test('a failure is exit 3 with the compiler’s words, a log and a record', async (t) => {
  const box = new Sandbox(t);
  box.write(`${SOURCE}/bad.c`, 'int main(void) { return undeclared_name; }');
  project(box, SOURCE, 'add_executable(bad bad.c)\nadd_test(NAME bad COMMAND bad)', 'C');
  const args = [...demo(box), '--build-dir', 'builds'];
  const result = await box.run(args);
  t.match(result, {
    exitCode: 3,
    stderr: /demo: building .* failed[^]*bad\.c:1:\d+: error: .undeclared_name/,
  });
  const [, log] = /The whole output is in (\S+)\.$/m.exec(result.stderr);
  t.ok(log.startsWith(result.out));
  t.match(readFileSync(log, 'utf8'), /cmake -S [^]*Build files have been written[^]*undeclared_name/);
  t.match(readEvents(result.out, 'run-stopped'), [{ exitCode: 3, message: /undeclared_name/ }]);

  project(
    box,
    SOURCE,
    'if(NOT EXISTS $ENV{BOX}/mended)\nmessage(FATAL_ERROR "no FFmpeg")\nendif()\nadd_test(a true)',
  );
  t.match(await box.cli(['list', ...args]), { exitCode: 3, stderr: /configuring .* failed[^]*no FFmpeg/ });
  box.write('mended', '');
  t.same(await box.selected(args), ['a'], 'a failed build is not reused');
});

t.test('a build that hangs or is killed leaves nothing that stops the next', async (t) => {
  const box = new Sandbox(t);
  const hang = box.script('hang', 'test -e "$BOX/mended" && exit; echo $$ > "$BOX/pid"; exec sleep 600');
  project(box, SOURCE, `add_custom_target(hang ALL ${hang})\nadd_test(a true)`);
  const args = [...demo(box), '--build-dir', 'builds'];
  const killed = box.cli(['list', ...args]);
  await waitFor(() => box.has('pid') && box.read('pid') !== '');
  const waiting = box.cli(['list', ...args]);
  let said = '';
  waiting.stderr.on('data', (text) => (said += text));
  await waitFor(() => said.includes('waiting for pid'));
  box.write('mended', '');
  killed.kill('SIGKILL');
  t.match(await waiting, { exitCode: 0, stdout: '1 of 1 test selected' });
  await waitFor(() => !isAlive(Number(box.read('pid'))));

  rmSync(box.path('mended'));
  t.match(await box.run(demo(box, { timeout: 1 })), {
    exitCode: 3,
    stderr: /did not finish within 1s[^]*raise build\.timeout/,
  });
});

t.test('CMake gets the profile’s variables, and --python as an absolute path', async (t) => {
  const box = new Sandbox(t);
  mkdirSync(box.path('py'));
  symlinkSync(requireTool('python3', 'Install python3'), box.path('py/python3'));
  project(
    box,
    SOURCE,
    'file(WRITE $ENV{BOX}/cache "${Python3_EXECUTABLE}|${MINE}|${LIST}|${OFF_HERE}")\nadd_test(a true)',
  );
  const variables = [
    { set: { MINE: '{python}', LIST: '{prefix};a b', OFF_HERE: false } },
    { when: { sanitizer: 'asan' }, set: { OFF_HERE: true } },
  ];
  const result = await box.run([...demo(box, { variables }), '--python', 'py/python3']);
  t.same(readOutcomes(result.out), { a: 'passed' });
  const python = box.path('py/python3');
  t.equal(box.read('cache'), `${python}|${python}|${box.prefix};a b|OFF`);
});

t.test('what cannot be built, or not there, is explained', async (t) => {
  const box = new Sandbox(t);
  const args = demo(box);
  t.match(await box.run(args), { exitCode: 3, stderr: /no payload for demo: there is no folder/ });
  const source = project(box, SOURCE, '');
  t.match(await box.run(args), { exitCode: 4, stderr: /defines no test/ });
  t.match(await box.run(['--ctest-dir', source]), {
    exitCode: 3,
    stderr: `cmake -S ${source} -B build-tests`,
  });
  symlinkSync(box.prefix, box.path('link'));
  t.match(await box.run([...args, '--build-dir', 'link/new']), {
    exitCode: 2,
    stderr: /nothing may be written/,
  });
  t.notOk(box.has('rocm/new'));

  const built = box.payload(join('..', 'built'), ['a']);
  t.same(await box.selected([...args, '--ctest-dir', built]), ['a'], 'a build of one’s own is used as it is');
});

t.test('a rerun in another build folder mends, but not one that is built with other variables', async (t) => {
  const box = new Sandbox(t);
  project(box, SOURCE, 'add_test(NAME a COMMAND sh -c "printenv MENDED" ${CMAKE_BINARY_DIR})');
  const first = await box.run(demo(box));
  const mergeAfter = async (...args) => {
    const rerun = await box.run(['--rerun', first.out, ...args], { env: { MENDED: '1' } });
    return [rerun.exitCode, (await box.run(['merge', first.out, rerun.out])).exitCode];
  };
  t.same([first.exitCode, await mergeAfter('--build-dir', 'builds')], [1, [0, 0]]);
  demo(box, { variables: { WORKAROUND: true } });
  t.same(await mergeAfter(), [0, 1]);
});
