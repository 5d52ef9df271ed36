import t from 'tap';
import { readOutcomes } from '../../support/cli.js';
import { Sandbox } from '../../support/sandbox.js';

const FLAKY =
  'if [ -e "$BOX/$0" ]; then rm "$BOX/$0"; echo second; else touch "$BOX/$0"; echo first; exit 1; fi';

t.test('retries rerun only the failures, with their fixtures and dependencies', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', [
    { name: 'up', FIXTURES_SETUP: 'f' },
    'before',
    { name: 'flaky', sh: FLAKY, DEPENDS: 'before', FIXTURES_REQUIRED: 'f' },
    { name: 'sound', FIXTURES_REQUIRED: 'f' },
    { name: 'down', FIXTURES_CLEANUP: 'f' },
    { name: 'broken', sh: 'exit 1' },
  ]);
  const { exitCode, out, stdout } = await box.run(['--retries', '2'], { out: 'out' });
  t.equal(exitCode, 1);
  t.same(box.ran().slice(6), ['up', 'before', 'flaky', 'down', 'broken', 'broken']);
  t.match(readOutcomes(out), { flaky: 'flaky', broken: 'failed', before: 'passed' });
  t.match(stdout, /FAIL broken - .*failed on all 3 attempts/);
  t.same([box.read('out/logs/p.flaky.log'), box.read('out/logs/p.flaky~2.log')], ['first\n', 'second\n']);
  t.match(box.read('out/junit.xml'), /<flakyFailure[^>]*><system-out>first/);
  t.equal(box.read('out/junit.xml').match(/<rerunFailure/g).length, 2);

  t.equal((await box.run(['-E', 'broken', '--retries', '1'])).exitCode, 0);
  t.equal((await box.run(['-E', 'broken', '--retries', '1', '--strict'])).exitCode, 1);
  t.equal((await box.run(['-E', 'broken'])).exitCode, 1, 'off by default');
});

t.test('a flaky set-up is retried with the tests that it held back', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', [
    { name: 'up', sh: FLAKY, FIXTURES_SETUP: 'f' },
    { name: 'user', FIXTURES_REQUIRED: 'f' },
  ]);
  t.equal((await box.run(['--retries', '1'])).exitCode, 0);
  t.same(box.ran(), ['up', 'up', 'user']);
});

t.test('a failure is not mended by being skipped on the retry', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', ['ok', { name: 'a', sh: `${FLAKY}; exit 77`, SKIP_RETURN_CODE: 77 }]);
  t.equal((await box.run(['--retries', '1'])).exitCode, 1);
});
