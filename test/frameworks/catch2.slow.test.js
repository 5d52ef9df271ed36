// Real programs of Catch2 2, from Debian, and Catch2 3, from conda-forge.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import t from 'tap';
import { readJson, root } from '../support/cli.js';
import { openProgram } from '../support/programs.js';
import { Sandbox } from '../support/sandbox.js';
import { withEnoughTime } from '../support/timeLimits.js';
import { requireTool } from '../support/tools.js';

const home = join(root, '.ci/tools/catch2-3');
if (!existsSync(home)) throw new Error(`Catch2 3 is not in ${home} (.ci/run installs it)`);
const built = new Sandbox(t);
const compile = (name, ...flags) =>
  execa(requireTool('g++', 'Install g++ and catch2'), [
    join(root, 'test/support/standIns/catch2.cpp'),
    '-O0',
    '-o',
    built.path(name),
    ...flags,
  ]);
await Promise.all([
  compile('v2', '-lCatch2WithMain'),
  compile(
    'v3',
    '-DVERSION_3',
    `-I${home}/include`,
    `-L${home}/lib`,
    `-Wl,-rpath,${home}/lib`,
    '-lCatch2Main',
    '-lCatch2',
  ),
]);

const PARAMS = 'Unit_x - Params<uint64_t, Ptr::Device>';
const LONG = 'Unit_a_name_so_long_that_Catch2_has_to_break_it_in_the_middle_of_a_word_to_print_it - int';
const ALL = {
  plain: 'passed',
  [PARAMS]: 'failed',
  'array [3]': 'passed',
  'pointer *': 'passed',
  'pointer to const': 'passed',
  '~Dtor "quoted" back\\slash': 'passed',
  'may fail': 'passed',
  [LONG]: 'failed',
  acts: 'passed',
};

for (const version of ['v2', 'v3']) {
  const binary = built.path(version);

  t.test(`${version}: every case is listed and gets its result`, async (t) => {
    const { program, list, watch } = openProgram(t, new Sandbox(t), [binary]);
    t.equal(program.framework, 'Catch2');
    const { statuses, results, frameworkReport } = await watch();
    t.same(statuses, ALL);
    t.match(
      results[PARAMS].message,
      /^.*:\d+: FAILED: REQUIRE\( 1 \+ 1 == 3 \)\nwith expansion: 2 == 3\nwith message: on device 3\nin the section inner$/,
    );
    t.match(results[LONG].message, /boom/);
    t.match(frameworkReport, {
      observed: true,
      progress: 'complete',
      cases: { ran: 9, passed: 7, failed: 2 },
    });
    t.same((await list()).sort(), Object.keys(ALL).sort());
  });

  t.test(`${version}: a name selects exactly its case, whatever it holds`, async (t) => {
    const { list, watch } = openProgram(t, new Sandbox(t), [binary, '[good],[bad]', '--order', 'lex']);
    const names = await list();
    t.equal(names.length, 8);
    for (const name of names) {
      const { statuses, frameworkReport } = await watch([name]);
      t.same([statuses, frameworkReport.cases.ran], [{ [name]: ALL[name] }, 1], name);
    }
    t.equal((await watch(names)).frameworkReport.cases.ran, 8);
    t.equal((await watch([])).frameworkReport.cases.ran, 0);
  });

  t.test(`${version}: a listing that is cut short is refused`, async (t) => {
    const box = new Sandbox(t);
    const rules = { framework: [{ is: 'catch2', takesFlags: true }] };
    const cuts = [`${binary} "$@" | head -n 14`];
    if (version === 'v2')
      cuts.push(`case "$*" in *names-only*) ${binary} "$@" | head -n 3;; *) ${binary} "$@";; esac`);
    for (const cut of cuts)
      await t.rejects(openProgram(t, box, [box.script('cut', cut)], { rules }).list(), /cannot list/);
  });

  t.test(`${version}: an entry of one case starts no further process`, async (t) => {
    const box = new Sandbox(t);
    const env = { STARTS: box.path('starts') };
    const { list, watch } = openProgram(t, box, [binary, PARAMS.replace(',', '\\,')], { env });
    t.same(await list(), [PARAMS]);
    const { statuses, command } = await watch([PARAMS]);
    t.same([statuses, command, box.read('starts')], [{ [PARAMS]: 'failed' }, undefined, 'x']);
  });

  t.test(`${version}: a crash, an early exit and a filter that matches nothing all show`, async (t) => {
    const box = new Sandbox(t);
    const crash = await openProgram(t, box, [binary, '--order', 'decl'], { env: { ACT: 'abort' } }).watch();
    t.match(crash.frameworkReport, {
      progress: 'in-case',
      running: { name: 'acts', message: /SIGABRT/ },
      announced: 9,
    });
    t.same({ ...crash.statuses, acts: 'passed' }, ALL);
    const exit = await openProgram(t, box, [binary, 'acts'], { env: { ACT: 'exit' } }).watch();
    t.match(exit, { exitCode: 0, frameworkReport: { progress: 'in-case', running: { name: 'acts' } } });
    const none = await openProgram(t, box, [binary, 'no such case']).watch();
    t.same([none.frameworkReport.cases.ran, none.statuses], [0, {}]);
    const lists = await openProgram(t, box, [binary, '--list-tests', '-r', 'xml']).watch();
    t.same(lists.frameworkReport, { observed: false }, 'an entry that only lists has not ended early');
  });

  t.test(`${version}: an exit names its case in any order, and the rest can be resumed`, async (t) => {
    for (const order of [[], ['--order', 'lex'], ['--order', 'rand', '--rng-seed', 'time']]) {
      const { program, list, watch } = openProgram(t, new Sandbox(t), [binary, ...order], {
        env: { ACT: 'exit' },
      });
      const { exitCode, frameworkReport, statuses } = await watch();
      t.match(
        { exitCode, ...frameworkReport },
        { exitCode: 0, observed: true, progress: 'in-case', running: { name: 'acts' }, announced: 9 },
      );
      const names = await list();
      const rest = await watch(names.slice(names.indexOf('acts') + 1), { followUp: true });
      t.same([program.resumes, { ...statuses, ...rest.statuses, acts: 'passed' }], [true, ALL]);
    }
    for (const filter of [[], ['plain']]) {
      const early = await openProgram(t, new Sandbox(t), [binary, ...filter], {
        env: { EARLY: 'no device' },
      }).watch();
      t.match(early.frameworkReport, { framework: 'Catch2', progress: 'before-first-case' });
    }
  });

  t.test(`${version}: a case that hangs is known while it runs`, async (t) => {
    for (const args of [['--order', 'decl'], ['acts']]) {
      const onStart = (name, _, child) => name === 'acts' && setTimeout(() => child.kill(), 300);
      const { watch } = openProgram(t, new Sandbox(t), [binary, ...args], { env: { ACT: 'hang' } });
      t.equal((await watch(undefined, { onStart })).exitCode, undefined);
    }
  });

  t.test(`${version}: the cases that --abort cuts off have no result`, async (t) => {
    const { program, watch } = openProgram(t, new Sandbox(t), [binary, '--order', 'decl', '--abort']);
    const { frameworkReport, statuses } = await watch();
    t.same([program.resumes, statuses], [false, { plain: 'passed', [PARAMS]: 'failed' }]);
    t.match(frameworkReport, { observed: true, progress: 'between-cases', announced: 9, cases: { ran: 2 } });
  });

  t.test(`${version}: a case that hip-tests skips by its pattern is skipped`, async (t) => {
    const watch = (name, env) =>
      openProgram(t, new Sandbox(t), [binary, name], { env, skipPatterns: ['HIP_SKIP_THIS_TEST'] }).watch();
    const skipped = { frameworkReport: { progress: 'complete', cases: { passed: 0, skipped: 1 } } };
    t.match(await watch('acts', { ACT: 'pattern' }), {
      ...skipped,
      results: { acts: { status: 'skipped', message: /no peer/ } },
    });
    t.match(await watch('acts', { EARLY: 'HIP_SKIP_THIS_TEST' }), {
      ...skipped,
      statuses: { acts: 'skipped' },
    });
    t.same((await watch('acts', {})).statuses, { acts: 'passed' });
  });

  t.test(`${version}: the entry's own reporter is read, and listing leaves its file alone`, async (t) => {
    const box = new Sandbox(t);
    for (const reporter of ['junit', 'xml', 'console']) {
      const command = [binary, '-r', reporter, '-o', reporter];
      const { statuses, frameworkReport, results } = await openProgram(t, box, command).watch();
      t.same([statuses, frameworkReport.observed], [ALL, true], reporter);
      t.match(results[PARAMS].message, /^.*:\d+:\s.*1 \+ 1 == 3.*\n.*2 == 3/, 'the assertion comes first');
      const written = box.read(reporter);
      t.match(written, /boom/);
      await openProgram(t, box, command).list();
      t.same((await openProgram(t, box, command).watch(['plain'], { followUp: true })).statuses, {
        plain: 'passed',
      });
      t.equal(box.read(reporter), written);
    }
    const printed = await openProgram(t, box, [binary, '--reporter=junit']).watch();
    t.same(printed.statuses, ALL);
    const compact = await openProgram(t, box, [binary, '[bad]', '-r', 'compact']).watch();
    t.same(compact.statuses, { [PARAMS]: 'failed', [LONG]: 'failed' });
  });

  t.test(`${version}: behind a script the counts show, and the script runs once`, async (t) => {
    const box = new Sandbox(t);
    const script = box.script('run.sh', `${binary} '[good]'; ${binary} '[bad]'; exit 0`);
    for (const rules of [{}, { framework: 'catch2' }]) {
      const env = { STARTS: box.write('starts', '') };
      const { frameworkReport } = await openProgram(t, box, [script], { rules, env }).watch();
      t.match(frameworkReport, {
        framework: 'Catch2',
        observed: false,
        cases: { ran: 8, passed: 6, failed: 2 },
      });
      t.equal(box.read('starts'), 'xx');
    }
  });
}

t.test('a skip is no pass, a skip pattern hides no failure, and --case narrows', async (t) => {
  const box = new Sandbox(t);
  const skips = {
    name: 'skips',
    command: [built.path('v3'), 'acts'],
    ENVIRONMENT: 'ACT=skip',
    SKIP_RETURN_CODE: 4,
  };
  const hides = {
    name: 'hides',
    command: [built.path('v3')],
    ENVIRONMENT: 'ACT=skip',
    SKIP_REGULAR_EXPRESSION: 'SKIPPED',
  };
  const empty = { name: 'empty', command: [built.path('v2'), 'no such case'] };
  box.payload('bin/c', [skips, empty]);
  t.equal((await box.run(['c'])).exitCode, 4);

  box.payload('bin/c', [skips, hides]);
  const { exitCode, out } = await box.run(['c']);
  const tests = Object.fromEntries(
    readJson(out, 'summary.json').suites[0].tests.map((test) => [test.name, test]),
  );
  t.same([exitCode, tests.skips.outcome, tests.hides.outcome], [1, 'skipped', 'failed']);
  t.same(tests.hides.caseResults.map(({ name }) => name).sort(), [LONG, PARAMS]);

  const narrowed = await box.run(['c', '--case', 'array [3]', '--case', 'pointer*']);
  t.equal(narrowed.exitCode, 0);
  t.match(readJson(narrowed.out, 'summary.json').suites[0].tests, [
    { name: 'hides', cases: { ran: 3, passed: 3 } },
  ]);
});

t.test('a crash names its case, keeps the failures before it, and the rest is resumed', async (t) => {
  const box = new Sandbox(t);
  // "[.]" adds the hidden case, which comes after the crash.
  box.payload('bin/c', [{ name: 'all', command: [built.path('v3'), '*,[.]', '--order', 'decl'] }]);
  const failuresWith = async (ACT) => {
    const { out } = await withEnoughTime(box, 3, (limit) =>
      box.run(['c', '--case-timeout', `${limit}`], { env: { ACT } }),
    );
    const [{ cases, caseResults }] = readJson(out, 'summary.json').suites[0].tests;
    return { cases, outcomes: Object.fromEntries(caseResults.map(({ name, outcome }) => [name, outcome])) };
  };
  const others = { [PARAMS]: 'failed', [LONG]: 'failed', hidden: 'failed' };
  for (const [act, acts] of Object.entries({ abort: 'crashed', exit: 'failed', hang: 'timeout' }))
    t.same(await failuresWith(act), {
      cases: { ran: 10, passed: 6, skipped: 0, failed: 4, missing: 0 },
      outcomes: { ...others, acts },
    });
});
