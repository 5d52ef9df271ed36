// Random payloads must get plain ctest's verdicts, however they are sharded, spread over GPUs, retried and rerun.
// FIRST_SEED and SEEDS choose other payloads.
import { readFileSync } from 'node:fs';
import t from 'tap';
import { cleanEnv, readJson } from '../support/cli.js';
import { plainVerdicts } from '../support/plainCtest.js';
import { LOAD_CODE, randomPayload, randomSource } from '../support/randomPayload.js';
import { Sandbox } from '../support/sandbox.js';

const FIRST_SEED = Number(process.env.FIRST_SEED ?? 1);
const SEEDS = Number(process.env.SEEDS ?? 20);
const COMPONENTS = ['a', 'b', 'c', 'd', 'e', 'f'];

/** The same selection as our arguments and as ctest's. */
function randomFilters(random, box) {
  const some = (most) => Array.from({ length: 1 + random.below(most) }, () => `t${random.below(12)}`);
  const regex = (names) => `^(${names.join('|')})$`;
  const same = (...words) => ({ ours: words, plain: words });
  const ignored = some(3);
  const kinds = [
    same(),
    same(),
    same('-E', regex(some(3))),
    same('-R', regex([...some(8), 't0', 't1', 't2'])),
    same('-L', 'most'),
    same('--label-exclude', 'most'),
    { ours: ['--exclude-from', box.write('ignore', ignored.join('\n'))], plain: ['-E', regex(ignored)] },
  ];
  return random.pick(kinds);
}

async function expectedVerdicts(box, filters) {
  const verdicts = {};
  for (const component of COMPONENTS) {
    box.write(`plain/${component}/CTestTestfile.cmake`, `subdirs("${box.prefix}/bin/${component}")\n`);
    const env = { ...cleanEnv, STATE: box.path('state/plain') };
    const own = await plainVerdicts(box.path(`plain/${component}`), filters, env);
    for (const [name, verdict] of Object.entries(own)) verdicts[`${component}/${name}`] = verdict;
  }
  return verdicts;
}

function verdictsIn({ out }) {
  const tests = readJson(out, 'summary.json').suites.flatMap((suite) => suite.tests);
  return Object.fromEntries(tests.map(({ component, name, outcome }) => [`${component}/${name}`, outcome]));
}

/** How often each test ran, over all the machines. */
function timesRun(box, machines, key) {
  const markers = machines.map((machine) => `state/${machine}/${key.replace('/', '/done.')}`);
  return markers.reduce((sum, path) => sum + (box.has(path) ? readFileSync(box.path(path)).length : 0), 0);
}

for (let seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
  t.test(`seed ${seed} agrees with plain ctest`, async (t) => {
    const random = randomSource(seed);
    const box = new Sandbox(t);
    box.gpus([90402, 90402, 90402]);
    const ordinary = [];
    for (const component of COMPONENTS) {
      const tests = randomPayload(random, component);
      box.payload(`bin/${component}`, tests, LOAD_CODE);
      for (const test of tests)
        if (!test.FIXTURES_SETUP && !test.FIXTURES_CLEANUP) ordinary.push(`${component}/${test.name}`);
    }
    const filters = randomFilters(random, box);
    const expected = await expectedVerdicts(box, filters.plain);
    t.ok(Object.values(expected).includes('passed'), 'ctest ran them');
    const exitCode = Object.values(expected).some((verdict) => ['failed', 'not-run'].includes(verdict))
      ? 1
      : 0;

    /** Each shard is a machine of its own, which sees nothing of what the others left. */
    const runShards = async (stage, args, retries) => {
      const total = 1 + random.below(3);
      const gpus = random.pick(['1', '2', '3']);
      const how = ['--gpus', gpus, '--parallel', random.pick(['1', '1', '3'])];
      const machines = Array.from({ length: total }, (_, index) => `${stage}-${index + 1}`);
      for (const [index, machine] of machines.entries()) {
        const words = [...args, ...how, '--retries', String(retries), '--shard', `${index + 1}/${total}`];
        const result = await box.run(words, {
          out: `${stage}/${machine}`,
          env: { STATE: box.path('state', machine) },
        });
        t.ok([0, 1, 4].includes(result.exitCode), words.join(' '), { stderr: result.stderr });
      }
      return { machines, gpus };
    };
    const agrees = async (...folders) => {
      const merged = await box.run(['merge', ...folders]);
      t.strictSame(verdictsIn(merged), expected, `the verdicts of ${folders.join(' and ')}`);
      t.equal(merged.exitCode, exitCode, 'the exit code', { stdout: merged.stdout });
    };

    const retries = random.below(3);
    const { machines, gpus } = await runShards('first', filters.ours, retries);
    await agrees('first');
    // With several GPUs, a row of failures is also tried on another one.
    if (retries === 0 && gpus === '1') {
      const miscounted = ordinary.filter(
        (key) => timesRun(box, machines, key) !== timesRun(box, ['plain'], key),
      );
      t.same(miscounted, [], 'only fixtures repeat');
    }
    if (exitCode === 0) return;
    await runShards('again', ['--rerun', 'first'], random.below(2));
    await agrees('first', 'again');
  });
}
