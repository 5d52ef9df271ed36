// Sets what a plan promised against what its records report.
import { addToGroup, groupBy, sum, unique } from '../base/collections.js';
import type { Cases } from '../model/cases.js';
import { isFailure } from '../model/status.js';
import { type Slice, type TestId, compareTests, keyOf, splitSlice } from '../model/tests.js';
import type { EventOf } from '../record/events.js';
import type { Execution, RunRecord } from '../record/runRecord.js';
import { judgeAttempts, worstOf } from './attempts.js';
import {
  type Outcome,
  type Part,
  type ShardResult,
  type TestResult,
  hasNoResult,
  isUnchecked,
} from './model.js';

interface Owed extends TestId {
  shard: ShardResult;
  slice?: Slice;
  fixture: boolean;
  repeated: boolean;
  /** From attempts of the shard that a later one has superseded. */
  earlier: Execution[];
  current: Execution[];
}

export function reconcile(
  plan: RunRecord,
  shards: readonly ShardResult[],
  reruns: readonly RunRecord[],
): TestResult[] {
  const parts = groupBy(plan.planParts, ({ shard }) => shard);
  const owed = shards.flatMap((shard) => {
    const planned = [...(parts.get(shard.index) ?? []), ...(parts.get('every') ?? [])];
    return collect(owedBy(shard, planned, plan.header.shard.total), shard);
  });
  if (reruns.length > 0) addReruns(owed, reruns);
  return [...groupBy(owed, (item) => keyOf(item)).values()].map(summarize).sort(compareTests);
}

function owedBy(
  shard: ShardResult,
  planned: readonly EventOf<'plan-part'>[],
  total: number,
): Map<string, Owed> {
  const { split = [], lanes = 1 } = shard.attempts.at(-1)?.planned ?? {};
  const splitKeys = new Set(split.map((test) => keyOf(test)));
  const owed = new Map<string, Owed>();
  for (const { component, tests, shard: owner } of planned) {
    for (const { name, occurrence, slice: fixed, fixture = false, repeated = false } of tests) {
      const id = { component, name, occurrence };
      const own = owner === 'every' && !repeated ? { index: shard.index - 1, total } : undefined;
      for (const slice of own && splitKeys.has(keyOf(id)) ? splitSlice(own, lanes) : [own ?? fixed]) {
        owed.set(keyOf(id, slice), {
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
  return owed;
}

function collect(owed: Map<string, Owed>, shard: ShardResult): Owed[] {
  const items = [...owed.values()];
  const latest = shard.attempts.at(-1);
  for (const execution of latest?.executions ?? [])
    owed.get(keyOf(execution, execution.slice))?.current.push(execution);
  if (shard.attempts.length > 1) {
    // An earlier attempt may have had another number of lanes, and so other slices.
    const byTest = groupBy(items, (item) => keyOf(item));
    for (const execution of shard.attempts.slice(0, -1).flatMap(({ executions }) => executions)) {
      (owed.get(keyOf(execution, execution.slice)) ?? byTest.get(keyOf(execution))?.[0])?.earlier.push(
        execution,
      );
    }
  }
  return items;
}

function addReruns(owed: readonly Owed[], reruns: readonly RunRecord[]): void {
  const byKey = new Map<string, Owed[]>();
  for (const item of owed) addToGroup(byKey, keyOf(item, item.slice), item);
  const shards = unique(owed.map(({ shard }) => shard));
  for (const rerun of reruns) {
    // A rerun answers the attempts that it saw. For a shard with no record, any of the others' will do.
    const seen = rerun.planned?.rerunOfRuns && new Set(rerun.planned.rerunOfRuns);
    const saw = (record: RunRecord | undefined): boolean => !seen || seen.has(record?.header.runId ?? '');
    const sawAny = shards.some(({ attempts }) => attempts.some(saw));
    for (const [key, executions] of groupBy(rerun.executions, (execution) =>
      keyOf(execution, execution.slice),
    )) {
      // A fixture is owed by several shards. Its rerun speaks for those where it still has to pass.
      const candidates = byKey.get(key) ?? [];
      const open = candidates.filter((item) => isOpen(judge(item)));
      for (const item of open.length > 0 ? open : candidates.slice(0, 1)) {
        const latest = item.shard.attempts.at(-1);
        ((latest ? saw(latest) : sawAny) ? item.current : item.earlier).push(...executions);
      }
    }
  }
}

function isOpen(part: Part): boolean {
  return needsRerun(part.outcome) || isUnchecked(part);
}

export function needsRerun(outcome: Outcome): boolean {
  return isFailure(outcome) || hasNoResult(outcome);
}

function summarize(items: [Owed, ...Owed[]]): TestResult {
  const [first] = items;
  const parts = items.map(judge);
  const worst = worstOf(parts, ({ outcome }) => outcome) as Part;
  const counted = (first.repeated ? [worst] : parts).flatMap(({ deciding }) => deciding ?? []);
  const cases = sumCases(counted.flatMap(({ cases }) => cases ?? []));
  return {
    // Spelt out: a leading spread gives each object a hidden class of its own, which is costly at this scale.
    component: first.component,
    name: first.name,
    occurrence: first.occurrence,
    outcome: worst.outcome,
    fixture: first.fixture,
    parts,
    worst,
    seconds: sum(counted, ({ seconds }) => seconds),
    cases: cases && { ...cases, missing: 0 },
    caseResults: [],
  };
}

function judge({ shard, slice, earlier, current }: Owed): Part {
  const { outcome, deciding, explanation } = judgeAttempts(earlier, current) ?? {
    outcome: 'missing',
    explanation: shard.state === 'missing' ? `shard ${shard.index} left no record` : 'it never started',
  };
  return {
    shard: shard.index,
    slice,
    outcome,
    executions: [...earlier, ...current],
    deciding,
    explanation,
    caseResults: [],
  };
}

export function sumCases(all: readonly Cases[]): Cases | undefined {
  if (all.length < 2) return all[0];
  const total = (kind: keyof Cases): number => sum(all, (cases) => cases[kind]);
  return { ran: total('ran'), passed: total('passed'), skipped: total('skipped'), failed: total('failed') };
}
