// Sets what a plan promised against what its records report.
import { addToGroup, groupBy, sum } from '../base/collections.js';
import { type Slice, type TestId, compareTests, keyOf, splitSlice } from '../model/tests.js';
import type { EventOf } from '../record/events.js';
import type { RunRecord } from '../record/runRecord.js';
import { worstFirst, worstOf } from './attempts.js';
import { sumCases } from './caseTotals.js';
import { narrowedOtherwise } from './conditions.js';
import { type Step, isExecution } from './history.js';
import { type Part, type ShardResult, type TestResult, isUnchecked, needsRerun } from './model.js';
import { NO_CASES, judgePart } from './part.js';

/** A test, or a slice of one, that the plan gave to a shard. */
interface PlannedPart extends TestId {
  shard: ShardResult;
  slice?: Slice;
  fixture: boolean;
  repeated: boolean;
  /** From attempts of the shard that a later one has superseded. */
  earlier: Step[];
  current: Step[];
}

export function reconcile(
  plan: RunRecord,
  shards: readonly ShardResult[],
  reruns: readonly RunRecord[],
): TestResult[] {
  const parts = groupBy(plan.planParts, ({ shard }) => shard);
  const items = shards.flatMap((shard) => {
    const planned = [...(parts.get(shard.index) ?? []), ...(parts.get('every') ?? [])];
    return collect(plannedFor(shard, planned, plan.header.shard.total), shard);
  });
  if (reruns.length > 0) addReruns(items, plan, shards, reruns);
  return [...groupBy(items, (item) => keyOf(item)).values()].map(summarize).sort(compareTests);
}

function plannedFor(
  shard: ShardResult,
  planned: readonly EventOf<'plan-part'>[],
  total: number,
): Map<string, PlannedPart> {
  const { split = [], lanes = 1 } = shard.attempts.at(-1)?.planned ?? {};
  const splitKeys = new Set(split.map((test) => keyOf(test)));
  const items = new Map<string, PlannedPart>();
  for (const { component, tests, shard: owner } of planned) {
    for (const { name, occurrence, slice: fixed, fixture = false, repeated = false } of tests) {
      const id = { component, name, occurrence };
      const own = owner === 'every' && !repeated ? { index: shard.index - 1, total } : undefined;
      for (const slice of own && splitKeys.has(keyOf(id)) ? splitSlice(own, lanes) : [own ?? fixed]) {
        items.set(keyOf(id, slice), {
          component,
          name,
          occurrence,
          shard,
          slice,
          fixture,
          repeated,
          earlier: [],
          current: [],
        });
      }
    }
  }
  return items;
}

function collect(planned: Map<string, PlannedPart>, shard: ShardResult): PlannedPart[] {
  const items = [...planned.values()];
  for (const step of resultsIn(shard.attempts.at(-1)))
    planned.get(keyOf(step, step.slice))?.current.push(step);
  if (shard.attempts.length > 1) {
    // An earlier attempt may have had another number of lanes, and so other slices.
    const byTest = groupBy(items, (item) => keyOf(item));
    for (const step of shard.attempts.slice(0, -1).flatMap(resultsIn))
      (planned.get(keyOf(step, step.slice)) ?? byTest.get(keyOf(step))?.[0])?.earlier.push(step);
  }
  return items;
}

function resultsIn(record: RunRecord | undefined): Step[] {
  return record?.steps.filter((step) => !isExecution(step) || !step.check) ?? [];
}

function addReruns(
  planned: readonly PlannedPart[],
  plan: RunRecord,
  shards: readonly ShardResult[],
  reruns: readonly RunRecord[],
): void {
  const byKey = new Map<string, PlannedPart[]>();
  for (const item of planned) addToGroup(byKey, keyOf(item, item.slice), item);
  for (const rerun of reruns) {
    // A rerun answers the attempts that it saw. For a shard with no record, any of the others' will do.
    const seen = rerun.planned?.rerunOfRuns && new Set(rerun.planned.rerunOfRuns);
    const saw = (record: RunRecord | undefined): boolean => !seen || seen.has(record?.header.runId ?? '');
    const sawAny = shards.some(({ attempts }) => attempts.some(saw));
    const unlike = narrowedOtherwise(plan, rerun);
    const added = resultsIn(rerun).filter(
      (step) => (isExecution(step) || !step.partial) && !unlike.has(keyOf(step)),
    );
    for (const [key, steps] of groupBy(added, (step) => keyOf(step, step.slice))) {
      // A fixture is planned for several shards. Its rerun speaks for those where it still has to pass.
      const candidates = byKey.get(key) ?? [];
      const open = candidates.length > 1 ? candidates.filter((item) => isOpen(judge(item))) : [];
      for (const item of open.length > 0 ? open : candidates.slice(0, 1)) {
        const latest = item.shard.attempts.at(-1);
        const list = (latest ? saw(latest) : sawAny) ? item.current : item.earlier;
        for (const step of steps) list.push(step);
      }
    }
  }
}

function isOpen(part: Part): boolean {
  return needsRerun(part.outcome) || isUnchecked(part);
}

function summarize(items: [PlannedPart, ...PlannedPart[]]): TestResult {
  const [first] = items;
  const parts = items.map(judge);
  const worst = worstOf(parts, ({ outcome }) => outcome) as Part;
  const distinct = first.repeated ? [worst] : parts;
  const withCases = distinct.filter(({ caseResults }) => caseResults.length > 0);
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
    cases: sumCases(distinct.flatMap(({ cases }) => cases ?? [])),
    caseResults:
      withCases.length > 1
        ? withCases.flatMap(({ caseResults }) => caseResults).sort(worstFirst)
        : (withCases[0]?.caseResults ?? NO_CASES),
    rate: worst.rate,
  };
}

function judge({ shard, slice, earlier, current }: PlannedPart): Part {
  const whyMissing = shard.state === 'missing' ? `shard ${shard.index} left no record` : 'it never started';
  return judgePart(
    { slice, steps: [...earlier, ...current], superseded: earlier.length },
    shard.index,
    whyMissing,
  );
}
