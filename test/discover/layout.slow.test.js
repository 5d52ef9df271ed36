// Prefixes as packages install them.
import { chmodSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { machine } from 'node:os';
import { dirname } from 'node:path';
import t from 'tap';
import { readRocmVersion } from '../../dist/discover/layout.js';
import { readManifest } from '../../dist/discover/manifest.js';
import { libraryFolders } from '../../dist/environment/common.js';
import { conditionHolds } from '../../dist/environment/conditions.js';
import { asUser, readJson } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';

const MANIFEST = 'share/therock/therock_manifest.json';

function link(box, path, target) {
  mkdirSync(dirname(box.path(path)), { recursive: true });
  symlinkSync(box.path(target), box.path(path));
}

/** /opt/rocm as AMD's packages make it, with each link going through the system's alternatives. */
function nativePackages(box, linked) {
  box.write('opt/core-8.1/.info/version', '8.1.0\n');
  box.write('opt/core-8.1/lib/libamdhip64.so', '');
  box.payload('../opt/core-8.1/bin/first', ['a']);
  box.payload('../opt/core-8.1/share/hip/catch_tests', ['b']);
  link(box, 'opt/core', 'opt/core-8.1');
  for (const name of linked) {
    link(box, `alternatives/${name}`, `opt/core-8.1/${name}`);
    link(box, `opt/${name}`, `alternatives/${name}`);
  }
  box.env.ROCM_PATH = box.path('opt');
  return box.path('opt/core-8.1');
}

t.test('the version and the build are found through the links of native packages', async (t) => {
  const box = new Sandbox(t);
  const core = nativePackages(box, ['bin', 'lib', 'share']);
  t.equal(readRocmVersion(box.path('opt')), '8.1.0');
  t.equal(readManifest(core).buildId, undefined);
  box.write(`opt/core-8.1/${MANIFEST}`, '{"the_rock_commit": "1"}');
  box.write(`rocm/${MANIFEST}`, '{"the_rock_commit": "1"}');
  t.match(readManifest(box.path('opt')).buildId, /^[0-9a-f]{16}$/);
  t.equal(readManifest(box.path('opt')).buildId, readManifest(box.prefix).buildId);
  box.write(`rocm/${MANIFEST}`, '{"the_rock_commit": "2"}');
  t.not(readManifest(core).buildId, readManifest(box.prefix).buildId);
  t.equal((await box.run(['--strict'])).exitCode, 0);
  t.same(box.ran().sort(), ['a', 'b']);
});

t.test('a missing link is a notice, or an error that names the folder to use', async (t) => {
  const box = new Sandbox(t);
  const advice = `Pass --rocm-path ${nativePackages(box, ['bin', 'lib'])}.`;
  const result = await box.run();
  t.equal(result.exitCode, 0);
  t.match(JSON.stringify(readJson(result.out, 'summary.json')), `(share/hip/catch_tests). ${advice}`);
  t.equal((await box.run(['first', '--strict'])).exitCode, 0, 'it is no loss to a named component');
  t.match(await box.cli(['list', 'hip-tests']), { exitCode: 3, stderr: advice });
  for (const name of ['lib', 'bin']) {
    rmSync(box.path('opt', name));
    t.match(await box.cli(['list']), { exitCode: 3, stderr: `has neither lib nor lib64. ${advice}` });
  }
  const isolate = await box.cli(['isolate', '--good', 'opt', '--bad', 'rocm', '--test', 'a']);
  t.match(isolate, { exitCode: 3, stderr: advice.replace('--rocm-path', '--good') });
});

t.test('so is an install with no version file, or with a link for each file', async (t) => {
  const box = new Sandbox(t);
  const core = nativePackages(box, ['bin', 'lib']);
  const notice = { exitCode: 4, stdout: `(share/hip/catch_tests). Pass --rocm-path ${core}.` };
  rmSync(`${core}/.info`, { recursive: true });
  t.match(await box.run(['--strict']), notice);
  t.match(await box.json(['doctor']), { findings: [{ check: 'prefix', cause: /share\/hip\/catch_tests/ }] });

  for (const name of ['bin', 'lib']) rmSync(box.path('opt', name));
  for (const path of ['bin/first', 'lib/libamdhip64.so']) link(box, `opt/${path}`, `opt/core-8.1/${path}`);
  box.payload('../opt/core-7.0/bin/older', ['c']);
  box.write('opt/core-7.0/lib/libamdhip64.so', '');
  const result = await box.run(['--strict']);
  t.match(result, notice);
  t.notMatch(result.stdout, 'core-7.0', 'an install into which no link leads is another one');
});

t.test('pip links files into sibling packages, and Debian shares /usr', async (t) => {
  const box = new Sandbox(t);
  box.write('site/_rocm_sdk_core/.info/version', '8.2.0');
  box.write('site/_rocm_sdk_core/lib/libamdhip64.so', '');
  box.payload('../site/_rocm_sdk_libraries/bin/first', ['a']);
  link(box, 'site/_rocm_sdk_devel/lib/libamdhip64.so', 'site/_rocm_sdk_core/lib/libamdhip64.so');
  const testFile = 'bin/first/CTestTestfile.cmake';
  link(box, `site/_rocm_sdk_devel/${testFile}`, `site/_rocm_sdk_libraries/${testFile}`);
  t.equal(readRocmVersion(box.path('site/_rocm_sdk_devel')), '8.2.0');
  t.same(await box.selected(['--rocm-path', 'site/_rocm_sdk_devel']), ['a']);
  t.match((await box.cli(['list', '--rocm-path', 'site'])).stderr, box.path('site/_rocm_sdk_devel'));

  const triplet = dirname(box.write(`usr/lib/${machine()}-linux-gnu/libamdhip64.so`, ''));
  const numbers = Object.entries({ MAJOR: 6, MINOR: 4, PATCH: 3 });
  box.write(
    'usr/include/rocm-core/rocm_version.h',
    numbers.map(([part, n]) => `#define ROCM_VERSION_${part}   ${n}\n`).join(''),
  );
  t.same(libraryFolders(box.path('usr')), [box.path('usr/lib'), triplet]);
  t.equal(readRocmVersion(box.path('usr')), '6.4.3');
});

t.test('a folder that cannot be read leaves a strict run unproven', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/open', [{ name: 'a', command: ['true'] }]);
  const closed = box.payload('bin/closed', ['b']);
  for (const folder of ['.', 'tmp']) chmodSync(box.path(folder), 0o777);
  chmodSync(closed, 0);
  const result = await asUser(box, ['--strict', '-o', 'out']);
  chmodSync(closed, 0o755);
  t.equal(result.exitCode, 4, result.stderr);
  t.match(box.read('out/summary.json'), `cannot look for payloads in ${closed}`);
});

t.test('--ctest-dir runs under a name that has no profile', async (t) => {
  const box = new Sandbox(t);
  const folder = box.payload('bin/tests', [{ name: 'a', sh: 'test -e "$BOX/mended"' }]);
  const result = await box.run(['--ctest-dir', folder], { env: { TEST_COMPONENT: 'new-job' } });
  t.match(result, { exitCode: 1, stdout: `run new-job --rocm-path ${box.prefix} --ctest-dir ${folder}` });
  box.write('mended', '');
  t.equal((await box.run(['--rerun', result.out])).exitCode, 0);
});

t.test('every variant that names a sanitizer counts as that sanitizer', (t) => {
  const variants = [
    'asan',
    ' ASAN ',
    'host-asan',
    'asan-debug',
    'host_asan',
    'hwasan',
    'tsan',
    'release',
    '',
  ];
  const isAsan = (BUILD_VARIANT) =>
    conditionHolds({ sanitizer: 'asan' }, { payload: '/', env: { BUILD_VARIANT } });
  t.same(variants.filter(isAsan), variants.slice(0, 5));
  t.end();
});
