// How many cases have each outcome.
import { sum } from '../base/collections.js';
import type { CaseResult, CaseCounts } from '../model/cases.js';
import { isFailure } from '../model/status.js';
import type { Execution } from '../record/runRecord.js';
import { count } from '../text/phrases.js';
import { namesItsFailures } from '../verdict/caseLedger.js';
import {
  type JudgedCase,
  type Outcome,
  type OutcomeCounts,
  countJudgedCases,
  sumCases,
} from '../verdict/model.js';
import { listCounts } from './wording.js';

/** A test, a part or an execution. */
interface CaseHolder {
  outcome?: Outcome;
  cases?: CaseCounts & { missing?: number };
  caseResults: readonly JudgedCase[];
}

export function countCaseOutcomes(owners: readonly CaseHolder[]): OutcomeCounts {
  const counts = countJudgedCases(owners.filter(({ cases }) => cases));
  const {
    passed = 0,
    failed = 0,
    skipped = 0,
    missing = 0,
  } = sumCases(owners.flatMap(({ cases }) => cases ?? [])) ?? {};
  // A test passes with failed cases only if they fail on purpose.
  counts['expected-failure'] += sum(owners, ({ outcome, cases }) =>
    outcome === 'passed' ? (cases?.failed ?? 0) : 0,
  );
  return {
    ...counts,
    // A framework may count failures that it does not name.
    failed: Math.max(0, failed - counts.crashed - counts.timeout - counts['expected-failure']),
    passed: Math.max(0, passed - counts.flaky),
    skipped,
    missing,
  };
}

export function failedCasesIn(execution: Execution): CaseResult[] {
  const { caseResults = [] } = execution;
  return namesItsFailures(execution) ? caseResults.filter(({ status }) => isFailure(status)) : [];
}

/** `900 cases: 897 passed, 3 failed` */
export function describeCases(owner: CaseHolder): string {
  const counts = countCaseOutcomes([owner]);
  const total = sum(Object.values(counts), (amount) => amount);
  return count(total, 'case') + (total === counts.passed ? '' : `: ${listCounts(counts)}`);
}
