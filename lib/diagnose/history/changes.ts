// Groups the listed tests and cases by the night on which they changed, and then by cause, as a run's report does.
import { groupBy, memoize, sum, unique } from '../../base/collections.js';
import { parseRoutine } from '../../frameworks/caseNames.js';
import { type CommitRange, commitsBetween } from '../../record/build.js';
import { MOST_ROUTINES } from '../../report/groups.js';
import { Bits, NameIndex } from '../../report/nameIndex.js';
import { FEWEST_TO_COMPARE, findRegions, frequentWords } from '../../report/regions.js';
import { listWords } from '../../report/traits.js';
import { count, withoutNumbers } from '../../text/phrases.js';
import { type HistoryItem, rowCaseName, findItems } from './items.js';
import type { StaleEntry } from './known.js';
import type { Night } from './nights.js';
import type { Nights } from './read.js';
import type { RowCause, Series } from './series.js';
import type { Thresholds } from './slower.js';
import { LISTS, type List } from './trend.js';

/** Finding traits takes a pass over all names, so only the first groups get them. */
const MOST_COMPARED = 100;
/** For each list and architecture. In the JSON every item repeats its builds, and one commit can break 500,000 cases. */
const MOST_ITEMS = 5000;

export interface Group {
  items: [HistoryItem, ...HistoryItem[]];
  /** `311 cases of axpy` */
  amount: string;
  /** The cause of the latest failure. */
  cause?: string;
  /** The cause on the first bad night, if it was another. The commits of that night explain only this one. */
  firstCause?: string;
  /** With `firstCause`: the night since which it has had its latest cause. */
  causeChanged?: Night;
  /** What sets its names apart from the others, such as `axpy and f64: 120 of 120`. */
  traits: string[];
}

/** The items that joined one list between the same two nights. */
export interface NightlyChange {
  list: List;
  before?: Night;
  since?: Night;
  commits: CommitRange[];
  /** The largest first. */
  groups: Group[];
}

export interface ArchHistory {
  series: Series;
  /** By list, and the newest first. */
  changes: NightlyChange[];
  stale: StaleEntry[];
}

export interface NightlyHistory extends Omit<Nights, 'series'> {
  archs: ArchHistory[];
}

export function findHistory({ series: all, ...rest }: Nights, thresholds: Thresholds): NightlyHistory {
  const archs = all.map((series) => {
    const { items, stale } = findItems(series, thresholds);
    const changes = [...groupBy(items, ({ list, before, since }) => `${list} ${before} ${since}`).values()]
      .map((same): NightlyChange => {
        const [before, since] = [same[0].before, same[0].since].map((night) => series.nights[night ?? -1]);
        const commits = before && since ? commitsBetween(before.header, since.header) : [];
        return { list: same[0].list, before, since, commits, groups: groupItems(series, same) };
      })
      .sort(
        (a, b) =>
          LISTS.indexOf(a.list) - LISTS.indexOf(b.list) || (b.since?.index ?? 0) - (a.since?.index ?? 0),
      );
    addTraits(
      series,
      changes.flatMap(({ groups }) => groups),
    );
    return { series, changes, stale };
  });
  return { ...rest, archs };
}

/** Takes items from the groups in round-robin order, so that no group is crowded out. */
export function someItems(groups: readonly Group[], most: number): Set<HistoryItem> {
  const chosen = new Set<HistoryItem>();
  for (let turn = 0, open = groups; open.length > 0 && chosen.size < most; turn++) {
    for (const { items } of open.slice(0, most - chosen.size)) chosen.add(items[turn] ?? items[0]);
    open = open.filter(({ items }) => items.length > turn + 1);
  }
  return chosen;
}

/** The changes of one list, cut to the groups and items that the JSON and the page have room for. */
export function shownChanges(
  { changes }: ArchHistory,
  list: List,
): (Omit<NightlyChange, 'groups'> & { groups: (Group & { shown: HistoryItem[] })[] })[] {
  const own = changes.filter((change) => change.list === list);
  const chosen = someItems(
    own.flatMap(({ groups }) => groups),
    MOST_ITEMS,
  );
  return own.map((change) => ({
    ...change,
    groups: change.groups
      .map((group) => ({ ...group, shown: group.items.filter((item) => chosen.has(item)) }))
      .filter(({ shown }) => shown.length > 0),
  }));
}

/** Undefined if the cause on night `since` is the latest but for its numbers: an edit moves an assertion's line. */
function findCauseChange(latest: RowCause, since: number): { first: RowCause; night: number } | undefined {
  const isLikeLatest = ({ summary }: RowCause): boolean =>
    withoutNumbers(summary) === withoutNumbers(latest.summary);
  let [first, current] = [latest, latest];
  while (first.since > since && first.previous) first = first.previous;
  while (current.previous && isLikeLatest(current.previous)) current = current.previous;
  return isLikeLatest(first) ? undefined : { first, night: current.since };
}

function groupItems(series: Series, items: Group['items']): Group[] {
  const [{ list, since = 0 }] = items;
  const causeChange = memoize((latest?: RowCause) =>
    latest && list === 'failing' ? findCauseChange(latest, since) : undefined,
  );
  const latestCause = ({ row }: HistoryItem): RowCause | undefined =>
    list === 'failing' || list === 'flaky' || list === 'fixed' ? series.causes[row] : undefined;
  const groupingKey = (item: HistoryItem): string => {
    const { track, row, known } = item;
    const { first, night } = causeChange(latestCause(item)) ?? {};
    return `${track.component} ${track.variant} ${row === track.row && Math.min(track.cases?.size ?? 1, 2)} ${known?.source} ${first?.file ?? first?.key} ${night}`;
  };
  const byCause = groupBy(items, (item) => `${groupingKey(item)} ${latestCause(item)?.key}`);
  const byFile = groupBy(byCause.values(), (same) => {
    const file = latestCause(same[0])?.file;
    return file === undefined ? same : `${groupingKey(same[0])} ${file}`;
  });
  return [...byFile.values()]
    .flatMap((same) => (same.length > MOST_ROUTINES ? [same.flat() as Group['items']] : same))
    .sort((a, b) => b.length - a.length)
    .map((own) => {
      const routines = unique(own.map((item) => parseRoutine(rowCaseName(series, item) ?? '')));
      const routine = routines.length === 1 && routines[0] !== undefined ? ` of ${routines[0]}` : '';
      const noun = rowCaseName(series, own[0]) === undefined ? 'test' : 'case';
      const change = causeChange(latestCause(own[0]));
      return {
        items: own,
        amount: count(own.length, noun) + routine,
        cause: latestCause(own[0])?.summary,
        firstCause: change?.first.summary,
        causeChanged: change && series.nights[change.night],
        traits: [],
      };
    });
}

/** Cases are compared with all cases of their component, and tests with its tests. */
function addTraits(series: Series, groups: readonly Group[]): void {
  const { names } = series.table;
  const compared = groups.filter(({ items }) => items.length >= FEWEST_TO_COMPARE).slice(0, MOST_COMPARED);
  const byScope = groupBy(
    compared,
    ({ items: [{ track, row }] }) => `${row === track.row} ${track.component} ${track.variant}`,
  );
  for (const same of byScope.values()) {
    const [{ track: first, row: firstRow }] = same[0].items;
    const words = same.map(({ items }) => frequentWords(items, ({ row }) => names[row] ?? ''));
    const index = new NameIndex(words.flat());
    const positions = new Uint32Array(names.length);
    for (const { component, variant, row, cases } of series.tracks.values()) {
      if (component !== first.component || variant !== first.variant) continue;
      for (const own of firstRow === first.row ? [row] : (cases?.values() ?? []))
        positions[own] = index.add(names[own] ?? '', 'passed');
    }
    for (const [position, group] of same.entries()) {
      const own = new Bits(group.items.map(({ row }) => positions[row] ?? 0));
      group.traits = findRegions(own, index.having(), words[position] ?? [], index).map(
        (region) =>
          `${listWords(region.words)}: ${own.intersection_size(region.bits)} of ${region.bits.size()}`,
      );
    }
  }
}

export function countItems({ changes }: ArchHistory, list: List): number {
  const groups = changes.flatMap((change) => (change.list === list ? change.groups : []));
  return sum(groups, ({ items }) => items.length);
}
