// Lists what a suite lacks to be proved, such as a shard or a test's result. Each problem makes it unproven.
import { groupBy, sum, unique } from '../base/collections.js';
import { displayName } from '../model/tests.js';
import type { RunRecord } from '../record/runRecord.js';
import { count, listSome } from '../text/phrases.js';
import { type PlanGroup, wasGivenAny } from './grouping.js';
import {
  type Part,
  type ShardResult,
  type TestResult,
  hasNoResult,
  isUnchecked,
  latestRecords,
} from './model.js';

export function gotToItsEnd({ finished, stopped, abandoned }: RunRecord): boolean {
  return finished !== undefined && !stopped && abandoned.length === 0;
}

/** Names the shards that did not finish, and the tests that have no result. */
export function listProblems(
  group: PlanGroup,
  shards: readonly ShardResult[],
  tests: readonly TestResult[],
): string[] {
  const { total } = group.records[0].header.shard;
  const open = tests.flatMap((test) =>
    test.parts.filter(({ outcome }) => hasNoResult(outcome)).map((part) => ({ test, part })),
  );
  const owing = new Set(open.map(({ part }) => part.shard));
  // A rerun makes up for an unfinished shard if it gives each of the shard's tests a result, and itself finishes.
  const unsettled = shards.filter(({ index }) => !group.reruns.some(gotToItsEnd) || owing.has(index));

  const missing = unsettled
    .filter(({ state }) => state === 'missing')
    .map(({ index }) => `${index}/${total}`);
  const gaps =
    missing.length === 0
      ? []
      : [
          `${missing.length > 1 ? 'shards' : 'shard'} ${listSome(missing, 20)} ${missing.length > 1 ? 'are' : 'is'} missing`,
        ];
  for (const { index, state, attempts } of unsettled) {
    const record = attempts.at(-1);
    const shard = `shard ${index}/${total}`;
    if (state === 'killed') gaps.push(`${shard} was killed or is still running: its record has no end`);
    if (record?.stopped)
      gaps.push(shards.length > 1 ? `${shard} stopped: ${record.stopped.message}` : record.stopped.message);
    else if (state === 'finished' && !record?.planned) gaps.push(`${shard} has no plan in its record`);
    gaps.push(...unique(record?.abandoned.map(({ component, message }) => `${component}: ${message}`) ?? []));
  }
  // If a process ran and its test still has no result, report the reason and not only the name.
  const isExplained = ({ outcome, deciding }: Part): boolean =>
    outcome === 'missing' && deciding !== undefined;
  const explained = open.filter(({ part }) => isExplained(part));
  for (const [why, same] of groupBy(explained, ({ part }) => part.explanation))
    gaps.push(`${listSome(same.map(({ test, part }) => displayName(test, part.slice)))}: ${why ?? ''}`);
  for (const [outcome, wording] of [
    ['interrupted', 'interrupted while running'],
    ['missing', 'with no result'],
  ] as const) {
    const names = unique(
      open
        .filter(({ part }) => part.outcome === outcome && !isExplained(part))
        .filter(({ part }) => !(outcome === 'missing' && part.cases?.missing))
        .map(({ test, part }) => displayName(test, part.slice)),
    );
    if (names.length > 0) gaps.push(`${count(names.length, 'test')} ${wording}: ${listSome(names, 20)}`);
  }
  const incomplete = tests.filter(({ parts }) =>
    parts.some((part) => part.cases?.missing && !isExplained(part)),
  );
  if (incomplete.length > 0) {
    const amount = count(
      sum(incomplete, ({ cases }) => cases?.missing ?? 0),
      'case',
    );
    gaps.push(`${amount} never ran, in ${listSome(incomplete.map((test) => displayName(test)))}`);
  }
  return unique([...gaps, ...failedHooks(shards, group.reruns)]);
}

/** A post-test hook may have failed because of any test of its batch, so a rerun of some tests does not mend it. */
function failedHooks(shards: readonly ShardResult[], reruns: readonly RunRecord[]): string[] {
  const latest = latestRecords(shards);
  const current = reruns.filter((rerun) => wasGivenAny(rerun, latest));
  return [...latest, ...current].flatMap(({ abandoned }) =>
    abandoned.flatMap(({ component, message, failedHook }) => (failedHook ? `${component}: ${message}` : [])),
  );
}

export function uncheckedPasses(tests: readonly TestResult[]): string[] {
  const names = tests.filter(({ parts }) => parts.some(isUnchecked)).map((test) => displayName(test));
  if (names.length === 0) return [];
  return [
    `the exit code is unknown for ${count(names.length, 'pass', 'passes')} by pattern, as ctest was stopped or TMPDIR was full ` +
      `(--rerun with --strict repeats them): ${listSome(names)}`,
  ];
}

/** Slices add up to a whole only if every one of them was cut from the same cases. */
export function unequalFilters(tests: readonly TestResult[]): string[] {
  const filters = unique(
    tests.flatMap(({ parts }) =>
      parts.flatMap(({ deciding }) =>
        deciding?.cases ? (deciding.record.header.caseFilter ?? 'no filter') : [],
      ),
    ),
  );
  return filters.length > 1
    ? [`the shards did not select the same GoogleTest cases: they ran with ${listSome(filters)}`]
    : [];
}
