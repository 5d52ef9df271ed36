// Sorts records by the plan that they ran.
import { basename, dirname } from 'node:path';
import { groupBy } from '../base/collections.js';
import { ATTEMPT_FOLDER, type Header } from '../record/events.js';
import type { RunRecord } from '../record/runRecord.js';
import { listSome } from '../text/phrases.js';
import { describeConditions, unlikeConditions, unlikeRerun, recordedVersion } from './conditions.js';

/** The records of one plan, oldest first. */
export interface PlanGroup {
  records: [RunRecord, ...RunRecord[]];
  /** Records of `--rerun` that add attempts to these. */
  reruns: RunRecord[];
  /** Records of `--rerun` that tested something else, and so add nothing. */
  unlikeReruns: { record: RunRecord; difference: string }[];
}

/** `records` must be oldest first. */
export function groupRecords(records: readonly RunRecord[]): PlanGroup[] {
  const all = groupByPlan(records.filter(({ planned }) => planned && !planned.rerunOf));
  const groups = all.filter((group) => !isCorrected(group, all));

  const strays: RunRecord[] = [];
  for (const record of records) {
    const { planned, header } = record;
    if (!planned && header.rerun) {
      // A rerun that ended before it had a plan changes nothing for the original runs.
      if (groups.length === 0) strays.push(record);
    } else if (!planned) {
      // A run that ended before it had a plan is an attempt at the last plan with the same scope and conditions.
      const group = groups.findLast(
        (other) => scopeKey(other.records[0]) === scopeKey(record) && matchesConditions(record, other),
      );
      if (group) group.records.push(record);
      else strays.push(record);
    } else if (planned.rerunOf) {
      const originals = groups.filter(({ records: [first] }) => rerunsPlan(record, first));
      for (const group of originals) {
        // Shards may differ in environment, so matching one is enough. `easedSince` then checks each failure.
        const latest = new Map(
          group.records.flatMap((one) => (one.planned ? [[one.header.shard.index, one]] : [])),
        );
        const differences = [...latest.values()].map((one) => unlikeRerun(one.header, header));
        const difference = differences.every(Boolean) ? differences.at(-1) : undefined;
        if (difference === undefined) group.reruns.push(record);
        else if (wasGivenAny(record, group.records)) group.unlikeReruns.push({ record, difference });
      }
      if (originals.length === 0) strays.push(record);
    }
  }
  for (const group of groups) group.records.sort((a, b) => a.header.at - b.header.at);
  return [...groups, ...groupByPlan(strays)];
}

function groupByPlan(records: readonly RunRecord[]): PlanGroup[] {
  const byPlan = groupBy(records, (record) => `${scopeKey(record)}\0${record.planned?.fingerprint ?? ''}`);
  return [...byPlan.values()].flatMap((same) => {
    const groups: PlanGroup[] = [];
    for (const record of same) {
      const group = groups.find((other) => matchesConditions(record, other));
      if (group) group.records.push(record);
      else groups.push({ records: [record], reruns: [], unlikeReruns: [] });
    }
    return groups;
  });
}

/** A version 1 record has few conditions and would match anything, so compare with a newer one if there is any. */
function matchesConditions({ header }: RunRecord, { records }: PlanGroup): boolean {
  const newest = records.findLast((other) => other.header.version > 1) ?? records[0];
  return unlikeConditions(newest.header, header) === undefined;
}

/** Whether the rerun was given one of the records. An older rerun does not say which, and counts for all. */
export function wasGivenAny({ planned }: RunRecord, records: readonly RunRecord[]): boolean {
  return records.some(({ header }) => planned?.rerunOfRuns?.includes(header.runId) ?? true);
}

/** Whether the group holds only shards that ran the wrong plan and were then run again in the same folder. */
function isCorrected(group: PlanGroup, all: readonly PlanGroup[]): boolean {
  const [first] = group.records;
  const shards = new Set(group.records.map(({ header }) => header.shard.index));
  if (shards.size === first.header.shard.total) return false;
  const rivals = all.flatMap((other) => (other === group ? [] : other.records));
  return group.records.every((record) =>
    rivals.some(
      (later) =>
        later.folder === dirname(record.folder) &&
        basename(record.folder).startsWith(ATTEMPT_FOLDER) &&
        later.header.shard.index === record.header.shard.index &&
        scopeKey(later) === scopeKey(record),
    ),
  );
}

export function findPlanRecord({ records }: PlanGroup): RunRecord | undefined {
  return records.findLast(({ planned }) => planned);
}

/** A condition, such as the build, is named only where it differs from that of `others`. */
export function formatTitle(header: Header, others: readonly Header[] = []): string {
  const { components, tier, arch } = header;
  const names = components.map(({ name }) => name);
  const theirs = others.map(describeConditions);
  const distinguishing = [...describeConditions(header)].flatMap(([what, value]) =>
    theirs.some((conditions) => (conditions.get(what) ?? value) !== value) ? value : [],
  );
  return `${listSome(names, 3)} (${[tier, arch ?? [], distinguishing].flat().join(', ')})`;
}

/** The likely reason why two runs that were meant as shards of one plan are not; undefined if they are unrelated. */
export function explainDifference(ours: RunRecord, theirs: RunRecord): string | undefined {
  const [a, b] = [ours.header, theirs.header];
  const names = new Set(a.components.map(({ name }) => name));
  if (!ours.planned || !theirs.planned || !b.components.some(({ name }) => names.has(name))) return undefined;
  if (a.shard.total !== b.shard.total) return `the number of shards (${b.shard.total}, not ${a.shard.total})`;
  if (a.arch !== b.arch) return `the architecture (${b.arch ?? 'none'}, not ${a.arch ?? 'none'})`;
  const unlike = unlikeConditions(a, b);
  if (unlike !== undefined) return unlike;
  if (a.tier !== b.tier) return `the selection (tier ${b.tier}, not ${a.tier})`;
  if (
    ours.planned.selectionDigest !== theirs.planned.selectionDigest ||
    scopeKey(ours) !== scopeKey(theirs)
  ) {
    return 'the selection (other filters, profiles or installed tests)';
  }
  if (ours.planned.timingsDigest !== theirs.planned.timingsDigest)
    return 'the timings (not the same --timings file)';
  return a.runner === b.runner
    ? "the payloads' dependencies"
    : `the version of rocm-ctest (${b.runner}, not ${a.runner})`;
}

function rerunsPlan(rerun: RunRecord, original: RunRecord): boolean {
  return (
    (rerun.planned?.rerunOf?.includes(original.planned?.fingerprint ?? '') ?? false) &&
    rerun.header.tier === original.header.tier &&
    rerun.header.arch === original.header.arch
  );
}

function scopeKey({ header }: RunRecord): string {
  return JSON.stringify([
    header.components.map(({ name }) => name),
    header.tier,
    header.arch,
    recordedVersion(header),
    header.shard.total,
  ]);
}
