// Lists, selects and watches a real GoogleTest program, without ctest or the scheduler in between.
import { existsSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import t from 'tap';
import { toListedTest } from '../../dist/ctest/jsonTest.js';
import { buildTestEnvironment } from '../../dist/ctest/testVariables.js';
import { createProgram } from '../../dist/frameworks/index.js';
import { Supervisor } from '../../dist/process/supervisor.js';
import { PATIENCE_SECONDS } from '../support/cli.js';
import { behindDriver, buildCases, buildCasesWith118, caseNames } from '../support/googletest.js';
import { Sandbox } from '../support/sandbox.js';

const binary = await buildCases();
const recent = await buildCasesWith118();
const box = new Sandbox(t);
const supervisor = new Supervisor(new AbortController().signal);
t.teardown(() => supervisor.close());
const launchContext = { env: { PATH: process.env.PATH }, supervisor };
const DECLARED = { framework: 'googletest' };

function prepare({ command = [binary], rules = {}, properties = {}, ...variables } = {}) {
  const all = { ENVIRONMENT: Object.entries(variables).map((pair) => pair.join('=')), ...properties };
  const listed = Object.entries(all).map(([name, value]) => ({ name, value }));
  const test = toListedTest({ name: 'entry', command, properties: listed }, 1, box.dir);
  const program = createProgram(test, { rules, env: launchContext.env, seed: 7 });
  const run = async (selection, { onStart, meanwhile, ...more } = {}) => {
    const results = [];
    const listener = { started: (id) => onStart?.(id, watch), finished: (result) => results.push(result) };
    const watch = await program.watch(selection, listener, { ...launchContext, ...more });
    const [file, ...args] = watch.command ?? command;
    const env = { ...buildTestEnvironment(test, launchContext.env), ...watch.variables };
    const child = execa(file, args, {
      env,
      extendEnv: false,
      cwd: box.dir,
      reject: false,
      all: true,
      buffer: false,
    });
    child.all.on('data', (bytes) => watch.feed(bytes));
    await meanwhile?.();
    const { exitCode, signal } = await child;
    const seen = await watch.end();
    const named = (status) =>
      results
        .filter((one) => one.status === status)
        .map(({ name }) => name)
        .sort();
    return { ...seen, exitCode, signal, results, named, names: results.map(({ name }) => name) };
  };
  return { program, run, list: () => program.list(launchContext, PATIENCE_SECONDS) };
}
const watched = (options, ...rest) => prepare(options).run(...rest);
const byName = (...names) => ({ kind: 'names', names: names.flat() });
const bySlice = (index, total) => ({ kind: 'slice', slice: { index, total } });

const MODES = {
  plain: {},
  colour: { command: [binary, '--gtest_color=yes'] },
  brief: { command: [binary, '--gtest_brief=1'] },
  'failures only': { STYLE: 'rocblas' },
  driver: { command: behindDriver(binary), rules: DECLARED },
};

for (const [mode, options] of Object.entries(MODES)) {
  t.test(`${mode}: failures and skips are told apart, whatever their words`, async (t) => {
    const ACT = '1:fail,2:skip,3:fail-like-skip,4:skip-like-fail,5:throw,6:fail-then-skip,11:skip-like-fail';
    const seen = await watched({ ...options, ACT });
    t.same(seen.named('failed'), ['S0.c1', 'S0.c3', 'S0.c5', 'S0.c6']);
    t.same(seen.named('skipped'), ['S0.c2', 'S0.c4', 'S1.c11']);
    t.match(seen, { observed: true, progress: 'complete', announced: 20, earlierProcessUnfinished: false });
    t.same(seen.cases, { ran: 20, passed: 13, skipped: 3, failed: 4 });
    const message = /cases\.cpp:\d+: Expected equality.*\ncase 1 & 100% <wrong>$/s;
    t.match(
      seen.results.find(({ name }) => name === 'S0.c1'),
      { position: 1, message },
    );
  });

  t.test(`${mode}: a death names its case, and keeps what came before`, async (t) => {
    const seen = await watched({ ...options, ACT: '1:fail,3:skip,5:fail-then-crash' }, bySlice(1, 2));
    t.match(seen, { progress: 'in-case', running: { name: 'S0.c5', position: 5, message: /case 5/ } });
    t.same([seen.named('failed'), seen.named('skipped')], [['S0.c1'], ['S0.c3']]);
    t.equal(seen.announced, mode === 'brief' ? undefined : 10);
    t.match(await watched({ ...options, ACT: '2:exit' }), { exitCode: 0, running: { name: 'S0.c2' } });
  });

  t.test(`${mode}: a global set-up that skips everything passes nothing`, async (t) => {
    const seen = await watched({ ...options, AT: 'global-skip' });
    t.same(seen.cases, { ran: 20, passed: 0, skipped: 20, failed: 0 });
    t.match(seen.skippedWhole, /no device at all/);
  });
}

t.test('with no printer, a doubt counts as a failure, but never in a suite that passed', async (t) => {
  const seen = await watched({ STYLE: 'silent', ACT: '1:fail,3:fail-like-skip,11:skip-like-fail' });
  t.same([seen.named('failed'), seen.named('skipped')], [['S0.c1', 'S0.c3'], ['S1.c11']]);
  t.match(await watched({ STYLE: 'silent', ACT: '0:exit' }), { progress: 'in-case' });
});

t.test('what goes wrong outside the cases blames none', async (t) => {
  const ends = {
    'start-crash': 'before-first-case',
    'suite-crash': 'between-cases',
    'global-crash': 'after-last-case',
    'end-crash': 'complete',
  };
  for (const [AT, progress] of Object.entries(ends)) {
    const seen = await watched({ AT });
    t.same([seen.progress, seen.running, seen.named('failed')], [progress, undefined, []], AT);
  }
  t.match((await watched({ AT: 'suite-fail' })).failureOutsideCases, /of S1: .*no handle/s);
  t.match((await watched({ AT: 'global-fail' })).failureOutsideCases, /no driver/);
});

t.test('children, death tests, a new program and rounds do not confuse it', async (t) => {
  const seen = await watched({ ACT: '0:heard,1:death,2:child' });
  t.same(seen.named('passed'), caseNames(0, 20).sort());
  t.same([seen.progress, seen.severalRuns, seen.cases.failed], ['complete', undefined, 0]);
  t.match(await watched({ ACT: '0:heard,2:exec' }), { exitCode: 0, progress: 'complete', severalRuns: true });
  t.match(await watched({ command: [binary, '--gtest_repeat=2'] }), {
    severalRuns: true,
    cases: { passed: 40 },
  });
  const twice = await watched({ command: ['sh', '-c', `${binary}; ACT=1:fail ${binary}`], rules: DECLARED });
  t.match(twice, { observed: true, severalRuns: true, cases: { ran: 40, failed: 1 } });
});

t.test('a program that holds cases owes a run', async (t) => {
  const owed = { exitCode: 0, framework: 'GoogleTest', progress: 'before-first-case' };
  const script = (body) => [box.script('driver', body)];
  const AT = 'early-return';
  t.match(await watched({ AT }), owed);
  t.match(await watched({ AT, command: [binary, '--gtest_filter=S0.c1'] }), owed);
  t.match(await watched({ command: [binary, '--gtest_filtr=*'] }), owed);
  for (const rules of [DECLARED, { split: 'slices' }]) {
    t.match(await watched({ AT, rules, command: script(binary) }), owed);
    t.match(await watched({ rules, command: script(`${binary} --gtest_filtr=x >/dev/null`) }), owed);
  }

  const source = '#include <gtest/gtest.h>\nint main(int n, char** w) { testing::InitGoogleTest(&n, w); }';
  const owingNothing = {
    'a listing': [binary, '--gtest_list_tests'],
    'a request for help': [binary, '--help'],
    'a plain script': ['sh', '-c', 'true'],
    'a driver that lists': script(`${binary} --gtest_list_tests`),
    'a program without cases': [await buildCases(box.write('bench.cpp', source))],
  };
  for (const [what, command] of Object.entries(owingNothing))
    t.equal((await watched({ command, rules: DECLARED })).progress, undefined, what);
});

t.test('each program of a driver counts, and no child of a case does', async (t) => {
  const driven = (body) => watched({ command: [box.script('driver', body)], rules: DECLARED });
  t.match(await driven(`ACT=1:fail ${binary} | cat`), { exitCode: 0, cases: { failed: 1 } });
  t.match(await driven(`ACT=1:exit ${binary}; ${binary}`), {
    progress: 'complete',
    earlierProcessUnfinished: true,
  });
  t.match(await driven(`${binary} --gtest_filtr=x; ${binary}`), {
    progress: 'complete',
    earlierProcessUnfinished: true,
  });
  t.match(await driven(`ACT=1:crash ${binary}`), { progress: 'in-case', earlierProcessUnfinished: false });

  const one = { command: [binary, '--gtest_filter=S0.c0'] };
  for (const [ran, options] of [
    [20, {}],
    [20, MODES.driver],
    [1, one],
  ])
    for (const act of ['fail', 'exit']) {
      const seen = await watched({ ...options, ACT: `0:copy=${act},1:heard` });
      t.match(seen, { observed: true, progress: 'complete', earlierProcessUnfinished: false });
      t.same(
        [seen.cases, seen.failureOutsideCases],
        [{ ran, passed: ran, skipped: 0, failed: 0 }, undefined],
      );
    }
});

t.test('a slice is void if a case starts a GoogleTest program, which would inherit it', async (t) => {
  const ways = { direct: {}, driver: MODES.driver, unwatched: { GTEST_STREAM_RESULT_TO: '' } };
  for (const [way, options] of Object.entries(ways)) {
    const { program, run } = prepare({
      ...options,
      ACT: '1:heard,3:copy=pass,5:heard',
      RAN: box.path('ran'),
    });
    t.match(await run(bySlice(1, 2)), { disturbed: true }, way);
    t.same([program.takesSlices, program.resumes, box.has('ran.copy')], [false, way !== 'driver', false]);
    const again = await run(program.takesNames ? byName('S0.c3') : undefined);
    t.same(
      [again.disturbed, again.observed, box.read('ran.copy')],
      [undefined, way !== 'unwatched', 'S0.c3\0'],
    );
    rmSync(box.path('ran.copy'));
  }
  t.match(await watched({ ACT: '1:heard,3:copy=pass,5:hang' }, bySlice(1, 2)), { signal: 'SIGKILL' });
  t.match(await watched({ ACT: '3:child' }, bySlice(1, 2)), { disturbed: true }, 'with its output hidden');

  const unaffected = [
    [{ ACT: '1:heard,3:death' }, bySlice(1, 2)],
    [{ command: [binary, '--gtest_repeat=2'] }, bySlice(1, 2)],
    [{ command: ['sh', '-c', `${binary}; ${binary}`], rules: DECLARED, ACT: '1:heard' }, bySlice(1, 2)],
    [{ ACT: '3:copy=pass', command: [binary, '--gtest_filter=S0.c3'] }, bySlice(0, 2)],
    [{ ACT: '3:copy=pass', CASES: 20_000 }, byName(caseNames(0, 20_000))],
  ];
  for (const [options, selection] of unaffected) {
    const seen = await watched({ ...options, RAN: box.path('ran') }, selection);
    t.same([seen.disturbed, seen.exitCode, box.has('ran.copy')], [undefined, 0, /copy/.test(options.ACT)]);
    rmSync(box.path('ran.copy'), { force: true });
  }
});

t.test('the cases that --gtest_fail_fast cuts off have no result', async (t) => {
  const ACT = '0:skip,1:skip-silently,2:slow,3:fail';
  const cut = { announced: 20, progress: 'between-cases', earlierProcessUnfinished: false };
  const hidden = { command: [box.script('driver', `${binary} --gtest_fail_fast`)], rules: DECLARED };
  for (const options of [
    { command: [binary, '--gtest_fail_fast'] },
    { command: [recent], GTEST_FAIL_FAST: 1 },
    hidden,
  ]) {
    const started = [];
    const seen = await watched({ ...options, ACT }, undefined, { onStart: ({ name }) => started.push(name) });
    t.match(seen, { ...cut, cases: { ran: 4, passed: 1, skipped: 2, failed: 1 } });
    t.same([started, seen.names.sort()], [caseNames(0, 4), caseNames(0, 4)]);
  }
  const unwatched = { GTEST_FAIL_FAST: 1, GTEST_STREAM_RESULT_TO: '', ACT: '3:fail' };
  t.match(await watched(unwatched), { ...cut, cases: { ran: 4, skipped: 0 } });

  const driver = { command: [box.script('driver', binary)], rules: DECLARED };
  const goesOn = await watched({
    ...driver,
    ACT: '8:fail,9:skip-silently,10:skip-silently,18:skip,19:skip-silently',
  });
  t.match(goesOn, { progress: 'complete', cases: { ran: 20, skipped: 4, failed: 1 } });
  const onStart = ({ name }, watch) => name === 'S0.c2' && watch.kill();
  t.match(await watched({ ...driver, ACT: '1:fail,2:hang' }, undefined, { onStart }), {
    running: { name: 'S0.c2' },
  });
});

t.test('the cases that a suite’s set-up skips have its reason', async (t) => {
  const { results } = await watched({ command: [recent], AT: 'suite-skip' });
  t.match(results.at(-1), { status: 'skipped', message: /no peer/ });
});

t.test('where it cannot watch it counts, and says why', async (t) => {
  const counted = { exitCode: 0, observed: false, progress: 'complete', cases: { passed: 20 } };
  t.match(await watched({ ACT: '3:close' }), { ...counted, whyUnobserved: /broke off/ });
  t.match(await watched({ GTEST_STREAM_RESULT_TO: '' }), {
    ...counted,
    whyUnobserved: /listener of its own/,
  });
  const muted = { command: ['sh', '-c', `unset GTEST_STREAM_RESULT_TO; ${binary}`], rules: DECLARED };
  t.match(await watched(muted), { ...counted, whyUnobserved: /sent events/ });
  const { run } = prepare({ AT: 'twice' });
  t.match(await run(), { signal: 'SIGABRT', disturbed: true });
  t.match(await run(), { exitCode: 0, observed: false, cases: { passed: 40 } });
});

t.test('the output alone gives the counts of a test of unknown framework', async (t) => {
  const script = (flags) => [box.script('wrapper', `${binary} ${flags}; true`)];
  const brief = await watched({ command: script('--gtest_brief=1'), ACT: '1:fail,2:skip' });
  t.same([brief.observed, brief.cases], [false, { ran: 20, passed: 18, skipped: 1, failed: 1 }]);
  t.match(await watched({ command: script(''), AT: 'global-skip' }), { cases: { passed: 0, skipped: 20 } });
});

t.test('an entry for one case needs no socket', async (t) => {
  const command = [binary, '--gtest_filter=S0.c1'];
  t.equal(prepare({ command }).program.holdsDescriptor, false);
  for (const STYLE of ['', 'rocblas']) {
    const failed = { name: 'S0.c1', status: 'failed', message: /cases\.cpp:\d+: Expected.*<wrong>$/s };
    t.match(await watched({ command, STYLE, ACT: '1:fail' }), { observed: true, results: [failed] });
    t.same((await watched({ command, STYLE, ACT: '1:skip' })).named('skipped'), ['S0.c1']);
    t.same((await watched({ command, STYLE })).named('passed'), ['S0.c1']);
    t.match(await watched({ command, STYLE, ACT: '1:crash' }), { running: { name: 'S0.c1' } });
  }
  t.match(await watched({ command, STYLE: 'silent', ACT: '1:exit' }), { progress: 'in-case' });
  t.same((await watched({ command }, bySlice(1, 2))).results, []);
});

t.test('kill ends the process of the cases, also behind a driver', async (t) => {
  for (const options of [{}, MODES.driver, { command: [binary, '--gtest_filter=S0.c4'] }]) {
    const command = options.rules && { ...options, PYTHONUNBUFFERED: 1 };
    const onStart = ({ name }, watch) => name === 'S0.c4' && t.ok(watch.kill());
    t.match(await watched({ ...(command ?? options), ACT: '4:hang' }, undefined, { onStart }), {
      running: { name: 'S0.c4' },
    });
  }
});

t.test('a program runs to its end while the main thread is blocked', async (t) => {
  const done = box.path('done');
  const command = ['sh', '-c', `${binary} --gtest_brief=1; touch ${done}`];
  const meanwhile = () => {
    const limit = Date.now() + PATIENCE_SECONDS * 1000;
    while (!existsSync(done) && Date.now() < limit)
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
    t.ok(existsSync(done));
  };
  // Its events are several times what the kernel buffers.
  const seen = await watched({ command, CASES: 200_000, PER_SUITE: 1000 }, undefined, { meanwhile });
  t.equal(seen.results.length, 200_000);
});

t.test(
  'another user cannot add a result',
  { skip: process.getuid() !== 0 && 'only root can be two users' },
  async (t) => {
    const file = box.path('ran.port');
    const meanwhile = async () => {
      while (!existsSync(file)) await sleep(10);
      const port = readFileSync(file, 'utf8').split(':')[1];
      const events = [
        'TestProgramStart',
        'TestIterationStart&iteration=0',
        'TestCaseStart&name=Other',
        'TestStart&name=c',
        'TestEnd&passed=0&elapsed_time=1ms',
      ];
      const input = events.map((event) => `event=${event}\n`).join('');
      for (const stay of [0, 0.3])
        await execa('bash', ['-c', `{ cat; sleep ${stay}; } > /dev/tcp/127.0.0.1/${port}`], {
          input,
          uid: 65534,
          cwd: '/',
        });
      rmSync(file);
    };
    const seen = await watched({ ACT: '0:heard,3:meet', RAN: box.path('ran') }, undefined, { meanwhile });
    t.same([seen.names, seen.severalRuns, seen.cases.failed], [caseNames(0, 20), undefined, 0]);
  },
);

t.test('a listing has the cases that would run, and leaves the report file alone', async (t) => {
  const report = box.write('own.xml', 'kept');
  const NAMES = 'DISABLED_a|a-b|é "x"';
  const command = [binary, `--gtest_output=xml:${report}`, '--gtest_filter=S1.*:Odd.*'];
  t.same(await prepare({ command, NAMES, STYLE: 'rocblas' }).list(), [
    ...caseNames(10, 20),
    'Odd.a-b',
    'Odd.é "x"',
  ]);
  t.equal(box.read('own.xml'), 'kept');
  t.match(await prepare({ NAMES, CASES: 0, GTEST_ALSO_RUN_DISABLED_TESTS: 1 }).list(), {
    0: 'Odd.DISABLED_a',
  });
  const sliced = prepare({ CASES: 4, GTEST_TOTAL_SHARDS: 2, GTEST_SHARD_INDEX: 1 });
  t.same([sliced.program.takesSlices, await sliced.list()], [false, ['S0.c1', 'S0.c3']]);
  t.same((await sliced.run(byName('S0.c3'))).names, ['S0.c3']);
  await t.rejects(
    prepare({ AT: 'start-crash' }).list(),
    /cannot list the cases of entry: it was killed by SIGABRT/,
  );
});

t.test('a listing that is cut short is refused', async (t) => {
  const rules = { framework: [{ is: 'googletest', takesFlags: true }] };
  for (const way of ["trap '' XFSZ", ':']) {
    const command = [box.script('full', `${way}; ulimit -f 100; ${binary} "$@" 2>/dev/null; true`)];
    await t.rejects(prepare({ command, rules, CASES: 3000 }).list(), /listing was cut short/);
  }
  t.same(await prepare({ CASES: 0 }).list(), []);
});

t.test('the flags of GoogleTest 1.18 for sharding and empty selections are understood', async (t) => {
  const flags = ['--gtest_total_shards=2', '--gtest_shard_index=1'];
  const sliced = prepare({ command: [recent, ...flags], CASES: 4 });
  t.same([sliced.program.takesSlices, await sliced.list()], [false, ['S0.c1', 'S0.c3']]);
  t.same((await sliced.run(byName('S0.c3'))).names, ['S0.c3']);

  const strict = '--gtest_fail_if_no_test_selected';
  for (const options of [
    { command: [recent, strict] },
    { command: [recent], GTEST_FAIL_IF_NO_TEST_SELECTED: 1 },
  ]) {
    t.match(await watched({ ...options, CASES: 2 }, bySlice(2, 3)), { exitCode: 0, progress: 'complete' });
    t.match(await watched({ ...options, CASES: 0 }, bySlice(0, 3)), { exitCode: 1 });
  }
  for (const hidden of [flags.join(' '), strict])
    t.notOk(prepare({ command: ['sh', '-c', `${recent} ${hidden}`], rules: DECLARED }).program.takesSlices);
});

t.test('each process leaves a report file of its own, or a notice says why not', async (t) => {
  const onLane = { cores: 1 };
  const ways = {
    flag: { command: [binary, '--gtest_output=xml:flag/own.xml'] },
    folder: { command: [binary, '--gtest_output=xml:folder/'] },
    variable: { GTEST_OUTPUT: 'xml:variable/own.xml' },
  };
  for (const [folder, options] of Object.entries(ways)) {
    const { run } = prepare(options);
    const seen = await Promise.all([run(bySlice(0, 2), onLane), run(bySlice(1, 2), onLane)]);
    await run(byName('S0.c1'), { followUp: true });
    t.match(seen[0].notice, /\.slice-/);
    const casesIn = (file) => box.read(`${folder}/${file}`).match(/<testcase /g).length;
    t.same(readdirSync(box.path(folder)).sort().map(casesIn), [1, 10, 10], folder);
  }
  t.equal((await watched(ways.flag, bySlice(1, 2))).notice, undefined);
  t.ok(box.has('flag/own.xml'), 'a shard’s only process keeps the name');
  t.match((await watched({ ...ways.flag, ACT: '1:crash' })).notice, /ended before GoogleTest wrote/);
  const hidden = { command: ['sh', '-c', `${binary} --gtest_output=xml`], rules: DECLARED };
  const owed = { ...ways.flag, rules: { outputs: [{ names: ['entry'], files: ['flag/own.xml'] }] } };
  for (const options of [hidden, owed])
    t.match((await watched(options, bySlice(1, 2), onLane)).notice, /only one of its processes/);
});

t.test('names narrow the own filter, in any number and with any characters', async (t) => {
  const command = [binary, '--gtest_filter=S0.*-*3'];
  const wanted = byName('S0.c2', 'S0.c3', 'S1.c10');
  t.same((await watched({ command, STYLE: 'rocblas' }, wanted)).names, ['S0.c2']);
  t.same((await watched({ command }, byName())).names, []);

  const odd = prepare({ CASES: 0, NAMES: 'a-b|a_b|a:b|x*|xy|xyz' });
  await odd.list();
  t.same(
    (await odd.run(byName('Odd.a-b', 'Odd.x*'))).names.filter((name) => name !== 'Odd.a:b'),
    ['Odd.a-b', 'Odd.x*'],
  );

  const many = { CASES: 100_010, PER_SUITE: 1000 };
  const names = caseNames(5, 100_005, 1000);
  t.equal((await watched(many, byName(names))).names.join(), names.join());

  const rules = { framework: [{ is: 'googletest', flagFile: false }] };
  const limited = prepare({ ...many, STYLE: 'rocblas', rules });
  const fitting = names.slice(0, limited.program.namesThatFit(names));
  t.equal((await limited.run(byName(fitting))).names.join(), fitting.join());
  await t.rejects(limited.run(byName(names)), /entry takes no flag file/);
});

t.test('behind a driver, cases are chosen by position alone', async (t) => {
  const { program, run } = prepare(MODES.driver);
  t.match(program, { takesNames: false, takesSlices: true, resumes: true });
  t.match((await run(bySlice(13, 2 ** 31 - 1))).results, [{ name: 'S1.c13', position: 13, first: true }]);
  await t.rejects(run(byName('S0.c1')), /cases of entry cannot be selected by name/);
});

t.test('one seed gives every start the same cases', async (t) => {
  const rules = { framework: [{ is: 'googletest', seedArguments: ['--seed', '{seed}'] }] };
  const { program, run, list } = prepare({ STYLE: 'rocfft', CASES: 200, rules });
  t.ok(program.seeded);
  t.same((await run()).names, await list());
  t.notOk(prepare({ command: [binary, '--seed=3'], rules }).program.seeded, 'the entry’s own seed stays');
});

t.test('a program is recognised by its file, behind plain wrappers', async (t) => {
  const traits = (options) => {
    const { framework, takesNames, takesSlices } = prepare(options).program;
    return [framework, takesNames, takesSlices];
  };
  t.same(traits({ command: ['env', 'A=1', 'timeout', '5', binary] }), ['GoogleTest', true, true]);
  t.same(traits({ command: ['sh', '-c', `${binary} --gtest_brief=1`] }), ['GoogleTest', false, false]);
  t.same(traits({ command: ['mpirun', binary], rules: { split: 'slices' } }), ['GoogleTest', false, true]);
  t.same(traits({ properties: { WILL_FAIL: true } }), ['GoogleTest', true, false]);
  t.same(traits({ command: ['/bin/true'] }), [undefined, false, false]);
  t.same(traits({ rules: { framework: 'none', split: 'slices' } }), [undefined, false, false]);
});
