// The shipped profiles, each against a payload in the place and shape of the real one.
import { mkdirSync, rmSync } from 'node:fs';
import { machine } from 'node:os';
import t from 'tap';
import { readEvents } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';

const SLICED =
  'rocblas hipblaslt hipsparselt rocroller rocwmma miopen rocsolver rocsparse hipsparse rocprim rocfft hipfft'.split(
    ' ',
  );
const OTHERS_IN_BIN =
  'hipcub rocthrust hipblas hipsolver rocalution hiptensor rocrtst hipdnn rocshmem origami'.split(' ');
const PAYLOADS = {
  ...Object.fromEntries([...SLICED, ...OTHERS_IN_BIN].map((name) => [name, `bin/${name}`])),
  miopen: 'bin/MIOpen',
  rocrand: 'bin/rocRAND',
  hiprand: 'bin/hipRAND',
  'hipdnn-samples': 'bin/hipdnn_samples',
  'hipdnn-integration-tests': 'bin/hipdnn_integration_tests_ctest',
  miopenprovider: 'bin/miopen_plugin',
  miopen_plugin: 'bin/miopen_legacy_plugin',
  hipblasltprovider: 'bin/hipblaslt_plugin',
  hipkernelprovider: 'bin/hip_kernel_provider',
  'rocprofiler-compute': 'libexec/rocprofiler-compute',
  'rocprofiler-systems': 'share/rocprofiler-systems/tests',
  'hip-tests': 'share/hip/catch_tests',
  hipfile: 'share/hipfile/test',
};

/** The environment that a test of the component sees. */
async function environmentOf(box, component, env, flags = []) {
  box.payload(PAYLOADS[component], [
    { name: 'origami-tests', sh: 'env > "$BOX/env"', LABELS: ['full', 'unit'] },
  ]);
  const result = await box.run([component, ...flags], { env });
  if (result.exitCode !== 0) throw new Error(result.stderr);
  return {
    result,
    ...Object.fromEntries(
      box
        .read('env')
        .split('\n')
        .map((line) => line.split(/=(.*)/)),
    ),
  };
}

t.test('every job name leads to its payload and its way of splitting', async (t) => {
  const box = new Sandbox(t);
  for (const path of Object.values(PAYLOADS))
    box.payload(path, [{ name: 'origami-tests', LABELS: ['full', 'unit'] }]);
  const { components } = await box.json(['list']);
  t.same(
    Object.fromEntries(components.map(({ name, payload }) => [name, payload.slice(box.prefix.length + 1)])),
    PAYLOADS,
  );
  t.same(
    components.filter(({ split }) => split === 'slices').map(({ name }) => name),
    SLICED.toSorted(),
  );
  t.ok(components.every(({ tests }) => tests.length === 1));
});

t.test('rocprofiler-compute gets the paths of the script that this replaces', async (t) => {
  const box = new Sandbox(t);
  mkdirSync(box.path('rocm/lib64/rocm_sysdeps/lib'), { recursive: true });
  const inherited = { LD_LIBRARY_PATH: ':/mine:', HIP_VISIBLE_DEVICES: '0', GPU_DEVICE_ORDINAL: '4' };
  const env = await environmentOf(box, 'rocprofiler-compute', inherited, ['--verbose']);
  const { prefix } = box;
  t.has(env, {
    PWD: `${prefix}/libexec/rocprofiler-compute`,
    ROCM_PATH: prefix,
    PATH: `${prefix}/bin:${process.env.PATH}`,
    LD_LIBRARY_PATH: `${prefix}/lib:${prefix}/lib64:${prefix}/lib64/rocm_sysdeps/lib:/mine`,
    HIP_VISIBLE_DEVICES: '0',
  });
  t.equal(env.GPU_DEVICE_ORDINAL, undefined);
  t.match(env.result.stderr, /dropping GPU_DEVICE_ORDINAL=4[^]*running 1 test of .*ctest -V /);
});

t.test(
  "rocprofiler-compute's quick list matches parts of names, and loses to the payload's labels",
  async (t) => {
    const box = new Sandbox(t);
    const names = ['test_other', 'test_profile_live_attach_detach_2', 'test_utils_common'];
    box.payload(PAYLOADS['rocprofiler-compute'], names);
    t.same(await box.selected([], { env: { TEST_TYPE: ' Quick ' } }), ['test_utils_common']);
    t.same(await box.selected(['--test-type', 'standard']), ['test_other', 'test_utils_common']);
    t.match(
      (await box.cli(['list', '--test-type', 'quick'])).stderr,
      /warning: .*no test matches "test_num_xcds_cli_output"/,
    );
    box.payload(
      PAYLOADS['rocprofiler-compute'],
      names.map((name, n) => ({ name, LABELS: n < 2 ? 'quick' : 'full' })),
    );
    t.same(await box.selected(['--test-type', 'quick']), ['test_other']);
  },
);

t.test('components get their own variables', async (t) => {
  const box = new Sandbox(t);
  const { prefix } = box;
  t.has(await environmentOf(box, 'rocprofiler-systems'), {
    LD_LIBRARY_PATH: `${prefix}/lib/rocprofiler-systems:${prefix}/share/rocprofiler-systems/examples/lib:${prefix}/lib`,
    ...{ ROCPROFSYS_INSTALL_DIR: prefix, OPAL_PREFIX: prefix, PRTE_PREFIX: prefix, PMIX_PREFIX: prefix },
  });
  t.has(await environmentOf(box, 'hipkernelprovider', { PYTHONPATH: '/mine' }), {
    PYTHONPATH: `${prefix}/bin/hip_kernel_provider:/mine`,
  });
  t.equal(
    (await environmentOf(box, 'rocroller')).LD_LIBRARY_PATH.split(':')[0],
    box.path('build/core/clr/dist/lib'),
  );

  const plain = await environmentOf(box, 'hip-tests', { AMDGPU_FAMILIES: 'gfx94X-dcgpu' });
  t.same(
    [plain.DEBUG_HIP_GRAPH_MIN_OVERLAP, plain.HSA_ENABLE_SDMA, plain.HSA_XNACK],
    ['0', undefined, undefined],
  );
  t.equal(readEvents(plain.result.out, 'test-started')[0].timeoutSeconds, 600);
  t.equal((await environmentOf(box, 'hip-tests', { AMDGPU_FAMILIES: 'gfx1250' })).HSA_ENABLE_SDMA, '1');
});

t.test('a sanitizer build preloads the runtime that its compiler names', async (t) => {
  const box = new Sandbox(t);
  const runtime = box.write(`libclang_rt.asan-${machine()}.so`, '');
  box.script('rocm/lib/llvm/bin/clang++', 'echo "$BOX/${1#--print-file-name=}"');
  const env = { BUILD_VARIANT: 'asan' };
  const hip = await environmentOf(box, 'hip-tests', env);
  t.has(hip, { LD_PRELOAD: runtime, HSA_XNACK: '1', CQ_THREAD_STACK_SIZE: '8388608' });
  t.equal(readEvents(hip.result.out, 'test-started')[0].timeoutSeconds, 1500);
  const hipfile = await environmentOf(box, 'hipfile', env);
  t.equal(hipfile.LD_PRELOAD, runtime);
  t.notMatch(hipfile.result.stderr, 'warning: no GPU');

  rmSync(runtime);
  const perTarget = box.write('libclang_rt.asan.so', '');
  t.equal((await environmentOf(box, 'hipfile', { BUILD_VARIANT: 'host-asan' })).LD_PRELOAD, perTarget);

  box.script('rocm/lib/llvm/bin/clang++', 'echo "${1#--print-file-name=}"');
  t.match(await box.run(['hipfile'], { env }), { exitCode: 3, stderr: /cannot set LD_PRELOAD.*not a file/ });
});

t.test('components choose their tests in their own ways', async (t) => {
  const box = new Sandbox(t);
  const tests = [
    { name: 'smoke', LABELS: 'smoke' },
    { name: 'unit', LABELS: 'unit' },
    { name: 'origami-tests-a', LABELS: 'full' },
  ];
  for (const name of ['hip-tests', 'hipfile', 'origami', 'rocwmma']) box.payload(PAYLOADS[name], tests);
  box.payload('bin/rocwmma/regression', [{ name: 'regression', LABELS: 'quick' }]);
  const quick = (name) => box.selected([name, '--test-type', 'quick']);
  t.same(await quick('hip-tests'), ['smoke']);
  t.equal((await box.selected(['hip-tests'])).length, 3);
  t.same(await quick('hipfile'), ['unit']);
  t.same(await quick('rocwmma'), ['regression']);
  t.same(await quick('origami'), ['origami-tests-a']);

  box.write('rocm/lib/python3.11/site-packages/other/__init__.py', '');
  box.write('rocm/lib/python3.12/site-packages/origami/__init__.py', '');
  t.equal((await quick('origami')).length, 3);
  const origami = await environmentOf(box, 'origami');
  t.equal(origami.PYTHONPATH, `${box.prefix}/lib/python3.12/site-packages`);
  t.match(readEvents(origami.result.out, 'batch-started')[0].command.join(' '), '--parallel 8');
});
