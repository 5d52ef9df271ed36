// The archive as a CI job gets it: unpacked anywhere, read-only, for an ordinary user who has no Node.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import glob from 'fast-glob';
import t from 'tap';
import { COMMANDS, commandName } from '../../dist/cli/commandList.js';
import { cleanEnv, isAlive, readJson, root, waitFor } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';
import { startSlurm } from '../support/slurm.js';

const isRoot = process.getuid() === 0;
const user = isRoot ? { uid: 65534, gid: 65534 } : {};
const box = new Sandbox(t);
t.teardown(() => execa('chmod', ['-R', 'u+w', box.dir], { reject: false }));

const { stdout: archive } = await execa(process.execPath, [join(root, '.ci/archive.js'), box.dir]);
const name = `rocm-ctest-${readJson(root, 'package.json').version}-linux-${process.arch}`;
fs.mkdirSync(box.path("it's here"));
await execa('tar', ['-xzf', archive, '-C', box.path("it's here")]);
const home = box.path("it's here", name);
const program = join(home, 'bin/rocm-ctest');
await execa('chmod', ['-R', 'a-w', home]);

// Every program of this machine, apart from Node. The system's come first, since any user can start those.
const PATH = box.path('path');
fs.mkdirSync(PATH);
for (const folder of `/usr/bin:${cleanEnv.PATH}`
  .split(':')
  .filter((path) => path.startsWith('/') && fs.existsSync(path))) {
  for (const entry of fs.readdirSync(folder)) {
    if (
      /^(node|nodejs|npm|npx|rocm-ctest)$/.test(entry) ||
      fs.lstatSync(join(PATH, entry), { throwIfNoEntry: false })
    )
      continue;
    fs.symlinkSync(join(folder, entry), join(PATH, entry));
  }
}

box.gpus([90402]);
box.payload('bin/suite', [
  { name: 'nodeless', sh: 'env > "$BOX/env"; ! command -v node' },
  { name: 'moody', sh: 'test ! -e "$BOX/fail"' },
  { name: 'slow', sh: 'echo $$ > "$BOX/pid"; while [ -e "$BOX/block" ]; do sleep 0.1; done' },
]);
fs.cpSync(box.prefix, box.path('older'), { recursive: true });
box.write('profiles/suite.yaml', 'version: 1\nrequires:\n  python:\n    requirementFiles: [needs.txt]\n');
box.write('rocm/bin/suite/needs.txt', 'no-such-package\n');
for (const path of ['.', 'tmp', 'system/dev/kfd', 'system/dev/dri/renderD128'])
  fs.chmodSync(box.path(path), 0o777);

const start = (file, args, env) =>
  execa(file, args, {
    cwd: box.dir,
    env: { ...box.env, PATH, ...env },
    extendEnv: false,
    reject: false,
    stdin: 'ignore',
    ...user,
  });
const used = new Set();
const cli = (args, env) => {
  used.add(args[0]);
  return start(program, args, env);
};

t.test('it holds one command, the profiles, the Python files and the licences', async (t) => {
  t.equal(archive, box.path(`${name}.tar.gz`));
  t.same(fs.readdirSync(join(home, 'bin')), ['rocm-ctest']);
  const shipped = (cwd) => glob.sync(['shards/*', 'lib/**/*.py'], { cwd }).sort();
  t.same(shipped(join(home, 'libexec/rocm-ctest')), shipped(root));
  const read = (path) => fs.readFileSync(join(home, path), 'utf8');
  t.match(read('LICENSE'), 'MIT');
  t.match(read('licenses/node.txt'), /^Node.js is licensed[^]*V8/);
  for (const dependency of Object.keys(readJson(root, 'package.json').dependencies))
    t.match(read('licenses/npm-packages.txt'), `${dependency} `);
});

t.test('the tests get the environment of the job, with no Node in it', async (t) => {
  t.not((await start('id', ['-u'])).stdout, '0');
  t.match(await cli(['run', '-o', 'green'], { KEPT: 'a b' }), { exitCode: 0, stdout: /PASSED 3 / });
  t.match(box.read('env'), /^KEPT=a b$/m);
  t.notMatch(box.read('env'), name);
  t.match(box.read('green/report.html'), '<script');
});

t.test('the command that reproduces a failure works, also through a link on PATH', async (t) => {
  box.write('fail', '');
  const reproduction = (folder) =>
    readJson(box.path(folder, 'summary.json')).suites[0].tests.find((test) => test.name === 'moody')
      .reproduce;
  t.match(await cli(['run', '-o', 'red']), { exitCode: 1 });
  t.match(await start('bash', ['-c', reproduction('red')]), { exitCode: 1, stdout: /FAILED 1 test/ });

  fs.mkdirSync(box.path('links'));
  fs.symlinkSync(program, box.path('links/rocm-ctest'));
  await start('bash', ['-c', 'rocm-ctest -o linked'], { PATH: `${box.path('links')}:${PATH}` });
  t.match(reproduction('linked'), /(^| )rocm-ctest /);
});

t.test('the other commands', async (t) => {
  const passes = async (args, stdout, exitCode = 0) =>
    t.match(await cli(args), { exitCode, stdout }, args.join(' '));
  await passes(['compare', 'green', 'red'], 'moody', 1);
  await passes(['show', 'red'], 'moody');
  await passes(['history', 'green', 'red', '-o', 'history'], 'moody');
  fs.rmSync(box.path('fail'));
  await passes(['list'], 'nodeless');
  await passes(['plan', '--shards', '2'], 'shard 2/2');
  await passes(['env'], 'export ');
  await passes(['merge', 'green', '-o', 'merged'], 'PASSED 3 ');
  await passes(['import-timings', 'green/junit.xml', '--component', 'suite'], 'moody');
  await passes(['doctor'], 'suite');
  await passes(['exec', '--test', 'moody', '--', 'echo'], 'moody');
  await passes(['doctor', '--profiles', 'profiles'], 'no-such-package', 3);
  await passes(['completion', 'bash'], 'complete -F');
  await passes(['--complete', 'rocbl'], 'rocblas');
  box.payload('../older/bin/suite', ['moody']);
  box.write('older/lib/libsum.so', 'old');
  box.write('rocm/lib/libsum.so', 'new');
  box.write('fail', '');
  t.match(await cli(['isolate', '--good', 'older', '--bad', 'rocm', '--test', 'moody']), { stdout: 'moody' });
  fs.rmSync(box.path('fail'));
});

t.test('the cases of a GoogleTest program are followed', async (t) => {
  const source = box.write(
    'sum.cpp',
    '#include <gtest/gtest.h>\nTEST(Sum, Right) {}\nTEST(Sum, Wrong) { FAIL(); }\n',
  );
  await execa('g++', ['-O0', source, '-o', box.path('sum'), '-lgtest', '-lgtest_main', '-pthread']);
  const payload = box.payload('../cases', [{ name: 'sum', command: [box.path('sum')] }]);
  const { exitCode, stderr } = await cli(['run', '--ctest-dir', payload, '-o', 'summed']);
  t.equal(exitCode, 1);
  t.notMatch(stderr, 'warning');
  t.match(readJson(box.path('summed/summary.json')).suites[0].tests[0].cases, { ran: 2, failed: 1 });
  t.ok(fs.existsSync(join(home, 'libexec/rocm-ctest/dist/frameworks/googletest/receiver.js')));
});

t.test('after a kill, the watchdog ends the tests and removes the scratch files', async (t) => {
  box.write('block', '');
  t.teardown(() => fs.rmSync(box.path('block')));
  fs.rmSync(box.path('pid'));
  const running = cli(['run', '--test', 'slow', '-o', 'killed']);
  await waitFor(() => box.has('pid') && box.read('pid').endsWith('\n'));
  running.kill('SIGKILL');
  await waitFor(() => fs.readdirSync(box.path('tmp')).length === 0, 'the scratch files to go');
  t.notOk(isAlive(Number(box.read('pid'))));
});

t.test('submit, on a real Slurm', async (t) => {
  const slurm = await startSlurm(t);
  const result = await cli(['submit', '--shards', '2', '--wait', '-o', 'queued'], slurm.env);
  t.match(result, { exitCode: 0, stdout: /PASSED 3 / });
  t.match(box.read('queued/slurm/merge.log'), 'PASSED 3 ');
});

t.test('no command was left out', async (t) => {
  t.same(
    COMMANDS.map(commandName).filter((command) => !used.has(command)),
    [],
  );
});
