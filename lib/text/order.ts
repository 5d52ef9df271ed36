/** Orders by code unit. `localeCompare` would let two hosts disagree about a plan. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** The length of the common prefix. */
export function commonPrefixLength(one: string, other = ''): number {
  let length = 0;
  while (length < one.length && one.charCodeAt(length) === other.charCodeAt(length)) length++;
  return length;
}
