// doctor's check of shared libraries, on real programs and the real loader.
import { mkdirSync, readFileSync, rmSync, symlinkSync, truncateSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { execa } from 'execa';
import t from 'tap';
import { Sandbox } from '../support/sandbox.js';
import { requireTool } from '../support/tools.js';

const compiler = requireTool('g++', 'Install g++');

t.test('libraries that are missing, too old or from another install', async (t) => {
  const box = new Sandbox(t);
  box.gpus([90402]);
  const compile = (output, source, ...flags) => {
    mkdirSync(dirname(box.path(output)), { recursive: true });
    return execa(compiler, ['-x', 'c', '-', '-x', 'none', '-o', box.path(output), ...flags], {
      input: source,
    });
  };
  const library = (path, ...flags) =>
    compile(
      path,
      'int answer(void) { return 0; }',
      '-shared',
      '-fPIC',
      `-Wl,-soname,${basename(path)}`,
      ...flags,
    );
  const main = 'int creat(const char *, unsigned); int main(void) { creat("RAN", 0600); return answer(); }';
  const program = (name, path, ...flags) =>
    compile(`rocm/share/app/${name}`, `int answer(void); ${main}`, box.path(path), ...flags);
  const versioned = (version) =>
    `-Wl,--version-script=${box.write('versions', `${version} { global: *; };`)}`;
  const rpath = (folder) => `-Wl,--disable-new-dtags,-rpath,${folder}`;

  box.write('other/.info/version', '6.4.0\n');
  for (const path of [
    'rocm/lib/libown.so',
    'other/lib/libown.so',
    'other/lib/libonly.so',
    'plain/libown.so',
    'plain/libgone.so',
    'plain/libamdhip64.so.7',
    'rocm/share/app/private/libnear.so',
  ])
    await library(path);
  await library('rocm/lib/libaged.so', versioned('V2'));
  await program('sound', 'rocm/lib/libown.so');
  await program('lacking', 'plain/libgone.so');
  await program('pinned', 'other/lib/libown.so', rpath(box.path('other/lib')));
  await program('shadowed', 'plain/libown.so', rpath(box.path('plain')));
  await program('runtime', 'plain/libamdhip64.so.7', rpath(box.path('plain')));
  await program('inherited', 'other/lib/libonly.so');
  await program('aged', 'rocm/lib/libaged.so');
  await program('near', 'rocm/share/app/private/libnear.so', rpath('$ORIGIN/private'));
  await compile('rocm/share/app/static', `int answer(void) { return 0; } ${main}`, '-static');
  await library('rocm/lib/libaged.so', versioned('V1'));
  symlinkSync(box.path('rocm/share/app/near'), box.path('rocm/bin/linked'));

  const names = ['sound', 'lacking', 'pinned', 'shadowed', 'runtime', 'inherited', 'aged', 'static'];
  box.payload('share/app', [
    ...names.map((name) => ({ name, command: [`./${name}`] })),
    { name: 'linked', command: ['linked'] },
    { name: 'launched', command: ['timeout', '5', './lacking'] },
    { name: 'own path', command: ['./lacking'], ENVIRONMENT: 'LD_LIBRARY_PATH=../../../plain' },
    {
      name: 'modified',
      command: ['./sound'],
      ENVIRONMENT_MODIFICATION: `LD_LIBRARY_PATH=path_list_prepend:${box.path('other/lib')}`,
    },
  ]);
  const causes = async (...args) => {
    const { findings } = await box.json(['doctor', ...args], {
      env: { LD_LIBRARY_PATH: box.path('other/lib') },
    });
    return Object.fromEntries(
      findings.flatMap(({ severity, cause, tests }) =>
        tests.map((name) => [name, `${severity}: ${cause.replaceAll(box.dir, '')}`]),
      ),
    );
  };
  const foreign = (name) => `error: ${name} resolves to /other/lib/${name}, in another ROCm install (/other)`;
  t.same(await causes(), {
    lacking: 'error: the shared library libgone.so is not found',
    launched: 'error: the shared library libgone.so is not found',
    pinned: foreign('libown.so'),
    modified: foreign('libown.so'),
    inherited: foreign('libonly.so'),
    shadowed: 'warning: libown.so resolves to /plain/libown.so, although the prefix has its own',
    runtime: 'error: libamdhip64.so.7 resolves to /plain/libamdhip64.so.7, in another ROCm install',
    aged: "error: the loader refuses a library: /rocm/lib/libaged.so: version `V2' not found",
  });
  t.notOk(box.has('RAN') || box.has('rocm/share/app/RAN'), 'no program ran');

  rmSync(box.path('rocm/lib/libown.so'));
  box.write('rocm/lib/libown.so', 'cut short');
  t.match(await causes('--test', 'sound'), { sound: /^error: .*libown\.so: file too short/ });
});

t.test('programs that cannot load, and those that ldd is asked about after them', async (t) => {
  const box = new Sandbox(t);
  box.gpus([90402]);
  const app = (name) => box.path('rocm/share/app', name);
  mkdirSync(app(''), { recursive: true });
  const compile = (output, input, ...flags) =>
    execa(compiler, ['-x', 'c', '-', '-x', 'none', '-o', output, ...flags], { input });
  const MAIN = 'int main(void) { return 0; }';
  const linkedTo = async (name, source = '') => {
    const library = box.path(`rocm/lib/lib${name}.so`);
    await compile(
      library,
      `int answer(void) { return 0; } ${source}`,
      '-shared',
      '-fPIC',
      `-Wl,-soname,lib${name}.so`,
    );
    await compile(app(name), 'int answer(void); int main(void) { return answer(); }', library);
    return library;
  };
  await compile(app('sound'), MAIN);
  await compile(app('static'), MAIN, '-static');
  await compile(app('loaderless'), MAIN, '-Wl,--dynamic-linker=/no-such-builder/ld.so');
  truncateSync(await linkedTo('cut'), 3000);
  truncateSync(await linkedTo('tail', 'char data[1 << 20] = {1};'), 1 << 19);
  rmSync(await linkedTo('gone'));
  box.write('rocm/bin/on-path', readFileSync(app('gone')), 0o755);
  const variant = (name, change) =>
    box.write(`rocm/share/app/${name}`, change(readFileSync(app('sound'))), 0o755);
  variant('a-short', (bytes) => bytes.subarray(0, 3000));
  variant('a-stub', (bytes) => bytes.subarray(0, 20));
  variant('foreign', (bytes) => bytes.fill(224, 18, 19));
  // Its dynamic section lies where nothing is mapped. That kills the loader, and ldd with it.
  variant('a-corrupt', (bytes) => {
    for (let at = 64; at < 64 + 56 * bytes.readUInt16LE(56); at += 56)
      if (bytes.readUInt32LE(at) === 2) bytes.writeBigUInt64LE(1n << 60n, at + 16);
    return bytes;
  });

  const names = [
    'a-corrupt',
    'a-short',
    'a-stub',
    'cut',
    'foreign',
    'gone',
    'loaderless',
    'sound',
    'static',
    'tail',
  ];
  box.payload('share/app', [
    ...names.map((name) => ({ name, command: [`./${name}`] })),
    { name: 'wrapped', command: ['timeout', '5', 'on-path'] },
    { name: 'code object', command: ['./sound', 'foreign'] },
  ]);
  const { exitCode, stdout } = await box.cli(['doctor', '--json']);
  t.equal(exitCode, 3);
  const found = JSON.parse(stdout).findings.flatMap(({ severity, cause, tests }) =>
    tests.map((name) => `${name}: ${severity}: ${cause.replaceAll(box.prefix, '')}`),
  );
  const expected = [
    'a-corrupt: error: the loader cannot load /share/app/a-corrupt',
    'a-short: error: the program /share/app/a-short is cut short',
    'a-stub: error: the program /share/app/a-stub is cut short',
    'cut: error: the shared library /lib/libcut.so is cut short',
    'foreign: error: the program /share/app/foreign is built for an AMD GPU',
    'gone: error: the shared library libgone.so is not found',
    'loaderless: error: the program /share/app/loaderless needs the ELF loader /no-such-builder/ld.so',
    'tail: error: the shared library /lib/libtail.so is cut short',
    'wrapped: error: the shared library libgone.so is not found',
  ];
  t.match(found.sort(), expected);
  t.equal(found.length, expected.length);
  for (const name of ['a-short', 'cut', 'foreign', 'loaderless'])
    t.equal((await box.cli(['doctor', '--test', name])).exitCode, 3, name);
  t.same((await box.json(['doctor', '-R', 'sound|static|code object'])).findings, []);
});
