// Learns test durations from a report.
import { groupBy, sum } from '../base/collections.js';
import { type Timings, findTimes, timesOf } from '../plan/timings.js';
import type { Report, TestResult } from '../verdict/model.js';

/** The weight of a new measurement against the stored one. */
const SMOOTHING = 0.5;

export interface Measurement {
  component: string;
  name: string;
  seconds: number;
  /** From a run that failed, and so may have ended early, or that lacks a slice. It is better than nothing, but replaces nothing. */
  doubtful?: boolean;
}

export function measurementsOf(report: Report): Measurement[] {
  return report.suites.flatMap(({ tests }) => tests.flatMap((test) => measure(test) ?? []));
}

/** A copy of them all in one, where the later win. */
export function combineTimings(...all: (Timings | undefined)[]): Timings {
  const combined: Timings = new Map();
  for (const [component, times] of all.flatMap((timings) => [...(timings ?? [])])) {
    const into = timesOf(combined, component);
    for (const [name, test] of times) into.set(name, test);
  }
  return combined;
}

/** A copy of `stored`, moved towards the measurements. Tests that were not measured keep their time. */
export function updateTimings(stored: Timings | undefined, measurements: readonly Measurement[]): Timings {
  const updated = combineTimings(stored);
  for (const [component, ofComponent] of groupBy(measurements, (measurement) => measurement.component)) {
    const before = stored && findTimes(stored, component);
    const times = timesOf(updated, component);
    for (const [name, all] of groupBy(ofComponent, (measurement) => measurement.name)) {
      const sound = all.filter(({ doubtful }) => !doubtful);
      const old = before?.get(name)?.seconds;
      if (old !== undefined && sound.length === 0) continue;
      const used = sound.length > 0 ? sound : all;
      const seconds = sum(used, (measurement) => measurement.seconds) / used.length;
      const cases = before?.get(name)?.cases;
      times.set(name, { seconds: old === undefined ? seconds : old + SMOOTHING * (seconds - old), cases });
    }
  }
  return updated;
}

function measure({ component, name, parts, cases }: TestResult): Measurement | undefined {
  const executions = parts.flatMap(({ deciding }) => deciding ?? []);
  // The slices that get to their end are the quick ones, and say nothing about one that did not.
  const isCutShort = executions.some(({ status }) => status !== 'passed' && status !== 'failed');
  if (executions.length === 0 || isCutShort) return undefined;
  // A sliced test takes the time of all its slices. Those that ran elsewhere are taken to be like these.
  const share = sum(executions, ({ slice }) => 1 / (slice?.total ?? 1));
  if (cases && cases.ran === cases.skipped && (cases.skipped > 0 || share < 0.999)) return undefined;
  return {
    component,
    name,
    seconds: sum(executions, ({ seconds }) => seconds) / share,
    doubtful: executions.length < parts.length || executions.some(({ status }) => status === 'failed'),
  };
}
