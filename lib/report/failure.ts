// One case, process or part that did not simply pass, and all that a report can say about it.
import type { Diagnosis } from '../model/cause.js';
import { isFailure } from '../model/status.js';
import type { Slice } from '../model/tests.js';
import type { Execution } from '../record/runRecord.js';
import { failedAsExpected } from '../verdict/knownFailures.js';
import type { JudgedCase, Outcome, Part, ProcessOutcome, SuiteResult, TestResult } from '../verdict/model.js';
import { type Excerpt, excerptOfCase, excerptOfOutput } from './excerpt.js';
import { ctestCommand, onSameGpus, reproduceCase, reproduceSlice } from './reproduce.js';
import { OUTCOME_WORDS, explain, isVague, describeWhereRun } from './wording.js';

export interface SuiteTest {
  suite: SuiteResult;
  test: TestResult;
}

export interface Failure extends SuiteTest {
  /** The failed case. Absent if the failure is of the test as a whole. */
  result?: JudgedCase;
  outcome: Outcome;
  /** The verdict's explanation, such as "crashed; failed on both attempts". */
  explanation?: string;
  diagnosis?: Diagnosis;
  /** Absent if nothing ran. */
  execution?: Execution;
  /** The slice that its shard had to run. The reproduction command uses it if there is no execution. */
  slice?: Slice;
}

interface FailureDetails {
  /** The cause and the outcome, in a sentence. */
  sentence: string;
  excerpt: Excerpt;
  advice?: string;
  place?: string;
  log?: string;
  /** The command line that ctest ran. */
  command?: string;
  reproduce: string;
  reproduceOnGpu?: string;
  /** Runs the whole slice, for a case that may fail only after the cases before it. */
  reproduceAfterOthers?: string;
}

export function caseFailure({ suite, test }: SuiteTest, result: JudgedCase): Failure {
  const { outcome, execution } = result;
  // If we overruled ctest's pass or skip, only the execution's cause says why the test is red.
  const overruled = outcome === 'failed' && execution.overruled && execution.cause;
  const eased = test.parts.find((part) => part.eased && part.executions.includes(execution))?.eased;
  const explanation = [result.explanation, overruled, eased].filter(Boolean).join('; ');
  return { suite, test, result, outcome, explanation, execution, diagnosis: diagnosisOfCase(result) };
}

export function processFailure({ suite, test }: SuiteTest, part: Part, ofProcess: ProcessOutcome): Failure {
  const { outcome, deciding } = ofProcess;
  const execution = findFlakyFailure(part, outcome) ?? deciding;
  // If this is the part's only failure, use the part's explanation: it adds the rounds and the cases that never ran.
  const isOnlyFailure = part.caseResults.length === 0 && part.processOutcomes?.length === 1;
  const { explanation } = isOnlyFailure ? part : ofProcess;
  return { suite, test, outcome, explanation, execution, diagnosis: execution.diagnosis, slice: part.slice };
}

/** The failure of a part as a whole, with the diagnosis of the worst thing that happened in it. */
export function partFailure({ suite, test }: SuiteTest, part: Part): Failure {
  const { outcome, explanation, slice, deciding } = part;
  const execution = findFlakyFailure(part, outcome) ?? deciding;
  return { suite, test, outcome, explanation, execution, diagnosis: diagnosisOfPart(part, execution), slice };
}

/** A flaky result is decided by a pass, so reports show its last failure instead. */
function findFlakyFailure({ executions }: Part, outcome: Outcome): Execution | undefined {
  return outcome === 'flaky' ? executions.findLast(countsAsFailure) : undefined;
}

export function getFailureDetails(failure: Failure): FailureDetails {
  const { result, diagnosis, execution } = failure;
  const reproduce = result ? reproduceCase(failure.test, result) : reproduceSlice(failure);
  return {
    sentence: explainFailure(failure),
    excerpt: result ? excerptOfCase(result, diagnosis) : excerptOfOutput(execution?.output, diagnosis),
    advice: diagnosis?.advice,
    place: execution && describeWhereRun(execution),
    log: execution?.log,
    command: execution && ctestCommand(execution),
    reproduce,
    reproduceOnGpu: execution && onSameGpus(reproduce, execution),
    reproduceAfterOthers: result?.ranAfterOthers ? reproduceSlice(failure) : undefined,
  };
}

/** The cause in one sentence. A known failure leads with its listed reason, and adds today's cause, which may be new. */
export function explainFailure({ test, result, outcome, explanation, diagnosis }: Failure): string {
  if (outcome !== 'expected-failure') return explain(explanation, diagnosis) || OUTCOME_WORDS[outcome];
  const reason = explanation ?? OUTCOME_WORDS[outcome];
  // A test's known cases may each have another cause.
  const cause = result || test.caseResults.length === 0 ? diagnosis : undefined;
  return cause && !isVague(cause) && !reason.includes(cause.summary)
    ? `${reason}; this time: ${cause.summary}`
    : reason;
}

/** Labelled details to show below the excerpt. The text is untrusted unless `isCommand` is set. */
export function listFacts(details: FailureDetails): { label: string; text: string; isCommand: boolean }[] {
  const { advice, place, log, command, reproduce, reproduceOnGpu, reproduceAfterOthers } = details;
  return (
    [
      ['try', advice, false],
      ['command', command, false],
      ['ran on', place && `${place}; log: ${log ?? ''}`, false],
      ['reproduce', reproduce, true],
      ['on the same GPU', reproduceOnGpu, true],
      ['if it fails only after other cases', reproduceAfterOthers, true],
    ] as const
  ).flatMap(([label, text, isCommand]) => (text === undefined ? [] : { label, text, isCommand }));
}

/** The outcome of one execution by itself, ignoring the test's other executions. */
export function executionOutcome(execution: Execution): Outcome {
  if (execution.suspicion !== undefined) return 'suspicious';
  return failedAsExpected(execution) ? 'expected-failure' : execution.status;
}

export function countsAsFailure({ status, voided }: Execution): boolean {
  return isFailure(status) && !voided;
}

/** A case that crashed or timed out with no clear diagnosis takes that of its process, which may have the exit code. */
export function diagnosisOfCase({ diagnosis, outcome, execution }: JudgedCase): Diagnosis | undefined {
  const endedProcess = outcome === 'crashed' || outcome === 'timeout';
  return endedProcess && (diagnosis?.line === undefined || isVague(diagnosis))
    ? (execution.diagnosis ?? diagnosis)
    : diagnosis;
}

function diagnosisOfPart({ caseResults }: Part, execution: Execution | undefined): Diagnosis | undefined {
  const ofProcess = execution?.diagnosis;
  const [worst] = caseResults;
  // The diagnosis of the process may be that of a known crash, which is not why the test is red.
  const hasKnown = caseResults.at(-1)?.outcome === 'expected-failure';
  const blamesCases = execution && isFailure(execution.status) && execution.end !== 'failed';
  if (hasKnown && blamesCases && worst && isFailure(worst.outcome)) return diagnosisOfCase(worst);
  return ofProcess?.kind === 'failed-cases' && worst?.diagnosis && !isVague(worst.diagnosis)
    ? worst.diagnosis
    : ofProcess;
}

/** Keeps only the first 100 slices that never started: there can be 9,999, and they all read the same. */
export function partsToShow({ parts, worst }: TestResult): readonly Part[] {
  let unstartedLeft = 100;
  return parts.filter((part) => part === worst || part.executions.length > 0 || unstartedLeft-- > 0);
}
