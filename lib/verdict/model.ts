// What the records add up to: the results of suites, tests and cases.
import { sum } from '../base/collections.js';
import type { Build } from '../model/build.js';
import type { CaseId, CaseResult, CaseCounts } from '../model/cases.js';
import type { Diagnosis } from '../model/cause.js';
import { type Status, isFailure } from '../model/status.js';
import type { Slice, TestId } from '../model/tests.js';
import type { EventOf, Header, KnownFailure } from '../record/events.js';
import type { Execution, RunRecord } from '../record/runRecord.js';
import type { ExecutionHistory } from './history.js';

export type Outcome = Status | 'flaky' | 'suspicious' | 'missing' | 'expected-failure';

/** From the worst to the best. A test has the worst outcome of its parts. */
export const OUTCOMES = [
  'crashed',
  'timeout',
  'failed',
  'not-run',
  'interrupted',
  'missing',
  'suspicious',
  'flaky',
  'expected-failure',
  'passed',
  'skipped',
  'disabled',
] as const satisfies readonly Outcome[];

export type OutcomeCounts = Record<Outcome, number>;

/** How often something failed under `--repeat` or `--until-failure`. */
export interface FailureRate {
  failed: number;
  runs: number;
  /** The same, for each host and set of GPUs that ran it. */
  byGpu: { host: string; gpus: readonly number[]; failed: number; runs: number }[];
}

/** A case that was not a plain pass or skip. There can be 500,000, so it refers to its result and copies nothing. */
export class JudgedCase implements CaseId {
  declare knownFailure?: KnownFailure;
  declare rate?: FailureRate;

  constructor(
    readonly result: CaseResult,
    /** The execution in which it last failed. For a flaky case, that is not the one that passed. */
    readonly execution: Execution,
    public outcome: Outcome,
    /** Such as "crashed; failed on both attempts". */
    public explanation: string,
  ) {}

  get name(): string {
    return this.result.name;
  }

  get position(): number | undefined {
    return this.result.position;
  }

  /** The framework's failure message. */
  get message(): string | undefined {
    return this.result.message;
  }

  get diagnosis(): Diagnosis | undefined {
    return this.result.diagnosis;
  }

  get parameter(): string | undefined {
    return this.result.parameter;
  }

  get seconds(): number {
    return this.result.seconds;
  }

  /** Other cases ran before it in that process, so the failure may not reproduce without them. */
  get ranAfterOthers(): boolean {
    return !this.result.first;
  }
}

/** Each case counts once, by its final outcome. A flaky case is among `passed`, an expected failure among `failed`. */
export interface CaseTotals extends CaseCounts {
  /** Cases that never ran. Where their number is unknown it is 0, and the part's explanation says so. */
  missing: number;
}

/** A process failure that no case accounts for, or a suspicious pass. */
export interface ProcessOutcome {
  outcome: Outcome;
  deciding: Execution;
  explanation?: string;
}

/** What one shard owes for one test: the whole test, or one slice of it. */
export interface Part {
  shard: number;
  slice?: Slice;
  outcome: Outcome;
  /** Oldest first, over retries, attempts of the shard and reruns. */
  executions: readonly Execution[];
  /** The executions that together ran its cases, without retries or confirmations of only some cases. */
  counted: Execution[];
  /** The execution that the outcome rests on. */
  deciding?: Execution;
  /** The cause, in a sentence. Absent for a plain pass. */
  explanation?: string;
  /** Worst first. There can be hundreds of thousands. */
  caseResults: readonly JudgedCase[];
  processOutcomes?: ProcessOutcome[];
  /** Why a later pass does not mend it. */
  eased?: string;
  cases?: CaseTotals;
  /** Some of its cases never ran, whether or not their number is known. */
  lacksCases: boolean;
  /** The entry of `--known-failures` that names the whole test. */
  knownFailure?: KnownFailure;
  rate?: FailureRate;
  /** How many rounds of `--repeat` it still owes. */
  roundsLeft?: number;
  /** What a rerun starts from. Absent if the part needs no rerun, or ran in rounds. */
  history?: ExecutionHistory;
}

export interface TestResult extends TestId {
  outcome: Outcome;
  /** It sets up or cleans up, so its passing proves nothing. */
  fixture: boolean;
  /** One for a plain test, one for each slice, or one for each shard that repeats a fixture. */
  parts: Part[];
  /** The part that gives the test its outcome. */
  worst: Part;
  /** Summed over the slices. */
  seconds: number;
  cases?: CaseTotals;
  /** The cases of all its parts, worst first. */
  caseResults: readonly JudgedCase[];
  /** The failure rate of its worst part. */
  rate?: FailureRate;
}

export interface RetiredGpu {
  host: string;
  index: number;
  pci?: string;
  uncorrectableErrors?: number;
  /** The evidence that the GPU is at fault, as a sentence. */
  evidence: string;
}

export interface ShardResult {
  index: number;
  /** `stopped` ended early but cleanly; `killed` has no end in its record. */
  state: 'finished' | 'stopped' | 'killed' | 'missing';
  /** Oldest first. The last one counts. */
  attempts: RunRecord[];
  /** The GPUs that the last attempt retired. */
  retiredGpus: RetiredGpu[];
}

/** One plan, of some components, a tier and an architecture. Each is proved on its own. */
export interface SuiteResult {
  title: string;
  /** The header of one of its records. */
  header: Header;
  build: Build;
  /** Absent when no shard got as far as a plan. */
  planned?: EventOf<'planned'>;
  /** All of the plan's shards, or only one in the report of a run. */
  shards: ShardResult[];
  reruns: RunRecord[];
  tests: TestResult[];
  counts: OutcomeCounts;
  /** Flaky and suspicious results count as failures. */
  strict: boolean;
  /** Why it is unproven. */
  problems: string[];
  notices: string[];
  /** Notices to show prominently, such as a retired GPU. They are in `notices` too, and come first there. */
  alerts: string[];
  exitCode: number;
}

/** Where a report's records are, and the policy to judge them by, so that `show` and `--rerun` can do so again. */
export interface RecordSources {
  folders: readonly string[];
  strict?: boolean;
  allowSkipped?: boolean;
}

export interface Report {
  /** Set for a merge, and for a rerun without `--output-dir`: their records are not all in the output folder. */
  recordSources?: RecordSources;
  verdict: 'passed' | 'failed' | 'unproven';
  exitCode: number;
  suites: SuiteResult[];
  counts: OutcomeCounts;
  /** The suites' problems, and one for each record that could not be read. */
  problems: string[];
  notices: string[];
  alerts: string[];
}

/** The record that counts for each shard that has one. */
export function latestRecords(shards: readonly ShardResult[]): RunRecord[] {
  return shards.flatMap(({ attempts }) => attempts.slice(-1));
}

export function countOutcomes(tests: Iterable<{ outcome: Outcome }>): OutcomeCounts {
  const counts = Object.fromEntries(OUTCOMES.map((outcome) => [outcome, 0])) as OutcomeCounts;
  for (const { outcome } of tests) counts[outcome]++;
  return counts;
}

export function countJudgedCases(owners: readonly Pick<Part, 'caseResults'>[]): OutcomeCounts {
  const counts = countOutcomes([]);
  for (const { caseResults } of owners) for (const { outcome } of caseResults) counts[outcome]++;
  return counts;
}

export function sumCases(all: readonly (CaseCounts & { missing?: number })[]): CaseTotals | undefined {
  if (all.length === 0) return undefined;
  const total = (kind: keyof CaseTotals): number => sum(all, (cases) => cases[kind] ?? 0);
  return {
    ran: total('ran'),
    passed: total('passed'),
    skipped: total('skipped'),
    failed: total('failed'),
    missing: total('missing'),
  };
}

export function isDoubtful(outcome: Outcome): boolean {
  return outcome === 'flaky' || outcome === 'suspicious';
}

export function hasNoResult(outcome: Outcome): boolean {
  return outcome === 'missing' || outcome === 'interrupted';
}

export function needsRerun(outcome: Outcome): boolean {
  return isFailure(outcome) || hasNoResult(outcome);
}

/** A pass by pattern whose exit code was never learnt, so it may be suspicious. */
export function isUnchecked({ outcome, counted }: Part): boolean {
  return outcome === 'passed' && counted.some(({ unchecked }) => unchecked);
}
