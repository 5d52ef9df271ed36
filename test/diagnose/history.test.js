import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import t from 'tap';
import { findHistory } from '../../dist/diagnose/history/changes.js';
import { formatEntries, suggestEntries } from '../../dist/diagnose/history/entries.js';
import { historyJson } from '../../dist/diagnose/history/json.js';
import { readNights } from '../../dist/diagnose/history/read.js';
import { findSlowdown } from '../../dist/diagnose/history/slower.js';
import { historyBlocks } from '../../dist/diagnose/history/text.js';
import { LISTS, findTrend } from '../../dist/diagnose/history/trend.js';
import { renderBlocks } from '../../dist/text/document.js';
import { readKnownFailures } from '../../dist/verdict/knownFailureFile.js';
import { KnownFailures } from '../../dist/verdict/knownFailures.js';
import { seeded } from '../support/model.js';
import { HOSTILE_NAMES } from '../support/names.js';
import { portion, record, writeAll } from '../support/records.js';

const MUCH = { factor: 2, seconds: 1 };
const MARKS = { P: 'passed', F: 'failed', f: 'flaky', S: 'skipped', '-': 'absent' };
const HOUR = 3600 * 1000;

const built = (night) => ({
  buildId: `build-${night}`,
  manifest: {
    commit: `t${night}`,
    runId: `${100 + night}`,
    projects: [
      { name: 'libs', commit: `c${night}`, repository: 'https://example.org/libs' },
      { name: 'still', commit: 'same' },
    ],
  },
});
const night = (number, cases, header, fields) =>
  record({ ...built(number), ...header }).run({ cases, ...fields });

/** `rows` has a letter for each night of each case. */
function nightsOf(rows, header) {
  return [...Object.values(rows)[0]].map((_, at) => {
    const named = Object.entries(rows).filter(([, letters]) => letters[at] !== '-');
    return night(
      at + 1,
      Object.fromEntries(named.map(([name, letters]) => [name, MARKS[letters[at]]])),
      header,
    );
  });
}

function historyOf(records, options) {
  const history = findHistory(readNights([writeAll(t, records, options)]), MUCH);
  const json = JSON.parse(JSON.stringify(historyJson(history)));
  const named = LISTS.map((list) => [list, json[list].map((item) => item.case ?? item.test).join()]);
  return {
    ...json,
    history,
    lists: Object.fromEntries(named.filter(([, names]) => names)),
    render: (format) => renderBlocks(historyBlocks(history), format),
  };
}

t.test('what the nights of one case add up to', async (t) => {
  for (const [letters, expected] of Object.entries({
    PPP: '',
    SSS: '',
    SPP: '',
    PPFF: 'failing 1 2',
    'P  F': 'failing 0 3',
    'PF  ': 'failing 0 1',
    PSSF: 'failing 0 3',
    FFF: 'failing  0',
    PFFPPF: 'failing 4 5',
    PFPPPPPPFF: 'flaky  ',
    PFPPPPPPFFF: 'failing 7 8',
    PfPPPPPPPPFF: 'failing 9 10',
    PFPPFPFP: 'flaky  ',
    PFPF: 'flaky  ',
    PFPFPFPFF: 'flaky  ',
    PPfP: 'flaky  ',
    'P F P': 'flaky  ',
    FFPFFP: 'flaky  ',
    PFFP: 'fixed 2 3',
    FP: 'fixed 0 1',
    PPSS: 'newlySkipped 1 2',
    FS: 'newlySkipped 0 1',
    'PF--': 'gone 1 2',
    'P-P': '',
  })) {
    const trend = findTrend([...letters].map((letter) => MARKS[letter]));
    t.equal(trend ? [trend.list, trend.before, trend.since].join(' ') : '', expected, letters);
  }
});

t.test('slower by more than its own noise', async (t) => {
  for (const [times, start] of [
    [[1, 3], 1],
    [[0.01, 0.5], undefined],
    [[1, 1.1, 1, 3, 3.2, 3], 3],
    [[1, 1, 3, 1], undefined],
    [[1, 4, 1, 3, 1, 5], undefined],
    [[10, 10.1, 9.9, 10, 10.2, 14, 13.8], 5],
    [[10, 10.1, 9.9, 10, 10.2, 14], undefined],
    [[10, 12, 8, 10, 12, 14, 13.8], undefined],
    [[9, 1, 1, 1, 1, 1, 1, 1, 1, 1, 3], 10],
  ])
    t.equal(findSlowdown(times, MUCH)?.start, start, times.join());
});

t.test('every list, with the commits between the builds', async (t) => {
  const records = nightsOf({
    same: 'PPPP',
    broke: 'PPFF',
    moody: 'PFPP',
    mended: 'FFPP',
    hid: 'PPPS',
    left: 'PP--',
    fresh: '--PP',
  });
  const result = historyOf(records.toReversed());
  t.same(result.lists, {
    failing: 'broke',
    flaky: 'moody',
    fixed: 'mended',
    newlySkipped: 'hid',
    gone: 'left',
  });
  t.match(result.failing[0], {
    component: 'blas',
    test: 't',
    lastGood: { runId: '102' },
    firstBad: { commits: { libs: 'c3' } },
  });
  t.same(result.failing[0].commits, [
    { project: 'libs', from: 'c2', to: 'c3', url: 'https://example.org/libs/compare/c2...c3' },
    { project: 'TheRock', from: 't2', to: 't3', url: 'https://github.com/ROCm/TheRock/compare/t2...t3' },
  ]);
  t.match(result.flaky, [{ failedNights: 1, ranNights: 4 }]);
  t.match(result.render('text'), 'commits: libs c2...c3  https://example.org/libs/compare/c2...c3');
  t.match(result.render('markdown'), 'libs c2...c3](<https://example.org/libs/compare/c2...c3>)');
  t.same(
    historyOf(records, { caseFiles: false }).lists,
    { failing: 'broke', flaky: 'moody', fixed: 'mended' },
    'without case files',
  );
});

t.test('the shards and reruns of a build are one night', async (t) => {
  const shard = (index, cases) => night(1, cases, { sliced: true, shard: { index, total: 2 } });
  t.match(historyOf([shard(1, { a: 'passed' }), shard(2, { b: 'failed' })]), {
    nights: { length: 1, 0: { problems: { length: 0 } } },
    failing: [{ case: 'b', lastGood: null }],
  });

  const after = (hours, builder) => {
    for (const event of builder.events) event.at += hours * HOUR;
    return builder;
  };
  const first = record({ rocmVersion: '7.1' }).run({ cases: { a: 'passed', b: 'failed' } });
  const next = after(24, record({ rocmVersion: '7.1' }).run({ cases: { a: 'failed', b: 'passed' } }));
  const rerun = after(
    30,
    first.rerun({ rocmVersion: '7.1' }).run({ portion: portion('b', 'retry'), cases: { b: 'passed' } }),
  );
  const result = historyOf([first, next, rerun]);
  t.equal(result.nights.length, 2, 'without a manifest, the date tells');
  t.same(result.lists, { failing: 'a', flaky: 'b' }, 'a late rerun belongs to the night that it answers');
});

t.test('a night that did not select or reach a case says nothing about it', async (t) => {
  const before = () => [night(1, { a: 'passed', b: 'passed' }), night(2, { a: 'passed', b: 'failed' })];
  const other = (fields) =>
    record({
      ...built(3),
      tests: ['u'],
      planned: {
        fingerprint: 'u',
        components: [{ name: 'blas', selected: 1, untiered: 0, leftOut: 1, ...fields }],
      },
    }).run({ name: 'u' });
  for (const [what, make] of Object.entries({
    'another tier': () => night(3, { a: 'passed' }, { tier: 'quick' }),
    'another seed': () => night(3, { a: 'passed' }, { settings: { seed: 5 } }),
    '--case': () =>
      night(3, { a: 'passed' }, { planned: { narrowed: [{ component: 'blas', name: 't', digest: 1 }] } }),
    GTEST_FILTER: () => night(3, { a: 'passed' }, { caseFilter: 'GTEST_FILTER=a' }),
    'a lost shard': () =>
      night(
        3,
        { a: 'passed' },
        { sliced: true, shard: { index: 1, total: 2 }, planned: { fingerprint: 'two' } },
      ),
    'a killed run': () => night(3, { a: 'passed' }, {}, { status: null }).kill(),
    'a filter on tests': () => other({ unselected: '7' }),
    'a filter in an older record': () => other({}),
  })) {
    for (const caseFiles of [true, false])
      t.same(historyOf([...before(), make()], { caseFiles }).lists, { failing: 'b' }, what);
  }
  t.same(historyOf([...before(), other({ unselected: '' })]).lists, { gone: 't' }, 'a test that is gone');
});

t.test('what both passes and fails on one build is flaky', async (t) => {
  const run = (a, header) => night(1, { a, b: 'failed' }, header);
  const expected = { failing: 'b', flaky: 'a' };
  t.same(historyOf([run('passed'), run('passed'), run('failed')]).lists, expected);
  t.same(historyOf([run('failed'), run('passed', { planned: { fingerprint: 'other' } })]).lists, expected);
  const plain = (status) => record(built(1)).run({ status });
  t.same(historyOf([plain('passed'), plain('failed')]).lists, { flaky: 't' });
});

t.test('a rerun on a new build speaks for what it ran', async (t) => {
  const first = night(1, { a: 'failed', b: 'passed' });
  const rerun = first.rerun(built(2)).run({ cases: { a: 'passed' } });
  t.same(historyOf([first, rerun]).lists, { fixed: 'a' });
});

t.test('architectures and variants have lists of their own', async (t) => {
  const runs = (header, letters) => nightsOf({ a: letters }, header);
  const result = historyOf([
    ...runs({ arch: 'gfx90a' }, 'PPP'),
    ...runs({ arch: 'gfx942', variables: { HSA_XNACK: '0' } }, 'FPP'),
    ...runs({ arch: 'gfx942', variables: { HSA_XNACK: '1' } }, 'PFF'),
  ]);
  t.match(result, {
    nights: { length: 3 },
    failing: { length: 1, 0: { arch: 'gfx942', variant: 'HSA_XNACK=1' } },
    fixed: { length: 1, 0: { arch: 'gfx942', variant: 'HSA_XNACK=0' } },
    flaky: { length: 0 },
  });
});

t.test('a test is listed for what its cases do not tell', async (t) => {
  const plain = (number, status, seconds) => record(built(number)).run({ status, seconds });
  t.same(historyOf([plain(1, 'passed', 1), plain(2, 'crashed', 1)]).lists, { failing: 't' });
  t.same(historyOf([plain(1, 'passed', 1), plain(2, 'passed', 9)]).lists, { slower: 't' });
  const timed = (number, seconds) =>
    night(
      number,
      { a: 'passed', b: 'passed' },
      {},
      { seconds, times: (name) => (name === 'a' ? seconds : 0) },
    );
  t.match(historyOf([timed(1, 1.1), timed(2, 9)]).slower, {
    length: 1,
    0: { case: 'a', secondsBefore: 1.1, secondsAfter: 9 },
  });
  const tornDown = night(2, { a: 'passed', b: 'failed' }, {}, { status: 'crashed', end: 'failed' });
  t.same(
    historyOf([night(1, { a: 'passed', b: 'passed' }), tornDown])
      .lists.failing.split(',')
      .sort(),
    ['b', 't'],
  );
});

t.test('no entry excuses all cases of a test', async (t) => {
  const tornDown = night(1, { a: 'passed', b: 'passed' }, {}, { status: 'crashed', end: 'failed' });
  t.match(historyOf([tornDown]), { lists: { failing: 't' }, suggestedKnownFailures: { length: 0 } });
});

t.test('a broken corner of a grid is one line', async (t) => {
  const rows = {};
  for (const routine of ['gemm', 'axpy'])
    for (const type of ['f16', 'f32', 'f64'])
      for (let size = 0; size < 40; size++)
        rows[`_/${routine}.blas/${type}_${size}`] = routine === 'axpy' && type === 'f64' ? 'PF' : 'PP';
  t.match(
    historyOf(nightsOf(rows)).render('text'),
    /- blas: 40 cases of axpy - failed; (axpy and f64|f64 and axpy): 40 of 40\n +such as /,
  );
});

t.test('known failures', async (t) => {
  const entry = (name, line, fields) => ({
    case: name,
    reason: 'why',
    source: `known.yaml:${line}`,
    ...fields,
  });
  const knownFailures = [
    entry('old', 1),
    entry('still', 2, { issue: 'https://example.org/7' }),
    entry('rare', 3, { flaky: true }),
    entry('g*', 4),
  ];
  const rows = {
    old: 'FFPPP',
    still: 'FFFFF',
    rare: 'PFPPP',
    g1: 'PPPPP',
    g2: 'FFFFF',
    fresh: 'PPPFF',
    moody: 'PFPFP',
  };
  const result = historyOf(nightsOf(rows, { knownFailures, arch: 'gfx942' }));
  t.match(result.staleKnownFailures, { length: 1, 0: { source: 'known.yaml:1', nightsWithoutFailure: 3 } });
  t.match(result.suggestedKnownFailures, [
    { case: 'fresh', arch: 'gfx942', reason: /^fails since 2026-01-15/ },
    { case: 'moody', flaky: true, reason: /^failed on 2 of 5 nights/ },
  ]);
  t.equal(result.suggestedKnownFailures.length, 2);
  t.match(result.render('text'), 'known: why  https://example.org/7');
});

t.test('ready-made entries are read back, and name exactly their cases', async (t) => {
  const names = [...HOSTILE_NAMES.filter((name) => name.trim() !== ''), 'a*', 'no', '1e3'];
  const { history } = historyOf(
    nightsOf({ ...Object.fromEntries(names.map((name) => [name, 'PF'])), ab: 'PP' }),
  );
  const file = join(t.testdir(), 'known.yaml');
  writeFileSync(file, formatEntries(suggestEntries(history).entries).text);
  const known = new KnownFailures(readKnownFailures([file]));
  const expects = (name) => known.expecting({ component: 'blas', name: 't' }, name) !== undefined;
  t.same([...names, 'ab'].filter(expects), names);

  const many = Array.from({ length: 5000 }, (_, n) => ({ test: 't', case: `${n}`.repeat(100), reason: 'r' }));
  const { text, amount } = formatEntries(many);
  writeFileSync(file, text);
  t.ok(amount > 2000);
  t.equal(readKnownFailures([file]).length, amount, 'too many for one file');
});

t.test('a link of a record is a link only if it is a web address', async (t) => {
  for (const issue of ['javascript:alert(1)', 'https://x/>)<script>']) {
    const knownFailures = [{ case: 'a', reason: 'r', source: 'k:1', issue }];
    t.notMatch(historyOf(nightsOf({ a: 'FF' }, { knownFailures })).render('markdown'), /javascript|script>/);
  }
});

t.test('how the nights were sharded changes nothing', async (t) => {
  const letters = fc.string({ unit: fc.constantFrom(...'PPFS'), minLength: 4, maxLength: 4 });
  fc.assert(
    fc.property(
      fc.array(letters, { minLength: 3, maxLength: 6 }),
      fc.array(fc.integer({ min: 1, max: 3 }), { minLength: 4, maxLength: 4 }),
      (all, totals) => {
        const rows = Object.fromEntries(all.map((own, n) => [`c${n}`, own]));
        const sharded = totals.flatMap((total, at) =>
          Array.from({ length: total }, (_, k) => {
            const own = all.flatMap((row, n) => (n % total === k ? [[`c${n}`, MARKS[row[at]]]] : []));
            return night(at + 1, Object.fromEntries(own), { sliced: true, shard: { index: k + 1, total } });
          }),
        );
        const [whole, divided] = [nightsOf(rows), sharded].map((records) => {
          const result = historyOf(records);
          return LISTS.flatMap((list) =>
            result[list].flatMap((item) => (item.case ? `${list} ${item.case} ${item.firstBad?.id}` : [])),
          )
            .sort()
            .join();
        });
        return whole === divided;
      },
    ),
    seeded(30),
  );
  t.pass('30 histories');
});

t.test('a case that fails for a new cause shows the cause of its first bad night too', async (t) => {
  const FAULT = 'a GPU memory fault';
  const at = (line) => `an assertion failed at a.cpp:${line}`;
  const nights = [
    { changed: undefined, moved: undefined, relapsed: FAULT, returned: undefined, steady: undefined },
    { changed: undefined, moved: undefined, relapsed: FAULT, returned: undefined, steady: undefined },
    { changed: at(1), moved: at(10), relapsed: undefined, returned: FAULT, steady: FAULT },
    { changed: 'a hang', moved: at(10), relapsed: undefined, returned: at(1), steady: FAULT },
    { changed: FAULT, moved: at(12), relapsed: at(1), returned: FAULT, steady: FAULT },
  ].map((causes, index) => {
    const statuses = Object.entries(causes).map(([name, cause]) => [name, cause ? 'failed' : 'passed']);
    const own = night(index + 1, Object.fromEntries(statuses));
    for (const failed of own.events.find(({ type }) => type === 'cases-finished').cases) {
      const summary = causes[failed.name];
      failed.diagnosis = { kind: summary === FAULT ? 'gpu-memory-fault' : 'assertion', summary };
    }
    return own;
  });
  const { failing, render, suggestedKnownFailures } = historyOf(nights);
  t.match(suggestedKnownFailures.find((entry) => entry.case === 'changed').reason, `: ${at(1)}`);
  t.same(Object.fromEntries(failing.map((item) => [item.case, [item.firstCause, item.cause]])), {
    changed: [at(1), FAULT],
    moved: [undefined, at(12)],
    relapsed: [undefined, at(1)],
    returned: [undefined, FAULT],
    steady: [undefined, FAULT],
  });
  t.match(render('text'), `case changed - at first: ${at(1)}; since night 5: ${FAULT}\n`);
  t.match(render('text'), `2 cases - ${FAULT}\n`);
});
