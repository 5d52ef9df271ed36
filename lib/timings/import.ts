// Reads durations from the files that ctest and other tools have left behind.
import { XmlElement, parseXml } from '@rgrove/parse-xml';
import { groupBy, sum } from '../base/collections.js';
import { UsageError, describeError } from '../base/errors.js';
import { readUserFile } from '../base/files.js';
import type { Log } from '../base/inputs.js';
import { limits } from '../base/limits.js';
import { parseTimings } from '../plan/timings.js';
import type { CaseLine } from '../record/caseFiles.js';
import { nodeFile, hasTestPerCase } from '../sources/pytest/grouping.js';
import type { Measurement } from './measure.js';
import { isPytestCase, toNodeId } from './pytestReport.js';

/** XML is walked recursively, so deeper nesting is refused before it can overflow the stack. */
const MOST_LEVELS = 100;

/** The component and test, for files that do not name them. */
interface ImportDefaults {
  component?: string;
  /** The test to which the cases in GoogleTest or pytest reports belong. */
  test?: string;
  /** `pytest.testPerCase` of the component's profile. */
  testPerCase?: readonly string[];
}

/** GoogleTest reports, JUnit files, CTestCostData.txt and timings files, told apart by content. */
export function importMeasurements(
  files: readonly string[],
  subject: ImportDefaults,
  log: Log,
): Measurement[] {
  const measurements: Measurement[][] = [];
  const ofTest: CaseLine[][] = [];
  for (const file of files) {
    const text = readUserFile(file, 'the file', limits.timingsBytes);
    const componentOr = (own: string | undefined): string => {
      const name = own ?? subject.component;
      if (name === undefined)
        throw new UsageError(`${file} does not say which component it is about. Pass --component.`);
      return name;
    };
    const root = /^\s*</.test(text) ? parseReport(text, file) : undefined;
    const isGoogleTest = root?.attributes.name === 'AllTests';
    const cases = root && (isGoogleTest ? fromGoogleTest : fromPytest)(root, file);
    if (subject.test !== undefined && !cases)
      throw new UsageError(
        `--test: ${file} is not a report of GoogleTest or pytest, so it holds no cases of one test`,
      );
    const found = cases
      ? asTests(cases, componentOr(undefined), isGoogleTest ? undefined : (subject.testPerCase ?? []))
      : root
        ? fromJunit(root, file, componentOr)
        : /^\s*\{/.test(text)
          ? fromTimings(text, file)
          : fromCostData(text, file, componentOr);
    if (found.length === 0) throw new UsageError(`${file} holds no duration of a test that ran`);
    if (cases && subject.test !== undefined) ofTest.push(cases);
    else measurements.push(found);
    if (isGoogleTest && subject.test === undefined)
      log.warn(`${file}: each case is taken for a test. If one test runs them all, name it with --test.`);
  }
  const { component, test: name } = subject;
  if (component === undefined || name === undefined) return measurements.flat();
  return [measureFromCases(component, name, ofTest)];
}

function measureFromCases(component: string, name: string, reports: readonly CaseLine[][]): Measurement {
  const seconds = sum(reports.flat(), (line) => line.seconds);
  // The reports may cover only some slices, so the scope is `part`.
  const processes = reports.map((cases) => ({ read: () => cases }));
  const doubtful = reports.flat().every(({ status }) => status !== 'passed');
  return { component, name, seconds, doubtful, cases: { processes, scope: 'part' } };
}

/** One test per case, as with gtest_discover_tests. Given `testPerCase`, grouped as the pytest source groups them. */
function asTests(
  cases: readonly CaseLine[],
  component: string,
  testPerCase?: readonly string[],
): Measurement[] {
  const testName = ({ name }: CaseLine): string =>
    !testPerCase || hasTestPerCase(nodeFile(name), testPerCase) ? name : nodeFile(name);
  const ran = cases.filter(({ status }) => status !== 'skipped');
  return [...groupBy(ran, testName)].flatMap<Measurement>(([name, own]) =>
    name === own[0].name
      ? own.map(({ status, seconds }) => ({ component, name, seconds, doubtful: status === 'failed' }))
      : measureFromCases(component, name, [own]),
  );
}

function fromTimings(text: string, file: string): Measurement[] {
  return [...parseTimings(text, file)].flatMap(([component, times]) =>
    [...times].map(([name, { seconds, cases }]) => ({ component, name, seconds, caseTimes: cases })),
  );
}

type ComponentOr = (own: string | undefined) => string;

/** Lines of `name runs seconds`, then `---` and the names of the tests that failed. */
function fromCostData(text: string, file: string, componentOr: ComponentOr): Measurement[] {
  const lines = text.split('\n').map((line) => line.trim());
  const end = lines.indexOf('---');
  return lines.slice(0, end < 0 ? undefined : end).flatMap((line, position) => {
    if (line === '') return [];
    const [, name, runs, cost] = /^(.*\S)\s+(\d+)\s+(\d[\d.]*(?:e[-+]?\d+)?)$/i.exec(line) ?? [];
    if (name === undefined || !isSeconds(Number(cost))) {
      throw new UsageError(
        `${file}:${position + 1}: expected "name runs seconds" as in CTestCostData.txt, or a JUnit file`,
      );
    }
    // A test that has never passed is listed with no runs and a cost of 0.
    return Number(runs) === 0 ? [] : [{ component: componentOr(undefined), name, seconds: Number(cost) }];
  });
}

function parseReport(text: string, file: string): XmlElement {
  const tooDeep = new UsageError(`${file} nests its elements deeper than the limit of ${MOST_LEVELS}`);
  let root: XmlElement | null;
  try {
    // ctest copies control characters from the tests' output into the file.
    root = parseXml(text.trimStart().replace(/[\x00-\x08\x0b\x0c\x0e-\x1f]/g, '')).root;
  } catch (error) {
    // The parser is recursive, and very deep nesting overflows the stack.
    if (error instanceof RangeError) throw tooDeep;
    throw new UsageError(`${file} is not well-formed XML: ${describeError(error).split('\n')[0] ?? ''}`);
  }
  if (!root?.name.startsWith('testsuite'))
    throw new UsageError(`${file} is not a JUnit file: it has no <testsuite>`);
  let level = [root];
  for (let depth = 0; depth < MOST_LEVELS; depth++) level = level.flatMap(childElements);
  if (level.length > 0) throw tooDeep;
  return root;
}

function fromGoogleTest(root: XmlElement, file: string): CaseLine[] {
  return childElements(root)
    .flatMap(childElements)
    .flatMap((element): CaseLine | [] => {
      const { classname, name, time, status, result } = element.attributes;
      // A failure in a suite's set-up is written as a case without a name.
      if (element.name !== 'testcase' || !classname || !name || time === undefined || status !== 'run')
        return [];
      return {
        name: `${classname}.${name}`,
        status: hasChild(element, 'failure') ? 'failed' : result === 'skipped' ? 'skipped' : 'passed',
        seconds: parseSeconds(time, name, file),
      };
    });
}

/** Undefined for the JUnit of another program. */
function fromPytest(root: XmlElement, file: string): CaseLine[] | undefined {
  const all = (root.name === 'testsuites' ? childElements(root) : [root]).flatMap((suite) =>
    childElements(suite).flatMap((element) => (element.name === 'testcase' ? { suite, element } : [])),
  );
  if (
    root.attributes.name === 'rocm-ctest' ||
    !all.some(({ suite, element }) => isPytestCase(suite, element))
  )
    return undefined;
  return all.flatMap(({ element }): CaseLine | [] => {
    const { classname, name, time } = element.attributes;
    // A file that could not be collected is written as a case without a class.
    if (!classname || !name || time === undefined) return [];
    const failed = hasChild(element, 'failure', 'error');
    const status = failed ? 'failed' : hasChild(element, 'skipped') ? 'skipped' : 'passed';
    return { name: toNodeId(element), status, seconds: parseSeconds(time, name, file) };
  });
}

function fromJunit(root: XmlElement, file: string, componentOr: ComponentOr): Measurement[] {
  const visit = (element: XmlElement, inherited: string | undefined): Measurement[] => {
    const children = childElements(element);
    if (element.name !== 'testcase') {
      const properties = children.filter(({ name }) => name === 'properties').flatMap(childElements);
      const own = properties.find(({ attributes }) => attributes.name === 'component')?.attributes.value;
      return children.flatMap((child) =>
        visit(child, root.attributes.name === 'rocm-ctest' ? (own ?? inherited) : undefined),
      );
    }
    const { name, time, status } = element.attributes;
    if (name === undefined || time === undefined || hasChild(element, 'skipped', 'error')) return [];
    if (status === 'notrun' || status === 'disabled') return [];
    const seconds = parseSeconds(time, name, file);
    return [{ component: componentOr(inherited), name, seconds, doubtful: hasChild(element, 'failure') }];
  };
  return visit(root, undefined);
}

function parseSeconds(time: string, name: string, file: string): number {
  if (time.trim() !== '' && isSeconds(Number(time))) return Number(time);
  throw new UsageError(`${file}: the time of "${name}" is "${time}", not a number of seconds such as 1234.5`);
}

function childElements(element: XmlElement): XmlElement[] {
  return element.children.filter((child) => child instanceof XmlElement);
}

function hasChild(element: XmlElement, ...tags: string[]): boolean {
  return childElements(element).some(({ name }) => tags.includes(name));
}

function isSeconds(value: number): boolean {
  return value >= 0 && value <= limits.durationSeconds;
}
