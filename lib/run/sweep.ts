// The last step of a run: queues what each test still needs to be green. A red test gets only its cases with no result.
import { groupBy, unique } from '../base/collections.js';
import { portionKey } from '../model/cases.js';
import { type Test, testKey } from '../model/tests.js';
import { listMembers } from '../plan/units.js';
import type { Execution } from '../record/runRecord.js';
import { findDoubts } from '../verdict/doubts.js';
import { isResult } from '../verdict/gpus.js';
import { Ledger } from '../verdict/ledger.js';
import type { Divider } from './divide.js';
import { casesWithoutResult, isPlainFailure, isRed, outstandingIn } from './outstanding.js';
import { type WorkItem, getSlice } from './schedule/workItem.js';
import { createRepeat } from './schedule/repeat.js';
import type { Services } from './services.js';

export class Sweep {
  /** The portions already queued. Each is tried once, since a second try would end the same way. */
  private readonly tried = new Set<string>();

  /** `items` are those of the plan, before their cases were divided. */
  constructor(
    private readonly items: readonly WorkItem[],
    private readonly divider: Divider,
    private readonly services: Services,
  ) {}

  /** Call it whenever nothing runs and nothing waits. The run is over when it returns no work item. */
  async next(): Promise<WorkItem[]> {
    const red = new Set<Test>();
    const open = [...this.ledgers(red)];
    for (const { ledger, test } of open) if (isRed(ledger)) red.add(test);
    const items: WorkItem[] = [];
    for (const { ledger, item, test } of open) {
      // Skip a test whose fixture or dependency failed: the fixture would run again too, and could turn flaky.
      const isBlocked = (): boolean =>
        listMembers(createRepeat(item, [test]).units).some((needed) => needed !== test && red.has(needed));
      if (red.size === 0 || !isBlocked())
        items.push(...(await this.itemsFor(ledger, item, test, red.has(test))));
    }
    return items;
  }

  /**
   * A ledger for each round of each test that did not simply pass, with the work item to repeat it from. A plain
   * failure is added to `red` instead, to save building a ledger of all its failed cases.
   */
  private *ledgers(red: Set<Test>): Generator<{ ledger: Ledger; item: WorkItem; test: Test }> {
    const { record } = this.services.recorder;
    const executions = groupBy(record.executions.filter(isResult), (own) => testKey(own, own.slice));
    const owed = groupBy(
      record.owed.filter(({ partial }) => !partial),
      (own) => testKey(own, own.slice),
    );
    for (const item of this.items) {
      for (const test of listMembers(item.units)) {
        const key = testKey(test, getSlice(item, test));
        const own = executions.get(key) ?? [];
        const earlier = this.divider.findHistory(item, test);
        if (!earlier && own.every(isPlainPass)) continue;
        if (!earlier && isPlainFailure(own, record.header)) {
          red.add(test);
          continue;
        }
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
          yield { ledger, item: { ...item, round, attempt }, test };
        }
      }
    }
  }

  private async itemsFor(
    ledger: Ledger,
    item: WorkItem,
    test: Test,
    hasFailed: boolean,
  ): Promise<WorkItem[]> {
    const { caseLogs, settings } = this.services;
    const { gaps, cases } = ledger;
    const staysRed =
      hasFailed || (settings.strict && cases.judged.some(({ outcome }) => outcome === 'flaky'));
    const { portions, repeatsEarlyEnd } = staysRed
      ? { portions: casesWithoutResult(ledger, item, test), repeatsEarlyEnd: false }
      : await outstandingIn(ledger, item, test, this.services);
    if (repeatsEarlyEnd) return [];

    const isNew = (key: string): boolean =>
      this.tried.size < this.tried.add(`${testKey(test, item.slice)}\0${item.round ?? ''}\0${key}`).size;
    const fresh = portions?.filter((portion) => isNew(portionKey(caseLogs.savePortion(portion))));
    if (fresh ? fresh.length === 0 : !isNew('')) return [];
    // Cases whose result did not count on one GPU go to another.
    const suspects = [
      ...gaps.filter(({ why }) => why),
      ...cases.judged.filter(({ outcome }) => outcome === 'missing'),
    ];
    const avoid = suspects.flatMap(({ execution }) => execution?.lane ?? []);
    // A red test keeps its attempt number, since a pass in a later attempt could mend its failure.
    const attempt = item.attempt + Number(!staysRed);
    const next = avoid.length > 0 ? { ...item, avoid: unique(avoid), attempt } : item;
    return this.divider.itemsFor(next, test, fresh);
  }
}

function isPlainPass({ status, portion, caseResults, unreached, skipFault }: Execution): boolean {
  return status === 'passed' && !portion && !caseResults && !unreached && skipFault === undefined;
}
