// The last line of a run, which counts cases where there are cases.
import t from 'tap';
import { casesOf } from '../support/htmlRecords.js';
import { closingReport, reportOf } from '../support/reports.js';

function check(title, tests, wanted, options) {
  t.test(title, async (t) => {
    t.equal(
      closingReport(reportOf(t, tests, options).report)
        .trimEnd()
        .split('\n')
        .at(-1)
        .trim(),
      wanted,
    );
  });
}

const ok = casesOf('Ok', 5);
const blas = (...cases) => ({ name: 'blas', everyCase: cases.flat() });

check(
  'tests without cases',
  [{ name: 'a' }, { name: 'b', status: 'failed' }],
  'FAILED 2 tests: 1 passed, 1 failed',
);
check(
  'the cases of several tests',
  [blas(ok), { name: 'b', everyCase: ok }],
  'PASSED 10 cases in 2 tests: 10 passed',
);
check(
  'each outcome of a case',
  [
    blas(
      ok,
      casesOf('Bad', 3, 'failed'),
      casesOf('Skip', 2, 'skipped'),
      casesOf('Hang', 1, 'timeout'),
      casesOf('Abort', 1, 'crashed'),
    ),
  ],
  'FAILED 12 cases in 1 test: 5 passed, 1 crashed, 1 timed out, 3 failed, 2 skipped',
);
check(
  'a test without cases is counted beside them',
  [blas(ok), { name: 'plain', status: 'failed' }],
  'FAILED 1 test: 1 failed; 5 cases in 1 test: 5 passed',
);
check(
  'so is a test that crashed after its cases had passed',
  [{ ...blas(ok), status: 'crashed' }],
  'FAILED 1 test: 1 crashed; 5 cases in 1 test: 5 passed',
);
check(
  'cases that never ran',
  [{ ...blas(ok, casesOf('Abort', 1, 'crashed')), unreached: { count: 40 } }],
  'FAILED 46 cases in 1 test: 5 passed, 1 crashed, 40 with no result',
);
check(
  'a retried case counts once, as flaky',
  [blas(ok, casesOf('Moody', 1, 'failed')), { ...blas(ok, casesOf('Moody', 1)), attempt: 2 }],
  'PASSED 6 cases in 1 test: 5 passed, 1 flaky',
);
check(
  'a known failure is neither a pass nor a failure',
  [blas(ok, casesOf('Old', 2, 'failed'))],
  'PASSED 7 cases in 1 test: 5 passed, 2 failed as expected',
  { header: { knownFailures: [{ case: 'Old.*', reason: 'ticket 12', source: 'known.yaml:3' }] } },
);
