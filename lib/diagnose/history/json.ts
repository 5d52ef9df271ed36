// A history for scripts. The fields are a public contract, so they are spelt out here and not passed through.
import { sum } from '../../base/collections.js';
import { type Change, type History, countItems, someItems } from './changes.js';
import { suggestEntries } from './entries.js';
import { caseOf } from './items.js';
import { LISTS, type List } from './trend.js';

/** Of each list and architecture. Every item repeats its builds, and one commit can break 500,000 cases. */
export const MOST_ITEMS = 5000;

export function historyJson(history: History): object {
  const { nights, archs, unread } = history;
  const groups: object[] = [];
  const itemsOf = (list: List): object[] =>
    archs.flatMap(({ series, changes }) => {
      const { arch } = series;
      const own = changes.filter((change) => change.list === list);
      const chosen = someItems(
        own.flatMap((change) => change.groups),
        MOST_ITEMS,
      );
      return own.flatMap((change) =>
        change.groups.flatMap(({ items, cause, traits }) => {
          if (!chosen.has(items[0])) return [];
          const { component } = items[0].track;
          const group = groups.push({ list, arch, component, size: items.length, cause, traits }) - 1;
          return items
            .filter((item) => chosen.has(item))
            .map((item) => ({
              arch,
              component,
              test: item.track.name,
              occurrence: item.track.occurrence,
              variant: item.track.variant,
              case: caseOf(series, item),
              group,
              cause,
              ...(item.slowdown
                ? { secondsBefore: item.slowdown.before, secondsAfter: item.slowdown.after }
                : { failedNights: item.failed, ranNights: item.ran }),
              knownFailure: item.known,
              ...buildsOf(change),
            }));
        }),
      );
    });
  const lists = Object.fromEntries(LISTS.map((list) => [list, itemsOf(list)]));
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

function buildsOf({ list, before, since, commits }: Change): object {
  if (!since) return {};
  const [older, newer] =
    list === 'failing'
      ? ['lastGood', 'firstBad']
      : list === 'fixed'
        ? ['lastBad', 'firstGood']
        : ['before', 'since'];
  return { [older]: before?.build ?? null, [newer]: since.build, commits };
}
