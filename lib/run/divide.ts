// Decides which cases each work item runs, before it starts: what a rerun has left to do, and each lane's part.
import { sum } from '../base/collections.js';
import { SetupError } from '../base/errors.js';
import { limits } from '../base/limits.js';
import { type CaseSelection, selectedSlice } from '../model/cases.js';
import { countRounds } from '../model/settings.js';
import { type Test, toTestId, inSlice, testKey, splitSlice } from '../model/tests.js';
import { chooseLaneDivision } from '../plan/laneDivision.js';
import type { Estimate } from '../plan/timings.js';
import type { Unit } from '../plan/units.js';
import type { EventOf } from '../record/events.js';
import { dealCases } from '../suite/dealCases.js';
import type { ExecutionHistory } from '../verdict/history.js';
import { Ledger } from '../verdict/ledger.js';
import type { Leftover } from '../verdict/leftovers.js';
import { expectedOutputs } from './execution/passChecks.js';
import { outstandingIn } from './outstanding.js';
import { isDivisible } from './schedule/formWorkItems.js';
import { type WorkItem, type WorkPortion, getCaseSelection, getSlice } from './schedule/workItem.js';
import { createRepeat, withPortion } from './schedule/repeat.js';
import type { Services } from './services.js';

export class Divider {
  private readonly histories: Map<string, ExecutionHistory | undefined>;
  private readonly leftovers: ReadonlySet<string>;
  private readonly lanes: number;

  constructor(
    lanes: number,
    leftovers: readonly Leftover[],
    private readonly estimate: Estimate,
    private readonly services: Services,
  ) {
    const rounds = countRounds(services.settings);
    // With enough rounds, every lane has one to itself.
    this.lanes = (rounds ?? 0) >= lanes ? 1 : lanes;
    this.leftovers = new Set(leftovers.map((left) => testKey(left)));
    this.histories = new Map(
      rounds ? [] : leftovers.map((left) => [testKey(left, left.slice), left.history]),
    );
  }

  /** The test's history in earlier runs, if this rerun continues from it. */
  findHistory(item: WorkItem, test: Test): ExecutionHistory | undefined {
    return this.histories.get(testKey(test, getSlice(item, test)));
  }

  /** The work items that a run begins with. */
  async divide(items: readonly WorkItem[]): Promise<WorkItem[]> {
    const totalSeconds = sum(items, ({ seconds }) => seconds);
    const divided: WorkItem[] = [];
    for (const item of items) {
      const units = [];
      for (const unit of item.units) {
        const [test, companion] = unit.tests;
        const portions = await this.findPortionsLeft(item, unit);
        const share = item.shares?.get(test);
        if (portions) {
          // If only provisional passes are left, the sweep confirms them at the end of the run.
          const first = portions.filter(({ reason }) => reason !== 'confirm');
          if (first.length > 0) divided.push(...(await this.itemsFor(item, test, portions, totalSeconds)));
        } else if (!companion && share?.kind === 'names' && share.names.length === 0)
          this.recordOwed(item, test, []);
        else units.push(unit);
      }
      const whole = units.length < item.units.length ? { ...item, units } : item;
      if (units[0]) divided.push(...(await this.spread(whole, units[0].tests[0], totalSeconds)));
    }
    return divided;
  }

  /** The work items that run these portions of the test, or without any, all that the shard owes of it. */
  async itemsFor(
    item: WorkItem,
    test: Test,
    portions: readonly WorkPortion[] | undefined,
    totalSeconds = item.seconds,
  ): Promise<WorkItem[]> {
    if (!portions) return [{ ...createRepeat(item, [test]), kind: undefined }];
    if (this.findHistory(item, test)) this.recordOwed(item, test, portions, { partial: true });
    const [first, ...others] = portions.map((portion) =>
      withPortion(item, portion, portion.reason === 'retry' ? 0 : item.seconds),
    );
    if (!first) return [];
    const isOnlyLarge = others.every(({ seconds }) => seconds === 0) && first.seconds > 0 && !item.avoid;
    return [...(isOnlyLarge ? await this.spread(first, test, totalSeconds) : [first]), ...others];
  }

  /** The portions that a rerun has left to run. Undefined if the unit has to run whole, which drops its history. */
  private async findPortionsLeft(
    item: WorkItem,
    { tests: [test, ...companions], fixtures }: Unit,
  ): Promise<WorkPortion[] | undefined> {
    const history = this.findHistory(item, test);
    // Dependent tests and a failed fixture need the whole test, and only a whole run is checked for its output files.
    const isNeededWhole =
      companions.length > 0 ||
      fixtures.some((fixture) => this.leftovers.has(testKey(fixture))) ||
      expectedOutputs(test, item.component).length > 0;
    const ledger = history && !isNeededWhole && new Ledger(history);
    for (const { name } of ledger ? ledger.cases.judged : []) this.services.caseLogs.noteFailure(test, name);
    const portions = ledger ? (await outstandingIn(ledger, item, test, this.services)).portions : undefined;
    if (portions?.length) return portions;
    for (const member of [test, ...companions])
      this.histories.delete(testKey(member, getSlice(item, member)));
    return undefined;
  }

  /** One work item for each part of the cases, where several lanes may share them. */
  private async spread(item: WorkItem, test: Test, totalSeconds: number): Promise<WorkItem[]> {
    const selections =
      this.lanes > 1 && isDivisible(item) ? await this.divideCases(item, test, totalSeconds) : [];
    if (selections.length < 2) return [item];
    const portions = selections.map((selection): WorkPortion => ({
      test,
      reason: item.portion?.reason ?? 'balance',
      selection,
      count: selection.kind === 'names' ? selection.names.length : undefined,
    }));
    this.recordOwed(item, test, portions, {
      of: item.portion && this.services.caseLogs.savePortion(item.portion),
    });
    return portions.map((portion, position) => ({
      ...item,
      portion,
      kind: item.kind && `${item.kind}\0${position}`,
      seconds: item.seconds / portions.length,
    }));
  }

  private recordOwed(
    item: WorkItem,
    test: Test,
    portions: readonly WorkPortion[],
    fields?: Pick<EventOf<'cases-owed'>, 'of' | 'partial'>,
  ): void {
    const { recorder, caseLogs } = this.services;
    recorder.emit({
      type: 'cases-owed',
      ...toTestId(test),
      slice: getSlice(item, test),
      portions: portions.map((portion) => caseLogs.savePortion(portion)),
      ...fields,
    });
  }

  /**
   * Divides the cases of the work item's only test among several processes. Empty if that is not worth it or possible.
   */
  private async divideCases(item: WorkItem, test: Test, totalSeconds: number): Promise<CaseSelection[]> {
    const { lanes, estimate } = this;
    const program = item.component.getProgram(test);
    const share = getCaseSelection(item, test);
    const cases = estimate.getCaseEstimate?.(test);
    const { by, processes } = chooseLaneDivision({
      estimate: cases,
      share,
      lanes,
      program,
      otherSeconds: totalSeconds - item.seconds,
    });
    const slice = selectedSlice(share);
    const byPosition = (ways: number): CaseSelection[] =>
      // A reproduction command gives a slice as `--shard K/N`, so N must be within that limit.
      slice.total * ways <= limits.shards
        ? splitSlice(slice, ways).map((piece) => ({ kind: 'slice', slice: piece }))
        : [];
    if (processes < 2) return [];
    if (by === 'position') return byPosition(processes);
    try {
      const names =
        share?.kind === 'names' ? share.names : inSlice(await item.component.getAllCases(test), slice);
      const selections = await dealCases({ component: item.component, test }, names, cases, processes);
      return selections.filter((piece) => piece.length > 0).map((piece) => ({ kind: 'names', names: piece }));
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      // Running the test will show what is wrong with it.
      this.services.log.warn(error.message);
      return program.takesSlices ? byPosition(lanes) : [];
    }
  }
}
