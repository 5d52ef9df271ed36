// Learns test durations from a report.
import { groupBy, sum } from '../base/collections.js';
import { type Timings, findTimes, timesOf } from '../plan/timings.js';
import type { Report, TestResult } from '../record/model.js';

/** The weight of a new measurement against the stored one. */
const SMOOTHING = 0.5;

export interface Measurement {
  component: string;
  name: string;
  seconds: number;
  /** From a run that failed, which may have ended early. It is better than nothing, but replaces nothing. */
  doubtful?: boolean;
}

export function measurementsOf(report: Report): Measurement[] {
  return report.suites.flatMap(({ tests }) => tests.flatMap((test) => measure(test) ?? []));
}

/** A copy of `stored`, moved towards the measurements. Tests that were not measured keep their time. */
export function updateTimings(stored: Timings | undefined, measurements: readonly Measurement[]): Timings {
  const updated: Timings = new Map(
    [...(stored ?? [])].map(([component, times]) => [component, new Map(times)]),
  );
  for (const [component, ofComponent] of groupBy(measurements, (measurement) => measurement.component)) {
    const before = stored && findTimes(stored, component);
    const times = timesOf(updated, component);
    for (const [name, all] of groupBy(ofComponent, (measurement) => measurement.name)) {
      const sound = all.filter(({ doubtful }) => !doubtful);
      const old = before?.get(name);
      if (old !== undefined && sound.length === 0) continue;
      const used = sound.length > 0 ? sound : all;
      const seconds = sum(used, (measurement) => measurement.seconds) / used.length;
      times.set(name, old === undefined ? seconds : old + SMOOTHING * (seconds - old));
    }
  }
  return updated;
}

function measure({ component, name, parts }: TestResult): Measurement | undefined {
  const executions = parts.flatMap(({ deciding }) => deciding ?? []);
  const allSkipped =
    executions.every(({ cases }) => cases && cases.ran === cases.skipped) &&
    executions.some(({ cases }) => cases?.skipped);
  const passed = executions.filter(({ status }) => status === 'passed');
  const used = passed.length > 0 ? passed : executions.filter(({ status }) => status === 'failed');
  if (used.length === 0 || allSkipped) return undefined;
  // A sliced test takes the time of all its slices. Those that ran elsewhere are taken to be like these.
  const share = sum(used, ({ slice }) => 1 / (slice?.total ?? 1));
  return {
    component,
    name,
    seconds: sum(used, ({ seconds }) => seconds) / share,
    doubtful: passed.length === 0,
  };
}
