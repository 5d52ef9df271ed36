// The fields of summary.json. They are a public contract, and docs/reference/formats.md describes them.
import type { Build } from '../model/build.js';
import type { Portion } from '../model/cases.js';
import type { Status } from '../model/status.js';
import type { Slice } from '../model/tests.js';
import type {
  CaseTotals,
  OutcomeCounts,
  FailureRate,
  Outcome,
  Report,
  RetiredGpu,
  ShardResult,
} from '../verdict/model.js';

export interface Summary {
  version: 1;
  format: 'rocm-ctest-summary';
  verdict: Report['verdict'];
  exitCode: number;
  counts: OutcomeCounts;
  problems: string[];
  notices: string[];
  causes: CauseSummary[];
  suites: SuiteSummary[];
}

interface CauseSummary {
  causeKind: string;
  summary: string;
  tests: number;
  cases: number;
  shared: string[];
  traits: string[];
  example: string;
  advice?: string;
}

export interface SuiteSummary {
  components: string[];
  tier: string;
  arch?: string;
  build: Build;
  fingerprint?: string;
  exitCode: number;
  counts: OutcomeCounts;
  totalShards: number;
  shards: ShardSummary[];
  tests: TestSummary[];
}

export interface ShardSummary {
  index: number;
  state: ShardResult['state'];
  attempts: number;
  host?: string;
  seconds?: number;
  retiredGpus: RetiredGpu[];
}

/** What a test and a case both say when they did not pass. */
export interface FailureSummary {
  explanation?: string;
  causeKind?: string;
  cause?: string;
  evidence?: string;
  exitCode?: number;
  signal?: string;
  advice?: string;
  knownFailure?: string;
  issue?: string;
  rate?: FailureRate;
  host?: string;
  gpus?: readonly number[];
  reproduce?: string;
  reproduceOnGpu?: string;
  reproduceAfterOthers?: string;
}

export interface TestSummary extends FailureSummary {
  component: string;
  name: string;
  occurrence?: number;
  outcome: Outcome;
  fixture?: true;
  seconds: number;
  framework?: string;
  cases?: CaseTotals;
  caseResults?: CaseSummary[];
  caseResultsLeftOut?: number;
  command?: readonly string[];
  workingDirectory?: string;
  executions: ExecutionSummary[];
}

export interface CaseSummary extends FailureSummary {
  name: string;
  outcome: Outcome;
  seconds: number;
  message?: string;
  parameter?: string;
  log?: string;
}

export interface ExecutionSummary {
  shard: number;
  slice?: Slice;
  status: Status;
  seconds: number;
  gpus: readonly number[];
  log: string;
  portion?: Portion['reason'];
  round?: number;
  voided?: boolean;
}
