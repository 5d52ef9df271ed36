// What is queued after one batch: "After a crash in a case", "Retries" and "A sick GPU" in docs/reference/running.md.
import t from 'tap';
import { membersOf } from '../../dist/plan/units.js';
import { Queue } from '../../dist/run/schedule/queue.js';
import { Settlement } from '../../dist/run/schedule/settlement.js';
import { jobsOf } from '../support/jobs.js';
import { byName, bySlice, describePortion } from '../support/shard.js';

const NO_FINDINGS = { failed: [], blamed: false, passed: 0, skipped: 0, cutShort: false, startupSeconds: 1 };

/** Such as `t u`, `t: resume cd` or `t (attempt 2)`. */
function describe({ units, portion, attempt }) {
  const tests = membersOf(units).map(({ name }) => name);
  return `${tests.join(' ')}${portion ? `: ${describePortion(portion)}` : ''}${attempt > 1 ? ` (attempt ${attempt})` : ''}`;
}

/**
 * Each of `batches` gives results by name. The first runs all `tests` on lane 1, `t` as the given `portion`. A later one
 * runs the first job in the queue, or all jobs if `together`, or the same as the first if `sideBySide`. `waiting` are
 * the jobs that the queue begins with, as changes to that of `t`.
 */
function check(
  title,
  {
    tests: specs = ['t'],
    portion,
    waiting = [],
    batches,
    killed = false,
    retires,
    together,
    sideBySide,
    ...options
  },
  wanted,
) {
  const { tests, jobs } = jobsOf(specs, options);
  const named = (name) => tests.find((test) => test.name === name);
  const withTest = (own) => own && { ...own, test: named(own.test ?? 't') };
  const queue = new Queue(false);
  const settlement = new Settlement(queue);
  queue.append(waiting.map((own) => ({ ...jobs[0], ...own, portion: withTest(own.portion) })));
  for (const [at, ends] of batches.entries()) {
    const [next] = queue.jobs;
    const results = Object.entries(ends).map(([name, { cases, ...result }]) => ({
      test: named(name),
      seconds: 10,
      cases: cases && { ...NO_FINDINGS, ...cases, rest: cases.rest?.map(withTest) },
      ...result,
    }));
    const own =
      at > 0 && !sideBySide
        ? queue.remove((job) => together || job === next)
        : jobs.with(0, { ...jobs[0], portion: withTest(portion) });
    settlement.settle(
      { number: at + 1, lane: 1, jobs: own },
      { results, killed, ending: 'ended', complaints: '' },
    );
  }
  if (retires) settlement.retire(1, 'a control failed on it');
  const told = settlement.decisions.map(({ kind, message, portion, voided }) =>
    kind === 'retired'
      ? `void: ${voided.map(({ test }) => test.name).join(' ')}`
      : (message ?? `empty: ${describePortion(portion)}`),
  );
  t.strictSame({ queued: queue.jobs.map(describe), told }, { queued: [], told: [], ...wanted }, title);
}

const pass = { status: 'passed' };
const fail = { status: 'failed' };
const resume = (letters) => ({ reason: 'resume', selection: byName(letters), count: letters.length });
const failedCase = (fields) => ({
  ...fail,
  cases: { failed: [{ name: 'b' }], blamed: true, passed: 1, ...fields },
});
const crash = (fields) => ({
  ...failedCase({ cutShort: true, rest: [resume('cd')], ...fields }),
  status: 'crashed',
});
const once = (result, fields) => ({ batches: [{ t: result }], ...fields });
const retrying = (result, fields) => once(result, { retries: 1, ...fields });
const WHOLE_RETRY = { queued: ['t (attempt 2)'] };

// Retries.
check('a pass is not retried', retrying(pass), {});
check('nor are its cases', retrying({ ...pass, cases: { passed: 1 } }), {});
check('nor a failure without --retries', once(fail), {});
check('nor a known failure', retrying({ ...fail, expected: true }), {});
check('a failure is', retrying(fail), WHOLE_RETRY);
check('only the failed cases, if they are all that is wrong', retrying(failedCase()), {
  queued: ['t: retry b (attempt 2)'],
});
check('or else the whole test', retrying(failedCase({ blamed: false })), WHOLE_RETRY);
check('the rest after a crash goes first', retrying(crash()), {
  queued: ['t: resume cd', 't: retry b (attempt 2)'],
});
check('a whole retry needs no rest', retrying(crash({ blamed: false })), WHOLE_RETRY);
check('without a retry the rest runs', once(crash({ blamed: false })), { queued: ['t: resume cd'] });
{
  const behindDriver = (amount, startupSeconds) =>
    retrying(
      failedCase({
        startupSeconds,
        failed: Array.from({ length: amount }, (_, position) => ({ name: `c${position}`, position })),
      }),
    );
  const alone = (amount) => ({
    queued: Array.from({ length: amount }, (_, at) => `t: retry #${at} (attempt 2)`),
  });
  check('behind a driver each case takes a process', behindDriver(5, 1), alone(5));
  check('unless the whole is quicker', behindDriver(5, 9), WHOLE_RETRY);
  check('a few are always worth it', behindDriver(2, 9), alone(2));
}
const chain = ['t', { name: 'u', depends: ['t'] }, { name: 'v', depends: ['u'] }];
check(
  'a test that runs whole for another needs no retry of its cases',
  { tests: chain, retries: 1, batches: [{ t: failedCase(), u: fail, v: pass }] },
  { queued: ['t u (attempt 2)'] },
);
check(
  'a retry that was skipped is tried again',
  { retries: 2, batches: [{ t: fail }, { t: { status: 'skipped' } }] },
  { queued: ['t (attempt 3)'] },
);
check('one that passed is not', { retries: 2, batches: [{ t: fail }, { t: pass }] }, {});
check(
  'one in which only cases failed goes on with those',
  { retries: 2, batches: [{ t: fail }, { t: failedCase() }] },
  { queued: ['t: retry b (attempt 3)'] },
);

// Tests that ctest did not get to.
const gaveUp = (what) => ({ told: [`ctest ended without running ${what}`] });
check('they go back to the queue', { tests: ['t', 'u'], batches: [{ t: fail }] }, { queued: ['u'] });
check(
  'a retry waits for the end of the attempt',
  { tests: chain, retries: 1, batches: [{ t: fail }] },
  { queued: ['t u v'] },
);
check(
  'and no case is retried alone meanwhile',
  { tests: chain, retries: 1, batches: [{ t: failedCase({ blamed: false }) }] },
  { queued: ['t u v'] },
);
check(
  'a ctest that ran nothing would do the same again',
  { tests: ['t', 'u'], batches: [{}] },
  gaveUp('2 tests'),
);
check('one that was killed gets a second chance', { killed: true, batches: [{}] }, { queued: ['t'] });
check('but no third', { killed: true, batches: [{}, {}] }, gaveUp('1 test'));
check(
  'running what it had run already is no progress',
  { tests: chain, batches: [{ t: pass }, { t: pass }] },
  gaveUp('2 tests'),
);
{
  const tests = [{ name: 'up', fixturesSetup: ['f'] }, { name: 't', fixturesRequired: ['f'] }, 'u'];
  const dies = { up: { status: 'crashed' } };
  check(
    'a set-up that takes ctest down is given up',
    { tests: tests.slice(0, 2), batches: [dies, dies] },
    gaveUp('1 test'),
  );
  check(
    'and the tests that do not need it still run',
    { tests, batches: [dies, dies], together: true },
    { ...gaveUp('1 test'), queued: ['u'] },
  );
}

// A program that keeps crashing.
const crashes = (amount, passed) => Array.from({ length: amount }, () => ({ t: crash({ passed }) }));
const RESUMED = { queued: ['t: resume cd'] };
const hopeless = (why) => ({ told: [`gave up on the remaining cases of t: it crashed or hung ${why}`] });
const IN_ROW = hopeless('10 times with no case passing in between');
check('is resumed after 9 crashes in a row', { batches: crashes(9, 0) }, RESUMED);
check('but not after 10', { batches: crashes(10, 0) }, IN_ROW);
check('is resumed after 99 with passes in between', { batches: crashes(99, 1) }, RESUMED);
check('but not after 100', { batches: crashes(100, 1) }, hopeless('100 times'));
check(
  'a process that passes ends the row',
  {
    batches: [
      ...crashes(9, 0),
      { t: { ...pass, cases: { passed: 1, rest: [resume('cd')] } } },
      ...crashes(1, 0),
    ],
  },
  RESUMED,
);
check(
  "another lane's part still runs",
  { batches: crashes(10, 0), waiting: [{ portion: { reason: 'balance', selection: bySlice(1, 2) } }] },
  { ...IN_ROW, queued: ['t: balance 1/2'] },
);
check(
  'the next attempt takes the rest up',
  { retries: 1, batches: crashes(10, 0) },
  { queued: ['t: resume cd (attempt 2)', ...Array(10).fill('t: retry b (attempt 2)')] },
);

// Slices beyond the end of a list whose length was unknown.
{
  const slice = (index, fields) => ({
    portion: { reason: 'resume', selection: bySlice(index, 16), ...fields },
  });
  const ended = (...waiting) => ({
    tests: ['t', 'u'],
    waiting,
    batches: [{ t: { ...pass, cases: { listEnd: 8 } }, u: pass }],
  });
  check('are put on record as empty', ended(slice(7), slice(8)), {
    queued: ['t: resume 7/16'],
    told: ['empty: resume 8/16'],
  });
  check('but not one that was counted', ended(slice(9, { count: 1 })), { queued: ['t: resume 9/16'] });
  check("nor a lane's", ended(slice(9, { reason: 'balance' })), { queued: ['t: balance 9/16'] });
  check("nor another test's", ended(slice(9, { test: 'u' })), { queued: ['t: resume 9/16'] });
}

// A process that watching or slicing disturbed.
{
  const disturbed = { status: 'interrupted', disturbed: true };
  const lane = (index, fields) => ({ reason: 'balance', selection: bySlice(index, 2), ...fields });
  const sliced = (fields) =>
    once(disturbed, { portion: lane(0), waiting: [{ portion: lane(1) }], ...fields });
  const WHOLE = { queued: ['t'] };
  const SAME_SLICE = { queued: ['t: balance 0/2', 't: balance 1/2'] };
  check('runs again in the same attempt, so that it mends nothing', once(disturbed), WHOLE);
  check('with its slice', sliced({ program: { takesSlices: true } }), SAME_SLICE);
  check('also where that has to go by names', sliced({ program: { takesNames: true } }), SAME_SLICE);
  check('or else whole, in place of all slices', sliced(), WHOLE);
  check(
    'only once, however many slices were running',
    sliced({ batches: [{ t: disturbed }, { t: disturbed }], sideBySide: true }),
    WHOLE,
  );
  check('but not those of another round', sliced({ waiting: [{ portion: lane(1), round: 2 }] }), {
    queued: ['t', 't: balance 1/2'],
  });
  check(
    'nor of another test',
    sliced({
      tests: ['t', 'u'],
      waiting: [{ portion: lane(1, { test: 'u' }) }],
      batches: [{ t: disturbed, u: pass }],
    }),
    { queued: ['t', 't: balance 1/2'] },
  );
}

// What failed or was skipped on a retired GPU is void, and runs again once.
const VOID = { told: ['void: t'] };
const retired = (result, fields) => once(result, { retires: true, ...fields });
check('a pass stands', retired(pass), { told: ['void: '] });
check('a failure', retired(fail), { ...VOID, ...WHOLE_RETRY });
check('a skip', retired({ status: 'skipped' }), { ...VOID, ...WHOLE_RETRY });
check('a pass with skipped cases', retired({ ...pass, cases: { passed: 1, skipped: 1 } }), {
  ...VOID,
  ...WHOLE_RETRY,
});
check('a known failure', retired({ ...fail, expected: true }), { ...VOID, ...WHOLE_RETRY });
check('a failed case', retired(failedCase()), { ...VOID, queued: ['t: retry b (attempt 2)'] });
check('a failure whose retry is queued', retired(fail, { retries: 1 }), { ...VOID, ...WHOLE_RETRY });
check('a failed case whose retry is queued', retired(failedCase(), { retries: 1 }), {
  ...VOID,
  queued: ['t: retry b (attempt 2)'],
});
