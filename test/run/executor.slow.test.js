import { appendFileSync, existsSync, openSync, readFileSync, readdirSync } from 'node:fs';
import t from 'tap';
import { isAlive, readEvents, readOutcomes, waitFor, withSmallFiles } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';
import { AWAIT_LOG } from '../support/timeLimits.js';

/** Starts processes that shed our marks in different ways, and notes their ids. */
const LEAK = `trap '' INT TERM HUP
  leak() { ("$@" sleep 600 >/dev/null 2>&1 & echo $! >> "$BOX/pids"); }
  leak; leak setsid; leak env -i; leak env -i setsid`;
const STUBBORN = {
  name: 'stubborn',
  sh: `${LEAK}; echo $$ >> "$BOX/pids"; echo working; touch "$BOX/ready"; sleep 600`,
};

const survivors = (box) => box.read('pids').trim().split('\n').filter(isAlive);

async function startStubborn(t) {
  const box = new Sandbox(t);
  box.payload('bin/p', ['first', STUBBORN, 'last']);
  const child = box.cli(['--output-dir', 'out']);
  await waitFor(
    () => box.has('ready') && box.has('out/logs/p.stubborn.log') && box.read('out/logs/p.stubborn.log'),
  );
  return { box, child };
}

for (const [signal, code] of Object.entries({ SIGINT: 130, SIGTERM: 143, SIGHUP: 129 })) {
  t.test(`${signal}, even twice, ends everything and leaves the reports`, async (t) => {
    const { box, child } = await startStubborn(t);
    child.kill(signal);
    // Of two pending signals the lower is delivered first, whichever was sent first.
    await waitFor(() => /^ShdPnd:\s*0+$/m.test(readFileSync(`/proc/${child.pid}/status`, 'utf8')));
    process.kill(child.pid, 'SIGINT');
    t.equal((await child).exitCode, code);
    t.same(survivors(box), []);
    t.same(readOutcomes(box.path('out')), { first: 'passed', stubborn: 'interrupted', last: 'missing' });
    t.match(readEvents(box.path('out')).at(-1), { type: 'run-finished', exitCode: code });
    t.match(box.read('out/junit.xml'), /failures="0" errors="2"/);
    t.same(readdirSync(box.path('tmp')), []);
  });
}

t.test('a test that the scheduler signals together with us has not failed', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', [{ name: 'a', sh: 'echo $$ $PPID > "$BOX/pids"; exec sleep 600' }]);
  const child = box.cli(['--output-dir', 'out'], { stoppedClock: true });
  await waitFor(() => box.has('pids') && box.read('pids') && box.has('out/logs/p.a.log'));
  const [test, ctest] = box.read('pids').split(' ').map(Number);
  process.kill(test, 'SIGTERM');
  // By the time that the command has reaped ctest, that has told it of the test's death.
  await waitFor(() => !existsSync(`/proc/${ctest}`));
  child.kill('SIGTERM');
  t.equal((await child).exitCode, 143);
  t.same(readOutcomes(box.path('out')), { a: 'interrupted' });
});

t.test('after SIGKILL nothing is left running, and the record can be merged and rerun into', async (t) => {
  const { box, child } = await startStubborn(t);
  child.kill('SIGKILL');
  await child;
  await waitFor(() => survivors(box).length === 0 && readdirSync(box.path('tmp')).length === 0);

  appendFileSync(box.path('out/events.jsonl'), '{"type":"test-finis');
  const merged = await box.run(['merge', 'out']);
  t.match(merged, { exitCode: 4, stdout: /shard 1\/1 was killed/ });
  t.same(readOutcomes(merged.out), { first: 'passed', stubborn: 'interrupted', last: 'missing' });
  t.equal(
    (await box.run(['--test', 'last'], { out: 'out' })).exitCode,
    0,
    'the dead run no longer holds the folder',
  );
});

t.test("a normal end reports and ends leaks, and spares another run's processes and folder", async (t) => {
  const other = await startStubborn(t);
  const box = new Sandbox(t);
  box.payload('bin/p', [{ name: 'leaky', sh: LEAK }]);
  t.match(await box.run(), { exitCode: 0, stdout: /ended 4 leaked processes/ });
  t.same(survivors(box), []);
  t.match(await box.run([], { out: other.box.path('out') }), {
    exitCode: 2,
    stderr: /in use by another run/,
  });
  t.equal(survivors(other.box).length, 5);
  other.child.kill('SIGTERM');
  t.equal((await other.child).exitCode, 143);
});

t.test('when ctest dies, the running test has crashed and the rest still run', async (t) => {
  const box = new Sandbox(t);
  const user = (name, sh) => ({ name, sh, FIXTURES_REQUIRED: 'f' });
  box.payload('bin/p', [
    { name: 'up', FIXTURES_SETUP: 'f' },
    ...[user('a'), user('killer', `${AWAIT_LOG}; kill -KILL $PPID; sleep 600`), user('z')],
    { name: 'down', FIXTURES_CLEANUP: 'f' },
  ]);
  const result = await box.run();
  t.match(result, { exitCode: 1, stdout: /CRASH killer - ctest was killed by SIGKILL/ });
  t.same(box.ran(), ['up', 'a', 'killer', 'up', 'z', 'down']);
});

t.test('a fixture that kills ctest every time does not loop', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', [
    { name: 'up', sh: `${AWAIT_LOG}; kill -KILL $PPID`, FIXTURES_SETUP: 'f' },
    { name: 'user', FIXTURES_REQUIRED: 'f' },
    'z',
  ]);
  const { exitCode, out } = await box.run();
  t.equal(exitCode, 1);
  t.same(readOutcomes(out), { up: 'crashed', user: 'missing', z: 'passed' });
});

t.test('a closed or full stdout stops the run cleanly', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', ['a', { name: 'hang', sh: 'sleep 600' }]);
  const child = box.cli(['--output-dir', 'closed'], { buffer: { stdout: false } });
  child.stdout.destroy();
  t.match(await child, { exitCode: 4, stderr: /error: stdout was closed by its reader$/ });
  t.equal(readEvents(box.path('closed')).at(-1).type, 'run-finished');

  const descriptor = openSync('/dev/full', 'w');
  t.match(await box.run([], { stdout: descriptor }), {
    exitCode: 4,
    stderr: /cannot write to stdout: no space left/,
  });
});

t.test('a test can print while it cleans up after a stop', async (t) => {
  const box = new Sandbox(t);
  const sh = `trap 'sleep 0.1; echo releasing; : > "$BOX/cleaned"; exit 1' TERM
    (: > "$BOX/ready"; exec sleep 600) & wait`;
  box.payload('bin/p', [{ name: 'a', sh }, 'b']);
  const child = box.cli(['--output-dir', 'out'], { stoppedClock: true });
  await waitFor(() => box.has('ready'));
  child.kill('SIGTERM');
  t.equal((await child).exitCode, 143);
  t.same([box.has('cleaned'), box.ran()], [true, ['a']]);
});

t.test('a scratch file that cannot be written stops the run cleanly', async (t) => {
  const box = new Sandbox(t);
  // Each dollar sign takes two bytes in a batch's file, but only one in the recording of the load.
  box.payload('bin/p', [{ name: 'a', command: ['true', '$'.repeat(60_000)] }]);
  t.match(await withSmallFiles(box, ['--output-dir', 'out']), {
    exitCode: 4,
    stderr: /cannot write a scratch file in .*: file too large. Set TMPDIR/,
  });
  t.match(readEvents(box.path('out')).at(-1), { type: 'run-finished', exitCode: 4 });
});
