/** Orders by code unit. `localeCompare` would let two hosts disagree about a plan. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
