// What every report says about cases, like failures, rates and GPUs.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { Writable } from 'node:stream';
import { parseXml } from '@rgrove/parse-xml';
import { execa } from 'execa';
import t from 'tap';
import { reportToGitHub, writeReports } from '../../dist/report/files.js';
import { renderJunitCases } from '../../dist/report/junit/cases.js';
import { printSummary } from '../../dist/report/summary.js';
import { Terminal } from '../../dist/report/terminal.js';
import { mergeRecords } from '../../dist/verdict/verdict.js';
import { casesOf, writeShards } from '../support/htmlRecords.js';
import { Sandbox } from '../support/sandbox.js';

const elements = (node, name) =>
  (node.children ?? []).flatMap((child) => (child.name === name ? [child] : elements(child, name)));

/** Each testcase as its name and what it holds, such as `S.c0 failure`. */
const testcasesIn = (xml) =>
  elements(parseXml(xml), 'testcase').map(({ attributes, children }) =>
    [attributes.name, ...children.map(({ name }) => name)].join(' '),
  );

/** Every report of one shard with these tests. `texts` are those that people read. */
function reportsOf(t, tests, options) {
  const box = new Sandbox(t);
  writeShards(box.path('shards'), [tests], options);
  const report = mergeRecords([box.path('shards')]);
  const log = { error: (message) => t.fail(message) };
  const printed = (env, print) => {
    let text = '';
    const stream = new Writable({ write: (chunk, _, done) => done(void (text += chunk)) });
    print(new Terminal(stream, stream, env), env);
    return text;
  };
  writeReports(report, { folder: box.dir }, log);
  const github = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: box.path('step.md') };
  const texts = {
    console: printed({}, (terminal) => printSummary(terminal, report, { withOutput: true })),
    annotations: decodeURIComponent(
      printed(github, (terminal) => reportToGitHub(report, terminal, github, log)),
    ),
    step: box.read('step.md').replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code)),
    junit: parseXml(box.read('junit.xml')).text,
    html: box.read('report.html'),
  };
  const summary = JSON.parse(box.read('summary.json'));
  const everywhere = (wanted) => {
    for (const [name, text] of Object.entries(texts)) t.ok(text.includes(wanted), `${name} has ${wanted}`);
  };
  return { box, report, texts, summary, tests: summary.suites[0].tests, everywhere };
}

const wrong = { name: 'Gemm.f16/*', status: 'failed', seconds: 1, message: 'gemm.cpp:12: off by 0.5' };

t.test('a failing case has its own message and command in every report', (t) => {
  const crash = { name: 'Trsm.big', position: 7, status: 'crashed', seconds: 2, first: true };
  const header = { settings: { cases: ['Gemm*', 'Trsm*'], seed: 5 }, variables: { BUILD_VARIANT: 'asan' } };
  const test = {
    name: 'blas',
    lane: 3,
    everyCase: [...casesOf('Ok', 2), ...casesOf('Skip', 1, 'skipped'), wrong, crash],
    unreached: { count: 40 },
    command: ['/opt/rocm/bin/blas test', '--quick'],
    workingDirectory: '/opt/rocm/bin',
  };
  const narrowed = [{ component: 'blas', name: 'blas', cases: header.settings.cases }];
  const { box, texts, tests, everywhere } = reportsOf(t, [test, { name: 'plain' }], { header, narrowed });
  const start =
    'env BUILD_VARIANT=asan rocm-ctest run blas --rocm-path /opt/rocm --test-type full --gpu-arch gfx942';
  const run = `${start} --seed 5 --shard 1/1 --test blas`;
  const whole = `${run} --case 'Gemm*' --case 'Trsm*'`;
  t.match(tests[0], { cases: { failed: 2, missing: 40 }, reproduce: whole, host: 'node-1', gpus: [2] });
  const [first, second] = tests[0].caseResults;
  t.same(
    [first.outcome, first.reproduce, first.reproduceAfterOthers],
    ['crashed', `${run} --case Trsm.big --case-position 7`, undefined],
  );
  t.same(
    [second.explanation, second.reproduce, second.reproduceAfterOthers],
    [`failed: ${wrong.message}`, `${run} --case 'Gemm.f16/\\*'`, whole],
  );
  for (const wanted of [wrong.message, '--case Trsm.big --case-position 7', `--case 'Gemm*' --case 'Trsm*'`])
    everywhere(wanted);
  for (const text of [texts.console, texts.step, texts.junit])
    t.match(
      text,
      /command: cd \/opt\/rocm\/bin (&&|&amp;&amp;) '\/opt\/rocm\/bin\/blas test' --quick[^]*Trsm.big[^]*40 cases never ran/,
    );
  t.match(texts.annotations, /^::error title=Trsm.big crashed in blas::/);
  t.same(testcasesIn(box.read('junit.xml')), ['blas failure', 'plain']);
  t.same(testcasesIn(box.read('junit-cases.xml')), [
    'blas error',
    'Trsm.big failure',
    'Gemm.f16/* failure',
    'Skip.c0 skipped',
    'Ok.c0',
    'Ok.c1',
  ]);
  t.end();
});

t.test("cases that failed in different lanes each get their lane's slice", (t) => {
  const slice = { index: 0, total: 1 };
  const portions = [0, 1].map((index) => ({
    reason: 'balance',
    slice: { index, total: 2 },
  }));
  const lanes = portions.map((portion, n) => ({
    name: 'blas',
    slice,
    portion,
    lane: n + 1,
    everyCase: casesOf(`S${n}`, 1, 'failed'),
  }));
  const { texts, tests } = reportsOf(t, lanes, {
    events: [{ type: 'cases-owed', name: 'blas', slice, portions }],
  });
  t.match(
    tests[0].caseResults.map(({ reproduceAfterOthers }) => reproduceAfterOthers),
    [/--shard 1\/2 --test blas$/, /--shard 2\/2 --test blas$/],
  );
  t.match(texts.console, /the slices that they ran in.*\n.*--shard 1\/2.*\n.*--shard 2\/2/);
  t.end();
});

t.test("the command for a failure's GPU holds under inherited variables", async (t) => {
  const header = { launcher: ['sh', '-c', 'env | grep -e _VISIBLE_ -e _ORDINAL'] };
  const { tests, texts } = reportsOf(t, [{ name: 'a', lane: 3, status: 'failed' }], { header });
  const env = {
    ROCR_VISIBLE_DEVICES: '4,5',
    HIP_VISIBLE_DEVICES: '1',
    CUDA_VISIBLE_DEVICES: '1',
    GPU_DEVICE_ORDINAL: '1',
  };
  t.equal((await execa('bash', ['-c', tests[0].reproduceOnGpu], { env })).stdout, 'ROCR_VISIBLE_DEVICES=2');
  t.match(texts.console, `on GPU 2 of node-1:\n${' '.repeat(12)}${tests[0].reproduceOnGpu}\n`);
});

t.test('a retired GPU and a notice are in every report, and void results are no failures', (t) => {
  const retired = {
    index: 1,
    pci: '0000:c1:00.0',
    uncorrectableErrors: 3,
    evidence: 'a control failed there',
  };
  const { box, texts, summary, everywhere } = reportsOf(
    t,
    [
      { name: 'a', lane: 2, status: 'failed', output: 'sick output', voided: true },
      { name: 'b' },
      { name: 'b', lane: 2, status: 'failed', check: true },
      { name: 'a' },
    ],
    { retired, omissions: ['the folder x cannot be read'] },
  );
  everywhere('GPU 1 of node-1 (PCI 0000:c1:00.0, 3 uncorrectable errors) was retired');
  everywhere('the folder x cannot be read');
  t.same(summary.suites[0].shards[0].retiredGpus, [{ host: 'node-1', ...retired }]);
  t.match(summary.suites[0].tests[0].executions, [{ status: 'failed', voided: true }, { status: 'passed' }]);
  t.match(texts.console, /WARNING GPU 1 .*\n +PASSED 2 tests: 2 passed\n$/);
  t.equal(texts.console.match(/was retired/g).length, 1);
  t.notMatch(texts.annotations, '::error');
  t.same(testcasesIn(box.read('junit.xml')), ['a', 'b']);
  t.end();
});

t.test('like failures are counted together, and each can still be reached', (t) => {
  const diagnosis = {
    kind: 'no-device',
    summary: 'no GPU was visible',
    line: 'hipErrorNoDevice',
    advice: 'run doctor',
  };
  const alike = Array.from({ length: 135 }, (_, n) => ({ name: `t${n}`, status: 'failed', diagnosis }));
  const exit = (name, exitCode) => ({
    name,
    status: 'failed',
    cause: 'it exited with a non-zero code',
    diagnosis: { kind: 'exit-code', summary: 'it exited with a non-zero code', exitCode },
  });
  const { texts, summary, tests, everywhere } = reportsOf(t, [
    ...alike,
    exit('x', 1),
    exit('y', 1),
    exit('z', 127),
  ]);
  for (const wanted of ['135 tests: no GPU was visible', 'hipErrorNoDevice', 'run doctor', '(exit code 127)'])
    everywhere(wanted);
  t.same(texts.console.match(/(?<= FAIL )\w+/g), ['t0', 'x', 'y', 'z']);
  t.same(summary.causes, [
    { causeKind: 'no-device', summary: 'no GPU was visible', tests: 135, cases: 0, advice: 'run doctor' },
  ]);
  t.equal(
    tests.filter((test) => test.causeKind === 'no-device' && test.evidence && test.reproduce).length,
    135,
  );
  t.match(tests.at(-1), { causeKind: 'exit-code', exitCode: 127 });
  t.end();
});

t.test('rounds give a rate for each GPU, and no copies of one failure', (t) => {
  const rounds = Array.from({ length: 200 }, (_, n) => ({
    name: 'race',
    round: n + 1,
    lane: (n % 2) + 1,
    ...(n % 4 === 1 && { status: 'failed', output: 'lost the race' }),
  }));
  const { texts, tests, everywhere } = reportsOf(t, rounds, { header: { settings: { repeat: 200 } } });
  everywhere('failed 50 of 200 (0 of 100 on GPU 0, 50 of 100 on GPU 1)');
  t.match(texts.console, /Suite .*, 200 rounds/);
  t.match(tests[0].rate, { failed: 50, runs: 200 });
  for (const [name, text] of Object.entries(texts)) t.ok(text.match(/lost the race/g).length <= 3, name);
  t.end();
});

t.test('an expected failure shows with its reason, and is neither a failure nor a pass in JUnit', (t) => {
  const knownFailures = [
    { test: 'old', reason: 'ticket 12', source: 'known.yaml:3' },
    { case: 'Gemm.*', reason: 'ticket 34', source: 'known.yaml:5' },
  ];
  const { box, texts, tests } = reportsOf(
    t,
    [
      { name: 'blas', everyCase: [...casesOf('Ok', 1), wrong] },
      { name: 'old', status: 'failed' },
    ],
    { header: { knownFailures } },
  );
  for (const text of [texts.console, texts.step])
    t.match(text, /blas, case Gemm.f16.*ticket 34.*\n.*old - .*ticket 12/);
  t.match(tests, [
    { caseResults: [{ outcome: 'expected-failure', knownFailure: 'ticket 34' }] },
    { knownFailure: 'ticket 12' },
  ]);
  t.match(testcasesIn(box.read('junit.xml')), [/^blas skipped/, /^old skipped/]);
  t.same(testcasesIn(box.read('junit-cases.xml')), ['Gemm.f16/* skipped', 'Ok.c0']);
  t.end();
});

t.test('a known crash is not given as the cause of a new failure, and keeps its reason', (t) => {
  const knownFailures = [
    { case: 'Trsm.big', reason: 'ticket 12', source: 'known.yaml:3' },
    { test: 'old', case: 'Gemm.*', reason: 'ticket 34', source: 'known.yaml:5' },
  ];
  const diagnosis = { kind: 'gpu-hang', summary: 'the GPU hung', line: 'HW Exception', signal: 'SIGABRT' };
  const everyCase = [
    { ...wrong, diagnosis: { kind: 'assertion', summary: 'an assertion failed', line: wrong.message } },
    { name: 'Trsm.big', status: 'crashed', seconds: 1, diagnosis },
  ];
  const both = ['new', 'old'].map((name) => ({ name, everyCase, diagnosis, status: 'crashed' }));
  const { box, texts, tests } = reportsOf(t, both, { header: { knownFailures } });
  t.has(tests[0], { name: 'new', causeKind: 'assertion', signal: undefined });
  t.notMatch(texts.console, /hung|HW Exception|SIGABRT/);
  t.match(box.read('junit.xml'), /<skipped message="known failure: ticket \d+; ticket \d+ \(2 /);
  t.end();
});

t.test('thousands of failing cases give bounded reports, in which a rare cause still shows', (t) => {
  const because = (kind) => ({
    message: 'x'.repeat(300),
    diagnosis: { kind, summary: `a ${kind}`, line: kind },
  });
  const everyCase = [
    ...casesOf('Many', 6000, 'failed', because('assertion')),
    ...casesOf('Rare', 1, 'failed', because('fault')),
  ];
  const { texts, tests, everywhere } = reportsOf(t, [
    { name: 'blas', everyCase },
    { name: 'other', status: 'failed' },
  ]);
  everywhere('Rare.c0');
  t.match(texts.console, /5971 more cases[^]*Cause 6000 cases in 1 test: a assertion/);
  t.match(texts.annotations, /title=other failed::[^]*::5993 more/);
  for (const name of ['console', 'annotations', 'step', 'junit']) t.ok(texts[name].length < 50_000, name);
  t.equal(tests[0].caseResults.length, 6001);
  t.end();
});

t.test('junit-cases.xml drops passes first, says so, and is never greener than the run', (t) => {
  const everyCase = [...casesOf('Ok', 50), ...casesOf('Skip', 2, 'skipped'), ...casesOf('Bad', 3, 'failed')];
  const { box, report } = reportsOf(t, [{ name: 'blas', everyCase }]);
  const within = (limits) => renderJunitCases(report, { bytes: 1e6, testcases: 1000, ...limits }).join('');
  const bad = ['Bad.c0 failure', 'Bad.c1 failure', 'Bad.c2 failure'];
  t.equal(testcasesIn(within({})).length, 55);
  t.same(testcasesIn(within({ testcases: 6 })), [
    ...bad,
    'Skip.c0 skipped',
    'Skip.c1 skipped',
    'Ok.c0',
    'cases left out skipped',
  ]);
  t.match(within({ testcases: 6 }), "leaves out 49 cases to stay within GitLab's limits");
  t.same(testcasesIn(within({ testcases: 1 })), [bad[0], 'cases left out failure']);
  t.ok(Buffer.byteLength(within({ bytes: 3000 })) < 4000);
  rmSync(box.path('shards/1/cases-0.jsonl'));
  t.match(within({}), 'leaves out 52 cases because case files beside the record are missing');
  const cases = { ran: 6, passed: 5, skipped: 0, failed: 1 };
  const crashed = { name: 'catch', everyCase: casesOf('Bad', 1, 'crashed'), status: 'crashed', cases };
  t.match(
    reportsOf(t, [crashed]).box.read('junit-cases.xml'),
    'leaves out 5 cases because their program crashed without naming them',
  );

  const passing = { name: 'blas', everyCase: casesOf('Ok', 1) };
  const casesFor = (...tests) => testcasesIn(reportsOf(t, tests).box.read('junit-cases.xml'));
  t.same(casesFor(passing, { name: 'plain', status: 'failed' }), ['plain failure', 'Ok.c0']);
  t.same(casesFor({ ...passing, status: 'crashed' }), ['blas failure', 'Ok.c0']);
  t.same(casesFor({ name: 'blas', everyCase: casesOf('Skip', 1, 'skipped') }), [
    'Skip.c0 skipped',
    'verdict error',
  ]);
  const retry = { ...passing, attempt: 2, everyCase: casesOf('Ok', 2) };
  t.same(casesFor({ ...passing, everyCase: casesOf('Ok', 1, 'failed') }, retry), [
    'Ok.c0 flakyFailure',
    'Ok.c1',
  ]);
  t.end();
});

t.test("a merge without cases removes an earlier merge's junit-cases.xml", (t) => {
  const { box } = reportsOf(t, [{ name: 'blas', everyCase: casesOf('Ok', 1) }]);
  t.match(readFileSync(box.path('junit-cases.xml'), 'utf8'), 'Ok.c0');
  writeReports(reportsOf(t, [{ name: 'plain' }]).report, { folder: box.dir }, {});
  t.notOk(existsSync(box.path('junit-cases.xml')));
  t.end();
});
