// What every report says about cases, like failures, rates and GPUs.
import t from 'tap';
import { partsToShow } from '../../dist/report/failure.js';
import { casesOf } from '../support/htmlRecords.js';
import { reportsOf, testcasesIn } from '../support/reports.js';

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
  const { box, texts, annotations, tests, everywhere } = reportsOf(t, [test, { name: 'plain' }], {
    header,
    narrowed,
  });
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
  for (const wanted of [wrong.message, '--case Trsm.big --case-position 7']) everywhere(wanted);
  everywhere(`--case 'Gemm*' --case 'Trsm*'`, ['verbose', 'junit', 'html']);
  everywhere('40 cases never ran', ['console', 'verbose', 'annotations', 'step', 'junit']);
  everywhere(`command: cd /opt/rocm/bin && '/opt/rocm/bin/blas test' --quick`, ['verbose', 'junit']);
  t.notMatch(texts.console, /blas test|Gemm\*/, 'by default, one command for each cause');
  t.same(
    annotations.filter(({ level }) => level === 'error').map(({ title }) => title),
    ['rocm-ctest: problem', 'Trsm.big: crashed', 'Gemm.f16/*: failed'],
  );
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
  t.match(texts.console, /WARNING GPU 1 .*\n +Suite .*\n +PASSED 2 tests: 2 passed\n$/);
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
  t.same(texts.console.match(/(?<= FAIL ).*?(?=:| - )/g), ['135 tests', 'x', 'y', 'z']);
  t.has(summary.causes[0], { causeKind: 'no-device', summary: 'no GPU was visible', advice: 'run doctor' });
  t.same(
    summary.causes.map(({ example, tests, cases }) => ({ example, tests, cases })),
    [
      { example: 't0', tests: 135, cases: 0 },
      ...['x', 'y', 'z'].map((example) => ({ example, tests: 1, cases: 0 })),
    ],
  );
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
    t.match(text, /1 case.* and 1 test: ticket 34 \(1\); ticket 12 \(1\)$/m);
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
  const { texts, annotations, tests, everywhere } = reportsOf(t, [
    { name: 'blas', everyCase },
    { name: 'other', status: 'failed' },
  ]);
  everywhere('Rare.c0');
  t.match(texts.console, /FAIL 6000 cases: a assertion\n +Many: 6000 of 6000\n/);
  t.same(
    annotations.map(({ title }) => title),
    ['6000 cases: a assertion', 'Rare.c0: a fault', 'other: failed'],
  );
  for (const name of ['console', 'verbose', 'annotations', 'step', 'junit'])
    t.ok(texts[name].length < 50_000, name);
  t.equal(tests[0].caseResults.length, 6001);
  t.end();
});

t.test('of the slices that never started, only a hundred are shown', async (t) => {
  const parts = Array.from({ length: 500 }, (_, shard) => ({ shard, executions: shard === 400 ? [{}] : [] }));
  const shown = partsToShow({ parts, worst: parts[300] }).map(({ shard }) => shard);
  t.same(shown.slice(98), [98, 99, 300, 400]);
});

t.test('a known failure shows what its cause is this time', (t) => {
  const diagnosis = { kind: 'gpu-hang', summary: 'the GPU hung', line: 'HW Exception' };
  const consoleFor = (reason) => {
    const knownFailures = [{ case: 'Gemm.*', reason, source: 'known.yaml:3' }];
    const everyCase = [...casesOf('Ok', 1), { ...wrong, diagnosis }];
    return reportsOf(t, [{ name: 'blas', everyCase }], { header: { knownFailures } }).texts.console;
  };
  t.match(consoleFor('rounding'), /known failure: rounding \(failed\); this time: the GPU hung$/m);
  t.match(consoleFor('the GPU hung'), /known failure: the GPU hung \(failed\)$/m);
  t.end();
});
