// What a retry, a rerun, a sweep or a known failure must not hide, with real programs.
import { rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import t from 'tap';
import { readOutcomes } from '../support/cli.js';
import { buildCases } from '../support/googletest.js';
import { Sandbox } from '../support/sandbox.js';

const binary = await buildCases();
const RETRY = ['--retries', '1'];

function install(t, tests, ...known) {
  const box = new Sandbox(t);
  box.payload('bin/rocsolver', tests);
  const failures = known.map((name) => ({ case: name, reason: 'bug' }));
  const excuse = ['--known-failures', box.write('known.yaml', JSON.stringify({ version: 1, failures }))];
  return {
    box,
    run: (args, env) =>
      box.run([...args, ...(known.length > 0 ? excuse : [])], { env: { CASES: '6', ...env } }),
  };
}

const direct = [{ name: 't', command: [binary] }];

t.test('a driver that stops at a failure still owes its later programs', async (t) => {
  const driver = [{ name: 't', sh: `${binary} && CASES=0 NAMES='x|y' ${binary}` }];
  t.match(await install(t, driver, 'S0.c1').run([], { ACT: '1:fail' }), {
    exitCode: 4,
    stdout: /stopped before its other programs/,
  });
  const flaky = install(t, driver);
  t.equal((await flaky.run(RETRY, { ACT: '1:flaky' })).exitCode, 0);
  t.match(flaky.box.ran().slice(-2), ['Odd.x', 'Odd.y'], 'a flaky one runs whole in the end');

  const { box, run } = install(t, [{ name: 't', sh: `${binary} && true` }], 'S0.c1');
  t.equal((await run([], { ACT: '1:fail' })).exitCode, 0);
  t.equal(
    box.ran().filter((name) => name.startsWith('S0.')).length,
    7,
    'with one program, one case runs again',
  );
});

t.test('an excuse covers its case alone', async (t) => {
  const exitCode = async (env) => (await install(t, direct, 'S0.c1').run([], env)).exitCode;
  t.equal(
    await exitCode({ ACT: '1:fail,3:fail', AT: 'fail-fast' }),
    1,
    'not the cases that main has cut off',
  );
  t.equal(await exitCode({ ACT: '1:fail', AT: 'global-leak' }), 1, 'nor a tear-down in words of its own');
  t.equal(await exitCode({ ACT: '1:crash', AT: 'global-leak' }), 1, 'nor one that the crash prevented');
  t.equal(await exitCode({ ACT: '1:crash' }), 0);
  const { box, run } = install(t, direct, 'S0.c1');
  t.equal((await run([], { ACT: '0:race,1:crash' })).exitCode, 1, "nor an earlier case's sanitizer report");
  t.equal(box.ran().filter((name) => name === 'S0.c0').length, 1);
});

t.test(
  'a check after the last case that exits with 1 is not lost beside a known or flaky case',
  async (t) => {
    const AT = 'end-leak';
    t.equal((await install(t, direct, 'S0.c1').run([], { ACT: '1:fail', AT })).exitCode, 1);
    t.equal((await install(t, direct).run(RETRY, { ACT: '1:flaky', AT })).exitCode, 1);

    const { box, run } = install(t, [{ name: 't', command: [binary, '--gtest_filter=-S0.c0'] }]);
    t.equal((await run(RETRY, { ACT: '1:flaky', AT })).exitCode, 0);
    t.equal(box.ran().length, 6, 'the usual closing words cost no second run');
  },
);

t.test('without the word of a profile, a check that prints nothing is not lost either', async (t) => {
  const sh = (check) => `${binary} "$@"; code=$?; ${check}; exit $code`;
  const silent = 'tr "\\0" "\\n" < "$RAN" > seen; : > "$RAN"; grep -q c4 seen && exit 1';
  for (const { title, check, takesFlags, known, exitCode } of [
    { title: 'beside a flaky case', check: silent, takesFlags: true, exitCode: 1 },
    { title: 'beside a known failure', check: silent, takesFlags: true, known: true, exitCode: 1 },
    { title: 'behind a driver that takes no flags', check: silent, known: true, exitCode: 1 },
    { title: 'where a known failure alone is green', check: ':', known: true, exitCode: 0 },
  ]) {
    const tests = [{ name: 't', command: ['/bin/sh', '-c', sh(check), 'sh'] }];
    const { box, run } = install(t, tests, ...(known ? ['S0.c1'] : []));
    const profile = { payload: 'bin/rocsolver', framework: [{ is: 'googletest', takesFlags }] };
    box.write('profiles/rocsolver.yaml', JSON.stringify(profile));
    const flags = ['--profiles', box.path('profiles'), ...(known ? [] : RETRY)];
    t.equal((await run(flags, { ACT: known ? '1:fail' : '1:flaky' })).exitCode, exitCode, title);
  }
});

t.test('a driver that passes flags on still owes the programs after a known or flaky case', async (t) => {
  const sh = `set -e; ${binary} "$@"; CASES=0 NAMES=second ACT='*:throw' ${binary} "$@"`;
  for (const known of [true, false]) {
    const tests = [{ name: 't', command: ['/bin/sh', '-c', sh, 'sh'] }];
    const { box, run } = install(t, tests, ...(known ? ['S0.c1'] : []));
    const profile = { payload: 'bin/rocsolver', framework: [{ is: 'googletest', takesFlags: true }] };
    box.write('profiles/rocsolver.yaml', JSON.stringify(profile));
    const flags = ['--profiles', box.path('profiles'), ...(known ? [] : RETRY)];
    t.equal((await run(flags, { ACT: known ? '1:fail' : '1:flaky' })).exitCode, known ? 4 : 1);
  }
});

t.test('what a program prints around its list is not taken for a name', async (t) => {
  const source = fileURLToPath(new URL('../support/standIns/chatty.cpp', import.meta.url));
  const { box } = install(t, [{ name: 't', command: [await buildCases(source)] }]);
  for (const env of [{}, { BEFORE: 'gfx942' }, { BEFORE: 'Devices.\n  gfx942\n' }, { AFTER: '  finis\n' }]) {
    const { components } = await box.json(['list', '--cases'], { env });
    t.same(components[0].tests[0].cases, ['A.a', 'quick/B.b/0'], JSON.stringify(env));
  }
  await box.json(['list', '--cases'], { env: { STARTS: box.path('starts'), BEFORE: 'ready\n' } });
  t.equal(box.read('starts'), 'x', 'a plain list takes one start');
});

t.test('a filter that leaves cases out is not used if the program then runs others', async (t) => {
  const env = {
    CASES: '100000',
    PER_SUITE: '1000',
    OWN_FILTER: '-*stress*',
    NAMES: 'stress1',
    ACT: '3:crash',
  };
  const { box, run } = install(t, direct, 'S0.c3');
  t.equal((await run([], env)).exitCode, 0);
  t.notOk(box.ran().includes('Odd.stress1'));
});

t.test('shards that ran the same cases are unproven without their case files too', async (t) => {
  const { box, run } = install(t, direct);
  // In another order, the second slice holds a case of the first.
  const shards = [
    await run(['--shard', '1/2'], { CASES: '0', NAMES: 'a|b|c|d' }),
    await run(['--shard', '2/2'], { CASES: '0', NAMES: 'b|a|c|d' }),
  ].map(({ out }) => out);
  for (const out of shards) rmSync(`${out}/logs`, { recursive: true });
  t.match(await box.run(['merge', ...shards]), { exitCode: 4, stdout: /1 case ran in more than one slice/ });
});

t.test('a resume that never begins does not cover its cases', async (t) => {
  for (const code of [0, 77]) {
    const tests = [
      { name: 't', sh: `mkdir once 2>/dev/null || exit ${code}; ${binary}`, SKIP_RETURN_CODE: '77' },
      { name: 'other', sh: 'true' },
    ];
    t.equal((await install(t, tests, 'S0.c0').run([], { ACT: '0:crash' })).exitCode, 4, `exit ${code}`);
  }
});

t.test("a few cases of a test do not mend its fixture's clean-up", async (t) => {
  const tests = [
    { ...direct[0], FIXTURES_REQUIRED: 'f' },
    {
      name: 'check',
      sh: 'tr "\\0" "\\n" < "$RAN" > seen; : > "$RAN"; ! grep -q c0 seen',
      FIXTURES_CLEANUP: 'f',
    },
  ];
  const swept = await install(t, tests).run([], { ACT: '1:skip-for-fault' });
  t.same([swept.exitCode, readOutcomes(swept.out)], [1, { t: 'missing', check: 'failed' }]);

  const { box, run } = install(t, tests);
  const first = await run([], { ACT: '1:flaky' });
  const rerun = await run(['--rerun', first.out], { ACT: '1:flaky' });
  t.same(readOutcomes((await box.run(['merge', first.out, rerun.out])).out), { t: 'flaky', check: 'failed' });
});

t.test('slices whose case files are lost cannot be compared', async (t) => {
  const { box, run } = install(t, direct);
  const [one, two] = [await run(['--shard', '1/2']), await run(['--shard', '2/2'])];
  rmSync(`${two.out}/logs`, { recursive: true });
  t.match(await box.run(['merge', one.out, two.out]), { exitCode: 0, stdout: /could not be compared/ });
  t.equal((await box.run(['merge', one.out, two.out, '--strict'])).exitCode, 4);
});

t.test("pytest's checks outside its cases survive a retry", async (t) => {
  const fixture = (body) =>
    `@pytest.fixture(scope="session", autouse=True)\ndef check(request):\n    ${body}\n`;
  const ROWS = [
    {
      title: 'sys.exit in a tear-down',
      conftest: fixture('yield\n    if sys.leaks: sys.exit("leak")'),
      exitCode: 1,
    },
    {
      title: "the session's finalizer",
      conftest: fixture('request.node.addfinalizer(lambda: 1 / (not sys.leaks))'),
      exitCode: 1,
    },
    {
      title: 'a hook at the end',
      conftest: 'def pytest_sessionfinish(): assert not sys.leaks',
      flaky: true,
      exitCode: 1,
    },
    {
      title: 'a module that skips for a fault',
      other: 'pytest.skip("hipErrorIllegalAddress", allow_module_level=True)',
      exitCode: 4,
    },
    {
      title: 'and one that just skips',
      other: 'pytest.skip("no such unit", allow_module_level=True)',
      exitCode: 0,
    },
  ];
  for (const { title, conftest = '', other = '', flaky, exitCode } of ROWS) {
    const { box, run } = install(t, [{ name: 't', command: ['/usr/bin/python3', '-m', 'pytest'] }]);
    const write = (name, text) =>
      box.write(`rocm/bin/rocsolver/${name}.py`, `import os, sys, pytest\n${text}\n`);
    const last = flaky ? 'assert os.path.isdir("once") or os.mkdir("once")' : 'pass';
    write('conftest', `sys.leaks = []\n${conftest}`);
    write('test_a', `def test_leaks(): sys.leaks.append(1)\ndef test_last(): ${last}`);
    write('test_b', other);
    t.equal((await run(RETRY)).exitCode, exitCode, title);
  }
});

t.test('a driver may say that its program failed, but not that something else did', async (t) => {
  const exitCodeWith = async (check) => {
    const sh = `${binary}; code=$?; ${check} [ $code = 0 ] || echo 'some tests failed'; exit $code`;
    return (await install(t, [{ name: 't', sh }], 'S0.c1').run([], { ACT: '1:fail' })).exitCode;
  };
  t.equal(await exitCodeWith(''), 0);
  t.equal(await exitCodeWith(`[ "$GTEST_TOTAL_SHARDS" = 2147483647 ] || { echo 'a bad file'; exit 1; };`), 1);
});

t.test('a driver whose first program holds only known failures still owes its second', async (t) => {
  const tests = [{ name: 't', sh: `CASES=1 ${binary} && ${binary}` }];
  t.match(await install(t, tests, 'S0.c0').run(['--allow-skipped'], { ACT: '0:fail' }), {
    exitCode: 4,
    stdout: /its driver .*(other|more) programs/,
  });
});

t.test('a tear-down that failed before a case poisoned the process stands', async (t) => {
  const env = { PER_SUITE: '2', SUITE: 'S0', AT: 'suite-end-flaky', ACT: '3:fault' };
  t.equal((await install(t, direct, 'S1.c3').run([], env)).exitCode, 1);
  t.equal((await install(t, direct, 'S1.c3').run([], { ...env, AT: '' })).exitCode, 0);
});

t.test('a test that is meant to fail does not pass by a sick GPU', async (t) => {
  const sh = '[ "$ROCR_VISIBLE_DEVICES" != 0 ]';
  const others = Array.from({ length: 30 }, (_, n) => ({ name: `t${n}`, sh }));
  const { box, run } = install(t, [{ name: 'a', sh, WILL_FAIL: 'TRUE' }, ...others]);
  box.gpus([90402, 90402]);
  const { exitCode, out } = await run(['--gpus', 'all']);
  t.match({ exitCode, ...readOutcomes(out) }, { exitCode: 1, a: 'failed', t0: 'passed' });
});
