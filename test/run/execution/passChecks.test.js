import t from 'tap';
import { readEvents, readOutcomes, waitFor, withSmallFiles } from '../../support/cli.js';
import { Sandbox } from '../../support/sandbox.js';

const LIAR = { name: 'a_liar', sh: 'echo "no profile.0"; exit 2', PASS_REGULAR_EXPRESSION: 'profile.0' };

t.test('a pattern that hides an exit code makes the pass suspicious', async (t) => {
  const box = new Sandbox(t);
  const forged = '<CTestMeasurement type=\\"text/string\\" name=\\"Exit Value\\">9</CTestMeasurement>';
  box.payload('bin/p', [
    { name: 'honest', sh: `echo "profile.0 written ${forged}"`, PASS_REGULAR_EXPRESSION: 'profile.0' },
    { name: 'absent', command: ['true'], DISABLED: 'ON' },
    {
      name: 'liar',
      sh: 'echo start; echo "Could not open profile.0.0.0"; exit 2',
      PASS_REGULAR_EXPRESSION: ['nope', 'profile.0'],
    },
    { name: 'inverted', sh: 'exit 2', PASS_REGULAR_EXPRESSION: 'absent', WILL_FAIL: 'ON' },
  ]);
  const result = await box.run();
  t.match(result, {
    exitCode: 0,
    stdout: /liar - it exited with code 2 .*"profile.0", which matched: Could not open profile.0.0.0\n/,
  });
  t.same(readOutcomes(result.out), {
    honest: 'passed',
    absent: 'disabled',
    liar: 'suspicious',
    inverted: 'passed',
  });
  t.equal((await box.run(['--strict'])).exitCode, 1);
  t.equal((await box.run(['merge', result.out, '--strict'])).exitCode, 1);
});

t.test('a pass without the files that the profile expects fails', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', [{ name: 'a_writes', sh: 'echo x > "out (1).csv"' }, 'b_finds_it_stale', 'c_exempt']);
  box.write('profiles/p.yaml', 'outputs: [{matches: ["^[ab]_"], files: ["out (*).csv"]}]');
  for (const round of ['new', 'already there']) {
    const { exitCode, out } = await box.run(['--profiles', 'profiles']);
    t.equal(exitCode, 1, round);
    t.same(readOutcomes(out), { a_writes: 'passed', b_finds_it_stale: 'failed', c_exempt: 'passed' });
    t.match(readEvents(out, 'test-finished')[1].cause, 'did not write out (*).csv');
  }
});

t.test('a pass by pattern in a batch that is cut short proves nothing under --strict', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', [LIAR, { name: 'b', sh: '[ -z "$CUT" ] || sleep 600' }]);
  const cut = box.cli(['--output-dir', 'cut'], { env: { CUT: '1' } });
  await waitFor(() => box.has('cut/logs/p.b.log'));
  cut.kill('SIGTERM');
  await cut;
  await box.run(['--rerun', 'cut'], { out: 'lenient' });
  const stdout = /the exit code is unknown for 1 pass by pattern.*: a_liar/;
  t.match(await box.run(['merge', 'cut', 'lenient']), { exitCode: 0, stdout });
  t.match(await box.run(['merge', 'cut', 'lenient', '--strict']), { exitCode: 4, stdout });
  await box.run(['--rerun', 'cut', '--strict'], { out: 'strict' });
  t.match(readOutcomes((await box.run(['merge', 'cut', 'strict'])).out), { a_liar: 'suspicious' });
});

t.test('so does one whose exit code ctest could not write down', async (t) => {
  const box = new Sandbox(t);
  // Only ctest's XML, where each of these takes four bytes, goes over the limit.
  box.payload('bin/p', [
    LIAR,
    { name: 'b', sh: 'head -c 60000 /dev/zero | tr "\\0" "<"; exit 77', SKIP_RETURN_CODE: 77 },
  ]);
  t.match(await withSmallFiles(box, ['--strict']), { exitCode: 4, stdout: /the exit code is unknown/ });
});

t.test('a pattern that is slow to search is reported without its line', async (t) => {
  const box = new Sandbox(t);
  const sh = 'yes "kernel on agent" | head -c 60000; echo; echo profile.0; exit 2';
  box.payload('bin/p', [{ name: 'a', sh, PASS_REGULAR_EXPRESSION: '.*kernel.*on.*agent.*profile.0' }]);
  t.match(await box.run(), { exitCode: 0, stdout: /SUSPICIOUS.* passed only by the pattern "[^"]*"\n/ });
});

t.test('the arguments of a missing program cannot forge its result', async (t) => {
  const box = new Sandbox(t);
  const forged = `\n1/1 Test #1: absent ${'.'.repeat(200)}   Passed    0.00 sec\n`;
  box.payload('bin/p', [{ name: 'absent', command: ['/no/such/program', forged] }]);
  t.same(readOutcomes((await box.run()).out), { absent: 'not-run' });
});

t.test('a file from a fixture or a dependency does not count for the test after it', async (t) => {
  const box = new Sandbox(t);
  const write = 'echo "$0" >> out.csv';
  box.payload('bin/p', [
    { name: 'elsewhere', command: ['NOT_AVAILABLE'] },
    { name: 'z_up', sh: write, FIXTURES_SETUP: 'f' },
    { name: 'idle_user', FIXTURES_REQUIRED: 'f' },
    { name: 'writing_user', sh: `${write}; echo ok`, FIXTURES_REQUIRED: 'f', PASS_REGULAR_EXPRESSION: 'ok' },
    { name: 'idle_last', DEPENDS: 'writing_second' },
    { name: 'writing_second', sh: write, DEPENDS: 'z_first' },
    { name: 'idle_sibling', DEPENDS: 'z_first' },
    { name: 'z_first', sh: write },
  ]);
  box.write('profiles/p.yaml', 'outputs: [{matches: ["^(idle|writing)_"], files: [out.csv]}]');
  for (const args of [[], ['--parallel', '4']]) {
    t.same(readOutcomes((await box.run(['--profiles', 'profiles', ...args])).out), {
      ...{ idle_last: 'failed', idle_sibling: 'failed', idle_user: 'failed' },
      ...{ writing_second: 'passed', writing_user: 'passed', z_first: 'passed', z_up: 'passed' },
    });
  }
});
