// What the real command records about a run, and what a rerun makes of it.
import t from 'tap';
import { readOutcomes } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';
import { suite } from '../support/suite.js';

t.test(
  "a rerun repeats the first run's variables, and mends nothing under others or in another build",
  async (t) => {
    const box = new Sandbox(t);
    box.payload('bin/p', [{ name: 'a', sh: 'test "$BUILD_VARIANT" != asan || test -n "$MENDED"' }]);
    box.write('rocm/share/therock/therock_manifest.json', '{"run": 1}');
    t.match(await box.run([], { out: 'first', env: { BUILD_VARIANT: 'asan' } }), {
      exitCode: 1,
      stdout: /env BUILD_VARIANT=asan node /,
    });
    const rerun = (out, env) => box.run(['--rerun', 'first'], { out, env });
    t.equal((await rerun('same')).exitCode, 1);
    t.match(await rerun('variant', { BUILD_VARIANT: 'release' }), {
      exitCode: 0,
      stdout: /will mend nothing/,
    });
    box.write('rocm/share/therock/therock_manifest.json', '{"run": 2}');
    t.match(await rerun('build', { MENDED: '1' }), { exitCode: 0, stdout: /will mend nothing .* manifest/ });
    t.equal((await box.run(['merge', 'first', 'variant', 'build'])).exitCode, 1);
  },
);

t.test('a run that was stopped after its last test passed is completed by a rerun', async (t) => {
  const { box, shard, merge } = suite(t);
  const stopAtEnd = (folder) => {
    const stop =
      '{"type":"run-stopped","at":1,"reason":"signal","message":"stopped by SIGTERM","exitCode":143}\n';
    box.write(
      `${folder}/events.jsonl`,
      box.read(`${folder}/events.jsonl`).replace('{"type":"run-finished"', `${stop}$&`),
    );
  };
  await shard('1/1', 'all/first');
  stopAtEnd('all/first');
  box.ran();
  await shard('1/1', 'all/second', ['--rerun', 'all']);
  t.equal(box.ran().length, 1);
  stopAtEnd('all/second');
  t.equal((await merge('all')).exitCode, 4, 'not by one that was stopped too');
  t.equal((await shard('1/1', 'all/third', ['--rerun', 'all'])).exitCode, 0);
  t.equal((await merge('all')).exitCode, 0);
});

t.test('known failures are read before anything runs, and the record keeps them', async (t) => {
  const { box, shard, merge } = suite(t);
  box.write('known.yaml', 'version: 1\nfailures:\n  - test: a\n');
  t.match(await shard('1/1', 'first', ['--known-failures', 'known.yaml']), {
    exitCode: 2,
    stderr: /known.yaml:3: .*reason/,
  });
  box.write('known.yaml', 'version: 1\nfailures:\n  - test: a\n    reason: bug 7\n');
  await shard('1/1', 'first', ['--known-failures', 'known.yaml', '--retries', '1'], { FAIL: 'a b' });
  t.same(box.ran().sort(), ['a', 'b', 'b', 'c', 'd']);
  box.write('known.yaml', 'gone');
  await shard('1/1', 'again', ['--rerun', 'first']);
  t.same(box.ran(), ['b']);
  const { exitCode, out } = await merge('first', 'again');
  t.same([exitCode, readOutcomes(out)], [0, { a: 'expected-failure', b: 'flaky', c: 'passed', d: 'passed' }]);
});
