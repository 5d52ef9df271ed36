import { chmodSync, readdirSync } from 'node:fs';
import t from 'tap';
import { asUser, examplePrefix } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';

function sandbox(t) {
  const box = new Sandbox(t);
  box.gpus([90402, 90402]);
  return box;
}

async function doctor(box, args = [], env) {
  const { exitCode, stdout, stderr } = await box.cli(['doctor', '--json', ...args], { env });
  if (stdout === '') throw new Error(stderr);
  return { exitCode, ...JSON.parse(stdout) };
}

/** What was found for each test, as `severity check`. */
function byTest({ findings }) {
  const result = {};
  for (const { severity, check, tests = [] } of findings)
    for (const name of tests) (result[name] ??= []).push(`${severity} ${check}`);
  return result;
}

const causeFor = ({ findings }, name) => findings.find(({ tests }) => tests?.includes(name)).cause;

t.test('a sound prefix has no finding, runs no test and is left as it was', async (t) => {
  const box = sandbox(t);
  box.payload('share/app', ['one', 'two']);
  const before = readdirSync(box.prefix, { recursive: true });
  const result = await doctor(box);
  t.match(result, { exitCode: 0, version: 1, prefix: box.prefix, errors: 0, warnings: 0 });
  t.match(
    result.facts.map(({ text }) => text).join('\n'),
    /ctest is version \d[^]*2 GPUs \(gfx942\)[^]*2 of 2 tests/,
  );
  t.same(box.ran(), []);
  t.same(readdirSync(box.prefix, { recursive: true }), before);
  t.same((await doctor(box, ['--rocm-path', examplePrefix])).findings, []);
});

t.test('tests that cannot start', async (t) => {
  const box = sandbox(t);
  box.write('rocm/share/app/plain', 'true\n');
  box.write('rocm/share/app/crlf', '#!/bin/sh\r\ntrue\r\n', 0o755);
  box.write('rocm/share/app/orphan', '#!/usr/bin/env no-such-shell\n', 0o755);
  box.script('rocm/share/app/sub/fine', 'true');
  box.payload('share/app', [
    { name: 'missing', command: ['../gone'] },
    { name: 'missing too', command: ['../gone', 'x'] },
    { name: 'elsewhere', command: ['NOT_AVAILABLE'] },
    { name: 'bare', command: ['no-such-program'] },
    { name: 'behind env', command: ['env', 'A=1', './gone-too'] },
    { name: 'plain', command: ['./plain'] },
    { name: 'crlf', command: ['./crlf'] },
    { name: 'orphan', command: ['./orphan'] },
    { name: 'script', command: ['sh', 'gone.sh'] },
    { name: 'folder', WORKING_DIRECTORY: box.path('rocm/share/app/data') },
    { name: 'relative', command: ['./fine'], WORKING_DIRECTORY: 'sub' },
    { name: 'disabled', command: ['./gone'], DISABLED: 'ON' },
    { name: 'build', sh: 'cc -o later later.c', FIXTURES_SETUP: 'built' },
    { name: 'never built', command: ['./unmade'], FIXTURES_REQUIRED: 'built' },
    { name: 'built later', command: ['./later'], FIXTURES_REQUIRED: 'built' },
  ]);
  const result = await doctor(box);
  t.equal(result.exitCode, 3);
  const broken = [
    'missing',
    'missing too',
    'bare',
    'behind env',
    'plain',
    'crlf',
    'orphan',
    'script',
    'never built',
  ];
  t.same(byTest(result), {
    ...Object.fromEntries(broken.map((name) => [name, ['error command']])),
    folder: ['error working-directory'],
    'built later': ['warning command'],
  });
  t.same(
    result.findings.find(({ cause }) => cause === `the program ${box.prefix}/share/gone does not exist`)
      .tests,
    ['missing', 'missing too'],
  );
  t.match(causeFor(result, 'bare'), 'no-such-program');
  t.match(causeFor(result, 'plain'), 'is not executable');
  t.match(causeFor(result, 'crlf'), 'Windows line ends');
  t.match(causeFor(result, 'orphan'), 'names no-such-shell');
  t.ok(result.findings.every(({ remedy }) => remedy.length > 10));
  t.equal((await doctor(box, ['--test', 'relative'])).exitCode, 0, 'only selected tests count');
});

t.test('what is missing behind an option or a wrapper', async (t) => {
  const box = sandbox(t);
  for (const name of ['python3', 'pytest', 'mpirun', 'perl'])
    box.script(`rocm/bin/${name}`, 'echo Python 3.12.0');
  const forms = [
    'bash -e ./X.sh',
    'bash -euo pipefail -- X.sh',
    'perl -w -I lib X.pl',
    'python3 -u -W error X.py -m pytest other.py',
    'python3 -m pytest tests/X.py',
    'python3 -B -m pytest -m slow --junitxml=new/out.xml --cov -v tests/X.py::case[a/b]',
    'python3 -m pytest --of-a-plugin tests/test_X.py',
    'pytest -x tests/X/',
    'cmake -DA=1 -P X.cmake',
    'timeout -k 1 5 ./X',
    'cmake -E env --unset=FOO A=1 ./X',
    'env -u FOO nice -n 5 stdbuf -oL nohup timeout 5 sh X.sh',
    'env PATH=tests:. X',
    'mpirun --oversubscribe -n 2 ./X',
  ];
  for (const file of [
    'here',
    'here.sh',
    'here.pl',
    'here.py',
    'here.cmake',
    'tests/here.py',
    'tests/test_here.py',
    'tests/here/x',
    'tests/timeout',
  ])
    box.script(`rocm/share/app/${file}`, 'true');
  box.write('rocm/bin/on-path.sh', '');
  const innocent = [
    'bash -ec gone',
    'bash on-path.sh',
    'python3 -uc gone',
    'python3 -m gone gone.py',
    'python3 -m pytest --ignore tests/test_gone.py -k gone.py --inputs new/a.json new/b.py',
    'pytest --pyargs gone.py',
    'perl -we gone',
    'cmake -E echo -P gone',
    'env -C tests ./here.py',
    'mpirun --wdir tests ./here.py',
    'tests/timeout 5 gone',
  ];
  const named = (lines, word) => lines.map((line) => line.replace('X', word));
  const broken = named(forms, 'gone');
  box.payload(
    'share/app',
    [...broken, ...named(forms, 'here'), ...innocent].map((name) => ({ name, command: name.split(' ') })),
  );
  const result = await doctor(box);
  t.equal(result.exitCode, 3);
  t.same(byTest(result), Object.fromEntries(broken.map((name) => [name, ['error command']])));
  t.equal(
    causeFor(result, 'python3 -m pytest tests/gone.py'),
    `the test file ${box.prefix}/share/app/tests/gone.py does not exist`,
  );
  t.equal(causeFor(result, 'env PATH=tests:. gone'), 'the program gone is not on PATH');
});

t.test('REQUIRED_FILES', async (t) => {
  const box = sandbox(t);
  box.write('rocm/share/app/sub/here.dat', '');
  box.payload('share/app', [
    { name: 'present', REQUIRED_FILES: 'here.dat', WORKING_DIRECTORY: 'sub' },
    { name: 'absent', REQUIRED_FILES: ['sub/here.dat', 'gone.dat'] },
    { name: 'output', REQUIRED_FILES: 'new/trace.json', DEPENDS: 'present' },
    { name: 'baked', REQUIRED_FILES: '/no-such-builder/out/trace.json', DEPENDS: 'present' },
  ]);
  const result = await doctor(box);
  t.same(byTest(result), { absent: ['error command'], baked: ['error build-path'] });
  t.match(causeFor(result, 'absent'), /^the required file \S+gone\.dat does not exist/);
});

t.test('paths of the build machine', async (t) => {
  const box = sandbox(t);
  box.write('build/CMakeCache.txt', '');
  box.payload('share/app', [
    { name: 'program', command: ['/no-such-builder/out/test'] },
    { name: 'folder', WORKING_DIRECTORY: '/no-such-builder/out' },
    { name: 'argument', command: ['true', '--data=/no-such-builder/src/a.dat'] },
    { name: 'variable', ENVIRONMENT: 'DATA=/usr:/no-such-builder/src/data' },
    { name: 'still there', command: [box.script('build/test', 'true')] },
    {
      name: 'innocent',
      command: ['true', '/tmp/new/out.txt', 'http://host/a/b', '*/Suite/Case.*', `${box.prefix}/a/b`],
    },
  ]);
  const result = await doctor(box);
  t.same(byTest(result), {
    program: ['error build-path'],
    folder: ['error build-path'],
    argument: ['warning build-path'],
    variable: ['warning build-path'],
    'still there': ['warning build-path'],
  });
  t.equal(causeFor(result, 'argument'), causeFor(result, 'variable'));
});

t.test('a dangling subdirs() at any depth is a warning', async (t) => {
  const box = sandbox(t);
  box.payload('share/app', ['top'], 'subdirs(inner)\n');
  box.payload('share/app/inner', ['inner'], 'subdirs("gone")\n');
  t.match(await doctor(box), {
    exitCode: 0,
    warnings: 1,
    findings: [{ check: 'subdirs', cause: /app\/inner\/gone/ }],
  });
});

t.test('a read-only payload, and a GPU that the user may not open', async (t) => {
  const box = sandbox(t);
  const payload = box.payload('share/app', ['writer', 'reader']);
  chmodSync(box.dir, 0o755);
  for (const path of ['tmp', 'system/dev/kfd', 'system/dev/dri/renderD128', 'system/dev/dri/renderD129'])
    chmodSync(box.path(path), 0o777);
  const findings = async (profile) => {
    box.write('profiles/app.yaml', profile);
    chmodSync(payload, 0o555);
    const { stdout, stderr } = await asUser(box, ['doctor', '--json', '--profiles', 'profiles']);
    chmodSync(payload, 0o755);
    return JSON.parse(stdout || stderr).findings.map(({ severity, check, tests }) => [
      severity,
      check,
      tests,
    ]);
  };
  t.same(await findings('writesToPayload: true'), [['error', 'read-only', undefined]]);
  t.same(await findings('outputs: [{names: [writer], files: [out.csv]}]'), [
    ['error', 'read-only', ['writer']],
  ]);
  t.same(await findings('{}'), [['warning', 'read-only', ['reader', 'writer']]]);
  t.same(await findings('writesToPayload: false'), []);
  chmodSync(box.path('system/dev/kfd'), 0o444);
  t.same(await findings('writesToPayload: false'), [['error', 'gpu', undefined]]);
});

t.test('weak pass patterns', async (t) => {
  const box = sandbox(t);
  const weak = ['=', '10', 'gfx', '.*', '[0-9]+', 'PASSED|.', 'x?', '(open'];
  const sound = ['PASSED', 'Result = 10', '^10\n$', 'gfx[0-9]+', "it's 'done'", 'OK', '((a*)*)*finished'];
  box.payload('share/app', [
    ...[...weak, ...sound].map((pattern) => ({ name: `p ${pattern}`, PASS_REGULAR_EXPRESSION: pattern })),
    { name: 'split', PASS_REGULAR_EXPRESSION: ["'Result", 'was', "correct'"] },
  ]);
  const result = await doctor(box);
  t.equal(result.exitCode, 0);
  t.same(Object.keys(byTest(result)).sort(), [...weak.map((pattern) => `p ${pattern}`), 'split'].sort());
  t.match(causeFor(result, 'split'), `fell apart into the alternatives "'Result", "was", "correct'"`);
});

t.test('DEPENDS that the selection leaves out', async (t) => {
  const box = sandbox(t);
  box.payload('share/app', [
    { name: 'produce', LABELS: 'full', FIXTURES_REQUIRED: 'f' },
    { name: 'consume', LABELS: ['quick', 'full'], DEPENDS: 'produce', FIXTURES_REQUIRED: 'f' },
    { name: 'typo', LABELS: 'standard', DEPENDS: 'prodcue' },
    { name: 'up', FIXTURES_SETUP: 'f' },
    { name: 'down', FIXTURES_CLEANUP: 'f' },
  ]);
  t.same((await doctor(box, ['--test-type', 'full'])).findings, []);
  const quick = await doctor(box, ['--test-type', 'quick']);
  t.same(byTest(quick), { consume: ['warning depends'] });
  t.match(causeFor(quick, 'consume'), '"produce", which is not selected (not in tier quick)');
  t.match(causeFor(await doctor(box, ['--test-type', 'standard']), 'typo'), 'there is no such test');
  t.match(await doctor(box, ['-R', 'nothing']), { exitCode: 3, findings: [{ check: 'selection' }] });
});

t.test('GPUs and the variables that hide them', async (t) => {
  const box = sandbox(t);
  box.payload('share/app', ['one']);
  const noDriver = { ROCM_CTEST_SYSTEM_ROOT: '/nonexistent' };
  for (const [env, args, exitCode, cause] of [
    [{ HIP_VISIBLE_DEVICES: '' }, [], 3, 'all 2 are masked by HIP_VISIBLE_DEVICES=""'],
    [{ HIP_VISIBLE_DEVICES: '0', GPU_DEVICE_ORDINAL: '4' }, [], 0, 'GPU_DEVICE_ORDINAL=4 is dropped'],
    [{ ROCR_VISIBLE_DEVICES: '0,7' }, [], 0, 'has 2 entries, but leaves 1 GPU'],
    [{ ROCR_VISIBLE_DEVICES: '0,5', HIP_VISIBLE_DEVICES: '0' }, [], 0, 'ROCR_VISIBLE_DEVICES=0,5 has 2'],
    [{ ROCR_VISIBLE_DEVICES: '1', HIP_VISIBLE_DEVICES: '0,1' }, [], 0, 'HIP_VISIBLE_DEVICES=0,1 has 2'],
    [{ AMDGPU_FAMILIES: 'gfx110X-all' }, [], 0, 'says gfx110X, but this job has 2 GPUs'],
    [noDriver, [], 0, 'no driver'],
    [noDriver, ['--require-gpu'], 3, 'no driver'],
  ])
    t.match(await doctor(box, args, env), { exitCode, findings: [{ cause }] }, cause);
  const nested = { ROCR_VISIBLE_DEVICES: '0,1', HIP_VISIBLE_DEVICES: '1' };
  t.same((await doctor(box, [], nested)).findings, [], 'one filter may narrow the other');
  box.write('profiles/app.yaml', 'needsGpu: false');
  t.same((await doctor(box, ['--profiles', 'profiles'], noDriver)).findings, []);
});

t.test('it goes on after a step that fails', async (t) => {
  const box = sandbox(t);
  box.payload('share/a', [], 'include(/no-such-builder/tests.cmake)\n');
  box.payload('share/b', ['one']);
  box.payload('share/c', [{ name: 'two', command: ['./gone'] }], 'subdirs(gone)\n');
  box.write('profiles/b.yaml', 'environment: [{prependOutput: {LD_PRELOAD: [/no-such-compiler]}}]');
  const summary = async (...args) =>
    (await doctor(box, ...args)).findings.map(({ component = '', check }) => `${component} ${check}`).sort();
  t.same(await summary(['--profiles', 'profiles']), ['a payload', 'b environment', 'c command', 'c subdirs']);
  t.same(await summary([], { PATH: box.path('tmp') }), [' ctest', 'c subdirs']);
  t.same(await summary(['--rocm-path', 'nowhere'], { HIP_VISIBLE_DEVICES: '9' }), [' gpu', ' prefix']);
  box.script('old/ctest', 'echo "ctest version 3.16.3"');
  t.match(await doctor(box, [], { PATH: box.path('old') }), {
    exitCode: 3,
    findings: [{ cause: /3\.16\.3, which is too old$/, remedy: /^Install CMake 3\.22/ }],
  });
  t.equal((await box.cli(['doctor', 'no-such-component'])).exitCode, 2, 'bad usage is no finding');
});

t.test('a launcher that a test names is held against the MPI wrapper too', async (t) => {
  const box = sandbox(t);
  box.script('rocm/bin/mpicc', 'echo "mpicc: Open MPI 5.0.3 (Language: C)"');
  box.script('rocm/bin/mpirun', 'echo "mpirun (Open MPI) 5.0.3"');
  const other = box.script('mpich/mpiexec', 'echo "HYDRA build details: Version: 4.2.0"');
  box.payload('share/app', [{ name: 'ranks', command: [other, '-n', '2', 'true'] }]);
  box.write('profiles/app.yaml', 'requires: {mpi: true}');
  t.match(await doctor(box, ['--profiles', 'profiles']), {
    errors: 1,
    findings: [{ check: 'mpi', cause: `${other} reports Hydra 4.2.0` }],
  });
  t.same((await doctor(box)).findings, [], 'but only where the profile asks');
});

t.test('the text groups what repeats, and names cannot command a terminal or a CI log', async (t) => {
  const box = sandbox(t);
  const many = Array.from({ length: 40 }, (_, at) => ({ name: `t${at}`, command: [`./gone${at % 20}`] }));
  box.payload('share/app', [...many, { name: 'a\x1b[2J\n::error::x ##[error]y', command: ['./gone0'] }]);
  const { exitCode, stdout } = await box.cli(['doctor']);
  t.equal(exitCode, 3);
  t.match(stdout, /error {4}command: the program \S+gone0 does not exist\n +3 tests: .*\n +remedy: /);
  t.match(stdout, 'and 10 more like these');
  t.match(stdout, '20 errors, 0 warnings');
  t.notMatch(stdout, /\x1b|^\s*::|##\[/m);
  t.notMatch((await box.cli(['doctor', '--json'])).stdout, '##[');
});
