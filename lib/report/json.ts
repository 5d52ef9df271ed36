// summary.json, for scripts. Its fields are a public contract, so they are spelt out here and not passed through.
import type { Execution } from '../record/runRecord.js';
import { jsonPieces } from '../text/json.js';
import { truncate } from '../text/printable.js';
import type { Report, ShardResult, SuiteResult, TestResult } from '../verdict/model.js';
import { type Failure, caseFailure, getFailureDetails, diagnosisOfCase, partFailure } from './failure.js';
import { buildFindings } from './findings.js';
import { groupCaseCount, testsIn } from './groups.js';
import { reproduceCase } from './reproduce.js';
import type {
  CaseSummary,
  ExecutionSummary,
  FailureSummary,
  ShardSummary,
  SuiteSummary,
  Summary,
  TestSummary,
} from './summaryFormat.js';
import { findFrameworkName } from './wording.js';

export type { Summary };

export const SUMMARY_MARK = '"format":"rocm-ctest-summary"';

/** How many more cases the file may list, and how many of them with all their fields. */
interface CaseBudget {
  cases: number;
  detailedCases: number;
}

const CASE_BUDGET: CaseBudget = { cases: 50_000, detailedCases: 5000 };
/** Each test may list this many cases even after the budget is spent. */
const FEWEST_CASES = 10;
const LONGEST_MESSAGE = 2000;

export function summarize(report: Report): Summary {
  const { verdict, exitCode, counts, problems, notices, suites } = report;
  const budget = { ...CASE_BUDGET };
  return {
    version: 1,
    format: 'rocm-ctest-summary',
    verdict,
    exitCode,
    counts,
    problems,
    notices,
    causes: buildFindings(report).causes.map((cause) => ({
      causeKind: cause.example.diagnosis?.kind ?? cause.example.outcome,
      summary: cause.summary,
      tests: testsIn(cause).size,
      cases: groupCaseCount(cause),
      shared: cause.shared,
      traits: cause.traits,
      example: cause.example.result?.name ?? cause.example.test.name,
      advice: cause.example.diagnosis?.advice,
    })),
    suites: suites.map((suite) => summarizeSuite(suite, budget)),
  };
}

export function* renderSummary(report: Report): Generator<string> {
  yield* jsonPieces(summarize(report));
  yield '\n';
}

function summarizeSuite(suite: SuiteResult, budget: CaseBudget): SuiteSummary {
  const { header, planned, exitCode, counts } = suite;
  return {
    components: header.components.map(({ name }) => name),
    tier: header.tier,
    arch: header.arch,
    build: suite.build,
    fingerprint: planned?.fingerprint,
    exitCode,
    counts,
    totalShards: header.shard.total,
    shards: suite.shards.map(summarizeShard),
    tests: suite.tests.map((test) => summarizeTest(suite, test, budget)),
  };
}

function summarizeShard({ index, state, attempts, retiredGpus }: ShardResult): ShardSummary {
  const latest = attempts.at(-1);
  return {
    index,
    state,
    attempts: attempts.length,
    host: latest?.header.host,
    seconds: latest && (latest.lastAt - latest.header.at) / 1000,
    retiredGpus: retiredGpus.map(({ host, index, pci, uncorrectableErrors, evidence }) => ({
      host,
      index,
      pci,
      uncorrectableErrors,
      evidence,
    })),
  };
}

function summarizeTest(suite: SuiteResult, test: TestResult, budget: CaseBudget): TestSummary {
  const { component, name, occurrence, outcome, cases, worst, rate } = test;
  const summary: TestSummary = {
    component,
    name,
    occurrence,
    outcome,
    fixture: test.fixture || undefined,
    seconds: Number(test.seconds.toFixed(3)),
    framework: findFrameworkName(test),
    cases,
    explanation: worst.explanation,
    rate,
    executions: test.parts.flatMap(({ shard, executions }) =>
      executions.map((execution) => summarizeExecution(shard, execution)),
    ),
  };
  if (cases ?? test.caseResults.length > 0) Object.assign(summary, summarizeCases(suite, test, budget));
  if (outcome === 'passed' || outcome === 'skipped' || outcome === 'disabled') return summary;
  const failure = partFailure({ suite, test }, worst);
  const { execution } = failure;
  return {
    ...summary,
    ...summarizeFailure(failure),
    knownFailure: worst.knownFailure?.reason,
    issue: worst.knownFailure?.issue,
    command: execution?.command,
    workingDirectory: execution?.workingDirectory,
  };
}

function summarizeCases(
  suite: SuiteResult,
  test: TestResult,
  budget: CaseBudget,
): Pick<TestSummary, 'caseResults' | 'caseResultsLeftOut'> {
  const listed = test.caseResults.slice(0, Math.max(FEWEST_CASES, budget.cases));
  const detailed = Math.max(FEWEST_CASES, budget.detailedCases);
  budget.cases -= listed.length;
  budget.detailedCases -= listed.length;
  const caseResults = listed.map((result, position): CaseSummary => {
    const { name, outcome, seconds, explanation, message, execution, knownFailure, rate } = result;
    const causeKind = diagnosisOfCase(result)?.kind ?? 'failed-case';
    if (position >= detailed)
      return { name, outcome, seconds, explanation, causeKind, reproduce: reproduceCase(test, result) };
    const shortMessage = message && truncate(message, LONGEST_MESSAGE);
    return {
      name,
      outcome,
      seconds,
      explanation: shortMessage ? `${explanation}: ${shortMessage}` : explanation,
      message: shortMessage,
      ...summarizeFailure(caseFailure({ suite, test }, result)),
      causeKind,
      parameter: result.parameter,
      knownFailure: knownFailure?.reason,
      issue: knownFailure?.issue,
      rate,
      log: execution.log,
    };
  });
  return { caseResults, caseResultsLeftOut: test.caseResults.length - listed.length || undefined };
}

function summarizeFailure(failure: Failure): FailureSummary {
  const { diagnosis, execution } = failure;
  const { reproduce, reproduceOnGpu, reproduceAfterOthers } = getFailureDetails(failure);
  return {
    causeKind: diagnosis?.kind,
    cause: diagnosis?.summary,
    evidence: diagnosis?.line,
    exitCode: diagnosis?.exitCode,
    signal: diagnosis?.signal,
    advice: diagnosis?.advice,
    host: execution?.record.header.host,
    gpus: execution?.gpus,
    reproduce,
    reproduceOnGpu,
    reproduceAfterOthers,
  };
}

function summarizeExecution(shard: number, execution: Execution): ExecutionSummary {
  const { status, seconds, gpus, log, portion, round, voided } = execution;
  const slice = portion?.slice ?? execution.slice;
  return { shard, slice, status, seconds, gpus, log, portion: portion?.reason, round, voided };
}
