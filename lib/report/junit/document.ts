// What both JUnit files are made of, in the dialect of Maven Surefire, which GitLab and Jenkins both read.
import { groupBy, sum } from '../../base/collections.js';
import { isFailure } from '../../model/status.js';
import { escapeXmlAttribute, escapeXmlText } from '../../text/markup.js';
import { printableBlock } from '../../text/printable.js';
import {
  type Outcome,
  type Report,
  type SuiteResult,
  type TestResult,
  hasNoResult,
  isDoubtful,
} from '../../verdict/model.js';
import { cutExcerpt } from '../excerpt.js';
import { type Failure, getFailureDetails, listFacts } from '../failure.js';
import { causeHeadline, buildFindings } from '../findings.js';
import { plainNotices, problemLabel } from '../wording.js';
import { type TestcaseKind, type Testcase, Testcases } from './testcases.js';

const MOST_CAUSES = 50;
/** How many lines of a case's message to quote. */
export const MESSAGE_LINES = 12;

type XmlAttributes = Record<string, string | number | undefined>;

/** The tests of one component in one suite. */
export interface Testsuite {
  name: string;
  suite: SuiteResult;
  component: string;
  tests: TestResult[];
  testcases: Testcases;
}

/** An empty testsuite for each component of each suite. */
export function createTestsuites(report: Report): Testsuite[] {
  const groups = report.suites.flatMap((suite) =>
    [...groupBy(suite.tests, ({ component }) => component)].map(([component, tests]) => ({
      suite,
      component,
      tests,
    })),
  );
  // GitLab merges testcases with the same suite, class and name, so a component in several suites gets distinct names.
  return [...groupBy(groups, ({ component }) => component).values()].flatMap((namesakes) =>
    namesakes.map(({ suite, component, tests }, position) => {
      const { tier, arch } = suite.header;
      const name =
        namesakes.length === 1 ? component : [component, tier, arch, position + 1].filter(Boolean).join('-');
      return { name, suite, component, tests, testcases: new Testcases() };
    }),
  );
}

export function testcaseKind(outcome: Outcome, strict: boolean): TestcaseKind {
  if (outcome === 'not-run' || hasNoResult(outcome)) return 'error';
  if (isFailure(outcome) || (strict && isDoubtful(outcome))) return 'failure';
  return outcome === 'skipped' || outcome === 'disabled' || outcome === 'expected-failure'
    ? 'skipped'
    : undefined;
}

export function isFailureOrError(kind: TestcaseKind): boolean {
  return kind === 'failure' || kind === 'error';
}

/** `children` must already be XML. */
export function testcase(
  name: string,
  classname: string,
  kind: TestcaseKind,
  seconds: number,
  children = '',
): Testcase {
  return { kind, seconds, xml: element('testcase', { name, classname, time: seconds.toFixed(3) }, children) };
}

/** The file, in pieces. `remarks` are testcases about the file itself. The first testsuite carries the notices. */
export function renderDocument(
  name: string,
  report: Report,
  testsuites: readonly Testsuite[],
  remarks: readonly Testcase[] = [],
): (Buffer | string)[] {
  const toolTestcases = new Testcases();
  for (const remark of remarks) toolTestcases.add(remark);
  const isGreen = testsuites.every(({ testcases: { totals } }) => totals.failures + totals.errors === 0);
  // Without an error testcase, an unproven run would look green to a tool that reads only this file.
  if (report.exitCode !== 0 && isGreen) {
    const { verdict, problems } = report;
    const error = element('error', { type: verdict, message: problems[0] }, text(problems.join('\n')));
    toolTestcases.add(testcase('verdict', 'rocm-ctest', 'error', 0, error));
  }
  const notes = renderNotes(report);
  const suites = testsuites.map(({ name, suite, component, testcases }) => {
    const { tier, arch, at, host } = suite.header;
    const properties = renderProperties([
      ...Object.entries({ component, tier, arch, fingerprint: suite.planned?.fingerprint }),
      ...suite.alerts.map((alert) => ['warning', alert] as const),
    ]);
    const attributes: XmlAttributes = {
      name,
      timestamp: new Date(at).toISOString().slice(0, 19),
      hostname: host,
    };
    return { attributes, properties, testcases };
  });
  if (toolTestcases.totals.tests > 0 || (suites.length === 0 && notes !== ''))
    suites.push({ attributes: { name: 'rocm-ctest' }, properties: '', testcases: toolTestcases });
  return [
    '<?xml version="1.0" encoding="UTF-8"?>\n',
    `${startTag('testsuites', { name, ...totalAttributes(suites.map(({ testcases }) => testcases)) })}>\n`,
    ...suites.flatMap(({ attributes, properties, testcases }, position) => [
      `${startTag('testsuite', { ...attributes, ...totalAttributes([testcases]) })}>\n${properties}`,
      ...testcases.pieces(),
      `${position === 0 ? notes : ''}</testsuite>\n`,
    ]),
    '</testsuites>\n',
  ];
}

/** The cause, excerpt and details of a failure, as plain text. */
export function describeFailure(failure: Failure, mostLines: number): string {
  const details = getFailureDetails(failure);
  const facts = listFacts(details).map(({ label, text }) => `${label}: ${text}`);
  return [details.sentence, ...cutExcerpt(details.excerpt, mostLines), ...facts].join('\n');
}

export function text(output = ''): string {
  return escapeXmlText(printableBlock(output));
}

/** `content` must already be XML. */
export function element(name: string, attributes: XmlAttributes, content = ''): string {
  const start = startTag(name, attributes);
  return content === '' ? `${start}/>` : `${start}>${content}</${name}>`;
}

function startTag(name: string, attributes: XmlAttributes): string {
  let start = `<${name}`;
  for (const [key, value] of Object.entries(attributes)) {
    if (value !== undefined) start += ` ${key}="${escapeXmlAttribute(String(value))}"`;
  }
  return start;
}

function totalAttributes(all: readonly Testcases[]): XmlAttributes {
  const total = (kind: keyof Testcases['totals']): number => sum(all, ({ totals }) => totals[kind]);
  return {
    tests: total('tests'),
    failures: total('failures'),
    errors: total('errors'),
    skipped: total('skipped'),
    time: total('seconds').toFixed(3),
  };
}

function renderNotes(report: Report): string {
  const notes = [
    ...report.alerts.map((alert) => `Warning: ${alert}`),
    ...buildFindings(report)
      .causes.slice(0, MOST_CAUSES)
      .map((cause) => [`Cause: ${causeHeadline(cause)}`, ...cause.traits].join('; ')),
    ...report.problems.map((problem) => `${problemLabel(report)}: ${problem}`),
    ...plainNotices(report).map((notice) => `Note: ${notice}`),
  ];
  return notes.length === 0 ? '' : `${element('system-out', {}, text(notes.join('\n')))}\n`;
}

function renderProperties(properties: readonly (readonly [string, string | undefined])[]): string {
  const given = properties.filter(([, value]) => value !== undefined);
  return `${element('properties', {}, given.map(([name, value]) => element('property', { name, value })).join(''))}\n`;
}
