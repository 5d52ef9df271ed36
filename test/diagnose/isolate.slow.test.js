// What needs no compiler. isolate.libraries.slow.test.js swaps real libraries.
import fc from 'fast-check';
import t from 'tap';
import { minimize } from '../../dist/diagnose/isolate/bisect.js';
import { readDynamicElf } from '../../dist/linux/elf.js';
import { parseTrace } from '../../dist/linux/loaderTrace.js';
import { buildTestEnvironment } from '../../dist/ctest/testVariables.js';
import { Sandbox, cmakeFor } from '../support/sandbox.js';

function prefixes(t, good, bad = good) {
  const box = new Sandbox(t);
  for (const [side, tests] of Object.entries({ good, bad })) {
    box.write(`${side}/lib/keep`, '');
    box.write(`${side}/bin/suite/CTestTestfile.cmake`, cmakeFor(tests));
  }
  return box;
}

const BOTH = ['isolate', '--good', 'good', '--bad', 'bad'];
const CHECK = [...BOTH, '--test', 'check'];
const check = (sh, properties) => [{ name: 'check', sh, ...properties }];

t.test('it stops when there is no difference to follow', async (t) => {
  const skipping = '[==========] 1 test from 1 test suite ran.\n[  SKIPPED ] 1 test, listed below';
  for (const [conclusion, words, good, bad] of [
    ['passes-on-both', 'passes on both', check('')],
    ['fails-on-both', 'fails on both', check('exit 1')],
    ['reversed', 'Exchange --good and --bad', check('exit 1'), check('')],
    ['no-verdict', 'bad prefix: skipped', check(''), check('exit 77', { SKIP_RETURN_CODE: 77 })],
    ['no-verdict', 'good prefix: disabled', check('', { DISABLED: 'ON' })],
    ['no-verdict', 'no GoogleTest case ran', check(`echo "${skipping}"`), check('exit 1')],
    ['no-verdict', 'could not start', check(''), [{ name: 'check', command: ['./absent'] }]],
    ['unproven', 'no library of either prefix', check(''), check('exit 1')],
  ]) {
    const { stdout, exitCode } = await prefixes(t, good, bad).cli([...CHECK, '--json']);
    t.equal(exitCode, 4);
    t.match(JSON.parse(stdout), { version: 1, conclusion, message: words, culprits: { length: 0 } });
  }
});

t.test('--repeat catches a flaky test', async (t) => {
  const box = prefixes(t, check(''), check('rm "$BOX/flag" || { touch "$BOX/flag"; exit 1; }'));
  const result = await box.json([...CHECK, '--repeat', '3']);
  t.hasStrict(result, { conclusion: 'flaky', exitCode: 4 });
  t.same(
    result.trials.map(({ results, counted }) => [results.join(), counted]),
    [
      ['passed,passed,passed', true],
      ['failed,passed', false],
    ],
  );
});

t.test('the test is found whatever its tier, and among namesakes', async (t) => {
  const box = prefixes(t, [
    ...check('', { LABELS: 'full' }),
    { name: 'other', LABELS: 'quick' },
    'twin',
    'twin',
  ]);
  t.equal((await box.json(CHECK, { env: { TEST_TYPE: 'quick' } })).conclusion, 'passes-on-both');
  t.match(await box.cli([...BOTH, '--test', 'twin']), { exitCode: 2, stderr: /2 tests named.*--occurrence/ });
  t.equal((await box.json([...BOTH, '--test', 'twin', '--occurrence', '2'])).test.occurrence, 2);
});

t.test('bad input names the flag', async (t) => {
  const box = prefixes(t, check(''), ['checks']);
  for (const [args, exitCode, stderr] of [
    [['isolate', '--bad', 'bad', '--test', 'check'], 2, '--good is missing'],
    [['isolate', '--good', 'good', '--test', 'check'], 2, '--bad is missing'],
    [BOTH, 2, '--test: give the exact name of one test'],
    [[...CHECK, '--test', 'other'], 2, '--test: give the exact name of one test'],
    [[...CHECK, '--repeat', '0'], 2, '--repeat: expected a whole number'],
    [[...CHECK, '--bad', 'good/.'], 2, '--good and --bad are both'],
    [[...CHECK, '--bad', 'absent'], 3, /--bad: the prefix .* is not a folder/],
    [CHECK, 4, /--bad prefix.*no test is named "check". Did you mean "checks"/],
  ]) {
    t.match(await box.cli(args), { exitCode, stderr });
  }
  t.same(box.ran(), []);
});

t.test('names and output are inert', async (t) => {
  const name = '##[error]<b>|\x1b[2J';
  const box = prefixes(t, [name], [{ name, sh: 'printf "##[error]x\\n\\033[2J\\n::error::y\\n"; exit 1' }]);
  for (const format of ['text', 'markdown', 'json']) {
    const { stdout, stderr } = await box.cli([...BOTH, '--test', name, '--format', format]);
    t.match(stdout, 'no library of either prefix');
    t.notMatch(stdout + stderr, /##\[|\x1b|^\s*::/m);
  }
});

t.test('bisection', async (t) => {
  const items = Array.from({ length: 12 }, (_, index) => index);
  await t.resolves(
    fc.assert(
      fc.asyncProperty(fc.subarray(items, { minLength: 1 }), async (culprits) => {
        const found = await minimize(items, async (subset) =>
          culprits.every((item) => subset.includes(item)),
        );
        return found.join() === culprits.join();
      }),
    ),
    'it finds exactly the items that are needed together',
  );
  await t.resolves(
    fc.assert(
      fc.asyncProperty(fc.func(fc.boolean()), async (chance) => {
        const holds = (subset) =>
          subset.length === items.length || (subset.length > 0 && chance(subset.join()));
        const found = await minimize(items, async (subset) => holds(subset));
        return holds(found) && found.every((item) => !holds(found.filter((other) => other !== item)));
      }),
    ),
    'whatever the condition, it holds for the answer and not with one item less',
  );
});

t.test('a trace names what a process mapped before it died', async (t) => {
  const trace = [
    '  7:\tfile=liba.so.1 [0];  needed by ./my test [0]',
    '  7:\t  trying file=/first/liba.so.1',
    '  7:\t  trying file=/a b/liba.so.1',
    '  8:\t  trying file=/child/libz.so.1',
    '  7:\tfile=liba.so.1 [0];  generating link map',
    '  7:\tfile=libgone.so [0];  dynamically loaded by /a b/liba.so.1 [0]',
    '  7:\t  trying file=/a b/libgone.so',
  ];
  t.same(parseTrace(trace.join('\n')), [{ path: '/a b/liba.so.1', by: './my test' }]);
});

t.test('only a whole ELF file is read', async (t) => {
  const box = new Sandbox(t);
  t.ok(readDynamicElf('/bin/sh'));
  for (const file of [box.write('cut', '\x7fELF\x02\x01'), box.script('script', ''), box.path('absent')])
    t.equal(readDynamicElf(file), undefined);
});

t.test('a test’s environment is worked out as ctest does it', async (t) => {
  const environment = ['A=own', 'B=b=1'];
  const environmentModifications = [
    ...['A=path_list_prepend:x', 'A=path_list_append:y', 'B=string_append:2', 'C=unset:'],
    ...['D=set:other', 'D=reset:', 'E=cmake_list_append:e', 'E=cmake_list_prepend:f'],
  ];
  const inherited = { A: 'a', C: 'c', D: 'd' };
  const box = new Sandbox(t);
  box.payload(
    'bin/suite',
    check('env > "$BOX/env"', {
      ENVIRONMENT: environment,
      ENVIRONMENT_MODIFICATION: environmentModifications,
    }),
  );
  await box.run([], { env: inherited });
  const real = Object.fromEntries(
    [...box.read('env').matchAll(/^([A-E])=(.*)/gm)].map((match) => match.slice(1)),
  );
  t.same(buildTestEnvironment({ environment, environmentModifications }, inherited), real);
});
