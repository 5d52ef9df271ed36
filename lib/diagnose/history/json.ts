// history.json. The fields are a public contract, so they are spelt out here and not passed through.
import { sum } from '../../base/collections.js';
import { type NightlyChange, type NightlyHistory, countItems, shownChanges } from './changes.js';
import { suggestEntries } from './entries.js';
import { rowCaseName } from './items.js';
import { LISTS, type List } from './trend.js';

export function historyJson(history: NightlyHistory): object {
  const { nights, archs, unread } = history;
  const groups: object[] = [];
  const formatList = (list: List): object[] =>
    archs.flatMap((own) => {
      const { series } = own;
      const { arch } = series;
      return shownChanges(own, list).flatMap((change) =>
        change.groups.flatMap(({ items, shown, cause, firstCause, traits }) => {
          const { component } = items[0].track;
          const group =
            groups.push({ list, arch, component, size: items.length, cause, firstCause, traits }) - 1;
          return shown.map((item) => ({
            arch,
            component,
            test: item.track.name,
            occurrence: item.track.occurrence,
            variant: item.track.variant,
            case: rowCaseName(series, item),
            group,
            cause,
            firstCause,
            ...(item.slowdown
              ? { secondsBefore: item.slowdown.before, secondsAfter: item.slowdown.after }
              : { failedNights: item.failed, ranNights: item.ran }),
            knownFailure: item.known,
            ...formatBuilds(change),
          }));
        }),
      );
    });
  const lists = Object.fromEntries(LISTS.map((list) => [list, formatList(list)]));
  return {
    version: 1,
    nights: nights.map(({ index, build }) => ({
      build,
      problems: archs.flatMap(({ series }) => series.problems[index] ?? []),
    })),
    unread,
    counts: Object.fromEntries(LISTS.map((list) => [list, sum(archs, (arch) => countItems(arch, list))])),
    groups,
    ...lists,
    staleKnownFailures: archs.flatMap(({ series, stale }) =>
      stale.map(({ entry, passes }) => ({ ...entry, arch: series.arch, nightsWithoutFailure: passes })),
    ),
    suggestedKnownFailures: suggestEntries(history).entries,
  };
}

function formatBuilds({ list, before, since, commits }: NightlyChange): object {
  if (!since) return {};
  const [older, newer] =
    list === 'failing'
      ? ['lastGood', 'firstBad']
      : list === 'fixed'
        ? ['lastBad', 'firstGood']
        : ['before', 'since'];
  return { [older]: before?.build ?? null, [newer]: since.build, commits };
}
