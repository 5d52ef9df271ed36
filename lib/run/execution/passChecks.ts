// Checks on a pass that ctest reports: whether expected output files were written, and which pattern matched.
import { resolve } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { isFile, readChunks, statIfAny } from '../../base/files.js';
import { expandWildcards } from '../../base/glob.js';
import { withTimeLimit } from '../../base/timeLimit.js';
import { translatePattern } from '../../ctest/pattern.js';
import { matches } from '../../discover/profile/matchers.js';
import type { Test } from '../../model/tests.js';
import type { Component } from '../../suite/setup.js';

const SHOWN_AROUND_MATCH = 150;
/** A payload's regex may backtrack badly on a large log, so the search gives up after this long. */
const SEARCH_MS = 1500;

export function expectedOutputs(test: Test, { rules }: Component): string[] {
  return rules.outputs?.flatMap((rule) => (matches(rule, test) ? rule.files : [])) ?? [];
}

/** Keeps a test on another lane from writing the file that this one is to be judged by. */
export function outputLocks(test: Test, component: Component): string[] {
  // A wildcard can match any other rule's file.
  const overlap = component.rules.outputs?.some(({ files }) => files.some((file) => file.includes('*')));
  return expectedOutputs(test, component).map(
    (file) => `output\0${overlap ? component.payload : resolve(test.workingDirectory, file)}`,
  );
}

/**
 * Notes the state of the files, and returns a function that names those not written since. Comparing states
 * and not times holds also where a file server's clock differs from ours.
 */
export function watchOutputs(patterns: readonly string[], cwd: string): () => string[] {
  const readStates = (pattern: string): string[] =>
    expandWildcards(cwd, pattern).flatMap((path) => {
      const stats = statIfAny(path);
      return stats ? [path, stats.ino, stats.ctimeMs, stats.size].join('\0') : [];
    });
  const before = new Set(patterns.flatMap(readStates));
  return () => patterns.filter((pattern) => readStates(pattern).every((state) => before.has(state)));
}

interface Match {
  pattern?: string;
  line?: string;
}

/** Which of the patterns the log matches, and on which line, if that can be found out quickly. */
export function findMatch(log: string, patterns: readonly string[]): Match {
  // A leading ".*" changes no answer, and makes the search quadratic.
  const expressions = patterns.map((pattern) => ({
    pattern,
    expression: translatePattern(pattern.replace(/^\.\*(?=.)/s, '')),
  }));
  const decoder = new StringDecoder();
  const giveUpAt = performance.now() + SEARCH_MS;
  let carried = '';
  for (const chunk of isFile(log) ? readChunks(log, 32 * 1024) : []) {
    const text = carried + decoder.write(chunk);
    const search = (): Match[] =>
      expressions.flatMap(({ pattern, expression }) => {
        const line = expression && matchingLine(text, expression);
        return line === undefined ? [] : { pattern, line };
      });
    const found = withTimeLimit(giveUpAt - performance.now(), search);
    if (!found) break;
    if (found[0]) return found[0];
    carried = text.slice(-1024);
  }
  return { pattern: patterns.length === 1 ? patterns[0] : undefined };
}

function matchingLine(text: string, expression: RegExp): string | undefined {
  const match = expression.exec(text);
  if (!match) return undefined;
  const line =
    text.split('\n').find((candidate) => expression.test(candidate)) ?? match[0].trim().split('\n')[0] ?? '';
  const start = Math.max(0, line.search(expression) - SHOWN_AROUND_MATCH);
  return line.slice(start, start + 3 * SHOWN_AROUND_MATCH).trim();
}
