// Real pytest, with xdist and pytest-timeout, as Debian installs them.
import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import t from 'tap';
import { readJson, root } from '../support/cli.js';
import { openProgram } from '../support/programs.js';
import { Sandbox } from '../support/sandbox.js';
import { ARRIVE_IN_PYTHON, withEnoughTime } from '../support/timeLimits.js';

const PYTHON = '/usr/bin/python3';
const PYTEST = [PYTHON, '-m', 'pytest'];

/** A sandbox with test_a.py. */
function withCases(t, body, path = 'test_a.py') {
  const box = new Sandbox(t);
  box.write(path, `import os, subprocess, sys, time, pytest\n${body}\n`);
  return box;
}

const short = (byName) =>
  Object.fromEntries(
    Object.entries(byName).map(([name, value]) => [name.replace('test_a.py::test_', ''), value]),
  );

const KINDS = `
@pytest.fixture
def before(): raise OSError("no set-up")
@pytest.fixture
def after():
    yield
    raise OSError("no tear-down")
def test_passes(): pass
def test_fails(): assert 1 + 1 == 3, "sums é"
def test_skips(): pytest.skip("no device")
@pytest.mark.xfail(reason="bug 7")
def test_xfails(): assert 0
@pytest.mark.xfail(strict=True)
def test_xpasses(): pass
def test_before(before): pass
def test_after(after): pass
@pytest.mark.timeout(0.2, func_only=True)
def test_slow(): time.sleep(600)
`;

for (const workers of [[], ['-n', '2']]) {
  t.test(`each kind of result has its status and message ${workers.join(' ')}`, async (t) => {
    const { results, frameworkReport, output } = await openProgram(t, withCases(t, KINDS), [
      ...PYTEST,
      ...workers,
    ]).watch();
    t.match(short(results), {
      passes: { status: 'passed' },
      fails: {
        status: 'failed',
        message: /^test_a\.py:\d+: AssertionError: sums é\n> {3}def test_fails/,
      },
      skips: { status: 'skipped', message: /no device/ },
      xfails: { status: 'skipped', message: 'Expected to fail: bug 7' },
      xpasses: { status: 'failed', message: /XPASS/ },
      before: { status: 'failed', message: /^In set-up: OSError: no set-up\n> / },
      after: { status: 'failed', message: /^In tear-down: OSError: no tear-down\n> / },
      slow: { status: 'timeout' },
    });
    t.match(frameworkReport, {
      observed: true,
      progress: 'complete',
      announced: 8,
      cases: { ran: 8, failed: 5 },
    });
    t.notMatch(output, /rocm.ctest.plugin/);
  });
}

t.test(
  'under xdist a selection reaches the workers, and a crash or hang of one names its case',
  async (t) => {
    const box = withCases(
      t,
      'def test_crashes(): os.abort()\ndef test_hangs(): time.sleep(600)\n@pytest.mark.xdist_group("g")\ndef test_passes(): pass',
    );
    const named = (...names) => names.map((name) => `test_a.py::test_${name}`);
    const grouped = await openProgram(t, box, [...PYTEST, '-n', '2', '--dist', 'loadgroup']).watch(
      named('passes'),
    );
    t.same(short(grouped.statuses), { passes: 'passed' });
    const { watch } = openProgram(t, box, [...PYTEST, '-n', '2']);
    t.same(short((await watch(named('crashes', 'passes'))).statuses), {
      crashes: 'crashed',
      passes: 'passed',
    });
    const onStart = (name, watching) => name.endsWith('hangs') && t.ok(watching.kill());
    t.match(await watch(named('hangs'), { onStart }), {
      signal: 'SIGKILL',
      frameworkReport: { running: { name: named('hangs')[0] } },
    });
  },
);

t.test('a run that ends early says where', async (t) => {
  const box = withCases(
    t,
    'def test_1(): assert 0\ndef test_2(): pytest.exit("enough", 0)\ndef test_3(): pass',
  );
  const frameworkReport = async (...args) =>
    (await openProgram(t, box, [...PYTEST, ...args]).watch()).frameworkReport;
  t.match(await frameworkReport('-x'), { progress: 'between-cases', announced: 3, cases: { ran: 1 } });
  t.match(await frameworkReport(), { progress: 'in-case', running: { name: 'test_a.py::test_2' } });
  t.match(await frameworkReport('-k', 'nothing'), { progress: 'complete', cases: { ran: 0 }, skipCode: 5 });
  box.write('test_b.py', 'import pytest\npytest.exit("no device", 0)');
  t.match(await frameworkReport(), { progress: 'before-first-case' });
  box.write('conftest.py', 'import pytest\ndef pytest_sessionstart(): pytest.exit("no device", 0)');
  t.match(await frameworkReport(), { progress: 'before-first-case' });
  box.write('conftest.py', '');
  box.write('test_b.py', 'import no_such_module');
  t.match(await frameworkReport(), {
    progress: 'before-first-case',
    failureOutsideCases: /test_b\.py.*no_such_module/s,
  });
  await t.rejects(openProgram(t, box, PYTEST).list(), {
    exitCode: 3,
    message: /No module named 'no_such_module'/,
  });
});

t.test('a listing that is cut short is refused', async (t) => {
  const box = withCases(t, '@pytest.mark.parametrize("n", range(500))\ndef test_it(n): pass');
  const wrapper = box.script('bin/python3', `ulimit -f 4; exec ${PYTHON} "$@"`);
  await t.rejects(openProgram(t, box, [wrapper, '-m', 'pytest']).list(), /listing was cut short/);
});

t.test('cases see their own environment, and a pytest that they start is left alone', async (t) => {
  const box = withCases(
    t,
    `def test_environment():
    assert os.environ["PYTHONPATH"] == "/own" and "ROCM_CTEST_PYTEST" not in os.environ
def test_child(): assert subprocess.call([sys.executable, "-m", "pytest", "inner.py"]) == 1
def test_nested(): assert pytest.main(["inner.py"]) == 1
def test_mocks(monkeypatch):
    for name in ("write", "open", "getpid"): monkeypatch.setattr(os, name, None)
def test_unselected(): assert 0`,
  );
  box.write('inner.py', 'def test_inner(): assert 0');
  const names = ['environment', 'child', 'nested', 'mocks'].map((name) => `test_a.py::test_${name}`);
  const ways = [
    [PYTEST, { environment: ['PYTHONPATH=/own', 'PYTEST_ADDOPTS=-s -W error'] }],
    [
      ['env', 'PYTHONPATH=/own', 'PYTEST_DISABLE_PLUGIN_AUTOLOAD=1', '/usr/bin/pytest', '--', 'test_a.py'],
      {},
    ],
  ];
  for (const [command, fields] of ways) {
    const { exitCode, statuses } = await openProgram(t, box, command, fields).watch(names);
    t.same([exitCode, statuses], [0, Object.fromEntries(names.map((name) => [name, 'passed']))]);
  }
});

t.test('where the plugin cannot load, the test runs as ever and its counts still show', async (t) => {
  const box = withCases(t, 'def test_1(): pytest.skip("no device")');
  const wrapper = box.script('bin/python3', `unset PYTHONPATH; exec ${PYTHON} "$@"`);
  for (const command of [
    [PYTHON, '-I', '-m', 'pytest'],
    [wrapper, '-m', 'pytest', '-q', '--color=yes'],
  ]) {
    const { exitCode, frameworkReport } = await openProgram(t, box, command).watch();
    t.match(
      { exitCode, ...frameworkReport },
      { exitCode: 0, observed: false, whyUnobserved: /plugin/, cases: { ran: 1, skipped: 1 } },
    );
  }
  await t.rejects(openProgram(t, box, [wrapper, '-m', 'pytest']).list(), /did not load our plugin/);
});

t.test("a profile's word is enough to watch pytest behind a script", async (t) => {
  const box = withCases(t, 'def test_1(): assert 0\ndef test_2(): pass');
  const script = box.script('run.sh', `pytest --version; pytest -k 1; pytest -k 2`);
  const { statuses, frameworkReport } = await openProgram(t, box, [script], {
    rules: { framework: 'pytest' },
  }).watch();
  t.same(short(statuses), { 1: 'failed', 2: 'passed' });
  t.match(frameworkReport, { severalRuns: true, earlierProcessUnfinished: false, progress: 'complete' });
});

t.test('listing writes nothing, finds shared set-up, and 100,000 names can select', async (t) => {
  const box = withCases(
    t,
    `class TestShared:
    @classmethod
    def setup_class(cls): pass
    def test_1(self): pass
    def test_2(self): pass
class TestFree:
    def test_1(self): pass`,
    'suite/test_a.py',
  );
  box.write(
    'suite/test_b.py',
    'import pytest\n@pytest.fixture(scope="module")\ndef big(): pass\ndef test_1(big): pass',
  );
  const { program, list, watch } = openProgram(t, box, [...PYTEST, 'suite', '--junitxml=suite/own.xml']);
  const names = await list();
  t.same(names.map(program.setupKey), [
    'suite/test_a.py::TestShared',
    'suite/test_a.py::TestShared',
    names[2],
    'suite/test_b.py',
  ]);
  t.same([readdirSync(box.path('suite')), box.has('.pytest_cache')], [['test_a.py', 'test_b.py'], false]);
  const many = Array.from({ length: 100_000 }, (_, index) => `suite/test_c.py::test_other[${index}]`);
  t.same((await watch([...many, names[1]])).statuses, { [names[1]]: 'passed' });
  t.notOk(readdirSync(join(root, 'lib/frameworks/pytest')).includes('__pycache__'));
});

t.test("the command resumes and retries by case, and keeps the entry's own JUnit file whole", async (t) => {
  const box = withCases(
    t,
    `@pytest.mark.parametrize("n", range(6))
def test_c(n):
    again = os.path.exists("seen%d" % n)
    open("seen%d" % n, "w").close()
    with open(os.environ["RAN"], "a") as file: file.write("%d\\0" % n)
    exec(os.environ.get("ACT%d" % n, ""))`,
    'rocm/bin/c/test_a.py',
  );
  box.payload('bin/c', [{ name: 'py', command: [...PYTEST, '--junitxml=own.xml'] }]);
  const summarize = ({ exitCode, out }) => {
    const [{ caseResults = [] }] = readJson(out, 'summary.json').suites[0].tests;
    const outcomes = short(Object.fromEntries(caseResults.map(({ name, outcome }) => [name, outcome])));
    return { exitCode, outcomes, ran: box.ran().join('') };
  };
  const run = (args, env) => box.run(['c', ...args], { env });
  t.same(
    summarize(
      await run(['--retries', '1', '--case', '*[0]', '--case', '*[1]', '--case', '*[2]'], {
        ACT1: 'assert again',
      }),
    ),
    {
      exitCode: 0,
      outcomes: { 'c[1]': 'flaky' },
      ran: '012102',
    },
  );
  t.match(box.read('rocm/bin/c/own.xml'), /failures="1" skipped="0" tests="3"/);
  const acts = {
    ACT0: 'assert 0',
    ACT1: 'os.abort()',
    ACT2: 'os._exit(0)',
    ACT4: `${ARRIVE_IN_PYTHON}; time.sleep(600)`,
  };
  t.same(summarize(await withEnoughTime(box, 3, (limit) => run(['--case-timeout', `${limit}`], acts))), {
    exitCode: 1,
    outcomes: { 'c[0]': 'failed', 'c[1]': 'crashed', 'c[2]': 'failed', 'c[4]': 'timeout' },
    ran: '012345',
  });
});

t.test('a retry does not turn a run green whose later cases -x cut off', async (t) => {
  const box = withCases(
    t,
    'def test_1():\n    if not os.path.exists("seen"): open("seen", "w"); assert 0\ndef test_2(): assert 0',
    'rocm/bin/c/test_a.py',
  );
  box.payload('bin/c', [{ name: 'py', command: [...PYTEST, '-x'] }]);
  t.equal((await box.run(['c', '--retries', '1'])).exitCode, 1);
});

t.test('with splitCases, shards divide one entry and keep a class that shares set-up together', async (t) => {
  const box = withCases(
    t,
    `@pytest.fixture(autouse=True)
def ran(request):
    with open(os.environ["RAN"], "a") as file: file.write(request.node.name + "\\0")
@pytest.mark.parametrize("n", range(8))
def test_free(n): pass
class TestShared:
    @classmethod
    def setup_class(cls): pass
    @pytest.mark.parametrize("n", range(4))
    def test_shared(self, n): pass`,
    'rocm/bin/c/test_a.py',
  );
  box.payload('bin/c', [{ name: 'py', command: PYTEST }]);
  box.write('profiles/c.yaml', 'payload: bin/c\nframework: [{ is: pytest, splitCases: true }]');
  const shards = [];
  for (const shard of ['1/2', '2/2'])
    shards.push({ ...(await box.run(['c', '--profiles', 'profiles', '--shard', shard])), ran: box.ran() });
  t.same(
    shards.map(({ ran }) => ran.length),
    [6, 6],
  );
  t.equal(new Set(shards.flatMap(({ ran }) => ran)).size, 12);
  t.same(shards.map(({ ran }) => ran.filter((name) => name.includes('shared')).length).sort(), [0, 4]);
  t.equal((await box.run(['merge', ...shards.map(({ out }) => out)])).exitCode, 0);
});

t.test("lanes do not multiply an entry's xdist workers", async (t) => {
  const box = withCases(
    t,
    `@pytest.mark.parametrize("n", range(6))
def test_it(n): open(os.environ["RAN"], "a").write(os.environ["PYTEST_XDIST_WORKER_COUNT"] + "\\0")`,
    'rocm/bin/p/test_a.py',
  );
  box.gpus([90402, 90402]);
  box.payload('bin/p', [{ name: 'entry', command: [...PYTEST, '-n', '4'] }]);
  const workers = async (args) => {
    t.equal((await box.run(args)).exitCode, 0);
    return [...new Set(box.ran().map(Number))];
  };
  const cores = Math.max(1, availableParallelism() >> 1);
  t.same(await workers([]), [4], 'alone it has its own number');
  t.same(await workers(['--case', '*[0]', '--case', '*[1]']), [2], 'no more than it has cases');
  t.same(await workers(['--gpus', 'all']), [Math.min(4, cores)], "no more than its lane's cores");
  box.write('profiles/p.yaml', 'framework: [{is: pytest, splitCases: true}]');
  t.same(await workers(['--gpus', 'all', '--profiles', 'profiles']), [Math.min(3, cores)]);
});
