// Learns from measurements how long tests and their cases take.
import { groupBy, sum } from '../base/collections.js';
import { sumCaseSeconds } from '../plan/caseTimes.js';
import { type TestTimes, type Timings, ensureComponentTimes } from '../plan/timings.js';
import { learnCases, smooth } from './learnCases.js';
import type { Measurement } from './measure.js';

/** The limit for the cases' part of the timings file, which keeps the file small however many cases there are. */
const MOST_CASE_BYTES = 4_000_000;
/** The bytes that a test's entry under "cases" and one named case take in the file, not counting the name. */
const OVERHEAD_BYTES = { test: 170, case: 26 };

/** Merges the timings into a new copy. For the same test, the later argument wins. */
export function combineTimings(...all: (Timings | undefined)[]): Timings {
  const combined: Timings = new Map();
  for (const [component, times] of all.flatMap((timings) => [...(timings ?? [])])) {
    const into = ensureComponentTimes(combined, component);
    for (const [name, test] of times) into.set(name, test);
  }
  return combined;
}

/** A copy of `stored`, moved towards the measurements. Tests that were not measured keep their time. */
export function updateTimings(stored: Timings | undefined, measurements: readonly Measurement[]): Timings {
  const updated = combineTimings(stored);
  for (const [component, ofComponent] of groupBy(measurements, (measurement) => measurement.component)) {
    const times = ensureComponentTimes(updated, component);
    for (const [name, all] of groupBy(ofComponent, (measurement) => measurement.name)) {
      const learnt = learnByCase(times.get(name), all) ?? learnWhole(times.get(name), all);
      if (learnt) times.set(name, learnt);
    }
  }
  dropLightCases(updated);
  return updated;
}

function learnByCase(stored: TestTimes | undefined, all: readonly Measurement[]): TestTimes | undefined {
  let learnt: TestTimes | undefined;
  for (const { cases, doubtful } of all) {
    const before = learnt ?? stored;
    // Doubtful times of only some cases must not replace a stored time of the whole test.
    const isWorse = doubtful && cases?.scope !== 'all' && before && !before.cases;
    if (cases && !isWorse) learnt = learnCases(before, cases) ?? learnt;
  }
  return learnt;
}

function learnWhole(stored: TestTimes | undefined, all: readonly Measurement[]): TestTimes | undefined {
  const timed = all.filter(({ seconds }) => seconds !== undefined);
  const reliable = timed.filter(({ doubtful }) => !doubtful);
  const used = stored || reliable.length > 0 ? reliable : timed;
  if (used.length === 0) return undefined;
  return {
    seconds: smooth(stored?.seconds, sum(used, ({ seconds }) => seconds ?? 0) / used.length),
    cases: used.findLast(({ caseTimes }) => caseTimes)?.caseTimes ?? stored?.cases,
  };
}

/** Enforces `MOST_CASE_BYTES`: the fastest named cases join their test's mean, and the fastest tests lose `cases`. */
function dropLightCases(timings: Timings): void {
  const jsonBytes = (name: string): number => Buffer.byteLength(JSON.stringify(name));
  const tests = [...timings.values()].flatMap((times) =>
    [...times].flatMap(([name, { seconds, cases }]) => (cases ? { times, name, seconds, cases } : [])),
  );
  const lines = tests.flatMap(({ name, seconds, cases }) => [
    { seconds, bytes: OVERHEAD_BYTES.test + jsonBytes(name) },
    ...[...cases.named].map(([own, time]) => ({
      seconds: time,
      bytes: OVERHEAD_BYTES.case + jsonBytes(own),
    })),
  ]);
  let bytes = 0;
  const tooLight = lines
    .sort((a, b) => b.seconds - a.seconds)
    .find((line) => (bytes += line.bytes) > MOST_CASE_BYTES)?.seconds;
  if (tooLight === undefined) return;
  for (const { times, name, seconds, cases } of tests) {
    const named = new Map([...cases.named].filter(([, time]) => time > tooLight));
    const otherSeconds =
      named.size === cases.named.size
        ? cases.otherSeconds
        : Math.max(0, sumCaseSeconds(cases) - sum(named.values(), (time) => time)) /
          (cases.count - named.size);
    times.set(name, { seconds, cases: seconds > tooLight ? { ...cases, otherSeconds, named } : undefined });
  }
}
