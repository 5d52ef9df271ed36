// Finds the entries of a known-failures file that are no longer needed.
import { memoize } from '../../base/collections.js';
import type { KnownFailure } from '../../record/events.js';
import { KnownFailures } from '../../verdict/knownFailures.js';
import type { Series, Track } from './series.js';
import type { Mark } from './trend.js';

export interface StaleEntry {
  entry: KnownFailure;
  /** The nights since the last failure on which its tests or cases passed or were absent. */
  passes: number;
}

/** A flaky case passes for days on end by chance. */
const FEWEST_PASSES = { steady: 3, flaky: 10 };

export class KnownFailureUsage {
  /** By the file and line of an entry, since each component has its own copy. */
  private readonly seen = new Map<
    string,
    { entry: KnownFailure; lastFailure: number; passed: Set<number> }
  >();
  private readonly getEntries = memoize(
    (component: string) => new KnownFailures(this.series.knownFailures.get(component) ?? []),
  );

  constructor(private readonly series: Series) {}

  /** Returns the entry that expects this test or case to fail. */
  enter(
    track: Track,
    name: string | undefined,
    marks: readonly (Mark | undefined)[],
  ): KnownFailure | undefined {
    const entry = this.getEntries(track.component).expecting(track, name);
    if (!entry) return undefined;
    const seen = this.seen.get(entry.source) ?? { entry, lastFailure: -1, passed: new Set<number>() };
    this.seen.set(entry.source, seen);
    for (const [night, mark] of marks.entries()) {
      if (mark === 'passed' || mark === 'absent') seen.passed.add(night);
      else if (mark === 'failed' || mark === 'flaky') seen.lastFailure = Math.max(seen.lastFailure, night);
    }
    return entry;
  }

  stale(): StaleEntry[] {
    return [...this.seen.values()].flatMap(({ entry, lastFailure, passed }) => {
      const passes = [...passed].filter((night) => night > lastFailure).length;
      return passes >= FEWEST_PASSES[entry.flaky ? 'flaky' : 'steady'] ? { entry, passes } : [];
    });
  }
}
