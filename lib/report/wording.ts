// The words and groupings that all reports share.
import { isFailure } from '../model/status.js';
import { displayName } from '../model/tests.js';
import { count } from '../text/phrases.js';
import {
  type Counts,
  OUTCOMES,
  type Outcome,
  type Part,
  type Report,
  type SuiteResult,
  type TestResult,
  isDoubtful,
} from '../verdict/model.js';

export const OUTCOME_WORDS: Record<Outcome, string> = {
  passed: 'passed',
  failed: 'failed',
  timeout: 'timed out',
  crashed: 'crashed',
  'not-run': 'could not start',
  'expected-failure': 'failed as expected',
  flaky: 'flaky',
  suspicious: 'suspicious',
  interrupted: 'interrupted',
  missing: 'with no result',
  skipped: 'skipped',
  disabled: 'disabled',
};

/** `12 tests: 10 passed, 2 failed` */
export function describeCounts(counts: Counts): string {
  const order = ['passed' as const, ...OUTCOMES.filter((outcome) => outcome !== 'passed')];
  const total = order.reduce((tests, outcome) => tests + counts[outcome], 0);
  const details = order
    .filter((outcome) => counts[outcome] > 0)
    .map((o) => `${counts[o]} ${OUTCOME_WORDS[o]}`);
  return total === 0 ? 'no tests' : `${count(total, 'test')}: ${details.join(', ')}`;
}

/** A part that a person should look at. */
export interface Finding {
  suite: SuiteResult;
  test: TestResult;
  part: Part;
  /** The name, with its component where there are several. */
  label: string;
}

/** The failures, and after them the flaky and suspicious passes. */
export function findingsOf(report: Report): Finding[] {
  const findings = report.suites.flatMap((suite) =>
    suite.tests.flatMap((test) =>
      test.parts
        .filter(({ outcome }) => isFailure(outcome) || isDoubtful(outcome))
        .map((part) => {
          const where =
            report.suites.length > 1 || suite.header.components.length > 1 ? `${test.component}: ` : '';
          return { suite, test, part, label: `${where}${displayName(test, part.slice)}` };
        }),
    ),
  );
  return findings.sort((a, b) => Number(isDoubtful(a.part.outcome)) - Number(isDoubtful(b.part.outcome)));
}

/** The execution that explains the outcome. For a flaky test that is its last failure. */
export function tellingExecution({ outcome, deciding, executions }: Part): Part['deciding'] {
  return outcome === 'flaky' ? executions.findLast(({ status }) => isFailure(status)) : deciding;
}

export function tellingOutput(part: Part): string | undefined {
  return tellingExecution(part)?.output;
}
