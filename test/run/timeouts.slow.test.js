import t from 'tap';
import { formatDuration } from '../../dist/text/duration.js';
import { PATIENCE_SECONDS, isAlive, readEvents, readOutcomes } from '../support/cli.js';
import { Sandbox, cmakeFor } from '../support/sandbox.js';
import { ARRIVE, AWAIT_LOG, AWAIT_SLEEP, neverArrived, withEnoughTime } from '../support/timeLimits.js';

const causesIn = (out) => readEvents(out, 'test-finished').map(({ cause }) => cause);

t.test('a time-out names its limit and where that comes from', async (t) => {
  const box = new Sandbox(t);
  const hang = (name, more) => ({ name, sh: 'sleep 600', ...more });
  box.payload('bin/p', [hang('own', { TIMEOUT: 0.4 }), hang('none'), hang('zero', { TIMEOUT: 0 })]);
  box.write('profiles/p.yaml', 'timeout: 0.3');
  t.same(causesIn((await box.run(['--profiles', 'profiles'])).out), [
    "timed out after 0.4s, the limit from the payload's TIMEOUT",
    ...Array(2).fill('timed out after 0.3s, the limit from the profile p'),
  ]);
  box.write('rocm/bin/p/DartConfiguration.tcl', 'BuildDirectory: /elsewhere\nTimeOut: 1\n');
  t.match(causesIn((await box.run(['--test', 'none', '--profiles', 'profiles'])).out), [
    /1s.*DartConfiguration/,
  ]);
});

t.test("--timeout overrides the payload's in both directions", async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', [
    { name: 'long', sh: 'sleep 600', TIMEOUT: 14400 },
    { name: 'short', sh: 'sleep 1', TIMEOUT: 0.2 },
  ]);
  t.match(await box.run(['--test', 'long', '--timeout', '1s']), {
    exitCode: 1,
    stdout: /1s, the limit from --timeout/,
  });
  t.equal((await box.run(['--test', 'short', '--timeout', '1h'])).exitCode, 0);
});

t.test('namesakes keep their own time-outs', async (t) => {
  const box = new Sandbox(t);
  box.payload(
    'bin/p',
    [{ name: 'twin', sh: 'sleep 600', TIMEOUT: 0.3 }],
    cmakeFor([{ name: 'twin', sh: 'sleep 1' }]),
  );
  t.match(await box.run(), { exitCode: 1, stdout: /1 passed, 1 timed out/ });
});

t.test('what a timed-out test leaves behind ends before the run does', async (t) => {
  const box = new Sandbox(t);
  const leak = `(setsid sleep 600 >/dev/null 2>&1 & ${AWAIT_SLEEP}; echo $! > "$BOX/pid")`;
  const awaitEnd = 'while grep -qv ") Z " /proc/$(cat "$BOX/pid")/stat; do sleep 0.1; done';
  const attempt = (TIMEOUT) => {
    box.payload('bin/p', [
      { name: 'hang', sh: `${leak}; ${ARRIVE}; sleep 600`, TIMEOUT },
      { name: 'next', sh: `test -e "$BOX/arrived" && ${awaitEnd}`, TIMEOUT: PATIENCE_SECONDS },
    ]);
    return box.run();
  };
  const { out, stdout } = await withEnoughTime(box, 2, attempt, neverArrived);
  t.same(readOutcomes(out), { hang: 'timeout', next: 'passed' });
  t.match(stdout, /ended 1 leaked process: sleep \(pid \d+, from hang\)/);
  t.notOk(isAlive(box.read('pid').trim()));
});

t.test('the deadline names what ran and what never started', async (t) => {
  const runToDeadline = (args) => {
    const box = new Sandbox(t);
    const hang = { name: 'hang', sh: `${AWAIT_LOG}; ${ARRIVE}; sleep 600` };
    box.payload('bin/p', ['done', { name: 'fails', sh: 'exit 1' }, hang, 'never']);
    return withEnoughTime(box, 5, (limit) => box.run(['--deadline', `${limit}s`, ...args]), neverArrived);
  };
  const [clean, failing] = await Promise.all([runToDeadline(['-E', 'fails']), runToDeadline([])]);
  t.match(clean, {
    exitCode: 4,
    stdout: new RegExp(
      `deadline of ${formatDuration(clean.limit)} came\n.*interrupted while running: hang\n.*no result: never`,
    ),
  });
  t.same(readOutcomes(clean.out), { done: 'passed', hang: 'interrupted', never: 'missing' });
  t.equal(failing.exitCode, 1);
});

t.test('the deadline covers the listing', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', ['a'], 'execute_process(COMMAND sleep 600)');
  t.match(await box.run(['--deadline', '3']), { exitCode: 4, stderr: /deadline of 3s/ });
});

t.test('--max-failures stops early', async (t) => {
  const box = new Sandbox(t);
  const failing = (name) => ({ name, sh: 'exit 1' });
  box.payload('bin/p', [failing('a'), 'b', failing('c'), { name: 'd', sh: 'sleep 600' }, 'e']);
  const { exitCode, out } = await box.run(['--max-failures', '2']);
  t.equal(exitCode, 1);
  t.match(readOutcomes(out), { a: 'failed', b: 'passed', c: 'failed', e: 'missing' });

  box.ran();
  t.equal((await box.run(['--max-failures', '1', '--retries', '1'])).exitCode, 1);
  t.same(box.ran(), ['a', 'a'], 'a failure counts once its retries are used up');
});

t.test('TIMEOUT_AFTER_MATCH is named as the limit, and loses to --timeout', async (t) => {
  const box = new Sandbox(t);
  const hang = (seconds) => [{ name: 'a', sh: 'echo go; sleep 600', TIMEOUT_AFTER_MATCH: [seconds, 'go'] }];
  box.payload('bin/p', hang(0.3));
  t.match((await box.run()).stdout, /timed out 0.3s after its output matched, .* TIMEOUT_AFTER_MATCH/);
  box.payload('bin/p', hang(900));
  t.match((await box.run(['--timeout', '1'])).stdout, /timed out after 1s, the limit from --timeout/);
});
