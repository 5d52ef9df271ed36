// Sorts records by the plan that they ran.
import { basename, dirname } from 'node:path';
import { groupBy } from '../base/collections.js';
import { ATTEMPT_FOLDER, type EventOf } from '../record/events.js';
import type { RunRecord } from '../record/runRecord.js';
import { settingsOf } from '../record/settings.js';
import { listSome } from '../text/phrases.js';

/** The records of one plan, oldest first. */
export interface PlanGroup {
  records: [RunRecord, ...RunRecord[]];
  /** Records of `--rerun` that add attempts to these. */
  reruns: RunRecord[];
}

/** `records` must be oldest first. */
export function groupRecords(records: readonly RunRecord[]): PlanGroup[] {
  const groupsOf = (members: readonly RunRecord[]): PlanGroup[] =>
    [
      ...groupBy(members, (record) => `${scopeOf(record)}\0${record.planned?.fingerprint ?? ''}`).values(),
    ].map((same) => ({ records: same, reruns: [] }));
  const all = groupsOf(records.filter(({ planned }) => planned && !planned.rerunOf));
  const groups = all.filter((group) => !isCorrected(group, all));

  const strays: RunRecord[] = [];
  for (const record of records) {
    const { planned } = record;
    if (!planned && record.header.rerun) {
      // It mended nothing, and takes nothing away from the originals.
      if (groups.length === 0) strays.push(record);
    } else if (!planned) {
      // It ended before it had a plan. It is an attempt at whichever plan was asked for in the same way.
      const group = groups.findLast(({ records: [first] }) => scopeOf(first) === scopeOf(record));
      if (group) group.records.push(record);
      else strays.push(record);
    } else if (planned.rerunOf) {
      const originals = groups.filter(({ records: [first] }) => isRerunOf(record, first));
      for (const group of originals) group.reruns.push(record);
      if (originals.length === 0) strays.push(record);
    }
  }
  for (const group of groups) group.records.sort((a, b) => a.header.at - b.header.at);
  return [...groups, ...groupsOf(strays)];
}

/** A shard that ran another plan by mistake, and was then run again in the same folder, leaves no plan to prove. */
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
        scopeOf(later) === scopeOf(record),
    ),
  );
}

export function planOf({ records }: PlanGroup): RunRecord | undefined {
  return records.findLast(({ planned }) => planned);
}

/** The build is named only where it tells suites apart. */
export function titleOf(header: EventOf<'run-started'>, withBuild: boolean): string {
  const { components, tier, arch } = header;
  const names = components.map(({ name }) => name);
  return `${listSome(names, 3)} (${[tier, arch ?? [], withBuild ? buildOf(header) : []].flat().join(', ')})`;
}

/** The likely reason why two runs that were meant as shards of one plan are not; undefined if they are unrelated. */
export function explainDifference(ours: RunRecord, theirs: RunRecord): string | undefined {
  const [a, b] = [ours.header, theirs.header];
  const names = new Set(a.components.map(({ name }) => name));
  if (!ours.planned || !theirs.planned || !b.components.some(({ name }) => names.has(name))) return undefined;
  if (a.shard.total !== b.shard.total) return `the number of shards (${b.shard.total}, not ${a.shard.total})`;
  if (a.arch !== b.arch) return `the architecture (${b.arch ?? 'none'}, not ${a.arch ?? 'none'})`;
  if (buildOf(a) !== buildOf(b)) return `the build (${buildOf(b)}, not ${buildOf(a)})`;
  if (a.tier !== b.tier) return `the selection (tier ${b.tier}, not ${a.tier})`;
  if (ours.planned.selectionDigest !== theirs.planned.selectionDigest || scopeOf(ours) !== scopeOf(theirs)) {
    return 'the selection (other filters, profiles or installed tests)';
  }
  if (ours.planned.timingsDigest !== theirs.planned.timingsDigest)
    return 'the timings (not the same --timings file)';
  return a.runner === b.runner
    ? "the payloads' dependencies"
    : `the version of rocm-ctest (${b.runner}, not ${a.runner})`;
}

function isRerunOf(rerun: RunRecord, original: RunRecord): boolean {
  return (
    (rerun.planned?.rerunOf?.includes(original.planned?.fingerprint ?? '') ?? false) &&
    rerun.header.tier === original.header.tier &&
    rerun.header.arch === original.header.arch
  );
}

function scopeOf({ header }: RunRecord): string {
  return JSON.stringify([
    header.components.map(({ name }) => name),
    header.tier,
    header.arch,
    buildOf(header),
    header.shard.total,
  ]);
}

export function buildOf(header: EventOf<'run-started'>): string {
  const version = header.rocmVersion === undefined ? 'no ROCm version' : `ROCm ${header.rocmVersion}`;
  return [version, settingsOf(header).buildConfig ?? []].flat().join(' ');
}
