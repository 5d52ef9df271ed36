// Matches each planned part with its executions in the records, and judges each test.
import { groupBy, sum } from '../base/collections.js';
import { isFailure } from '../model/status.js';
import { type Slice, type TestId, compareTests, testKey, splitSlice } from '../model/tests.js';
import type { EventOf } from '../record/events.js';
import type { CasesOwed, Execution, RunRecord } from '../record/runRecord.js';
import { recordedSettings } from '../record/settings.js';
import { worstFirst, findWorst } from './attempts.js';
import { NO_CASES } from './caseLedger.js';
import { narrowedOtherwise } from './conditions.js';
import { findDoubts } from './doubts.js';
import type { ExecutionHistory } from './history.js';
import { isResult } from './gpus.js';
import { failedAsExpected } from './knownFailures.js';
import { type Part, type ShardResult, type TestResult, isUnchecked, needsRerun, sumCases } from './model.js';
import { judgePart } from './part.js';

/** A test, or a slice of one, that the plan gave to a shard. */
interface PlannedPart extends TestId {
  shard: ShardResult;
  slice?: Slice;
  fixture: boolean;
  repeated: boolean;
  /** From attempts of the shard that a later one has superseded. */
  earlier: Execution[];
  current: Execution[];
  owed?: CasesOwed[];
  rounds: number;
}

export function reconcile(
  plan: RunRecord,
  shards: readonly ShardResult[],
  reruns: readonly RunRecord[],
  allowSkipped: boolean,
): TestResult[] {
  const byShard = groupBy(plan.planParts, ({ shard }) => shard);
  const items = shards.flatMap((shard) => {
    const planned = [...(byShard.get(shard.index) ?? []), ...(byShard.get('every') ?? [])];
    return attachExecutions(plannedFor(shard, planned, plan), shard);
  });
  if (reruns.length > 0) addReruns(items, plan, shards, reruns);
  return [...groupBy(items, (item) => testKey(item)).values()]
    .map((same) => judgeTest(same, allowSkipped))
    .sort(compareTests);
}

function plannedFor(
  shard: ShardResult,
  planned: readonly EventOf<'plan-part'>[],
  plan: RunRecord,
): Map<string, PlannedPart> {
  const { total } = plan.header.shard;
  const rounds = roundsOwedBy(shard.attempts.at(-1) ?? plan);
  const { split = [], lanes = 1 } = shard.attempts.at(-1)?.planned ?? {};
  const splitKeys = new Set(split.map((test) => testKey(test)));
  const items = new Map<string, PlannedPart>();
  for (const { component, tests, shard: owner } of planned) {
    for (const { name, occurrence, slice: fixed, fixture = false, repeated = false } of tests) {
      const id = { component, name, occurrence };
      const own = owner === 'every' && !repeated ? { index: shard.index - 1, total } : undefined;
      for (const slice of own && splitKeys.has(testKey(id)) ? splitSlice(own, lanes) : [own ?? fixed]) {
        items.set(testKey(id, slice), {
          component,
          name,
          occurrence,
          shard,
          slice,
          fixture,
          repeated,
          earlier: [],
          current: [],
          rounds,
        });
      }
    }
  }
  return items;
}

function roundsOwedBy({ header, executions }: RunRecord): number {
  const { repeat = 1, untilFailure } = recordedSettings(header);
  return untilFailure && executions.some((own) => isFailure(own.status) && !failedAsExpected(own))
    ? 1
    : repeat;
}

function attachExecutions(planned: Map<string, PlannedPart>, shard: ShardResult): PlannedPart[] {
  const items = [...planned.values()];
  const latest = shard.attempts.at(-1);
  for (const execution of resultsIn(latest))
    planned.get(testKey(execution, execution.slice))?.current.push(execution);
  for (const fact of latest?.owed ?? []) {
    const item = planned.get(testKey(fact, fact.slice));
    if (item) (item.owed ??= []).push(fact);
  }
  if (shard.attempts.length > 1) {
    // An earlier attempt may have had another number of lanes, and so other slices.
    const byTest = groupBy(items, (item) => testKey(item));
    for (const execution of shard.attempts.slice(0, -1).flatMap(resultsIn))
      (planned.get(testKey(execution, execution.slice)) ?? byTest.get(testKey(execution))?.[0])?.earlier.push(
        execution,
      );
  }
  return items;
}

function resultsIn(record: RunRecord | undefined): Execution[] {
  return record?.executions.filter(isResult) ?? [];
}

function addReruns(
  planned: readonly PlannedPart[],
  plan: RunRecord,
  shards: readonly ShardResult[],
  reruns: readonly RunRecord[],
): void {
  const byKey = groupBy(planned, (item) => testKey(item, item.slice));
  for (const rerun of reruns) {
    // A rerun counts only for the runs that it was given. For a shard with no record, any other shard's run will do.
    const seen = rerun.planned?.rerunOfRuns && new Set(rerun.planned.rerunOfRuns);
    const saw = (record: RunRecord | undefined): boolean => !seen || seen.has(record?.header.runId ?? '');
    const sawAny = shards.some(({ attempts }) => attempts.some(saw));
    const unlike = narrowedOtherwise(plan, rerun);
    const added = [...resultsIn(rerun), ...rerun.owed.filter(({ partial }) => !partial)].filter(
      (test) => !unlike.has(testKey(test)),
    );
    for (const [key, own] of groupBy(added, (test) => testKey(test, test.slice))) {
      // A fixture is planned for several shards. Its rerun counts for each shard on which it still has to pass.
      const candidates = byKey.get(key) ?? [];
      const open =
        candidates.length > 1
          ? candidates.filter((item) => isOpen(judgePlannedPart(item, findDoubts(item.current, true))))
          : [];
      for (const item of open.length > 0 ? open : candidates.slice(0, 1)) {
        const latest = item.shard.attempts.at(-1);
        const isCurrent = latest ? saw(latest) : sawAny;
        for (const entry of own) {
          if ('status' in entry) (isCurrent ? item.current : item.earlier).push(entry);
          else if (isCurrent) (item.owed ??= []).push(entry);
        }
      }
    }
  }
}

function isOpen(part: Part): boolean {
  return needsRerun(part.outcome) || isUnchecked(part);
}

function judgeTest(items: [PlannedPart, ...PlannedPart[]], allowSkipped: boolean): TestResult {
  const [first] = items;
  const doubts = findDoubts(
    items.flatMap(({ current }) => current),
    allowSkipped,
  );
  const parts = items.map((item) => judgePlannedPart(item, doubts));
  // An empty slice passes, but that does not make a test pass whose cases were all skipped.
  const isIdle = ({ outcome, cases }: Part): boolean => outcome === 'passed' && cases?.ran === 0;
  const worst = (findWorst(
    parts.filter((part) => !isIdle(part)),
    ({ outcome }) => outcome,
  ) ?? parts[0]) as Part;
  const distinct = first.repeated ? [worst] : parts;
  // A shard that ignored its slice ran the other shards' cases too, so only its counts are used.
  const ranAll = ({ ignoredSlice, record, slice }: Execution): boolean =>
    ignoredSlice ??
    record.placements.some((event) => !event.own && testKey(event, event.slice) === testKey(first, slice));
  const whole =
    parts.length > 1
      ? [worst, ...parts].find(({ counted, cases }) => cases && counted.some(ranAll))
      : undefined;
  const withCases = distinct.filter(({ caseResults }) => caseResults.length > 0);
  const all =
    withCases.length > 1 ? withCases.flatMap(({ caseResults }) => caseResults).sort(worstFirst) : undefined;
  const once = all && whole ? [...groupBy(all, ({ name }) => name).values()].map(([own]) => own) : all;
  return {
    // Spelt out: a leading spread gives each object a hidden class of its own, which is costly at this scale.
    component: first.component,
    name: first.name,
    occurrence: first.occurrence,
    outcome: worst.outcome,
    fixture: first.fixture,
    parts,
    worst,
    seconds: sum(distinct, ({ counted }) => sum(counted, ({ seconds }) => seconds)),
    cases: sumCases((whole ? [whole] : distinct).flatMap(({ cases }) => cases ?? [])),
    caseResults: once ?? withCases[0]?.caseResults ?? NO_CASES,
    rate: worst.rate,
  };
}

function judgePlannedPart(
  { shard, slice, earlier, current, owed = [], rounds }: PlannedPart,
  doubts: ExecutionHistory['doubts'],
): Part {
  const whyMissing = shard.state === 'missing' ? `shard ${shard.index} left no record` : 'it never started';
  return judgePart(
    { executions: [...earlier, ...current], superseded: earlier.length, owed, doubts },
    { shard: shard.index, slice, rounds, whyMissing },
  );
}
