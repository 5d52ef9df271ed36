// Preconditions and --python, with scripts that stand in for the interpreters and for MPI.
import { mkdirSync, symlinkSync } from 'node:fs';
import { execa } from 'execa';
import t from 'tap';
import { findOnPath } from '../../dist/base/files.js';
import { meetsMinimum } from '../../dist/environment/python/interpreter.js';
import { readRequirementFiles } from '../../dist/preflight/requirementFile.js';
import { readEvents } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';

/** It answers the probe, and when a test starts it, notes which one it is. */
const python = (box, path, version) =>
  box.script(
    path,
    `echo "$1" >> "$BOX/started"\nif [ "$1" = -c ]; then echo "Python ${version} $0"; else echo ${version} >> "$BOX/used"; fi`,
  );

/** A component `app` with these requirements, on a PATH with no Python and no MPI of the machine's. */
function sandbox(t, requires) {
  const box = new Sandbox(t);
  mkdirSync(box.path('tools'));
  for (const name of ['ctest', 'sh'])
    symlinkSync(findOnPath(name, process.env.PATH), box.path('tools', name));
  box.env.PATH = box.path('tools');
  box.write('profiles/app.yaml', `payload: share/app\nrequires: ${requires}\n`);
  box.payload('share/app', ['plain'], 'file(WRITE "$ENV{BOX}/listed" "")\n');
  return box;
}

const PROFILES = ['--profiles', 'profiles'];
const NEEDS_310 = "{python: {minimum: '3.10'}}";
const addPythonTests = (box) =>
  box.payload('share/app', [
    { name: 'direct', command: ['python3', 'x'] },
    { name: 'indirect', sh: 'python3 x' },
  ]);

t.test('versions compare as numbers, at the precision asked for', async (t) => {
  for (const [version, minimum, expected] of [
    ['3.9.18', '3.10', false],
    ['3.10.0', '3.10', true],
    ['3.10.3', '3.10.4', false],
    ['3.10.12', '3.10.4', true],
    ['3.11.0', '3.10.4', true],
    ['4.0.0', '3.10', true],
    ['2.7.18', '3', false],
  ])
    t.equal(meetsMinimum(version, minimum), expected, `${version} against ${minimum}`);
});

t.test('an old Python fails before the listing, with a record', async (t) => {
  const box = sandbox(t, NEEDS_310);
  python(box, 'tools/python3', '3.9.18');
  const { exitCode, stderr, out } = await box.run(PROFILES);
  t.equal(exitCode, 3);
  t.match(stderr, /need Python 3\.10 or newer, but \S+python3 is Python 3\.9\.18/);
  t.match(readEvents(out, 'run-stopped'), [{ exitCode: 3, message: /3\.9\.18/ }]);
  t.notOk(box.has('listed'));
  t.equal((await box.run(['merge', out])).exitCode === 0, false, 'merging does not turn it green');

  const forced = await box.run([...PROFILES, '--no-preflight']);
  t.equal(forced.exitCode, 0);
  t.same(box.ran(), ['plain']);
  t.equal(readEvents(forced.out, 'run-started')[0].settings.preflight, false);
});

t.test('no Python at all is an unmet precondition', async (t) => {
  t.match(await sandbox(t, NEEDS_310).run(PROFILES), { exitCode: 3, stderr: /python3 is not on their PATH/ });
});

t.test('nothing is started where there is nothing to meet', async (t) => {
  for (const requires of ['{}', "{python: {minimum: '3.10', requirementFiles: [requirements.txt]}}"]) {
    const box = sandbox(t, requires);
    python(box, 'tools/python3', '3.6.8');
    t.equal((await box.run(PROFILES)).exitCode, 0);
    t.notOk(box.has('started'), requires);
  }
});

t.test(
  'the shipped profile of rocprofiler-compute wants 3.10 of a build with requirement files',
  async (t) => {
    const box = sandbox(t, '{}');
    python(box, 'tools/python3', '3.8.10');
    box.payload('libexec/rocprofiler-compute', ['test_utils']);
    box.write('rocm/libexec/rocprofiler-compute/requirements-test.txt', 'pytest\n');
    t.match(await box.run(['rocprofiler-compute']), { exitCode: 3, stderr: /need Python 3\.10 or newer/ });
  },
);

t.test('candidates must meet the minimum even where there is no requirement file', async (t) => {
  const box = sandbox(t, "{python: {minimum: '3.10', requirementFiles: [requirements.txt]}}");
  python(box, 'tools/python3', '3.6.8');
  for (const command of ['run', 'doctor'])
    t.equal((await box.cli([command, ...PROFILES, '--python', 'python3'])).exitCode, 3, command);
});

t.test('an unquoted 3.10 is refused', async (t) => {
  t.match(await sandbox(t, '{python: {minimum: 3.10}}').run(PROFILES), {
    exitCode: 2,
    stderr: /app\.yaml:2: requires\.python\.minimum: expected a version in quotes/,
  });
});

t.test('--python goes past unfit candidates, and stops at the first that fits', async (t) => {
  const box = sandbox(t, NEEDS_310);
  addPythonTests(box);
  python(box, 'tools/python3', '3.8.0');
  python(box, 'new/python3', '3.12.1');
  python(box, 'newer/python3', '3.13.0');
  box.script('broken/python3', 'echo "no libpython" >&2; exit 127');
  const candidates = ['nowhere', './absent', 'broken/python3', 'python3', 'new/python3', 'newer/python3'];
  const { exitCode, stderr, out } = await box.run([
    ...PROFILES,
    ...candidates.flatMap((path) => ['--python', path]),
  ]);
  t.equal(exitCode, 0);
  t.equal(box.read('used'), '3.12.1\n3.12.1\n');
  for (const reason of ['nowhere is not on PATH', 'absent does not exist', 'no libpython', 'is Python 3.8.0'])
    t.match(stderr, reason);
  t.notMatch(stderr, '3.13.0');
  t.ok(
    readEvents(out, 'run-started')[0].settings.pythons.includes(box.path('new/python3')),
    'it is repeated as an absolute path',
  );
});

t.test('when no candidate fits', async (t) => {
  const box = sandbox(t, NEEDS_310);
  python(box, 'tools/python3', '3.12.0');
  const old = ['--python', python(box, 'old/python3', '3.9.2')];
  const { exitCode, out } = await box.run([...PROFILES, '--python', 'nowhere', ...old]);
  t.equal(exitCode, 3, 'the python3 on PATH is no fallback');
  t.match(readEvents(out, 'run-stopped')[0].message, /3\.10 or newer:\n.*nowhere is not on PATH\n.*3\.9\.2/);
  t.match(await box.run([...PROFILES, ...old, '--no-preflight']), { exitCode: 0, stderr: /Going on with/ });
  for (const command of ['env', 'list', 'doctor'])
    t.equal((await box.cli([command, ...PROFILES, '--python', 'nowhere'])).exitCode, 3, command);
});

t.test('run warns of tests that name an interpreter which it did not check', async (t) => {
  const box = sandbox(t, NEEDS_310);
  const standard = python(box, 'tools/python3', '3.12.1');
  symlinkSync(standard, box.path('tools/python3.12'));
  const other = python(box, 'old/python3', '3.8.0');
  box.payload('share/app', [
    { name: 'alias', command: ['python3.12', 'x'] },
    { name: 'own', command: [other, 'x'] },
  ]);
  const { exitCode, stderr } = await box.run(PROFILES);
  t.equal(exitCode, 0);
  t.match(stderr, `the preconditions did not check ${other}, the interpreter of 1 test (own)`);
  t.notMatch(stderr, '(alias)');
  t.notMatch((await box.run([...PROFILES, '--no-preflight'])).stderr, 'the interpreter of');
});

t.test('an interpreter of another name becomes python3, the same way in every run', async (t) => {
  const box = sandbox(t, NEEDS_310);
  addPythonTests(box);
  python(box, 'tools/python3', '3.8.0');
  python(box, 'tools/python3.12', '3.12.1');
  const args = [...PROFILES, '--python', 'python3.12'];
  const runs = [await box.run(args), await box.run(args)];
  t.equal(box.read('used'), '3.12.1\n'.repeat(4));
  const [first, second] = runs.map(({ out }) => readEvents(out, 'run-started')[0].components[0].changes);
  t.same(first, second);

  const { stdout } = await box.cli(['env', ...args], { env: { XDG_CACHE_HOME: box.path('cache') } });
  t.match(stdout, box.path('cache/rocm-ctest/python-'));
  const shell = await execa('sh', ['-c', `${stdout}\npython3 -c x`], { env: box.env });
  t.match(shell.stdout, 'Python 3.12.1', 'what env prints works after it has exited');
});

t.test('a cache folder that others can write is not used', async (t) => {
  const box = sandbox(t, NEEDS_310);
  await execa('mkdir', ['-m', '777', box.path(`tmp/rocm-ctest-cache-${process.getuid()}`)]);
  const result = await box.cli(['env', '--python', python(box, 'tools/python3.12', '3.12.1')]);
  t.match(result, { exitCode: 3, stderr: /only this user can write.*XDG_CACHE_HOME/ });
});

t.test('the interpreter’s folder stays behind the prefix unless that has a python3', async (t) => {
  const box = sandbox(t, NEEDS_310);
  const args = ['env', '--python', python(box, 'new/python3', '3.12.1')];
  t.match((await box.cli(args)).stdout, `export PATH=${box.prefix}/bin:${box.path('new')}:`);
  python(box, 'rocm/bin/python3', '3.8.0');
  t.match((await box.cli(args)).stdout, `export PATH=${box.path('new')}:${box.prefix}/bin:`);
});

t.test('the reproduction command and --rerun keep the choice', async (t) => {
  const box = sandbox(t, NEEDS_310);
  box.payload('share/app', [{ name: 'fails', sh: 'python3 x; exit 1' }]);
  const chosen = python(box, 'new/python3', '3.12.1');
  const first = await box.run([...PROFILES, '--python', 'new/python3']);
  t.match(first.stdout, `--python ${chosen}`);
  t.equal((await box.run(['--rerun', first.out])).exitCode, 1);
  t.equal(box.read('used'), '3.12.1\n3.12.1\n');
});

t.test('MPI is judged by what the programs report', async (t) => {
  const openMpi = '[ "$1" = --showme:version ] && echo "mpicc: Open MPI 4.1.4 (Language: C)"';
  const mpich = '[ "$1" = -v ] && echo "mpicc for MPICH version 4.0.2" && echo "-I/opt/openmpi/include" >&2';
  const hydra = 'printf "HYDRA build details:\\n    Version:      4.0.2\\n"';
  for (const [requires, wrapper, launcher, exitCode, said] of [
    ['true', openMpi, 'echo "mpirun (Open MPI) 4.1.4"', 0, /^(?![^]*mpicc)/],
    ['true', mpich, hydra, 0, /^(?![^]*mpicc)/],
    ['true', mpich, 'echo "slurm 23.02.7"', 0, /^(?![^]*mpicc)/],
    ['true', openMpi, hydra, 3, /reports Open MPI 4\.1\.4, but \S+ reports Hydra 4\.0\.2/],
    ['true', openMpi, 'echo "mpirun (Open MPI) 5.0.3"', 0, /warning: .*two installs/],
    ['true', 'echo gcc', hydra, 0, /warning: .*cannot tell which MPI/],
    ['true', openMpi, 'echo "libmpi.so.40 is missing" >&2; exit 127', 3, /libmpi\.so\.40 is missing/],
    ['{implementation: openmpi}', mpich, hydra, 3, /need openmpi, but \S+ reports MPICH 4\.0\.2/],
    ['{launcher: mpiexec}', mpich, hydra, 3, /launcher mpiexec is not on their PATH/],
  ]) {
    const box = sandbox(t, `{mpi: ${requires}}`);
    box.script('tools/mpicc', wrapper);
    box.script('tools/mpirun', launcher);
    t.match(await box.run(PROFILES), { exitCode, stderr: said }, `${requires}: ${wrapper} | ${launcher}`);
  }
});

t.test('requirement files are split as pip splits them', async (t) => {
  const box = new Sandbox(t);
  const lines = [
    '# pins',
    '--index-url https://example.invalid',
    'a==1 \\',
    '  --hash=sha256:00 # why',
    '-r sub/more.txt',
    '-c limits.txt',
    '-r gone.txt',
    '-e .',
  ];
  const file = box.write('r.txt', Buffer.from(`\ufeff${lines.join('\r\n')}`, 'utf16le'));
  box.write(
    'sub/more.txt',
    'b\u00a0>=2; os_name == "posix"\n--requirement=../r.txt\nc @ https://example.invalid/c.zip#sha1=0\n',
  );
  box.write('limits.txt', 'd<3');
  t.same(
    readRequirementFiles([file]).map(({ line, text, constraint, obstacle }) => [
      line,
      text,
      constraint,
      obstacle !== undefined,
    ]),
    [
      [3, 'a==1', false, false],
      [1, 'b >=2; os_name == "posix"', false, false],
      [3, 'c @ https://example.invalid/c.zip#sha1=0', false, false],
      [1, 'd<3', true, false],
      [7, '-r gone.txt', false, true],
      [8, '-e .', false, true],
    ],
  );
});
