// Shards that share the cases of one real GoogleTest or pytest program, and the proof that they ran them all.
import { rmSync } from 'node:fs';
import { execa } from 'execa';
import t from 'tap';
import { readCaseFile } from '../../dist/record/caseFiles.js';
import { readEvents, readJson } from '../support/cli.js';
import { buildCases, caseNames } from '../support/googletest.js';
import { Sandbox } from '../support/sandbox.js';

const binary = await buildCases();
const sorted = (names) => names.toSorted();

/** By position, both heavy cases would fall on the first of two shards. */
const HEAVY = ['S0.c0', 'S0.c2'];
const TIMINGS = {
  version: 1,
  seconds: { p: { suite: 219 } },
  cases: {
    p: {
      suite: {
        startupSeconds: 1,
        count: 21,
        otherSeconds: 1,
        seconds: { [HEAVY[0]]: 100, [HEAVY[1]]: 99, 'Renamed.since': 1 },
      },
    },
  },
};
const TIMED = ['--timings', 'start.json'];

function sliced(t, command = [binary], profile = 'split: slices') {
  const box = new Sandbox(t);
  box.payload('bin/p', [{ name: 'suite', command }]);
  box.write('profiles/p.yaml', `version: 1\n${profile}\n`);
  box.write('start.json', JSON.stringify(TIMINGS));
  const run = async (args, options) => {
    const result = await box.run(['p', '--profiles', 'profiles', ...args], options);
    return Object.assign(result, { ran: box.ran() });
  };
  const shard = (k, args = [], env = {}) => run(['--shard', `${k}/2`, ...args], { out: `all/${k}`, env });
  return { box, run, shard, merge: (...more) => box.run(['merge', 'all', ...more]) };
}

t.test('heavy cases are placed, new ones run once, and a rerun finds the same share', async (t) => {
  const { box, run, shard, merge } = sliced(t);
  t.match(await box.cli(['plan', 'p', '--profiles', 'profiles', '--shards', '4', ...TIMED]), {
    stdout: /21 cases in 3m38s, start-up 1s, placed by name, longest S0.c0[^]*limited by S0.c0 in suite$/,
  });
  const env = { CASES: '30' };
  const [one, two] = [await shard(1, TIMED, env), await shard(2, TIMED, env)];
  t.same(sorted([...one.ran, ...two.ran]), sorted(caseNames(0, 30)));
  t.same(
    [one, two].map(({ ran }) => ran.filter((name) => HEAVY.includes(name)).length),
    [1, 1],
  );
  const merged = await merge(...TIMED);
  t.equal(merged.exitCode, 0);
  const learnt = readJson(merged.out, 'timings.json').cases.p.suite;
  const { seconds } = [one, two]
    .flatMap(({ out }) => [...readCaseFile(`${out}/${readEvents(out, 'test-finished')[0].caseFile}`)])
    .find(({ name }) => name === HEAVY[0]);
  t.same(
    [learnt.count, learnt.seconds[HEAVY[0]], learnt.seconds['Renamed.since']],
    [30, Number(((100 + seconds) / 2).toFixed(4)), undefined],
  );

  rmSync(two.out, { recursive: true });
  const rerun = await run(['--rerun', 'all'], { env, out: 'again' });
  t.same(rerun.ran, two.ran, 'without the timings, and without a record of that shard');
  t.equal((await merge('again')).exitCode, 0);

  rmSync(box.path('all/1', readEvents(one.out, 'cases-placed')[0].own.namesFile));
  t.same((await run(['--rerun', 'all'], { env })).ran, caseNames(0, 30), 'and all of them without any names');
});

t.test('shards that listed different cases are unproven', async (t) => {
  const { shard, merge } = sliced(t);
  await shard(1, TIMED, { NAMES: 'here' });
  await shard(2, TIMED, { NAMES: 'there' });
  t.match(await merge(), { exitCode: 4, stdout: /saw different cases of suite: .* with other names/ });
});

t.test(
  'a shard that cannot list runs everything, and the failure has a command that covers it',
  async (t) => {
    const { shard } = sliced(t);
    const { exitCode, stderr, out } = await shard(2, TIMED, { AT: 'start-crash' });
    t.same([exitCode, /running all of its cases/.test(stderr)], [1, true]);
    t.match(readJson(out, 'summary.json').suites[0].tests[0].reproduce, /--shard 1\/1 /);
  },
);

t.test('plain slices are unproven if no one list gives them', async (t) => {
  const { shard, merge } = sliced(t);
  await shard(1);
  await shard(2, [], { CASES: '22' });
  t.match(await merge(), { exitCode: 4, stdout: /slice 1\/2 held 10 and slice 2\/2 held 11/ });

  const drawn = sliced(t);
  for (const k of [1, 2]) await drawn.shard(k, [], { NAMES: k === 1 ? 'a|b|c|d' : 'b|a|d|c' });
  t.match(await drawn.merge(), { exitCode: 4, stdout: /2 cases ran in more than one slice/ });
});

t.test('cases of one name look like different lists, but repeated rounds do not', async (t) => {
  const { shard, merge } = sliced(t);
  for (const k of [1, 2]) await shard(k, [], { NAMES: 'twin|twin|x|y|z' });
  t.match(await merge(), { exitCode: 4, stdout: /If two cases share a name/ });
  const repeated = sliced(t, [binary, '--gtest_repeat=3']);
  for (const k of [1, 2]) await repeated.shard(k, [], { CASES: '21' });
  t.equal((await repeated.merge()).exitCode, 0);
});

t.test('chosen cases are divided by name, and leave the time of the whole test as it was', async (t) => {
  const { shard, merge } = sliced(t);
  const args = ['--case', 'S1.*'];
  const [one, two] = [await shard(1, args), await shard(2, args)];
  t.same([one.ran.length, sorted([...one.ran, ...two.ran])], [5, caseNames(10, 20)]);
  const merged = await merge(...TIMED);
  t.equal(merged.exitCode, 0);
  t.ok(readJson(merged.out, 'timings.json').seconds.p.suite > 200);
});

t.test("import-timings reads GoogleTest's XML, also that of several slices", async (t) => {
  const box = new Sandbox(t);
  for (const index of ['0', '1']) {
    const env = { GTEST_TOTAL_SHARDS: '2', GTEST_SHARD_INDEX: index, ACT: '3:slow,4:skip' };
    await execa(binary, [`--gtest_output=xml:${box.path(`${index}.xml`)}`], { env });
  }
  const read = (...args) => box.cli(['import-timings', '0.xml', '1.xml', '--component', 'p', ...args]);
  const { seconds, cases } = JSON.parse((await read('--test', 'suite')).stdout);
  t.same([Object.keys(seconds.p), cases.p.suite.count], [['suite'], 20]);
  t.ok(cases.p.suite.seconds['S0.c3'] >= 0.3);
  const { stdout, stderr } = await read();
  t.match(stderr, /name it with --test/);
  t.same(Object.keys(JSON.parse(stdout).seconds.p), sorted(caseNames(0, 20).toSpliced(4, 1)));
});

t.test('a pytest entry is divided where its profile allows it, and a class stays together', async (t) => {
  const command = ['/usr/bin/python3', '-m', 'pytest', '-p', 'no:cacheprovider', 'test_p.py'];
  const { box, shard, merge } = sliced(t, command, 'framework: [{ is: pytest, splitCases: true }]');
  box.write(
    'rocm/bin/p/test_p.py',
    `import os, pytest
def note(name):
    with open(os.environ["RAN"], "a") as ran: ran.write(name + "\\0")
class TestShared:
    @pytest.fixture(scope="class", autouse=True)
    def costly(self): note("set-up")
    @pytest.mark.parametrize("n", range(4))
    def test_one(self, n): note(f"shared{n}")
@pytest.mark.parametrize("n", range(4))
def test_free(n): note(f"free{n}")
`,
  );
  const shares = [(await shard(1)).ran, (await shard(2)).ran];
  t.same(shares, [
    ['set-up', 'shared0', 'shared1', 'shared2', 'shared3'],
    ['free0', 'free1', 'free2', 'free3'],
  ]);
  t.equal((await merge()).exitCode, 0);
});

t.test('three shards of rocprofiler-compute do not wait on its longest entry', async (t) => {
  const box = new Sandbox(t);
  const seconds = { test_profile_misc: 900, test_profile_roofline_bench: 200, test_utils: 100 };
  box.payload(
    'libexec/rocprofiler-compute',
    Object.keys(seconds).map((name) => ({
      name,
      command: ['/usr/bin/python3', '-m', 'pytest', `${name}.py`],
    })),
  );
  box.write('start.json', JSON.stringify({ version: 1, seconds: { 'rocprofiler-compute': seconds } }));
  const plan = await box.json(['plan', 'rocprofiler-compute', '--shards', '3', ...TIMED]);
  t.match(plan.slicedTests, { length: 1, 0: { name: 'test_profile_misc', placed: true } });
  t.equal(Math.max(...plan.shards.map(({ estimatedSeconds }) => estimatedSeconds)), 500);
});
