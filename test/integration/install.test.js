// The package as users get it: installed outside the checkout.
import { chmodSync, cpSync, mkdirSync, realpathSync } from 'node:fs';
import { execa } from 'execa';
import t from 'tap';
import { cleanEnv, examplePrefix, readEvents, root } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';
import { requireTool } from '../support/tools.js';

const git = requireTool('git', 'Install git');
const box = new Sandbox(t);
/** Without the variables through which the npm that runs this test would steer the ones that it starts. */
const npmEnv = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_|NODE_OPTIONS|_?TAP)/.test(name)),
);
const run = (cwd, file, args, env) =>
  execa(file, args, { cwd: box.path(cwd), env: { ...npmEnv, ...env }, extendEnv: false });

// The working tree, as a repository of its own, so that uncommitted changes are tested too.
const { stdout: files } = await execa(git, ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
  cwd: root,
});
for (const file of files.split('\0').filter(Boolean)) cpSync(`${root}/${file}`, box.path('source', file));
await run('source', git, ['init', '--quiet']);
await run('source', git, ['add', '.']);
await run('source', git, [
  '-c',
  'user.name=test',
  '-c',
  'user.email=test@localhost',
  'commit',
  '--quiet',
  '-m',
  'Snapshot',
]);
await run('source', 'npm', ['ci', '--prefer-offline']);
const tarball = box.path(
  'source',
  (await run('source', 'npm', ['pack', '--silent'])).stdout.split('\n').at(-1),
);

const gitUrl = `git+file://${box.path('source')}`;

for (const [origin, spec] of Object.entries({ tarball, git: gitUrl })) {
  t.test(`from the ${origin}, npx rocm-ctest --shard 2/4 works`, async (t) => {
    box.write(`${origin}/package.json`, '{"private":true,"type":"module"}');
    await run(origin, 'npm', ['install', '--prefer-offline', spec]);
    const { stdout } = await run(origin, 'npx', ['--no', '--', 'rocm-ctest', '--shard', '2/4', '-o', 'out'], {
      ...cleanEnv,
      ROCM_PATH: examplePrefix,
    });
    t.match(stdout, /PASSED 4 tests: 4 passed/);
    t.same(readEvents(box.path(origin, 'out'))[0].launcher, ['npx', 'rocm-ctest']);
    const program = "import { readResults } from 'rocm-ctest'; console.log(readResults(['out']).verdict)";
    t.equal((await run(origin, process.execPath, ['--input-type=module', '-e', program])).stdout, 'unproven');
  });
}

t.test('installed globally from a git URL, it is whole and outlives the clone', async (t) => {
  const global = ['--global', '--prefix', box.path('global')];
  await run('.', 'npm', ['install', '--prefer-offline', ...global, gitUrl]);
  const folder = box.path('global/lib/node_modules/rocm-ctest');
  t.equal(realpathSync(folder), folder);
  // The command runs from a bundle, so it would not show that a dependency is lost.
  await t.resolves(run('.', 'npm', ['ls', '--all', ...global]));
  await t.resolves(run('.', process.execPath, [`${folder}/dist/index.js`]));
  const { stdout } = await run(
    '.',
    box.path('global/bin/rocm-ctest'),
    ['--shard', '2/4', '-o', 'global/out'],
    {
      ...cleanEnv,
      ROCM_PATH: examplePrefix,
    },
  );
  t.match(stdout, /PASSED 4 tests: 4 passed/);
});

t.test(
  'installed inside a read-only prefix, it finds that prefix and runs as an ordinary user',
  async (t) => {
    box.payload('libexec/p', ['a']);
    box.gpus([90402]);
    await run('.', 'npm', ['install', '--prefer-offline', '--global', '--prefix', box.prefix, tarball]);
    mkdirSync(box.path('work'));
    for (const path of ['.', 'work', 'tmp']) chmodSync(box.path(path), 0o777);
    chmodSync(box.path('system/dev/kfd'), 0o400);
    await run('.', 'chmod', ['-R', 'a+rX,a-w', box.prefix]);
    t.teardown(() => run('.', 'chmod', ['-R', 'u+w', box.prefix]));

    const user = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
    const options = {
      cwd: box.path('work'),
      env: { ...cleanEnv, ...box.env, ROCM_PATH: '' },
      extendEnv: false,
      reject: false,
      ...user,
    };
    const command = (...args) => execa(box.path('rocm/bin/rocm-ctest'), args, options);
    const result = await command();
    t.match(result, { exitCode: 0, stderr: `prefix ${box.prefix},` });
    t.match(result.stderr, /no permission to open .*kfd; add this user to the render and video groups/);
    t.same(box.ran(), ['a']);
    t.match(await command('-o', `${box.prefix}/out`), {
      exitCode: 2,
      stderr: /permission denied. Choose another/,
    });
  },
);
