// What the record and the scheduler are told of a process that has ended: which cases may be retried, and which are left.
import t from 'tap';
import { exitOf, findingsOf } from '../../dist/run/execution/findings.js';
import { judgeExecution } from '../../dist/run/execution/judge.js';
import { endingOf, evidenceOf } from '../support/evidence.js';
import { portion, record } from '../support/records.js';
import { DRIVER, describePortion, shardOf } from '../support/shard.js';

/** Judges the process, and records it as a run would. */
function end({ ctest, unreached, portion: own, knownFailures, shard, ...given }) {
  const evidence = evidenceOf(given);
  const { tracker, sighting } = evidence;
  const judgement = judgeExecution(endingOf(ctest), evidence);
  const { status, end, culprit } = judgement;
  if (culprit) tracker.finished(culprit);
  const cases = { ...given.cases, ...(culprit && { [culprit.name]: culprit.status }) };
  const soFar = record({ knownFailures }).run({ cases, status, end, unreached, portion: own });
  const { test, job, program, services } = shardOf(t, { soFar, ...shard });
  const [execution] = services.recorder.record.executions;
  return { ended: { test, job, program, record: execution, tracker, sighting, judgement }, services };
}

/** Compares the fields that `wanted` names. */
async function check(title, given, wanted) {
  const { ended, services } = end(given);
  const findings = await findingsOf(ended, services);
  const got = findings && { ...findings, rest: findings.rest?.map(describePortion) };
  t.strictSame(
    got && wanted ? Object.fromEntries(Object.keys(wanted).map((key) => [key, got[key]])) : got,
    wanted,
    title,
  );
}

const passing = { ctest: 'passed', cases: { a: 'passed', b: 'passed' } };
const failing = { ctest: 'exit-code', cases: { a: 'passed', b: 'failed' }, positions: true };
const crashing = { ctest: 'signal', cases: { a: 'passed' }, inCase: 'b', unreached: { count: 2 } };
const b = { name: 'b', position: undefined };

// Failed cases are retried alone only if they are all that is wrong.
await check('failed cases take the blame', failing, {
  blamed: true,
  failed: [b],
  cutShort: false,
  rest: undefined,
});
await check('a pass blames nothing', passing, { blamed: false, failed: [], cutShort: false });
await check('not beside a fail pattern', { ...failing, failPattern: 'CORRUPT' }, { blamed: false });
await check("nor beside a sanitizer's report", { ...failing, sanitizer: 'a leak' }, { blamed: false });
await check('nor beside an unwritten file', { ...failing, unwritten: ['out.csv'] }, { blamed: false });
await check(
  'nor if the program cannot be resumed',
  { ...failing, shard: { program: { resumes: false } } },
  { blamed: false, control: undefined },
);
await check(
  'behind a driver they go by position',
  { ...failing, shard: { program: DRIVER } },
  { blamed: true, failed: [{ ...b, position: 1 }] },
);
await check(
  'and not without one',
  { ...failing, positions: false, shard: { program: DRIVER } },
  { blamed: false },
);
await check(
  'a known failure is not retried',
  { ...failing, knownFailures: [{ case: 'b', reason: 'bug', source: 'k:1' }] },
  { failed: [] },
);
await check('a case that passed is a control for a GPU', failing, {
  control: { name: 'a', position: undefined, seconds: 0 },
});
await check('unobserved cases tell nothing', { ...failing, seen: { observed: false } }, undefined);
await check('nor disturbed ones', { ...failing, seen: { disturbed: true } }, undefined);
await check(
  'nor those that fail on purpose',
  { ...failing, shard: { program: { failsOnPurpose: true } } },
  undefined,
);

// The rest.
const noRest = { blamed: false, rest: undefined };
await check('a crash is resumed', crashing, { blamed: true, cutShort: true, rest: ['resume cd'] });
for (const reason of ['retry', 'confirm'])
  await check(
    `the rest of a ${reason} is one too`,
    { ...crashing, portion: portion('abcd', reason) },
    { rest: [`${reason} cd`] },
  );
await check('a hang is resumed', { ...crashing, hung: true }, { blamed: true, rest: ['resume cd'] });
await check(
  'and a death between two cases',
  { ...passing, ctest: 'signal', seen: { progress: 'between-cases' }, unreached: {} },
  { blamed: false, rest: ['resume cd'] },
);
await check(
  'and the names that did not fit into a process with a failed case',
  { ...failing, unreached: { count: 2 } },
  { blamed: true, rest: ['resume cd'] },
);
await check('a test that was just slow is not', { ...crashing, ctest: 'timeout' }, noRest);
await check(
  'nor a program that stops itself at a failure',
  { ...failing, seen: { progress: 'between-cases' }, unreached: { count: 2 } },
  noRest,
);
await check('nor the check of a GPU', { ...crashing, shard: { job: { check: {} } } }, noRest);
await check('nor anything once the run stops', { ...crashing, shard: { isStopping: true } }, noRest);
await check(
  'a rest that cannot be named needs the whole test',
  { ...crashing, shard: { listing: 'wxyz' } },
  noRest,
);
await check('a skip is no crash', { ctest: 'skipped', inCase: 'a' }, { cutShort: false });

// The slices beyond the end of the list are dropped unrun, so only a whole pass may show that end.
const slice = { ...passing, portion: { reason: 'resume', slice: { index: 1, total: 4 } } };
const unknownEnd = { listEnd: undefined };
await check('a slice that passed shows where the list ends', slice, { listEnd: 9 });
await check('one that crashed does not', { ...slice, ctest: 'signal' }, unknownEnd);
await check('nor one that left cases', { ...slice, unreached: {} }, unknownEnd);
await check('nor several programs', { ...slice, seen: { severalRuns: true } }, unknownEnd);
await check('nor a program that ignored its slice', { ...slice, seen: { ignoredSlice: true } }, unknownEnd);

t.test("an end is clean only with failed cases and the framework's own exit code", async (t) => {
  for (const { title, given = failing, exitCode, settled } of [
    { title: 'code 1', exitCode: 1, settled: 'clean' },
    { title: "a leak check's code", exitCode: 23 },
    {
      title: "Catch2's own code",
      given: { ...failing, seen: { failureCodes: [42] } },
      exitCode: 42,
      settled: 'clean',
    },
    { title: 'code 1 with a report', given: { ...failing, sanitizer: 'a leak' }, exitCode: 1 },
    { title: 'code 1 from inside a case', given: { ...crashing, ctest: 'exit-code' }, exitCode: 1 },
  ])
    t.equal(exitOf(end(given).ended, exitCode).end, settled, title);
});

t.test('the exit code goes into the cause only where it is the cause', async (t) => {
  const causeOf = (given) => exitOf(end(given).ended, 3).cause;
  t.equal(causeOf({ ...passing, ctest: 'exit-code' }), 'it exited with code 3, after the last case');
  t.equal(causeOf(failing), undefined);
});

t.test('a bug in the listing is not taken for a program that cannot list', async (t) => {
  const { ended, services } = end({ ...crashing, shard: { listing: new TypeError('a bug') } });
  await t.rejects(findingsOf(ended, services), TypeError);
});
