// junit-cases.xml: one testcase for each case. Case files are read a line at a time, and only until the file is full.
import { sum } from '../../base/collections.js';
import { isFile } from '../../base/files.js';
import { displayName } from '../../model/tests.js';
import { readCaseFile } from '../../record/caseFiles.js';
import { count } from '../../text/phrases.js';
import { truncate } from '../../text/printable.js';
import type { JudgedCase, Part, Report, TestResult } from '../../verdict/model.js';
import { caseFailure, partFailure, partsToShow, explainFailure } from '../failure.js';
import { buildFindings } from '../findings.js';
import { BoundedFile, GITLAB_LIMITS } from './boundedFile.js';
import {
  MESSAGE_LINES,
  type Testsuite,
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

export const JUNIT_CASES_MARK = '<testsuites name="rocm-ctest-cases"';

/** A test, and where its cases go. */
interface CaseDestination {
  testsuite: Testsuite;
  test: TestResult;
  classname: string;
  /** The names already written. A case may have run several times, but is listed once. */
  written: Set<string>;
}

/** Undefined if the cases of no test were observed. */
export function renderJunitCases(report: Report, limits = GITLAB_LIMITS): (Buffer | string)[] | undefined {
  const testsuites = createTestsuites(report);
  const destinations = testsuites.flatMap((testsuite) =>
    testsuite.tests.map((test) => ({
      testsuite,
      test,
      classname: `${testsuite.name}.${displayName(test)}`,
      written: new Set<string>(),
    })),
  );
  const observed = destinations.filter(({ test }) => isObserved(test));
  if (observed.length === 0) return undefined;

  const file = new BoundedFile(limits);
  // Why case files hold less than their records say.
  const shortfalls = new Set<string>();
  // In order of importance, since a full file refuses the rest.
  for (const destination of destinations) addFailuresOutsideCases(file, destination);
  const destinationByTest = new Map(observed.map((destination) => [destination.test, destination]));
  for (const { example } of buildFindings(report).causes) {
    const destination = destinationByTest.get(example.test);
    if (destination && example.result) addCase(file, destination, example.result);
  }
  for (const wantsRed of [true, false])
    for (const destination of observed) addCaseResults(file, destination, wantsRed);
  for (const status of ['skipped', 'passed'] as const)
    for (const destination of observed) addFromCaseFiles(file, destination, status, shortfalls);

  const absent = sum(observed, ({ test, written }) => Math.max(0, (test.cases?.ran ?? 0) - written.size));
  const why = absent > 0 && shortfalls.size > 0 ? `because ${[...shortfalls].join(', or ')}` : undefined;
  const remarks = file.remarks(absent, 'case', why);
  const filled = testsuites.filter(({ testcases }) => testcases.totals.tests > 0);
  return renderDocument('rocm-ctest-cases', report, filled, remarks);
}

function isObserved({ caseResults, parts }: TestResult): boolean {
  return (
    caseResults.length > 0 || parts.some(({ executions }) => executions.some(({ caseFile }) => caseFile))
  );
}

/** Adds a testcase for the test itself where no case shows the failure, or where cases never ran. */
function addFailuresOutsideCases(file: BoundedFile, destination: CaseDestination): void {
  const { testsuite, test, classname } = destination;
  const { suite } = testsuite;
  for (const part of partsToShow(test)) {
    const missing = part.cases?.missing ?? 0;
    const kind = missing > 0 ? 'error' : testcaseKind(part.outcome, suite.strict);
    if (!kind || !isFailureOrError(kind) || (missing === 0 && isExplainedByCases(part, suite.strict)))
      continue;
    const failure = partFailure({ suite, test }, part);
    const message = missing > 0 ? `${count(missing, 'case')} never ran` : explainFailure(failure);
    const added = file.add(testsuite, () => {
      const details = file.hasRoomForDetails ? text(describeFailure(failure, Infinity)) : '';
      const child = element(kind, { type: missing > 0 ? 'missing' : part.outcome, message }, details);
      return testcase(displayName(test, part.slice), classname, kind, 0, child);
    });
    if (!added) file.droppedFailures++;
  }
}

function isExplainedByCases({ caseResults, lacksCases }: Part, strict: boolean): boolean {
  return !lacksCases && caseResults.some(({ outcome }) => isFailureOrError(testcaseKind(outcome, strict)));
}

function addCaseResults(file: BoundedFile, destination: CaseDestination, wantsRed: boolean): void {
  const { strict } = destination.testsuite.suite;
  for (const result of destination.test.caseResults) {
    if (
      isFailureOrError(testcaseKind(result.outcome, strict)) !== wantsRed ||
      destination.written.has(result.name)
    )
      continue;
    if (!addCase(file, destination, result) && wantsRed) file.droppedFailures++;
  }
}

function addCase(file: BoundedFile, destination: CaseDestination, result: JudgedCase): boolean {
  const fits = file.add(destination.testsuite, () => renderCase(destination, result, file.hasRoomForDetails));
  if (fits) destination.written.add(result.name);
  return fits;
}

function renderCase(
  { testsuite, test, classname }: CaseDestination,
  result: JudgedCase,
  isDetailed: boolean,
): Testcase {
  const { name, outcome, seconds } = result;
  const failure = caseFailure({ suite: testsuite.suite, test }, result);
  const kind = testcaseKind(outcome, testsuite.suite.strict);
  const firstLine = isDetailed && kind !== 'skipped' ? result.message?.trim().split('\n', 1)[0] : undefined;
  const message = truncate([explainFailure(failure), firstLine].filter(Boolean).join(': '), 500);
  const details = isDetailed ? text(describeFailure(failure, MESSAGE_LINES)) : '';
  const child = kind
    ? element(kind, { type: outcome, message }, details)
    : element('flakyFailure', { type: outcome, message }, element('system-out', {}, details));
  return testcase(name, classname, kind, seconds, child);
}

function addFromCaseFiles(
  file: BoundedFile,
  destination: CaseDestination,
  wanted: 'passed' | 'skipped',
  shortfalls: Set<string>,
): void {
  const { testsuite, test, classname, written } = destination;
  if (file.isFull || (wanted === 'skipped' && !test.cases?.skipped)) return;
  const superseded = new Set(testsuite.suite.shards.flatMap(({ attempts }) => attempts.slice(0, -1)));
  const executions = test.parts
    .flatMap((part) => part.executions)
    .filter(({ record }) => !superseded.has(record));
  const kind = wanted === 'skipped' ? wanted : undefined;
  const child = kind ? element(kind, {}) : '';
  for (const { caseFile, cases, voided, status: ending } of executions.reverse()) {
    if (caseFile === undefined || (voided && wanted === 'skipped')) continue;
    let lines = 0;
    for (const { name, status, seconds } of readCaseFile(caseFile)) {
      lines++;
      if (status !== wanted || written.has(name)) continue;
      if (!file.add(testsuite, () => testcase(name, classname, kind, seconds, child))) return;
      written.add(name);
    }
    if (lines >= (cases?.ran ?? 0)) continue;
    // A framework may count passes without naming them. Their names are then known only if the process finishes.
    shortfalls.add(
      ending === 'crashed' && isFile(caseFile)
        ? 'their program crashed without naming them'
        : 'case files beside the record are missing or cut short',
    );
  }
}
