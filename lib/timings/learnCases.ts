// Moves the stored times of one test's cases towards a measurement, without holding all of its cases in memory.
import { sum } from '../base/collections.js';
import { isFailure } from '../model/status.js';
import { NameSet } from '../plan/caseNames.js';
import { overheadPerCase, sumCaseSeconds } from '../plan/caseTimes.js';
import type { TestTimes } from '../plan/timings.js';
import type { CaseLine } from '../record/caseFiles.js';

/** The weight of a new measurement against the stored one. */
const SMOOTHING = 0.5;

/** Only this many of the slowest cases are stored by name. The rest are light enough to even out by chance. */
const MOST_NAMED_CASES = 10_000;
const LEAST_NAMED_SECONDS = 0.001;

/** If case times exceed their process's time by this margin, the cases ran in parallel. Less can be timing error. */
const OVERLAP = { factor: 1.1, seconds: 1 };

export interface MeasuredProcess {
  read: () => Iterable<CaseLine>;
  startupSeconds?: number;
  /** The time from the process's first case to its end. Absent if it ended early. */
  busySeconds?: number;
}

export interface CaseMeasurement {
  processes: readonly MeasuredProcess[];
  /**
   * `all`: every case of the test, so a stored case that is absent has been removed.
   * `part`: the absent cases ran on other shards or are excluded for now.
   * `sample`: the cases were picked, or the run was cut short, so they say nothing about the absent cases.
   */
  scope: 'all' | 'part' | 'sample';
  /** For scope `part`: the test's number of cases, given how many were seen. Absent if that cannot be inferred. */
  countFrom?: (seen: number) => number;
}

/** An exponential moving average. */
export function smooth(stored: number | undefined, measured: number): number {
  return stored === undefined ? measured : stored + SMOOTHING * (measured - stored);
}

/** Undefined if the measurement teaches nothing about cases. */
export function learnCases(stored: TestTimes | undefined, measured: CaseMeasurement): TestTimes | undefined {
  const { processes, countFrom } = measured;
  const before = stored?.cases;
  if (measured.scope === 'sample' && !before) return undefined;
  const heaviest = new HeaviestCases();
  const seen = new NameSet();
  const between = { seconds: 0, cases: 0 };
  // With --repeat, a case has a result for each round.
  const results = { all: 0, failed: 0 };
  const overlapping = new Map<MeasuredProcess, MeasuredProcess>();
  for (const one of processes) {
    const { read, busySeconds } = one;
    const own = { seconds: 0, cases: 0 };
    for (const { name, status, seconds } of read()) {
      const old = before?.named.get(name);
      // A failed case may have ended early or hung, so its time is used only where nothing is stored.
      const hasFailed = isFailure(status);
      heaviest.add(name, hasFailed ? (old ?? before?.otherSeconds ?? seconds) : smooth(old, seconds));
      seen.add(name);
      own.seconds += seconds;
      own.cases++;
      if (hasFailed) results.failed++;
    }
    results.all += own.cases;
    if (busySeconds === undefined) continue;
    if (busySeconds > 0 && own.seconds > busySeconds * OVERLAP.factor + OVERLAP.seconds)
      overlapping.set(one, scaled(one, busySeconds / own.seconds));
    between.seconds += busySeconds - own.seconds;
    between.cases += own.cases;
  }
  // Overlap shows only after summing. It is rare, so the cases are then simply read again, scaled.
  if (overlapping.size > 0)
    return learnCases(stored, {
      ...measured,
      processes: processes.map((one) => overlapping.get(one) ?? one),
    });
  // If most cases failed, their times are not typical, so the measurement says nothing about the test as a whole.
  const scope = results.failed > results.all / 2 ? 'sample' : measured.scope;
  if (seen.size === 0 || (scope === 'sample' && !before)) return undefined;

  const seenMean = heaviest.totalFor(seen.size) / seen.size;
  let known = seen.size;
  for (const [name, seconds] of before && scope !== 'all' ? before.named : []) {
    if (seen.has(name)) continue;
    heaviest.keep(name, seconds);
    known++;
  }
  const count = Math.max(known, scope === 'all' ? 0 : chooseCaseCount(before?.count, countFrom?.(seen.size)));
  if (count < 2) return undefined;
  const total = heaviest.totalFor(seen.size) + (count - known) * (before?.otherSeconds ?? seenMean);
  const named = heaviest.finish();
  const others = count - named.size;
  const startups = processes.flatMap(({ startupSeconds }) => startupSeconds ?? []).sort((a, b) => a - b);
  const startup = startups[(startups.length - 1) >> 1];
  const cases = {
    startupSeconds:
      startup === undefined ? (before?.startupSeconds ?? 0) : smooth(before?.startupSeconds, startup),
    count,
    // If every case is named, the overall mean serves as the estimate of a new case.
    otherSeconds:
      others > 0 ? Math.max(0, total - sum(named.values(), (seconds) => seconds)) / others : total / count,
    named,
  };

  const oldOverhead = stored && before && overheadPerCase(before, stored.seconds);
  // With under 1% of the cases, the process's shutdown would be mistaken for overhead between cases.
  const isMeasured =
    scope !== 'sample' && between.cases > 0 && (oldOverhead === undefined || between.cases >= count / 100);
  const overhead = isMeasured
    ? smooth(oldOverhead, Math.max(0, between.seconds) / between.cases)
    : oldOverhead;
  return { seconds: cases.startupSeconds + sumCaseSeconds(cases) + (overhead ?? 0) * count, cases };
}

/** Scales down the times of cases that ran in parallel, so that they add up to the process's wall time. */
function scaled(original: MeasuredProcess, factor: number): MeasuredProcess {
  return {
    ...original,
    *read() {
      for (const line of original.read()) yield { ...line, seconds: line.seconds * factor };
    },
  };
}

/** A count inferred from one slice is approximate, so a stored count within 5% of it is kept. */
function chooseCaseCount(stored: number | undefined, inferred: number | undefined): number {
  if (stored === undefined || inferred === undefined) return stored ?? inferred ?? 0;
  return Math.abs(inferred - stored) > stored / 20 ? inferred : stored;
}

/** Keeps the heaviest cases by name, and the mean of the others. A case that is added twice counts once. */
class HeaviestCases {
  private readonly named = new Map<string, number>();
  private readonly kept: [string, number][] = [];
  private readonly others = { seconds: 0, cases: 0 };
  private threshold = LEAST_NAMED_SECONDS;

  add(name: string, seconds: number): void {
    if (seconds < this.threshold) {
      if (!this.named.has(name)) this.addOther(seconds);
      return;
    }
    this.named.set(name, seconds);
    if (this.named.size >= 2 * MOST_NAMED_CASES) this.prune();
  }

  /** Carries over the stored time of a case that was not measured. */
  keep(name: string, seconds: number): void {
    this.kept.push([name, seconds]);
  }

  /** The total time of the kept and added cases. `added` is the number of distinct cases that were added. */
  totalFor(added: number): number {
    const mean = this.others.seconds / (this.others.cases || 1);
    const byName = sum([...this.named, ...this.kept], ([, seconds]) => seconds);
    return byName + Math.max(0, added - this.named.size) * mean;
  }

  finish(): Map<string, number> {
    for (const [name, seconds] of this.kept) this.named.set(name, seconds);
    this.prune();
    return this.named;
  }

  private prune(): void {
    const lighter = [...this.named].sort(([, a], [, b]) => b - a).slice(MOST_NAMED_CASES);
    this.threshold = lighter[0]?.[1] ?? this.threshold;
    for (const [name, seconds] of lighter) {
      this.named.delete(name);
      this.addOther(seconds);
    }
  }

  private addOther(seconds: number): void {
    this.others.seconds += seconds;
    this.others.cases++;
  }
}
