// A test's result as the page's tuples.
import { join, relative } from 'node:path';
import { type Slice, displayName } from '../../model/tests.js';
import type { Execution, RunRecord } from '../../record/runRecord.js';
import { truncate } from '../../text/printable.js';
import { OUTCOMES, type Part, type SuiteResult, type TestResult, isDoubtful } from '../../verdict/model.js';
import { needsRerun } from '../../verdict/reconcile.js';
import { reproduceCommand } from '../reproduce.js';
import type { ExecutionNotes, PageExecution, PagePart, PageTest, PartNotes } from './data.js';
import type { OutputBudget } from './outputs.js';

const LONGEST_SENTENCE = 2000;

/** Packs the tests of one suite. The packers of a page share its texts and its room for output. */
export class TestPacker {
  private readonly places: Map<RunRecord, { position: number; inside: string }>;

  constructor(
    private readonly suite: SuiteResult,
    private readonly position: number,
    records: readonly RunRecord[],
    private readonly shared: { texts: Map<string, number>; outputs: OutputBudget },
  ) {
    this.places = new Map(
      records.map((record, index) => [record, { position: index, inside: join(record.folder, '/') }]),
    );
  }

  pack(test: TestResult): PageTest {
    const { component, outcome, seconds, parts, fixture, cases } = test;
    const worstFirst = parts.toSorted((a, b) => OUTCOMES.indexOf(a.outcome) - OUTCOMES.indexOf(b.outcome));
    const packed: PageTest = [
      this.position,
      displayName(test),
      this.share(component),
      OUTCOMES.indexOf(outcome),
      round(seconds),
      worstFirst.map((part) => this.packPart(test, part)),
    ];
    if (fixture || cases) packed[6] = { fixture: fixture || undefined, cases };
    return packed;
  }

  private packPart(test: TestResult, part: Part): PagePart {
    const { shard, outcome, slice, explanation, executions } = part;
    const packed: PagePart = [
      shard,
      OUTCOMES.indexOf(outcome),
      executions.map((execution) => this.packExecution(execution, slice)),
    ];
    const notes: PartNotes = {
      slice: describeSlice(slice),
      explanation: this.shareSentence(explanation),
      command: needsRerun(outcome) || isDoubtful(outcome) ? this.packCommand(test, part) : undefined,
    };
    if (holdsAny(notes)) packed[3] = notes;
    return packed;
  }

  /** Commands differ only from `--shard` on. The page joins the halves again, so any cut would be correct. */
  private packCommand(test: TestResult, part: Part): [number, string] {
    const command = reproduceCommand(this.suite, test, part);
    const cut = Math.max(0, command.indexOf(' --shard '));
    return [this.share(command.slice(0, cut)), command.slice(cut)];
  }

  private packExecution(execution: Execution, owedSlice: Slice | undefined): PageExecution {
    const { record, lane, startedAt, seconds, status, suspicion, log, cause, cases, output } = execution;
    const place = this.places.get(record);
    if (!place) throw new RangeError(`${record.folder} is not a record of ${this.suite.title}`);
    // A test that was running when its shard was killed ran at least until the record's last event.
    const isOpenEnded = status === 'interrupted' && seconds === 0;
    const noted = Math.max(0, record.lastAt - startedAt) / 1000;
    const took = round(isOpenEnded ? noted : seconds);
    const packed: PageExecution = [
      place.position,
      lane,
      Math.max(0, startedAt - record.header.at) / 1000,
      Math.min(took, noted),
      took,
      OUTCOMES.indexOf(suspicion === undefined ? status : 'suspicious'),
      // `relative` is too slow to call for every test of a large merge.
      log.startsWith(place.inside) ? log.slice(place.inside.length) : relative(record.folder, log),
    ];
    const slice = describeSlice(execution.slice);
    const kept = output === undefined ? undefined : this.shared.outputs.admit(output);
    const notes: ExecutionNotes = {
      slice: slice === describeSlice(owedSlice) ? undefined : slice,
      cause: this.shareSentence(suspicion ?? cause),
      cases,
      output: kept?.output,
      cut: kept?.cut,
    };
    if (holdsAny(notes)) packed[7] = notes;
    return packed;
  }

  private shareSentence(text: string | undefined): number | undefined {
    return text === undefined ? undefined : this.share(truncate(text, LONGEST_SENTENCE));
  }

  /** The position of a text in `PageData.texts`. */
  private share(text: string): number {
    const { texts } = this.shared;
    const position = texts.get(text) ?? texts.size;
    if (position === texts.size) texts.set(text, position);
    return position;
  }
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
