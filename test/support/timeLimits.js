// For tests in which a limit must end a program, but only once that has got somewhere. No fixed limit is long enough
// for every machine, so the program notes its arrival, and a run whose limit came first is repeated with more time.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { PATIENCE_SECONDS, readEvents } from './cli.js';

/** How a shell script notes its arrival. The stand-ins do the same whenever they hang. */
export const ARRIVE = 'echo >> "$BOX/arrived"';
export const ARRIVE_IN_PYTHON = 'open(os.environ["BOX"] + "/arrived", "a").write("\\n")';

/** Waits until the script's last background process has become `sleep`, and sleeps. */
export const AWAIT_SLEEP = `until grep -q '(sleep) S' /proc/$!/stat; do :; done`;

/** Waits until the command has logged a line of this test, and so knows that it runs. */
export const AWAIT_LOG = 'echo "pid $$"; until grep -qrsx "pid $$" "$BOX"/out*/logs; do sleep 0.05; done';

export function countTimeouts(out) {
  if (!existsSync(join(out, 'events.jsonl'))) return 0;
  return readEvents(out, 'test-finished').filter(({ status }) => status === 'timeout').length;
}

const timedOutElsewhere = ({ out }, arrivals) => countTimeouts(out) > arrivals;
export const neverArrived = (_, arrivals) => arrivals === 0;

/**
 * Calls `attempt` with a limit that doubles while `cameEarly(result, arrivals)`, and returns the last result with its
 * `limit`. By default a limit came early if more processes timed out than had arrived. `cameEarly` must rest on what
 * the program noted, and never on whether the test's assertions hold: a wrong result gets no second chance.
 */
export async function withEnoughTime(box, seconds, attempt, cameEarly = timedOutElsewhere) {
  for (let limit = seconds; ; limit *= 2) {
    for (const file of ['arrived', 'ran']) rmSync(box.path(file), { force: true });
    const result = await attempt(limit);
    const arrivals = box.has('arrived') ? box.read('arrived').length : 0;
    if (!cameEarly(result, arrivals)) return { ...result, limit };
    if (2 * limit > PATIENCE_SECONDS) throw new Error(`even a limit of ${limit}s came too early`);
  }
}
