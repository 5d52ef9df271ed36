// JUnit XML in the dialect of Maven Surefire, which GitLab and Jenkins both read.
import { groupBy, sum } from '../base/collections.js';
import { isFailure } from '../model/status.js';
import { displayName } from '../model/tests.js';
import type { Execution } from '../record/runRecord.js';
import { escapeXmlAttribute, escapeXmlText } from '../text/markup.js';
import { printableBlock } from '../text/printable.js';
import {
  type Part,
  type Report,
  type SuiteResult,
  type TestResult,
  hasNoResult,
  isDoubtful,
} from '../verdict/model.js';
import { reproduceCommand } from './reproduce.js';
import { OUTCOME_WORDS, tellingOutput } from './wording.js';

export const JUNIT_MARK = '<testsuites name="rocm-ctest"';

type Kind = 'failure' | 'error' | 'skipped' | undefined;
type Attributes = Record<string, string | number | undefined>;

interface Case {
  kind: Kind;
  seconds: number;
  xml: string;
}

export function renderJunit(report: Report): string {
  const groups = report.suites.flatMap((suite) =>
    [...groupBy(suite.tests, ({ component }) => component)].map(([component, tests]) => ({
      suite,
      component,
      tests,
    })),
  );
  // GitLab keeps only one of the cases that agree in suite, class and name.
  const rendered = [...groupBy(groups, ({ component }) => component).values()].flatMap((rivals) =>
    rivals.map(({ suite, component, tests }, position) => {
      const { tier, arch, at, host } = suite.header;
      const name =
        rivals.length === 1 ? component : [component, tier, arch, position + 1].filter(Boolean).join('-');
      const cases = tests.map((test) => renderCase(suite, test, name));
      const properties = renderProperties({ component, tier, arch, fingerprint: suite.planned?.fingerprint });
      const timestamp = new Date(at).toISOString().slice(0, 19);
      return { cases, xml: renderSuite({ name, timestamp, hostname: host }, cases, properties) };
    }),
  );
  // Without a case of its own, a run that proved nothing would look green to whatever reads only this file.
  if (
    report.exitCode !== 0 &&
    !rendered.some(({ cases }) => cases.some(({ kind }) => kind === 'failure' || kind === 'error'))
  ) {
    const error = element(
      'error',
      { type: 'unproven', message: report.problems[0] },
      escapeXmlText(report.problems.join('\n')),
    );
    const xml = element('testcase', { name: 'verdict', classname: 'rocm-ctest', time: 0 }, error);
    const cases: Case[] = [{ kind: 'error', seconds: 0, xml }];
    rendered.push({ cases, xml: renderSuite({ name: 'rocm-ctest' }, cases, '') });
  }
  const totals = totalsOf(rendered.flatMap(({ cases }) => cases));
  const body = rendered.map(({ xml }) => `\n${xml}`).join('');
  return `<?xml version="1.0" encoding="UTF-8"?>\n${element('testsuites', { name: 'rocm-ctest', ...totals }, `${body}\n`)}\n`;
}

function renderSuite(attributes: Attributes, cases: readonly Case[], properties: string): string {
  return element(
    'testsuite',
    { ...attributes, ...totalsOf(cases) },
    `${properties}${cases.map(({ xml }) => `\n${xml}`).join('')}\n`,
  );
}

function totalsOf(cases: readonly Case[]): Attributes {
  const number = (kind: Kind): number => sum(cases, (entry) => Number(entry.kind === kind));
  const time = sum(cases, ({ seconds }) => seconds).toFixed(3);
  return {
    tests: cases.length,
    failures: number('failure'),
    errors: number('error'),
    skipped: number('skipped'),
    time,
  };
}

function renderCase(suite: SuiteResult, test: TestResult, suiteName: string): Case {
  const { outcome, worst, seconds } = test;
  const kind = kindOf(test, suite.strict);
  const message = worst.explanation ?? OUTCOME_WORDS[outcome];
  const details = (): string =>
    text(
      test.parts
        .filter((part) => part.outcome !== 'passed')
        .map((part) => describePart(suite, test, part))
        .join('\n\n'),
    );
  const children: string[] = [];
  if (kind === 'skipped')
    children.push(element('skipped', { message }), element('system-out', {}, text(worst.deciding?.output)));
  else if (kind) children.push(element(kind, { type: outcome, message }, details()));
  for (const { executions, deciding } of test.parts) {
    const earlier = executions.filter((execution) => execution !== deciding && isFailure(execution.status));
    children.push(...earlier.map((execution) => renderAttempt(execution, kind ? 'rerun' : 'flaky')));
  }
  if (!kind && isDoubtful(outcome)) children.push(element('system-out', {}, details()));

  const classname =
    test.occurrence === undefined || test.occurrence === 1 ? suiteName : `${suiteName}-${test.occurrence}`;
  return {
    kind,
    seconds,
    xml: element('testcase', { name: test.name, classname, time: seconds.toFixed(3) }, children.join('')),
  };
}

function kindOf({ outcome }: TestResult, strict: boolean): Kind {
  if (outcome === 'not-run' || hasNoResult(outcome)) return 'error';
  if (isFailure(outcome) || (strict && isDoubtful(outcome))) return 'failure';
  return outcome === 'skipped' || outcome === 'disabled' ? 'skipped' : undefined;
}

function describePart(suite: SuiteResult, test: TestResult, part: Part): string {
  return [
    `${displayName(test, part.slice)}: ${part.explanation ?? OUTCOME_WORDS[part.outcome]}`,
    `Reproduce: ${reproduceCommand(suite, test, part)}`,
    tellingOutput(part),
  ]
    .filter(Boolean)
    .join('\n');
}

function renderAttempt({ status, cause, output, seconds }: Execution, family: 'rerun' | 'flaky'): string {
  const attributes = { type: status, message: cause ?? OUTCOME_WORDS[status], time: seconds.toFixed(3) };
  return element(
    `${family}${status === 'not-run' ? 'Error' : 'Failure'}`,
    attributes,
    element('system-out', {}, text(output)),
  );
}

function renderProperties(properties: Attributes): string {
  const given = Object.entries(properties).filter(([, value]) => value !== undefined);
  return `\n${element('properties', {}, given.map(([name, value]) => element('property', { name, value })).join(''))}`;
}

function text(output = ''): string {
  return escapeXmlText(printableBlock(output));
}

/** `content` must already be XML. */
function element(name: string, attributes: Attributes, content = ''): string {
  let start = `<${name}`;
  for (const [key, value] of Object.entries(attributes)) {
    if (value !== undefined) start += ` ${key}="${escapeXmlAttribute(String(value))}"`;
  }
  return content === '' ? `${start}/>` : `${start}>${content}</${name}>`;
}
