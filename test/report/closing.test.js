// The report that ends a run: one screen, whatever has failed.
import t from 'tap';
import { casesOf } from '../support/htmlRecords.js';
import { because, closingReport, reportOf } from '../support/reports.js';

const linesOf = (text) => text.split('\n').slice(0, -1);
const times = (text, wanted) => text.split(wanted).length - 1;

/** Failing cases, each at a line of its own and with a long message. */
const withOwnCauses = (amount) =>
  casesOf('Many', amount, 'failed').map((own, n) => ({
    ...own,
    ...because(
      'assertion',
      `an assertion failed at a.cpp:${n}`,
      `a.cpp:${n}: Failure${'\nwrong'.repeat(30)}`,
    ),
  }));

t.test('thousands of causes take 40 lines, which count those left out', async (t) => {
  const { report } = reportOf(t, [{ name: 'blas', everyCase: withOwnCauses(3000) }]);
  const text = closingReport(report, { folder: '/results' });
  t.equal(linesOf(text).length, 40);
  const [, more] = /… (\d+) more causes: see report.html\n/.exec(text);
  t.equal(times(text, ' FAIL ') + Number(more), 3000);
  t.match(
    text,
    /FAIL case Many.c0 .*\n +\| a.cpp:0: Failure\n[^]*? --case Many.c0\n/,
    'the first has its example',
  );
  t.match(text, /Reports \/results\n +FAILED 3000 cases in 1 test: 3000 failed\n$/);
});

t.test('a rare cause is kept beside a common one, and beside a flood of another kind', async (t) => {
  const everyCase = [
    ...withOwnCauses(500),
    ...casesOf('Common', 6000, 'failed', because('no-kernel', 'the build has no code for this GPU')),
    ...casesOf('Rare', 1, 'failed', because('out-of-memory', 'the GPU ran out of memory')),
    ...casesOf('Last', 1, 'crashed', because('heap', 'the heap is corrupt')),
  ];
  const text = closingReport(reportOf(t, [{ name: 'blas', everyCase }]).report);
  t.ok(linesOf(text).length <= 40);
  t.match(text, 'FAIL 6000 cases: the build has no code for this GPU\n');
  for (const name of ['Rare.c0', 'Last.c0'])
    t.match(text, new RegExp(` case ${name} - (.*)\\n +\\| \\1, it said\\n(.*\\n)?.* --case ${name}\\n`));
});

t.test('flaky cases, known failures, skips and a retired GPU keep their lines in a flood', async (t) => {
  const first = [...casesOf('Moody', 1, 'failed'), ...casesOf('Skip', 7, 'skipped')];
  const { report } = reportOf(
    t,
    [
      { name: 'blas', everyCase: withOwnCauses(500) },
      { name: 'old', status: 'failed' },
      { name: 'solver', lane: 2, status: 'failed', voided: true },
      { name: 'solver', everyCase: first },
      {
        name: 'solver',
        attempt: 2,
        everyCase: [...casesOf('Moody', 1), ...first.slice(1)],
        skips: [{ reason: 'needs 2 GPUs', count: 7 }],
      },
    ],
    {
      header: { knownFailures: [{ test: 'old', reason: 'ticket 12', source: 'known.yaml:3' }] },
      retired: { index: 1, evidence: 'a control failed there' },
    },
  );
  const text = closingReport(report);
  t.ok(linesOf(text).length <= 40);
  t.match(text, /^ +FLAKY case Moody.c0 /m);
  t.match(text, /^ KNOWN FAIL old .*ticket 12/m);
  t.match(text, /^ +SKIP 7 cases: needs 2 GPUs$/m);
  t.match(text, /^ +WARNING GPU 1 of node-1 was retired/m);
});

t.test('on a terminal of 100 columns it takes 40 rows, and only a command is wider', async (t) => {
  const words = 'the result differs from the reference '.repeat(6).trim();
  const everyCase = Array.from({ length: 8 }, (_, n) =>
    casesOf(`Suite${n}_${'f32_r_'.repeat(30)}`, 5, 'failed', because(`kind-${n}`, `${n}: ${words}`)),
  ).flat();
  const { report } = reportOf(t, [{ name: 'blas', everyCase }]);
  const lines = linesOf(closingReport(report, { columns: 100, env: { NO_COLOR: '1' }, folder: '/results' }));
  t.ok(lines.reduce((rows, { length }) => rows + Math.ceil(length / 100), 0) <= 40);
  t.equal(lines.filter((line) => / FAIL 5 cases: /.test(line)).length, 8);
  t.same(
    lines.filter((line) => line.length > 100 && !/^ +rocm-ctest run /.test(line)),
    [],
  );
  t.same(
    lines.slice(1).filter((line) => !/^ *\S* /.test(line.slice(0, 12)) || line[11] !== ' '),
    [],
    'broken lines keep the margin',
  );

  const alone = reportOf(t, [{ name: 'blas', everyCase: everyCase.slice(0, 1) }]).report;
  t.match(
    closingReport(alone, { columns: 100 }),
    ` --test blas --case ${everyCase[0].name}\n`,
    'a command is whole',
  );
});

t.test('a message is said once, for all cases and tests that have it', async (t) => {
  const message = 'a.cpp:7: Failure\nhipErrorNoBinaryForGpu';
  const inLoop = because('no-kernel', 'the build has no code for this GPU', `${message}\n`.repeat(4));
  const tests = ['a', 'b'].map((name) => ({
    name,
    everyCase: casesOf(name, 50, 'failed', inLoop),
    output: message,
    diagnosis: inLoop.diagnosis,
  }));
  const text = closingReport(reportOf(t, tests).report);
  for (const words of [...message.split('\n'), 'has no code', 'rocm-ctest run'])
    t.equal(times(text, words), 1, words);
  t.match(text, 'FAIL 100 cases in 2 tests: ');
});

t.test('the output of cases that passed is not quoted', async (t) => {
  const passes = '[ RUN      ] S.c0\nall is well\n[       OK ] S.c0 (1 ms)\n';
  const everyCase = [...casesOf('S', 1), { name: 'S.c1', status: 'crashed', seconds: 1 }];
  const { report } = reportOf(t, [
    { name: 'a', status: 'crashed', everyCase, output: `${passes}[ RUN      ] S.c1\nin the case\n` },
    { name: 'b', status: 'crashed', output: `${passes}after the cases\n` },
    { name: 'c', status: 'interrupted', output: passes },
  ]);
  t.same(closingReport(report).match(/(?<=\| ).*/g), ['in the case', 'after the cases']);
});

t.test('--verbose has no limit of 40 lines', async (t) => {
  const { report } = reportOf(t, [{ name: 'blas', everyCase: withOwnCauses(60) }]);
  const text = closingReport(report, { verbose: true });
  t.equal(times(text, ' reproduce: '), 60);
  t.equal(times(text, '| wrong'), 60 * 30);
  t.notMatch(text, 'more cause');
});

t.test('a name cannot forge a line', async (t) => {
  const name = 'a\n     PASSED \x1b[2J';
  const { report } = reportOf(t, [
    { name, status: 'failed' },
    { name: 'b', everyCase: casesOf(name, 2, 'failed') },
  ]);
  const text = closingReport(report);
  t.notMatch(text, /^ *PASSED/m);
  t.notOk(text.includes('\x1b'));
  t.match(text, String.raw`FAIL a\n     PASSED \x1b[2J - failed`);
});
