// Decides which cases each job runs, before it starts: what a rerun has left to do, and each lane's part.
import { sum } from '../base/collections.js';
import { SetupError } from '../base/errors.js';
import { limits } from '../base/limits.js';
import { type CaseSelection, sliceIn } from '../model/cases.js';
import { roundsOf } from '../model/settings.js';
import { type Test, idOf, inSlice, keyOf, splitSlice } from '../model/tests.js';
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
import { isDivisible } from './schedule/formJobs.js';
import { type Job, type JobPortion, selectionOf, sliceOf } from './schedule/job.js';
import { repeatOf, withPortion } from './schedule/repeat.js';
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
    const rounds = roundsOf(services.settings);
    // With enough rounds, every lane has one to itself.
    this.lanes = (rounds ?? 0) >= lanes ? 1 : lanes;
    this.leftovers = new Set(leftovers.map((left) => keyOf(left)));
    this.histories = new Map(rounds ? [] : leftovers.map((left) => [keyOf(left, left.slice), left.history]));
  }

  /** What earlier runs have done of a test that this rerun takes up where they left it. */
  historyOf(job: Job, test: Test): ExecutionHistory | undefined {
    return this.histories.get(keyOf(test, sliceOf(job, test)));
  }

  /** The jobs that a run begins with. */
  async divide(jobs: readonly Job[]): Promise<Job[]> {
    const totalSeconds = sum(jobs, ({ seconds }) => seconds);
    const divided: Job[] = [];
    for (const job of jobs) {
      const units = [];
      for (const unit of job.units) {
        const [test, companion] = unit.tests;
        const portions = await this.leftOf(job, unit);
        const share = job.shares?.get(test);
        if (portions) {
          // The sweep takes provisional passes up, after all else.
          const first = portions.filter(({ reason }) => reason !== 'confirm');
          if (first.length > 0) divided.push(...(await this.jobsFor(job, test, portions, totalSeconds)));
        } else if (!companion && share?.kind === 'names' && share.names.length === 0)
          this.announce(job, test, []);
        else units.push(unit);
      }
      const whole = units.length < job.units.length ? { ...job, units } : job;
      if (units[0]) divided.push(...(await this.spread(whole, units[0].tests[0], totalSeconds)));
    }
    return divided;
  }

  /** The jobs that run these portions of the test, or without any, all that the shard owes of it. */
  async jobsFor(
    job: Job,
    test: Test,
    portions: readonly JobPortion[] | undefined,
    totalSeconds = job.seconds,
  ): Promise<Job[]> {
    if (!portions) return [{ ...repeatOf(job, [test]), kind: undefined }];
    if (this.historyOf(job, test)) this.announce(job, test, portions, { partial: true });
    const [first, ...others] = portions.map((portion) =>
      withPortion(job, portion, portion.reason === 'retry' ? 0 : job.seconds),
    );
    if (!first) return [];
    const isOnlyLarge = others.every(({ seconds }) => seconds === 0) && first.seconds > 0 && !job.avoid;
    return [...(isOnlyLarge ? await this.spread(first, test, totalSeconds) : [first]), ...others];
  }

  /** Undefined if the unit has to run whole, and it then has no history that counts. */
  private async leftOf(
    job: Job,
    { tests: [test, ...companions], fixtures }: Unit,
  ): Promise<JobPortion[] | undefined> {
    const history = this.historyOf(job, test);
    // Tests that depend on it and a clean-up that failed need it whole, and only a whole run is held to its output files.
    const isNeededWhole =
      companions.length > 0 ||
      fixtures.some((fixture) => this.leftovers.has(keyOf(fixture))) ||
      expectedOutputs(test, job.component).length > 0;
    const ledger = history && !isNeededWhole && new Ledger(history);
    for (const { name } of ledger ? ledger.cases.verdicts : [])
      this.services.caseLogs.noteFailure(test, name);
    const portions = ledger ? (await outstandingIn(ledger, job, test, this.services)).portions : undefined;
    if (portions?.length) return portions;
    for (const member of [test, ...companions]) this.histories.delete(keyOf(member, sliceOf(job, member)));
    return undefined;
  }

  /** One job for each part of the cases, where several lanes may share them. */
  private async spread(job: Job, test: Test, totalSeconds: number): Promise<Job[]> {
    const parts = this.lanes > 1 && isDivisible(job) ? await this.partsOf(job, test, totalSeconds) : [];
    if (parts.length < 2) return [job];
    const portions = parts.map((selection): JobPortion => ({
      test,
      reason: job.portion?.reason ?? 'balance',
      selection,
      count: selection.kind === 'names' ? selection.names.length : undefined,
    }));
    this.announce(job, test, portions, { of: job.portion && this.services.caseLogs.portionOf(job.portion) });
    return portions.map((portion, position) => ({
      ...job,
      portion,
      kind: job.kind && `${job.kind}\0${position}`,
      seconds: job.seconds / portions.length,
    }));
  }

  private announce(
    job: Job,
    test: Test,
    portions: readonly JobPortion[],
    fields?: Pick<EventOf<'cases-owed'>, 'of' | 'partial'>,
  ): void {
    const { recorder, caseLogs } = this.services;
    recorder.emit({
      type: 'cases-owed',
      ...idOf(test),
      slice: sliceOf(job, test),
      portions: portions.map((portion) => caseLogs.portionOf(portion)),
      ...fields,
    });
  }

  /** What each of several processes is to run of the job's only test. */
  private async partsOf(job: Job, test: Test, totalSeconds: number): Promise<CaseSelection[]> {
    const { lanes, estimate } = this;
    const program = job.component.programOf(test);
    const share = selectionOf(job, test);
    const cases = estimate.casesOf?.(test);
    const { by, processes } = chooseLaneDivision({
      estimate: cases,
      share,
      lanes,
      program,
      otherSeconds: totalSeconds - job.seconds,
    });
    const slice = sliceIn(share);
    const byPosition = (ways: number): CaseSelection[] =>
      // A slice's reproduction command names it as a shard.
      slice.total * ways <= limits.shards
        ? splitSlice(slice, ways).map((part) => ({ kind: 'slice', slice: part }))
        : [];
    if (processes < 2) return [];
    if (by === 'position') return byPosition(processes);
    try {
      const names = share?.kind === 'names' ? share.names : inSlice(await job.component.casesOf(test), slice);
      const parts = await dealCases({ component: job.component, test }, names, cases, processes);
      return parts.filter((part) => part.length > 0).map((part) => ({ kind: 'names', names: part }));
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      // Running the test will show what is wrong with it.
      this.services.log.warn(error.message);
      return program.takesSlices ? byPosition(lanes) : [];
    }
  }
}
