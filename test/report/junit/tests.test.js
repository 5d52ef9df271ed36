// junit.xml
import { parseXml } from '@rgrove/parse-xml';
import t from 'tap';
import { renderJunit } from '../../../dist/report/junit/tests.js';
import { elements, reportOf, testcasesIn } from '../../support/reports.js';

const named = (prefix, length, fields) => Array.from({ length }, (_, n) => ({ name: prefix + n, ...fields }));
const within = (report, limits) => renderJunit(report, { bytes: 1e7, testcases: 1000, ...limits }).join('');

t.test('it drops passes first, then skips, and says so', async (t) => {
  const { report } = reportOf(t, [
    ...named('ok', 50),
    ...named('skip', 2, { status: 'skipped' }),
    ...named('wrong', 2, { status: 'failed' }),
  ]);
  const failures = ['wrong0 failure', 'wrong1 failure'];
  t.equal(testcasesIn(within(report)).length, 54);
  t.notMatch(within(report), 'left out');
  t.same(testcasesIn(within(report, { testcases: 5 })), [
    ...failures,
    'skip0 skipped system-out',
    'skip1 skipped system-out',
    'ok0',
    'tests left out skipped',
  ]);
  t.match(within(report, { testcases: 5 }), "leaves out 49 tests to stay within GitLab's limits");
  t.same(testcasesIn(within(report, { testcases: 1 })), [failures[0], 'tests left out failure']);
  t.match(within(report, { testcases: 1 }), '1 failure did not fit either');
});

t.test('failures with long output lose their details before any loses its name', async (t) => {
  const diagnosis = { kind: 'no-device', summary: 'no GPU was visible', line: 'hipErrorNoDevice' };
  const output = 'the résultat is <wrong>\n'.repeat(400);
  const { report } = reportOf(t, named('t', 200, { status: 'failed', output, diagnosis }));
  const bytes = 100_000;
  t.ok(Buffer.byteLength(within(report)) > 10 * bytes);
  const xml = within(report, { bytes });
  t.ok(Buffer.byteLength(xml) < bytes);
  const failures = elements(parseXml(xml), 'failure');
  t.equal(failures.filter(({ attributes }) => attributes.message === diagnosis.summary).length, 200);
  t.match(failures[0].text, /<wrong>\nran on: .*\nreproduce: /);
  t.equal(failures.at(-1).text, '');
});
