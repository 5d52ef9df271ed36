// The words that the text and the page of a history share.
import { type Build, shortCommit } from '../../model/build.js';
import { displayName } from '../../model/tests.js';
import type { CommitRange } from '../../record/build.js';
import type { Link } from '../../text/document.js';
import { formatCaseTime } from '../../text/duration.js';
import { count } from '../../text/phrases.js';
import { truncate } from '../../text/printable.js';
import type { ArchHistory, NightlyChange, Group } from './changes.js';
import { type HistoryItem, rowCaseName } from './items.js';
import type { StaleEntry } from './known.js';
import type { Night } from './nights.js';
import type { Series } from './series.js';
import type { List } from './trend.js';

export const TITLES: Record<List, string> = {
  failing: 'Failing',
  flaky: 'Flaky',
  fixed: 'Fixed',
  slower: 'Slower',
  newlySkipped: 'Newly skipped',
  gone: 'Gone',
};

const BEFORE: Partial<Record<List, string>> = {
  failing: 'last good',
  fixed: 'last bad',
  slower: 'last quick',
};
const LONGEST_CAUSE = 200;

export function describeBuild({ startedAt, packageVersion, rocmVersion }: Build): string {
  const version = packageVersion ?? rocmVersion;
  return `${startedAt.slice(0, 10)}${version === undefined ? '' : `, ROCm ${version}`}`;
}

export function describeNight({ index, build }: Night): string {
  return `night ${index + 1} (${describeBuild(build)})`;
}

export function describeChange({ list, before, since }: NightlyChange): string {
  if (!since) return TITLES[list];
  const earlier = before
    ? `${BEFORE[list] ?? 'last seen'} on ${describeNight(before)}`
    : 'never seen to pass';
  return `${TITLES[list]} since ${describeNight(since)}; ${earlier}`;
}

export function describeCommits({ project, from, to, url }: CommitRange): Link {
  const [older, newer] = [from, to].map((commit) => (commit === undefined ? 'none' : shortCommit(commit)));
  return { text: `${project} ${older}...${newer}`, url };
}

export function describeRate({ failed, ran }: HistoryItem): string {
  return `failed on ${failed} of ${count(ran, 'night')}`;
}

/** How often a flaky item failed, or how much a slower one slowed. */
export function describeMeasure(item: HistoryItem): string | undefined {
  const { list, slowdown } = item;
  if (slowdown) return `from ${formatCaseTime(slowdown.before)} to ${formatCaseTime(slowdown.after)}`;
  return list === 'flaky' ? describeRate(item) : undefined;
}

export function describeTest({ track }: HistoryItem): string {
  return `${track.component}: ${displayName(track)}${track.variant ? ` (${track.variant})` : ''}`;
}

/** The group's headline, linked to the issue of its known-failures entry. */
export function describeGroup(
  series: Series,
  { items, amount, cause, firstCause, causeChanged, traits }: Group,
): Link {
  const [first] = items;
  const { track, known } = first;
  const name = rowCaseName(series, first);
  const subject =
    items.length > 1
      ? `${track.component}${track.variant ? ` (${track.variant})` : ''}: ${amount}`
      : `${describeTest(first)}${name === undefined ? '' : `, case ${name}`}`;
  const facts = [
    items.length === 1 && describeMeasure(first),
    firstCause && `at first: ${truncate(firstCause, LONGEST_CAUSE)}`,
    cause &&
      `${causeChanged ? `since night ${causeChanged.index + 1}: ` : ''}${truncate(cause, LONGEST_CAUSE)}`,
    ...traits,
    known && `known: ${known.reason}`,
  ].filter(Boolean);
  return { text: facts.length > 0 ? `${subject} - ${facts.join('; ')}` : subject, url: known?.issue };
}

/** The entry may also apply to other architectures, where it is still needed. */
export function describeStale({ entry, passes }: StaleEntry, archs: readonly ArchHistory[]): Link {
  const needing = archs.filter(({ changes }) =>
    changes.some(
      ({ list, groups }) =>
        (list === 'failing' || list === 'flaky') &&
        groups.some(({ items }) => items[0].known?.source === entry.source),
    ),
  );
  const elsewhere = needing.flatMap(({ series, stale }) =>
    stale.some((other) => other.entry.source === entry.source) ? [] : (series.arch ?? []),
  );
  const rest = elsewhere.length > 0 ? `, but still fails on ${elsewhere.join(', ')}` : '';
  return {
    text: `${entry.source}: ${entry.case ?? entry.test} has not failed for ${count(passes, 'night')}${rest}`,
    url: entry.issue,
  };
}

/** The first problem of each incomplete night. */
export function describeGaps({ nights, problems }: Series): string[] {
  return nights.flatMap((night) => {
    const [first, ...others] = problems[night.index] ?? [];
    const more = others.length > 0 ? ` (and ${others.length} more)` : '';
    return first === undefined ? [] : `${describeNight(night)}: ${first.split('\n')[0]}${more}`;
  });
}

export const STALE_TITLE = 'Known failures that no longer fail';
export const GAPS_TITLE = 'Incomplete nights, which say nothing about what they lack';
