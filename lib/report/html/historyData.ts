// What history.html holds. The page's script reads this file too.

export const HISTORY_ID = 'history';
export const ROWS_ID = 'rows';

/** Null if that night has no result. */
export type PageMark = 'passed' | 'failed' | 'flaky' | 'skipped' | 'absent' | null;

export interface PageLink {
  text: string;
  url?: string;
}

/** One test or case. `marks` and `seconds` have an entry for each night. */
export interface PageRow {
  group: number;
  name: string;
  detail: string;
  marks: PageMark[];
  seconds: (number | null)[];
}

interface PageSection {
  list: string;
  title: string;
  commits: PageLink[];
  groups: (PageLink & { id: number; size: number })[];
}

export interface PageArch {
  title: string;
  /** The total time of its tests, for each night. */
  seconds: (number | null)[];
  sections: PageSection[];
  notes: { title: string; lines: PageLink[] }[];
}

export interface PageHistory {
  nights: string[];
  unread: string[];
  archs: PageArch[];
}
