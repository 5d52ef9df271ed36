import { join } from 'node:path';
import { isFile, readChunks, readIfAny } from '../base/files.js';

const TOKEN =
  /<Test Status=|<Results>\s*<[^>]* name="Exit Code">\s*<Value>[^<]*<\/Value>\s*<\/\w+>\s*<[^>]* name="Exit Value">\s*<Value>(-?\d+)</g;
const LONGEST_TOKEN = 500;

/**
 * The non-zero exit codes in the Test.xml of a finished `ctest -T Test`, which lists tests in the order of their
 * results. The file holds the tests' output and can be huge, so it is scanned and not parsed. Output is
 * escaped and cannot imitate the markup. A test can add measurements, but they come after ctest's.
 */
export function readExitValues<T>(folder: string, finished: readonly T[]): [T, number][] {
  const tag = readIfAny(join(folder, 'Testing', 'TAG'))?.split('\n')[0] ?? '';
  const file = join(folder, 'Testing', tag, 'Test.xml');
  if (!isFile(file)) return [];
  const values: [T, number][] = [];
  let position = -1;
  let expected: T | undefined;
  let carried = '';
  for (const chunk of readChunks(file)) {
    const text = carried + chunk.toString('latin1');
    let consumed = 0;
    for (const match of text.matchAll(TOKEN)) {
      if (match[1] !== undefined && expected !== undefined && match[1] !== '0')
        values.push([expected, Number(match[1])]);
      expected = match[1] === undefined ? finished[++position] : undefined;
      consumed = match.index + match[0].length;
    }
    carried = text.slice(Math.max(consumed, text.length - LONGEST_TOKEN));
  }
  return values;
}
