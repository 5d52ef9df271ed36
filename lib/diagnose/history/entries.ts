// Ready-made entries of `--known-failures`, for what fails or is flaky and has none.
import { stringify } from 'yaml';
import { sum } from '../../base/collections.js';
import { limits } from '../../base/limits.js';
import { escapeCaseName } from '../../model/casePatterns.js';
import { truncate } from '../../text/printable.js';
import { type NightlyHistory, someItems } from './changes.js';
import { type HistoryItem, rowCaseName } from './items.js';
import { describeBuild, describeRate } from './wording.js';

interface KnownFailureEntry {
  component: string;
  test: string;
  case?: string;
  arch?: string;
  flaky?: true;
  reason: string;
}

/** More would pass the size limit of a known-failures file. */
const MOST_ENTRIES = 5000;
const LONGEST_CAUSE = 120;

/** Each entry names one test or case. A pattern would also excuse those that pass today. */
export function suggestEntries({ archs }: NightlyHistory): { entries: KnownFailureEntry[]; total: number } {
  const wanted = archs.flatMap(({ series, changes }) =>
    changes.flatMap(({ list, since, groups }) =>
      groups.flatMap((group) =>
        (list === 'failing' || list === 'flaky') && canBeExcused(group.items[0])
          ? { ...group, series, since }
          : [],
      ),
    ),
  );
  const chosen = someItems(wanted, MOST_ENTRIES);
  const entries = wanted.flatMap(({ items, cause, firstCause = cause, series, since }) =>
    items.flatMap((item): KnownFailureEntry[] => {
      if (!chosen.has(item)) return [];
      const name = rowCaseName(series, item);
      const when = since ? `fails since ${describeBuild(since.build)}` : describeRate(item);
      return [
        {
          component: item.track.component,
          test: escapeCaseName(item.track.name),
          case: name && escapeCaseName(name),
          arch: series.arch,
          flaky: item.list === 'flaky' || undefined,
          reason: `${when}: ${truncate(firstCause ?? '', LONGEST_CAUSE)}`,
        },
      ];
    }),
  );
  return { entries, total: sum(wanted, ({ items }) => items.length) };
}

/** An entry for a whole test would also excuse every failure of its cases. */
function canBeExcused({ known, row, track }: HistoryItem): boolean {
  return !known && (row !== track.row || (track.cases?.size ?? 0) <= 1);
}

/** A whole file, with as many of the entries as `--known-failures` reads. */
export function formatEntries(entries: readonly KnownFailureEntry[]): { text: string; amount: number } {
  const text = stringify({ version: 1, failures: entries }, { lineWidth: 0 });
  const fraction = limits.profileBytes / Buffer.byteLength(text);
  return fraction >= 1
    ? { text, amount: entries.length }
    : formatEntries(entries.slice(0, Math.floor(entries.length * fraction)));
}
