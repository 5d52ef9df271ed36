// What was seen of one process, for the tests that judge an execution without running it.
import { CaseTracker } from '../../dist/run/execution/caseTracker.js';
import { listed } from './model.js';

/** ctest's word on a test. Any other is a status without a cause. */
const ENDINGS = {
  'exit-code': { status: 'failed', cause: { kind: 'exit-code' } },
  pattern: { status: 'failed', cause: { kind: 'pattern', words: 'a fail pattern matched' } },
  signal: { status: 'crashed', cause: { kind: 'signal', words: 'SegFault' } },
  timeout: { status: 'timeout', cause: { kind: 'timeout', seconds: 100, source: '--timeout' } },
  'ctest-died': { status: 'crashed', cause: { kind: 'ctest-died', how: 'was killed' } },
  'not-started': { status: 'not-run', cause: { kind: 'not-started', words: 'no such file' } },
};

export const endingOf = (ctest) => ({ status: ctest, seconds: 100, ...ENDINGS[ctest] });

/**
 * A watched GoogleTest program, unless `seen` says otherwise. `cases` gives each case's status by name. It got to its
 * end, or ended in the case `inCase` after `inCaseSeconds`. With `hung`, we ended it for that case's limit.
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
  ...fields
}) {
  const tracker = Object.assign(new CaseTracker(), { awaited: awaited && new Set(awaited) });
  for (const [at, [name, status]] of Object.entries(cases).entries())
    tracker.finished({ name, status, seconds: caseSeconds, position: positions ? at : undefined });
  const running = inCase && { name: inCase, since: performance.now() - 1000 * inCaseSeconds };
  if (running) tracker.running.set(inCase, running);
  return {
    test: listed('t', properties),
    failsOnPurpose: false,
    sighting: {
      framework: 'GoogleTest',
      observed: true,
      cases: { ...tracker.counts },
      progress: running ? 'in-case' : 'complete',
      running,
      ...seen,
    },
    tracker,
    hung: hung ? { running, limit: { seconds: 5, source: '--case-timeout' } } : undefined,
    matchedFailPattern: () => failPattern,
    unwrittenOutputs: () => unwritten,
    isKnownFailure: () => false,
    ...fields,
  };
}

/** Drops the fields without a value, so that a row names only what it expects. */
export const defined = (fields) =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
