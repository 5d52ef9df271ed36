// Judges one night after the other, and keeps only what each test and case did.
import { findRecords } from '../../record/find.js';
import { compareText } from '../../text/order.js';
import { judgeRecords } from '../../verdict/verdict.js';
import { type Night, findNights } from './nights.js';
import { Series } from './series.js';

export interface Nights {
  nights: Night[];
  series: Series[];
  /** A message for each unreadable record. Such a record counts like a missing shard. */
  unread: string[];
}

export function readNights(folders: readonly string[]): Nights {
  const { nights, unread } = findNights(folders);
  const byArch = new Map<string | undefined, Series>();
  const getSeries = (arch: string | undefined): Series => {
    const series = byArch.get(arch) ?? new Series(arch, nights);
    byArch.set(arch, series);
    return series;
  };
  for (const night of nights) {
    const { records, rejected } = findRecords(night.runs.map(({ file }) => file));
    unread.push(...rejected.map(({ message }) => message));
    for (const { header } of records) {
      for (const { name } of header.components)
        getSeries(header.arch).knownFailures.set(name, header.knownFailures ?? []);
      // An entry changes the verdict, but not what the case did.
      header.knownFailures = undefined;
    }
    for (const suite of judgeRecords(records, [], {}).suites) getSeries(suite.header.arch).add(night, suite);
  }
  const series = [...byArch.values()].sort((a, b) => compareText(a.arch ?? '', b.arch ?? ''));
  return { nights, series, unread };
}
