// summary.json, for scripts. Its fields are a public contract, so they are spelt out here and not passed through.
import type { Cases } from '../model/cases.js';
import type { Status } from '../model/status.js';
import type { Slice } from '../model/tests.js';
import type { Execution } from '../record/runRecord.js';
import type { Counts, Outcome, Report, ShardResult, SuiteResult, TestResult } from '../verdict/model.js';
import { reproduceCommand } from './reproduce.js';

export const SUMMARY_MARK = '"format":"rocm-ctest-summary"';

export interface Summary {
  version: 1;
  format: 'rocm-ctest-summary';
  verdict: Report['verdict'];
  exitCode: number;
  counts: Counts;
  problems: string[];
  notices: string[];
  suites: SuiteSummary[];
}

export interface SuiteSummary {
  components: string[];
  tier: string;
  arch?: string;
  fingerprint?: string;
  exitCode: number;
  counts: Counts;
  totalShards: number;
  shards: { index: number; state: ShardResult['state']; attempts: number; host?: string; seconds?: number }[];
  tests: TestSummary[];
}

export interface TestSummary {
  component: string;
  name: string;
  occurrence?: number;
  outcome: Outcome;
  fixture?: true;
  seconds: number;
  cases?: Cases;
  explanation?: string;
  reproduce?: string;
  executions: ExecutionSummary[];
}

export interface ExecutionSummary {
  shard: number;
  slice?: Slice;
  status: Status;
  seconds: number;
  gpus: readonly number[];
  log: string;
}

export function summarize({ verdict, exitCode, counts, problems, notices, suites }: Report): Summary {
  const format = 'rocm-ctest-summary';
  return {
    version: 1,
    format,
    verdict,
    exitCode,
    counts,
    problems,
    notices,
    suites: suites.map(summarizeSuite),
  };
}

export function renderSummary(report: Report): string {
  return `${JSON.stringify(summarize(report))}\n`;
}

function summarizeSuite(suite: SuiteResult): SuiteSummary {
  const { header, planned, exitCode, counts } = suite;
  return {
    components: header.components.map(({ name }) => name),
    tier: header.tier,
    arch: header.arch,
    fingerprint: planned?.fingerprint,
    exitCode,
    counts,
    totalShards: header.shard.total,
    shards: suite.shards.map(({ index, state, attempts }) => {
      const latest = attempts.at(-1);
      const seconds = latest && (latest.lastAt - latest.header.at) / 1000;
      return { index, state, attempts: attempts.length, host: latest?.header.host, seconds };
    }),
    tests: suite.tests.map((test) => summarizeTest(suite, test)),
  };
}

function summarizeTest(suite: SuiteResult, test: TestResult): TestSummary {
  const { component, name, occurrence, outcome, cases, worst } = test;
  const isSettled = outcome === 'passed' || outcome === 'skipped' || outcome === 'disabled';
  const summarizeExecution = (
    shard: number,
    { slice, status, seconds, gpus, log }: Execution,
  ): ExecutionSummary => ({ shard, slice, status, seconds, gpus, log });
  return {
    component,
    name,
    occurrence,
    outcome,
    fixture: test.fixture || undefined,
    seconds: Number(test.seconds.toFixed(3)),
    cases,
    explanation: worst.explanation,
    reproduce: isSettled ? undefined : reproduceCommand(suite, test, worst),
    executions: test.parts.flatMap(({ shard, executions }) =>
      executions.map((e) => summarizeExecution(shard, e)),
    ),
  };
}
