import t from 'tap';
import { select } from '../../dist/plan/select.js';
import { identify } from '../../dist/model/tests.js';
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
  const tests = identify(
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
