// What `--rerun` has to do: the tests of some records that failed or never ran.
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { greatest, memoize, sum, unique } from '../base/collections.js';
import { ExitCode, ExpectedError, UsageError } from '../base/errors.js';
import { isInside } from '../base/files.js';
import { archMatches } from '../environment/gpu/architecture.js';
import { type Shard, type Slice, type TestId, toTestId, testKey } from '../model/tests.js';
import type { Header } from '../record/events.js';
import { findRecords } from '../record/find.js';
import type { RunRecord } from '../record/runRecord.js';
import { recordedSettings } from '../record/settings.js';
import { listSome } from '../text/phrases.js';
import { unlikeRerun } from './conditions.js';
import { gotToItsEnd } from './problems.js';
import type { ExecutionHistory } from './history.js';
import {
  type Part,
  type SuiteResult,
  type TestResult,
  isUnchecked,
  latestRecords,
  needsRerun,
} from './model.js';
import { type EarlierShare, findEarlierShare } from './shares.js';
import { type Policy, judgeRecords } from './verdict.js';

export interface Leftovers {
  /** One for each suite that has leftovers. They agree on every setting that a rerun takes from them. */
  headers: Header[];
  /** `--case` or an ignore list chose among the cases of some of their tests. */
  narrowed: boolean;
  fingerprints: string[];
  runIds: string[];
  /** The suites that are not green, and hold nothing that a rerun could mend. */
  beyondRepair: ExpectedError[];
  tests: Leftover[];
  /** The key of every test in their plans. */
  planned: ReadonlySet<string>;
}

/** What is left of one test, or of one shard's slice of it. */
export interface Leftover extends TestId {
  slice?: Slice;
  /** What its ledger is built from. Absent if the test has to run whole. */
  history?: ExecutionHistory;
  /** How many rounds of `--repeat` it still owes. */
  roundsLeft?: number;
  /** Set when the slice stands for cases that were placed by name. */
  share?: EarlierShare;
}

interface RerunFilter extends Policy {
  tier?: string;
  arch?: string;
  /** In lower case. None means all. */
  components: readonly string[];
  /** The values of `--case`. */
  cases?: readonly string[];
  shard: Shard;
  /** Where this rerun's record will be, or below. */
  outputFolder: string;
}

export function findLeftovers(paths: readonly string[], choice: RerunFilter): Leftovers {
  const { records, rejected } = findRecords(paths);
  if (rejected[0]) throw new UsageError(`--rerun: ${rejected[0].message}`);
  if (records.length === 0) throw new UsageError(`--rerun: there is no record below ${paths.join(', ')}`);

  const wanted = (component: string): boolean =>
    choice.components.length === 0 || choice.components.includes(component.toLowerCase());
  const writesAmongThem = paths.some((path) => isInside(resolve(choice.outputFolder), resolve(path)));
  const all = judgeRecords(
    writesAmongThem ? withoutSiblings(records, choice.shard) : records,
    [],
    choice,
  ).suites;
  const suites = all.filter(
    ({ header: { tier, arch, components } }) =>
      tier === (choice.tier ?? tier) &&
      (choice.arch === undefined || (arch !== undefined && archMatches(choice.arch, arch))) &&
      components.some(({ name }) => wanted(name)),
  );
  if (suites.length === 0) {
    const asked = [...choice.components, choice.tier ?? [], choice.arch ?? []].flat().join(', ');
    throw new UsageError(
      `--rerun: no record matches ${asked}, as asked for by flags or by TEST_COMPONENT, TEST_TYPE and AMDGPU_FAMILIES. The records hold ${listTitles(all)}.`,
    );
  }

  const getLeftovers = memoize((suite: SuiteResult): Leftover[] => {
    const left = listLeftovers(suite).filter(({ component }) => wanted(component));
    if (!choice.cases || isDeepStrictEqual(choice.cases, recordedSettings(suite.header).cases)) return left;
    // With another `--case`, the recorded slices and ledger are about other cases, so each test starts afresh.
    return [...new Map(left.map((test) => [testKey(test), toTestId(test)])).values()];
  });
  const open = suites.filter((suite) => getLeftovers(suite).length > 0);
  for (const suite of open) for (const other of open) requireOneRerun(suite, other);
  return {
    headers: open.map(({ header }) => header),
    narrowed: open.some(({ planned }) => planned?.narrowed?.length),
    fingerprints: unique(
      open.flatMap(({ planned }) => [planned?.fingerprint ?? [], planned?.rerunOf ?? []].flat()),
    ).sort(),
    runIds: unique(
      open
        .flatMap(({ shards, reruns }) => [...shards.flatMap(({ attempts }) => attempts), ...reruns])
        .flatMap(({ header, planned }) => [header.runId, ...(planned?.rerunOfRuns ?? [])]),
    ),
    // A rerun's records are always unproven without the originals, so they are not listed here.
    beyondRepair: suites
      .filter(
        (suite) => suite.exitCode !== ExitCode.passed && !suite.planned?.rerunOf && !open.includes(suite),
      )
      .filter(({ header }) => header.components.every(({ name }) => wanted(name)))
      .map(explainBeyondRepair),
    tests: open.flatMap(getLeftovers),
    planned: new Set(open.flatMap(({ tests }) => tests.map((test) => testKey(test)))),
  };
}

function listLeftovers(suite: SuiteResult): Leftover[] {
  const left = suite.tests.flatMap((test) =>
    test.parts
      .filter((part) => needsRerun(part.outcome) || (suite.strict && isUnchecked(part)))
      .map((part) => toLeftover(suite, test, part)),
  );
  return left.length > 0 ? left : toFinishCutShards(suite);
}

/**
 * A shard that was stopped after its last test has all its results, but ctest never ran the payload's post-test hook.
 * Rerunning the quickest test that passed makes ctest run it.
 */
function toFinishCutShards(suite: SuiteResult): Leftover[] {
  const { shards, reruns, tests } = suite;
  if (reruns.some(gotToItsEnd)) return [];
  const cut = shards
    .filter(({ state }) => state !== 'finished')
    .flatMap(({ attempts }) => attempts.at(-1) ?? reruns.at(-1) ?? [])
    .filter(({ stopped }) => stopped?.reason !== 'error');
  const components = unique(cut.flatMap(({ executions }) => executions.at(-1)?.component ?? []));
  return components.flatMap((component) => {
    const passes = tests
      .filter((test) => test.component === component && !test.fixture)
      .flatMap((test) =>
        test.parts
          .filter(({ outcome, cases }) => outcome === 'passed' && cases?.passed !== 0)
          .map((part) => ({ test, part })),
      );
    const quickest = greatest(passes, ({ part }) => -sum(part.counted, ({ seconds }) => seconds));
    return quickest ? toLeftover(suite, quickest.test, quickest.part) : [];
  });
}

function toLeftover(suite: SuiteResult, test: TestResult, part: Part): Leftover {
  const { slice, history, roundsLeft } = part;
  return { ...toTestId(test), slice, history, roundsLeft, share: findEarlierShare(suite, test, part) };
}

/** Throws if one rerun cannot serve both suites. The message suggests a flag only if it tells the two apart. */
function requireOneRerun(ours: SuiteResult, theirs: SuiteResult): void {
  const [a, b] = [ours.header, theirs.header];
  const limits = [a, b]
    .map(recordedSettings)
    .map((own) => [own.timeoutSeconds, own.caseTimeoutSeconds].join());
  const [difference, flag] =
    a.tier !== b.tier
      ? ['tier', '--test-type']
      : a.arch !== b.arch
        ? ['architecture', '--gpu-arch']
        : [unlikeRerun(a, b) ?? (limits[0] !== limits[1] && 'their time limits')];
  if (!difference) return;
  const sharesComponent = a.components.some(({ name }) => b.components.some((other) => other.name === name));
  const choice = flag ?? (!sharesComponent && "a component's name");
  const folders = [ours, theirs].map(({ shards }) =>
    listSome(
      latestRecords(shards).map(({ folder }) => folder),
      2,
    ),
  );
  throw new UsageError(
    `--rerun: one rerun cannot serve both ${ours.title} and ${theirs.title}, which differ in ${difference}. ` +
      `${choice ? `Choose with ${choice}, or name` : 'Name'} the folders of one: ${folders.join('; or ')}`,
  );
}

function explainBeyondRepair({ title, planned, problems, exitCode }: SuiteResult): ExpectedError {
  const reason = planned
    ? `has nothing to rerun, but has not passed: ${problems[0] ?? 'a pass is flaky or suspicious, under --strict'}`
    : 'ended before it had a plan, so its tests are unknown. Run it again whole.';
  return new ExpectedError(`--rerun: ${title} ${reason}`, exitCode);
}

function listTitles(suites: readonly SuiteResult[]): string {
  return unique(suites.map(({ title }) => title)).join('; ');
}

/**
 * The other shards of this very rerun may already have written into the same folder. Counting their results
 * would leave this shard with another plan than theirs.
 */
function withoutSiblings(records: readonly RunRecord[], shard: Shard): RunRecord[] {
  const reruns = records.filter(
    ({ planned, header }) => planned?.rerunOf && header.shard.total === shard.total,
  );
  const rerunKey = (record: RunRecord | undefined): string =>
    JSON.stringify([record?.planned?.fingerprint, record?.planned?.rerunOfRuns]);
  const newestKey = rerunKey(reruns.at(-1));
  const newest = reruns.filter((record) => rerunKey(record) === newestKey);
  const excluded = new Set(newest.some(({ header }) => header.shard.index === shard.index) ? [] : newest);
  return excluded.size === records.length ? [...records] : records.filter((record) => !excluded.has(record));
}
