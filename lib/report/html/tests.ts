// A test's result as the page's tuples.
import { join, relative } from 'node:path';
import { groupBy } from '../../base/collections.js';
import { type Slice, displayName, keyOf } from '../../model/tests.js';
import type { Execution, RunRecord } from '../../record/runRecord.js';
import { isResult } from '../../verdict/gpus.js';
import { OUTCOMES, type Part, type SuiteResult, type TestResult } from '../../verdict/model.js';
import { countsAsFailure, outcomeOf, partFailure } from '../failure.js';
import { type FailureGroup, testsIn } from '../groups.js';
import { sliceRunBy } from '../reproduce.js';
import { OUTCOME_WORDS, explain, frameworkOf } from '../wording.js';
import type { ExecutionNotes, PageExecution, PagePart, PageTest, PartNotes, TestNotes } from './data.js';
import { packFailure } from './failures.js';
import type { Shared } from './shared.js';

/** An execution that is no result of its test shows as one of these, which follow `OUTCOMES` in the page. */
export const NON_RESULTS = ['void', 'check'] as const;
/** Of the rounds of `--repeat` that failed, this many keep their output. The others link to their logs. */
const MOST_ROUND_OUTPUTS = 3;

/** Packs the tests of one suite. */
export class TestPacker {
  private readonly places: Map<RunRecord, { position: number; inside: string }>;
  private readonly checks: Map<string, Execution[]>;
  private readonly members: Set<TestResult>[];

  constructor(
    private readonly suite: SuiteResult,
    private readonly position: number,
    records: readonly RunRecord[],
    groups: readonly FailureGroup[],
    private readonly shared: Shared,
  ) {
    this.places = new Map(
      records.map((record, index) => [record, { position: index, inside: join(record.folder, '/') }]),
    );
    const checks = records.flatMap(({ executions }) =>
      executions.filter((execution) => !isResult(execution)),
    );
    this.checks = groupBy(checks, (execution) => keyOf(execution));
    this.members = groups.map(testsIn);
  }

  pack(test: TestResult): PageTest {
    const { component, outcome, seconds, parts, fixture, cases } = test;
    const worstFirst = parts.toSorted((a, b) => OUTCOMES.indexOf(a.outcome) - OUTCOMES.indexOf(b.outcome));
    const packed: PageTest = [
      this.position,
      displayName(test),
      this.shared.text(component),
      OUTCOMES.indexOf(outcome),
      round(seconds),
      worstFirst.map((part) => this.packPart(test, part)),
    ];
    const groups = this.members.flatMap((tests, position) => (tests.has(test) ? position : []));
    const notes: TestNotes = {
      fixture: fixture || undefined,
      cases,
      framework: this.shared.sentence(frameworkOf(test)),
      groups: groups.length > 0 ? groups : undefined,
      checks: this.checks
        .get(keyOf(test))
        ?.map((check) => this.packExecution(check, undefined, undefined, true)),
    };
    if (holdsAny(notes)) packed[6] = notes;
    return packed;
  }

  private packPart(test: TestResult, part: Part): PagePart {
    const { shard, outcome, slice, executions } = part;
    const titles = titlesOf(test, executions);
    const withOutput = [
      partFailure({ suite: this.suite, test }, part).execution,
      ...executions.filter(countsAsFailure).slice(0, MOST_ROUND_OUTPUTS - 1),
    ];
    const packed: PagePart = [
      shard,
      OUTCOMES.indexOf(outcome),
      executions.map((execution, position) =>
        this.packExecution(
          execution,
          slice,
          titles[position],
          execution.round === undefined || withOutput.includes(execution),
        ),
      ),
    ];
    const isSettled = outcome === 'passed' || outcome === 'skipped' || outcome === 'disabled';
    const notes: PartNotes = {
      slice: describeSlice(slice),
      explanation: this.shared.sentence(part.explanation),
      grouped: this.members.some((tests) => tests.size > 1 && tests.has(test)) || undefined,
    };
    if (!isSettled || part.caseResults.length > 0)
      Object.assign(notes, packFailure(this.suite, test, part, this.shared));
    if (holdsAny(notes)) packed[3] = notes;
    return packed;
  }

  private packExecution(
    execution: Execution,
    owedSlice: Slice | undefined,
    title: string | undefined,
    withOutput: boolean,
  ): PageExecution {
    const { record, lane, startedAt, seconds, status, suspicion, log, cause, cases, output } = execution;
    const place = this.places.get(record);
    if (!place) throw new RangeError(`${record.folder} is not a record of ${this.suite.title}`);
    // A test that was running when its shard was killed ran at least until the record's last event.
    const isOpenEnded = status === 'interrupted' && seconds === 0;
    const noted = Math.max(0, (execution.finishedAt ?? record.lastAt) - startedAt) / 1000;
    const took = round(isOpenEnded ? noted : seconds);
    const nonResult = !isResult(execution) ? 'check' : execution.voided ? 'void' : undefined;
    const packed: PageExecution = [
      place.position,
      lane,
      Math.max(0, startedAt - record.header.at) / 1000,
      Math.min(took, noted),
      took,
      nonResult ? OUTCOMES.length + NON_RESULTS.indexOf(nonResult) : OUTCOMES.indexOf(outcomeOf(execution)),
      // `relative` is too slow to call for every test of a large merge.
      log.startsWith(place.inside) ? log.slice(place.inside.length) : relative(record.folder, log),
    ];
    const slice = describeSlice(sliceRunBy(execution));
    const kept = output === undefined || !withOutput ? undefined : this.shared.outputs.admit(output);
    const why = nonResult
      ? `${OUTCOME_WORDS[status]}${nonResult === 'check' ? '; run only to check a GPU' : ' on a retired GPU, so it does not count'}`
      : (suspicion ?? explain(cause, execution.diagnosis));
    const notes: ExecutionNotes = {
      slice: slice === describeSlice(owedSlice) ? undefined : slice,
      title: this.shared.sentence(title),
      cause: this.shared.sentence(why),
      cases,
      output: kept?.output,
      cut: kept?.cut,
    };
    if (holdsAny(notes)) packed[7] = notes;
    return packed;
  }
}

/** What tells each of a part's executions from the others. */
function titlesOf({ fixture }: TestResult, executions: readonly Execution[]): (string | undefined)[] {
  const isAttempt = ({ voided, round, portion }: Execution): boolean =>
    !voided && round === undefined && (!portion || portion.reason === 'retry');
  const hasAttempts = executions.filter(isAttempt).length > 1;
  let attempts = 0;
  return executions.map((execution) => {
    if (isAttempt(execution)) return hasAttempts ? `${fixture ? 'Run' : 'Attempt'} ${++attempts}` : undefined;
    if (execution.round !== undefined) return `Round ${execution.round}`;
    if (execution.portion?.reason === 'confirm') return 'Confirming';
    return execution.portion?.reason === 'resume' ? 'Resumed' : undefined;
  });
}

function holdsAny(notes: object): boolean {
  return Object.values(notes).some((value) => value !== undefined);
}

function describeSlice(slice: Slice | undefined): string | undefined {
  return slice && slice.total > 1 ? `${slice.index + 1}/${slice.total}` : undefined;
}

function round(seconds: number): number {
  return Math.round(seconds * 1000) / 1000;
}
