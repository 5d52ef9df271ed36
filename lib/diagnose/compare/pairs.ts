// Matches the tests of one side with those of the other.
import { greatest, memoize, unique } from '../../base/collections.js';
import { type TestId, compareTests, toTestId } from '../../model/tests.js';
import { describeConditions } from '../../verdict/conditions.js';
import { type SuiteResult, hasNoResult } from '../../verdict/model.js';
import { type RunOfNight, keyAcrossNights, variantNamer } from '../history/variants.js';
import type { ComparedTest, Side, Sides } from './sides.js';

export interface Pair extends TestId {
  /** The tier, architecture, build or other condition, where a folder holds the component for several. */
  variant?: string;
  before?: ComparedTest;
  after?: ComparedTest;
}

/** Gives a component of BEFORE the name that it has in AFTER. */
export type Rename = (component: string) => string;

/** Pairs two single payloads given by path: each is named after its folder, and two build trees rarely share a name. */
export function renameBetween({ before, after }: Sides): Rename {
  const [older, newer] = [before, after].map(({ records }) => {
    const components = records.flatMap(({ header }) => header.components);
    return unique(components.map(({ name }) => name)).length === 1 ? components[0] : undefined;
  });
  return (component) => (older?.named && newer?.named ? newer.name : component);
}

export function pairTests({ before, after }: Sides, rename: Rename): Pair[] {
  const getAspects = memoize(
    (suite: SuiteResult) =>
      new Map([['the tier', describeTierAndArch(suite)], ...describeConditions(suite.header)]),
  );
  const listRuns = ({ suites }: Side, name: Rename): RunOfNight[] =>
    suites.map((suite) => ({
      components: unique(suite.tests.map(({ component }) => name(component))),
      aspects: getAspects(suite),
    }));
  const nameVariant = variantNamer([listRuns(before, rename), listRuns(after, (name) => name)]);
  const pairs = new Map<string, Pair>();
  for (const [when, side] of [['after', after] as const, ['before', before] as const]) {
    for (const entry of side.entries) {
      const component = when === 'before' ? rename(entry.test.component) : entry.test.component;
      const id = { ...toTestId(entry.test), component };
      const variant = nameVariant(component, getAspects(entry.suite));
      const key = keyAcrossNights(id, variant);
      const pair = pairs.get(key) ?? { ...id, variant };
      pairs.set(key, { ...pair, [when]: greatest([pair[when] ?? entry, entry], recency) });
    }
  }
  return [...pairs.values()].filter((pair) => pair.before?.owed || pair.after?.owed).sort(compareTests);
}

function describeTierAndArch({ header: { tier, arch } }: SuiteResult): string {
  return arch === undefined ? tier : `${tier}, ${arch}`;
}

/** If several plans in one folder hold a test, the latest that has a result is compared. */
function recency({ test }: ComparedTest): number {
  return hasNoResult(test.outcome) ? 0 : (test.worst.deciding?.startedAt ?? 0);
}
