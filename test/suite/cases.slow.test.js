// Choosing among the cases of a real GoogleTest program: --case, ignore lists, a profile's exclusions, list --cases.
import t from 'tap';
import { OPAQUE_DRIVER, behindDriver, buildCases, caseNames } from '../support/googletest.js';
import { Sandbox } from '../support/sandbox.js';

const binary = await buildCases();

function prefixWith(t, tests, component = 'rocsolver') {
  const box = new Sandbox(t);
  box.payload(`bin/${component}`, tests);
  return box;
}

async function casesListed(box, args, env) {
  const { components } = await box.json(['list', '--cases', ...args], { env });
  return Object.fromEntries(components.flatMap(({ tests }) => tests.map(({ name, cases }) => [name, cases])));
}

const first = { name: 'first', command: [binary, '--gtest_filter=S0.*:-S0.c9'] };
const second = { name: 'second', command: [binary, '--gtest_filter=S1.*'] };

t.test('--case narrows the filter of each entry, and never widens it', async (t) => {
  const box = prefixWith(t, [
    { ...first, FIXTURES_REQUIRED: 'f' },
    second,
    { name: 'up', command: [binary, '--gtest_filter=S1.c18:S1.c19'], FIXTURES_SETUP: 'f' },
  ]);
  t.equal((await box.run(['--case', 'S0.c2', '--case', 'S0.*7'])).exitCode, 0);
  t.same(box.ran(), ['S1.c18', 'S1.c19', 'S0.c2', 'S0.c7'], 'the fixture runs whole');
  t.match(
    (await box.cli(['list', '--why', '--case', 'S0.*'])).stdout,
    /second: has no case that --case names/,
  );
  t.match(await box.run(['--case', 'S0.c9', '--case', 'S0.c1']), {
    exitCode: 4,
    stderr: /--case: no selected test has a case named "S0.c9"\./,
  });
});

t.test('list --cases shows what each shard runs', async (t) => {
  const box = prefixWith(t, [first, second]);
  t.same(await casesListed(box, []), { first: caseNames(0, 9), second: caseNames(10, 20) });
  for (const args of [[], ['--case', '*.c1*']]) {
    const shard = ['--shard', '2/3', ...args];
    const listed = Object.values(await casesListed(box, shard)).flat();
    await box.run(shard);
    t.ok(listed.length > 0);
    t.same(box.ran().sort(), listed.sort(), shard.join(' '));
  }
  const [{ tests }] = (await box.json(['list'])).components;
  t.match(tests[0], { command: first.command, workingDirectory: box.path('rocm/bin/rocsolver') });
});

t.test('ignore lists and a profile leave out cases, by architecture too', async (t) => {
  const box = prefixWith(t, [first, second]);
  box.write('exact', 'S0.c1  # flaky\nS0.c99\n[gfx94X]\nS0.c2\n[gfx950]\nS0.c3\nS0.c98\n');
  box.write('regexes', 'c[45]$\n');
  box.write(
    'profiles/rocsolver.yaml',
    `extends: rocsolver
exclude:
  - { cases: ['S1.*'], arch: gfx942, reason: hangs }
  - { names: [first], cases: ['*6', '*7'], except: { cases: [S0.c7] }, reason: slow }
`,
  );
  const args = ['--exclude-from', 'exact', '--exclude-regex-from', 'regexes', '--profiles', 'profiles'];
  const result = await box.run([...args, '--gpu-arch', 'gfx942']);
  t.equal(result.exitCode, 0);
  t.same(box.ran(), ['S0.c0', 'S0.c3', 'S0.c7', 'S0.c8']);
  t.same(result.stderr.match(/\w+:\d+: ".*" matches no/g), ['exact:2: "S0.c99" matches no']);
  t.match(
    (await box.cli(['list', '--why', ...args, '--gpu-arch', 'gfx942'])).stdout,
    /first {2}\(only 4 cases\)[^]*second: has no case left, such as one that is excluded by the profile: hangs/,
  );
  const why = ['list', '--why', ...args, '--gpu-arch', 'gfx950'];
  t.match(
    (await box.cli(why)).stdout,
    /2 cases of first: listed in \S*regexes:1\n +1 case of first: excluded by the profile: slow/,
  );
  t.match(
    (await box.cli([...why, '--cases', '--case', 'S0.c0'])).stdout,
    /case S0.c1 of first: listed in \S*exact:1\n +case S0.c2 of first: not named by --case[^]*case S0.c6 of first: excluded by the profile: slow/,
  );
  t.same(await casesListed(box, [...args, '--gpu-arch', 'gfx950']), {
    first: ['S0.c0', 'S0.c2', 'S0.c7', 'S0.c8'],
    second: caseNames(10, 20),
  });
});

t.test('a list that names only tests starts no program, even with stale lines', async (t) => {
  const box = new Sandbox(t);
  const noting = box.script('noting', `echo "$*" >> "$BOX/started"; exec ${binary} "$@"`);
  box.write('profiles/whole.yaml', 'framework: [{ is: googletest, takesFlags: true }]\n');
  box.write('profiles/discovered.yaml', 'extends: whole\n');
  box.payload(
    'bin/whole',
    ['a', 'b'].map((name) => ({ name, command: [noting] })),
  );
  box.payload(
    'bin/discovered',
    caseNames(0, 3).map((name) => ({ name, command: [noting, `--gtest_filter=${name}`] })),
  );
  const selected = (component, lines) =>
    box.selected([component, '--profiles', 'profiles', '--exclude-from', box.write('ignore', lines)]);
  t.same(await selected('whole', 'a\nlong_gone_suite\n'), ['b']);
  t.same(await selected('discovered', 'S0.c1\nS0.gone\n'), ['S0.c0', 'S0.c2']);
  t.notOk(box.has('started'));
  t.same(await selected('whole', 'a\nS0.c1\n'), ['b']);
  t.equal(box.read('started').match(/--gtest_list_tests/g).length, 1);
});

t.test('behind a driver of one program, cases are listed and chosen by name', async (t) => {
  const box = prefixWith(t, [{ name: 'driven', command: behindDriver(binary) }], 'rocblas');
  t.same([await casesListed(box, []), box.ran()], [{ driven: caseNames(0, 20) }, []]);
  box.write('profiles/rocblas.yaml', 'extends: rocblas\nexclude: [{ cases: [S0.c3], reason: hangs }]\n');
  const args = ['--case', 'S0.*', '--exclude-from', box.write('cases', 'S0.c5\n'), '--profiles', 'profiles'];
  t.equal((await box.run(args)).exitCode, 0);
  t.same(box.ran(), [...caseNames(0, 3), 'S0.c4', ...caseNames(6, 10)]);
  t.equal((await box.run(['--case', 'S0.c3', '--case-position', '3'])).exitCode, 0);
  t.same(box.ran(), ['S0.c3']);
});

t.test('behind any other script, a choice by name is refused and one by position works', async (t) => {
  const box = prefixWith(t, [{ name: 'driven', command: behindDriver(binary) }], 'rocblas');
  box.write('profiles/rocblas.yaml', OPAQUE_DRIVER);
  const run = (args = []) => box.run([...args, '--profiles', 'profiles']);
  t.match(await run(['--case', 'S0.c3']), {
    exitCode: 2,
    stderr: /--case "S0.c3" cannot be applied to driven of rocblas/,
  });
  t.match(await run(['--exclude-from', box.write('cases', 'S0.c3\n')]), {
    exitCode: 2,
    stderr: /cases:1: "S0.c3" looks like a case, and cannot be applied to driven/,
  });
  box.write('excluding/rocblas.yaml', `${OPAQUE_DRIVER}exclude: [{ cases: [S0.c3], reason: hangs }]\n`);
  t.match(await box.run(['--profiles', 'excluding']), {
    exitCode: 2,
    stderr: /"S0.c3" in .*cannot be applied to driven/,
  });
  t.same(box.ran(), []);
  t.equal((await run(['--case', 'S0.c3', '--case-position', '3'])).exitCode, 0);
  t.same(box.ran(), ['S0.c3']);
  t.equal((await run(['--exclude-from', box.write('stale', 'rocblas-test_gone_suite\n')])).exitCode, 0);
});

t.test('an ignore list of 100,000 cases works', async (t) => {
  const box = prefixWith(t, [{ name: 'huge', command: [binary] }]);
  box.write('ignore', caseNames(0, 100_000, 1000).join('\n'));
  const result = await box.run(['--exclude-from', 'ignore'], { env: { CASES: '100020', PER_SUITE: '1000' } });
  t.equal(result.exitCode, 0);
  t.same(box.ran(), caseNames(100_000, 100_020, 1000));
});
