// Loaded into the command by `stoppedClock` of cli.js. Its grace periods never end, while its polling goes on.
import { syncBuiltinESMExports } from 'node:module';
import timers from 'node:timers/promises';

const LONGEST_POLL_MS = 250;
const NEVER_MS = 2 ** 31 - 1;
const stretch = (ms) => (ms > LONGEST_POLL_MS ? NEVER_MS : ms);

const [sleep, callLater, now] = [timers.setTimeout, setTimeout, performance.now()];
timers.setTimeout = (ms, ...rest) => sleep(stretch(ms), ...rest);
globalThis.setTimeout = (callback, ms, ...rest) => callLater(callback, stretch(ms), ...rest);
performance.now = () => now;
syncBuiltinESMExports();
