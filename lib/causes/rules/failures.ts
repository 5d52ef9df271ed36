// How a program or its framework says that it failed, whatever the reason.
import { ASSERTION, type Rule } from './rule.js';

export const FAILURES: readonly Rule[] = [
  {
    kind: 'cpp-exception',
    pattern: /terminate called after throwing an instance of '(.{1,200})'(?:\n +what\(\): .{0,300})?/,
    summary: 'an uncaught $1',
    conclusive: true,
  },
  {
    kind: 'cpp-exception',
    pattern:
      /C\+\+ exception (?:with description|thrown in)|due to unexpected exception|Received uncaught exception/,
    summary: 'a case threw a C++ exception',
  },
  // Catch2 reports a signal as a failed assertion, and behind a script nothing else shows the signal.
  {
    kind: 'signal',
    pattern: /due to a fatal error condition:\s{1,20}(SIG[A-Z]{2,6})/,
    summary: 'killed by $1',
  },
  {
    ...ASSERTION,
    pattern:
      /: (?:Failure$|FAILED:|AssertionError\b|Failed(?=:|$)(?<=\.py:\d{1,9}: Failed))(?<=([\w.+-]{1,100}):(\d{1,9}): \w+:?)/m,
  },
  {
    ...ASSERTION,
    pattern:
      /\nAssertionError(?<=([\w.+-]{1,100})", line (\d{1,9}), in .{1,200}(?:\n {4}.{0,500}){0,5}\n\w+)/,
  },
  {
    kind: 'python-exception',
    pattern: /E(?:rror|xception)(?=: |$)(?<=^(?:E {1,20})?(?:[a-z_]\w{0,50}\.){0,9}([A-Z]\w{6,60}))/m,
    summary: 'a Python exception ($1)',
    // Earlier exceptions were handled, or led to the last one.
    last: true,
  },
  // Other exceptions, such as TimeoutExpired, are recognised by the frame above them or by pytest's "E" prefix.
  {
    kind: 'python-exception',
    pattern:
      /(?:", line \d{1,9}, in .{1,200}(?:\n {4}.{0,500}){0,5}\n|\nE {3,20}(?=[a-z_]|SystemExit|StopIteration))(?:[a-z_]\w{0,50}\.){0,9}(?!Failed\b)([A-Z]\w{1,60})(?=: |$)/m,
    summary: 'a Python exception ($1)',
    last: true,
  },
  // An MPI launcher hides how its ranks ended. These come late, since the ranks' own messages say more.
  {
    kind: 'signal',
    pattern: /noticed that process rank \d[^(]{1,200}\(([A-Z][a-z ]{2,30})\)/,
    summary: 'a signal ended an MPI rank ($1)',
  },
  { kind: 'communication', pattern: /MPI_ABORT was invoked/, summary: 'a rank called MPI_Abort' },
  // Scripts also try programs that they can do without, so this comes last and must end the output.
  {
    kind: 'missing-program',
    pattern:
      /not found\n?$(?<=: (?:line )?\d{1,9}: (?:\S{0,500}\/)?([^\s:/]{1,100}): (?:command )?not found\n?)/,
    summary: 'the program $1 was not found',
    advice: 'install it, or put it on the PATH',
  },
];

/** The fallback for a case's message that no rule matches: the `file:line` that it starts with. */
export const LOCATION_IN_MESSAGE: Rule = {
  ...ASSERTION,
  pattern: /^(?:[^\n:]{0,1000}\/)?([^\n:/]{1,100}):(\d+):\s/,
};
