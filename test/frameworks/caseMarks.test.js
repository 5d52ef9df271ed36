import t from 'tap';
import { linesAfterEnd } from '../../dist/frameworks/caseMarks.js';

const countLinesAfterEnd = (tail) => linesAfterEnd(tail).length;

const RAN = '[==========] 2 tests from 1 test suite ran. (0 ms total)\n';
const FAILED = `${RAN}[  PASSED  ] 1 test.\n[  FAILED  ] 1 test, listed below:\n[  FAILED  ] S.b\n\n 1 FAILED TEST\n`;
const ENDINGS = {
  'GoogleTest, passed': `${RAN}[  PASSED  ] 2 tests.\n`,
  'GoogleTest, failed': FAILED,
  'GoogleTest, skipped': `${RAN}[  PASSED  ] 1 test.\n[  SKIPPED ] 1 test.\n`,
  'GoogleTest, with disabled cases': `${FAILED}  YOU HAVE 2 DISABLED TESTS\n\n`,
  'GoogleTest, in colour': `${RAN}\x1b[0;32m[  PASSED  ] \x1b[m2 tests.\n\x1b[0;33m  YOU HAVE 1 DISABLED TEST\n\n\x1b[m`,
  'pytest, passed': '======= 2 passed in 0.01s =======\n',
  'pytest, failed': 'FAILED t.py::b - assert 0\n=== 1 failed, 1 passed, 3 warnings in 65.20s (0:01:05) ===\n',
  'pytest, an error': '=== 1 error in 0.10s ===\n',
  'pytest, expected failures': '=== 1 xfailed in 0.10s ===\n',
  'pytest, quiet': '2 skipped in 0.01s\n',
  'pytest, in colour':
    '\x1b[31m= \x1b[31m\x1b[1m1 failed\x1b[0m, \x1b[32m1 passed\x1b[0m\x1b[31m in 0.02s\x1b[0m\x1b[31m =\x1b[0m\n',
  'Catch2, passed': '=======\nAll tests passed (2 assertions in 2 test cases)\n\n',
  'Catch2, failed': '=======\ntest cases: 2 | 1 passed | 1 failed\nassertions: 2 | 1 passed | 1 failed\n\n',
};

t.test("only the lines with words after the framework's closing counts are counted", async (t) => {
  for (const [title, ending] of Object.entries(ENDINGS))
    t.strictSame(
      ['', '\nleak check failed\n \r\n3 buffers are left'].map((later) =>
        countLinesAfterEnd(`earlier\n${ending}${later}`),
      ),
      [0, 2],
      title,
    );
  t.equal(countLinesAfterEnd(`${FAILED}next program\n${FAILED}done\n`), 1, 'the last of several runs');
  t.equal(countLinesAfterEnd('one\ntwo\n'), 2, 'all, if the counts are out of sight');
  t.equal(countLinesAfterEnd(''), 0, 'no output');
});

t.test('lines differ by their words and by whether a number is zero', async (t) => {
  const later = [
    '[  FAILED  ] leak check',
    '0 left after 0.25 s',
    '12 left',
    'command: t --gtest_filter=S.b -v',
  ];
  t.strictSame(linesAfterEnd(FAILED + later.join('\n')), [
    later[0],
    '0 left after N s',
    'N left',
    'command: t -v',
  ]);
});
