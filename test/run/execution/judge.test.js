// What ctest's word on one process can hide, and who takes the blame: docs/reference/running.md, a row for each rule.
import t from 'tap';
import {
  countCases,
  describeEnding,
  judgeExecution,
  unreachedBy,
} from '../../../dist/run/execution/judge.js';
import { defined, endingOf, evidenceOf } from '../../support/evidence.js';

const judge = ({ ctest, ...given }) => judgeExecution(endingOf(ctest), evidenceOf(given));

function check(title, given, wanted) {
  const { status, cause, end, overruled, culprit } = judge(given);
  const blamed = culprit && `${culprit.name} ${culprit.status}`;
  t.strictSame(defined({ status, cause: cause?.kind, end, overruled, culprit: blamed }), wanted, title);
}

const NO_FRAMEWORK = { framework: undefined, observed: false, cases: undefined, progress: undefined };
const sanitizer = 'ERROR: LeakSanitizer: detected memory leaks';
const passing = { ctest: 'passed', cases: { a: 'passed' } };
const failing = { ctest: 'exit-code', cases: { a: 'passed', b: 'failed' } };
const crashing = { ctest: 'signal', cases: { a: 'passed' }, inCase: 'b' };
const passed = { status: 'passed', end: 'clean' };
const skipped = { status: 'skipped', end: 'clean' };
const overruled = (cause, fields) => ({ status: 'failed', cause, end: 'failed', overruled: true, ...fields });

// Behind a pass.
check('a complete run passes', passing, passed);
check('so does a test of no framework', { ctest: 'passed', seen: NO_FRAMEWORK }, passed);
check('and a script that owes no run', { ctest: 'passed', seen: { progress: undefined } }, passed);
check(
  'and a script in the place of a framework',
  { ctest: 'passed', seen: { framework: undefined, progress: 'before-first-case' } },
  passed,
);
for (const progress of ['before-first-case', 'between-cases', 'after-last-case'])
  check(`exit(0) fails: ${progress}`, { ...passing, seen: { progress } }, overruled('ended-early'));
check(
  'exit(0) in a case is the failure of that case',
  { ...passing, inCase: 'b' },
  overruled('ended-early', { end: 'cut', culprit: 'b failed' }),
);
check(
  "one of a driver's programs ended early",
  { ...passing, seen: { earlierProcessUnfinished: true } },
  overruled('ended-early'),
);
check(
  'an expected file was not written',
  { ...passing, unwritten: ['out.csv'] },
  overruled('unwritten-output'),
);
check('a sanitizer reported an error', { ...passing, sanitizer }, overruled('sanitizer'));
check(
  'a tear-down failed',
  { ...passing, seen: { failureOutsideCases: 'TearDown' } },
  overruled('failed-outside-cases'),
);
check('it ran other cases than it was given', { ...passing, wrongCases: 'others' }, overruled('wrong-cases'));
const hiding = { ...failing, ctest: 'passed' };
const hidden = overruled('failed-cases', { end: 'unknown' });
check('a case failed', hiding, hidden);
check('a case failed that only we counted', { ...hiding, seen: { cases: undefined } }, hidden);
check(
  'a case failed that only the framework counted',
  { ...passing, seen: { cases: { ran: 2, passed: 1, skipped: 0, failed: 1 } } },
  overruled('failed-cases'),
);
check(
  "a failed case that was not observed is a child program's",
  { ...hiding, seen: { observed: false, cases: undefined } },
  passed,
);
check('every case was skipped', { ctest: 'passed', cases: { a: 'skipped' } }, skipped);

// Behind a skip.
const exitsInCase = { ctest: 'skipped', inCase: 'b' };
const byPattern = { properties: { skipPatterns: ['no GPU'] } };
const endedInCase = overruled('ended-early', { end: 'cut', culprit: 'b failed' });
check('a case failed behind a skip', { ...failing, ctest: 'skipped' }, hidden);
check('a sanitizer reported behind a skip', { ctest: 'skipped', sanitizer }, overruled('sanitizer'));
check('a skipped test owes no file', { ctest: 'skipped', unwritten: ['out.csv'] }, skipped);
check(
  'it may skip before its first case',
  { ctest: 'skipped', ...byPattern, seen: { progress: 'before-first-case' } },
  skipped,
);
check('or exit with its skip code before any case has passed', exitsInCase, {
  status: 'skipped',
  end: 'cut',
});
check('but not after a pass', { ...exitsInCase, cases: { a: 'passed' } }, endedInCase);
check('nor after a failure', { ...exitsInCase, cases: { a: 'failed' } }, endedInCase);
check('nor does a skip pattern excuse an early end', { ...exitsInCase, ...byPattern }, endedInCase);
check(
  'a pass needs its run even if no case has passed',
  { ctest: 'passed', seen: { progress: 'before-first-case' } },
  overruled('ended-early'),
);

// WILL_FAIL and failsOnPurpose.
const onPurpose = { ...hiding, sanitizer, failsOnPurpose: true };
check('failsOnPurpose allows failed cases and reports', onPurpose, passed);
check(
  'but no unwritten file',
  { ...onPurpose, unwritten: ['out.csv'] },
  { status: 'failed', cause: 'unwritten-output', end: 'failed' },
);
check(
  'WILL_FAIL allows that too',
  { ...onPurpose, unwritten: ['out.csv'], properties: { willFail: true } },
  passed,
);
check(
  'no case answers for the failure of such a test',
  { ...crashing, failsOnPurpose: true },
  { status: 'crashed', cause: 'signal', end: 'failed' },
);

// A retry of some cases mends a test only if they are all that is wrong with it. With `end: 'failed'` it runs whole.
const byCases = { status: 'failed', cause: 'failed-cases', end: 'unknown' };
const byCrash = { status: 'crashed', cause: 'signal', end: 'cut', culprit: 'b crashed' };
check('failed cases take the blame, until the exit code is known', failing, byCases);
check('the case that crashed takes the blame', crashing, byCrash);
for (const [fault, given] of Object.entries({
  'a fail pattern': { failPattern: 'CORRUPT' },
  'an unwritten file': { unwritten: ['out.csv'] },
  'a failed tear-down': { seen: { failureOutsideCases: 'TearDown' } },
  'several programs': { seen: { severalRuns: true } },
})) {
  check(`failed cases do not answer for ${fault}`, { ...failing, ...given }, { ...byCases, end: 'failed' });
  check(`nor does a crash answer for ${fault}`, { ...crashing, ...given }, { ...byCrash, end: 'failed' });
}
check(
  "failed cases do not answer for a sanitizer's report",
  { ...failing, sanitizer },
  { ...byCases, end: 'failed' },
);
check(
  "a crash's report is its own, and the passes before it are provisional",
  { ...crashing, sanitizer },
  byCrash,
);
check(
  'nor for a fail pattern that ctest found',
  { ...failing, ctest: 'pattern' },
  { status: 'failed', cause: 'pattern', end: 'failed' },
);
check(
  'nor for cases that were not observed',
  { ...failing, seen: { observed: false } },
  { ...byCases, end: 'failed' },
);
const byExitCode = { status: 'failed', cause: 'exit-code', end: 'failed' };
check(
  'nor for a program that a driver left open',
  { ...failing, seen: { earlierProcessUnfinished: true } },
  byExitCode,
);
check(
  'an exit code without a failed case is its own',
  { ...passing, ctest: 'exit-code', sanitizer },
  byExitCode,
);
check('skips do not hide an exit code', { ctest: 'exit-code', cases: { a: 'skipped' } }, byExitCode);
check(
  'a lost worker leaves the passes provisional',
  { ...failing, seen: { doubtfulEnd: true } },
  { ...byCases, end: 'cut' },
);
const between = { seen: { progress: 'between-cases' } };
check('so does a framework that stops at a failure', { ...failing, ...between }, { ...byCases, end: 'cut' });
check(
  'an exit after a later pass is no such stop',
  { ctest: 'exit-code', cases: { a: 'failed', b: 'passed' }, ...between },
  byExitCode,
);
check('nor is an exit in the tear-down', { ...failing, seen: { progress: 'after-last-case' } }, byExitCode);

// Crashes and time-outs.
const ownCrash = { status: 'crashed', cause: 'signal', end: 'failed' };
check('a crash after the last case blames none', { ...failing, ctest: 'signal' }, ownCrash);
check('nor one between two cases', { ...crashing, ...between }, ownCrash);
check('nor one that was not observed', { ...crashing, seen: { observed: false } }, ownCrash);
check('nor the death of ctest', { ...crashing, ctest: 'ctest-died' }, { ...ownCrash, cause: 'ctest-died' });
const byHang = { status: 'timeout', cause: 'timeout', end: 'cut', culprit: 'b timeout' };
const slow = { status: 'timeout', cause: 'timeout', end: 'failed' };
const late = { ...crashing, ctest: 'timeout' };
check('a case past its limit has timed out', { ...crashing, hung: true }, byHang);
check('even if the process then exits with 0', { ...crashing, ctest: 'passed', hung: true }, byHang);
const long = { ...late, inCaseSeconds: 20, caseSeconds: 5 };
check("at the test's limit, a long case is blamed, but cannot mend the test alone", long, {
  ...byHang,
  end: 'failed',
});
check('unless it is known to hang', { ...long, isKnownFailure: () => true }, byHang);
check('but not within a tenth of the limit', { ...late, inCaseSeconds: 5 }, slow);
check('nor within three times the longest case', { ...late, inCaseSeconds: 20, caseSeconds: 10 }, slow);
check(
  "the framework's own limit is a time-out of the case",
  { ...crashing, ctest: 'exit-code', seen: { running: { name: 'b', timedOut: true } } },
  { ...byExitCode, end: 'cut', culprit: 'b timeout' },
);
check(
  'a test that could not start blames no case',
  { ...crashing, ctest: 'not-started' },
  { status: 'not-run', cause: 'not-started', end: 'failed' },
);

// A suite's set-up and tear-down.
const inSuite = (inSetUp) => ({
  ...passing,
  ctest: 'signal',
  seen: { ...between.seen, suite: { name: 'S', inSetUp } },
});
check('a crash in a set-up blames no case', inSuite(true), ownCrash);
check('nor does a set-up past the limit of a case', { ...inSuite(true), hung: true }, slow);

// A poisoned process. What it did after the case that showed the fault says nothing.
const poisoned = { ctest: 'signal', cases: { a: 'passed', b: 'failed-by-fault', c: 'failed' }, inCase: 'd' };
const byPoison = { ...byCases, end: 'cut' };
check('the case that we ended it in is no culprit', poisoned, byPoison);
check('nor is one that hung meanwhile', { ...poisoned, hung: true }, byPoison);
check('it may have got to its end first', { ...poisoned, ctest: 'exit-code', inCase: undefined }, byPoison);
check(
  'a later tear-down is a victim too',
  { ...poisoned, seen: { failureOutsideCases: 'TearDown', casesBeforeFailure: 2 } },
  byPoison,
);
const outside = { status: 'failed', cause: 'failed-outside-cases', end: 'failed' };
check(
  'an earlier one stands',
  { ...poisoned, seen: { failureOutsideCases: 'TearDown', casesBeforeFailure: 1 } },
  outside,
);
check(
  'a halt is no failure',
  { ...crashing, ctest: 'halted' },
  { status: 'interrupted', cause: 'halted', end: 'cut' },
);
check(
  'but a tear-down before it stands',
  { ...crashing, ctest: 'halted', seen: { failureOutsideCases: 'TearDown' } },
  outside,
);
check('a stop is still a stop', { ...poisoned, ctest: 'interrupted' }, { status: 'interrupted', end: 'cut' });
check(
  'a fault in the last case cuts nothing',
  { ...failing, cases: { a: 'passed', b: 'failed-by-fault' } },
  byCases,
);
const lostGpu = { ctest: 'passed', cases: { a: 'passed', b: 'fault', c: 'fault' } };
check('after a skip for a fault it neither passes nor fails', lostGpu, {
  status: 'interrupted',
  cause: 'poisoned',
  end: 'cut',
});
check('unless a case had failed before', { ...lostGpu, cases: { ...lostGpu.cases, a: 'failed' } }, byPoison);

// Stops.
const stopped = { ...crashing, ctest: 'interrupted' };
check('a stop is no failure', stopped, { status: 'interrupted', end: 'cut' });
check('also after a case has hung', { ...stopped, hung: true }, { status: 'interrupted', end: 'cut' });
check(
  "a stop does not erase a sanitizer's report",
  { ...stopped, sanitizer: 'a race' },
  { status: 'failed', cause: 'sanitizer', end: 'failed' },
);
for (const [sign, given] of Object.entries({
  'a fail pattern': { failPattern: 'CORRUPT' },
  'a failed set-up': { seen: { failureOutsideCases: 'SetUp' } },
}))
  check(`a stop does not erase ${sign}`, { ...stopped, ...given }, { status: 'interrupted', end: 'failed' });
check(
  'a disturbed pass is no result',
  { ...passing, seen: { disturbed: true } },
  { status: 'interrupted', cause: 'disturbed', end: 'cut' },
);

t.test('the cause says where the process ended', async (t) => {
  const died = { ...passing, ctest: 'signal' };
  for (const { given, words } of [
    { given: crashing, words: 'SegFault, in the case b' },
    { given: { ...died, seen: { progress: 'before-first-case' } }, words: 'SegFault, before the first case' },
    { given: { ...died, ...between }, words: 'SegFault, between two cases' },
    { given: inSuite(true), words: 'SegFault, in the set-up of the suite S' },
    { given: inSuite(false), words: 'SegFault, in the tear-down of the suite S, or between its cases' },
    { given: died, words: 'SegFault, after the last case' },
    {
      given: { ...died, seen: { failureOutsideCases: 'x' } },
      words: 'SegFault, after a failure outside its cases',
    },
    { given: { ...died, seen: { progress: 'in-case' } }, words: 'SegFault' },
    { given: { ...died, seen: NO_FRAMEWORK }, words: 'SegFault' },
    { given: failing, words: '1 GoogleTest case failed' },
    { given: poisoned, words: '1 GoogleTest case failed' },
    {
      given: lostGpu,
      words: 'it was ended after a GPU memory fault, which its later cases would have met too',
    },
    { given: passing, words: undefined },
  ])
    t.equal(describeEnding(judge(given)), words);
});

t.test('the cause names failsOnPurpose only where that key would help', async (t) => {
  const namesKey = (given) => describeEnding(judge(given)).includes('failsOnPurpose');
  t.ok(namesKey(hiding));
  t.notOk(namesKey({ ...passing, unwritten: ['out.csv'] }));
});

t.test("the framework's totals count, unless it died or we saw more", async (t) => {
  const theirs = (ran) => ({ ran, passed: 0, skipped: ran, failed: 0 });
  for (const { title, seen, ran } of [
    { title: 'a global skip', seen: { cases: theirs(5) }, ran: 5 },
    { title: 'an early end', seen: { cases: theirs(5), progress: 'in-case' }, ran: 2 },
    { title: 'fewer than we saw', seen: { cases: theirs(1) }, ran: 2 },
    { title: 'no totals', seen: { cases: undefined }, ran: 2 },
    { title: 'not observed', seen: { cases: theirs(1), observed: false }, ran: 1 },
  ])
    t.equal(countCases(evidenceOf({ ...failing, seen })).ran, ran, title);
});

t.test('the cases that a process was given and did not reach are owed', async (t) => {
  const some = {};
  const early = { progress: 'between-cases', announced: 4 };
  for (const { title, status = 'crashed', overflow = 0, unreached, ...given } of [
    { title: 'none of a complete run', seen: { announced: 1 } },
    { title: 'nor of one that announced no number' },
    { title: 'those that it announced', seen: early, unreached: { count: 3 } },
    { title: 'also behind a pass', status: 'passed', seen: { announced: 4 }, unreached: { count: 3 } },
    {
      title: 'the names that it ignored',
      status: 'passed',
      awaited: 'abc',
      seen: { announced: 1 },
      unreached: { count: 2 },
    },
    { title: 'the names that did not fit', status: 'passed', overflow: 7, unreached: { count: 7 } },
    { title: 'some, if it announced no number', seen: { progress: 'between-cases' }, unreached: some },
    { title: 'some, if it was not observed', seen: { ...early, observed: false }, unreached: some },
    { title: 'some, behind several programs', seen: { ...early, severalRuns: true }, unreached: some },
    {
      title: 'some, if one program was left open',
      seen: { earlierProcessUnfinished: true },
      unreached: some,
    },
    {
      title: 'the victims of a fault',
      cases: poisoned.cases,
      seen: { announced: 3 },
      unreached: { count: 1 },
    },
    { title: 'none after the last case', seen: { progress: 'after-last-case' } },
    { title: 'none if it fails on purpose', seen: early, failsOnPurpose: true },
    { title: 'none if it could not start', status: 'not-run', seen: early },
    { title: 'none if it was disturbed', status: 'interrupted', seen: { ...early, disturbed: true } },
    { title: 'none if it skipped as a whole', status: 'skipped', seen: early },
    { title: 'none after a global skip', seen: { announced: 4, skippedWhole: 'no GPU' } },
    {
      title: 'none after a skip that was not observed',
      status: 'skipped',
      overflow: 7,
      seen: { observed: false },
    },
    {
      title: 'but skipping some cases does not skip the rest',
      status: 'skipped',
      overflow: 7,
      unreached: { count: 7 },
    },
  ])
    t.strictSame(
      unreachedBy({ status }, evidenceOf({ cases: { a: 'passed' }, ...given }), overflow),
      unreached,
      title,
    );
});
