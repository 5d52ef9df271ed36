// Why an execution did not pass.
import { formatDuration } from '../text/duration.js';
import { count } from '../text/phrases.js';

/** What we know from how the test ended. */
export type Cause =
  | { kind: 'exit-code'; code?: number }
  /** `words` is ctest's name for the signal, such as `SegFault`. */
  | { kind: 'signal'; words: string }
  /** A pass regex did not match, or a fail regex did. `words` is ctest's message. */
  | { kind: 'pattern'; words: string }
  /** ctest could not start it. */
  | { kind: 'not-started'; words: string }
  | { kind: 'timeout'; seconds: number; source: string; afterMatch?: boolean }
  | { kind: 'unexpected-pass' }
  | { kind: 'unwritten-output'; files: readonly string[] }
  | { kind: 'failed-cases'; framework: string; amount: number }
  /** `line` is the first line of the sanitizer's report. */
  | { kind: 'sanitizer'; line: string }
  /** A set-up or tear-down failed, and the process's exit code does not show that. */
  | { kind: 'failed-outside-cases'; framework: string }
  | { kind: 'ended-early'; framework: string; skipped?: boolean }
  /** It did not run the cases that it was asked to. */
  | { kind: 'wrong-cases'; words: string }
  | { kind: 'ctest-died'; how: string }
  /** Watching or slicing its cases broke the test, so it runs again without that. */
  | { kind: 'disturbed' }
  /** We killed the process after a case hit this GPU fault or caught signal, which would spoil its later cases. */
  | { kind: 'poisoned'; fault: string }
  /** We stopped it at `--max-failures`, to check a GPU. */
  | { kind: 'halted' }
  | { kind: 'stopped'; message: string };

/** The reported cause of a failure, or the GPU fault in a skipped case's message. */
export interface Diagnosis {
  /** The public `causeKind`: the kind of the rule that matched the output, or else that of the `Cause`. */
  kind: string;
  /** A short phrase that similar failures share, such as "no GPU was visible". */
  summary: string;
  /** The line of output that shows it. */
  line?: string;
  exitCode?: number;
  signal?: string;
  /** What to try, for a fault of the machine or the install. */
  advice?: string;
}

export function isGpuFault(diagnosis: Pick<Diagnosis, 'kind'> | undefined): boolean {
  return diagnosis?.kind.startsWith('gpu-') === true;
}

export function describeCause(cause: Cause): string {
  switch (cause.kind) {
    case 'exit-code':
      return `it exited with ${cause.code === undefined ? 'a non-zero code' : `code ${cause.code}`}`;
    case 'signal':
    case 'pattern':
    case 'not-started':
    case 'wrong-cases':
      return cause.words;
    case 'timeout':
      return cause.afterMatch
        ? `timed out ${formatDuration(cause.seconds)} after its output matched, the limit from ${cause.source}`
        : `timed out after ${formatDuration(cause.seconds)}, the limit from ${cause.source}`;
    case 'unexpected-pass':
      return 'it succeeded, but is marked WILL_FAIL';
    case 'unwritten-output':
      return `it passed but did not write ${cause.files.join(', ')}`;
    case 'failed-cases':
      return `${count(cause.amount, `${cause.framework} case`)} failed`;
    case 'sanitizer':
      return `a sanitizer reported an error: ${cause.line}`;
    case 'failed-outside-cases':
      return `${cause.framework} reported a failure outside its cases`;
    case 'ended-early':
      return `it ${cause.skipped ? 'counts as skipped, but ended' : 'exited with code 0'} before ${cause.framework} had run all its cases`;
    case 'ctest-died':
      return `ctest ${cause.how} while this test ran`;
    case 'disturbed':
      return 'watching or slicing its cases disturbs it, so it runs again without that';
    case 'poisoned':
      return `it was ended after ${cause.fault}, which its later cases would have met too`;
    case 'halted':
      return 'it was stopped at --max-failures, so that a GPU could be checked';
    case 'stopped':
      return cause.message;
  }
}

/** Where among its cases a process ended badly. */
export type FailurePoint = { case: string } | { name: string; inSetUp: boolean } | keyof typeof POINT_WORDS;

const POINT_WORDS = {
  'before-first-case': 'before the first case',
  'between-cases': 'between two cases',
  'after-last-case': 'after the last case',
  'outside-cases': 'after a failure outside its cases',
};

export function describeFailurePoint(point: FailurePoint): string {
  if (typeof point === 'string') return POINT_WORDS[point];
  if ('case' in point) return `in the case ${point.case}`;
  return point.inSetUp
    ? `in the set-up of the suite ${point.name}`
    : `in the tear-down of the suite ${point.name}, or between its cases`;
}

export function isSameDiagnosis(one: Diagnosis | undefined, other: Diagnosis | undefined): boolean {
  if (!one || !other) return one === other;
  return (
    one.line === other.line &&
    one.summary === other.summary &&
    one.kind === other.kind &&
    one.advice === other.advice &&
    one.exitCode === other.exitCode &&
    one.signal === other.signal
  );
}
