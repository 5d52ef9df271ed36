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
import { findingsOf } from '../findings.js';
import { describeGroup, groupFindings } from '../groups.js';

/** Undefined is a pass. */
export type Kind = 'failure' | 'error' | 'skipped' | undefined;
type Attributes = Record<string, string | number | undefined>;

export interface Testcase {
  kind: Kind;
  seconds: number;
  xml: string;
}

/** The tests of one component in one suite. */
export interface Testsuite {
  name: string;
  suite: SuiteResult;
  component: string;
  tests: TestResult[];
  testcases: Testcase[];
}

/** With no testcases yet. */
export function testsuitesOf(report: Report): Testsuite[] {
  const groups = report.suites.flatMap((suite) =>
    [...groupBy(suite.tests, ({ component }) => component)].map(([component, tests]) => ({
      suite,
      component,
      tests,
    })),
  );
  // GitLab keeps only one of the cases that agree in suite, class and name.
  return [...groupBy(groups, ({ component }) => component).values()].flatMap((rivals) =>
    rivals.map(({ suite, component, tests }, position) => {
      const { tier, arch } = suite.header;
      const name =
        rivals.length === 1 ? component : [component, tier, arch, position + 1].filter(Boolean).join('-');
      return { name, suite, component, tests, testcases: [] };
    }),
  );
}

export function kindOf(outcome: Outcome, strict: boolean): Kind {
  if (outcome === 'not-run' || hasNoResult(outcome)) return 'error';
  if (isFailure(outcome) || (strict && isDoubtful(outcome))) return 'failure';
  return outcome === 'skipped' || outcome === 'disabled' || outcome === 'expected-failure'
    ? 'skipped'
    : undefined;
}

export function isRed(kind: Kind): boolean {
  return kind === 'failure' || kind === 'error';
}

/** `children` must already be XML. */
export function testcase(
  name: string,
  classname: string,
  kind: Kind,
  seconds: number,
  children = '',
): Testcase {
  return { kind, seconds, xml: element('testcase', { name, classname, time: seconds.toFixed(3) }, children) };
}

/** `remarks` are testcases about the file itself. The first testsuite carries the run's notices. */
export function renderDocument(
  name: string,
  report: Report,
  testsuites: readonly Testsuite[],
  remarks: readonly Testcase[] = [],
): string {
  const own = [...remarks];
  // Without a case of its own, a run that proved nothing would look green to whatever reads only this file.
  if (
    report.exitCode !== 0 &&
    !testsuites.some(({ testcases }) => testcases.some(({ kind }) => isRed(kind)))
  ) {
    const reasons = report.problems.length > 0 ? report.problems : report.notices;
    const error = element(
      'error',
      { type: report.verdict === 'failed' ? 'failed' : 'unproven', message: reasons[0] },
      text(reasons.join('\n')),
    );
    own.push(testcase('verdict', 'rocm-ctest', 'error', 0, error));
  }
  const messages = [
    ...groupFindings(findingsOf(report)).groups.map((group) => `Cause: ${describeGroup(group)}`),
    ...report.notices.map((notice) => `${report.alerts.includes(notice) ? 'WARNING' : 'Note'}: ${notice}`),
    ...report.problems.map((problem) => `Unproven: ${problem}`),
  ];
  const notes = messages.length > 0 ? `\n${element('system-out', {}, text(messages.join('\n')))}` : '';
  const rendered = testsuites.map(({ name, suite, component, testcases }, position) => {
    const { tier, arch, at, host } = suite.header;
    const properties = renderProperties([
      ...Object.entries({ component, tier, arch, fingerprint: suite.planned?.fingerprint }),
      ...suite.alerts.map((alert) => ['warning', alert] as const),
    ]);
    const timestamp = new Date(at).toISOString().slice(0, 19);
    return renderSuite(
      { name, timestamp, hostname: host },
      testcases,
      properties,
      position === 0 ? notes : '',
    );
  });
  const hasNotes = rendered.length === 0 && notes !== '';
  if (own.length > 0 || hasNotes)
    rendered.push(renderSuite({ name: 'rocm-ctest' }, own, '', hasNotes ? notes : ''));
  const totals = totalsOf([...testsuites.flatMap(({ testcases }) => testcases), ...own]);
  const body = rendered.map((xml) => `\n${xml}`).join('');
  return `<?xml version="1.0" encoding="UTF-8"?>\n${element('testsuites', { name, ...totals }, `${body}\n`)}\n`;
}

export function text(output = ''): string {
  return escapeXmlText(printableBlock(output));
}

/** `content` must already be XML. */
export function element(name: string, attributes: Attributes, content = ''): string {
  let start = `<${name}`;
  for (const [key, value] of Object.entries(attributes)) {
    if (value !== undefined) start += ` ${key}="${escapeXmlAttribute(String(value))}"`;
  }
  return content === '' ? `${start}/>` : `${start}>${content}</${name}>`;
}

function renderSuite(
  attributes: Attributes,
  testcases: readonly Testcase[],
  before: string,
  after: string,
): string {
  const body = ['', ...testcases.map(({ xml }) => xml)].join('\n');
  return element('testsuite', { ...attributes, ...totalsOf(testcases) }, `${before}${body}${after}\n`);
}

function totalsOf(testcases: readonly Testcase[]): Attributes {
  const number = (kind: Kind): number => sum(testcases, (entry) => Number(entry.kind === kind));
  return {
    tests: testcases.length,
    failures: number('failure'),
    errors: number('error'),
    skipped: number('skipped'),
    time: sum(testcases, ({ seconds }) => seconds).toFixed(3),
  };
}

function renderProperties(properties: readonly (readonly [string, string | undefined])[]): string {
  const given = properties.filter(([, value]) => value !== undefined);
  return `\n${element('properties', {}, given.map(([name, value]) => element('property', { name, value })).join(''))}`;
}
