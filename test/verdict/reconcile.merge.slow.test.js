import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import t from 'tap';
import { readResults } from '../../dist/index.js';
import { readJson, readOutcomes } from '../support/cli.js';
import { suite } from '../support/suite.js';

t.test('it passes only with every shard, from any host and prefix, and counts a copy once', async (t) => {
  const { box, shard, merge } = suite(t);
  await shard('1/2', 'all/1');
  const partial = await merge('all');
  t.match(partial, { exitCode: 4, stdout: /shard 2\/2 is missing\n.*2 tests with no result: b, d/ });
  t.match(readFileSync(`${partial.out}/junit.xml`, 'utf8'), /tests="4" failures="0" errors="2" skipped="0"/);

  cpSync(box.prefix, box.path('moved'), { recursive: true });
  await shard('2/2', 'all/2', ['--rocm-path', 'moved']);
  cpSync(box.path('all/1'), box.path('all/copy'), { recursive: true });
  const whole = await merge('all', 'all/2');
  t.match(whole, { exitCode: 0, stdout: /4 tests: 4 passed/ });
  const summary = readJson(whole.out, 'summary.json');
  t.match(summary.suites[0].shards, [
    { state: 'finished', attempts: 1 },
    { state: 'finished', attempts: 1 },
  ]);
  t.same(JSON.parse(JSON.stringify(readResults([box.path('all')]))), summary, 'the API says the same');
});

t.test('it names the likely cause when plans differ', async (t) => {
  const { box, shard, merge } = suite(t);
  box.write('timings.json', JSON.stringify({ version: 1, seconds: { p: { a: 1, b: 1, c: 1, d: 9 } } }));
  await shard('1/2', 'first');
  const causes = {
    'the timings': ['--timings', 'timings.json'],
    'the selection \\(other filters': ['-E', 'a'],
    'the selection \\(tier quick': ['--test-type', 'quick'],
    'the architecture \\(gfx942': ['--gpu-arch', 'gfx942'],
  };
  for (const [position, [cause, args]] of Object.entries(causes).entries()) {
    await shard('2/2', `second-${position}`, args);
    t.match(await merge('first', `second-${position}`), {
      exitCode: 4,
      stdout: new RegExp(`plans differ: shard 2/2 .* cause is ${cause}`),
    });
  }
});

t.test('a later attempt supersedes an earlier one, and the report says how', async (t) => {
  const { shard, merge } = suite(t);
  await shard('1/1', 'z-first', [], { FAIL: 'a b' });
  await shard('1/1', 'a-second', [], { FAIL: 'b' });
  const both = await merge('a-second', 'z-first');
  t.match(both, { exitCode: 1, stdout: /FAIL b - .*failed on both attempts[^]*b broke[^]*FLAKY a/ });
  await shard('1/1', 'third');
  t.equal((await merge('a-second', 'z-first', 'third')).exitCode, 0);
  t.equal((await merge('a-second', 'z-first', 'third', '--strict')).exitCode, 1);
});

t.test('tiers and architectures are each proved on their own, and a failure wins', async (t) => {
  const { shard, merge } = suite(t);
  await shard('1/1', 'all/quick', ['--test-type', 'quick']);
  await shard('1/1', 'all/gfx942', ['--gpu-arch', 'gfx942']);
  const two = await merge('all');
  t.match(two, { exitCode: 0, stdout: /8 tests: 8 passed/ });
  t.equal(new Set(readFileSync(`${two.out}/junit.xml`, 'utf8').match(/classname="[^"]*"/g)).size, 2);
  await shard('1/2', 'all/gfx90a', ['--gpu-arch', 'gfx90a']);
  t.match(await merge('all'), { exitCode: 4, stdout: /p \(full, gfx90a\): shard 2\/2 is missing/ });
  await shard('1/1', 'all/gfx950', ['--gpu-arch', 'gfx950'], { FAIL: 'a' });
  t.equal((await merge('all')).exitCode, 1);
});

t.test('a shard that failed to set up is named with its cause, until it is run again', async (t) => {
  const { shard, merge } = suite(t);
  await shard('1/2', 'all/1');
  await shard('2/2', 'all/2', ['--require-gpu']);
  t.match(await merge('all'), { exitCode: 4, stdout: /shard 2\/2 stopped: --require-gpu: no GPU/ });
  await shard('2/2', 'all/2');
  t.equal((await merge('all')).exitCode, 0);
});

t.test('empty, foreign, damaged and newer files get a clear message', async (t) => {
  const { box, shard, merge } = suite(t);
  await shard('1/1', 'good');
  const lines = box.read('good/events.jsonl').split('\n');
  const cases = [
    ['', 4, /events.jsonl is empty/],
    ['{"event":"other tool"}\n', 2, /events.jsonl is not a rocm-ctest record/],
    [lines.with(3, 'garbage').join('\n'), 2, /events.jsonl:4: the record is damaged/],
    [lines.join('\n').replace('"status":"passed"', '"status":7'), 2, /damaged: status/],
    [lines.with(3, 'x'.repeat(17 * 2 ** 20)).join('\n'), 2, /over the limit of 16 MiB/],
    [lines.join('\n').replace('"version":3', '"version":4'), 2, /version 4, newer than/],
    [lines.filter((line) => !line.includes('plan-part')).join('\n'), 2, /damaged: .*plan/],
    [lines.filter((line) => !/"test-.*"name":"c"/.test(line)).join('\n'), 4, /1 test with no result: c/],
  ];
  for (const [text, exitCode, stderr] of cases) {
    box.write('bad/events.jsonl', text);
    t.match(await merge('bad'), { exitCode, stderr }, String(stderr));
  }
  mkdirSync(box.path('none'));
  t.match(await merge('none'), { exitCode: 4, stderr: /there is no record/ });
  t.match(await merge('nowhere'), { exitCode: 2, stderr: /nowhere does not exist/ });
});

t.test('a skip in a later attempt does not erase a failure', async (t) => {
  const { shard, merge } = suite(t);
  await shard('1/1', 'out', [], { FAIL: 'a' });
  await shard('1/1', 'out', [], { SKIP: 'a' });
  t.match(readOutcomes((await merge('out')).out), { a: 'failed', b: 'passed' });
});

t.test('a shard in which everything was skipped is named', async (t) => {
  const { shard, merge } = suite(t);
  for (const k of [1, 2]) await shard(`${k}/2`, `all/${k}`, ['-R', '[ab]'], { SKIP: 'b' });
  t.match(await merge('all'), { exitCode: 0, stdout: /shard 2\/2 proved nothing/ });
});

t.test('runs on different builds are neither attempts nor shards of one another', async (t) => {
  const { box, shard, merge } = suite(t);
  box.write('rocm/.info/version', '7.1.0');
  await shard('1/1', 'whole/new', [], { FAIL: 'a' });
  await shard('1/2', 'halves/1');
  box.write('rocm/.info/version', '6.4.0');
  await shard('1/1', 'whole/old');
  await shard('2/2', 'halves/2');
  t.equal((await merge('whole')).exitCode, 1);
  t.match(await merge('halves'), {
    exitCode: 4,
    stdout: /shard 2\/2 ran another plan. The likely cause is the build \(ROCm 6.4.0, not ROCm 7.1.0\)/,
  });
});

t.test('a shard that ran another plan is superseded by running it again in its folder', async (t) => {
  const { shard, merge } = suite(t);
  await shard('1/2', 'all/1');
  await shard('2/2', 'all/2', ['-E', 'a']);
  await shard('2/2', 'all/2');
  t.match(await merge('all'), { exitCode: 0, stdout: /4 tests: 4 passed/ });
});

t.test('links to folders are followed at any depth, and may loop', async (t) => {
  const { box, shard, merge } = suite(t);
  await shard('1/2', 'all/1');
  await shard('2/2', 'elsewhere');
  mkdirSync(box.path('all/a/b/c'), { recursive: true });
  symlinkSync(box.path('elsewhere'), box.path('all/a/b/c/link'));
  symlinkSync(box.path('all'), box.path('elsewhere/loop'));
  t.equal((await merge('all')).exitCode, 0);
});
