// junit-cases.xml
import { existsSync, readFileSync, rmSync } from 'node:fs';
import t from 'tap';
import { writeReports } from '../../../dist/report/files.js';
import { renderJunitCases } from '../../../dist/report/junit/cases.js';
import { casesOf } from '../../support/htmlRecords.js';
import { reportsOf, testcasesIn } from '../../support/reports.js';

t.test('junit-cases.xml keeps a case of each cause in a flood', async (t) => {
  const rare = casesOf('Rare', 1, 'failed', { diagnosis: { kind: 'no-kernel', summary: 'no code' } });
  const { report } = reportsOf(t, [{ name: 'blas', everyCase: [...casesOf('Bad', 30, 'failed'), ...rare] }]);
  const xml = renderJunitCases(report, { bytes: 1e6, testcases: 3 }).join('');
  t.ok(testcasesIn(xml).includes('Rare.c0 failure'));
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
