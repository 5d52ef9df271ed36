// Never green on nothing: "Nothing passed" in docs/reference/verdict.md, a row for each rule.
import t from 'tap';
import { weighEvidence } from '../../dist/verdict/evidence.js';

/** A test's result. `ran`, `skipped` and `passed` count its cases, and `slice` is the index of its only one. */
function result({
  outcome = 'passed',
  status = outcome,
  ran,
  skipped = 0,
  passed = ran - skipped,
  slice,
  ...fields
}) {
  const deciding = { status, framework: 'GoogleTest' };
  const part = {
    deciding,
    counted: [deciding],
    slice: slice === undefined ? undefined : { index: slice, total: 2 },
  };
  const cases = ran === undefined ? undefined : { ran, skipped, passed };
  return { component: 'blas', fixture: false, outcome, cases, parts: [part], worst: part, ...fields };
}

/** A `problem` makes the run unproven. */
function check(title, tests, { problem, notice }, scope) {
  const { problems, notices } = weighEvidence(tests.map(result), {
    planHasTests: true,
    allowSkipped: false,
    isRerun: false,
    ...scope,
  });
  t.match(
    { amount: problems.length + notices.length, problem: problems[0], notice: notices[0] },
    { amount: problem || notice ? 1 : 0, problem, notice },
    title,
  );
}

const shard = (index) => ({ shard: { index, total: 2 } });
const SKIPPED = /^everything that ran was skipped/;
const EXPECTED = /^everything that ran failed as expected \(/;
const NO_CASE = /^no GoogleTest case ran/;
const EMPTY_PART = /part holds no GoogleTest case/;
const skip = { outcome: 'skipped' };
const known = { outcome: 'expected-failure', status: 'failed' };
const fixture = { fixture: true };
const disabled = { outcome: 'disabled' };

check('one pass is enough', [{}, skip], {});
check('also a flaky one', [{ outcome: 'flaky', status: 'passed' }], {});
check('or a passing case beside a known failure', [{ ...known, ran: 2, passed: 1 }], {});

check('a skip is no evidence', [skip], { problem: SKIPPED });
check('nor skipped cases', [{ ran: 2, skipped: 2 }], { problem: SKIPPED });
check('nor a skip that is suspicious', [{ outcome: 'suspicious', status: 'skipped' }], { problem: SKIPPED });
check('also in one shard', [skip], { problem: SKIPPED }, shard(2));
check('unless skips are allowed', [skip], { notice: SKIPPED }, { allowSkipped: true });

check('an expected failure is no evidence', [known], { problem: EXPECTED });
check('unless skips are allowed', [known], { notice: EXPECTED }, { allowSkipped: true });
check('a shard leaves that to the merge', [known], { notice: EXPECTED }, shard(2));
check('and so does a rerun', [known], { notice: EXPECTED }, { isRerun: true });
check(
  'but not with skips beside it',
  [known, skip],
  { problem: /failed as expected or was skipped/ },
  shard(2),
);

check('a passing fixture is no evidence', [fixture, skip], { problem: SKIPPED });
check(
  'nor are fixtures alone',
  [fixture],
  { problem: /only fixtures were selected/ },
  { planHasTests: false },
);
check('a shard may be empty', [fixture], { notice: /this shard is empty/ }, shard(2));
check('a selection may be all disabled', [disabled], { notice: /every test is DISABLED/ });
check('also one of fixtures', [{ ...fixture, ...disabled }], { notice: /DISABLED/ }, { planHasTests: false });
check('a disabled test is no evidence beside a skip', [disabled, skip], { problem: SKIPPED });

check('a test that ran no case is no evidence', [{ ran: 0 }], { problem: NO_CASE });
check('even if skips are allowed', [{ ran: 0 }], { problem: NO_CASE }, { allowSkipped: true });
check('nor in a rerun', [{ ran: 0 }], { problem: NO_CASE }, { isRerun: true });
check("the first slice holds a program's first case", [{ ran: 0, slice: 0 }], { problem: NO_CASE }, shard(1));
check('also in a rerun', [{ ran: 0, slice: 0 }], { problem: NO_CASE }, { isRerun: true });
check('a later slice may be empty', [{ ran: 0, slice: 1 }], { notice: EMPTY_PART }, shard(2));
check('also in a rerun', [{ ran: 0, slice: 1 }], { notice: EMPTY_PART }, { isRerun: true });
check('a shard of whole tests leaves that to the merge', [{ ran: 0 }], { notice: EMPTY_PART }, shard(1));

const other = { component: 'fft' };
check("empty slices do not hide behind another component's pass", [{ ran: 0, slice: 0 }, other], {
  problem: /^blas: no GoogleTest case ran/,
});
check('nor behind a script of their own', [{ ran: 0, slice: 0 }, {}], {
  problem: /^blas: no GoogleTest case ran/,
});
check('a sliced script needs no cases', [{ slice: 0 }], {});
check('an unsliced script is evidence for its component', [{ ran: 0 }, {}], {});
check('a component that only skipped is a notice', [skip, other], { notice: /^blas: no test passed/ });
check('which one shard cannot know', [skip, other], {}, shard(2));
