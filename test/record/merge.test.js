import { cpSync, mkdirSync, readFileSync } from 'node:fs';
import t from 'tap';
import { readResults } from '../../dist/index.js';
import { readJson, readOutcomes } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';

/** A test fails while its name is in $FAIL. */
function suite(t) {
  const box = new Sandbox(t);
  const sh = 'case " $FAIL " in *" $0 "*) echo "$0 broke"; exit 1;; esac';
  box.payload(
    'bin/p',
    ['a', 'b', 'c', 'd'].map((name) => ({ name, sh, LABELS: ['quick', 'full'] })),
  );
  const shard = (spec, out, args = [], env = {}) => box.run(['--shard', spec, ...args], { out, env });
  return { box, shard, merge: (...args) => box.run(['merge', ...args]) };
}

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
    [lines.join('\n').replace('"version":1', '"version":2'), 2, /version 2, newer than/],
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

t.test('--rerun runs what failed or never ran, can be sharded, and completes the verdict', async (t) => {
  const { box, shard, merge } = suite(t);
  await shard('1/2', 'all/1', ['--test-type', 'quick', '--gpu-arch', 'gfx942'], { FAIL: 'a' });
  box.ran();
  const rerun = (spec, out, env) => shard(spec, out, ['--rerun', 'all'], { ROCM_PATH: '', ...env });
  t.equal((await rerun('1/2', 'all/again-1')).exitCode, 0);
  t.equal((await merge('all')).exitCode, 4);
  t.equal((await rerun('2/2', 'all/again-2', { FAIL: 'b' })).exitCode, 1);
  t.same(box.ran().sort(), ['a', 'b', 'd']);
  t.match(await merge('all/again-1'), { exitCode: 4, stdout: /merge them together with/ });

  await rerun('1/1', 'all/last');
  t.same(box.ran(), ['b']);
  const final = await merge('all');
  t.equal(final.exitCode, 0);
  t.same(readOutcomes(final.out), { a: 'flaky', b: 'flaky', c: 'passed', d: 'passed' });
  t.match(await rerun('1/1', 'unused'), { exitCode: 0, stdout: /Nothing to rerun/ });
});

t.test('--rerun brings fixtures and dependencies along', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', [
    { name: 'up', sh: '[ -z "$FAIL" ]', FIXTURES_SETUP: 'f' },
    ...['before', 'unrelated'],
    ...['x', 'y'].map((name) => ({
      name,
      FIXTURES_REQUIRED: 'f',
      ...(name === 'x' && { DEPENDS: 'before' }),
    })),
  ]);
  for (const k of [1, 2]) await box.run(['--shard', `${k}/2`], { out: `all/${k}`, env: { FAIL: '1' } });
  box.ran();
  await box.run(['--rerun', 'all'], { out: 'again' });
  t.same(box.ran().sort(), ['before', 'up', 'x', 'y']);
  t.equal((await box.run(['merge', 'all', 'again'])).exitCode, 0);
});
