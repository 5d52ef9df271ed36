// Matches the tests of one side with those of the other.
import { greatest, groupBy, unique } from '../../base/collections.js';
import { type TestId, compareTests, idOf, keyOf } from '../../model/tests.js';
import { conditionsOf } from '../../verdict/conditions.js';
import { type SuiteResult, hasNoResult } from '../../verdict/model.js';
import type { Entry, Side, Sides } from './sides.js';

export interface Pair extends TestId {
  /** The tier, architecture, build or other condition, where a folder holds the component for several. */
  variant?: string;
  before?: Entry;
  after?: Entry;
}

/** Gives a component of BEFORE the name that it has in AFTER. */
export type Rename = (component: string) => string;

/** A payload that the user named is called after its folder, and two build trees rarely share that name. */
export function renameBetween({ before, after }: Sides): Rename {
  const [older, newer] = [before, after].map(({ records }) => {
    const components = records.flatMap(({ header }) => header.components);
    return unique(components.map(({ name }) => name)).length === 1 ? components[0] : undefined;
  });
  return (component) => (older?.named && newer?.named ? newer.name : component);
}

export function pairTests({ before, after }: Sides, rename: Rename): Pair[] {
  const conditions = new Map(
    [...before.suites, ...after.suites].map((suite) => [suite, conditionsOf(suite.header)]),
  );
  const describers = unique([...conditions.values()].flatMap((own) => [...own.keys()])).map(
    (what) => (suite: SuiteResult) => conditions.get(suite)?.get(what) ?? '',
  );
  const aspects = [variantOf, ...describers].map((describe) => ({
    describe,
    varied: new Set([
      ...variedComponents(before, describe).map(rename),
      ...variedComponents(after, describe),
    ]),
  }));
  const pairs = new Map<string, Pair>();
  for (const [when, side] of [['after', after] as const, ['before', before] as const]) {
    for (const entry of side.entries) {
      const component = when === 'before' ? rename(entry.test.component) : entry.test.component;
      const id = { ...idOf(entry.test), component };
      const variant =
        aspects
          .flatMap(({ describe, varied }) => (varied.has(component) ? describe(entry.suite) || [] : []))
          .join(', ') || undefined;
      // A test that gains a namesake is still the first of its name.
      const key = `${keyOf({ ...id, occurrence: id.occurrence ?? 1 })}\0${variant ?? ''}`;
      const pair = pairs.get(key) ?? { ...id, variant };
      pairs.set(key, { ...pair, [when]: greatest([pair[when] ?? entry, entry], recency) });
    }
  }
  return [...pairs.values()].filter((pair) => pair.before?.owed || pair.after?.owed).sort(compareTests);
}

function variedComponents({ entries }: Side, describe: (suite: SuiteResult) => string): string[] {
  return [...groupBy(entries, ({ test }) => test.component)]
    .filter(([, own]) => own.some(({ suite }) => describe(suite) !== describe(own[0].suite)))
    .map(([component]) => component);
}

function variantOf({ header: { tier, arch } }: SuiteResult): string {
  return arch === undefined ? tier : `${tier}, ${arch}`;
}

/** Of several plans in one folder that hold a test, the latest with a result speaks for it. */
function recency({ test }: Entry): number {
  return hasNoResult(test.outcome) ? 0 : (test.worst.deciding?.startedAt ?? 0);
}
