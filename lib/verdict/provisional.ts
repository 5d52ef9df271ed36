// Leak checks and tear-downs run when a process ends, so a pass stands only if its process got through them.
import { greatest } from '../base/collections.js';
import { isFailure } from '../model/status.js';
import type { Execution } from '../record/runRecord.js';
import { type CaseBook, isRealFailure, resultsOf, runsOf } from './caseVerdicts.js';
import type { Try } from './history.js';
import { knownFailureOf } from './knownFailures.js';

/** The latest result of a case, none of whose results came from a clean end. */
export interface Provisional {
  /** Undefined for the cases of an execution whose case file is lost. */
  name?: string;
  execution: Execution;
  /** How many cases came before it in that execution. */
  line: number;
  passed: boolean;
}

/** It holds every name of a process that died, so ask only when nothing else keeps the test from being green. */
export function findProvisional({ tries, counts, counted, entries, verdicts }: CaseBook): Provisional[] {
  const results = tries.filter(counts);
  const vouchers = results
    .map(({ execution }) => execution)
    .filter(({ status, end }) => !isFailure(status) && end === 'clean');
  const usualLines = greatest(vouchers, linesOf)?.linesAfterEnd ?? (vouchers.length > 0 ? 0 : Infinity);
  // Beside a failed case the exit code cannot show that a check after the framework's end has failed too. Its words do.
  const isClean = (execution: Execution): boolean =>
    execution.end === 'clean' && !(isFailure(execution.status) && linesOf(execution) > usualLines);
  // A known failure of the whole test would excuse whatever its end could show.
  const unclean = results.filter(
    ({ execution }) => !isClean(execution) && execution.status !== 'skipped' && !knownFailureOf(execution),
  );
  if (unclean.length === 0) return unvouched(counted, vouchers);
  const isAfterFailures = (name: string, order: number): boolean => {
    const entry = entries.get(name);
    return !entry || runsOf(entry).every((run) => !isRealFailure(run) || run.source.order < order);
  };

  const byName = new Map<string, Provisional>();
  const unnamed: Provisional[] = [];
  const countedTries = new Set(counted);
  for (const attempt of unclean) {
    const { execution, order } = attempt;
    const isCounted = countedTries.has(attempt);
    let lines = 0;
    for (const { name, status } of resultsOf(execution)) {
      const line = lines++;
      if (isFailure(status) || !(isCounted || byName.has(name) || entries.has(name))) continue;
      const passed = status === 'passed' || byName.get(name)?.passed === true;
      if (isAfterFailures(name, order)) byName.set(name, { name, execution, line, passed });
    }
    if (isCounted && lines < (execution.cases?.ran ?? 0))
      unnamed.push({ execution, line: lines, passed: true });
  }
  for (const { name, outcome } of verdicts) if (outcome === 'expected-failure') byName.delete(name);
  for (const { execution, order } of byName.size > 0 ? results : []) {
    for (const { name, status } of isClean(execution) ? resultsOf(execution) : []) {
      const isAsGood = status === 'passed' || (status === 'skipped' && byName.get(name)?.passed === false);
      if (isAsGood && byName.has(name) && isAfterFailures(name, order)) byName.delete(name);
    }
  }
  return unnamed.length + byName.size > 0 ? [...unnamed, ...byName.values()] : unvouched(counted, vouchers);
}

function linesOf({ linesAfterEnd = 0 }: Execution): number {
  return linesAfterEnd;
}

/**
 * `vouchers` exited with 0. It takes one to show what a program usually prints at its end, and one through a driver to
 * show what else that starts, since it may stop at a program that fails. One pass is enough for that.
 */
function unvouched(counted: readonly Try[], vouchers: readonly Execution[]): Provisional[] {
  const lacksVoucher = (own: Execution): boolean =>
    own.driver ? !vouchers.some(({ driver }) => driver) : linesOf(own) > 0 && vouchers.length === 0;
  const execution = counted
    .map((attempt) => attempt.execution)
    .find((own) => isFailure(own.status) && !knownFailureOf(own) && lacksVoucher(own));
  if (!execution) return [];
  let line = 0;
  for (const { name, status } of resultsOf(execution)) {
    if (!isFailure(status)) return [{ name, execution, line, passed: status === 'passed' }];
    line++;
  }
  return [];
}
