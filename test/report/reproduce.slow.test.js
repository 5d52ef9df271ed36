// The commands that the reports print, pasted into a shell, with a real GoogleTest program.
import { parseXml } from '@rgrove/parse-xml';
import { execa } from 'execa';
import t from 'tap';
import { cleanEnv, readEvents, readJson } from '../support/cli.js';
import { buildCases } from '../support/googletest.js';
import { Sandbox } from '../support/sandbox.js';

const binary = await buildCases();

t.test("a case's commands run it alone, after the others, and on its GPU", async (t) => {
  const box = new Sandbox(t);
  box.gpus([90402, 90402]);
  // Both Odd.a* and Odd.ab have the number -1, and fail. Case 7 fails only after case 5, its neighbour on a lane.
  Object.assign(box.env, { CASES: '10', NAMES: 'a*|ab', ACT: '-1:throw,7:after=5' });
  box.payload('bin/rocblas', [{ name: 'suite', command: [binary] }]);
  box.write('ignore.txt', 'S0.c9\n');
  const args = ['--gpus', 'all', '--case', 'S0.*', '--case', 'Odd.*', '--exclude-from', 'ignore.txt'];
  const { out, stdout } = await box.run([...args, '--verbose'], { out: 'out' });
  // A case also runs as the control of a GPU whose last case failed.
  const ran = [...new Set(box.ran())];
  const [test] = readJson(out, 'summary.json').suites[0].tests;
  const [late, star] = ['S0.c7', 'Odd.a*'].map((name) =>
    test.caseResults.find((result) => result.name === name),
  );
  const paste = async (command, env) => {
    const options = {
      cwd: box.dir,
      env: { ...cleanEnv, ...box.env, ...env },
      extendEnv: false,
      reject: false,
    };
    const { exitCode } = await execa('bash', ['-c', `${command} --output-dir again`], options);
    return { exitCode, ran: box.ran() };
  };
  for (const command of [late.reproduce, late.reproduceAfterOthers])
    t.ok(stdout.includes(` ${command}\n`), 'the console has the command');
  t.same(await paste(star.reproduce), { exitCode: 1, ran: ['Odd.a*'] });
  t.same(await paste(late.reproduce), { exitCode: 0, ran: ['S0.c7'] });
  const whole = await paste(late.reproduceAfterOthers);
  t.same([whole.exitCode, whole.ran.includes('S0.c9')], [1, false]);

  t.equal(
    (await paste(star.reproduceOnGpu, { HIP_VISIBLE_DEVICES: '1', CUDA_VISIBLE_DEVICES: '1' })).exitCode,
    1,
  );
  t.same(readEvents(box.path('again'), 'test-started')[0].gpus, star.gpus);

  const testcases = parseXml(box.read('out/junit-cases.xml'))
    .root.children.flatMap(({ children = [] }) => children)
    .filter(({ name }) => name === 'testcase');
  t.same(testcases.map(({ attributes }) => attributes.name).sort(), ran.sort());
});

t.test('a command brings the tests that ran before its test because of DEPENDS', async (t) => {
  const box = new Sandbox(t);
  Object.assign(box.env, { CASES: '2', ACT: '1:throw' });
  box.payload('bin/p', [
    ...['first', 'data', 'excluded', 'unrelated'],
    { name: 'second', DEPENDS: ['first', 'excluded', 'absent'] },
    { name: 'up', FIXTURES_SETUP: 'f', DEPENDS: 'data' },
    { name: 'suite', command: [binary], DEPENDS: 'second', FIXTURES_REQUIRED: 'f' },
    { name: 'later', DEPENDS: 'suite' },
  ]);
  for (const k of [1, 2]) await box.run(['-E', 'excluded', '--shard', `${k}/2`], { out: `shards/${k}` });
  const { out, stdout } = await box.run(['merge', 'shards']);
  const [short] = /node .* --test suite/.exec(stdout);
  const test = readJson(out, 'summary.json').suites[0].tests.find(({ name }) => name === 'suite');
  t.equal(test.caseResults[0].reproduce, test.reproduce, '--case would leave them out');
  box.ran();
  const env = { ...cleanEnv, ...box.env };
  for (const command of [test.reproduce, short]) {
    await execa('bash', ['-c', command], { cwd: box.dir, env, extendEnv: false, reject: false });
    t.same(box.ran().sort(), ['S0.c0', 'S0.c1', 'data', 'first', 'second', 'up']);
  }
});

t.test('after a long chain of DEPENDS, a command runs the whole tier', async (t) => {
  const box = new Sandbox(t);
  const link = (_, n) => ({ name: `t${n}`, DEPENDS: `t${n - 1}`, command: [n < 99 ? 'true' : 'false'] });
  box.payload('bin/p', Array.from({ length: 101 }, link));
  const { tests } = readJson((await box.run()).out, 'summary.json').suites[0];
  const named = (name) => tests.find((test) => test.name === name).reproduce.split(' --test ').length - 1;
  t.same([named('t99'), named('t100')], [100, 0]);
});
