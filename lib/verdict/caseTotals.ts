// Counts the cases of a part, each once, however many processes and attempts ran it.
import { sum } from '../base/collections.js';
import type { Cases } from '../model/cases.js';
import type { Execution } from '../record/runRecord.js';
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
  if (verdicts.length === 0) return { ran, passed, skipped, failed, missing: neverRan };

  const amount = (wanted: string): number => sum(verdicts, ({ outcome }) => Number(outcome === wanted));
  const [flaky, voided] = [amount('flaky'), amount('missing')];
  const unnamed = sum(counted, ({ cases, caseResults }) => (caseResults ? 0 : (cases?.failed ?? 0)));
  const finallyFailed = verdicts.length - flaky - voided + unnamed;
  const others = Math.max(0, ran - voided - finallyFailed);
  const finallySkipped = Math.min(others, skipped);
  // A program that runs each case twice reports two failures for one case, and the second is no pass.
  const failedTwice = sum(counted, failuresOfOneName);
  const finallyPassed = Math.max(0, others - finallySkipped - failedTwice);
  return {
    ran: finallyPassed + finallySkipped + finallyFailed,
    passed: finallyPassed,
    skipped: finallySkipped,
    failed: finallyFailed,
    missing: neverRan + voided,
  };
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

function failuresOfOneName({ caseResults = [] }: Execution): number {
  const names = new Set<string>();
  let failures = 0;
  for (const { name, status } of caseResults) {
    if (status === 'passed' || status === 'skipped') continue;
    names.add(name);
    failures++;
  }
  return failures - names.size;
}
