// The timings format, and the estimates that come from it.
import { createHash } from 'node:crypto';
import { UsageError, describeError } from '../base/errors.js';
import { limits } from '../base/limits.js';
import { normalizeName } from '../discover/profile/profiles.js';
import type { TestId } from '../model/tests.js';
import { compareText } from '../text/order.js';

export const TIMINGS_VERSION = 1;

/** Seconds by component and test name. Maps, because a test may be called `__proto__`. */
export type Timings = Map<string, Map<string, number>>;

export type Estimate = (test: TestId) => number;

/** What a test counts for when nothing is known: balancing is then by count. */
const UNTIMED_SECONDS = 1;

export function parseTimings(text: string, file: string): Timings {
  const malformed = (problem: string): UsageError => new UsageError(`bad timings file ${file}: ${problem}`);
  const expected =
    'Expected {"version":1,"seconds":{"<component>":{"<test>":12.3}}}; import-timings converts other formats.';
  let document: unknown;
  try {
    document = JSON.parse(text);
  } catch (error) {
    throw malformed(`${describeError(error)}. ${expected}`);
  }
  const { version, seconds } = isObject(document) ? document : ({} as Record<string, unknown>);
  if (typeof version === 'number' && version > TIMINGS_VERSION) {
    throw malformed(`version ${version} is newer than ${TIMINGS_VERSION}. Upgrade rocm-ctest.`);
  }
  if (version !== TIMINGS_VERSION) throw malformed(`"version" is not ${TIMINGS_VERSION}. ${expected}`);
  if (!isObject(seconds)) throw malformed(`"seconds" is not an object. ${expected}`);

  const timings: Timings = new Map();
  for (const [component, tests] of Object.entries(seconds)) {
    if (!isObject(tests)) throw malformed(`"${component}" is not an object of tests. ${expected}`);
    const entries = timesOf(timings, component);
    for (const [name, value] of Object.entries(tests)) {
      if (typeof value !== 'number' || !(value >= 0 && value <= limits.durationSeconds)) {
        throw malformed(`"${name}" of "${component}" is ${JSON.stringify(value)}, not a number of seconds`);
      }
      entries.set(name, value);
    }
  }
  return timings;
}

/** Sorted and with one test a line, so that the file diffs well. */
export function formatTimings(timings: Timings): string {
  const sorted = <T, U>(map: Map<string, T>, convert: (value: T) => U): Record<string, U> =>
    Object.fromEntries(
      [...map].sort(([a], [b]) => compareText(a, b)).map(([key, value]) => [key, convert(value)]),
    );
  const seconds = sorted(timings, (tests) => sorted(tests, (value) => Number(value.toFixed(3))));
  return `${JSON.stringify({ version: TIMINGS_VERSION, seconds }, null, 2)}\n`;
}

export function digestTimings(timings: Timings): string {
  return createHash('sha256').update(formatTimings(timings)).digest('hex').slice(0, 16);
}

/** A component's times under any spelling of its name; added if there are none. */
export function timesOf(timings: Timings, component: string): Map<string, number> {
  let times = findTimes(timings, component);
  if (!times) timings.set(component, (times = new Map<string, number>()));
  return times;
}

export function findTimes(timings: Timings, component: string): Map<string, number> | undefined {
  return (
    timings.get(component) ??
    [...timings].find(([name]) => normalizeName(name) === normalizeName(component))?.[1]
  );
}

/** An unknown test gets the median of its component, or else of the whole file. */
export function estimator(timings: Timings | undefined): Estimate {
  if (!timings) return () => UNTIMED_SECONDS;
  const components = new Map<string, { times?: Map<string, number>; typical: number }>();
  return ({ component, name }) => {
    let known = components.get(component);
    if (!known) {
      const times = findTimes(timings, component);
      const typical = median(times ? [times] : []) ?? median([...timings.values()]) ?? UNTIMED_SECONDS;
      components.set(component, (known = { times, typical }));
    }
    return known.times?.get(name) ?? known.typical;
  };
}

function median(groups: readonly Map<string, number>[]): number | undefined {
  const values = Float64Array.from(groups.flatMap((times) => [...times.values()])).sort();
  const [lower, upper] = [values[(values.length - 1) >> 1], values[values.length >> 1]];
  return lower === undefined || upper === undefined ? undefined : (lower + upper) / 2;
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
