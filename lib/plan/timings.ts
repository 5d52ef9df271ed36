// The timings format, and the estimates that come from it.
import { hash } from 'node:crypto';
import * as z from 'zod';
import { memoize } from '../base/collections.js';
import { UsageError, describeError } from '../base/errors.js';
import { limits } from '../base/limits.js';
import { normalizeName } from '../discover/profile/profiles.js';
import type { TestId } from '../model/tests.js';
import { compareText } from '../text/order.js';
import { type CaseEstimate, type CaseTimes, estimateCases, spreadOverhead } from './caseTimes.js';

const TIMINGS_VERSION = 1;

export interface TestTimes {
  /** The duration of the whole test. */
  seconds: number;
  cases?: CaseTimes;
}

/** By component and test name. Maps, because a test may be called `__proto__`. */
export type Timings = Map<string, Map<string, TestTimes>>;

export interface Estimate {
  (test: TestId): number;
  /** Undefined for a test whose cases the timings do not know. */
  getCaseEstimate?: (test: TestId) => CaseEstimate | undefined;
}

/** The estimate of every test when there are no timings, which balances by count. */
const UNTIMED_SECONDS = 1;

const EXPECTED =
  'Expected {"version":1,"seconds":{"<component>":{"<test>":12.3}}}; import-timings converts other formats.';

/** Parses an object into a map, because `z.record` would drop a test called `__proto__`. */
function mapSchema<T>(what: string, values: z.ZodType<T>): z.ZodType<Map<string, T>> {
  const toMap = (object: Record<string, unknown>): Map<string, unknown> => {
    const map = new Map<string, unknown>();
    for (const key of Object.keys(object)) map.set(key, object[key]);
    return map;
  };
  return z.preprocess(
    (value) => (isObject(value) ? toMap(value) : value),
    z.map(z.string(), values, `is not an object of ${what}. ${EXPECTED}`),
  );
}

const secondsSchema = z
  .number({ error: ({ input }) => `is ${describeValue(input)}, not a number of seconds` })
  .min(0)
  .max(limits.durationSeconds);

const casesSchema = z
  .object(
    {
      seconds: mapSchema('cases', secondsSchema),
      count: z.number().catch(NaN),
      startupSeconds: secondsSchema,
      otherSeconds: secondsSchema,
    },
    'is not an object',
  )
  .transform(({ seconds: named, count, startupSeconds, otherSeconds }, context): CaseTimes => {
    const message = `is not a whole number from ${named.size} to ${limits.int32}`;
    if (!Number.isInteger(count) || count < named.size || count > limits.int32)
      context.addIssue({ code: 'custom', path: ['count'], message });
    return { startupSeconds, count, otherSeconds, named };
  });

const fileSchema = z.object({
  seconds: mapSchema('components', mapSchema('tests', secondsSchema)),
  cases: mapSchema('components', mapSchema('tests', casesSchema)).optional(),
});

export function parseTimings(text: string, file: string): Timings {
  const malformed = (problem: string): UsageError => new UsageError(`bad timings file ${file}: ${problem}`);
  let document: unknown;
  try {
    document = JSON.parse(text);
  } catch (error) {
    throw malformed(`${describeError(error)}. ${EXPECTED}`);
  }
  const version = isObject(document) ? document.version : undefined;
  if (typeof version === 'number' && version > TIMINGS_VERSION) {
    throw malformed(`version ${version} is newer than ${TIMINGS_VERSION}. Upgrade rocm-ctest.`);
  }
  if (version !== TIMINGS_VERSION) throw malformed(`"version" is not ${TIMINGS_VERSION}. ${EXPECTED}`);
  const { data, error } = fileSchema.safeParse(document);
  if (error) throw malformed(error.issues.slice(0, 1).map(describeIssue).join());

  const timings: Timings = new Map();
  for (const [component, tests] of data.seconds) {
    const times = ensureComponentTimes(timings, component);
    for (const [name, seconds] of tests) times.set(name, { seconds });
  }
  for (const [component, tests] of data.cases ?? []) {
    for (const [name, cases] of tests) {
      // A test that the user deleted from "seconds" loses its cases too.
      const test = findTimes(timings, component)?.get(name);
      if (test) test.cases = cases;
    }
  }
  return timings;
}

/** Such as `"count" of "rocblas-test" of "rocblas" in "cases" is not ...`. */
function describeIssue({ path, message }: z.core.$ZodIssue): string {
  const [section, ...keys] = path.map((key) => `"${String(key)}"`);
  // The path of a case is component, test, "seconds", case. The message omits "seconds".
  const keyPath = (keys.length > 3 ? keys.toSpliced(2, 1) : keys).reverse().join(' of ');
  return `${keyPath ? keyPath + (path[0] === 'cases' ? ' in "cases"' : '') : (section ?? '')} ${message}`;
}

function describeValue(value: unknown): string {
  if (value === undefined) return 'missing';
  return isObject(value) ? 'an object' : Array.isArray(value) ? 'a list' : JSON.stringify(value);
}

/** Sorted and with one test or case a line, so that the file diffs well. */
export function formatTimings(timings: Timings): string {
  /** Undefined for an empty result, so that JSON.stringify omits its key. */
  const sorted = <T>(map: ReadonlyMap<string, T>, convert: (value: T) => unknown): object | undefined => {
    const entries = [...map]
      .map(([key, value]) => [key, convert(value)] as const)
      .filter(([, value]) => value !== undefined)
      .sort(([a], [b]) => compareText(a, b));
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  const round = (seconds: number, digits = 3): number => Number(seconds.toFixed(digits));
  const formatCases = ({ cases }: TestTimes): object | undefined =>
    cases && {
      startupSeconds: round(cases.startupSeconds),
      count: cases.count,
      // More digits, because this mean is multiplied by up to millions of cases.
      otherSeconds: round(cases.otherSeconds, 9),
      seconds: sorted(cases.named, (seconds) => round(seconds, 4)) ?? {},
    };
  const seconds = sorted(timings, (tests) => sorted(tests, (test) => round(test.seconds)) ?? {}) ?? {};
  const cases = sorted(timings, (tests) => sorted(tests, formatCases));
  return `${JSON.stringify({ version: TIMINGS_VERSION, seconds, cases }, null, 2)}\n`;
}

export function digestTimings(timings: Timings): string {
  return hash('sha256', formatTimings(timings)).slice(0, 16);
}

/** Like `findTimes`, but adds an empty entry for a new component. */
export function ensureComponentTimes(timings: Timings, component: string): Map<string, TestTimes> {
  let times = findTimes(timings, component);
  if (!times) timings.set(component, (times = new Map<string, TestTimes>()));
  return times;
}

/** A component's times, under any spelling of its name. */
export function findTimes(timings: Timings, component: string): Map<string, TestTimes> | undefined {
  return (
    timings.get(component) ??
    [...timings].find(([name]) => normalizeName(name) === normalizeName(component))?.[1]
  );
}

/** An unknown test gets the median of its component, or else of the whole file. */
export function estimator(timings: Timings | undefined): Estimate {
  if (!timings) return () => UNTIMED_SECONDS;
  const timesFor = memoize((component: string) => findTimes(timings, component));
  const medianSeconds = memoize((component: string) => {
    const times = timesFor(component);
    return median(times ? [times] : []) ?? median([...timings.values()]) ?? UNTIMED_SECONDS;
  });
  const cachedCaseEstimate = memoize(
    ({ seconds, cases }: TestTimes) => cases && estimateCases(spreadOverhead(cases, seconds)),
  );
  const estimate: Estimate = ({ component, name }) =>
    timesFor(component)?.get(name)?.seconds ?? medianSeconds(component);
  estimate.getCaseEstimate = ({ component, name, occurrence }) => {
    // Tests of the same name share one entry in the file, but their cases differ.
    const times = occurrence === undefined ? timesFor(component)?.get(name) : undefined;
    return times && cachedCaseEstimate(times);
  };
  return estimate;
}

function median(groups: readonly Map<string, TestTimes>[]): number | undefined {
  const tests = groups.flatMap((times) => [...times.values()]);
  const values = Float64Array.from(tests, ({ seconds }) => seconds).sort();
  const [lower, upper] = [values[(values.length - 1) >> 1], values[values.length >> 1]];
  return lower === undefined || upper === undefined ? undefined : (lower + upper) / 2;
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
