// What pytest's own reports blur: hash seeds, reruns, time-outs, shared tear-downs and lost workers.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { root } from '../support/cli.js';
import { openProgram } from '../support/programs.js';
import { Sandbox } from '../support/sandbox.js';
import { ARRIVE_IN_PYTHON, withEnoughTime } from '../support/timeLimits.js';

const WITH_RERUNS = join(root, '.ci/tools/pytest-reruns/bin/python3');
if (!existsSync(WITH_RERUNS)) throw new Error(`${WITH_RERUNS} is missing (.ci/run installs it)`);
const named = (name) => `test_a.py::test_${name}`;

function open(t, body, args = [], { python = '/usr/bin/python3', box = new Sandbox(t), ...options } = {}) {
  box.write('test_a.py', `import os, time, pytest\n${body}\n`);
  return openProgram(t, box, [python, '-m', 'pytest', ...args], options);
}

t.test('a name means the same case in the listing and in every run', async (t) => {
  const body = `@pytest.mark.parametrize("c", set("abcdefghijkl"))
def test_it(c): pytest.skip(os.environ["PYTHONHASHSEED"])`;
  const { program, list, watch } = open(t, body);
  const { results } = await watch();
  t.same([program.seeded, Object.keys(results)], [true, await list()]);
  t.equal(results[named('it[a]')].message, 'Skipped: 1');
  for (const own of [{ env: { PYTHONHASHSEED: '0' } }, { environment: ['PYTHONHASHSEED=0'] }]) {
    const { program, watch } = open(t, body, [], own);
    t.same([program.seeded, (await watch()).results[named('it[a]')].message], [false, 'Skipped: 0']);
  }
});

t.test('a file that skips itself gives its reason', async (t) => {
  const { frameworkReport } = await open(t, 'pytest.skip("no device", allow_module_level=True)').watch();
  t.match(frameworkReport.skippedWhole, /no device/);
});

for (const workers of [[], ['-n', '1']]) {
  const title = (text) => [text, ...workers].join(' ');

  t.test(title('a case that passes only when a plugin runs it again is flaky'), async (t) => {
    const body = `seen = set()
def once(key):
    if key not in seen: seen.add(key); raise OSError(key)
@pytest.fixture
def before(): once("in set-up")
def test_call(): once("in the call")
def test_before(before): pass
def test_never(): assert 0
def test_steady(): pass`;
    for (const plugin of ['-p no:flaky --reruns 1', '-p no:rerunfailures --force-flaky']) {
      const args = [...plugin.split(' '), ...workers];
      const { results, frameworkReport } = await open(t, body, args, { python: WITH_RERUNS }).watch();
      t.match(
        Object.values(results),
        [
          { status: 'passed', flaky: true, message: /in the call/ },
          { status: 'passed', flaky: true, message: /in set-up/ },
          { status: 'failed', flaky: undefined },
          { status: 'passed', flaky: undefined },
        ],
        plugin,
      );
      t.match(frameworkReport, { progress: 'complete', cases: { ran: 4 } });
    }
  });

  t.test(title('each kind of pytest-timeout’s is a time-out'), async (t) => {
    const body = (limit) => `def hang(): ${ARRIVE_IN_PYTHON}; time.sleep(${limit + 60})
@pytest.fixture
def before(): hang()
@pytest.fixture
def after():
    yield
    hang()
def test_before(before): pass
def test_after(after): pass
@pytest.mark.timeout(3600)
def test_says_so(): pytest.fail("Timeout >1s")
@pytest.mark.timeout(${limit}, method="thread")
def test_thread(): hang()`;
    const box = new Sandbox(t);
    const { statuses, frameworkReport } = await withEnoughTime(
      box,
      1,
      (limit) => open(t, body(limit), ['--timeout', `${limit}`, ...workers], { box }).watch(),
      (_, arrivals) => arrivals < 3,
    );
    const before = ['timeout', 'timeout', 'failed'];
    t.same(Object.values(statuses), workers.length > 0 ? [...before, 'timeout'] : before);
    if (workers.length === 0) t.match(frameworkReport.running, { name: named('thread'), timedOut: true });
  });

  t.test(title('the tear-down of a shared fixture belongs to no case'), async (t) => {
    for (const scope of ['session', 'package', 'module', 'class', 'function']) {
      const body = `@pytest.fixture(scope="${scope}", autouse=True)
def check():
    yield
    assert 0, "leaked"
class TestIt:
    def test_1(self): pass
    def test_2(self): pass`;
      const { statuses, frameworkReport } = await open(t, body, workers).watch();
      const isShared = scope !== 'function';
      t.same(Object.values(statuses), Array(2).fill(isShared ? 'passed' : 'failed'), scope);
      t.match(frameworkReport, {
        failureOutsideCases: isShared ? new RegExp(`${scope} fixture check.*leaked`) : undefined,
      });
    }
  });
}

t.test('a worker that dies leaves its passes unchecked', async (t) => {
  const [passes, crashes] = ['def test_passes(): pass\n', 'def test_crashes(): os.abort()\n'];
  const lost = async (body) => (await open(t, body, ['-n', '1']).watch()).frameworkReport.doubtfulEnd;
  t.same([await lost(passes + crashes), await lost(crashes + passes)], [true, undefined]);
});

t.test('a hook that sets the exit code beside a failed case puts the end in doubt', async (t) => {
  const isDoubted = async (hook) => {
    const box = new Sandbox(t);
    box.write('conftest.py', `def pytest_sessionfinish(session): ${hook}\n`);
    box.write('test_a.py', 'def test_it(): assert False\n');
    return (await openProgram(t, box, ['/usr/bin/python3', '-m', 'pytest']).watch()).frameworkReport
      .doubtfulEnd;
  };
  t.same([await isDoubted('session.exitstatus = 1'), await isDoubted('pass')], [true, undefined]);
});
