// junit.xml: one testcase for each test.
import { addToGroup } from '../../base/collections.js';
import { displayName } from '../../model/tests.js';
import type { Execution } from '../../record/runRecord.js';
import { truncate } from '../../text/printable.js';
import { OUTCOMES, type Part, type Report, type TestResult, isDoubtful } from '../../verdict/model.js';
import { excerptOfOutput } from '../excerpt.js';
import {
  type SuiteTest,
  caseFailure,
  countsAsFailure,
  partFailure,
  partsToShow,
  processFailure,
  explainFailure,
} from '../failure.js';
import { type ReportedCause, buildFindings } from '../findings.js';
import { OUTCOME_WORDS } from '../wording.js';
import { BoundedFile, GITLAB_LIMITS } from './boundedFile.js';
import {
  MESSAGE_LINES,
  describeFailure,
  element,
  isFailureOrError,
  testcaseKind,
  renderDocument,
  testcase,
  createTestsuites,
  text,
} from './document.js';
import type { Testcase } from './testcases.js';

export const JUNIT_MARK = '<testsuites name="rocm-ctest"';

const MOST_CAUSES_OF_A_TEST = 10;
const MOST_EARLIER_FAILURES = 10;

export function renderJunit(report: Report, limits = GITLAB_LIMITS): (Buffer | string)[] {
  const { causes, tolerated } = buildFindings(report);
  const causesByTest = new Map<TestResult, ReportedCause[]>();
  for (const cause of [...causes, ...tolerated])
    for (const test of cause.cases.keys()) addToGroup(causesByTest, test, cause);

  const testsuites = createTestsuites(report);
  const file = new BoundedFile(limits);
  const rank = ({ outcome }: TestResult): number =>
    outcome === 'passed' ? OUTCOMES.length : OUTCOMES.indexOf(outcome);
  const all = testsuites.flatMap((testsuite) => testsuite.tests.map((test) => ({ testsuite, test })));
  let absent = 0;
  for (const { testsuite, test } of all.sort((a, b) => rank(a.test) - rank(b.test))) {
    const { name, suite } = testsuite;
    const testCauses = file.hasRoomForDetails ? (causesByTest.get(test) ?? []) : undefined;
    if (file.add(testsuite, () => renderTest({ suite, test }, name, testCauses))) continue;
    absent++;
    if (isFailureOrError(testcaseKind(test.outcome, suite.strict))) file.droppedFailures++;
  }
  return renderDocument('rocm-ctest', report, testsuites, file.remarks(absent, 'test'));
}

/** `causes` are the causes of the test's cases. Undefined means that the file has no room for details. */
function renderTest(
  subject: SuiteTest,
  suiteName: string,
  causes: readonly ReportedCause[] | undefined,
): Testcase {
  const { suite, test } = subject;
  const { outcome, worst, seconds, occurrence = 1 } = test;
  const kind = testcaseKind(outcome, suite.strict);
  const message = kind && truncate(explainFailure(partFailure(subject, worst)), 2000);
  const details =
    causes && (isFailureOrError(kind) || isDoubtful(outcome)) ? text(describeTest(subject, causes)) : '';
  const children = kind
    ? [element(kind, { type: kind === 'skipped' ? undefined : outcome, message }, details)]
    : [];
  if (causes && kind === 'skipped') children.push(element('system-out', {}, text(worst.deciding?.output)));
  for (const part of causes && kind !== 'skipped' ? test.parts : [])
    children.push(
      ...earlierFailures(part).map((execution) => renderAttempt(execution, kind ? 'rerun' : 'flaky')),
    );
  if (!kind && details !== '') children.push(element('system-out', {}, details));
  const classname = occurrence === 1 ? suiteName : `${suiteName}-${occurrence}`;
  return testcase(test.name, classname, kind, seconds, children.join(''));
}

/** What went wrong outside its cases, and an example of each cause among them. */
function describeTest(subject: SuiteTest, causes: readonly ReportedCause[]): string {
  const { test } = subject;
  const ofParts = partsToShow(test).flatMap((part) => {
    const failures = part.processOutcomes?.map((ofProcess) => processFailure(subject, part, ofProcess)) ?? [];
    if (part.lacksCases && failures.length === 0) failures.push(partFailure(subject, part));
    return failures.map(
      (failure) => `${displayName(test, part.slice)}: ${describeFailure(failure, Infinity)}`,
    );
  });
  const ofCases = causes.slice(0, MOST_CAUSES_OF_A_TEST).flatMap(({ cases, traits }) => {
    const [result, ...others] = cases.get(test) ?? [];
    if (!result) return [];
    const like =
      others.length > 0 ? ` and ${others.length} more${traits.map((trait) => `; ${trait}`).join('')}` : '';
    return `Case ${result.name}${like}: ${describeFailure(caseFailure(subject, result), MESSAGE_LINES)}`;
  });
  return [...ofParts, ...ofCases].join('\n\n');
}

/** The failed attempts other than the deciding one. Rounds of `--repeat` are not attempts: the rate covers them. */
function earlierFailures({ executions, deciding }: Part): Execution[] {
  return executions
    .filter(
      (execution) => execution !== deciding && countsAsFailure(execution) && execution.round === undefined,
    )
    .slice(-MOST_EARLIER_FAILURES);
}

function renderAttempt({ status, cause, output, seconds }: Execution, prefix: 'rerun' | 'flaky'): string {
  const attributes = { type: status, message: cause ?? OUTCOME_WORDS[status], time: seconds.toFixed(3) };
  return element(
    `${prefix}${status === 'not-run' ? 'Error' : 'Failure'}`,
    attributes,
    element('system-out', {}, text(excerptOfOutput(output).lines.join('\n'))),
  );
}
