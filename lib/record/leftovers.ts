// What `--rerun` has to do: the tests of some records that failed or never ran.
import { groupBy, unique } from '../base/collections.js';
import { ExitCode, ExpectedError, UsageError } from '../base/errors.js';
import { type Shard, type Slice, type TestId, idOf } from '../plan/tests.js';
import type { EventOf } from './events.js';
import { findRecords } from './find.js';
import type { SuiteResult } from './model.js';
import { needsRerun } from './reconcile.js';
import type { RunRecord } from './runRecord.js';
import { judgeRecords } from './verdict.js';

export interface Leftovers {
  /** Those of the records that have something left. They agree on tier and architecture. */
  headers: EventOf<'run-started'>[];
  fingerprints: string[];
  tests: (TestId & { slice?: Slice })[];
}

export interface Choice {
  tier?: string;
  arch?: string;
  /** In lower case. None means all. */
  components: readonly string[];
  shard: Shard;
}

export function findLeftovers(places: readonly string[], choice: Choice): Leftovers {
  const { records, rejected } = findRecords(places);
  if (rejected[0]) throw new UsageError(`--rerun: ${rejected[0].message}`);
  if (records.length === 0) throw new UsageError(`--rerun: there is no record below ${places.join(', ')}`);

  const wanted = (component: string): boolean =>
    choice.components.length === 0 || choice.components.includes(component.toLowerCase());
  const suites = judgeRecords(withoutSiblings(records, choice.shard), [], {}).suites.filter(
    ({ header: { tier, arch, components } }) =>
      tier === (choice.tier ?? tier) &&
      arch === (choice.arch ?? arch) &&
      components.some(({ name }) => wanted(name)),
  );
  if (suites.length === 0) {
    throw new UsageError(
      `--rerun: no record matches the component, tier and architecture that were asked for`,
    );
  }
  const unplanned = suites.find(({ planned }) => !planned);
  if (unplanned && suites.length === 1) {
    const message = `--rerun: ${unplanned.title} ended before it had a plan, so its tests are unknown. Run it again whole.`;
    throw new ExpectedError(message, ExitCode.unproven);
  }

  const leftoversOf = ({ tests }: SuiteResult): Leftovers['tests'] =>
    tests
      .filter(({ component }) => wanted(component))
      .flatMap((test) =>
        test.parts
          .filter(({ outcome }) => needsRerun(outcome))
          .map(({ slice }) => ({ ...idOf(test), slice })),
      );
  const open = suites.filter((suite) => leftoversOf(suite).length > 0);
  if (groupBy(open, ({ header }) => `${header.tier} ${header.arch ?? ''}`).size > 1) {
    const titles = unique(open.map(({ title }) => title)).join('; ');
    throw new UsageError(`--rerun: the records hold ${titles}. Choose with --test-type and --gpu-arch.`);
  }
  return {
    headers: open.map(({ header }) => header),
    fingerprints: unique(
      open.flatMap(({ planned }) => [planned?.fingerprint ?? [], planned?.rerunOf ?? []].flat()),
    ).sort(),
    tests: open.flatMap(leftoversOf),
  };
}

/**
 * The other shards of this very rerun may already have written into the same folder. Counting their results
 * would leave this shard with another plan than theirs.
 */
function withoutSiblings(records: readonly RunRecord[], shard: Shard): RunRecord[] {
  const reruns = records.filter(
    ({ planned, header }) => planned?.rerunOf && header.shard.total === shard.total,
  );
  const siblings = [...groupBy(reruns, ({ planned }) => planned?.fingerprint).values()].filter(
    (same) => !same.some(({ header }) => header.shard.index === shard.index),
  );
  const excluded = new Set(siblings.flat());
  return excluded.size === records.length ? [...records] : records.filter((record) => !excluded.has(record));
}
