// Finds pass patterns that prove little. ctest passes a test when any one matches, whatever its exit code.
import { translatePattern } from '../../ctest/pattern.js';
import type { Test } from '../../model/tests.js';
import { type SetupProblem, warningProblem } from '../../preflight/problem.js';
import { listSome } from '../../text/phrases.js';
import { truncate } from '../../text/printable.js';
import { collectProblems } from './collectProblems.js';

/**
 * Text that turns up in any log, even a failure's. The samples are short, so that no regex can backtrack for long,
 * and padded, so that a pattern anchored to the whole output matches none.
 */
const COMMON_TEXTS = [
  ...Array.from({ length: 95 }, (_, at) => String.fromCharCode(32 + at)),
  ...Array.from({ length: 91 }, (_, at) => String(10 + at)),
  ...['0.0', '1.0', '0x', '==', '--', ': ', '...'],
  ...['gfx', 'GPU', 'the', 'and', 'for', 'not', 'in', 'is', 'of', 'to', 'on', 'at'],
].map((text) => `~ ${text} ~\n`);

export function checkPassPatterns(tests: readonly Test[]): SetupProblem[] {
  const known = new Map<string, SetupProblem[]>();
  return collectProblems(
    tests.map((test) => ({ test })),
    ({ test: { passPatterns } }) => {
      const key = JSON.stringify(passPatterns);
      const problems = known.get(key) ?? checkPatterns(passPatterns);
      known.set(key, problems);
      return problems;
    },
  );
}

function checkPatterns(patterns: readonly string[]): SetupProblem[] {
  const opening = patterns.findIndex((pattern) => /^'[^']*$/.test(pattern));
  if (opening >= 0) {
    const pieces = patterns.slice(opening);
    const fate =
      pieces.length > 1
        ? `fell apart into the alternatives ${listSome(pieces.map(quotePattern))}, and any one passes the test`
        : `was cut short, to ${pieces.map(quotePattern).join('')}`;
    return warn(
      `a single-quoted pass pattern ${fate}`,
      'Use double quotes: single ones mean nothing to CMake.',
    );
  }
  return patterns.flatMap((pattern) => {
    const expression = translatePattern(pattern);
    if (!expression) {
      const cause = `the pass pattern ${quotePattern(pattern)} is not a valid regular expression`;
      return warn(cause, 'Put a backslash before each special character that is meant literally.');
    }
    if (!COMMON_TEXTS.some((text) => expression.test(text))) return [];
    const cause = `the pass pattern ${quotePattern(pattern)} would match almost any output, and it overrides the exit code`;
    return warn(cause, 'Match a phrase that only a success prints, or drop PASS_REGULAR_EXPRESSION.');
  });
}

function warn(cause: string, remedy: string): SetupProblem[] {
  return [warningProblem('pass-pattern', cause, remedy)];
}

function quotePattern(pattern: string): string {
  return JSON.stringify(truncate(pattern, 200));
}
