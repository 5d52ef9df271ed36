// Reads the files of --exclude-from and --exclude-regex-from, and finds what their lines name.
import { UsageError, describeError } from '../base/errors.js';
import { readUserFile } from '../base/files.js';
import { limits } from '../base/limits.js';

export interface IgnoreLine {
  /** Its file and line number. */
  origin: string;
  /** The line cut at each possible comment, longest first, since a name may itself hold ` #`. */
  readings: string[];
  /** Set in a list of regexes. */
  pattern?: RegExp;
  /** The line applies only to these architectures or families. */
  archs?: readonly string[];
}

/** `[gfx94X, gfx950]` or `[all]` */
const HEADING = /^\[\s*(all|gfx[0-9][\w-]*(?:[\s,]+gfx[0-9][\w-]*)*)\s*\]$/i;

/** `#` starts a comment at the start of a line or after a space. */
export function readIgnoreList(file: string, kind: 'names' | 'regexes'): IgnoreLine[] {
  const flag = kind === 'names' ? '--exclude-from' : '--exclude-regex-from';
  const lines: IgnoreLine[] = [];
  let archs: string[] | undefined;
  for (const [index, raw] of readUserFile(file, `the ${flag} file`, limits.ignoreListBytes)
    .split('\n')
    .entries()) {
    const line = raw.trim();
    if (line === '' || line.startsWith('#')) continue;
    const origin = `${file}:${index + 1}`;
    const ends = [...line.matchAll(/\s#/g)].slice(0, 20).map((comment) => comment.index);
    const readings = [line.length, ...ends.reverse()].map((end) => line.slice(0, end).trimEnd());
    const text = readings.at(-1) ?? line;
    const heading = HEADING.exec(text)?.[1];
    // Drop the suffix of TheRock's family names, as in gfx94X-dcgpu.
    if (heading)
      archs = /^all$/i.test(heading)
        ? undefined
        : heading.split(/[\s,]+/).map((arch) => arch.replace(/-.*/, ''));
    else if (kind === 'names') lines.push({ origin, readings, archs });
    else {
      // Accept quotes and a trailing comma: people paste lines from TheRock's Python lists.
      const source = /^(["'])(.+)\1,?$/.exec(text)?.[2] ?? text;
      const pattern = compileRegex(source, `${flag}: ${origin}`, '--exclude-from for exact names');
      lines.push({ origin, readings: [source], pattern, archs });
    }
  }
  return lines;
}

interface Ignored {
  /** For each ignored name, the file and line that lists it. */
  origins: Map<string, string>;
  /** The lines that matched. */
  used: Set<IgnoreLine>;
}

/** A line of an exact-name list matches at most one of `names`: the longest of its readings that is a name. */
export function findIgnored(lines: readonly IgnoreLine[], names: readonly string[]): Ignored {
  const known = new Set(lines.length > 0 ? names : []);
  const found: Ignored = { origins: new Map(), used: new Set() };
  for (const line of lines) {
    const { pattern, readings, origin } = line;
    const matched = pattern
      ? names.filter((name) => pattern.test(name))
      : readings.filter((name) => known.has(name)).slice(0, 1);
    for (const name of matched) found.origins.set(name, origin);
    if (matched.length > 0) found.used.add(line);
  }
  return found;
}

export function formatIgnoreLine({ readings }: IgnoreLine): string {
  return readings.at(-1) ?? '';
}

/** Compiles a user's regex. For the error, `instead` names the flag that takes plain names. */
export function compileRegex(source: string, origin: string, instead: string): RegExp {
  try {
    return new RegExp(source);
  } catch (error) {
    throw new UsageError(`${origin}: ${describeError(error)}. Use JavaScript syntax, or ${instead}.`);
  }
}
