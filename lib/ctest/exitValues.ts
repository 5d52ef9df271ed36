import { join } from 'node:path';
import { isFile, readChunks, readIfAny } from '../base/files.js';

const TOKEN =
  /<Test Status=|<\/Site>|<Results>\s*<[^>]* name="Exit Code">\s*<Value>[^<]*<\/Value>\s*<\/\w+>\s*<[^>]* name="Exit Value">\s*<Value>(-?\d+)</g;
/** The overlap between chunks, which must exceed the longest match of `TOKEN`. */
const LONGEST_TOKEN = 500;

/**
 * The non-zero exit codes in the Test.xml of a finished `ctest -T Test`, which lists tests in the order of their
 * results. The file holds the tests' output and can be huge, so it is scanned and not parsed. Output is escaped and
 * cannot imitate the markup. A test can add measurements, but they come after ctest's. Undefined if the file is missing
 * or truncated: ctest reports no error when it cannot write it.
 */
export function readExitValues<T>(
  folder: string,
  finished: readonly (T | undefined)[],
): [T, number][] | undefined {
  const tag = readIfAny(join(folder, 'Testing', 'TAG'))?.split('\n')[0] ?? '';
  const file = join(folder, 'Testing', tag, 'Test.xml');
  if (!isFile(file)) return undefined;
  const values: [T, number][] = [];
  let position = -1;
  let expected: T | undefined;
  let carried = '';
  let isWhole = false;
  for (const chunk of readChunks(file)) {
    const text = carried + chunk.toString('latin1');
    let consumed = 0;
    for (const match of text.matchAll(TOKEN)) {
      isWhole = match[0] === '</Site>';
      if (match[1] !== undefined && expected !== undefined && match[1] !== '0')
        values.push([expected, Number(match[1])]);
      expected = match[1] === undefined ? finished[++position] : undefined;
      consumed = match.index + match[0].length;
    }
    carried = text.slice(Math.max(consumed, text.length - LONGEST_TOKEN));
  }
  return isWhole ? values : undefined;
}
