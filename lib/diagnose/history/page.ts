// history.html: the grid of cases by nights, in the report's shell.
import { Blocks, embedJson, toDisplayText } from '../../report/html/embed.js';
import * as page from '../../report/html/historyData.js';
import { renderNoScript, renderPage } from '../../report/html/render.js';
import type { Link } from '../../text/document.js';
import { count } from '../../text/phrases.js';
import { type ArchHistory, type NightlyHistory, shownChanges } from './changes.js';
import { type HistoryItem, rowCaseName, readMarks } from './items.js';
import type { Series } from './series.js';
import { summarizeArch } from './text.js';
import { LISTS } from './trend.js';
import * as words from './wording.js';

export function renderHistoryPage(history: NightlyHistory): string {
  const { nights, archs, unread } = history;
  const rows = new Blocks<page.PageRow>();
  let groupsSoFar = 0;
  const packArch = (arch: ArchHistory): page.PageArch => {
    const { series, stale } = arch;
    const sections = LISTS.flatMap((list) => shownChanges(arch, list)).map((change) => ({
      list: change.list,
      title: toDisplayText(words.describeChange(change)),
      commits: change.commits.map(words.describeCommits).map(packLink),
      groups: change.groups.map((group) => {
        const id = groupsSoFar++;
        for (const item of group.shown) rows.add(packRow(series, item, id));
        return { id, size: group.items.length, ...packLink(words.describeGroup(series, group)) };
      }),
    }));
    return {
      title: toDisplayText(summarizeArch(arch)),
      seconds: nights.map(({ index }) => series.seconds[index] ?? null),
      sections,
      notes: [
        { title: words.STALE_TITLE, lines: stale.map((one) => packLink(words.describeStale(one, archs))) },
        { title: words.GAPS_TITLE, lines: words.describeGaps(series).map((text) => packLink({ text })) },
      ],
    };
  };
  const data: page.PageHistory = {
    nights: nights.map((night) => toDisplayText(words.describeNight(night))),
    unread: unread.map((text) => toDisplayText(text)),
    archs: archs.map(packArch),
  };
  const title = `History of ${count(nights.length, 'night')}`;
  const headlines = archs.flatMap(({ series, changes }) =>
    changes.flatMap((change) =>
      change.groups.map(
        (group) => `${words.describeChange(change)}: ${words.describeGroup(series, group).text}`,
      ),
    ),
  );
  const scripts = { [page.HISTORY_ID]: embedJson(data), [page.ROWS_ID]: rows.embed() };
  return renderPage(
    title,
    renderNoScript(title, [archs.map(summarizeArch), headlines]),
    scripts,
    'history.js',
  );
}

function packLink({ text, url }: Link): page.PageLink {
  return { text: toDisplayText(text), url };
}

function packRow(series: Series, item: HistoryItem, group: number): page.PageRow {
  const { table } = series;
  const { track, row } = item;
  const marks = readMarks(series, track, row);
  const timeOn = (night: number): number =>
    marks[night] === 'skipped' || !table.outcome(row, night) ? NaN : table.seconds(row, night);
  return {
    group,
    name: toDisplayText(rowCaseName(series, item) ?? track.name),
    detail: toDisplayText([words.describeTest(item), words.describeMeasure(item) ?? []].flat().join('; ')),
    marks: marks.map((mark) => mark ?? null),
    // JSON has null for NaN.
    seconds: marks.map((_, night) => Number(timeOn(night).toPrecision(3))),
  };
}
