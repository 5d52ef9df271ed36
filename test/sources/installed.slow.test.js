// Profiles with a source whose component may also install a payload, and second jobs on one payload.
import t from 'tap';
import { readOutcomes } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';
import { testsOf } from '../support/sources.js';

const PROGRAMS =
  'all_gather all_reduce alltoall alltoallv broadcast gather hypercube reduce reduce_scatter scatter sendrecv'
    .split(' ')
    .map((name) => `${name}_perf`);

function rccl(t) {
  const box = new Sandbox(t);
  for (const name of PROGRAMS) box.script(`rocm/bin/${name}`, ':');
  box.script('rocm/bin/rccl-UnitTests', 'echo "${ROCR_VISIBLE_DEVICES-all} $UT_MIN_GPUS" >> "$BOX/given"');
  box.payload(
    'bin/rccl',
    ['quick', 'full'].map((tier) => ({ name: `unit_${tier}`, command: ['../rccl-UnitTests'], LABELS: tier })),
  );
  return box;
}

t.test("rccl's payload takes the place of its unit tests, with their GPUs and variables", async (t) => {
  const box = rccl(t);
  box.gpus([90402, 90402, 90402]);
  for (const [args, expected] of [
    [['rccl'], [...PROGRAMS, 'unit_full']],
    [
      ['--test-type', 'quick'],
      [...PROGRAMS, 'unit_quick'],
    ],
    [['--ctest-dir', 'rocm/bin/rccl'], ['unit_full']],
  ]) {
    box.write('given', '');
    const { exitCode, out } = await box.run([...args, '--gpus', 'all', '--strict']);
    t.same([exitCode, Object.keys(readOutcomes(out)).sort()], [0, expected], args.join(' '));
    t.equal(box.read('given'), 'all 2\n');
  }
  box.write('given', '');
  await box.run(['--test', 'unit_quick'], { env: { ROCR_VISIBLE_DEVICES: '1' } });
  t.equal(box.read('given'), '1 \n', 'with one GPU it is not told to use two');
});

t.test(
  'a payload that leads to it does not run its tests again, and its variables do not make them its own',
  async (t) => {
    const box = rccl(t);
    box.payload('bin', ['own'], 'set(ENV{A} 1)\nsubdirs(rccl)');
    const tests = testsOf(await box.run()).filter(({ name }) => !PROGRAMS.includes(name));
    t.same(tests.map(({ component, name }) => `${component} ${name}`).sort(), ['bin own', 'rccl unit_full']);
  },
);

t.test("amdsmi's payload belongs to amdsmi", async (t) => {
  const box = new Sandbox(t);
  const payload = box.payload('share/amd_smi/tests/ctest', [
    { name: 'amdsmitst_quick_suite', LABELS: 'quick' },
    { name: 'amdsmitst_full_suite', LABELS: 'full' },
  ]);
  for (const args of [[], ['amdsmi'], ['--ctest-dir', payload]]) {
    const { components } = await box.json(['list', ...args]);
    t.same(
      components.map(({ name, tests }) => [name, ...tests.map((test) => test.name)]),
      [['amdsmi', 'amdsmitst_full_suite']],
    );
  }
});

for (const library of ['rocfft', 'hipfft']) {
  t.test(`${library}-multi-gpu runs its tier's multi-GPU suite, and only when it is named`, async (t) => {
    const box = new Sandbox(t);
    box.gpus([90402, 90402]);
    const sh = 'test -z "$ROCR_VISIBLE_DEVICES"';
    const payload = box.payload(`bin/${library}`, [
      { name: 'one', LABELS: ['quick', 'full'] },
      ...['comprehensive', 'full'].map((tier) => ({ name: tier, sh, LABELS: `multigpu_${tier}` })),
    ]);
    const job = (TEST_TYPE) =>
      box.run(['--gpus', 'all'], { env: { TEST_COMPONENT: `${library}-multi-gpu`, TEST_TYPE } });
    for (const tier of ['comprehensive', 'full'])
      t.same(readOutcomes((await job(tier)).out), { [tier]: 'passed' });
    t.match(await job('quick'), { exitCode: 4, stderr: /tier quick holds no test/ });
    t.same(await box.selected(), ['one']);
    t.same(await box.selected(['--ctest-dir', payload]), ['one']);
  });
}
