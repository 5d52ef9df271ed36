// What the record and the scheduler are told of a process that has ended: which cases may be retried, and which are left.
import t from 'tap';
import { createExitEvent, collectCaseFeedback } from '../../../dist/run/execution/afterBatch.js';
import { describeEnding, judgeExecution } from '../../../dist/run/execution/judge.js';
import { endingOf, evidenceOf } from '../../support/evidence.js';
import { portion, record } from '../../support/records.js';
import { DRIVER, describePortion, shardOf } from '../../support/shard.js';

/** Judges the process, and records it as a run would. */
function end({ ctest, unreached, portion: own, known = [], shard, ...given }) {
  const evidence = evidenceOf({ ...given, isKnownFailure: (name) => known.includes(name) });
  const judgement = judgeExecution(endingOf(ctest), evidence);
  const { status, end, culprit } = judgement;
  const cases = Object.fromEntries(Object.entries(given.cases ?? {}).slice(0, evidence.tally.counts.ran));
  if (culprit) {
    evidence.tally.add(culprit, known.includes(culprit.name));
    cases[culprit.name] = culprit.status;
  }
  const soFar = record().run({
    cases,
    status,
    end,
    cause: describeEnding(judgement),
    unreached,
    portion: own,
  });
  const { test, item, program, services } = shardOf(t, { soFar, ...shard });
  const [execution] = services.recorder.record.executions;
  return {
    ended: { item, program, execution, evidence: { ...evidence, test }, judgement },
    services,
  };
}

/** Such as `2 failed: b c`, with the cases that can run alone. */
const describeSymptom = ({ count, kind, cases }) =>
  `${count} ${kind}: ${cases.map(({ name }) => name).join(' ')}`;

/** Compares the fields that `wanted` names. */
async function check(title, { mayResume = true, ...given }, wanted) {
  const { ended, services } = end(given);
  const findings = await collectCaseFeedback(ended, mayResume, services);
  const got = findings && {
    ...findings,
    rest: findings.rest?.map(describePortion),
    symptoms: findings.symptoms.map(describeSymptom),
  };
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
  cutShortBy: undefined,
  rest: undefined,
});
await check('a pass blames nothing', passing, { blamed: false, failed: [], cutShortBy: undefined });
await check('not beside a fail pattern', { ...failing, failPattern: 'CORRUPT' }, { blamed: false });
await check("nor beside a sanitizer's report", { ...failing, sanitizer: 'a leak' }, { blamed: false });
await check('nor beside an unwritten file', { ...failing, unwritten: ['out.csv'] }, { blamed: false });
await check(
  'nor if the program cannot be resumed',
  { ...failing, shard: { program: { resumes: false } } },
  { blamed: false, symptoms: ['1 failed: '] },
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
  'a known failure is not retried, and is no symptom',
  { ...failing, known: ['b'] },
  { failed: [], symptoms: [] },
);
await check(
  'failures and skips that are alike make one symptom',
  { ...failing, cases: { a: 'failed', b: 'skipped', c: 'passed', d: 'failed', e: 'failed-by-fault' } },
  { symptoms: ['2 failed: a d', '1 skipped: b', '1 gpu-memory-fault: e'] },
);
await check('unobserved cases tell nothing', { ...failing, seen: { observed: false } }, undefined);
await check('nor disturbed ones', { ...failing, seen: { disturbed: true } }, undefined);
await check(
  'nor those that fail on purpose',
  { ...failing, shard: { program: { failsOnPurpose: true } } },
  undefined,
);

// The rest.
const noRest = { blamed: false, rest: undefined };
await check('a crash is resumed', crashing, {
  blamed: true,
  cutShortBy: 'SegFault, in the case b',
  rest: ['resume cd'],
});
await check(
  'a known one too, and does not count against the restarts',
  { ...crashing, known: ['b'] },
  { cutShortBy: undefined, rest: ['resume cd'] },
);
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
  { blamed: true, cutShortBy: undefined, rest: ['resume cd'] },
);
await check('a test that was just slow is not', { ...crashing, ctest: 'timeout' }, noRest);
await check(
  'nor a program that stops itself at a failure',
  { ...failing, seen: { progress: 'between-cases' }, unreached: { count: 2 } },
  noRest,
);
await check('nor the check of a GPU', { ...crashing, shard: { item: { check: {} } } }, noRest);
await check('nor anything once the run stops', { ...crashing, mayResume: false }, noRest);
await check('nor a program that takes no names', { ...crashing, shard: { program: DRIVER } }, noRest);
await check(
  'a rest that cannot be named needs the whole test',
  { ...crashing, shard: { listing: 'wxyz' } },
  noRest,
);
await check('a skip is no crash', { ctest: 'skipped', inCase: 'a' }, { cutShortBy: undefined });

// A poisoned process.
const poisoned = { ...crashing, cases: { a: 'passed', b: 'failed-by-fault', c: 'failed' }, inCase: 'd' };
const afterFault = { cutShortBy: 'a GPU memory fault', rest: ['resume cd'] };
await check('only the culprit has failed, and its victims run again', poisoned, {
  blamed: true,
  failed: [b],
  ...afterFault,
});
await check(
  'a known culprit does not count against the restarts',
  { ...poisoned, known: ['b'] },
  { ...afterFault, cutShortBy: undefined },
);
const lostGpu = { ...poisoned, cases: { a: 'passed', b: 'fault', c: 'fault' } };
await check('the cases after a skip for a fault run again', lostGpu, {
  blamed: false,
  failed: [],
  skipped: 1,
  ...afterFault,
});
await check(
  'that skip counts against the restarts, also after a known failure',
  { ...lostGpu, cases: { ...lostGpu.cases, a: 'failed' }, known: ['a'] },
  afterFault,
);
await check(
  'a fault in the last case leaves nothing',
  { ...failing, cases: { a: 'passed', b: 'failed-by-fault' } },
  { blamed: true, failed: [b], cutShortBy: undefined, rest: undefined },
);

// A suite's set-up and tear-down.
const inSuite = (name, inSetUp) => ({
  ctest: 'signal',
  cases: { 'A.a': 'passed' },
  seen: { progress: 'between-cases', suite: { name, inSetUp } },
  unreached: { count: 2 },
  shard: { listing: ['A.a', 'B.b', 'C.c'] },
});
await check('the suites after a broken set-up still run', inSuite('B', true), {
  blamed: false,
  rest: ['resume C.c'],
});
await check('also if it hung', { ...inSuite('B', true), hung: true }, { rest: ['resume C.c'] });
await check('a broken tear-down bars no case', inSuite('A', false), { rest: ['resume B.bC.c'] });

t.test(
  "beside a failed case, an end is clean only by the profile's word and the framework's exit code",
  async (t) => {
    for (const { title, given = failing, exitCode, settled, trustsExitCode = true, properties } of [
      { title: 'code 1', exitCode: 1, settled: 'clean' },
      { title: 'code 1 without that word', exitCode: 1, trustsExitCode: false },
      {
        title: 'code 1 behind a pass pattern, where no exit code could fail the test',
        properties: { passPatterns: ['done'] },
        exitCode: 1,
        trustsExitCode: false,
        settled: 'clean',
      },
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
      t.equal(
        createExitEvent(end({ ...given, shard: { program: { trustsExitCode }, properties } }).ended, exitCode)
          .end,
        settled,
        title,
      );
  },
);

t.test('the exit code goes into the cause only where it is the cause', async (t) => {
  const causeOf = (given) => createExitEvent(end(given).ended, 3).cause;
  t.equal(causeOf({ ...passing, ctest: 'exit-code' }), 'it exited with code 3, after the last case');
  t.equal(causeOf(failing), undefined);
});

t.test('a bug in the listing is not taken for a program that cannot list', async (t) => {
  const { ended, services } = end({ ...crashing, shard: { listing: new TypeError('a bug') } });
  await t.rejects(collectCaseFeedback(ended, true, services), TypeError);
});
