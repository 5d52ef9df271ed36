import { readUserFile } from '../base/files.js';
import { limits } from '../base/limits.js';

/**
 * Test names to leave out, each with the place that lists it. `#` starts a comment at the start of a line or
 * after a space. Since a name may itself hold ` #`, such a line also counts whole.
 */
export function readIgnoreLists(files: readonly string[]): Map<string, string> {
  const names = new Map<string, string>();
  for (const file of files) {
    const lines = readUserFile(file, 'the --exclude-from file', limits.ignoreListBytes).split('\n');
    for (const [index, raw] of lines.entries()) {
      const line = raw.trim();
      if (line === '' || line.startsWith('#')) continue;
      const ends = [...line.matchAll(/\s#/g)].slice(0, 20).map((comment) => comment.index);
      for (const end of [...ends, line.length])
        names.set(line.slice(0, end).trimEnd(), `${file}:${index + 1}`);
    }
  }
  return names;
}
