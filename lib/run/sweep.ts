// When all else has run: gives each test what it still lacks to be green, or if it is red, the cases without a result.
import { groupBy, unique } from '../base/collections.js';
import { portionKey } from '../model/cases.js';
import { type Test, keyOf } from '../model/tests.js';
import { membersOf } from '../plan/units.js';
import type { Execution } from '../record/runRecord.js';
import { findDoubts } from '../verdict/doubts.js';
import { isResult } from '../verdict/gpus.js';
import { Ledger } from '../verdict/ledger.js';
import type { Divider } from './divide.js';
import { casesWithoutResult, isRed, outstandingIn } from './outstanding.js';
import { type Job, sliceOf } from './schedule/job.js';
import { repeatOf } from './schedule/repeat.js';
import type { Services } from './services.js';

export class Sweep {
  /** What it has handed out. A second time would end the same way. */
  private readonly tried = new Set<string>();

  /** `jobs` are those of the plan, before their cases were divided. */
  constructor(
    private readonly jobs: readonly Job[],
    private readonly divider: Divider,
    private readonly services: Services,
  ) {}

  /** Call it whenever nothing runs and nothing waits. The run is over when it returns no job. */
  async next(): Promise<Job[]> {
    const open = [...this.ledgers()];
    const red = new Set(open.flatMap(({ ledger, test }) => (isRed(ledger) ? test : [])));
    const jobs: Job[] = [];
    for (const { ledger, job, test } of open) {
      // A fixture or dependency would run again too, and a pass of it beside a few cases must mend nothing.
      const isBlocked = (): boolean =>
        membersOf(repeatOf(job, [test]).units).some((needed) => needed !== test && red.has(needed));
      if (red.size === 0 || !isBlocked())
        jobs.push(...(await this.jobsFor(ledger, job, test, red.has(test))));
    }
    return jobs;
  }

  /** One for each round of each test that did not simply pass, with the job that would add to it. */
  private *ledgers(): Generator<{ ledger: Ledger; job: Job; test: Test }> {
    const { record } = this.services.recorder;
    const executions = groupBy(record.executions.filter(isResult), (own) => keyOf(own, own.slice));
    const owed = groupBy(
      record.owed.filter(({ partial }) => !partial),
      (own) => keyOf(own, own.slice),
    );
    for (const job of this.jobs) {
      for (const test of membersOf(job.units)) {
        const key = keyOf(test, sliceOf(job, test));
        const own = executions.get(key) ?? [];
        const earlier = this.divider.historyOf(job, test);
        if (!earlier && own.every(isPlainPass)) continue;
        const doubts = new Map([...(earlier?.doubts ?? []), ...findDoubts(own, record.header.allowSkipped)]);
        const rounds = own.length > 0 ? groupBy(own, ({ round }) => round) : [[undefined, []] as const];
        for (const [round, same] of rounds) {
          const ledger = new Ledger({
            executions: [...(earlier?.executions ?? []), ...same],
            superseded: earlier?.superseded ?? 0,
            owed: [...(earlier?.owed ?? []), ...(owed.get(key) ?? [])],
            doubts,
          });
          const attempt = same.reduce((most, own) => Math.max(most, own.attempt), 1);
          yield { ledger, job: { ...job, round, attempt }, test };
        }
      }
    }
  }

  private async jobsFor(ledger: Ledger, job: Job, test: Test, isRed: boolean): Promise<Job[]> {
    const { caseLogs, settings } = this.services;
    const { gaps, cases } = ledger;
    const staysRed = isRed || (settings.strict && cases.verdicts.some(({ outcome }) => outcome === 'flaky'));
    const { portions, repeatsEarlyEnd } = staysRed
      ? { portions: casesWithoutResult(ledger, job, test), repeatsEarlyEnd: false }
      : await outstandingIn(ledger, job, test, this.services);
    if (repeatsEarlyEnd) return [];

    const isNew = (key: string): boolean =>
      this.tried.size < this.tried.add(`${keyOf(test, job.slice)}\0${job.round ?? ''}\0${key}`).size;
    const fresh = portions?.filter((portion) => isNew(portionKey(caseLogs.portionOf(portion))));
    if (fresh ? fresh.length === 0 : !isNew('')) return [];
    // What did not count on one GPU goes to another.
    const suspects = [
      ...gaps.filter(({ why }) => why),
      ...cases.verdicts.filter(({ outcome }) => outcome === 'missing'),
    ];
    const avoid = suspects.flatMap(({ execution }) => execution?.lane ?? []);
    // A further attempt could mend what keeps it red.
    const attempt = job.attempt + Number(!staysRed);
    const next = avoid.length > 0 ? { ...job, avoid: unique(avoid), attempt } : job;
    return this.divider.jobsFor(next, test, fresh);
  }
}

function isPlainPass({ status, portion, caseResults, unreached, skipFault }: Execution): boolean {
  return status === 'passed' && !portion && !caseResults && !unreached && skipFault === undefined;
}
