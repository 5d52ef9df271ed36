// What was seen of one process, for the tests that judge an execution without running it.
import { mock } from 'node:test';
import { CaseTally } from '../../dist/run/execution/caseTally.js';
import { CaseTracker } from '../../dist/run/execution/caseTracker.js';
import { untilPoison } from '../../dist/run/execution/judge.js';
import { listed } from './model.js';
import { TROUBLES } from './records.js';

// The judge asks the clock how long the last case has run. That is `inCaseSeconds`, and no more.
mock.method(performance, 'now', () => 1e6);

/** ctest's word on a test. Any other is a status without a cause. */
const ENDINGS = {
  'exit-code': { status: 'failed', cause: { kind: 'exit-code' } },
  pattern: { status: 'failed', cause: { kind: 'pattern', words: 'a fail pattern matched' } },
  signal: { status: 'crashed', cause: { kind: 'signal', words: 'SegFault' } },
  timeout: { status: 'timeout', cause: { kind: 'timeout', seconds: 100, source: '--timeout' } },
  'ctest-died': { status: 'crashed', cause: { kind: 'ctest-died', how: 'was killed' } },
  halted: { status: 'interrupted', cause: { kind: 'halted' } },
  'not-started': { status: 'not-run', cause: { kind: 'not-started', words: 'no such file' } },
};

export const endingOf = (ctest) => ({ status: ctest, seconds: 100, ...ENDINGS[ctest] });

/**
 * A watched GoogleTest program, unless `seen` says otherwise. `cases` gives each case's status by name. It got to its
 * end, or ended in the case `inCase` after `inCaseSeconds`. With `hung`, we ended it for the limit of one case.
 * A case that shows a fault poisons the process.
 */
export function evidenceOf({
  cases = {},
  caseSeconds = 0,
  positions = false,
  inCase,
  inCaseSeconds = 0,
  hung = false,
  awaited,
  seen,
  properties,
  failPattern,
  unwritten = [],
  isKnownFailure = () => false,
  ...fields
}) {
  const tally = Object.assign(new CaseTally(), { awaited: awaited && new Set(awaited) });
  const tracker = Object.assign(new CaseTracker(), { onPoison() {} });
  tracker.attach({
    started() {},
    finished: (result, number) =>
      tracker.admits(result, number) && tally.add(result, isKnownFailure(result.name)),
  });
  for (const [at, [name, status]] of Object.entries(cases).entries()) {
    const id = { name, position: positions ? at : undefined };
    tracker.listener.started(id);
    tracker.listener.finished({ ...id, status, seconds: caseSeconds, ...TROUBLES[status] });
  }
  if (inCase) tracker.listener.started({ name: inCase });
  const running = tracker.oldest();
  if (running) running.since -= 1000 * inCaseSeconds;
  const frameworkReport = {
    framework: 'GoogleTest',
    observed: true,
    cases: { ...tally.counts },
    progress: running ? 'in-case' : 'complete',
    running,
    ...seen,
  };
  return {
    test: listed('t', properties),
    failsOnPurpose: false,
    frameworkReport:
      tracker.poison === undefined
        ? frameworkReport
        : untilPoison(frameworkReport, tally.counts, tracker.poisoner),
    tracker,
    tally,
    hung: hung ? { running, limit: { seconds: 5, source: '--case-timeout' } } : undefined,
    matchedFailPattern: () => failPattern,
    unwrittenOutputs: () => unwritten,
    isKnownFailure,
    ...fields,
  };
}

/** Drops the fields without a value, so that a row names only what it expects. */
export const defined = (fields) =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
