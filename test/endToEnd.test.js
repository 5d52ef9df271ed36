// Cases, shards, merge and rerun through the real command and ctest. The slow tests do so with GoogleTest itself.
import t from 'tap';
import { readJson, root } from './support/cli.js';
import { Sandbox } from './support/sandbox.js';

const program = [process.execPath, `${root}/test/support/standIns/googletest.js`];
const cases = (...numbers) => numbers.map((number) => `S.c${number}`);

function outcomesIn({ out }) {
  const [test] = readJson(out, 'summary.json').suites[0].tests;
  return Object.fromEntries(test.caseResults.map(({ name, outcome }) => [name, outcome]));
}

t.test('a failed and a crashed case fail the merge, until a rerun passes them', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/blas', [{ name: 'blas-test', command: program }]);
  box.write(
    'profiles/blas.yaml',
    'version: 1\nsplit: slices\nframework: [{ is: googletest, takesFlags: true }]\n',
  );
  const shard = (index, env) =>
    box.run(['blas', '--profiles', 'profiles', '--shard', `${index}/2`], { out: `shards/${index}`, env });

  t.match(await shard(1, { CRASH: 'S.c2' }), { exitCode: 1 });
  t.same(box.ran(), cases(0, 2, 4, 6), 'the cases after the crash run in a new process');
  t.match(await shard(2, { FAIL: 'S.c5' }), { exitCode: 1, stdout: /wrong sum/ });
  t.same(box.ran(), cases(1, 3, 5, 7));

  const merged = await box.run(['merge', 'shards']);
  t.equal(merged.exitCode, 1);
  t.same(outcomesIn(merged), { 'S.c2': 'crashed', 'S.c5': 'failed' });

  t.match(await box.run(['--rerun', 'shards'], { out: 'rerun' }), { exitCode: 0 });
  t.same(
    box.ran().sort(),
    cases(0, 1, 2, 3, 5, 7),
    'the failures, and the passes that shared their processes',
  );

  const mended = await box.run(['merge', 'shards', 'rerun']);
  t.equal(mended.exitCode, 0);
  t.same(outcomesIn(mended), { 'S.c2': 'flaky', 'S.c5': 'flaky' });
});
