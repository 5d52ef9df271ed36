import { readUserFile } from '../base/files.js';
import { limits } from '../base/limits.js';

export interface IgnoredName {
  /** A name may itself hold ` #`, so a line can be read in several ways. The longest comes first. */
  readings: string[];
  place: string;
}

/** `#` starts a comment at the start of a line or after a space. */
export function readIgnoreLists(files: readonly string[]): IgnoredName[] {
  return files.flatMap((file) =>
    readUserFile(file, 'the --exclude-from file', limits.ignoreListBytes)
      .split('\n')
      .flatMap((raw, index) => {
        const line = raw.trim();
        if (line === '' || line.startsWith('#')) return [];
        const ends = [...line.matchAll(/\s#/g)].slice(0, 20).map((comment) => comment.index);
        const readings = [line.length, ...ends.reverse()].map((end) => line.slice(0, end).trimEnd());
        return { readings, place: `${file}:${index + 1}` };
      }),
  );
}

/** The place that lists each of the names. A line means at most one of them. */
export function findIgnored(lines: readonly IgnoredName[], names: readonly string[]): Map<string, string> {
  const known = new Set(lines.length > 0 ? names : []);
  return new Map(
    lines.flatMap(({ readings, place }) =>
      readings
        .filter((name) => known.has(name))
        .slice(0, 1)
        .map((name) => [name, place]),
    ),
  );
}
