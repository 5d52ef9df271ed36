// Writes the `test-finished` event of an execution.
import { unique } from '../../base/collections.js';
import type { Diagnoser } from '../../causes/diagnoser.js';
import { findGpuFault } from '../../causes/rulebook.js';
import type { TestProcesses } from '../../ctest/timeoutGuard.js';
import { linesAfterEnd } from '../../frameworks/caseMarks.js';
import { SLICE_VARIABLE } from '../../frameworks/slices.js';
import type { Diagnosis } from '../../model/cause.js';
import { toTestId, isFixture } from '../../model/tests.js';
import { hashName } from '../../plan/caseNames.js';
import { type Execution, usualEnd } from '../../record/runRecord.js';
import type { CaseLog } from '../output/caseLogs.js';
import type { TestLog } from '../output/logs.js';
import type { Services } from '../services.js';
import type { CaseChoice } from './choice.js';
import type { JudgedExecution } from './afterBatch.js';
import { type Ending, countCases, describeEnding, unreachedBy } from './judge.js';

const MOST_LAST_LINES = 100;

export interface StartedExecution {
  execution: Execution;
  log: TestLog;
  caseLog: CaseLog;
  /** As `performance.now()` tells the time. */
  at: number;
  processes: TestProcesses;
  diagnoser: Diagnoser;
}

interface ResultDetails {
  /** ctest's own result. */
  reported: Ending;
  diagnosis?: Diagnosis;
  /** The byte offset of the diagnosis's evidence in the log. */
  position?: number;
  stacks: string;
  /** A pattern decides whether it passes, and its exit code is not known yet. */
  unchecked: boolean;
  choice: CaseChoice;
}

export async function recordResult(
  { program, execution, evidence, judgement }: JudgedExecution,
  { log, caseLog, diagnoser, at }: StartedExecution,
  { reported, diagnosis, position, stacks, unchecked, choice }: ResultDetails,
  services: Services,
): Promise<void> {
  const { test, frameworkReport, tracker, tally } = evidence;
  const { status, seconds, end, overruled } = judgement;
  const { observed, skippedWhole, skipsOutsideCases = [] } = frameworkReport;
  if (skippedWhole !== undefined) tally.noteSkip(skippedWhole, 0);
  // If no case gave a reason for the skip, search the log for a GPU fault.
  const lacksSkipReason = status === 'skipped' && tally.counts.skipped === 0;
  const skipWords = [skippedWhole ?? [], skipsOutsideCases].flat().join('\n');
  const skipFault =
    (skipWords && findGpuFault(skipWords)) || (lacksSkipReason ? await diagnoser.gpuFault() : undefined);
  const isCompared = observed && (end === 'unknown' || execution.portion !== undefined);
  const lastLines = unique(isCompared ? linesAfterEnd(log.tail()) : []).filter(
    (line) => line !== program.failureLine,
  );
  log.addStacks(stacks);
  // A pass whose cases all skipped needs no excerpt either: its log has the reasons.
  const isClean = status === 'passed' || (status === 'skipped' && reported.status === 'passed' && !skipFault);
  const ignoredSlice = choice.ranWhole ?? (status === 'passed' && frameworkReport.ignoredSlice);
  // The command includes the seed, without which a program may draw other cases.
  const command = isClean ? undefined : (program.select(undefined, services).command ?? test.command);
  const { firstCaseAt } = tracker;
  services.recorder.emit({
    type: 'test-finished',
    ...toTestId(test),
    slice: execution.slice,
    batch: execution.batch,
    status,
    seconds,
    end: end === usualEnd(status) ? undefined : end,
    overruled,
    cause: describeEnding(judgement),
    output: isClean ? undefined : services.logs.excerpt(log, position),
    cases: countCases(evidence),
    ignoredSlice: ignoredSlice || undefined,
    unchecked: (unchecked && status === 'passed') || undefined,
    diagnosis,
    command: command && [...command],
    workingDirectory: isClean ? undefined : test.workingDirectory,
    framework: frameworkReport.framework,
    caseFile: observed ? caseLog.relative : undefined,
    whyUnobserved: frameworkReport.whyUnobserved,
    takesNoNames: (observed && !program.takesNames) || undefined,
    driver:
      (observed &&
        (frameworkReport.throughDriver ?? (program.isScript === true || !program.takesNames)) &&
        !isFixture(test)) ||
      undefined,
    notice: frameworkReport.notice,
    severalRuns: frameworkReport.severalRuns || undefined,
    lastLines: lastLines.length > 0 ? lastLines.slice(-MOST_LAST_LINES).map(hashName) : undefined,
    nameSample: tally.sample?.hashes,
    skipFault: skipFault?.summary,
    skips: tally.skips.size > 0 ? [...tally.skips.values()] : undefined,
    unreached: unreachedBy(judgement, evidence, choice.overflow),
    startupSeconds: firstCaseAt === undefined ? undefined : Math.round(Math.max(0, firstCaseAt - at)) / 1000,
  });
  // For a test that is divided among lanes, only the first portion warns.
  const { selection } = choice;
  const isFirstPortion = selection?.kind !== 'slice' || selection.slice.index === execution.slice?.index;
  if (ignoredSlice && isFirstPortion && !choice.ranWhole)
    services.log.warn(`${test.name} ignores ${SLICE_VARIABLE}, so every slice runs it whole`);
}
