import { symlinkSync } from 'node:fs';
import { execa } from 'execa';
import t from 'tap';
import { cleanEnv, command, readJson, root } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';

t.test('bad input gets one message that names it, and the right exit code', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/rocblas', ['a']);
  box.write('file', '');
  box.write('bare/bin/keep', '');
  box.write('empty/lib/keep', '');
  box.write('bad.json', '{"version":1,"seconds":{"p":{"a":"12"}}}');
  box.write('newer.json', '{"version":2}');
  const cases = [
    [['--shard', '0/4'], 2, /--shard 0\/4: there is no shard 0 of 4; shards count from 1/],
    [['--shard', '5/4'], 2, /--shard 5\/4: there is no shard 5/],
    [['--shard', 'junk'], 2, /--shard: expected K\/N/],
    [['--shard', '2'], 2, /--shard 2 has no total/],
    [['--shard', '1/10001'], 2, /from 1 to 10000/],
    [['--shard'], 2, /--shard needs a value/],
    [[], 2, /SHARD_INDEX has no total/, { SHARD_INDEX: '2' }],
    [[], 2, /TOTAL_SHARDS is 4, but which shard/, { TOTAL_SHARDS: '4', SHARD_INDEX: '' }],
    [[], 2, /SHARD_INDEX: expected a whole number/, { TOTAL_SHARDS: '4', SHARD_INDEX: '1.5' }],
    [[], 2, /TEST_TYPE: unknown tier "quik". Did you mean "quick"/, { TEST_TYPE: 'quik' }],
    [['rocblass'], 2, /unknown component "rocblass". Did you mean "rocblas"/],
    [['lsit'], 2, /Did you mean the command "list"/],
    [['--retrys', '2'], 2, /unknown flag --retrys. Did you mean "--retries"/],
    [['-R', '('], 2, /-R: Invalid regular expression/],
    [['--timeout', '5 minutes'], 2, /--timeout: expected a duration/],
    [['--gpu-arch', 'mi300'], 2, /--gpu-arch: expected/],
    [['--exclude-from', 'nothing'], 2, /cannot read the --exclude-from file nothing: no such file/],
    [['--timings', 'nothing'], 2, /cannot read the timings file nothing/],
    [['--timings', '/dev/zero'], 2, /over the limit of 64 MiB/],
    [['--timings', 'bad.json'], 2, /bad timings file bad.json: "a" of "p"/],
    [['--timings', 'newer.json'], 2, /version 2 is newer/],
    [['--output-dir', 'file/out'], 2, /cannot write to the output folder .*file\/out.*--output-dir/],
    [['merge'], 2, /usage: rocm-ctest merge/],
    [['--rocm-path', 'nothing'], 3, /--rocm-path: the prefix .*nothing is not a folder/],
    [[], 3, /ROCM_PATH: .* has neither lib nor lib64/, { ROCM_PATH: 'bare' }],
    [[], 3, /no payload: no CTestTestfile.cmake below/, { ROCM_PATH: 'empty' }],
    [['miopen'], 3, /no payload for miopen: .*bin\/MIOpen/],
    [['--ctest-dir', 'bare'], 3, /--ctest-dir: .*bare holds no CTestTestfile.cmake/],
    [[], 3, /ctest is not on PATH. Install CMake/, { PATH: box.dir }],
  ];
  for (const [args, exitCode, message, env] of cases) {
    const result = await box.cli(args, { env });
    t.match(
      result,
      { exitCode, stderr: message, stdout: /^$/ },
      `${args.join(' ')} ${JSON.stringify(env ?? '')}`,
    );
    t.match(result.stderr, /^rocm-ctest: error: .*$/, 'one line');
  }
  t.notOk(box.has('rocm-ctest-results'));
});

t.test('--help shows examples, and --version the version', async (t) => {
  const box = new Sandbox(t);
  t.match(await box.cli(['--help']), { exitCode: 0, stdout: /Examples:\n +rocm-ctest --shard 2\/4/ });
  t.match(await box.cli(['plan', '-h']), { exitCode: 0, stdout: /--target-duration/ });
  t.equal((await box.cli(['--version'])).stdout, readJson(root, 'package.json').version);
});

t.test('--log-format json makes every diagnostic a JSON line', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', ['a']);
  const levelsOf = ({ stderr }) => stderr.split('\n').map((line) => JSON.parse(line).level);
  t.same(levelsOf(await box.run(['--log-format', 'json'])), [30, 40, 30]);
  t.same(levelsOf(await box.run(['--log-format', 'json', '--verbose'])), [30, 40, 30, 30]);
  t.same(levelsOf(await box.run(['--log-format=json', '--nonsense'])), [50]);
});

t.test('env prints what a shell needs to see what the tests see', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/rocblas', ['a']);
  const odd = box.path("it's $odd");
  await execa('mv', [box.prefix, odd]);
  symlinkSync(odd, box.prefix);
  const env = { HIP_VISIBLE_DEVICES: '0', GPU_DEVICE_ORDINAL: '4' };
  const { stdout } = await box.cli(['env', 'rocblas', '--shard', '2/4'], { env });
  const show =
    'echo "$ROCM_PATH|$LD_LIBRARY_PATH|${GPU_DEVICE_ORDINAL-gone}|$GTEST_SHARD_INDEX/$GTEST_TOTAL_SHARDS"';
  const shell = await execa('sh', ['-c', `${stdout}\n${show}`], {
    env: { ...cleanEnv, ...env },
    extendEnv: false,
  });
  t.equal(shell.stdout, `${odd}|${odd}/lib|gone|1/4`);
  t.same(box.ran(), []);
});

t.test('list and plan take the selection flags, and run nothing', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', ['a', 'b', 'c', { name: 'd', LABELS: 'slow' }]);
  t.same(await box.selected(['-LE', 'slow', '--shard', '1/2']), ['a', 'c']);
  t.match(await box.json(['plan', '--shards', '2', '-R', '[bc]']), {
    version: 1,
    fingerprint: /^[0-9a-f]{16}$/,
    shards: ['b', 'c'].map((name, n) => ({
      index: n + 1,
      estimatedSeconds: 1,
      tests: [{ component: 'p', name }],
    })),
  });
  for (const command of ['list', 'plan']) t.equal((await box.cli([command, '-R', 'none'])).exitCode, 4);
  t.same(box.ran(), []);
});

t.test('a switch with a value, a folder below /proc and a removed working directory', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', ['a']);
  t.match(await box.run(['--strict=1']), { exitCode: 2, stderr: /--strict takes no value, got "1"/ });
  t.match(await box.run(['-j2', '--verbose']), { exitCode: 0, stderr: /--parallel 2/ });
  t.match(await box.run([], { out: '/proc/x/y' }), {
    exitCode: 2,
    stderr: /cannot write to the output folder/,
  });
  const script = 'mkdir gone; cd gone; rmdir ../gone; exec "$@"';
  t.match(await execa('sh', ['-c', script, 'sh', ...command], { cwd: box.dir, reject: false }), {
    exitCode: 3,
    stderr: /^rocm-ctest: error: the working directory no longer exists[^\n]*$/,
  });
});
