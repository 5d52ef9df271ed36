// What runs when no tier is given.
import t from 'tap';
import { readOutcomes } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';
import { testsOf } from '../support/sources.js';

const TESTS = [
  { name: 'full', LABELS: 'full' },
  { name: 'kept-out', LABELS: ['quick', 'full_exclude'] },
  { name: 'other-gpu', LABELS: 'ex_gpu_gfx950' },
  { name: 'quick', LABELS: 'quick' },
  { name: 'taken-out', LABELS: ['standard', 'standard_exclude'] },
  { name: 'unlabelled', sh: 'test -e "$BOX/mended"' },
];

t.test('a payload with no profile runs everything', async (t) => {
  const box = new Sandbox(t);
  const tree = ['--ctest-dir', box.payload('../build', TESTS)];
  box.payload('bin/p', TESTS);
  for (const args of [tree, []])
    t.same(await box.selected(args), ['full', 'quick', 'taken-out', 'unlabelled']);
  t.same(await box.selected([...tree, '--test-type', 'full']), ['full']);
  t.same(await box.selected(tree, { env: { TEST_TYPE: 'full' } }), ['full']);

  const first = await box.run(tree);
  t.equal(first.exitCode, 1);
  t.notMatch(first.stdout, 'in no tier');
  t.match(testsOf(first).find(({ name }) => name === 'unlabelled').reproduce, /--test-type all /);
  box.write('mended', '');
  const rerun = await box.run(['--rerun', first.out], { env: { TEST_TYPE: 'full' } });
  t.same(readOutcomes(rerun.out), { unlabelled: 'passed' });
  t.equal((await box.run(['merge', first.out, rerun.out])).exitCode, 0);
});

t.test("each tier's variant still replaces its plain entries", async (t) => {
  const box = new Sandbox(t);
  const labels = ['quick', 'quick ex_gpu_gfx1151', 'full', 'full ex_gpu_gfx115X', 'standard'];
  box.payload(
    'bin/p',
    labels.map((name) => ({ name, LABELS: name.split(' ') })),
  );
  const arch = ['--gpu-arch', 'gfx1151'];
  t.same(await box.selected(arch), ['full ex_gpu_gfx115X', 'quick ex_gpu_gfx1151', 'standard']);
  t.same(await box.selected([...arch, '--test-type', 'all']), labels.sort());
});

t.test('a component with a profile runs full', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/rocsolver', TESTS);
  t.same(await box.selected(), ['full']);
});

t.test("rocprofiler-compute's full is all that its script runs, whatever the labels", async (t) => {
  const box = new Sandbox(t);
  box.payload('libexec/rocprofiler-compute', [
    ...TESTS,
    { name: 'test_profile_live_attach_detach', LABELS: 'full' },
  ]);
  t.same(await box.selected(['--test-type', 'full']), [
    'full',
    'kept-out',
    'quick',
    'taken-out',
    'unlabelled',
  ]);
  t.same(await box.selected(['--test-type', 'quick']), ['kept-out', 'quick']);
});

t.test('--test finds its test in any tier', async (t) => {
  const box = new Sandbox(t);
  const twins = ['quick', 'full'].map((tier) => `add_test(twin echo ${tier})`);
  box.payload('bin/hipblas', TESTS, twins.join('\nset_tests_properties(twin PROPERTIES LABELS full)\n'));
  for (const name of ['quick', 'kept-out', 'unlabelled'])
    t.same(await box.selected(['--test', name]), [name]);
  t.same(
    await box.selected(['--test', 'twin']),
    ['twin'],
    "a name that the default tier has means that tier's test",
  );
  t.equal((await box.cli(['exec', '--test', 'quick'])).exitCode, 0);
  t.equal((await box.run(['--test', 'quick'])).exitCode, 0);
  t.same(box.ran(), ['quick', 'quick']);
  t.match(await box.run(['--test', 'quick', '--test-type', 'full']), {
    exitCode: 4,
    stderr: /not in tier full/,
  });

  const first = await box.run(['--test', 'unlabelled']);
  box.write('mended', '');
  t.same(readOutcomes((await box.run(['--rerun', first.out])).out), { unlabelled: 'passed' });
});

t.test("also in a tier's own payload", async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/rocwmma', ['gemm']);
  box.write('rocm/bin/rocwmma/regression/CTestTestfile.cmake', 'add_test("gemm regression" false)');
  t.match(await box.json(['list', 'rocwmma', '--test', 'gemm']), { tier: 'full' });
  const [{ outcome, reproduce }] = testsOf(await box.run(['rocwmma', '--test', 'gemm regression']));
  t.equal(outcome, 'failed');
  t.notMatch(reproduce, '--test-type', 'with one, the command would load the other payload');
});
