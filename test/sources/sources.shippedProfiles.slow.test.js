// Each shipped profile that has a source, against a stand-in in the place and shape of the real suite.
import { rmSync } from 'node:fs';
import { machine } from 'node:os';
import { execa } from 'execa';
import t from 'tap';
import { readOutcomes } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';
import { project, stateOf } from '../support/sources.js';
import { requireTool } from '../support/tools.js';

requireTool('ninja', 'Install ninja-build');
const cc = requireTool('gcc', 'Install g++');
const cxx = requireTool('g++', 'Install g++ and libgtest-dev');

const NOTE_ENVIRONMENT = 'add_test(environment sh -c "env > $ENV{BOX}/env")';
const environmentIn = (box) =>
  Object.fromEntries(
    box
      .read('env')
      .split('\n')
      .map((line) => line.split(/=(.*)/)),
  );

/** Runs the job as TheRock's workflow would, and expects a pass that wrote nothing into the prefix. */
async function passes(t, box, job, env = {}, args = []) {
  const before = stateOf(box.prefix);
  const result = await box.run(args, { env: { TEST_COMPONENT: job, TEST_TYPE: 'standard', ...env } });
  t.equal(result.exitCode, 0, `${job} passes`, { said: result.stderr + result.stdout });
  t.same(stateOf(box.prefix), before);
  return readOutcomes(result.out);
}

t.test('rocjpeg, rocdecode and rpp are only configured', async (t) => {
  const box = new Sandbox(t);
  const neverBuilt = 'add_custom_target(fails ALL false)';
  project(box, 'rocm/share/rocjpeg/test', `${neverBuilt}\nadd_test(jpeg true)`);
  t.same(await passes(t, box, 'rocjpeg'), { jpeg: 'passed' });

  const sysdeps = `${box.prefix}/lib/rocm_sysdeps/lib`;
  const preloads = ['va', 'va-drm'].map((name) =>
    box.write(`rocm/lib/rocm_sysdeps/lib/librocm_sysdeps_${name}.so.2`, ''),
  );
  for (const file of preloads) await execa(cc, ['-shared', '-x', 'c', '/dev/null', '-o', file]);
  project(
    box,
    'rocm/share/rocdecode/test',
    `${neverBuilt}\nif(ENABLE_EXTENDED_TESTS)\n${NOTE_ENVIRONMENT}\nendif()`,
  );
  await passes(t, box, 'rocdecode');
  t.has(environmentIn(box), { LD_PRELOAD: preloads.join(':'), LIBVA_DRIVERS_PATH: sysdeps });

  const names = ['rpp_qa_test_type_0', 'rpp_qa_test_type_1', 'rpp_sanity_test_brightness'];
  project(
    box,
    'rocm/share/rpp/test',
    `${neverBuilt}\n${names.map((name) => `add_test(${name} true)`).join('\n')}`,
  );
  t.same(Object.keys(await passes(t, box, 'rpp')), [names[0], names[2]]);
  t.same(await box.selected(['rpp', '--test-type', 'quick']), [names[2]]);
  t.same(await box.selected(['rpp', '--test-type', 'comprehensive']), names);
});

t.test(
  'tests that rebuild one folder never meet there, on lanes or on shards with one --build-dir',
  async (t) => {
    const box = new Sandbox(t);
    box.gpus([90402, 90402]);
    const rebuild = box.script(
      'rebuild',
      'mkdir sample && pwd >> "$BOX/folders" && sleep 0.3 && rmdir sample',
    );
    const tests = [...'abcd'].map((name) => `add_test(${name} ${rebuild})`).join('\n');
    for (const job of ['rocjpeg', 'rpp']) {
      project(box, `rocm/share/${job}/test`, tests);
      box.write('folders', '');
      const args = [job, '--build-dir', 'builds', '--gpus', '2', '--parallel', '2'];
      const shards = await Promise.all(
        [1, 2].map((k) => box.run([...args, '--shard', `${k}/2`], { out: `${job}/${k}` })),
      );
      t.match(shards, [{ exitCode: 0 }, { exitCode: 0 }], job);
      t.equal(new Set(box.read('folders').trim().split('\n')).size, 2);
    }
    t.match(await box.cli(['list']), { exitCode: 3, stderr: /run only when named: rocjpeg, rpp\./ });
  },
);

t.test('rocprofiler-sdk is built by the prefix’s compiler, also under AddressSanitizer', async (t) => {
  const box = new Sandbox(t);
  const { prefix } = box;
  const runtimes = `${prefix}/lib/llvm/lib/clang/22/lib`;
  const runtime = box.write('rocm/lib/llvm/lib/clang/22/lib/libclang_rt.asan.so', '');
  box.write(`rocm/lib/llvm/lib/${machine()}-unknown-linux-gnu/libomp.so`, '');
  box.script('rocm/llvm/bin/amdclang', `exec ${cc} -DOURS "$@"`);
  box.script('rocm/llvm/bin/amdclang++', `echo "${runtimes}/\${1#--print-file-name=}"`);
  box.write('rocm/share/rocprofiler-sdk/tests/t.c', '#ifdef OURS\nint main(void) { return 0; }\n#endif');
  const body = `add_executable(t t.c)
    add_test(NAME async-copy-tracing COMMAND t)
    ${NOTE_ENVIRONMENT}
    file(WRITE $ENV{BOX}/cache "\${CMAKE_PREFIX_PATH}|\${ROCPROFILER_MEMCHECK_PRELOAD_ENV}|\${Python3_EXECUTABLE}")`;
  project(box, 'rocm/share/rocprofiler-sdk/tests', body, 'C');
  const libraries = `${prefix}/lib/llvm/lib/${machine()}-unknown-linux-gnu:${prefix}/lib`;

  t.same(await passes(t, box, 'rocprofiler-sdk'), { 'async-copy-tracing': 'passed', environment: 'passed' });
  t.has(environmentIn(box), {
    HIP_PATH: prefix,
    HIP_PLATFORM: 'amd',
    ROCPROFILER_METRICS_PATH: `${prefix}/share/rocprofiler-sdk`,
    LD_LIBRARY_PATH: libraries,
  });
  t.match(box.read('cache'), new RegExp(`^${prefix};${prefix}/lib/rocm_sysdeps\\|\\|/.*python3$`));

  const asan = { BUILD_VARIANT: 'host-asan', ASAN_OPTIONS: 'verbosity=1' };
  t.same(await passes(t, box, 'rocprofiler-sdk', asan), { environment: 'passed' });
  t.has(environmentIn(box), {
    LD_LIBRARY_PATH: `${runtimes}:${libraries}`,
    ASAN_OPTIONS: 'detect_leaks=0:use_sigaltstack=0:verbosity=1',
  });
  t.match(box.read('cache'), `|LD_PRELOAD=${runtime}|`);
});

t.test('hipdnn_install builds the checkout’s project, and checks the list of engines', async (t) => {
  const box = new Sandbox(t);
  const folder = 'checkout/build_tools/github_actions/test_executable_scripts/hipdnn_install_tests';
  box.write(`${folder}/t.c`, '#ifdef OURS\nint main(void) { return 0; }\n#endif');
  box.write('rocm/lib/cmake/stand_in/stand_inConfig.cmake', '');
  const body =
    'find_package(stand_in CONFIG REQUIRED)\nadd_executable(t t.c)\nadd_test(NAME consumer COMMAND t)';
  const source = project(box, folder, body, 'C');
  box.script('rocm/lib/llvm/bin/clang', `exec ${cc} -DOURS "$@"`);
  box.script('rocm/bin/hipdnn_list_engines', 'echo "Loaded engines:"; cat "$BOX/engines"');
  box.write(
    'engines',
    '  MIOPEN_ENGINE_DETERMINISTIC (0xA258541A6DAA1DE3)\n  MIOPEN_ENGINE (0x15B46865C717A122)\n',
  );
  const env = { THEROCK_DIR: box.path('checkout') };
  const args = ['--build-dir', 'builds'];
  t.equal(Object.keys(await passes(t, box, 'hipdnn_install', env, args)).length, 3);

  box.write('rocm/lib/hipdnn_plugins/engines/libmiopen_plugin.so', '');
  t.equal(Object.keys(await passes(t, box, 'hipdnn_install', env, args)).length, 5);
  box.write('engines', '  MIOPEN_ENGINE (0x15B46865C717A122)\n');
  const result = await box.run(['hipdnn_install', ...args], { env });
  t.has(readOutcomes(result.out), { hipdnn_list_engines: 'passed', 'hipdnn_list_engines-miopen': 'failed' });
  t.match(result.stdout, `--ctest-dir ${source}`, 'the reproduction command works in any folder');
});

t.test('amdsmi runs the cases of its tier, less those that its scripts exclude', async (t) => {
  const box = new Sandbox(t);
  const cases = {
    'GpuUnit.A': 'quick',
    'amdsmitstReadOnly.B': 'standard',
    'GpuFunctionalReadWrite.C': 'standard',
    'amdsmitstReadOnly.TempRead': 'never',
    'amdsmitstReadWrite.NotOnThisGpu': 'never',
    'Nic.D': 'never',
  };
  const source = `#include <gtest/gtest.h>\n#include <fstream>\n${Object.keys(cases)
    .map(
      (name) =>
        `TEST(${name.replace('.', ',')}) { std::ofstream(getenv("RAN"), std::ios::app) << "${name}" << '\\0'; }`,
    )
    .join('\n')}`;
  const tests = 'rocm/share/amd_smi/tests';
  box.write(`${tests}/amdsmitst.exclude`, 'declare -A FILTER\nFILTER[this]=amdsmitstReadWrite.NotOnThisGpu');
  box.write(`${tests}/detect_asic_filter.sh`, 'echo "found a GPU"\nGTEST_EXCLUDE=${FILTER[this]}');
  await execa(cxx, [
    box.write('t.cpp', source),
    '-o',
    box.path(tests, 'amdsmitst'),
    '-lgtest',
    '-lgtest_main',
    '-pthread',
  ]);

  await passes(t, box, 'amdsmi', { TEST_TYPE: 'quick' });
  t.same(box.ran(), ['GpuUnit.A']);
  for (const k of ['1', '2']) await passes(t, box, 'amdsmi', { SHARD_INDEX: k, TOTAL_SHARDS: '2' });
  t.same(
    box.ran().sort(),
    Object.keys(cases)
      .filter((name) => cases[name] !== 'never')
      .sort(),
  );

  const unprivileged = async (env) =>
    (await box.cli(['env', 'amdsmi'], { env })).stdout.includes('AMDSMI_NON_PRIVILEGED=1');
  const { stdout: mask } = await execa('sed', ['-n', 's/^CapEff:\\s*//p', '/proc/self/status']);
  t.equal(await unprivileged({}), (BigInt(`0x${mask}`) & 0x200000n) === 0n);
  t.equal(await unprivileged({ AMDSMI_NON_PRIVILEGED: '0' }), false);

  box.write(`${tests}/detect_asic_filter.sh`, 'echo "no such GPU" >&2; false');
  t.match(await box.run(['amdsmi']), { exitCode: 3, stderr: /no such GPU/ });
});

t.test('rccl runs its unit tests on two GPUs, and every performance program', async (t) => {
  const box = new Sandbox(t);
  const operations =
    'all_gather alltoallv broadcast alltoall all_reduce reduce hypercube gather scatter sendrecv reduce_scatter';
  for (const name of operations.split(' ')) box.script(`rocm/bin/${name}_perf`, 'test $# = 0');
  box.script('rocm/bin/rccl-UnitTests', 'env > "$BOX/env"');
  box.gpus([90402, 90402]);
  t.same(Object.values(await passes(t, box, 'rccl')), Array(12).fill('passed'));
  t.has(environmentIn(box), { UT_MIN_GPUS: '2', UT_MAX_GPUS: '2', UT_POW2_GPUS: '1', UT_PROCESS_MASK: '1' });

  rmSync(box.path('rocm/bin/gather_perf'));
  const result = await box.run(['rccl'], { env: { ROCR_VISIBLE_DEVICES: '0' } });
  t.equal(result.exitCode, 1);
  t.has(readOutcomes(result.out), { 'rccl-UnitTests': 'skipped', gather_perf: 'not-run' });
});

t.test('aqlprofile and the debuggers run their own scripts', async (t) => {
  const box = new Sandbox(t);
  box.script('rocm/share/hsa-amd-aqlprofile/run_tests.sh', 'env > "$BOX/env"');
  await passes(t, box, 'aqlprofile', { LD_LIBRARY_PATH: '/mine' });
  t.has(environmentIn(box), { PWD: box.prefix, LD_LIBRARY_PATH: `${box.prefix}/lib` });

  const script =
    "import os, sys\nopen(os.environ['BOX'] + '/seen', 'w').write(' '.join([os.environ['OUTPUT_ARTIFACTS_DIR'], *sys.argv[1:]]))";
  box.write('rocm/tests/rocgdb/test_rocgdb.py', script);
  box.write('rocm/tests/rocm-debug-agent/test_rocr-debug-agent.py', script);
  const corefile =
    'corefile core-no-read-special-files gcore-after-attach load-core-remote-system runtime-core';
  for (const [job, words] of Object.entries({
    'rocgdb-cpu': ' --parallel -f 0.25 --tests gdb.dwarf2',
    'rocgdb-gpu': ' --parallel -f 0.25 --toolchain llvm --tests gdb.rocm',
    'rocgdb-corefile': ` --parallel -f 0.25 --toolchain llvm --tests ${corefile.replace(/\S+/g, 'gdb.rocm/$&.exp')}`,
    'rocr-debug-agent': '',
  })) {
    await passes(t, box, job, { OUTPUT_ARTIFACTS_DIR: './build' });
    t.equal(box.read('seen'), `${box.prefix}${words}`);
  }

  box.payload('bin/installed', ['a']);
  const listed = await box.json(['list']);
  t.same(
    listed.components.map(({ name }) => name),
    ['installed'],
  );
  t.same(listed.runOnlyWhenNamed, [
    'aqlprofile',
    'rocgdb-corefile',
    'rocgdb-cpu',
    'rocgdb-gpu',
    'rocr-debug-agent',
  ]);
});

t.test('profiler-hub has to find its library with no search path', async (t) => {
  const box = new Sandbox(t);
  const library = box.path('rocm/lib/libhub.so');
  await execa(cc, ['-shared', '-fPIC', box.write('hub.c', 'int hub(void) { return 0; }'), '-o', library]);
  const main = box.write('main.c', 'int hub(void);\nint main(void) { return hub(); }');
  const program = box.path('rocm/bin/test_profiler-hub');
  const link = (...flags) => execa(cc, [main, `-L${box.prefix}/lib`, '-lhub', ...flags, '-o', program]);
  const env = { LD_LIBRARY_PATH: `${box.prefix}/lib` };

  await link('-Wl,-rpath,$ORIGIN/../lib');
  t.same(await passes(t, box, 'profiler-hub', env), { 'test_profiler-hub': 'passed' });
  await link();
  t.match(await box.run(['profiler-hub'], { env }), { exitCode: 1, stdout: /libhub\.so: cannot open/ });

  const runtime = box.path('rocm/lib/libclang_rt.asan.so');
  await execa(cc, ['-shared', '-x', 'c', '/dev/null', '-o', runtime]);
  box.script('rocm/lib/llvm/bin/clang++', `echo "${box.prefix}/lib/\${1#--print-file-name=}"`);
  rmSync(program);
  box.script('rocm/bin/test_profiler-hub', 'env > "$BOX/env"');
  await passes(t, box, 'profiler-hub', { BUILD_VARIANT: 'asan' });
  t.has(environmentIn(box), { PWD: box.prefix, LD_PRELOAD: runtime });
});

/** A Python script that notes its environment and working directory. */
const NOTING_SCRIPT = "import os\nos.system('env > $BOX/env')";

t.test('miopen-dbsync runs its script only where that checks something', async (t) => {
  const box = new Sandbox(t);
  box.write('rocm/share/miopen/bin/run_dbsync_rocjitsu.py', NOTING_SCRIPT);
  const env = { AMDGPU_FAMILIES: 'gfx950-dcgpu' };
  t.same(await passes(t, box, 'miopen-dbsync', env), { dbsync: 'passed' });
  t.has(environmentIn(box), {
    ...env,
    PWD: box.dir,
    OUTPUT_ARTIFACTS_DIR: box.prefix,
    THEROCK_BIN_DIR: `${box.prefix}/bin`,
  });

  const flags = ['--gpu-arch', 'gfx942', '--test-type', 'standard'];
  await passes(t, box, 'miopen-dbsync', { TEST_TYPE: 'quick' }, flags);
  t.has(environmentIn(box), { AMDGPU_FAMILIES: 'gfx94X-dcgpu', TEST_TYPE: 'full' });

  for (const change of [{ TEST_TYPE: 'quick' }, { AMDGPU_FAMILIES: 'gfx1151' }, { BUILD_VARIANT: 'asan' }]) {
    const { exitCode, stderr } = await box.run(['miopen-dbsync'], { env: { ...env, ...change } });
    t.equal(exitCode, 4, `unproven with ${JSON.stringify(change)}`, { stderr });
  }
});

t.test('hipdnn-cudnn-samples compiles each sample in a test, one at a time', async (t) => {
  const box = new Sandbox(t);
  box.gpus([90402, 90402]);
  const folder = 'rocm/share/hipdnn/cudnn_samples';
  box.script('rocm/lib/llvm/bin/clang++', `exec ${cxx} -DOURS "$@"`);
  box.write('rocm/lib/cmake/stand_in/stand_inConfig.cmake', '');
  box.write(`${folder}/good.cpp`, '#ifdef OURS\nint main() {}\n#endif');
  box.write(`${folder}/unsupported.cpp`, '#error not in the shim');
  const alone = box.script('alone', 'mkdir busy || exit 1; "$@"; code=$?; rmdir busy; exit $code');
  const body = `find_package(stand_in CONFIG REQUIRED)
    foreach(name good unsupported)
      add_executable(\${name} \${name}.cpp)
      add_test(NAME compile_\${name} COMMAND ${alone} \${CMAKE_COMMAND} --build . --target \${name})
      set_tests_properties(compile_\${name} PROPERTIES FIXTURES_SETUP \${name})
    endforeach()
    set_tests_properties(compile_unsupported PROPERTIES PASS_REGULAR_EXPRESSION "not in the shim")
    add_test(NAME run_good COMMAND good)
    set_tests_properties(run_good PROPERTIES FIXTURES_REQUIRED good)
    ${NOTE_ENVIRONMENT}`;
  project(box, folder, body, 'CXX');
  t.same(await passes(t, box, 'hipdnn-cudnn-samples', {}, ['--gpus', '2', '--parallel', '2']), {
    compile_good: 'passed',
    compile_unsupported: 'suspicious',
    run_good: 'passed',
    environment: 'passed',
  });
  t.has(environmentIn(box), { HIP_PLATFORM: 'amd' });

  // What the project registers in a build of hipDNN that has no cuDNN shim.
  const skipped = 'add_test(none sh -c "exit 77")\nset_tests_properties(none PROPERTIES SKIP_RETURN_CODE 77)';
  project(box, folder, skipped);
  t.match(await box.run(['hipdnn-cudnn-samples']), { exitCode: 4 });
  t.same(await passes(t, box, 'hipdnn-cudnn-samples', {}, ['--allow-skipped']), { none: 'skipped' });
});

t.test('emulation runs the checkout’s script in its tier, and keeps the emulator’s variables', async (t) => {
  const box = new Sandbox(t);
  box.write('checkout/test_tools/emulation_test.py', NOTING_SCRIPT);
  const emulator = { TEST_EMULATOR: 'rocjitsu', LD_PRELOAD: box.path('emulator.so') };
  await execa(cc, ['-shared', '-x', 'c', '/dev/null', '-o', emulator.LD_PRELOAD]);
  const env = { ...emulator, THEROCK_DIR: box.path('checkout') };

  t.same(await passes(t, box, 'emulation', env), { emulation: 'passed' });
  t.has(environmentIn(box), { ...emulator, TEST_TYPE: 'standard', THEROCK_BIN_DIR: `${box.prefix}/bin` });
  t.same(await passes(t, box, 'emulation', env, ['--test-type', 'quick']), { 'emulation-quick': 'passed' });
  t.has(environmentIn(box), { TEST_TYPE: 'quick' });
});

t.test('hipblaslt-tensilelite gives every shard a slice of its tier’s one entry', async (t) => {
  const box = new Sandbox(t);
  const entry = (tier) => ({ name: `${tier}_suite`, sh: 'env > "$BOX/env"', LABELS: [tier] });
  box.payload('bin/hipblaslt-tensilelite', ['standard', 'comprehensive', 'full'].map(entry));
  await passes(t, box, 'hipblaslt-tensilelite', { SHARD_INDEX: '2', TOTAL_SHARDS: '2' });
  t.same(box.ran(), ['standard_suite']);
  t.has(environmentIn(box), { GTEST_SHARD_INDEX: '1', GTEST_TOTAL_SHARDS: '2' });
});
