// Whether a test or case has become slower by more than its own noise.

/** A slowdown has to exceed both. */
export interface Thresholds {
  factor: number;
  seconds: number;
}

export interface Slowdown {
  /** The index of the first slow time. */
  start: number;
  /** Medians, in seconds. */
  before: number;
  after: number;
}

/** With this many samples before and after a step, the noise is known well enough for the FINE thresholds. */
const LONG_BASELINE = 5;
const LONG_TAIL = 2;
const FINE: Thresholds = { factor: 1.25, seconds: 0.1 };
/** Fewer samples than this give no estimate of the noise. */
const SHORT_BASELINE = 3;
/** The noise margin, as a multiple of the distance from the median to the 90th percentile. */
const FENCE = 3;

/** The earliest step after which every time is slow. `times` are durations of passes, oldest first. */
export function findSlowdown(times: readonly number[], thresholds: Thresholds): Slowdown | undefined {
  let found: Slowdown | undefined;
  let least = Infinity;
  for (let start = times.length - 1; start > 0; start--) {
    least = Math.min(least, times[start] ?? 0);
    if (least < Math.min(FINE.seconds, thresholds.seconds)) break;
    if (least <= (times[start - 1] ?? 0)) continue;
    const [baseline, tail] = [
      Float64Array.from(times.slice(0, start)),
      Float64Array.from(times.slice(start)),
    ];
    const [before, high, after] = [quantile(baseline, 0.5), quantile(baseline, 0.9), quantile(tail, 0.5)];
    const noise = Math.max(FENCE * (high - before), start < SHORT_BASELINE ? after - least : 0);
    const exceeds = ({ factor, seconds }: Thresholds): boolean =>
      least >= Math.max(before * factor, before + seconds);
    const isFine = start >= LONG_BASELINE && tail.length >= LONG_TAIL && exceeds(FINE);
    if (least > high + noise && (isFine || exceeds(thresholds))) found = { start, before, after };
  }
  return found;
}

function quantile(values: Float64Array, fraction: number): number {
  return values.sort()[Math.round(fraction * (values.length - 1))] ?? 0;
}
