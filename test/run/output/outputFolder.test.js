import { readdirSync } from 'node:fs';
import { execa } from 'execa';
import t from 'tap';
import { cleanEnv, command, readOutcomes } from '../../support/cli.js';
import { Sandbox } from '../../support/sandbox.js';

t.test("a second run keeps the first beside it, and a user's files where they are", async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', [{ name: 'a', sh: 'echo "try $TRY"; [ "$TRY" = 2 ]' }]);
  for (const file of ['notes.txt', 'logs/p.a.log', 'attempt-1/mine', 'timings.json'])
    box.write(`out/${file}`, 'mine');
  t.equal((await box.run([], { out: 'out', env: { TRY: '1' } })).exitCode, 1);
  t.match(await box.run([], { out: 'out', env: { TRY: '2' } }), {
    exitCode: 0,
    stderr: /cannot write .*timings.json/,
  });

  for (const file of ['notes.txt', 'logs/p.a.log', 'attempt-1/mine', 'timings.json'])
    t.equal(box.read(`out/${file}`), 'mine');
  t.same([box.read('out/attempt-2/logs/p.a~2.log'), box.read('out/logs/p.a~2.log')], ['try 1\n', 'try 2\n']);
  t.same(
    [readOutcomes(box.path('out/attempt-2')), readOutcomes(box.path('out'))],
    [{ a: 'failed' }, { a: 'passed' }],
  );
  t.same(readOutcomes((await box.run(['merge', 'out'])).out), { a: 'flaky' });
});

t.test("a user's file with the name of one of ours is refused, not replaced", async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', ['a']);
  box.write('out/junit.xml', '<testsuite/>');
  t.match(await box.run([], { out: 'out' }), {
    exitCode: 2,
    stderr: /junit.xml was not written by rocm-ctest/,
  });
  t.same([readdirSync(box.path('out')), box.ran()], [['junit.xml'], []]);
});

t.test('without --output-dir each run gets a new folder', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', ['a']);
  await Promise.all([box.cli([]), box.cli([])]);
  const folders = readdirSync(box.path('rocm-ctest-results')).sort();
  t.match(folders, { length: 3, 2: 'latest' });
  t.same(readdirSync(box.path('rocm-ctest-results', folders[0])).sort(), [
    ...['events.jsonl', 'junit.xml', 'logs', 'report.html', 'summary.json', 'timings.json'],
  ]);
});

t.test('a record that cannot be written to its end is never exit 0', async (t) => {
  const box = new Sandbox(t);
  // The padding brings the record close to the limit on file size, which stands in for a full disk.
  box.payload(
    'bin/p',
    Array.from({ length: 9 }, (_, n) => `t${n}`),
  );
  const limited = [
    '-c',
    'ulimit -f 32; exec "$@"',
    'bash',
    ...command,
    '-E',
    'x'.repeat(30_500),
    '-o',
    'out',
  ];
  const result = await execa('bash', limited, {
    cwd: box.dir,
    env: { ...cleanEnv, ...box.env },
    extendEnv: false,
    stdin: 'ignore',
    reject: false,
  });
  t.match(result, { exitCode: 4, stderr: /error: cannot write .*events.jsonl: file too large/ });
  t.notMatch(result.stderr, /\n +at /);
  t.same(readdirSync(box.path('tmp')), []);
});
