// GoogleTest's filter: patterns with * and ?, joined by ":", and after the first "-" those to leave out.
import { sum } from '../../base/collections.js';

/** Linux allows 128 KiB for one argument. */
export const LONGEST_FILTER_BYTES = 120 * 1024;
/** GoogleTest copies its filter for every case. Copying this many bytes in total takes about ten seconds. */
const COSTLY_BYTES = 1e11;
/** A filter cannot escape these characters, so each is replaced by the wildcard `?`. */
const SPECIAL = /[-:*?\n]/g;

export function compileFilter(filter: string): (name: string) => boolean {
  const dash = filter.indexOf('-');
  const wanted = patternsMatcher(dash < 0 ? filter : filter.slice(0, dash) || '*');
  const unwanted = dash < 0 ? () => false : patternsMatcher(filter.slice(dash + 1));
  return (name) => wanted(name) && !unwanted(name);
}

/** The name that the filter holds, if it can match only one case. */
export function findSingleName(filter: string): string | undefined {
  return filter !== '' && filter.search(SPECIAL) < 0 ? filter : undefined;
}

/** A filter for the `names` that pass `ownFilter`. `listed` is needed to exclude other cases that a `?` matches. */
export function filterFor(
  names: readonly string[],
  ownFilter: string,
  listed: readonly string[] = [],
): string {
  const wanted = names.filter(compileFilter(ownFilter));
  if (wanted.length === 0) return '-*';
  const withSpecials = wanted.filter((name) => name.search(SPECIAL) >= 0);
  const filter = wanted.map((name) => name.replace(SPECIAL, '?')).join(':');
  if (withSpecials.length === 0) return filter;

  const chosen = new Set(wanted);
  const isCaught = patternsMatcher(withSpecials.map((name) => name.replace(SPECIAL, '?')).join(':'));
  // After the first "-", any further "-" is literal.
  const lookalikes = listed
    .filter((name) => !chosen.has(name) && isCaught(name))
    .map((name) => name.replace(/[:*\n]/g, '?'))
    .filter((pattern) => !wanted.some(patternsMatcher(pattern)));
  const dash = ownFilter.indexOf('-');
  const unwanted = [...(dash < 0 ? [] : [ownFilter.slice(dash + 1)]), ...lookalikes];
  return unwanted.length > 0 ? `${filter}-${unwanted.join(':')}` : filter;
}

/** Whether a filter of these names is so slow that finding a shorter one is worth two listings. */
export function isCostly(names: readonly string[]): boolean {
  return names.length * sum(names, ({ length }) => length + 1) > COSTLY_BYTES;
}

/** Selects `names` by excluding the rest of `listed`. Undefined if that is no shorter, or needs special characters. */
export function filterWithoutOthers(
  names: readonly string[],
  ownFilter: string,
  listed: readonly string[],
): string | undefined {
  const wanted = new Set(names);
  const others = listed.filter((name) => !wanted.has(name));
  if (others.length >= names.length || others.some((name) => name.search(SPECIAL) >= 0)) return undefined;
  return addNegativePatterns(ownFilter, others);
}

export function addNegativePatterns(filter: string, patterns: readonly string[]): string {
  return patterns.length === 0 ? filter : `${filter}${filter.includes('-') ? ':' : '-'}${patterns.join(':')}`;
}

/** How many of the names, from the first, fit into one argument. */
export function namesThatFit(names: readonly string[]): number {
  let bytes = 0;
  // Leave room for negative patterns.
  const over = names.findIndex(
    (name) => (bytes += Buffer.byteLength(name) + 1) > LONGEST_FILTER_BYTES - 8192,
  );
  return over < 0 ? names.length : Math.max(over, 1);
}

function patternsMatcher(patterns: string): (name: string) => boolean {
  const all = patterns.split(':');
  const exact = new Set(all);
  const wild = all.filter((pattern) => /[*?]/.test(pattern));
  return (name) => exact.has(name) || wild.some((pattern) => matchesPattern(pattern, name));
}

/** A regular expression would take exponential time for a pattern with many stars. */
function matchesPattern(pattern: string, name: string): boolean {
  let [at, star, resumeAt] = [0, -1, 0];
  for (let position = 0; position < name.length;) {
    if (pattern[at] === '*') [star, resumeAt] = [at++, position];
    else if (pattern[at] === '?' || pattern[at] === name[position]) [at, position] = [at + 1, position + 1];
    else if (star < 0) return false;
    else [at, position] = [star + 1, ++resumeAt];
  }
  return /^\**$/.test(pattern.slice(at));
}
