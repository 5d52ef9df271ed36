// Leak checks and tear-downs run when a process ends, so a pass stands only if its process got through them.
import { isFailure } from '../model/status.js';
import type { Execution } from '../record/runRecord.js';
import { type CaseVerdicts, isRealFailure, readCaseResults, listRuns } from './caseVerdicts.js';
import type { OrderedExecution } from './history.js';
import { findKnownFailure } from './knownFailures.js';

/** The latest result of a case, none of whose results came from a clean end. */
export interface Provisional {
  /** Undefined for the cases of an execution whose case file is lost. */
  name?: string;
  execution: Execution;
  /** How many cases came before it in that execution. Undefined if only the driver has to get to its end. */
  line?: number;
  passed: boolean;
}

/** Its driver had an exit code of its own, so it may have a check of its own. */
export function needsDriver({ execution: { driver, end, diagnosis } }: Provisional): boolean {
  return driver === true && end === 'unknown' && (diagnosis?.exitCode ?? 1) !== 1;
}

/** It holds every name of a process that died, so ask only when nothing else keeps the test from being green. */
export function findProvisional({
  ordered,
  counts,
  counted,
  entries,
  verdicts,
}: CaseVerdicts): Provisional[] {
  const results = ordered.filter(counts);
  const vouchers = results
    .map(({ execution }) => execution)
    .filter(({ status, end }) => !isFailure(status) && end === 'clean');
  const usualLines = new Set(vouchers.flatMap(({ lastLines }) => lastLines ?? []));
  // A profile's trust in the exit code can be out of date. A check that has been added since shows by what it prints.
  const isClean = ({ end, status, lastLines = [] }: Execution): boolean =>
    end === 'clean' &&
    (!isFailure(status) || vouchers.length === 0 || lastLines.every((line) => usualLines.has(line)));
  // A known failure of the whole test would excuse whatever its end could show.
  const unclean = results.filter(
    ({ execution }) => !isClean(execution) && execution.status !== 'skipped' && !findKnownFailure(execution),
  );
  if (unclean.length === 0) return unvouched(counted, vouchers);
  const isAfterFailures = (name: string, order: number): boolean => {
    const entry = entries.get(name);
    return !entry || listRuns(entry).every((run) => !isRealFailure(run) || run.source.order < order);
  };

  const byName = new Map<string, Provisional>();
  const unnamed: Provisional[] = [];
  const countedSet = new Set(counted);
  for (const attempt of unclean) {
    const { execution, order } = attempt;
    const isCounted = countedSet.has(attempt);
    let lines = 0;
    for (const { name, status } of readCaseResults(execution)) {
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
    for (const { name, status } of isClean(execution) ? readCaseResults(execution) : []) {
      const own = byName.get(name);
      if (!own || (needsDriver(own) && !execution.driver)) continue;
      const isAsGood = status === 'passed' || (status === 'skipped' && !own.passed);
      if (isAsGood && isAfterFailures(name, order)) byName.delete(name);
    }
  }
  return unnamed.length + byName.size > 0 ? [...unnamed, ...byName.values()] : unvouched(counted, vouchers);
}

/**
 * `vouchers` exited with 0. It takes one to show what a program usually prints at its end, and one through a driver to
 * show what else that starts, since it may stop at a program that fails. One pass is enough for that, or no case at all.
 */
function unvouched(counted: readonly OrderedExecution[], vouchers: readonly Execution[]): Provisional[] {
  const lacksVoucher = ({ driver, lastLines }: Execution): boolean =>
    driver ? !vouchers.some((own) => own.driver) : lastLines !== undefined && vouchers.length === 0;
  const lacking = counted
    .map(({ execution }) => execution)
    .filter((own) => isFailure(own.status) && !findKnownFailure(own) && lacksVoucher(own));
  for (const execution of lacking) {
    let line = 0;
    for (const { name, status } of readCaseResults(execution)) {
      if (!isFailure(status)) return [{ name, execution, line, passed: status === 'passed' }];
      line++;
    }
  }
  const execution = lacking.find(({ driver }) => driver);
  return execution ? [{ execution, passed: false }] : [];
}
