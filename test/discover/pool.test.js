import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { execa } from 'execa';
import t from 'tap';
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
