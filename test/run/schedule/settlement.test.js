// What is queued after one batch: "After a crash in a case", "Retries" and "A sick GPU" in docs/reference/running.md.
import t from 'tap';
import { listMembers } from '../../../dist/plan/units.js';
import { Queue } from '../../../dist/run/schedule/queue.js';
import { Settlement } from '../../../dist/run/schedule/settlement.js';
import { itemsOf } from '../../support/workItems.js';
import { byName, bySlice, describePortion } from '../../support/shard.js';

const NO_FINDINGS = { failed: [], blamed: false, passed: 0, skipped: 0, caseSeconds: 0, startupSeconds: 1 };

/** Such as `t u`, `t: resume cd` or `t (attempt 2)`. */
function describe({ units, portion, attempt }) {
  const tests = listMembers(units).map(({ name }) => name);
  return `${tests.join(' ')}${portion ? `: ${describePortion(portion)}` : ''}${attempt > 1 ? ` (attempt ${attempt})` : ''}`;
}

/**
 * Each of `batches` gives results by name. The first runs all `tests` on lane 1, `t` as the given `portion`. A later one
 * runs the first work item in the queue, or all work items if `together`, or the same as the first if `sideBySide`. `waiting` are
 * the work items that the queue begins with, as changes to that of `t`. `drops` gives up the hopeless work items at the end.
 */
function check(
  title,
  {
    tests: specs = ['t'],
    portion,
    waiting = [],
    batches,
    killed = false,
    halted,
    retires,
    drops,
    together,
    sideBySide,
    ...options
  },
  wanted,
) {
  const { tests, items } = itemsOf(specs, options);
  const named = (name) => tests.find((test) => test.name === name);
  const withTest = (own) => own && { ...own, test: named(own.test ?? 't') };
  const queue = new Queue(false);
  const settlement = new Settlement(queue);
  queue.append(waiting.map((own) => ({ ...items[0], ...own, portion: withTest(own.portion) })));
  for (const [at, ends] of batches.entries()) {
    const [next] = queue.items;
    const results = Object.entries(ends).map(([name, { cases, ...result }]) => ({
      test: named(name),
      seconds: 10,
      cases: cases && { ...NO_FINDINGS, ...cases, rest: cases.rest?.map(withTest) },
      ...result,
    }));
    const own =
      at > 0 && !sideBySide
        ? queue.remove((item) => together || item === next)
        : items.with(0, { ...items[0], portion: withTest(portion) });
    settlement.settle(
      { number: at + 1, lane: 1, items: own },
      { results, killed, halted, ending: 'ended', errorOutput: '' },
    );
  }
  if (retires) settlement.retire(1, 'its failures pass elsewhere');
  if (drops) settlement.dropHopeless(batches.length);
  const told = settlement.decisions.map(({ kind, message, voided }) =>
    kind === 'retired' ? `void: ${voided.map(({ test }) => test.name).join(' ')}` : message,
  );
  t.strictSame({ queued: queue.items.map(describe), told }, { queued: [], told: [], ...wanted }, title);
}

const pass = { status: 'passed' };
const fail = { status: 'failed' };
const resume = (letters) => ({ reason: 'resume', selection: byName(letters), count: letters.length });
const failedCase = (fields) => ({
  ...fail,
  cases: { failed: [{ name: 'b' }], blamed: true, passed: 1, ...fields },
});
const crash = (fields) => ({
  ...failedCase({ cutShortBy: 'SegFault', rest: [resume('cd')], ...fields }),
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

// A program that keeps crashing. The bounds are in restarts.test.js.
const crashes = (amount, fields) => ({
  batches: Array(amount).fill({ t: crash({ passed: 0 }) }),
  drops: true,
  ...fields,
});
const RESUMED = { queued: ['t: resume cd'] };
const GIVEN_UP = {
  told: ['gave up on the remaining cases of t: 10 of its processes ended early, which cost 1m40s: SegFault'],
};
check('is resumed within its bounds', crashes(9), RESUMED);
check('and given up beyond them', crashes(10), GIVEN_UP);
check('but stays queued while a GPU may be at fault', crashes(10, { drops: false }), RESUMED);
check('and starts afresh if one is', crashes(10, { retires: true }), {
  queued: [...Array(10).fill('t: retry b'), 't: resume cd'],
  told: [`void: ${Array(10).fill('t').join(' ')}`],
});
check(
  "another lane's part still runs",
  crashes(10, { waiting: [{ portion: { reason: 'balance', selection: bySlice(1, 2) } }] }),
  { ...GIVEN_UP, queued: ['t: balance 1/2'] },
);
check('the next attempt takes the rest up', crashes(10, { retries: 1 }), {
  queued: ['t: resume cd (attempt 2)', ...Array(10).fill('t: retry b (attempt 2)')],
});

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

// What failed or was skipped on a retired GPU is void, and runs again once, in the same attempt.
const VOID = { told: ['void: t'] };
const retired = (result, fields) => once(result, { retires: true, ...fields });
check('a pass stands', retired(pass), { told: ['void: '] });
const AGAIN = { ...VOID, queued: ['t'] };
check('a failure', retired(fail), AGAIN);
check('a skip', retired({ status: 'skipped' }), AGAIN);
check('a pass with skipped cases', retired({ ...pass, cases: { passed: 1, skipped: 1 } }), AGAIN);
check('a known failure', retired({ ...fail, expected: true }), AGAIN);
check('a failed case', retired(failedCase()), { ...VOID, queued: ['t: retry b'] });
check('a failure whose retry is queued', retired(fail, { retries: 1 }), { ...VOID, ...WHOLE_RETRY });
check('a failed case whose retry is queued', retired(failedCase(), { retries: 1 }), {
  ...VOID,
  queued: ['t: retry b (attempt 2)'],
});

// A work item that runs again whole takes the place of all that resumed it.
{
  const own = crash({ blamed: false });
  const later = (fields) => crash({ failed: [{ name: 'c' }], rest: [resume('d')], ...fields });
  const chainOf = (...results) => ({ batches: results.map((result) => ({ t: result })), retires: true });
  const TWICE = { told: ['void: t t'] };
  check('of its rest', chainOf(own), AGAIN);
  check('and of the rest of that, with its failed case', chainOf(own, later()), { ...TWICE, queued: ['t'] });
  check('also where it is a rest itself', chainOf(crash(), later({ blamed: false })), {
    ...TWICE,
    queued: ['t: retry b', 't: resume cd'],
  });
  check('failed cases alone replace no rest', chainOf(crash(), later()), {
    ...TWICE,
    queued: ['t: retry b', 't: retry c', 't: resume d'],
  });
  check(
    "nor does one test replace another's",
    { tests: ['t', 'u'], retires: true, batches: [{ t: crash(), u: fail }] },
    { queued: ['t: retry b', 'u', 't: resume cd'], told: ['void: t u'] },
  );
}

// A batch that was halted to check its GPU.
{
  const cut = { status: 'interrupted' };
  const halted = (fields) => once(cut, { halted: true, ...fields });
  check('what it was running runs again, in the same attempt', halted({ retries: 1 }), { queued: ['t'] });
  check('with its portion', halted({ portion: resume('cd') }), RESUMED);
  check('and not what it had finished', halted({ tests: ['t', 'u', 'v'], batches: [{ t: pass, u: cut }] }), {
    queued: ['u', 'v'],
  });
  check('it is never given up for that', halted({ batches: [{}, {}, {}] }), { queued: ['t'] });
  check('if the GPU is retired it is void, and still runs only once', halted({ retires: true }), AGAIN);
  check('what a stop interrupts does not come back', once(cut), {});
}
