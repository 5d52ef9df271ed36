// Finds the tests and cases that `show` is asked for.
import { UsageError } from '../../base/errors.js';
import { CasePatterns } from '../../model/casePatterns.js';
import type { CaseResult } from '../../model/cases.js';
import type { Execution } from '../../record/runRecord.js';
import type { SuiteTest } from '../../report/failure.js';
import { suggestNearest } from '../../text/phrases.js';
import { readCaseResults } from '../../verdict/caseLedger.js';
import type { JudgedCase, Report } from '../../verdict/model.js';

/** A wildcard may match half a million cases. */
const MOST_CASES = 20;

export interface FoundCase extends SuiteTest {
  name: string;
  /** Absent if it simply passed or was skipped. */
  judged?: JudgedCase;
  /** Oldest first. */
  results: { execution: Execution; result: CaseResult }[];
}

export function findTests({ suites }: Report, name: string | undefined): SuiteTest[] {
  const all = suites.flatMap((suite) => suite.tests.map((test) => ({ suite, test })));
  const found = all.filter(({ test }) => test.name === (name ?? test.name));
  if (name === undefined || found.length > 0) return found;
  const nearest = suggestNearest(
    name,
    all.map(({ test }) => test.name),
  );
  throw new UsageError(`--test: these results have no test "${name}".${nearest}`);
}

/** The first MOST_CASES matches, with the cases that did not pass first. `more` counts the results left out. */
export function findCases(
  subjects: readonly SuiteTest[],
  pattern: string,
): { cases: FoundCase[]; more: number } {
  const patterns = new CasePatterns([pattern]);
  const matches = (name: string): boolean => name === pattern || patterns.matching(name).length > 0;
  const cases: FoundCase[] = [];
  let more = 0;
  for (const subject of subjects) {
    for (const judged of subject.test.caseResults)
      if (cases.length < MOST_CASES && matches(judged.name))
        cases.push({ ...subject, name: judged.name, judged, results: [] });
  }
  for (const subject of subjects) {
    const byName = new Map(
      cases.filter(({ test }) => test === subject.test).map((found) => [found.name, found]),
    );
    for (const execution of subject.test.parts.flatMap(({ executions }) => executions)) {
      for (const result of readCaseResults(execution)) {
        const { name } = result;
        if (!matches(name)) continue;
        if (!byName.has(name) && cases.length < MOST_CASES) {
          const found = { ...subject, name, results: [] };
          byName.set(name, found);
          cases.push(found);
        }
        if (byName.has(name)) byName.get(name)?.results.push({ execution, result });
        else more++;
      }
    }
  }
  if (cases.length > 0) return { cases, more };
  const failed = subjects.flatMap(({ test }) => test.caseResults.slice(0, 10_000).map(({ name }) => name));
  throw new UsageError(
    `--case: these results have no case "${pattern}".${suggestNearest(pattern, failed) || ' A * stands for any text.'}`,
  );
}
