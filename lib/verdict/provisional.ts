// Leak checks and tear-downs run when a process ends, so a pass stands only if its process got through them.
import { isFailure } from '../model/status.js';
import type { Execution } from '../record/runRecord.js';
import { type CaseLedger, isRealFailure, readCaseResults, listChain } from './caseLedger.js';
import type { OrderedExecution } from './history.js';
import { findKnownFailure } from './knownFailures.js';

/** A case whose passes or skips all came from processes that did not end cleanly. `execution` is the latest. */
export interface Provisional {
  /** Undefined if the execution's case file is lost, or if only the driver has to finish. */
  name?: string;
  execution: Execution;
  /** The case's line in the execution's case file, from 0. Undefined if only the driver has to finish. */
  line?: number;
  passed: boolean;
}

/** The driver did not exit with the framework's code 1, so a check of its own may have failed and must run again. */
export function needsDriver({ execution: { driver, end, diagnosis } }: Provisional): boolean {
  return driver === true && end === 'unknown' && (diagnosis?.exitCode ?? 1) !== 1;
}

/** Loads all case names of a process that died, so call it only when nothing else keeps the test from being green. */
export function findProvisional({ ordered, counts, counted, entries, judged }: CaseLedger): Provisional[] {
  const results = ordered.filter(counts);
  const vouchers = results
    .map(({ execution }) => execution)
    .filter(({ status, end }) => !isFailure(status) && end === 'clean');
  const usualLines = new Set(vouchers.flatMap(({ lastLines }) => lastLines ?? []));
  // `trustExitCode` can be out of date. A check added since then shows as a last line that no voucher printed.
  const isClean = ({ end, status, lastLines = [] }: Execution): boolean =>
    end === 'clean' &&
    (!isFailure(status) || vouchers.length === 0 || lastLines.every((line) => usualLines.has(line)));
  // A known failure of the whole test excuses any failure at the process's end, so there is nothing to confirm.
  const unclean = results.filter(
    ({ execution }) => !isClean(execution) && execution.status !== 'skipped' && !findKnownFailure(execution),
  );
  if (unclean.length === 0) return findUnvouched(counted, vouchers);
  const isAfterFailures = (name: string, order: number): boolean => {
    const entry = entries.get(name);
    return !entry || listChain(entry).every((link) => !isRealFailure(link) || link.source.order < order);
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
  for (const { name, outcome } of judged) if (outcome === 'expected-failure') byName.delete(name);
  for (const { execution, order } of byName.size > 0 ? results : []) {
    for (const { name, status } of isClean(execution) ? readCaseResults(execution) : []) {
      const own = byName.get(name);
      if (!own || (needsDriver(own) && !execution.driver)) continue;
      const isAsGood = status === 'passed' || (status === 'skipped' && !own.passed);
      if (isAsGood && isAfterFailures(name, order)) byName.delete(name);
    }
  }
  return unnamed.length + byName.size > 0
    ? [...unnamed, ...byName.values()]
    : findUnvouched(counted, vouchers);
}

/**
 * What has to run so that a failed execution gets a voucher: one that ended cleanly, with no failure. It shows what the
 * program normally prints at its end, and what else a driver starts, since a driver may stop at a failure. One passing
 * case is enough, and a driver needs no case at all.
 */
function findUnvouched(counted: readonly OrderedExecution[], vouchers: readonly Execution[]): Provisional[] {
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
