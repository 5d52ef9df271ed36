// What the page is given, as JSON. It imports nothing, because both Node and the browser compile it.

/** The id of the element that holds the `PageData`. */
export const DATA_ID = 'report-data';
/** The ids of the elements that hold the `PageTest`s, worst first, and the `PageCase`s. Both are `Blocks`. */
export const TESTS_ID = 'report-tests';
export const CASES_ID = 'report-cases';

/** The colour class of an outcome. `open` has no result, `doubt` is flaky or suspicious, and `idle` is the rest. */
export type Tone = 'bad' | 'open' | 'doubt' | 'good' | 'idle';

export interface PageData {
  verdict: 'passed' | 'failed' | 'unproven';
  exitCode: number;
  problems: string[];
  notices: string[];
  /** Notices to show above all else. */
  alerts: string[];
  /** Why the run is red, and then what else deserves a look, in the order of the findings. */
  causes: PageCause[];
  causesLeftOut: number;
  skips: string[];
  /** From the worst to the best, then `void` and `check`. Every numeric `outcome` is an index into this list. */
  outcomes: PageOutcome[];
  suites: PageSuite[];
  /** How many outputs were cut to keep the page small. */
  outputs: { shortened: number; dropped: number };
  /** How many cases ran but are not in the page, and the files that list them, relative to the page's folder. */
  unlisted: { cases: number; files: string[] };
}

export interface PageCause {
  outcome: number;
  isRed: boolean;
  amount: string;
  summary: string;
  traits: string[];
  /** Only a red cause has an example. */
  example?: { at: ExecutionPath; name?: string; details: PageDetails };
  cases: number;
  /** The positions of the tests that failed outside their cases. */
  tests: number[];
}

export interface PageOutcome {
  name: string;
  words: string;
  tone: Tone;
  tests: number;
  cases: number;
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
  /** `Shard 2`, `Shard 2, run 1` or `Rerun 1` */
  label: string;
  shard: number;
  role: 'current' | 'superseded' | 'rerun';
  state: 'finished' | 'stopped' | 'killed';
  host: string;
  /** Milliseconds since 1970. */
  startedAt: number;
  seconds: number;
  /** Relative to the page's folder. */
  folder: string;
  /** The GPUs of each lane that ran a test. Lane 0 has the whole allocation. */
  lanes: Record<number, readonly number[]>;
  retiredGpus: number[];
}

export interface PageTest {
  suite: number;
  name: string;
  /** The component or suite, where the report has several. */
  origin?: string;
  explanation: string;
  fixture?: boolean;
  /** Worst first. The first part gives the test its outcome. */
  parts: PagePart[];
  /** Its executions that only checked a GPU. */
  checks?: PageExecution[];
}

export interface PagePart {
  shard: number;
  outcome: number;
  /** `2/8` */
  slice?: string;
  explanation: string;
  details?: PageDetails;
  /** The position of the execution that the details are about. */
  shown?: number;
  executions: PageExecution[];
}

export interface PageExecution {
  record: number;
  lane: number;
  /** Seconds from the start of the record. The bar is shorter than `seconds` if the runner noted its start late. */
  start: number;
  end: number;
  seconds: number;
  outcome: number;
  /** Relative to the record's folder. */
  log: string;
  slice?: string;
  /** Such as `Attempt 2, resumed`, `Round 17` or `GPU check`. */
  title?: string;
  cause: string;
  /** `900 cases: 897 passed, 3 failed` */
  cases?: string;
  /** How many failed cases it named. The page may lack room for some. */
  failedCases?: number;
  output?: string;
  cut?: 'shortened' | 'dropped';
}

/** The result of `getFailureDetails`, ready to show. */
export interface PageDetails {
  sentence: string;
  excerpt: string;
  /** The line of the excerpt that shows the cause. */
  evidence?: string;
  advice: string;
  place: string;
  /** Labels and commands, the usual one first. */
  commands: [string, string][];
}

/** Positions: of a test in the page, of a part in that test, and of an execution in that part. */
export type ExecutionPath = [test: number, part: number, execution: number];
/** As the part of an `ExecutionPath`, this selects the test's `checks`. */
export const CHECKS = -1;

/** A tuple, because field names would double the time that 100,000 cases take to write and to read. */
export type PageCase = [
  at: ExecutionPath,
  outcome: number,
  seconds: number,
  name: string,
  notes?: {
    /** An index into `PageData.causes`. It is past the end if the page leaves that cause out. */
    cause?: number;
    details?: PageDetails;
    /** Not the case's final result, but its result in this execution. Only that execution's view lists it. */
    isRepeat?: boolean;
  },
];
