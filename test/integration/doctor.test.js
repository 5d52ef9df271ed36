// doctor's check of shared libraries, on real programs and the real loader.
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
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
