// A driver whose profile says startsOneProgram: what a crash costs behind it, and what follows if that is untrue.
import t from 'tap';
import { readJson } from '../support/cli.js';
import { behindDriver, buildCases, caseNames } from '../support/googletest.js';
import { Sandbox } from '../support/sandbox.js';

const binary = await buildCases();

function rocblas(t, command) {
  const box = new Sandbox(t);
  box.payload('bin/rocblas', [{ name: 'suite', command }]);
  const run = async (args, env) => Object.assign(await box.run(args, { env }), { ran: box.ran() });
  return { box, run };
}

const script = (text) => ['sh', '-c', text];
const testOf = ({ out }) => readJson(out, 'summary.json').suites[0].tests[0];

const MANY = caseNames(0, 40_000, 1000);
for (const [where, args, own] of [
  ['the whole test', [], MANY],
  ['a shard', ['--shard', '2/3'], MANY.filter((_, position) => position % 3 === 1)],
]) {
  t.test(`more names than fit one argument cost ${where} one listing and one more process`, async (t) => {
    const { box, run } = rocblas(t, behindDriver(binary));
    const env = {
      CASES: '40000',
      PER_SUITE: '1000',
      ACT: '1:heard,1234:crash',
      STARTS: box.path('starts'),
    };
    const result = await run(args, env);
    t.same([result.exitCode, box.read('starts')], [1, 'run\nlist\nrun\n']);
    t.ok(result.ran.join() === own.join(), 'each case ran once');
    t.match(testOf(result).cases, { ran: own.length, failed: 1, missing: 0 });
  });
}

t.test('a crash in the very first case costs no more than a later one', async (t) => {
  const { box, run } = rocblas(t, behindDriver(binary));
  const { exitCode, ran } = await run([], { ACT: '0:crash', STARTS: box.path('starts') });
  t.same([exitCode, ran, box.read('starts')], [1, caseNames(0, 20), 'run\nlist\nrun\n']);
});

t.test('the program is started in the folder and with the variables that the driver gives it', async (t) => {
  const driver = `cd "$BOX/deep"; unset NAMES; export CASES=30 RAN=../ran; ${binary}; exit $?`;
  const { box, run } = rocblas(t, script(driver));
  box.write('deep/file', '');
  const env = { NAMES: 'unwanted', ACT: '0:heard,5:crash' };
  t.match(await run([], env), { exitCode: 1, ran: { ...caseNames(0, 30), length: 30 } });
  const chosen = await run(['--case', 'S2.*', '--case', 'S1.c19'], env);
  t.same([chosen.exitCode, chosen.ran], [0, caseNames(19, 30)]);
});

t.test('a second program is never left out of a green run', async (t) => {
  const { box, run } = rocblas(
    t,
    script(`${binary}; first=$?; CASES=0 NAMES=second ACT='*:fail' ${binary} && exit $first`),
  );
  const several = /starts several GoogleTest programs, although its profile says startsOneProgram/;
  t.match(await run(['--case', '*']), { exitCode: 3, stderr: several, ran: { length: 0 } });

  const ignoring = await run(['--exclude-from', box.write('ignore.txt', 'S0.c1\n')]);
  t.match(ignoring, { exitCode: 2, stderr: several, ran: { length: 0 } });

  box.write('known.yaml', 'version: 1\nfailures: [{ case: S0.c3, reason: crashes }]\n');
  const known = await run(['--known-failures', 'known.yaml'], { ACT: '0:heard,3:crash' });
  t.same([known.exitCode, known.ran.includes('Odd.second')], [1, true]);
});

t.test('nor is one that a known crash of the first kept from starting', async (t) => {
  const { box, run } = rocblas(t, script(`${binary} && CASES=0 NAMES=second ACT='*:fail' ${binary}`));
  box.write('known.yaml', 'version: 1\nfailures: [{ case: S0.c3, reason: crashes }]\n');
  const { exitCode, stdout } = await run(['--known-failures', 'known.yaml'], {
    ACT: '0:heard,3:crash',
  });
  t.equal(exitCode, 4);
  t.match(stdout, /its driver stopped before its other programs/);
});

t.test('a driver that starts no program has no cases to choose from', async (t) => {
  const { run } = rocblas(t, script('echo nothing to do'));
  t.match(await run(['--case', 'S0.c1']), {
    exitCode: 3,
    stderr: /cannot see through the driver of suite: it starts no GoogleTest program/,
  });
});
