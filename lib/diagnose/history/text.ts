// A history as text or Markdown.
import { shortCommit } from '../../model/build.js';
import type { Block, Link } from '../../text/document.js';
import { formatTimestamp } from '../../text/duration.js';
import { count } from '../../text/phrases.js';
import { type ArchHistory, type NightlyChange, type NightlyHistory, countItems } from './changes.js';
import { formatEntries, suggestEntries } from './entries.js';
import { rowCaseName } from './items.js';
import type { Series } from './series.js';
import { LISTS } from './trend.js';
import * as words from './wording.js';

const MOST_CHANGES = 10;
const MOST_GROUPS = 10;
/** A group of up to this size lists every name. A larger one gives one example. */
const MOST_NAMES = 5;
const MOST_ENTRIES = 10;

export function historyBlocks(history: NightlyHistory): Block[] {
  const { nights, archs } = history;
  const { entries, total } = suggestEntries(history);
  const some = total > MOST_ENTRIES ? ` (${MOST_ENTRIES} of ${total}; --output-dir writes the file)` : '';
  const columns = [
    ['Night', ...nights.map(({ index }) => String(index + 1))],
    ['Started', ...nights.map(({ build }) => formatTimestamp(build.startedAt))],
    ['ROCm', ...nights.map(({ build }) => build.packageVersion ?? build.rocmVersion ?? '')],
    ['TheRock', ...nights.map(({ build }) => shortCommit(build.commit ?? ''))],
    ['CI run', ...nights.map(({ build }) => build.runId ?? '')],
  ].filter((cells) => cells.slice(1).some(Boolean));
  const line = (position: number): string[] => columns.map((cells) => cells[position] ?? '');
  return [
    {
      kind: 'table',
      title: count(nights.length, 'night'),
      head: line(0),
      rows: nights.map(({ index }) => line(index + 1)),
    },
    ...archs.flatMap((arch) => archBlocks(arch, archs)),
    ...(total > 0
      ? [
          {
            kind: 'code',
            title: `Entries for --known-failures${some}`,
            text: formatEntries(entries.slice(0, MOST_ENTRIES)).text,
          } as const,
        ]
      : []),
    ...archs.map((arch): Block => ({ kind: 'paragraph', text: summarizeArch(arch) })),
  ];
}

function archBlocks({ series, changes, stale }: ArchHistory, archs: readonly ArchHistory[]): Block[] {
  const titled = (title: string): string => (series.arch === undefined ? title : `${series.arch}: ${title}`);
  const lists = LISTS.flatMap((list): Block[] => {
    const own = changes.filter((change) => change.list === list);
    const rest = `and ${count(own.length - MOST_CHANGES, 'older change')}, which the page and the JSON have`;
    return [
      ...own.slice(0, MOST_CHANGES).map((change): Block => ({
        kind: 'list',
        title: titled(words.describeChange(change)),
        items: describeGroups(series, change),
      })),
      ...(own.length > MOST_CHANGES ? [{ kind: 'paragraph', text: rest } as const] : []),
    ];
  });
  return [
    ...lists,
    {
      kind: 'list',
      title: titled(words.STALE_TITLE),
      items: stale.map((one) => words.describeStale(one, archs)),
    },
    { kind: 'list', title: titled(words.GAPS_TITLE), items: words.describeGaps(series) },
  ];
}

function describeGroups(series: Series, { groups, commits }: NightlyChange): (string | Link)[] {
  const lines = groups.slice(0, MOST_GROUPS).map((group): Link => {
    const { items } = group;
    const names = items.slice(0, items.length > MOST_NAMES ? 1 : undefined).map((item) => {
      const measure = words.describeMeasure(item);
      return `${rowCaseName(series, item) ?? item.track.name}${measure ? ` (${measure})` : ''}`;
    });
    const details = items.length === 1 ? [] : items.length > MOST_NAMES ? [`such as ${names.join()}`] : names;
    return { ...words.describeGroup(series, group), details };
  });
  const ranges = commits
    .map(words.describeCommits)
    .map((link) => ({ ...link, text: `commits: ${link.text}` }));
  const rest =
    groups.length > MOST_GROUPS ? [`and ${count(groups.length - MOST_GROUPS, 'other cause')}`] : [];
  return [...lines, ...rest, ...ranges];
}

export function summarizeArch(arch: ArchHistory): string {
  const amounts = LISTS.flatMap((list) => {
    const amount = countItems(arch, list);
    return amount > 0 ? `${amount} ${words.TITLES[list].toLowerCase()}` : [];
  });
  const said = amounts.length > 0 ? amounts.join(', ') : 'nothing fails, and nothing has changed';
  return `${arch.series.arch ?? 'In all'}: ${said}.`;
}
