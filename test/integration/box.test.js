// The loop on a GPU box: a settings file, the latest results, `show` and a bare `--rerun`.
import { readlinkSync, realpathSync } from 'node:fs';
import { execa } from 'execa';
import t from 'tap';
import { readEvents } from '../support/cli.js';
import { buildCases } from '../support/googletest.js';
import { Sandbox } from '../support/sandbox.js';
import { requireTool } from '../support/tools.js';

const LATEST = 'rocm-ctest-results/latest';
const binary = await buildCases();
const pytest = [requireTool('python3', 'Install python3'), '-m', 'pytest', '-p', 'no:cacheprovider'];
const PYTHON_TESTS = `
class TestA:
    def test_x(self):
        print("words of A")
        assert 0
class TestB:
    def test_x(self):
        print("words of B")
        assert 0
`;

t.test('latest, show and a bare --rerun', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', [
    { name: 'suite', command: [binary] },
    { name: 'plain', sh: 'echo hello' },
  ]);
  for (const args of [['show'], ['--rerun']])
    t.match(await box.cli(args), { exitCode: 2, stderr: /there is no rocm-ctest-results\/latest/ });

  const run = await box.cli([], { env: { ACT: '3:fail,4:fail' } });
  t.notMatch(readlinkSync(box.path(LATEST)), '/', 'the link survives a move');
  const shown = await box.cli(['show']);
  t.equal(shown.exitCode, 0);
  t.match(shown.stdout, /FAILED 20 cases/);
  t.ok(run.stdout.endsWith(shown.stdout), 'it is the closing report');

  const { stdout: ofCase } = await box.cli(['show', '--case', 'S0.c3']);
  t.match(ofCase, /\| \[ RUN +\] S0\.c3\n[^]*\| case 3 & 100% <wrong>\n[^]*FAILED +\] S0\.c3/);
  t.notMatch(ofCase, /case 4|S0\.c[24]/);
  t.match((await box.cli(['show', '--case', 'S1.c11'])).stdout, /OK \] S1\.c11/);
  t.match((await box.cli(['show', '--test', 'plain'])).stdout, '| hello');
  t.match(await box.cli(['show', '--test', 'plian']), {
    exitCode: 2,
    stderr: /no test "plian"\. Did you mean "plain"/,
  });

  const first = realpathSync(box.path(LATEST));
  await box.run(['--test', 'plain']);
  t.equal(realpathSync(box.path(LATEST)), first, 'a named folder does not move the link');
  box.ran();
  t.equal((await box.cli(['--rerun'], { env: { ACT: '4:fail' } })).exitCode, 1);
  t.same(box.ran(), ['S0.c3', 'S0.c4']);
  t.equal((await box.cli(['--rerun', '--verbose'])).exitCode, 0);
  const [retried, ...confirmed] = box.ran();
  t.same([retried, confirmed.length], ['S0.c4', 19], 'each rerun goes on from the last');
  t.equal((await box.cli(['--rerun', ''])).exitCode, 2, 'an unset variable is not the latest');
});

t.test('a narrowed rerun hides no failure from the next one', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', [
    { name: 'a', sh: 'test "$FIXED"' },
    { name: 'suite', command: [binary] },
  ]);
  const env = { ACT: '3:fail,4:fail', FIXED: '1' };
  await box.cli([], { env: { ACT: env.ACT } });
  t.equal((await box.cli(['--rerun', '--test', 'a'], { env })).exitCode, 0);
  box.ran();
  await box.cli(['--rerun', '--case', 'S0.c3']);
  t.same(box.ran(), ['S0.c3']);
  t.equal((await box.cli(['--rerun'], { env })).exitCode, 1);
  t.same(box.ran(), ['S0.c3', 'S0.c4']);
});

t.test('show gives each case of Catch2 its own output', async (t) => {
  const box = new Sandbox(t);
  const cases = { a: 'CHECK(1 == 2)', b: '', c: 'fflush(stdout); abort()' };
  const source = Object.entries(cases).map(
    ([name, act]) => `TEST_CASE("Unit_${name}") { puts("words of ${name}"); ${act}; }`,
  );
  box.write('own.cpp', `#include <catch2/catch.hpp>\n${source.join('\n')}\n`);
  await execa('g++', ['own.cpp', '-o', 'own', '-lCatch2WithMain'], { cwd: box.dir });
  box.payload('bin/p', [{ name: 'unit', command: [box.path('own')] }]);
  await box.cli([]);
  for (const name of Object.keys(cases)) {
    const { stdout } = await box.cli(['show', '--case', `Unit_${name}`]);
    t.same([...new Set(stdout.match(/(?<=\| words of )./g))], [name]);
  }
});

t.test('show and --rerun follow a merge to its shards', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', ['a', { name: 'b', sh: 'echo boom; exit 1' }]);
  for (const index of [1, 2]) await box.run(['--shard', `${index}/2`], { out: `shards/${index}` });
  const merged = await box.cli(['merge', 'shards']);
  t.equal((await box.cli(['show'])).stdout, merged.stdout);
  t.match((await box.cli(['show', '--test', 'b'])).stdout, '| boom');
  box.ran();
  await box.cli(['--rerun']);
  t.same(box.ran(), ['b']);
});

t.test('pytest: show cuts one case, and import-timings keeps class and file', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', [
    { name: 'py', command: [...pytest, 'test_m.py', 'test_n.py', `--junitxml=${box.path('own.xml')}`] },
  ]);
  box.write('rocm/bin/p/test_m.py', PYTHON_TESTS);
  box.write('rocm/bin/p/test_n.py', PYTHON_TESTS.replaceAll('of B', 'of A in another file'));
  await box.cli([]);
  const { stdout } = await box.cli(['show', '--case', 'test_m.py::TestB::test_x']);
  t.match(stdout, '| words of B');
  t.notMatch(stdout, 'words of A');

  box.write('own.xml', box.read('own.xml').replaceAll(/<failure[^]*?<\/failure>/g, ''));
  const imported = await box.cli(['import-timings', 'own.xml', '--component', 'p', '--test', 'py']);
  t.match(imported.stdout, 'test_m.py::TestA::test_x');
  t.match(imported.stdout, 'test_m.py::TestB::test_x');
});

t.test('--config', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', ['a', 'b', 'c']);
  delete box.env.ROCM_PATH;
  box.write('conf/box.yaml', 'rocm-path: ../rocm\nexclude-regex: [a]\nretries: 1\nstrict: true\n');
  const config = ['--config', 'conf/box.yaml'];
  const { out } = await box.run(config);
  t.same(box.ran().sort(), ['b', 'c'], 'a path counts from the file');
  t.ok(readEvents(out, 'run-started')[0].strict);
  t.same(await box.selected([...config, '-E', 'b']), ['a', 'c'], 'a flag wins');
  t.same(await box.selected([], { env: { ROCM_CTEST_CONFIG: 'conf/box.yaml' } }), ['b', 'c']);
  t.match(
    await box.cli(['list', ...config], { env: { ROCM_PATH: '/nowhere' } }),
    { stderr: /nowhere/ },
    'a variable wins',
  );
  t.equal((await box.run(['merge', out, ...config])).exitCode, 0, 'a command takes the keys that it knows');

  for (const [text, error] of [
    ['strict: true\nretrys: 1\n', /bad\.yaml:2: .*retrys.*Did you mean "retries"/],
    ['rocm-path: rocm\nretries: many\n', /bad\.yaml:2: retries/],
    ['rocm-path: rocm\ncomponent: pp\n', /bad\.yaml:2: component: unknown component/],
    ['rocm-path: rocm\ntest-type: fast\n', /bad\.yaml:2: test-type/],
    ['strict: 1\n', /bad\.yaml:1: strict: expected true or false/],
    ['- a\n', /bad\.yaml:1/],
  ]) {
    box.write('bad.yaml', text);
    t.match(await box.run(['--config', 'bad.yaml']), { exitCode: 2, stderr: error });
  }
  t.same(box.ran(), []);
});

t.test('the output-dir of a settings file takes the place of latest', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', ['a', { name: 'b', sh: 'exit 1' }]);
  const env = {
    ROCM_CTEST_CONFIG: box.write('box.yaml', 'output-dir: [overridden, results]\ntest: [a, b]\n'),
  };
  await box.cli([], { env });
  t.match((await box.cli(['show'], { env })).stdout, /FAILED 2 tests/);
  box.ran();
  t.equal((await box.cli(['--rerun'], { env })).exitCode, 1);
  t.same(box.ran(), ['b']);
});

t.test('the help of run leads with a dozen flags', async (t) => {
  const { stdout } = await new Sandbox(t).cli(['run', '--help']);
  const [, first] = /\nMost used:\n([^]*?)\n\n/.exec(stdout);
  t.equal(first.match(/^ +(-\w, +)?--\w/gm).length, 12);
  t.ok(stdout.indexOf('Most used:') < stdout.indexOf('Where the tests are:'));
});

t.test('show has the last words of a case that died in a program which prints only failures', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', [
    { name: 'suite', command: [binary, '--gtest_brief=1', '--gtest_catch_exceptions=0'] },
  ]);
  await box.cli([], { env: { ACT: '3:throw' } });
  t.match((await box.cli(['show', '--case', 'S0.c3'])).stdout, /\| terminate called after throwing/);
});
