// Wildcard patterns for case names: `*` matches any text, and `\*` a literal star.
import { addToGroup } from '../base/collections.js';

interface Pattern {
  source: string;
  /** The text around the wildcards. */
  parts: string[];
}

/** Matches a name against many patterns. They are indexed by literal prefix or suffix, so few need to be tried. */
export class CasePatterns {
  private readonly exact = new Map<string, string[]>();
  private readonly byStart = new Map<string, Pattern[]>();
  private readonly byEnd = new Map<string, Pattern[]>();
  private readonly startLengths = new Set<number>();
  private readonly endLengths = new Set<number>();

  constructor(sources: Iterable<string>) {
    for (const source of new Set(sources)) {
      const parts = splitAtWildcards(source);
      const [start = '', end = ''] = [parts[0], parts.at(-1)];
      if (parts.length === 1) addToGroup(this.exact, start, source);
      else if (start.length >= end.length) {
        addToGroup(this.byStart, start, { source, parts });
        this.startLengths.add(start.length);
      } else {
        addToGroup(this.byEnd, end, { source, parts });
        this.endLengths.add(end.length);
      }
    }
  }

  /** The patterns that match, as they were written. */
  matching(name: string): string[] {
    const found = [...(this.exact.get(name) ?? [])];
    const tryAll = (patterns: readonly Pattern[] = []): void => {
      for (const { source, parts } of patterns) if (matchesParts(parts, name)) found.push(source);
    };
    for (const length of this.startLengths)
      if (length <= name.length) tryAll(this.byStart.get(name.slice(0, length)));
    for (const length of this.endLengths)
      if (length <= name.length) tryAll(this.byEnd.get(name.slice(-length)));
    return found;
  }
}

/** The one name that a pattern stands for, or undefined if it has a wildcard. */
export function exactCaseName(pattern: string): string | undefined {
  const parts = splitAtWildcards(pattern);
  return parts.length === 1 ? parts[0] : undefined;
}

/** The pattern that matches only this name. */
export function escapeCaseName(name: string): string {
  return name.replaceAll('*', '\\*');
}

function splitAtWildcards(source: string): string[] {
  return source.split(/(?<!\\)\*/).map((part) => part.replaceAll('\\*', '*'));
}

/** Unlike a regex, this never backtracks: the leftmost match of each middle part is always the best. */
function matchesParts(parts: readonly string[], name: string): boolean {
  const [start = '', end = ''] = [parts[0], parts.at(-1)];
  if (!name.startsWith(start) || !name.endsWith(end)) return false;
  let offset = start.length;
  for (const part of parts.slice(1, -1)) {
    const at = name.indexOf(part, offset);
    if (at < 0) return false;
    offset = at + part.length;
  }
  return offset <= name.length - end.length;
}
