// Turns ctest's result for a test into a `Cause`.
import type { CtestResult } from '../../ctest/outputParser.js';
import type { Cause } from '../../model/cause.js';
import type { Test } from '../../model/tests.js';
import type { Timeout } from '../timeouts.js';

export function determineCause(
  test: Test,
  { status, seconds, detail }: CtestResult,
  limit: Timeout,
): Cause | undefined {
  if (status === 'timeout') return timeoutCause(test, limit, seconds);
  if (status === 'crashed') return { kind: 'signal', words: detail ?? 'it was killed' };
  if (status === 'not-run') return { kind: 'not-started', words: detail ?? 'ctest could not start it' };
  if (status !== 'failed') return undefined;
  if (detail !== undefined) return { kind: 'pattern', words: detail };
  return { kind: test.willFail ? 'unexpected-pass' : 'exit-code' };
}

function timeoutCause({ afterMatch }: Test, { seconds, source, strict }: Timeout, elapsed: number): Cause {
  // ctest does not say which of the two limits it applied.
  return afterMatch && !strict && Math.abs(elapsed - seconds) > 0.5
    ? {
        kind: 'timeout',
        seconds: afterMatch.seconds,
        source: "the payload's TIMEOUT_AFTER_MATCH",
        afterMatch: true,
      }
    : { kind: 'timeout', seconds, source };
}
