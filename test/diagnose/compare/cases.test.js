import t from 'tap';
import { compareSides } from '../../../dist/diagnose/compare/changes.js';
import { comparisonBlocks, comparisonJson } from '../../../dist/diagnose/compare/report.js';
import { readSides } from '../../../dist/diagnose/compare/sides.js';
import { renderBlocks } from '../../../dist/text/document.js';
import { portion, record, writeAll } from '../../support/records.js';

function compare(before, after, options) {
  const sides = readSides(writeAll(t, before, options), writeAll(t, after, options), {});
  const comparison = compareSides(sides, { factor: 2, seconds: 1 });
  const json = comparisonJson(comparison);
  const lists = Object.entries(json.cases).filter(([, cases]) => cases.length > 0);
  return {
    ...json,
    cases: Object.fromEntries(
      lists.map(([category, cases]) => [category, cases.map(({ name }) => name).join()]),
    ),
    text: renderBlocks(comparisonBlocks(comparison), 'text'),
  };
}

const ran = (cases, header) => record(header).run({ cases });
const failing = (amount) =>
  Object.fromEntries(Array.from({ length: 600 }, (_, n) => [`c${n}`, n < amount ? 'failed' : 'passed']));

t.test('a much slower case is named', async (t) => {
  const timed = (times) =>
    record().run({
      cases: { slow: 'passed', little: 'passed', same: 'passed' },
      times: (_, at) => times[at],
    });
  const result = compare(timed([1.1, 0.01, 5]), timed([3, 0.5, 5.5]));
  t.same([result.exitCode, result.cases], [0, { slower: 'slow' }]);
  t.match(result.text, /slow +t +1\.1s +3s/);
});

t.test('every kind of change to a case', async (t) => {
  const before = ran({
    same: 'passed',
    breaks: 'passed',
    hides: 'passed',
    gone: 'passed',
    mended: 'failed',
    broken: 'failed',
    dropped: 'failed',
  });
  const after = ran({
    same: 'passed',
    breaks: 'failed',
    hides: 'skipped',
    fresh: 'passed',
    mended: 'passed',
    broken: 'failed',
  });
  const result = compare(before, after);
  t.match(result, { exitCode: 1, newlyFailing: [{ name: 't' }], stillFailing: { length: 0 } });
  t.same(result.cases, {
    newlyFailing: 'breaks',
    fixed: 'mended',
    stillFailing: 'broken',
    newlySkipped: 'hides',
    added: 'fresh',
    removed: 'dropped,gone',
  });
  t.match(compare(before, after, { caseFiles: false }), {
    exitCode: 1,
    cases: { newlyFailing: 'breaks', stillFailing: 'broken', added: undefined },
  });
});

t.test('more failing cases in a test that already failed are a new failure', async (t) => {
  const worse = compare(ran(failing(4)), ran(failing(503)));
  t.match(worse, {
    exitCode: 1,
    text: /failed \(4 of 600 cases\) +failed \(503 of 600 cases\)[^]*499 cases \(the first 20/,
  });
  t.equal(compare(ran(failing(503)), ran(failing(4))).exitCode, 0);
});

t.test('a record of version 1 has no names, but its counts tell', async (t) => {
  const released = (failed) => {
    const built = record({ version: 1, settings: undefined }).run({ status: 'failed' });
    built.events.at(-1).cases = { ran: 600, passed: 600 - failed, skipped: 0, failed };
    return built;
  };
  const pairs = [
    [released(4), released(503)],
    [released(4), ran(failing(503))],
    [ran(failing(4)), released(503)],
    [released(4), ran(failing(4))],
  ];
  t.same(
    pairs.map(([before, after]) => compare(before, after).exitCode),
    [1, 1, 1, 0],
  );
});

t.test('a case that never ran is neither fixed nor removed', async (t) => {
  const cut = record().run({ cases: { a: 'crashed' }, rest: [portion('yz')] });
  const result = compare(ran({ a: 'failed', b: 'failed', c: 'passed' }), cut);
  t.same([result.exitCode, result.cases], [4, { stillFailing: 'a', uncompared: 'b' }]);
});

t.test('an expected failure is no new failure', async (t) => {
  const known = { knownFailures: [{ case: 'b', reason: 'bug 7', source: 'known.yaml:3' }] };
  const result = compare(ran({ a: 'passed', b: 'passed' }), ran({ a: 'passed', b: 'failed' }, known));
  t.match(result, { exitCode: 0, newlyExpected: [{ name: 't' }], cases: { newlyExpected: 'b' } });
});

t.test('thousands of failures on the earlier side are still told apart', async (t) => {
  const night = (isFailing) =>
    ran(
      Object.fromEntries(
        Array.from({ length: 3000 }, (_, n) => [`c${n}`, isFailing(n) ? 'failed' : 'passed']),
      ),
    );
  const { cases } = compare(
    night((n) => n !== 5),
    night((n) => n !== 2500),
  );
  t.match(cases, { newlyFailing: /^c5$/, fixed: /^c2500$/ });
});

t.test('a lone case is named if --case chose it, and is otherwise just its test', async (t) => {
  const chosen = { settings: { cases: ['a'] } };
  t.same(compare(ran({ a: 'passed' }, chosen), ran({ a: 'failed' }, chosen)).cases, { newlyFailing: 'a' });
  t.same(compare(ran({ a: 'passed' }), ran({ a: 'failed' })).cases, {});
});

t.test("ROCm's variables are compared, if both runs recorded them", async (t) => {
  const run = (inherited) => ran({ a: 'passed' }, { inherited });
  const later = () => run({ AMD_LOG_LEVEL: '3', NCCL_DEBUG: 'WARN' });
  t.same(
    compare(run({ NCCL_DEBUG: 'WARN' }), later()).differences.map(({ what, after }) => [what, after]),
    [['$AMD_LOG_LEVEL', ['3']]],
  );
  t.same(compare(run(undefined), later()).differences, []);
});
