import t from 'tap';
import { select } from '../../dist/plan/select.js';
import { assignTestIds } from '../../dist/model/tests.js';
import { readJson } from '../support/cli.js';
import { listed } from '../support/model.js';
import { Sandbox } from '../support/sandbox.js';

const NO_FILTERS = {
  names: new Set(),
  include: [],
  exclude: [],
  labels: [],
  excludeLabels: [],
  ignored: [],
};

/** Each test is named by its labels. */
function pick(labelSets, tier, { arch, profile = {}, ...filters } = {}) {
  const tests = assignTestIds(
    'c',
    labelSets.map((name) => listed(name, { labels: name.split(' ') })),
  );
  return select(tests, profile, { tier, arch, filters: { ...NO_FILTERS, ...filters } }).selected.map(
    ({ name }) => name,
  );
}

t.test('tiers are exact labels, less the two exclude labels', async (t) => {
  const tests = [
    'quick',
    'ffm-quick',
    'quicker',
    'quick quick_exclude',
    'quick quick_therock_ci_exclude',
    'quick full_exclude',
  ];
  t.same(pick(tests, 'quick'), ['quick', 'quick full_exclude']);
  t.same(pick(tests, 'ffm-quick'), ['ffm-quick']);
  t.same(pick(tests, 'full'), []);
  t.same(pick(tests, 'all'), tests);
});

t.test("a GPU gets its tier's closest variant, or else the plain entries", async (t) => {
  const tests = [
    'quick',
    'quick ex_gpu_gfx1151',
    'quick ex_gpu_gfx115X',
    'quick ex_gpu_gfx11X',
    'full',
    'full ex_gpu_gfx950',
  ];
  const expected = {
    gfx1151: 'ex_gpu_gfx1151',
    gfx1150: 'ex_gpu_gfx115X',
    gfx1100: 'ex_gpu_gfx11X',
    gfx110X: 'ex_gpu_gfx11X',
  };
  for (const [arch, label] of Object.entries(expected))
    t.same(pick(tests, 'quick', { arch }), [`quick ${label}`], arch);
  t.same(pick(tests, 'quick', { arch: 'gfx950' }), ['quick']);
  t.same(pick(tests, 'quick'), ['quick']);
  t.same(pick(tests, 'all', { arch: 'gfx950' }), ['quick', 'full', 'full ex_gpu_gfx950']);
});

t.test('without tier labels, full is everything unless the profile expects them', async (t) => {
  t.same(pick(['a', 'b'], 'full'), ['a', 'b']);
  t.same(pick(['a', 'b'], 'quick'), []);
  t.same(pick(['a', 'b'], 'full', { profile: { tierLabels: 'expected' } }), []);
});

t.test('filters', async (t) => {
  const tests = ['a x', 'b x y', 'c1 y'];
  t.same(pick(tests, 'full', { include: [/^a/, /\d/] }), ['a x', 'c1 y']);
  t.same(pick(tests, 'full', { exclude: [/^a/] }), ['b x y', 'c1 y']);
  t.same(pick(tests, 'full', { labels: [/x/, /y/] }), ['b x y']);
  t.same(pick(tests, 'full', { excludeLabels: [/y/] }), ['a x']);
});

t.test('an empty tier is exit 4 alone, and a notice in a pool', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/slow', [{ name: 'a', LABELS: ['standard', 'full'] }]);
  box.payload('bin/fast', [{ name: 'b', LABELS: 'quick' }, 'forgotten']);
  const env = { TEST_TYPE: 'quick' };
  t.match(await box.run(['slow'], { env }), { exitCode: 4, stderr: /tiers that exist: standard, full/ });
  t.match(await box.run([], { env }), {
    exitCode: 0,
    stdout: /fast: 1 test is in no tier[^]*slow ran nothing: tier quick holds no test/,
  });
  t.same(box.ran(), ['b']);
  t.match(
    (await box.cli(['list', '--why', '-E', 'b'], { env })).stdout,
    /left out:\n +b: matches -E\n +forgotten: not in tier quick/,
  );
});

t.test(
  'a regex list takes lines as TheRock writes them, and a line that matches nothing is a warning',
  async (t) => {
    const box = new Sandbox(t);
    box.payload('bin/p', [
      'Unit_copy - int',
      'Unit_copy - float',
      'Unit_write - Params<int, Ptr::Host>',
      'Unit_set',
    ]);
    box.write(
      'list',
      '# Flaky\n    "Unit_copy",\n    "Unit_write - Params<int, Ptr::Host>",  # hangs\nUnit_gone\n[gfx950-dcgpu]\nUnit_set\n',
    );
    const regexes = await box.cli(['list', '--why', '--exclude-regex-from', 'list']);
    t.match(regexes.stdout, /1 of 4 tests[^]*float: listed in \S*list:2[^]*Host>: listed in \S*list:3/);
    t.same(regexes.stderr.match(/list:\d+.*matches no test/g), ['list:4: "Unit_gone" matches no test']);
    t.equal(regexes.stderr.match(/no GPU architecture is known.*list:6; --gpu-arch/g).length, 1);
    const known = await box.cli(['list', '--exclude-regex-from', 'list', '--gpu-arch', 'gfx942']);
    t.notMatch(known.stderr, /no GPU architecture/);
    t.same(await box.selected(['--exclude-regex-from', 'list', '--gpu-arch', 'gfx950']), []);
    t.match(await box.cli(['list', '--exclude-from', box.write('exact', '\nUnit_copy\n')]), {
      stdout: /4 of 4 tests/,
      stderr: /exact:2: "Unit_copy" matches no test.*--exclude-regex-from/,
    });
    t.match(await box.cli(['list', '--exclude-regex-from', box.write('bad', 'a\n(b\n')]), {
      exitCode: 2,
      stderr: /bad:2: .*Unterminated group/,
    });
  },
);

t.test(
  "of several families the GPU's is taken, and a variant that a family passes over is a warning",
  async (t) => {
    const box = new Sandbox(t);
    const variant = (arch) => ({ name: arch, LABELS: ['full', `ex_gpu_${arch}`] });
    box.payload('bin/p', [
      { name: 'plain', LABELS: 'full' },
      ...['gfx103X', 'gfx110X', 'gfx1100'].map(variant),
    ]);
    box.gpus([100306, 110000]);
    box.write(
      'system/sys/class/kfd/kfd/topology/nodes/1/properties',
      'simd_count 4\ngfx_target_version 100306\ndrm_render_minor 128\n',
    );
    const { stdout, stderr } = await box.cli(['list'], {
      env: { AMDGPU_FAMILIES: 'gfx94X-dcgpu;gfx103X-all;gfx110X-all' },
    });
    t.match(
      stdout,
      /\(full, gfx110X\)[^]* {4}gfx110X$/,
      'the discrete GPU, although the integrated one comes first',
    );
    t.same(stderr.match(/warning: .*/g), [
      "warning: p: AMDGPU_FAMILIES says gfx110X, which passes over the tier's variant for gfx1100; --gpu-arch gfx1100 would choose it",
    ]);
  },
);

t.test('the multi-GPU suites are tiers of their own, and get all GPUs', async (t) => {
  const box = new Sandbox(t);
  const sh = '[ "${ROCR_VISIBLE_DEVICES:-0,1}" = 0,1 ]';
  const labels = {
    rocfft: 'multigpu_full',
    hipfft: 'multigpu_full',
    hipblaslt: 'multi_gpu',
    rocsparse: 'emulation-quick',
  };
  for (const [name, LABELS] of Object.entries(labels))
    box.payload(`bin/${name}`, [
      { name, sh, LABELS },
      { name: 'plain', LABELS: 'full' },
    ]);
  box.gpus([90402, 90402]);
  t.same(await box.selected(['--test-type', 'emulation-quick']), ['rocsparse']);
  t.same(await box.selected(['--test-type', 'multi_gpu']), ['hipblaslt']);
  t.equal((await box.run(['--test-type', 'multigpu_full', '--gpus', '2'])).exitCode, 0);
  t.same(box.ran().sort(), ['hipfft', 'rocfft']);
});

t.test('an unavailable test is an omission, unless the filters leave it out anyway', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', ['a', { name: 'other', command: ['NOT_AVAILABLE'] }]);
  const { exitCode, out } = await box.run();
  t.equal(exitCode, 0);
  t.match(readJson(out, 'summary.json').notices.join(), /another build configuration has \(other\)/);
  t.match(await box.run(['--strict']), { exitCode: 4, stdout: /Unproven .*\(other\)/ });
  t.equal((await box.run(['--strict', '--exclude-from', box.write('ignore', 'other\n')])).exitCode, 0);
});
