import { chmodSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { execa } from 'execa';
import t from 'tap';
import { asUser } from '../support/cli.js';
import { Sandbox, cmakeFor } from '../support/sandbox.js';

async function poolOf(box, args = [], options = {}) {
  const { components } = await box.json(['list', ...args], options);
  return Object.fromEntries(components.map(({ name, tests }) => [name, tests.map((test) => test.name)]));
}

t.test('it finds payloads below the four folders, and names them after their own', async (t) => {
  const box = new Sandbox(t);
  for (const path of ['bin/A', 'libexec/b', 'share/x/tests', 'share/y/tests', 'tests/.c', 'lib/ignored'])
    box.payload(path, ['t']);
  t.same(Object.keys(await poolOf(box)), ['.c', 'A', 'b', 'share/x/tests', 'share/y/tests']);
  t.same(await poolOf(box, [], { env: { TEST_COMPONENT: ' a ' } }), { A: ['t'] });
  t.same(Object.keys(await poolOf(box, ['b', 'B', 'share/y/tests'], { env: { TEST_COMPONENT: 'a' } })), [
    'b',
    'share/y/tests',
  ]);
});

t.test('no test is reached twice, and none is lost, through a parent payload', async (t) => {
  const box = new Sandbox(t);
  box.payload('share/hip', [], 'subdirs(catch_tests)');
  box.payload('share/hip/catch_tests', ['hip']);
  box.payload('bin', ['own'], 'subdirs("hipdnn")\nsubdirs(plain)\nsubdirs(gone)');
  box.payload('bin/hipdnn', ['dnn']);
  box.payload('bin/plain', ['plain']);
  for (const path of ['', '/smoke', '/regression']) box.payload(`bin/rocwmma${path}`, ['wmma']);
  box.payload(
    'tests/tree',
    ['top'],
    'subdirs(a)\nset(name b)\nsubdirs(${name})\nif(FALSE)\nsubdirs(c)\nendif()\n# subdirs(d)',
  );
  for (const name of 'abcd') box.payload(`tests/tree/${name}`, [name]);
  box.payload('tests/outer', [], 'include(inner/CTestTestfile.cmake)');
  box.payload('tests/outer/inner', ['included']);
  t.same(await poolOf(box), {
    ...{ 'hip-tests': ['hip'], bin: ['own'], hipdnn: ['dnn'], plain: ['plain'], rocwmma: ['wmma'] },
    ...{ tree: ['a', 'top'], b: ['b'], c: ['c'], d: ['d'], outer: ['included'] },
  });
});

const setOn = (names, properties) => `set_tests_properties(${names} PROPERTIES ${properties})\n`;
const throughLoop = (folder) => `foreach(d ${folder})\nsubdirs(\${d})\nendforeach()\n`;

t.test("a label that a parent gives to its child's test counts", async (t) => {
  const box = new Sandbox(t);
  box.payload('bin', ['own'], `subdirs(kid)\n${setOn('own k', 'LABELS quick')}`);
  box.payload('bin/kid', [{ name: 'k', sh: 'exit 1' }]);
  const result = await box.run(['--test-type', 'quick']);
  t.equal(result.exitCode, 1);
  t.notMatch(result.stdout, 'ran nothing');
  t.same(box.ran().sort(), ['k', 'own']);
});

t.test("a test that a parent alters runs once, with the parent's properties", async (t) => {
  const box = new Sandbox(t);
  const needsA = (name) => ({ name, sh: 'test "$A" = 1' });
  box.payload(
    'bin',
    ['own'],
    `subdirs(kid)\n${setOn('k', 'ENVIRONMENT A=1')}${setOn('moved', 'WORKING_DIRECTORY /')}`,
  );
  box.payload('bin/kid', [needsA('k'), { name: 'moved', sh: 'test "$PWD" = /' }, 'plain', 'own']);
  box.payload('share/par', [], throughLoop('sub') + setOn('s', 'ENVIRONMENT A=1'));
  box.payload('share/par/sub', [needsA('s')]);
  t.same(await poolOf(box), { bin: ['k', 'moved', 'own'], kid: ['own', 'plain'], par: ['s'], sub: [] });
  t.equal((await box.run()).exitCode, 0);
  t.same(box.ran().sort(), ['k', 'moved', 'own', 'own', 'plain', 's']);
});

t.test("the owner's profile selects a test, even one that runs in a dispatcher", async (t) => {
  const box = new Sandbox(t);
  const excluding = (name) => `exclude:\n  - names: [${name}]\n    reason: broken\n`;
  box.write('profiles/kid.yaml', `payload: bin/kid\n${excluding('bad, worse')}`);
  box.write('profiles/par.yaml', `payload: share/par\n${excluding('s')}`);
  box.payload('bin', ['own'], `subdirs(kid)\n${setOn('own good bad', 'LABELS quick')}`);
  box.payload('bin/kid', ['good', 'bad', { name: 'worse', LABELS: 'quick' }]);
  box.payload('share/par', [], throughLoop('sub'));
  box.payload('share/par/sub', [{ name: 's', LABELS: 'quick' }]);
  box.payload('share/hip', [], `subdirs(catch_tests)\n${setOn('smoke slow', 'ENVIRONMENT A=1')}`);
  box.payload('share/hip/catch_tests', [
    { name: 'smoke', LABELS: 'smoke' },
    { name: 'same', LABELS: 'smoke' },
    'slow',
  ]);
  t.same(await poolOf(box, ['--profiles', 'profiles', '--test-type', 'quick']), {
    ...{ bin: ['good', 'own'], kid: [], par: [], sub: [] },
    ...{ hip: ['smoke'], 'hip-tests': ['same'] },
  });
});

t.test("a profile's PATH does not move its tests to a dispatcher", async (t) => {
  const box = new Sandbox(t);
  box.write(
    'profiles/kid.yaml',
    `payload: bin/kid\nenvironment:\n  - prepend:\n      PATH: ['{prefix}/tools']\n`,
  );
  for (const name of ['true', 'only-here']) box.script(`rocm/tools/${name}`, '');
  box.payload('bin', ['own'], 'subdirs(kid)');
  box.payload(
    'bin/kid',
    ['true', 'only-here'].map((name) => ({ name, command: [name] })),
  );
  t.same(await poolOf(box, ['--profiles', 'profiles']), { bin: ['own'], kid: ['only-here', 'true'] });
});

t.test('an altered test of a payload with two profiles runs once', async (t) => {
  const box = new Sandbox(t);
  for (const name of ['one', 'two']) box.write(`profiles/${name}.yaml`, 'payload: bin/kid\n');
  box.payload('bin', [], `subdirs(kid)\n${setOn('k', 'ENVIRONMENT A=1')}`);
  box.payload('bin/kid', ['k', 'plain']);
  t.same(await poolOf(box, ['--profiles', 'profiles']), { bin: ['k'], one: ['plain'], two: [] });
});

t.test('a folder that several payloads lead to is a component, and runs once', async (t) => {
  const box = new Sandbox(t);
  for (const name of ['p1', 'p2']) box.payload(`share/${name}`, [], 'subdirs(../kid ../../lib/aside)\n');
  box.payload('share/kid', ['k'], 'subdirs(deep)');
  box.payload('share/kid/deep', ['d']);
  box.payload('lib/aside', ['a']);
  box.payload('bin', ['own'], 'subdirs(../share/p1 ../share/p2)');
  t.same(await poolOf(box), { aside: ['a'], bin: ['own'], kid: ['d', 'k'], p1: [], p2: [] });
  t.same(await poolOf(box, ['kid']), { kid: ['d', 'k'] });
});

t.test('a link through a symbolic link leads to the same tests', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin', ['own'], 'subdirs(alias)');
  box.payload('bin/kid', ['k']);
  symlinkSync('kid', box.path('rocm/bin/alias'));
  t.same(await poolOf(box), { bin: ['own'], kid: ['k'] });
});

t.test('parents that disagree about a test run it once, and say so', async (t) => {
  const box = new Sandbox(t);
  box.payload('share/p1', [], `subdirs(../kid)\n${setOn('k', 'LABELS quick')}`);
  box.payload('share/p2', [], `subdirs(../kid)\n${setOn('k', 'LABELS standard')}`);
  box.payload('share/kid', ['k']);
  t.same(await poolOf(box, ['--test-type', 'standard']), { kid: [], p1: [], p2: ['k'] });
  t.match(await box.run(['--test-type', 'all']), {
    exitCode: 0,
    stderr: /p1 and p2 give different properties to k/,
  });
  t.same(box.ran(), ['k']);
});

t.test('a computed link is recognised wherever its tests run, and a lookalike is not one', async (t) => {
  const box = new Sandbox(t);
  const away = (name, more) => ({ name, WORKING_DIRECTORY: box.dir, ...more });
  box.payload('share/par', [], throughLoop('../kid ../only') + cmakeFor([away('v', { ENVIRONMENT: 'A=1' })]));
  box.payload('share/kid', [away('k'), 'j']);
  box.payload('share/only', [away('o')]);
  box.payload('share/variant', [away('v')]);
  for (const name of ['twin1', 'twin2']) box.payload(`share/${name}`, [away('t')]);
  for (const name of ['in1', 'in2'])
    box.payload(`share/${name}`, [], 'include(../common/CTestTestfile.cmake)');
  box.payload('share/common', ['c']);
  t.same(await poolOf(box), {
    ...{ par: ['v'], kid: ['j', 'k'], only: ['o'], variant: ['v'], twin1: ['t'], twin2: ['t'] },
    ...{ in1: ['c'], in2: ['c'], common: [] },
  });
});

t.test('a test stays with the parent that holds its fixture or depends on it', async (t) => {
  for (const [parent, child, names] of [
    ['bin', 'kid', ['bin', 'kid']],
    ['share/hip', 'catch_tests', ['hip', 'hip-tests']],
  ]) {
    const box = new Sandbox(t);
    const own = [
      { name: 'setup', sh: 'touch "$BOX/flag"', FIXTURES_SETUP: 'F' },
      { name: 'cleanup', FIXTURES_CLEANUP: 'G' },
      { name: 'late', DEPENDS: 'early' },
    ];
    box.payload(parent, own, `subdirs(${child})`);
    box.payload(`${parent}/${child}`, [
      { name: 'use', sh: 'test -f "$BOX/flag"', FIXTURES_REQUIRED: 'F' },
      { name: 'dirty', FIXTURES_REQUIRED: 'G' },
      ...['early', 'free'],
    ]);
    const tied = ['cleanup', 'dirty', 'early', 'late', 'setup', 'use'];
    t.same(await poolOf(box), { [names[0]]: tied, [names[1]]: ['free'] });
    t.equal((await box.run()).exitCode, 0);
    t.same(box.ran().sort(), [...tied, 'free'].sort());
  }
});

t.test('a link to something unreadable is exit 3, and a dangling one is harmless', async (t) => {
  const box = new Sandbox(t);
  for (const path of ['', 'tmp']) chmodSync(box.path(path), 0o777);
  const top = box.payload('bin/x', ['a'], `subdirs(gone mid ${box.path('private/build')})`);
  mkdirSync(box.path('private'), { mode: 0 });
  box.payload('bin/x/mid', [], 'subdirs(sub)');
  const sub = box.payload('bin/x/mid/sub', ['b']);
  box.payload('bin/other', ['o']);
  box.payload('share/hip', [], 'subdirs(catch_tests)');
  const hip = box.payload('share/hip/catch_tests', ['h']);
  const denied = (folder) => ({ exitCode: 3, stderr: `${folder}/CTestTestfile.cmake: permission denied` });
  const whileLocked = async (path, check) => {
    chmodSync(path, 0);
    await check().finally(() => chmodSync(path, 0o755));
  };
  t.match(await asUser(box, ['list']), { exitCode: 0 });
  for (const path of [sub, `${sub}/CTestTestfile.cmake`]) {
    await whileLocked(path, async () => {
      for (const args of [[], ['--ctest-dir', top], ['--ctest-dir', sub]])
        t.match(await asUser(box, ['list', ...args]), denied(sub));
      t.match(await asUser(box, ['list', 'other']), { exitCode: 0 });
    });
  }
  await whileLocked(hip, async () => {
    for (const args of [[], ['hip-tests']]) t.match(await asUser(box, ['list', ...args]), denied(hip));
  });
});

t.test('named components are a pool, and a named test that is left out is told', async (t) => {
  const box = new Sandbox(t);
  box.payload(
    'bin/foo',
    ['a', 'b'].map((name) => ({ name, LABELS: 'quick' })),
  );
  box.payload('bin/bar', ['c']);
  t.match(await box.run(['foo', 'bar', '--test-type', 'quick']), { exitCode: 0, stdout: /bar ran nothing/ });
  const named = ['--test-type', 'all', '--test', 'a', '--test', 'b'];
  t.match(await box.run([...named, '-E', 'b']), {
    exitCode: 0,
    stderr: /warning: foo: --test names "b", which is left out \(matches -E\)/,
  });
  t.notMatch((await box.run(named)).stderr, 'left out');
});

t.test('it follows symbolic links without looping or counting twice', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/real', ['a']);
  box.write('elsewhere/store/CTestTestfile.cmake', cmakeFor(['b']));
  const links = {
    'rocm/bin/alias': 'real',
    'rocm/bin/real/loop': '..',
    'rocm/bin/up': '../..',
    'rocm/bin/dangling': 'nowhere',
  };
  const outside = {
    'rocm/bin/linked': '../../elsewhere/store',
    'elsewhere/store/self': '.',
    'current (1)*': 'rocm',
  };
  for (const [path, target] of Object.entries({ ...links, ...outside })) symlinkSync(target, box.path(path));
  t.same(await poolOf(box, ['--rocm-path', 'current (1)*']), { linked: ['b'], real: ['a'] });
});

t.test('a prefix and a results folder may hold any character', async (t) => {
  const box = new Sandbox(t);
  const odd = 'a [c] {d,e} *!;"$x';
  box.write(`${odd}/bin/p/CTestTestfile.cmake`, cmakeFor(['a']));
  box.write(`${odd}/lib/keep`, '');
  t.equal((await box.run(['--rocm-path', odd], { out: `${odd}/back\\slash/out` })).exitCode, 0);
  t.equal((await box.run(['merge', `${odd}/back\\slash`])).exitCode, 0);
});

t.test(
  'the prefix comes from the flag, THEROCK_BIN_DIR, ROCM_PATH or the payload, in that order',
  async (t) => {
    const box = new Sandbox(t);
    for (const name of ['flag', 'build', 'rocm']) {
      box.write(`${name}/libexec/rocprofiler-compute/CTestTestfile.cmake`, cmakeFor([name]));
      for (const folder of ['lib64', 'bin']) mkdirSync(box.path(name, folder), { recursive: true });
    }
    const env = { THEROCK_BIN_DIR: './build/bin' };
    t.same(await box.selected(['--rocm-path', 'flag'], { env }), ['flag']);
    t.match(await box.cli(['list'], { env }), {
      stdout: /\n +build$/,
      stderr: /ROCM_PATH is .*rocm, but THEROCK_BIN_DIR/,
    });
    t.same(await box.selected([], { env: { THEROCK_BIN_DIR: '' } }), ['rocm']);

    const around = {
      prefix: box.path('flag'),
      components: [{ name: 'rocprofiler-compute', tests: [{ name: 'flag' }] }],
    };
    const payload = 'flag/libexec/rocprofiler-compute';
    t.match(await box.json(['list', '--test-dir', payload], { env: { ROCM_PATH: '' } }), around);
    t.match(
      await box.json(['list'], { env: { ROCM_PATH: '', ROCPROFILER_COMPUTE_TEST_DIR: payload } }),
      around,
    );
    box.payload('bin/other', ['other']);
    t.same(await box.selected(['other'], { env: { ROCPROFILER_COMPUTE_TEST_DIR: payload } }), ['other']);
  },
);

t.test('--ctest-dir runs an ordinary build tree, with no ROCm at all', async (t) => {
  const box = new Sandbox(t);
  box.write(
    'src/CMakeLists.txt',
    'cmake_minimum_required(VERSION 3.22)\nproject(p NONE)\ninclude(CTest)\nadd_subdirectory(lib)\nadd_test(NAME top COMMAND true)',
  );
  box.write('src/lib/CMakeLists.txt', 'add_test(NAME nested COMMAND true)');
  await execa('cmake', ['-S', 'src', '-B', 'build'], { cwd: box.dir });
  const before = readdirSync(box.path('build'), { recursive: true });
  t.match(await box.run(['--ctest-dir', 'build'], { env: { ROCM_PATH: '' } }), {
    exitCode: 0,
    stdout: /2 tests: 2 passed/,
  });
  t.same(readdirSync(box.path('build'), { recursive: true }), before);
});

t.test("a parent's fail pattern applies to its child's test", async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/kid', [{ name: 'k', sh: 'echo leak' }]);
  box.payload(
    'bin',
    ['own'],
    'subdirs(kid)\nset_tests_properties(k PROPERTIES FAIL_REGULAR_EXPRESSION leak)',
  );
  t.equal((await box.run()).exitCode, 1);
  t.same(box.ran().sort(), ['k', 'own']);
});

t.test('a computed link to a payload that includes a file leads one way', async (t) => {
  const box = new Sandbox(t);
  box.payload('share/hip', [], 'subdirs("${CMAKE_CURRENT_LIST_DIR}/catch_tests")');
  box.payload('share/hip/catch_tests', [], 'include(found.cmake)');
  box.write('rocm/share/hip/catch_tests/found.cmake', 'add_test(a true)');
  const { components } = await box.json(['list']);
  t.same(
    components.filter(({ tests }) => tests.length > 0).map(({ name }) => name),
    ['hip-tests'],
  );
});

t.test("a test that builds on its profile's variables stays with its profile", async (t) => {
  const box = new Sandbox(t);
  box.payload('bin', ['own'], 'subdirs(hip_kernel_provider)');
  box.payload(
    'bin/hip_kernel_provider',
    [{ name: 'py', sh: 'echo "$PYTHONPATH" | grep hip_kernel_provider' }],
    'set_tests_properties(py PROPERTIES ENVIRONMENT "PYTHONPATH=/extra:$ENV{PYTHONPATH}")',
  );
  t.match(await box.run(), { exitCode: 0, stdout: /hipkernelprovider: py/ });
});
