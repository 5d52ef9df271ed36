// Which processes make up for what a ledger lacks: "Rerunning" in docs/reference/verdict.md, a row for each rule.
import t from 'tap';
import { SetupError } from '../../dist/base/errors.js';
import { isRed, outstandingIn } from '../../dist/run/outstanding.js';
import { Ledger } from '../../dist/verdict/ledger.js';
import { portion, record } from '../support/records.js';
import { DRIVER, byName, bySlice, describePortion, shardOf } from '../support/shard.js';

function open(soFar, options) {
  const shard = shardOf(t, { soFar, ...options });
  const { executions, owed } = shard.services.recorder.record;
  return { ...shard, ledger: new Ledger({ executions, owed, superseded: 0, doubts: new Map() }) };
}

/** `endsEarly`: it repeats a process that is likely to end early again, which only a rerun does. */
async function check(title, soFar, { left, endsEarly = false }, options) {
  const { ledger, item, test, services } = open(soFar, options);
  const { portions, repeatsEarlyEnd } = await outstandingIn(ledger, item, test, services);
  t.strictSame(
    { left: portions?.map(describePortion) ?? 'whole', endsEarly: repeatsEarlyEnd },
    { left, endsEarly },
    title,
  );
}

const knowing = (entry) => record({ knownFailures: [{ ...entry, reason: 'bug', source: 'k:1' }] });
const driver = { program: DRIVER };
const noResume = { program: { resumes: false } };
const whole = { left: 'whole' };
const wholeAgain = { left: 'whole', endsEarly: true };
const failed = (fields, first = record()) => first.run({ cases: { a: 'passed', b: 'failed' }, ...fields });
const halves = [portion('ab', 'balance'), portion('cd', 'balance')];
const secondHalf = (fields) =>
  record()
    .owe(halves)
    .run({ portion: halves[0], cases: { a: 'passed', b: 'passed' } })
    .run({ portion: halves[1], ...fields });

// Failures.
await check('a pass leaves nothing', record().run({ cases: { a: 'passed' } }), { left: [] });
await check('also where no case can be chosen', record().run(), { left: [] }, noResume);
await check('a failed case runs alone', failed(), { left: ['retry b'] });
await check('by position behind a driver', failed({ positions: { b: 1 } }), { left: ['retry #1'] }, driver);
await check('whole if it has no position there', failed(), whole, driver);
await check('or if the driver takes no slices', failed({ positions: { b: 1 } }), whole, {
  program: { ...DRIVER, takesSlices: false },
});
await check('or if the program cannot be resumed', failed(), whole, noResume);
{
  const letters = [...'abcdefghijk'];
  const many = record().run({
    cases: Object.fromEntries(letters.map((name) => [name, 'failed'])),
    positions: Object.fromEntries(letters.map((name, at) => [name, at])),
  });
  await check('or if that would take many processes', many, whole, driver);
  const lane = { reason: 'balance', slice: { index: 0, total: 1 } };
  await check(
    'its slice runs again if the case cannot be chosen',
    failed({ portion: lane }, record().owe([lane])),
    { left: ['balance 0/1'] },
    driver,
  );
}
await check('a process that failed runs whole', failed({ status: 'failed' }), whole);
const leaking = secondHalf({ cases: { c: 'passed', d: 'failed' }, status: 'failed' });
await check('a portion that failed runs as it was, and its failed case only there', leaking, {
  left: ['balance cd'],
});
await check('the test runs whole if those names are lost', leaking, whole, { caseFiles: false });
await check('or if the program no longer takes names', secondHalf({ status: 'failed' }), whole, driver);
await check('a known failure is left alone', knowing({ test: 't' }).run({ status: 'failed' }), { left: [] });
await check('so is a flaky one', record().run({ status: 'failed' }).run({ attempt: 2 }), { left: [] });

// Cases that never ran.
const stop = { cases: { a: 'passed', b: 'passed' }, status: 'interrupted', unreached: { count: 2 } };
const stopped = (fields) => record().run({ ...stop, ...fields });
await check('a test that never started runs whole', record(), wholeAgain);
await check('a stopped test is resumed', stopped(), { left: ['resume cd'] });
await check('within its share', stopped(), { left: ['resume xy'] }, { share: byName('abxy') });
await check(
  'or its slice',
  stopped(),
  { left: ['resume cd'] },
  { share: bySlice(1, 2), listing: 'waxbyczd' },
);
const stoppedHalf = secondHalf({ cases: { c: 'passed' }, status: 'interrupted', unreached: { count: 1 } });
await check('or its portion', stoppedHalf, { left: ['resume d'] });
await check('not after a sign of failure', stopped({ end: 'failed' }), whole);
await check('nor after a failure of the process', stopped({ status: 'crashed' }), wholeAgain);
await check(
  'even if that is a known one',
  knowing({ test: 't' }).run({ ...stop, status: 'crashed' }),
  wholeAgain,
);
await check(
  'or was in an earlier attempt',
  stopped({ cases: { a: 'passed' }, status: 'crashed' }).run({ ...stop, attempt: 2 }),
  wholeAgain,
);
await check('nor behind several programs', stopped({ severalRuns: true }), wholeAgain);
await check('nor if the program cannot be resumed', stopped(), wholeAgain, noResume);
await check('nor if no case had run', stopped({ cases: {}, unreached: {} }), wholeAgain);
await check('nor without its case file', stopped(), wholeAgain, { caseFiles: false });
await check('nor if the listing fails', stopped(), wholeAgain, { listing: new SetupError('no GPU') });
await check('nor if the listing is cut short', stopped(), wholeAgain, { listing: 'abc' });
await check('nor if it lists other cases', stopped(), wholeAgain, { listing: 'wxyz' });
await check('nor by position', stopped(), wholeAgain, driver);
await check('nor from a retired GPU', stopped({ cases: { a: 'skipped', b: 'passed' } }).retire(), whole);
{
  const torn = stopped();
  torn.files.set('cases-1.jsonl', '["passed",0,"a"]\n');
  torn.events.at(-1).unreached = {};
  await check('nor from a case file that is cut short', torn, wholeAgain);
  const lost = secondHalf({ cases: { c: 'passed' }, status: 'interrupted', unreached: {} });
  lost.files.delete('portion-cd.jsonl');
  await check('nor if the names of its portion are lost', lost, wholeAgain);
}
await check(
  'a stopped retry leaves the failed cases that it did not reach',
  record()
    .run({ cases: { a: 'failed', b: 'failed' } })
    .run({ attempt: 2, portion: portion('ab', 'retry'), ...stop, cases: { a: 'passed' } }),
  { left: ['retry b'] },
);
const crashed = (fields, first = record()) =>
  first.run({
    cases: { a: 'passed', b: 'crashed' },
    positions: { b: 1 },
    unreached: { count: 2 },
    ...fields,
  });
await check('the rest after a crash goes before its retry', crashed({ positions: {} }), {
  left: ['resume cd', 'retry b'],
});
await check('no rest can be named for a program that takes no names', crashed(), wholeAgain, driver);
{
  const crash = crashed({ positions: {}, unreached: {} });
  await check(
    'it is one portion, however few names fit a process',
    crash,
    { left: ['resume cdefgh', 'retry b'] },
    { listing: 'abcdefgh', program: { namesThatFit: () => 1 } },
  );
  await check(
    'also if the cases ran in another order',
    crash,
    { left: ['resume cdefgh', 'retry b'] },
    { listing: 'cdefghab' },
  );
  await check('a crash in the last case leaves no rest', crash, { left: ['retry b'] }, { listing: 'ab' });
}

// Provisional passes.
const knownCrash = (fields) => crashed({ unreached: undefined, ...fields }, knowing({ case: 'b' }));
await check('they run again by name', knownCrash(), { left: ['confirm a'] });
const throughDriver = knownCrash({ driver: true });
const twoPasses = knownCrash({ driver: true, cases: { a: 'passed', c: 'passed', b: 'crashed' } });
await check('a single one by position, through its driver', throughDriver, { left: ['confirm #0'] }, driver);
await check('also where names could choose it', throughDriver, { left: ['confirm #0'] });
await check(
  'which counts within its slice',
  throughDriver,
  { left: ['confirm #1'] },
  { share: bySlice(1, 2) },
);
await check(
  'by name where the driver was given names',
  throughDriver,
  { left: ['confirm a'] },
  { share: byName('ab') },
);
await check(
  'also in a portion',
  crashed(
    { driver: true, portion: halves[0], unreached: undefined },
    knowing({ case: 'b' }).owe([halves[0]]),
  ),
  { left: ['confirm a'] },
);
await check('several go by name', twoPasses, { left: ['confirm ac'] });
{
  const around = (positions, fields) =>
    knownCrash({
      driver: true,
      cases: { a: 'passed', b: 'failed', c: 'passed', d: 'passed' },
      end: 'unknown',
      positions,
      ...fields,
    });
  const left = ['confirm 0/2', 'confirm #3'];
  await check('or by slices that leave the known failure out', around({ b: 1 }), { left }, driver);
  await check(
    'within their slice',
    around({ b: 3 }),
    { left: ['confirm 1/4', 'confirm #7'] },
    { ...driver, share: bySlice(1, 2) },
  );
  await check('unless its position is unknown', around({}), wholeAgain, driver);
  await check('or the program takes no slices', around({ b: 1 }), wholeAgain, {
    program: { ...DRIVER, takesSlices: false },
  });
  const ownCode = around({ b: 1 }, { diagnosis: { kind: 'exit-code', summary: '', exitCode: 42 } });
  await check(
    'a driver with an exit code of its own is not passed by',
    ownCode,
    { left },
    { program: { hasDriver: true } },
  );
}
await check('nor without slices', throughDriver, wholeAgain, { program: { ...DRIVER, takesSlices: false } });
await check('nor without their names', knownCrash(), wholeAgain, { caseFiles: false });
await check('nor if the program cannot be resumed', knownCrash(), wholeAgain, noResume);
await check(
  'after a flaky crash the whole may well end cleanly',
  record()
    .run({ driver: true, cases: { a: 'passed', c: 'passed', b: 'crashed' } })
    .run({ driver: true, attempt: 2, portion: portion('b', 'retry'), cases: { b: 'passed' } }),
  whole,
  driver,
);

t.test('a ledger is red if a failure stands that nothing excuses', async (t) => {
  for (const { title, soFar, red } of [
    { title: 'a failed case', soFar: failed(), red: true },
    { title: 'a failed process', soFar: record().run({ status: 'failed' }), red: true },
    { title: 'a flaky process', soFar: record().run({ status: 'failed' }).run({ attempt: 2 }), red: false },
    { title: 'a known case', soFar: failed({}, knowing({ case: 'b' })), red: false },
    { title: 'a known test', soFar: knowing({ test: 't' }).run({ status: 'failed' }), red: false },
    {
      title: 'a known test that could not start',
      soFar: knowing({ test: 't' }).run({ status: 'not-run' }),
      red: true,
    },
  ])
    t.equal(isRed(open(soFar).ledger), red, title);
});
