// What the page is given, as JSON. It imports nothing, because both Node and the browser compile it.
// Whatever there is one of per test is a tuple: field names would double the size of a large report.

/** The id of the element that holds the `PageData`. */
export const DATA_ID = 'report-data';
/** The id of the element that holds every suite's `PageTest`s, the worst first. */
export const TESTS_ID = 'report-tests';

/** `open` has no result, and `idle` was skipped or disabled. */
export type Tone = 'bad' | 'open' | 'doubt' | 'good' | 'idle';

export interface PageData {
  verdict: 'passed' | 'failed' | 'unproven';
  exitCode: number;
  problems: string[];
  notices: string[];
  /** Notices to show above all else. */
  alerts: string[];
  /** Like failures, the largest group first. */
  groups: PageGroup[];
  /** From the worst to the best, then those that only executions have. Outcomes elsewhere are positions in this list. */
  outcomes: PageOutcome[];
  /** Texts that many tests share. Components, causes and explanations are positions in this list. */
  texts: string[];
  suites: PageSuite[];
  /** How many outputs gave way to the bound on the page's size. */
  outputs: { shortened: number; dropped: number };
}

export interface PageGroup {
  title: string;
  advice?: string;
  tests: number;
}

export interface PageOutcome {
  name: string;
  words: string;
  tone: Tone;
  tests: number;
}

export interface PageSuite {
  title: string;
  verdict: PageData['verdict'];
  strict: boolean;
  totalShards: number;
  /** Labels and values: the prefix, the versions, the plan. */
  facts: [string, string][];
  missingShards: number[];
  /** By shard and oldest first, then the reruns. */
  records: PageRecord[];
}

export interface PageRecord {
  /** `Shard 2`, `Shard 2, attempt 1` or `Rerun 1` */
  label: string;
  shard: number;
  role: 'current' | 'superseded' | 'rerun';
  state: 'finished' | 'stopped' | 'killed';
  host: string;
  /** Milliseconds since 1970. */
  startedAt: number;
  seconds: number;
  /** From the page's folder. */
  folder: string;
  /** The GPUs of each lane that ran a test. Lane 0 has the whole allocation. */
  lanes: Record<number, readonly number[]>;
  retiredGpus: number[];
}

export interface PageCases {
  ran: number;
  passed: number;
  skipped: number;
  failed: number;
  missing?: number;
}

export type PageTest = [
  suite: number,
  name: string,
  component: number,
  outcome: number,
  seconds: number,
  /** The worst first. */
  parts: PagePart[],
  notes?: TestNotes,
];

export interface TestNotes {
  fixture?: boolean;
  cases?: PageCases;
  framework?: number;
  groups?: number[];
  /** Its runs that only checked a GPU. */
  checks?: PageExecution[];
}

export type PagePart = [shard: number, outcome: number, executions: PageExecution[], notes?: PartNotes];

/** What a part and a case both say when they did not pass. The numbers are texts. */
export interface FailureNotes {
  explanation?: number;
  evidence?: number;
  advice?: number;
  /** The start, which tests share, and the rest. */
  command?: [number, string];
  /** Where it ran, and the words that hold the command to that GPU. */
  place?: number;
  pin?: number;
}

export interface PartNotes extends FailureNotes {
  /** `2/8` */
  slice?: string;
  /** What ctest started. */
  started?: string;
  /** A group of several tests accounts for all that failed in it. */
  grouped?: boolean;
  cases?: PageCase[];
  /** What its command is for, beside those of its cases. */
  caption?: number;
  /** For the other slices in which its cases failed. */
  otherCommands?: string[];
  casesLeftOut?: number;
  casesMissing?: number;
}

export interface PageCase extends FailureNotes {
  name: string;
  outcome: number;
  seconds: number;
  message?: number;
  /** The position of its execution in the part. */
  execution: number;
}

export type PageExecution = [
  record: number,
  lane: number,
  /** Seconds from the start of the record. */
  start: number,
  /** Of its bar. Less than `seconds` if the runner noted its start late. */
  length: number,
  seconds: number,
  outcome: number,
  /** From the record's folder. */
  log: string,
  notes?: ExecutionNotes,
];

export interface ExecutionNotes {
  /** Only where it is not the part's: an earlier attempt of the shard may have had other slices. */
  slice?: string;
  /** Such as `Attempt 2` or `Round 17`. */
  title?: number;
  cause?: number;
  cases?: PageCases;
  output?: string;
  cut?: 'shortened' | 'dropped';
}
