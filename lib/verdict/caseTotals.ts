// Counts the cases of a part, each once, however many processes and attempts ran it.
import { sum } from '../base/collections.js';
import type { Cases } from '../model/cases.js';
import { isFailure } from '../model/status.js';
import { namesItsFailures } from './caseVerdicts.js';
import { type CaseTotals, type CaseVerdict, hasNoResult } from './model.js';
import type { Branch } from './portions.js';

export function totalsOf(
  branches: readonly Branch[],
  verdicts: readonly CaseVerdict[],
): CaseTotals | undefined {
  const counted = branches.flatMap(({ deciding }) => deciding ?? []);
  const reported = sumCases(counted.flatMap(({ cases }) => cases ?? []));
  const neverRan = sum(branches, missingIn);
  // A division into no portions is a share that holds no case.
  const isEmpty = branches.every(({ outcome, deciding }) => outcome === 'passed' && !deciding);
  if (!reported && !isEmpty && neverRan === 0 && verdicts.length === 0) return undefined;
  const { ran = 0, passed = 0, skipped = 0, failed = 0 } = reported ?? {};
  if (verdicts.length === 0 && !counted.some(namesItsFailures))
    return { ran, passed, skipped, failed, missing: neverRan };

  // The failures are counted by name, and each then goes where its final outcome puts it.
  const named = new Set<string>();
  const naming = counted.filter(namesItsFailures);
  for (const execution of naming)
    for (const { name, status } of execution.caseResults ?? []) if (isFailure(status)) named.add(name);
  // A case that failed only when another process repeated it is among the passes or skips already.
  const ownFailures = sum(naming, ({ cases }) => cases?.failed ?? Infinity);
  const totals = {
    passed: passed + Math.min(named.size, ownFailures),
    skipped,
    failed: sum(counted, (execution) => (namesItsFailures(execution) ? 0 : (execution.cases?.failed ?? 0))),
    missing: neverRan,
  };
  for (const { name, outcome } of verdicts) {
    if (outcome === 'flaky') continue;
    totals[outcome === 'missing' ? 'missing' : 'failed']++;
    // A failure from an earlier attempt stands if the counted one skipped the case.
    if (named.has(name) && totals.passed > 0) totals.passed--;
    else if (totals.skipped > 0) totals.skipped--;
  }
  return { ran: totals.passed + totals.skipped + totals.failed, ...totals };
}

export function sumCases(all: readonly (Cases & { missing?: number })[]): CaseTotals | undefined {
  if (all.length === 0) return undefined;
  const total = (kind: keyof CaseTotals): number => sum(all, (cases) => cases[kind] ?? 0);
  return {
    ran: total('ran'),
    passed: total('passed'),
    skipped: total('skipped'),
    failed: total('failed'),
    missing: total('missing'),
  };
}

/** How many of its cases never ran, as far as that is known. Those that it left over are its children's. */
function missingIn({ portion, outcome, deciding, children }: Branch): number {
  if (deciding?.unreached?.count !== undefined) return deciding.unreached.count;
  if (!hasNoResult(outcome) && !deciding?.unreached) return 0;
  const ended = deciding?.cases?.ran ?? deciding?.caseResults?.length ?? 0;
  return Math.max(0, (portion?.count ?? 0) - ended - sum(children, (child) => child.portion?.count ?? 0));
}
