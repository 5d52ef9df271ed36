// Fits a selection of megabytes of names into one argument, for a program that takes no flag file.
//
// The filter excludes the other cases by the shortest prefixes that no wanted name has. Neighbours in a listing share
// prefixes, so a long range needs few patterns. Every Nth case of a range is selected as one of N slices of the range.
import { commonPrefixLength } from '../../text/order.js';
import { findCasePositions } from '../../model/cases.js';
import { LONGEST_FILTER_BYTES, addNegativePatterns } from './filter.js';

export interface Abbreviation {
  filter: string;
  /** The wanted cases are the first of this many slices of what the filter lets run. */
  slices: number;
}

/** `listed` are the cases that `ownFilter` lets run. Undefined if the filter would still be too long. */
export function abbreviate(
  names: readonly string[],
  listed: readonly string[],
  ownFilter: string,
  maySlice: boolean,
): Abbreviation | undefined {
  const { positions, stride } = findCasePositions(listed, names);
  const slices = maySlice ? stride : 1;
  const isKept = new Uint8Array(listed.length);
  for (const position of positions) isKept.fill(1, position, position + slices);
  const kept = listed.filter((_, position) => isKept[position]).sort();

  const patterns = new Set<string>();
  let bytes = Buffer.byteLength(ownFilter);
  let prefix: string | undefined;
  for (const [position, name] of listed.entries()) {
    if (isKept[position] || (prefix !== undefined && name.startsWith(prefix))) continue;
    const at = lowerBound(kept, name);
    const shared = Math.max(commonPrefixLength(name, kept[at - 1]), commonPrefixLength(name, kept[at]));
    prefix = shared < name.length ? name.slice(0, shared + 1) : undefined;
    // No filter can separate two cases with the same name, or match these characters literally.
    if (kept[at] === name || /[^ -~]|[:*?]/.test(prefix ?? name)) return undefined;
    const pattern = prefix === undefined ? name : `${prefix}*`;
    if (patterns.size < patterns.add(pattern).size) bytes += pattern.length + 1;
    if (bytes > LONGEST_FILTER_BYTES - '--gtest_filter='.length) return undefined;
  }
  return { filter: addNegativePatterns(ownFilter, [...patterns]), slices };
}

/** Binary search for the index of the first name that is not less than `name`. */
function lowerBound(sorted: readonly string[], name: string): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] ?? '') < name) low = middle + 1;
    else high = middle;
  }
  return low;
}
