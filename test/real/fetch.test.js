// The cache and the fetch, with no network.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import t from 'tap';
import { root, waitFor } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';
import { createOnce, withCacheLock } from './prefix/cache.js';

function node(args, env) {
  return execa(process.execPath, args, {
    env: { PATH: process.env.PATH, ...env },
    extendEnv: false,
    reject: false,
  });
}

const fetch = (box, args, env) =>
  node([join(root, 'test/real/fetch.js'), ...args], { ROCM_CTEST_REAL_CACHE: box.path('cache'), ...env });

const create = (box, fill) =>
  withCacheLock(box.path('cache'), (scratch) => createOnce(box.path('cache/entry'), scratch, fill));

const cached = (box) => fs.readdirSync(box.path('cache')).sort();

t.test('of concurrent callers, one fills a folder and all see it whole', async (t) => {
  const box = new Sandbox(t);
  let fills = 0;
  const fill = async (folder) => {
    fills++;
    await execa('touch', [join(folder, 'file')]);
  };
  const seen = await Promise.all(
    [1, 2, 3].map(() => create(box, fill).then(() => box.has('cache/entry/file'))),
  );
  t.strictSame({ fills, seen }, { fills: 1, seen: [true, true, true] });
});

t.test('a killed process leaves neither its half-written folder in use nor the cache locked', async (t) => {
  const box = new Sandbox(t);
  const script = box.write(
    'writer.mjs',
    `import { writeFileSync } from 'node:fs';
     import { createOnce, withCacheLock } from '${new URL('prefix/cache.js', import.meta.url)}';
     await withCacheLock('${box.path('cache')}', (scratch) =>
       createOnce('${box.path('cache/entry')}', scratch, (folder) => {
         writeFileSync(folder + '/half', '');
         writeFileSync('${box.path('writing')}', '');
         return new Promise(() => {});
       }));`,
  );
  const writer = node([script]);
  await waitFor(() => box.has('writing'));
  writer.kill('SIGKILL');
  await writer;
  t.notOk(box.has('cache/entry'));

  await create(box, (folder) => fs.writeFileSync(join(folder, 'whole'), ''));
  t.strictSame(fs.readdirSync(box.path('cache/entry')), ['whole']);
  t.strictSame(cached(box), ['entry', 'lock']);
});

t.test('a mirror without a signature is refused, and nothing is cached', async (t) => {
  const box = new Sandbox(t);
  box.write('mirror/dists/trixie/Release', 'Codename: trixie\nComponents: main\nArchitectures: amd64\n');
  const env = { ROCM_CTEST_DEBIAN_MIRROR: `file:${box.path('mirror')}` };
  const { exitCode, stdout, stderr } = await fetch(box, ['rocalution'], env);
  t.strictSame({ exitCode, stdout }, { exitCode: 1, stdout: '' });
  t.match(stderr, /is not signed/);
  t.strictSame(cached(box), ['lock']);
});

t.test('an error names its remedy', async (t) => {
  const box = new Sandbox(t);
  const below = join(box.write('file', ''), 'cache');
  const refusals = [
    { args: ['rocblass'], error: 'unknown component "rocblass". Choose from rocalution, rocblas' },
    { env: { PATH: box.path('tmp') }, error: 'apt-get is not on PATH. The real programs need Debian' },
    { env: { ROCM_CTEST_REAL_CACHE: below }, error: 'Set ROCM_CTEST_REAL_CACHE to another folder' },
  ];
  for (const { args = [], env, error } of refusals) {
    const { exitCode, stderr } = await fetch(box, args, env);
    t.equal(exitCode, 1);
    t.match(stderr, error);
  }
});
