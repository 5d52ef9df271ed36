// Matches tests and cases to the entries of `--known-failures`. Each result uses the entries of its own record.
import { groupBy } from '../base/collections.js';
import { CasePatterns } from '../model/casePatterns.js';
import { isFailure } from '../model/status.js';
import type { TestId } from '../model/tests.js';
import type { KnownFailure } from '../record/events.js';
import type { Execution } from '../record/runRecord.js';
import { worstFirst } from './attempts.js';
import type { JudgedCase } from './model.js';

/** An index of the entries by name, since a test can have a million cases to look up. */
export class KnownFailures {
  private readonly byTest: Map<string | undefined, KnownFailure[]>;
  private readonly byCase: Map<string | undefined, KnownFailure[]>;
  private readonly tests: CasePatterns;
  private readonly cases: CasePatterns;

  constructor(readonly entries: readonly KnownFailure[]) {
    this.byTest = groupBy(
      entries.filter((entry) => entry.case === undefined),
      ({ test }) => test,
    );
    this.byCase = groupBy(entries, (entry) => entry.case);
    this.tests = new CasePatterns(entries.flatMap(({ test }) => test ?? []));
    this.cases = new CasePatterns(entries.flatMap((entry) => entry.case ?? []));
  }

  /** The entries that name this very case, or without `caseName` the whole test. Exact ones come first. */
  naming({ component, name }: TestId, caseName?: string): KnownFailure[] {
    const named =
      caseName === undefined
        ? this.tests.matching(name).flatMap((pattern) => this.byTest.get(pattern) ?? [])
        : this.cases.matching(caseName).flatMap((pattern) => this.byCase.get(pattern) ?? []);
    return named.filter(
      (entry) =>
        (entry.component ?? component) === component &&
        (entry.test === undefined || this.tests.matching(name).includes(entry.test)),
    );
  }

  /** The entry by which a failure of the test, or of one of its cases, is expected. */
  expecting(test: TestId, caseName?: string): KnownFailure | undefined {
    if (this.entries.length === 0) return undefined;
    return (caseName === undefined ? undefined : this.naming(test, caseName)[0]) ?? this.naming(test)[0];
  }
}

const NONE: readonly KnownFailure[] = [];
const indexes = new WeakMap<readonly KnownFailure[], KnownFailures>();

export function knownFailuresIn({ record }: Pick<Execution, 'record'>): KnownFailures {
  const entries = record.header.knownFailures ?? NONE;
  const index = indexes.get(entries) ?? new KnownFailures(entries);
  indexes.set(entries, index);
  return index;
}

/** The entry by which a failure of this execution's test, or of one of its cases, is expected. */
export function findKnownFailure(execution: Execution, caseName?: string): KnownFailure | undefined {
  return knownFailuresIn(execution).expecting(execution, caseName);
}

/** Whether every failure in the execution is a known one. Cases that it did not reach are not considered. */
export function failedAsExpected(execution: Execution): boolean {
  const { status, end, caseResults = [] } = execution;
  if (!isFailure(status) || status === 'not-run') return false;
  if (end === 'failed') return findKnownFailure(execution) !== undefined;
  return caseResults.every((result) => !isFailure(result.status) || findKnownFailure(execution, result.name));
}

export function formatReason({ reason, issue }: KnownFailure): string {
  return issue === undefined ? reason : `${reason}, see ${issue}`;
}

/** Turns the failures that are known into expected ones, in place. */
export function excuseCases(cases: JudgedCase[]): JudgedCase[] {
  for (const judged of cases) {
    const known = findKnownFailure(judged.execution, judged.name);
    if (!known || !(isFailure(judged.outcome) || (judged.outcome === 'flaky' && known.flaky))) continue;
    judged.explanation = `known failure: ${formatReason(known)} (${judged.explanation})`;
    judged.outcome = 'expected-failure';
    judged.knownFailure = known;
  }
  return cases.sort(worstFirst);
}
