// The one place where records become a verdict, for a run and for a merge alike.
import { groupBy, unique } from '../base/collections.js';
import { ExitCode, ExpectedError, toVerdict } from '../base/errors.js';
import { RECORD_FILE } from '../record/events.js';
import { findRecords } from '../record/find.js';
import type { RunRecord } from '../record/runRecord.js';
import { compareText } from '../text/order.js';
import { listSome } from '../text/phrases.js';
import { listRetiredGpus } from './gpus.js';
import { type PlanGroup, explainDifference, groupRecords, findPlanRecord, formatTitle } from './grouping.js';
import { type Report, type ShardResult, type SuiteResult, countOutcomes } from './model.js';
import { type Policy, judgeSuite } from './suite.js';
import { idleEntryNotices } from './surprises.js';

export type { Policy };

/** The verdict on one run, which is one shard. `hasEnded` is false for the stored record of a killed run. */
export function judgeRun(record: RunRecord, hasEnded = true): Report {
  const state = !hasEnded ? 'killed' : record.stopped ? 'stopped' : 'finished';
  const shard: ShardResult = {
    index: record.header.shard.index,
    state,
    attempts: [record],
    retiredGpus: listRetiredGpus(record),
  };
  const report = combine([judgeSuite({ records: [record], reruns: [], unlikeReruns: [] }, [shard], {})], []);
  // A signal's exit code always wins. That of another stop, such as a set-up error, wins unless a test failed.
  const stopCode = record.stopped?.exitCode ?? ExitCode.unproven;
  const overrides =
    record.stopped?.reason === 'signal' || (stopCode !== ExitCode.unproven && report.verdict !== 'failed');
  return overrides ? { ...report, exitCode: stopCode } : report;
}

/** The verdict on the records below the folders. */
export function mergeRecords(folders: readonly string[], policy: Policy = {}): Report {
  const { records, rejected } = findRecords(folders);
  if (records.length + rejected.length === 0) {
    rejected.push(
      new ExpectedError(`there is no record (${RECORD_FILE}) below ${listSome(folders)}`, ExitCode.unproven),
    );
  }
  const { strict, allowSkipped } = policy;
  return { ...judgeRecords(records, rejected, policy), recordSources: { folders, strict, allowSkipped } };
}

/** The verdict on all shards of every plan that the records, oldest first, belong to. */
export function judgeRecords(
  records: readonly RunRecord[],
  rejected: readonly ExpectedError[],
  policy: Policy,
): Report {
  const groups = groupRecords(records);
  const headers = groups.map((group) => (findPlanRecord(group) ?? group.records[0]).header);
  const suites = groups.map((group) => {
    const judged = judgeSuite(group, collectShards(group), policy);
    const suite = { ...judged, title: formatTitle(judged.header, headers) };
    const mismatches = findPlanRecord(group)?.planned?.rerunOf
      ? ['these records are a rerun; merge them together with the records that they rerun']
      : suite.problems.length > 0
        ? otherPlans(group, groups, suite.shards)
        : [];
    return mismatches.length === 0
      ? suite
      : {
          ...suite,
          problems: [...mismatches, ...suite.problems],
          exitCode: suite.exitCode || ExitCode.unproven,
        };
  });
  return combine(
    suites.sort((a, b) => compareText(a.title, b.title)),
    rejected,
  );
}

function combine(suites: SuiteResult[], rejected: readonly ExpectedError[]): Report {
  const codes = [...suites, ...rejected].map(({ exitCode }) => exitCode);
  const exitCode =
    [ExitCode.failed, ExitCode.usage, ExitCode.unproven].find((code) => codes.includes(code)) ??
    ExitCode.passed;
  const titled = (kind: 'problems' | 'notices' | 'alerts'): string[] =>
    suites.flatMap((suite) =>
      suite[kind].map((text) => (suites.length > 1 ? `${suite.title}: ${text}` : text)),
    );
  const idleEntries = idleEntryNotices(suites);
  return {
    verdict: toVerdict(exitCode),
    exitCode,
    suites,
    counts: countOutcomes(suites.flatMap(({ tests }) => tests)),
    problems: [...rejected.map(({ message }) => message), ...titled('problems')],
    notices: [...titled('notices'), ...idleEntries],
    alerts: [...titled('alerts'), ...idleEntries],
  };
}

function collectShards({ records }: PlanGroup): ShardResult[] {
  const byIndex = groupBy(records, ({ header }) => header.shard.index);
  return Array.from({ length: records[0].header.shard.total }, (_, position) => {
    const attempts = byIndex.get(position + 1) ?? [];
    const latest = attempts.at(-1);
    const state = !latest ? 'missing' : !latest.finished ? 'killed' : latest.stopped ? 'stopped' : 'finished';
    return { index: position + 1, state, attempts, retiredGpus: latest ? listRetiredGpus(latest) : [] };
  });
}

/** Names the records that would fill this plan's missing shards, had they not run another plan. */
function otherPlans(
  group: PlanGroup,
  groups: readonly PlanGroup[],
  shards: readonly ShardResult[],
): string[] {
  const ours = findPlanRecord(group);
  const missing = new Set(shards.filter(({ state }) => state === 'missing').map(({ index }) => index));
  return groups.flatMap((other) => {
    const theirs = findPlanRecord(other);
    const cause = other !== group && ours && theirs && explainDifference(ours, theirs);
    const fitting = unique(other.records.map(({ header }) => header.shard.index)).filter((index) =>
      missing.has(index),
    );
    if (!cause || fitting.length === 0) return [];
    const names = listSome(fitting.map((index) => `${index}/${theirs.header.shard.total}`));
    const [one, another] = [theirs, ours].map(({ planned }) => planned?.fingerprint ?? '');
    const plans = one === another ? 'another plan' : `plan ${one ?? ''}, not ${another ?? ''}`;
    return [
      `the plans differ: shard ${names} ran ${plans}. The likely cause is ${cause}. Compare ${theirs.folder} with ${ours.folder}.`,
    ];
  });
}
