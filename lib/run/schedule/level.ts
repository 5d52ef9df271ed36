// How long the lanes would take if they shared their cases evenly.
import { sum } from '../../base/collections.js';

/**
 * The time at which all lanes would end together, given the seconds that each has left. A lane that takes cases
 * from another first has to start a process, so one that ends too late for that takes none.
 */
export function levelOf(secondsLeft: readonly number[], startupSeconds: number): number {
  let low = 0;
  let high = Math.max(0, ...secondsLeft);
  for (let step = 0; step < 40; step++) {
    const level = (low + high) / 2;
    const excess = sum(secondsLeft, (left) => Math.max(0, left - level));
    const room = sum(secondsLeft, (left) => Math.max(0, level - left - startupSeconds));
    if (excess > room) low = level;
    else high = level;
  }
  return high;
}
