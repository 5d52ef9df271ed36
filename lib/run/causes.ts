// What there is to say about a result beyond ctest's one word.
import type { CaseCounter } from '../frameworks/googletest/counts.js';
import { type Test, isJudgedByExitCode } from '../model/tests.js';
import { formatDuration } from '../text/duration.js';
import { count } from '../text/phrases.js';
import type { Timeout } from './timeouts.js';

export function explainTimeout(
  { afterMatch }: Test,
  { seconds, source, strict }: Timeout,
  elapsed: number,
): string {
  // ctest does not say which of the two limits it applied.
  return afterMatch && !strict && Math.abs(elapsed - seconds) > 0.5
    ? `timed out ${formatDuration(afterMatch.seconds)} after its output matched, the limit from the payload's TIMEOUT_AFTER_MATCH`
    : `timed out after ${formatDuration(seconds)}, the limit from ${source}`;
}

export function explainFailure(test: Test, counter: CaseCounter): string {
  if (test.willFail) return 'it succeeded, but is marked WILL_FAIL';
  return failedCases(counter) ?? 'it exited with a non-zero code';
}

/** Why a test that ctest has passed fails all the same. */
export function findFlaw(
  test: Test,
  counter: CaseCounter,
  unwrittenOutputs?: () => string[],
): string | undefined {
  const unwritten = unwrittenOutputs?.() ?? [];
  if (unwritten.length > 0) return `it passed but did not write ${unwritten.join(', ')}`;
  return counter.endedEarly && isJudgedByExitCode(test)
    ? 'it exited with code 0 before GoogleTest had run all its cases'
    : undefined;
}

/** Why a pass cannot be trusted. A driver may have retried the cases, so this is no failure. */
export function findDoubt(test: Test, counter: CaseCounter): string | undefined {
  const doubt =
    failedCases(counter) ??
    (counter.leftRunOpen ? 'a GoogleTest binary ended before its last case' : undefined);
  return doubt !== undefined && isJudgedByExitCode(test)
    ? `it exited with code 0 although ${doubt}`
    : undefined;
}

function failedCases({ cases }: CaseCounter): string | undefined {
  return cases?.failed ? `${count(cases.failed, 'GoogleTest case')} failed` : undefined;
}
