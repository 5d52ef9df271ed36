// A test's result as the page's data.
import { join, relative } from 'node:path';
import { groupBy } from '../../base/collections.js';
import { type Slice, displayName, testKey } from '../../model/tests.js';
import type { Execution, RunRecord } from '../../record/runRecord.js';
import { printableLine } from '../../text/printable.js';
import { worstFirst } from '../../verdict/attempts.js';
import { isResult } from '../../verdict/gpus.js';
import { orderExecutions } from '../../verdict/history.js';
import { OUTCOMES, type Part, type SuiteResult, type TestResult } from '../../verdict/model.js';
import { countsAsFailure, executionOutcome, partFailure, partsToShow, explainFailure } from '../failure.js';
import { sliceRunBy } from '../reproduce.js';
import { OUTCOME_WORDS, explain } from '../wording.js';
import { describeCases, failedCasesIn } from '../caseCounts.js';
import { packDetails } from './causes.js';
import { CHECKS, type ExecutionPath, type PageExecution, type PagePart, type PageTest } from './data.js';
import { roundSeconds, toDisplayText } from './embed.js';
import type { OutputBudget } from './outputs.js';

/** The pseudo-outcomes of executions that do not count for their test. They follow `OUTCOMES` in the page's list. */
export const NON_RESULTS = ['void', 'check'] as const;
/** Of the rounds of `--repeat` that failed, this many keep their output. The others link to their logs. */
const MOST_ROUND_OUTPUTS = 3;

/** Packs the tests of one suite. It adds to `paths` each execution that a case or cause may refer to. */
export class TestPacker {
  private readonly recordInfo: Map<RunRecord, { position: number; pathPrefix: string }>;
  private readonly checks: Map<string, Execution[]>;

  constructor(
    private readonly suite: SuiteResult,
    records: readonly RunRecord[],
    private readonly outputs: OutputBudget,
    private readonly paths: Map<Execution, ExecutionPath>,
  ) {
    this.recordInfo = new Map(
      records.map((record, index) => [record, { position: index, pathPrefix: join(record.folder, '/') }]),
    );
    const checks = records.flatMap(({ executions }) =>
      executions.filter((execution) => !isResult(execution)),
    );
    this.checks = groupBy(checks, (execution) => testKey(execution));
  }

  /** `position` and `suite` are the indexes of the test and its suite in the page. */
  pack(test: TestResult, position: number, suite: number, origin: string | undefined): PageTest {
    const { parts, worst, fixture } = test;
    const ordered = [
      worst,
      ...partsToShow(test)
        .filter((part) => part !== worst)
        .sort(worstFirst),
    ];
    const checks = this.checks.get(testKey(test));
    checks?.forEach((check, index) => this.paths.set(check, [position, CHECKS, index]));
    return {
      suite,
      name: printableLine(displayName(test)),
      origin,
      explanation: this.explain(test, worst, parts.length > 1 && test.cases ? test : worst),
      fixture: fixture || undefined,
      parts: ordered.map((part, index) => this.packPart(test, part, position, index)),
      checks: checks?.map((check) => this.packExecution(check, undefined, true)),
    };
  }

  /** The case counts of `owner`, followed by the part's explanation if the counts do not tell everything. */
  private explain(test: TestResult, part: Part, owner: TestResult | Part): string {
    const { outcome, caseResults, processOutcomes, explanation, rate, eased, lacksCases } = part;
    const hasMore = lacksCases || (processOutcomes ?? rate ?? eased) !== undefined;
    const isCounted = owner.cases && caseResults[0]?.outcome === outcome && !hasMore;
    const failure = partFailure({ suite: this.suite, test }, part);
    const words = isCounted || !(explanation ?? failure.diagnosis) ? '' : explainFailure(failure);
    // The explanation covers one shard and the counts cover all, so name the shard.
    const lead = words !== '' && owner !== part ? `shard ${part.shard}: ` : '';
    return toDisplayText([owner.cases && describeCases(owner), lead + words].filter(Boolean).join('; '));
  }

  private packPart(test: TestResult, part: Part, ...path: [test: number, part: number]): PagePart {
    const { shard, outcome, slice, executions, cases, caseResults } = part;
    const attempts = numberAttempts(executions.filter(({ check }) => !check));
    const { execution: shown, ...failure } = partFailure({ suite: this.suite, test }, part);
    const withOutput = [shown, ...executions.filter(countsAsFailure).slice(0, MOST_ROUND_OUTPUTS - 1)];
    const hasDetails = outcome !== 'passed' && outcome !== 'skipped' && outcome !== 'disabled';
    if (hasDetails || cases || caseResults.length > 0)
      executions.forEach((execution, position) => this.paths.set(execution, [...path, position]));
    return {
      shard,
      outcome: OUTCOMES.indexOf(outcome),
      slice: describeSlice(slice),
      explanation: this.explain(test, part, part),
      // The output is in the page already, so the excerpt needs only the line that shows the cause.
      details: hasDetails
        ? packDetails({ ...failure, execution: shown && { ...shown, output: '' } })
        : undefined,
      shown: shown && executions.indexOf(shown),
      executions: executions.map((execution) =>
        this.packExecution(
          execution,
          attempts.get(execution),
          execution.round === undefined || withOutput.includes(execution),
        ),
      ),
    };
  }

  private packExecution(
    execution: Execution,
    attempt: number | undefined,
    withOutput: boolean,
  ): PageExecution {
    const { record, lane, startedAt, seconds, status, suspicion, log, cause, cases, output } = execution;
    const info = this.recordInfo.get(record);
    if (!info) throw new RangeError(`${record.folder} is not a record of ${this.suite.title}`);
    // A test that was running when its shard was killed ran at least until the record's last event.
    const isOpenEnded = status === 'interrupted' && seconds === 0;
    const recordedSeconds = Math.max(0, (execution.finishedAt ?? record.lastAt) - startedAt) / 1000;
    const took = roundSeconds(isOpenEnded ? recordedSeconds : seconds);
    const start = Math.max(0, startedAt - record.header.at) / 1000;
    const nonResult = !isResult(execution) ? 'check' : execution.voided ? 'void' : undefined;
    const why = nonResult
      ? `${OUTCOME_WORDS[status]}${nonResult === 'check' ? '; run only to check a GPU' : ' on a retired GPU, so it does not count'}`
      : (suspicion ?? explain(cause, execution.diagnosis));
    return {
      record: info.position,
      lane,
      start,
      end: roundSeconds(start + Math.min(took, recordedSeconds)),
      seconds: took,
      outcome: [...OUTCOMES, ...NON_RESULTS].indexOf(nonResult ?? executionOutcome(execution)),
      // `relative` is too slow to call for every test of a large merge.
      log: log.startsWith(info.pathPrefix) ? log.slice(info.pathPrefix.length) : relative(record.folder, log),
      slice: describeSlice(sliceRunBy(execution)),
      title: describeExecution(execution, attempt),
      cause: toDisplayText(why),
      cases: cases && describeCases({ cases, caseResults: [] }),
      failedCases: failedCasesIn(execution).length || undefined,
      ...(output !== undefined && withOutput && this.outputs.admit(output)),
    };
  }
}

/** Numbers the attempts as the console does. A later run of the shard, or a rerun, continues the numbering. */
function numberAttempts(executions: readonly Execution[]): Map<Execution, number> {
  const tries = orderExecutions({ executions, superseded: 0, owed: [], doubts: new Map() });
  const numbers = new Map<Execution, number>();
  let last = 0;
  for (const run of groupBy(tries, ({ order, execution }) => order - execution.attempt).values()) {
    const before = last;
    for (const { execution } of run) numbers.set(execution, (last = before + execution.attempt));
  }
  // A part's only attempt needs no number.
  return last > 1 ? numbers : new Map<Execution, number>();
}

function describeExecution({ check, round, portion }: Execution, attempt?: number): string | undefined {
  if (check) return 'GPU check';
  const words = [
    round !== undefined && `round ${round}`,
    attempt !== undefined && `attempt ${attempt}`,
    portion?.reason === 'resume' && 'resumed',
    portion?.reason === 'confirm' && 'confirming provisional passes',
  ];
  return (
    words
      .filter(Boolean)
      .join(', ')
      .replace(/^./, (first) => first.toUpperCase()) || undefined
  );
}

function describeSlice(slice: Slice | undefined): string | undefined {
  return slice && slice.total > 1 ? `${slice.index + 1}/${slice.total}` : undefined;
}
