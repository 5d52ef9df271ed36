import { cpSync, readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { readEvents } from '../support/cli.js';
import { Sandbox, cmakeFor } from '../support/sandbox.js';

const failing = (name) => ({ name, sh: 'exit 1' });
const skipping = (name) => ({ name, sh: 'exit 77', SKIP_RETURN_CODE: 77 });
const flaky = (name) => ({ name, sh: 'rm "$BOX/flag" || { touch "$BOX/flag"; exit 1; }' });
const COMPARE = ['compare', 'before', 'after'];

/** Each test is on record with its COST as its seconds, so that nothing depends on this machine's speed. */
async function record(box, out, tests, args = [], options = {}) {
  box.payload('bin/suite', tests);
  const result = await box.run(args, { out, ...options });
  const secondsOf = ({ name }) => tests.find((test) => test.name === name)?.COST ?? 10;
  const events = readEvents(result.out).map((event) =>
    'seconds' in event ? { ...event, seconds: secondsOf(event) } : event,
  );
  box.write(`${out}/events.jsonl`, events.map((event) => `${JSON.stringify(event)}\n`).join(''));
  return result;
}

/** The names in each list that has any. */
function listsOf(result) {
  const lists = Object.entries(result).filter(([, value]) => value[0]?.name !== undefined);
  return Object.fromEntries(lists.map(([key, tests]) => [key, tests.map(({ name }) => name)]));
}

/** Leaves the record as a runner would that was killed before the first event of this type. */
function cutRecord(box, folder, type) {
  const text = box.read(`${folder}/events.jsonl`);
  box.write(`${folder}/events.jsonl`, text.slice(0, text.lastIndexOf('\n', text.indexOf(`"${type}"`)) + 1));
}

t.test('every kind of change', async (t) => {
  const box = new Sandbox(t);
  const cases = '[==========] 2 tests from 1 test suite ran.\n[  SKIPPED ] 2 tests, listed below';
  await record(box, 'before', [
    ...['same', 'breaks', 'hides', 'empties', 'gone', 'slows', 'drifts', { name: 'blinks', COST: 0.01 }],
    ...['mended', 'broken', 'dodges', 'wobbles'].map(failing),
    skipping('wakes'),
  ]);
  const after = [
    ...['same', 'mended', 'new', 'wakes', flaky('wobbles')],
    ...['breaks', 'broken', 'stillborn'].map(failing),
    ...['hides', 'dodges'].map(skipping),
    { name: 'empties', sh: `echo "${cases}"` },
    { name: 'slows', COST: 20 },
    { name: 'drifts', COST: 19 },
    { name: 'blinks', COST: 0.5 },
  ];
  await record(box, 'after', after, ['--retries', '1']);
  const result = await box.json(COMPARE);
  t.hasStrict(result, { version: 1, verdict: 'failed', exitCode: 1, unchanged: 3 });
  t.same(listsOf(result), {
    newlyFailing: ['breaks', 'stillborn'],
    fixed: ['mended'],
    stillFailing: ['broken'],
    newlyDoubtful: ['wobbles'],
    newlySkipped: ['dodges', 'empties', 'hides'],
    noLongerSkipped: ['wakes'],
    added: ['new', 'stillborn'],
    removed: ['gone'],
    slower: ['slows'],
  });
  const keener = await box.json([...COMPARE, '--slower-factor', '1.5', '--slower-by', '0.1']);
  t.same(listsOf(keener).slower, ['blinks', 'drifts', 'slows']);
  t.same(listsOf(await box.json([...COMPARE, '--strict'])).stillFailing, ['broken', 'wobbles']);
  t.match(await box.cli(COMPARE), {
    exitCode: 1,
    stdout: /Newly failing \(2\):\n.*\n {2}breaks +passed +failed/,
  });
  t.match((await box.cli([...COMPARE, '--format', 'markdown'])).stdout, '| gone | passed | not planned |');
  t.equal((await box.cli(['compare', 'after', 'after'])).exitCode, 0, 'an old failure is no new one');
});

t.test('shards', async (t) => {
  const box = new Sandbox(t);
  const tests = ['a', 'b', 'c', 'd'].map(failing);
  for (const side of ['before', 'after'])
    for (const shard of [1, 2]) await record(box, `${side}/${shard}`, tests, ['--shard', `${shard}/2`]);
  await record(box, 'whole', ['a', 'b', 'c', 'd']);
  const compare = (before, after) => box.json(['compare', before, after]);

  t.match(await compare('before', 'whole'), { exitCode: 0, fixed: { length: 4 } }, 'the sharding may differ');
  const lacking = await compare('before', 'after/1');
  t.match(lacking, { exitCode: 4, problems: ['after: shard 2/2 is missing'] });
  t.same(
    Object.keys(listsOf(lacking)),
    ['stillFailing', 'uncompared'],
    'no result is neither a fix nor a removal',
  );
  t.equal(
    (await compare('before/1', 'after')).exitCode,
    4,
    'a failure is not new for lack of an earlier result',
  );
  t.equal((await compare('whole', 'after/1')).exitCode, 1, 'a new failure wins');
  t.equal((await compare('before/1', 'after/2')).exitCode, 4);

  const like = await compare('before/2', 'after/2');
  t.match(like, { exitCode: 0, shard: { index: 2, total: 2 }, stillFailing: { length: 2 } });
  t.same(like.uncompared, []);
  await record(box, 'shifted', ['0', ...tests], ['--shard', '2/2']);
  const shifted = await compare('before/2', 'shifted');
  t.match(
    shifted,
    { exitCode: 4, problems: [/on one side only/], removed: { length: 0 } },
    'tests that changed shard',
  );
  cutRecord(box, 'after/2', 'run-finished');
  t.match(await compare('before/2', 'after/2'), { exitCode: 4, problems: [/after: shard 2\/2 was killed/] });
});

t.test('what has no result is not removed', async (t) => {
  const box = new Sandbox(t);
  await record(box, 'before/suite', ['a', failing('b')]);
  for (const type of ['test-finished', 'plan-part']) {
    cpSync(box.path('before/suite'), box.path(type), { recursive: true });
    cutRecord(box, type, type);
    const result = await box.json(['compare', 'before', type]);
    t.same([result.exitCode, listsOf(result)], [4, { uncompared: ['a', 'b'] }], `killed before ${type}`);
  }
  cpSync(box.path('before'), box.path('after'), { recursive: true });
  box.payload('bin/other', ['c']);
  await box.run(['other'], { out: 'before/other' });
  const result = await box.json(COMPARE);
  t.match(result, { exitCode: 4, problems: ['after: no record of other'] });
  t.same(listsOf(result), { stillFailing: ['b'], uncompared: ['c'] });
});

t.test('a rerun counts', async (t) => {
  const box = new Sandbox(t);
  await record(box, 'before', ['a', 'b']);
  await record(box, 'after/first', ['a', flaky('b')]);
  await box.run(['--rerun', 'after/first'], { out: 'after/second' });
  const result = await box.json(COMPARE);
  t.same([result.exitCode, listsOf(result)], [0, { newlyDoubtful: ['b'] }]);
  const alone = await box.json(['compare', 'before', 'after/second']);
  t.same([alone.exitCode, listsOf(alone)], [4, { uncompared: ['a'] }]);
});

t.test('architectures in one folder are kept apart', async (t) => {
  const box = new Sandbox(t);
  const on = (side, arch, test) => record(box, `${side}/${arch}`, [test], ['--gpu-arch', arch]);
  await on('before', 'gfx90a', failing('a'));
  await on('before', 'gfx942', 'a');
  await on('after', 'gfx90a', 'a');
  t.match(await box.json(COMPARE), {
    exitCode: 4,
    removed: { length: 0 },
    uncompared: [{ variant: 'full, gfx942' }],
  });
  await on('after', 'gfx942', failing('a'));
  t.match(await box.json(COMPARE), {
    fixed: [{ variant: 'full, gfx90a' }],
    newlyFailing: [{ variant: 'full, gfx942' }],
  });
});

t.test('two build trees need not share a name', async (t) => {
  const box = new Sandbox(t);
  for (const [side, test] of Object.entries({ before: failing('a'), after: 'a' })) {
    box.write(`build-${side}/CTestTestfile.cmake`, cmakeFor([test]));
    await box.run(['--ctest-dir', `build-${side}`], { out: side });
  }
  t.same(listsOf(await box.json(COMPARE)), { fixed: ['a'] });
});

t.test('what differed between the machines, and no secret', async (t) => {
  const secret = 'hunter2-do-not-tell';
  const [old, box] = [new Sandbox(t), new Sandbox(t)];
  old.write('rocm/.info/version', '7.0.2\n');
  old.gpus([90010]);
  box.write('rocm/.info/version', '7.1.0\n');
  box.gpus([90402, 90402]);
  const env = { API_TOKEN: secret, LD_LIBRARY_PATH: `/${secret}`, PATH: `${process.env.PATH}:/${secret}` };
  const { out } = await record(old, 'before', ['a'], [], { env });
  await record(box, 'after', [failing('a')], [], { env: { ...env, MAKEFLAGS: secret } });
  const args = ['compare', out, 'after'];
  t.same((await box.json(args)).differences, [
    { what: 'ROCm version', before: ['7.0.2'], after: ['7.1.0'] },
    { what: 'GPU', before: ['1 x gfx90a'], after: ['2 x gfx942'] },
    { what: 'architecture', before: ['gfx90a'], after: ['gfx942'] },
    { what: 'prefix', before: [old.prefix], after: [box.prefix] },
    { what: '$MAKEFLAGS', before: [], after: ['(dropped)'] },
  ]);
  box.write('rocm/lib64/keep', '');
  await box.run([], { out: 'wider' });
  t.match(
    (await box.cli(['compare', out, 'wider'])).stdout,
    /\$LD_LIBRARY_PATH +\{prefix}\/lib:… +\{prefix}\/lib:\{prefix}\/lib64:…/,
  );

  const files = readdirSync(box.path('after'), { recursive: true })
    .map((file) => join(box.path('after'), file))
    .filter((file) => statSync(file).isFile());
  t.ok(files.length >= 5);
  t.same(
    files.filter((file) => readFileSync(file).includes(secret)),
    [],
  );
});

t.test('names are inert in every format', async (t) => {
  const box = new Sandbox(t);
  const name = '::error::##[error]<b>|\x1b[2J\n\u202e';
  await record(box, 'before', [name]);
  await record(box, 'after', [failing(name)]);
  for (const format of ['text', 'markdown', 'json']) {
    const { stdout, exitCode } = await box.cli([...COMPARE, '--format', format]);
    t.equal(exitCode, 1);
    t.notMatch(stdout, /##\[|\x1b|\u202e|^\s*::/m);
    if (format === 'markdown') t.notMatch(stdout, /<b>|>\|/);
    if (format === 'json') t.equal(JSON.parse(stdout).newlyFailing[0].name, name);
  }
});

t.test('bad input', async (t) => {
  const box = new Sandbox(t);
  await record(box, 'before', ['a']);
  box.write('newer/events.jsonl', box.read('before/events.jsonl').replace('"version":3', '"version":99'));
  for (const [args, exitCode, stderr] of [
    [[], 2, 'usage: rocm-ctest compare <before> <after>'],
    [[' '], 2, 'AFTER is blank'],
    [['absent'], 2, 'absent does not exist'],
    [['newer'], 2, 'version 99'],
    [['tmp'], 4, 'there is no record (events.jsonl) below tmp'],
    [['before', '--format', 'html'], 2, '--format: expected one of'],
    [['before', '--format', 'text', '--json'], 2, '--json contradicts --format text'],
    [['before', '--slower-factor', '0.5'], 2, '--slower-factor: expected a number'],
  ]) {
    t.match(await box.cli(['compare', 'before', ...args]), { exitCode, stderr });
  }
});

t.test('an unmet precondition keeps its lines, from the first', async (t) => {
  const box = new Sandbox(t);
  const candidates = (amount) => Array.from({ length: amount }, (_, at) => `--python=./absent${at}`);
  await record(box, 'before', ['one']);
  await record(box, 'after', ['one'], candidates(1));
  for (const format of ['text', 'markdown']) {
    const { exitCode, stdout } = await box.cli([...COMPARE, '--format', format]);
    t.equal(exitCode, 4);
    t.match(stdout, /after: .*or newer:\n.*absent0 does not exist\n.*Pass --python/, format);
    t.notMatch(stdout, '\\n');
  }
  await record(box, 'long', ['one'], candidates(40));
  t.match(
    (await box.cli(['compare', 'before', 'long'])).stdout,
    /after: .*or newer:\n[^]*and \d+ more lines/,
  );
});
