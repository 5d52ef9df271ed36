// junit.xml: one testcase for each test.
import { displayName } from '../../model/tests.js';
import type { Execution } from '../../record/runRecord.js';
import {
  type Part,
  type Report,
  type SuiteResult,
  type TestResult,
  isDoubtful,
} from '../../verdict/model.js';
import { detailsOf, explainPart, toPlainText } from '../details.js';
import { countsAsFailure, tellingExecution } from '../findings.js';
import { OUTCOME_WORDS } from '../wording.js';
import { element, kindOf, renderDocument, testcase, testsuitesOf, text } from './document.js';
import type { Testcase } from './testcases.js';

export const JUNIT_MARK = '<testsuites name="rocm-ctest"';

const MOST_CASES_OF_A_PART = 10;
const MOST_EARLIER_FAILURES = 10;

export function renderJunit(report: Report): (Buffer | string)[] {
  const testsuites = testsuitesOf(report);
  for (const { name, suite, tests, testcases } of testsuites)
    for (const test of tests) testcases.add(renderTest(suite, test, name));
  return renderDocument('rocm-ctest', report, testsuites);
}

export function describePart(suite: SuiteResult, test: TestResult, part: Part, mostCases: number): string {
  return [
    `${displayName(test, part.slice)}: ${explainPart(part) || OUTCOME_WORDS[part.outcome]}`,
    toPlainText(detailsOf({ suite, test, part }, mostCases)),
    tellingExecution(part)?.output,
  ]
    .filter(Boolean)
    .join('\n');
}

function renderTest(suite: SuiteResult, test: TestResult, suiteName: string): Testcase {
  const { outcome, worst, seconds, occurrence = 1 } = test;
  const kind = kindOf(outcome, suite.strict);
  const message = explainPart(worst) || OUTCOME_WORDS[outcome];
  const details = (): string =>
    text(
      test.parts
        .filter((part) => part.outcome !== 'passed')
        .map((part) => describePart(suite, test, part, MOST_CASES_OF_A_PART))
        .join('\n\n'),
    );
  const children: string[] = [];
  if (kind === 'skipped')
    children.push(element('skipped', { message }), element('system-out', {}, text(worst.deciding?.output)));
  else if (kind) children.push(element(kind, { type: outcome, message }, details()));
  for (const part of kind === 'skipped' ? [] : test.parts)
    children.push(
      ...earlierFailures(part).map((execution) => renderAttempt(execution, kind ? 'rerun' : 'flaky')),
    );
  if (!kind && isDoubtful(outcome)) children.push(element('system-out', {}, details()));
  const classname = occurrence === 1 ? suiteName : `${suiteName}-${occurrence}`;
  return testcase(test.name, classname, kind, seconds, children.join(''));
}

/** The other rounds of `--repeat` are no attempts. The rate speaks for them. */
function earlierFailures({ executions, deciding }: Part): Execution[] {
  return executions
    .filter(
      (execution) => execution !== deciding && countsAsFailure(execution) && execution.round === undefined,
    )
    .slice(-MOST_EARLIER_FAILURES);
}

function renderAttempt({ status, cause, output, seconds }: Execution, family: 'rerun' | 'flaky'): string {
  const attributes = { type: status, message: cause ?? OUTCOME_WORDS[status], time: seconds.toFixed(3) };
  return element(
    `${family}${status === 'not-run' ? 'Error' : 'Failure'}`,
    attributes,
    element('system-out', {}, text(output)),
  );
}
