// The source `pytest`, through the shipped tensilelite profile and a stand-in for its folder.
import { cpSync, readdirSync } from 'node:fs';
import t from 'tap';
import { readJson, readOutcomes } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';
import { ARRIVE_IN_PYTHON, countTimeouts, withEnoughTime } from '../support/timeLimits.js';

const HOME = 'rocm/share/hipblaslt/tensilelite';
const ARGS = ['tensilelite', '--python', '/usr/bin/python3'];
const UNIT = 'Tensile/Tests/unit/test_unit.py';
const COMMON = 'Tensile/Tests/common/test_config.py::test_config';

const CATEGORIES = `
test_categories:
  quick:
    description: Small cases
    test_paths: [Tensile/Tests/unit]
    pytest_markers: [gpu, absent]
    exclude_markers: [slow]
    pytest_args: ['--client={ROCM_PATH}/client', -n, 2]
  standard:
    runs:
      - { name: unit, test_paths: [Tensile/Tests/unit, Tensile/Tests/gone], pytest_markers: [slow] }
      - { name: common, test_paths: [Tensile/Tests/common], pytest_markers: ['{AMDGPU_TARGETS}'], parallel_workers: 2 }
  hw-common:
    <<: { test_paths: [Tensile/Tests/common] }
  later:
    test_paths: [Tensile/Tests/unit]
    exclude_patterns: [test_small]
execution_settings:
  category_timeouts: { quick: 300 }
  environment: { ASSEMBLER: '{ROCM_PATH}/bin/clang {text}' }
`;

function tensilelite(t) {
  const box = new Sandbox(t);
  box.write(`${HOME}/test_categories.yaml`, CATEGORIES);
  box.write(`${HOME}/pytest.ini`, '[pytest]\nmarkers =\n gpu\n slow\n gfx942\n skip-gfx942\n');
  box.write(`${HOME}/Tensile/__init__.py`, '');
  box.write(
    `${HOME}/Tensile/Tests/conftest.py`,
    `import os, pytest
def note(text):
    with open(os.environ["RAN"], "a") as file: file.write(text + "\\0")
note("start")
def pytest_addoption(parser): parser.addoption("--client")
@pytest.fixture(autouse=True)
def ran(request): note(request.node.name)
`,
  );
  box.write(
    `${HOME}/${UNIT}`,
    `import os, time, pytest, Tensile
@pytest.mark.gpu
@pytest.mark.parametrize("n", range(3))
def test_small(n, cache, pytestconfig, worker_id):
    cache.set("some/key", n)
    assert pytestconfig.getoption("client") == os.environ["ROCM_PATH"] + "/client"
    assert os.environ["ASSEMBLER"] == os.environ["ROCM_PATH"] + "/bin/clang {text}"
    assert worker_id == "master"
    if str(n) == os.environ.get("HANG"): ${ARRIVE_IN_PYTHON}; time.sleep(600)
@pytest.mark.gpu
@getattr(pytest.mark, "skip-gfx942")
def test_not_here(): assert 0
@pytest.mark.gpu
@pytest.mark.slow
def test_slow(): pass
`,
  );
  box.write(
    `${HOME}/Tensile/Tests/common/test_config.py`,
    `import os, pytest
@pytest.mark.parametrize("config", [
    pytest.param(os.path.join(os.getcwd(), "a b.yaml"), id=os.path.join(os.getcwd(), "a b.yaml"), marks=pytest.mark.gfx942),
    pytest.param("b.yaml", marks=getattr(pytest.mark, "skip-gfx942")),
])
def test_config(config): pass
`,
  );
  box.gpus([90402]);
  box.env.AMDGPU_FAMILIES = 'gfx94X-dcgpu';
  return box;
}

t.test(
  "a tier's markers, arguments and environment apply, in one process that writes nothing into the prefix",
  async (t) => {
    const box = tensilelite(t);
    const files = () => readdirSync(box.prefix, { recursive: true }).sort();
    const before = files();
    const { exitCode, out } = await box.run(ARGS, { env: { TEST_TYPE: 'quick', JUNIT_XML_DIR: 'junit' } });
    t.same([exitCode, readOutcomes(out)], [0, { [UNIT]: 'passed' }]);
    t.same(box.ran(), ['start', 'start', 'test_small[0]', 'test_small[1]', 'test_small[2]']);
    t.same(files(), before);
    t.match(box.read('junit/tensilelite.xml'), /test_small\[2\]/);
  },
);

t.test(
  'PYTEST_TEST_TIMEOUT ends one case, and a rerun repeats that and confirms the pass before it',
  async (t) => {
    const box = tensilelite(t);
    const attempt = async (limit) => {
      const env = { PYTEST_TEST_TIMEOUT: `${limit}`, HANG: '1' };
      const first = await box.run([...ARGS, '--test-type', 'quick'], { env });
      box.ran();
      return { first, rerun: await box.run(['--rerun', first.out]) };
    };
    const { first, rerun } = await withEnoughTime(
      box,
      3,
      attempt,
      ({ first, rerun }, arrivals) => countTimeouts(first.out) + countTimeouts(rerun.out) > arrivals,
    );
    t.match(readJson(first.out, 'summary.json').suites[0].tests, [
      {
        cases: { passed: 2, failed: 1 },
        caseResults: [{ name: `${UNIT}::test_small[1]`, outcome: 'timeout' }],
      },
    ]);
    t.equal(rerun.exitCode, 0);
    t.same(
      box.ran().filter((name) => name !== 'start'),
      ['test_small[1]', 'test_small[0]'],
    );
  },
);

t.test(
  'shards agree although their GPUs and prefixes differ, and TEST_CATEGORY wins over TEST_TYPE',
  async (t) => {
    const box = tensilelite(t);
    const env = { TEST_TYPE: 'quick', TEST_CATEGORY: 'hw-common' };
    const names = [`${COMMON}[a b.yaml]`, `${COMMON}[b.yaml]`];
    const whole = await box.run(ARGS, { env });
    t.same(readOutcomes(whole.out), { [names[0]]: 'passed', [names[1]]: 'skipped' });
    const config = box.write('box.yaml', 'test-type: quick\n');
    const first = await box.run([...ARGS, '--shard', '1/2', '--config', config], {
      env: { ...env, TEST_TYPE: '' },
    });
    cpSync(box.prefix, box.path('elsewhere'), { recursive: true });
    box.gpus([90401]);
    const second = await box.run([...ARGS, '--shard', '2/2'], {
      env: { ...env, ROCM_PATH: box.path('elsewhere') },
    });
    const merged = await box.run(['merge', first.out, second.out]);
    t.same([merged.exitCode, Object.keys(readOutcomes(merged.out))], [0, names]);
  },
);

t.test('the runs of a tier are put together, and a missing path or a skipped file is a notice', async (t) => {
  const box = tensilelite(t);
  box.write(`${HOME}/Tensile/Tests/unit/test_hip.py`, 'import pytest\npytest.importorskip("no_hip")');
  const { exitCode, out } = await box.run([...ARGS, '--test-type', 'standard']);
  t.same([exitCode, readOutcomes(out)], [0, { [UNIT]: 'passed', [`${COMMON}[a b.yaml]`]: 'passed' }]);
  t.match(
    JSON.stringify(readJson(out, 'summary.json').notices),
    /Tensile\/Tests\/gone.*test_hip\.py.*no_hip/,
  );
});

t.test(
  'the workers are divided among the lanes, and a lock beside the temporary folders holds for one lane',
  async (t) => {
    const box = tensilelite(t);
    box.gpus([90402, 90402]);
    box.write(
      `${HOME}/test_categories.yaml`,
      'test_categories: { full: { test_paths: [Tensile/Tests/common], parallel_workers: 4 } }',
    );
    box.write(
      `${HOME}/Tensile/Tests/common/test_config.py`,
      `import os, pytest
@pytest.mark.parametrize("n", range(4))
def test_config(n, tmp_path_factory):
    with open(os.environ["BOX"] + "/roots", "a") as file:
        file.write("%s %s\\n" % (os.environ.get("ROCR_VISIBLE_DEVICES"), tmp_path_factory.getbasetemp().parent))
`,
    );
    t.match(await box.run([...ARGS, '-V', '--gpus', 'all']), { exitCode: 0, stderr: /--parallel 2 / });
    const pairs = [...new Set(box.read('roots').trim().split('\n'))].sort().map((line) => line.split(' '));
    t.same(
      pairs.map(([gpu]) => gpu),
      ['0', '1'],
    );
    t.not(pairs[0][1], pairs[1][1]);
    t.same(readdirSync(box.path('tmp')), []);
    t.match(
      await box.run([...ARGS, '-V']),
      { exitCode: 0, stderr: /--parallel 4 / },
      'one lane has all the workers',
    );
  },
);

t.test('what would make the selection wrong is refused, with its cause', async (t) => {
  const box = tensilelite(t);
  const list = (tier, env) => box.cli(['list', ...ARGS, '--test-type', tier], { env });
  t.match(await list('later'), {
    exitCode: 3,
    stderr: /test_categories\.yaml:17: .*exclude_patterns.*does not know/,
  });
  t.match(await list('hw-comon'), { exitCode: 2, stderr: /hw-common.*quick, standard/ });
  t.match(await list('quick', { PYTEST_NUM_WORKERS: 'many' }), { exitCode: 2, stderr: /PYTEST_NUM_WORKERS/ });
  t.match(await list('standard', { ROCM_CTEST_SYSTEM_ROOT: '/nonexistent' }), {
    exitCode: 3,
    stderr: /Set AMDGPU_TARGETS/,
  });
  box.write(`${HOME}/Tensile/Tests/unit/test_broken.py`, 'import rocisa_is_missing');
  t.match(await list('quick'), {
    exitCode: 3,
    stderr: /test_broken\.py.*No module named 'rocisa_is_missing'/s,
  });
});

t.test('--test with no tier finds the tier that has its file', async (t) => {
  const box = tensilelite(t);
  box.write(
    `${HOME}/test_categories.yaml`,
    'test_categories: {full: {test_paths: [Tensile/Tests/unit]}, hw-common: {test_paths: [Tensile/Tests/common]}}',
  );
  const tierOf = async (name) => {
    const { tier, components } = await box.json(['list', ...ARGS, '--test', name]);
    return [tier, components[0].tests.length];
  };
  t.same(await tierOf(UNIT), ['full', 1]);
  t.same(await tierOf(`${COMMON}[b.yaml]`), ['hw-common', 1]);
});

t.test('the commands that the migration page gives for both jobs merge into one verdict', async (t) => {
  const box = tensilelite(t);
  box.payload('bin/hipblaslt-tensilelite', [{ name: 'standard_suite', LABELS: ['standard'] }]);
  const env = { TEST_COMPONENT: 'tensilelite', TEST_TYPE: 'standard', AMDGPU_TARGETS: 'gfx942' };
  const commands = {
    python: ARGS,
    cpp: ['hipblaslt-tensilelite'],
    common: ['tensilelite-common', ...ARGS.slice(1), '--test-type', 'hw-common'],
  };
  for (const [name, args] of Object.entries(commands))
    t.match(await box.run(args, { env, out: `results/${name}` }), { exitCode: 0 }, name);
  const merged = await box.run(['merge', 'results']);
  t.equal(merged.exitCode, 0);
  t.has(readOutcomes(merged.out), { standard_suite: 'passed', [`${COMMON}[a b.yaml]`]: 'passed' });
});

t.test('shards agree on cases from a set, and prove nothing if they collected different ones', async (t) => {
  const box = new Sandbox(t);
  box.write(`${HOME}/test_categories.yaml`, 'test_categories: {full: {test_paths: [tests]}}');
  for (const file of ['a', 'b'])
    box.write(
      `${HOME}/tests/test_${file}.py`,
      `import os, pytest
@pytest.mark.parametrize("c", list(set(os.environ.get("LETTERS", "abcdefghijkl")))[:4])
def test_it(c): pass`,
    );
  const shard = (index, env) => box.run([...ARGS, '--shard', `${index}/2`], { env, out: `shards/${index}` });
  await shard(1);
  await shard(2);
  t.equal((await box.run(['merge', 'shards'])).exitCode, 0);
  await shard(2, { LETTERS: 'wxyz' });
  t.equal((await box.run(['merge', 'shards'])).exitCode, 4);
});
