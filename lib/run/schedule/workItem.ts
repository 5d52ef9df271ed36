// What the scheduler hands out, and what it gets back.
import type { CaseId, CaseSelection, Portion } from '../../model/cases.js';
import type { Diagnosis } from '../../model/cause.js';
import type { Status } from '../../model/status.js';
import type { Slice, Test } from '../../model/tests.js';
import { type Unit, listMembers } from '../../plan/units.js';
import type { LoadedComponent } from '../../suite/suite.js';

/** The lane that has all GPUs of the job. It runs everything if no lane is pinned. */
export const WHOLE_LANE = 0;

/** Tests that go to one lane together. */
export interface WorkItem {
  component: LoadedComponent;
  units: readonly Unit[];
  /** The slice that the shard owes of each of `sliced`. Fixtures run whole. */
  slice?: Slice;
  sliced: ReadonlySet<Test>;
  /** The cases that the shard owes of each test, unless it owes all. */
  shares?: ReadonlyMap<Test, CaseSelection>;
  /** One test of the work item runs only these cases. */
  portion?: WorkPortion;
  /** Only work items of one kind can share a batch. Without a kind, it gets a batch of its own. */
  kind?: string;
  seconds: number;
  /** No other lane may hold any of these while the work item runs. */
  locks: readonly string[];
  /** It runs with all GPUs of the job, and nothing beside it. */
  exclusive: boolean;
  /** From 1. */
  attempt: number;
  retriesLeft: number;
  /** From 1, with `--repeat`. */
  round?: number;
  /** The lanes on which it has failed or given no result. */
  avoid?: readonly number[];
  /** The work item whose process left these cases. */
  resumes?: WorkItem;
  /** Set when it repeats or continues an earlier work item. */
  retryState?: RetryState;
  /** It runs only to check a lane's GPU. */
  check?: GpuCheck;
}

export interface RetryState {
  /** The tests of the first work item. A repeated test needs those of them that it came after. */
  among: ReadonlySet<Test>;
  /** The tests that have failed and not passed since. */
  failing: ReadonlySet<Test>;
  /** The tests that still lack a result in this attempt. Without it, all do. */
  pending?: ReadonlySet<Test>;
  /** How many batches in a row gave none of them a result. */
  fruitless: number;
}

/** A portion whose selection of cases is in memory, not in a file. */
export interface WorkPortion extends Pick<Portion, 'reason' | 'count'> {
  test: Test;
  selection: CaseSelection;
  /** The name of the file that holds these names in an earlier record. A rerun keeps it, as it is the portion's key. */
  fileName?: string;
}

interface GpuCheck {
  /** The lane whose GPU is in doubt. */
  lane: number;
  test: Test;
  timeoutSeconds?: number;
}

/** The work items of one batch, and the lane that runs it. */
export interface Task {
  /** The batch's number in the record. */
  number: number;
  lane: number;
  items: readonly [WorkItem, ...WorkItem[]];
  /** ctest starts no further test after a failure, and the work items that are left come back. */
  stopOnFailure: boolean;
}

export interface Result {
  test: Test;
  status: Status;
  seconds: number;
  diagnosis?: Diagnosis;
  /** `--known-failures` expects every failure in it. */
  expected?: boolean;
  /** Watching or slicing its cases is what ended it, so it has to run again. */
  disturbed?: boolean;
  /** Set if its cases were seen one by one. */
  cases?: CaseFeedback;
}

export interface CaseFeedback {
  /** Without the known failures. */
  failed: readonly CaseId[];
  /** The failed cases account for the whole failure, and each can be retried alone. */
  blamed: boolean;
  passed: number;
  skipped: number;
  symptoms: readonly Symptom[];
  startupSeconds: number;
  /** The total and the longest duration of the cases that finished. */
  caseSeconds: number;
  longestSeconds: number;
  /** Why the process ended early, unless that was a known failure. */
  cutShortBy?: string;
  /** The cases that the process did not reach. */
  rest?: WorkPortion[];
}

/** Failures or skips that are alike. */
export interface Symptom {
  kind: string;
  summary: string;
  status: Status;
  count: number;
  /** An even sample of the cases that showed it, if they can run alone. */
  cases: CaseId[];
}

export interface TaskResult {
  /** In the order in which the tests ended. */
  results: readonly Result[];
  /** ctest was killed, and so deserves a second chance. */
  killed: boolean;
  /** We killed ctest, to check a GPU. The tests that it had not finished have to run again. */
  halted?: boolean;
  /** How ctest ended, as a phrase to follow "ctest", and its error messages. */
  ending: string;
  errorOutput: string;
}

/** An execution, as the record names it. */
export interface ExecutionRef {
  batch: number;
  item: WorkItem;
  test: Test;
}

/** A decision to record, or the `stop` by which `--max-failures` ends the run. */
export type SchedulerDecision =
  | { kind: 'stop' }
  | { kind: 'abandoned'; batch: number; tests: readonly Test[]; message: string }
  | { kind: 'retired'; lane: number; evidence: string; voided: ExecutionRef[] };

export function indexByTest(items: readonly WorkItem[]): Map<Test, WorkItem> {
  return new Map(items.flatMap((item) => listMembers(item.units).map((test) => [test, item] as const)));
}

export function getCaseSelection({ portion, shares }: WorkItem, test: Test): CaseSelection | undefined {
  return portion?.test === test ? portion.selection : shares?.get(test);
}

export function getSlice({ slice, sliced }: WorkItem, test: Test): Slice | undefined {
  return sliced.has(test) ? slice : undefined;
}
