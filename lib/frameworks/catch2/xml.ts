// Reads what Catch2's xml and junit reporters wrote, where a test uses one in place of the console.
import { XmlElement, parseXml } from '@rgrove/parse-xml';
import { unlessThrown } from '../../base/errors.js';
import {
  FATAL_SIGNAL,
  type ReportedCase,
  type Catch2Report,
  countResults,
  collectResults,
} from './report.js';

/** The junit reporter ends a message with the assertion's location. The other reporters begin with it. */
const LOCATION_AT_END = /^([^]*)\nat (.*:\d+)$/;

/** Parses the named element out of text that may have the program's own output around it. */
export function findElement(text: string, name: string): XmlElement | undefined {
  const [start, end] = [text.search(new RegExp(`<${name}[ >/]`)), text.lastIndexOf(`</${name}>`)];
  if (start < 0) return undefined;
  const source = text.slice(start, end < 0 ? text.indexOf('/>', start) + 2 : end + name.length + 3);
  return unlessThrown(() => parseXml(source).root) ?? undefined;
}

export function descendants(element: XmlElement, name: RegExp): XmlElement[] {
  return element.children.flatMap((child) => {
    if (!(child instanceof XmlElement)) return [];
    return name.test(child.name) ? child : descendants(child, name);
  });
}

/** Undefined unless the text holds a whole report. `names` are needed to split junit's `case/section` names. */
export function readXmlReport(text: string, names: readonly string[]): Catch2Report | undefined {
  const own = findElement(text, 'Catch2TestRun') ?? findElement(text, 'Catch');
  const junit = own ? undefined : findElement(text, 'testsuite');
  const known = new Set(names);
  const mentions = own
    ? descendants(own, /^TestCase$/).map(readTestCase)
    : junit && descendants(junit, /^testcase$/).map((element) => readJunitCase(element, known));
  if (!mentions) return undefined;
  const fatal = mentions.find(
    ({ status, message = '' }) => status === 'failed' && FATAL_SIGNAL.test(message),
  )?.name;
  // JUnit leaves out a case that passed without an assertion or any output.
  if (junit && fatal === undefined)
    mentions.push(...names.map((name): ReportedCase => ({ name, status: 'passed' })));
  return { totals: countResults(collectResults(mentions).values()), expectedFailures: 0, mentions, fatal };
}

function readTestCase(element: XmlElement): ReportedCase {
  const {
    success,
    skips = '0',
    durationInSeconds,
  } = descendants(element, /^OverallResult$/)[0]?.attributes ?? {};
  const status = success !== 'true' ? 'failed' : skips === '0' ? 'passed' : 'skipped';
  const kinds = status === 'failed' ? /^(Expression|Exception|Failure|FatalErrorCondition)$/ : /^Skip$/;
  const messages = descendants(element, kinds)
    .filter(({ attributes }) => attributes.success !== 'true')
    .map(({ attributes: { filename = '', line = '' }, text }) => `${filename}:${line}:\n${tidy(text)}`);
  const message = messages.slice(0, 10).join('\n\n');
  return { name: element.attributes.name ?? '', status, message, seconds: Number(durationInSeconds) || 0 };
}

function readJunitCase(element: XmlElement, known: ReadonlySet<string>): ReportedCase {
  const parts = (element.attributes.name ?? '').split('/');
  const name = parts
    .map((_, index) => parts.slice(0, parts.length - index).join('/'))
    .find((start) => known.has(start));
  const skips = descendants(element, /^skipped$/);
  const failures = descendants(element, /^(failure|error)$/);
  const mayFail = skips.some(({ attributes }) => attributes.message?.includes('!mayfail'));
  const status = mayFail
    ? 'passed'
    : failures.length > 0
      ? 'failed'
      : skips.length > 0
        ? 'skipped'
        : 'passed';
  const message = mayFail
    ? ''
    : [...failures, ...skips]
        .slice(0, 10)
        .map(({ text }) => tidy(text).replace(LOCATION_AT_END, '$2: $1'))
        .join('\n\n');
  return { name: name ?? parts.join('/'), status, message, seconds: Number(element.attributes.time) || 0 };
}

function tidy(text: string): string {
  return text.trim().replace(/\s*\n\s*/g, '\n');
}
