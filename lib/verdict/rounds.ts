// Combines the rounds of `--repeat` and `--until-failure`: a failure in any round stands, and gets a failure rate.
import { addToGroup, greatest, groupBy, sum } from '../base/collections.js';
import { isFailure } from '../model/status.js';
import { readCaseFile } from '../record/caseFiles.js';
import type { Execution } from '../record/runRecord.js';
import { worstFirst, findWorst } from './attempts.js';
import type { ExecutionHistory } from './history.js';
import { type JudgedCase, type FailureRate, type Outcome, type Part, hasNoResult } from './model.js';

export type Round = Omit<Part, 'shard' | 'slice' | 'executions' | 'history'>;

interface RoundResult {
  execution: Execution;
  failed: boolean;
}

/** One history for each round of each run, so that no later round mends a failure. Superseded runs join the first. */
export function roundsIn(history: ExecutionHistory): ExecutionHistory[] {
  const superseded = history.executions.slice(0, history.superseded);
  const current = history.executions.slice(history.superseded);
  const [first = [], ...later] = groupBy(
    current,
    ({ record, round }) => `${record.header.runId} ${round ?? 1}`,
  ).values();
  return [
    { ...history, executions: [...superseded, ...first] },
    ...later.map((executions) => ({ ...history, executions, superseded: 0 })),
  ];
}

/** A round that was cut short counts for nothing, unless it had failed by then. */
export function combineRounds(all: readonly Round[], owed: number): Round {
  const first = all[0] as Round;
  const rounds = all.filter(({ outcome }) => !hasNoResult(outcome));
  const roundsLeft = Math.max(0, owed - rounds.length);
  if (rounds.length === 0) return { ...first, roundsLeft };
  // A share that holds no case owes no rounds.
  if (all.length === 1 && first.counted.length === 0 && first.outcome === 'passed') return first;
  const worst = findWorst(rounds, ({ outcome }) => outcome) ?? first;
  const ended = rounds.filter(({ outcome }) => outcome !== 'skipped' && outcome !== 'disabled');
  const rate = computeRate(
    ended.flatMap(({ deciding, outcome }) =>
      deciding ? { execution: deciding, failed: hasFailed(outcome) } : [],
    ),
  );
  const caseResults = combineCases(rounds, ended);
  const isShort = roundsLeft > 0 && !isFailure(worst.outcome);
  const remarks = [
    rate.failed > 0 && describeRate(rate),
    isShort && `only ${rounds.length} of ${owed} rounds ran`,
  ];
  return {
    ...worst,
    outcome: isShort ? 'missing' : worst.outcome,
    explanation: [worst.explanation, ...remarks].filter(Boolean).join('; ') || undefined,
    caseResults,
    processOutcomes: worst.processOutcomes ?? rounds.find((round) => round.processOutcomes)?.processOutcomes,
    cases: countCases([worst, ...rounds], caseResults),
    roundsLeft,
    rate,
  };
}

/** The counts of the round that got furthest, with the cases that failed only in other rounds moved to `failed`. */
function countCases(rounds: readonly Round[], judged: readonly JudgedCase[]): Round['cases'] {
  const { cases, caseResults = [] } = greatest(rounds, (round) => round.cases?.ran ?? -1) ?? {};
  if (!cases) return undefined;
  const failedIn = (some: readonly JudgedCase[]): number =>
    sum(some, ({ outcome }) => Number(hasFailed(outcome)));
  const totals = { ...cases };
  let elsewhere = failedIn(judged) - failedIn(caseResults);
  for (const kind of ['passed', 'skipped', 'missing'] as const) {
    const moved = Math.min(elsewhere, totals[kind]);
    totals[kind] -= moved;
    totals.failed += moved;
    elsewhere -= moved;
  }
  return { ...totals, ran: totals.passed + totals.skipped + totals.failed };
}

/** "failed 3 of 200", and the same for each GPU if there were several. */
function describeRate({ failed, runs, byGpu }: FailureRate): string {
  const severalHosts = byGpu.some(({ host }) => host !== byGpu[0]?.host);
  const locations = byGpu.map(
    (own) =>
      `${own.failed} of ${own.runs} on GPU ${own.gpus.join(', ')}${severalHosts ? ` of ${own.host}` : ''}`,
  );
  return `failed ${failed} of ${runs}${locations.length > 1 ? ` (${locations.join(', ')})` : ''}`;
}

function hasFailed(outcome: Outcome): boolean {
  return isFailure(outcome) || outcome === 'expected-failure';
}

function combineCases(rounds: readonly Round[], ended: readonly Round[]): JudgedCase[] {
  const byName = groupBy(
    rounds.flatMap(({ caseResults }) => caseResults),
    ({ name }) => name,
  );
  if (byName.size === 0) return [];
  const runs = new Map<string, RoundResult[]>();
  for (const round of ended) {
    const failures = round.caseResults.filter(({ outcome }) => hasFailed(outcome));
    for (const { name, execution } of failures) addToGroup(runs, name, { execution, failed: true });
    const failed = new Set(failures.map(({ name }) => name));
    for (const [name, execution] of passesIn(round, byName))
      if (!failed.has(name)) addToGroup(runs, name, { execution, failed: false });
  }
  return [...byName]
    .map(([name, judged]): JudgedCase => {
      const worst = findWorst(judged, ({ outcome }) => outcome) ?? judged[0];
      const rate = computeRate(runs.get(name) ?? []);
      if (rate.failed === 0) return worst;
      const lead = worst.explanation === 'failed' ? '' : `${worst.explanation}; `;
      return Object.assign(worst, { explanation: `${lead}${describeRate(rate)}`, rate });
    })
    .sort(worstFirst);
}

/** Where each of `names` passed in this round. Without case files, a complete round is assumed to have run them all. */
function passesIn({ counted, cases }: Round, names: ReadonlyMap<string, unknown>): Map<string, Execution> {
  const passes = new Map<string, Execution>();
  let lines = 0;
  for (const execution of counted) {
    for (const { name, status } of execution.caseFile === undefined ? [] : readCaseFile(execution.caseFile)) {
      lines++;
      if (status === 'passed' && names.has(name)) passes.set(name, execution);
    }
  }
  const [execution] = counted;
  if (lines === 0 && execution && !cases?.missing)
    for (const name of names.keys()) passes.set(name, execution);
  return passes;
}

function computeRate(runs: readonly RoundResult[]): FailureRate {
  const failures = (some: readonly RoundResult[]): number => sum(some, ({ failed }) => Number(failed));
  const byGpu = [
    ...groupBy(runs, ({ execution }) => `${execution.record.header.host}\0${execution.gpus.join()}`).values(),
  ]
    .map((same) => {
      const { record, gpus } = same[0].execution;
      return { host: record.header.host, gpus, failed: failures(same), runs: same.length };
    })
    .sort((a, b) => (a.gpus[0] ?? 0) - (b.gpus[0] ?? 0));
  return { failed: failures(runs), runs: runs.length, byGpu };
}
