// Annotations and the step summary for GitHub Actions, within its limits.
import { appendFileSync } from 'node:fs';
import { statIfAny } from '../base/files.js';
import { escapeMarkdown, fenceMarkdown } from '../text/markup.js';
import { count } from '../text/phrases.js';
import { printableLine, truncate } from '../text/printable.js';
import type { Report } from '../verdict/model.js';
import { cutExcerpt } from './excerpt.js';
import { getFailureDetails } from './failure.js';
import { type ReportedCause, causeHeadline, buildFindings } from './findings.js';
import { describeNames, describeSkip, describeSuite, describeTolerated, describeTotals } from './overview.js';
import { shortCommand } from './reproduce.js';
import type { Terminal } from './terminal.js';
import { OUTCOME_WORDS, plainNotices, problemLabel } from './wording.js';

const ANNOTATIONS_PER_LEVEL = 10;
const ANNOTATION_CHARACTERS = 4096;
/** GitHub drops a larger summary entirely. Other commands of the step may already have used part of this limit. */
const SUMMARY_BYTES = 1024 * 1024;
const SUMMARY_RESERVE_BYTES = 16 * 1024;
const MOST_BLOCKS = 20;
const MOST_ITEMS = 20;
const EXCERPT_LINES = 10;
const NAMES_WIDTH = 400;

interface Annotation {
  title: string;
  message: string;
}

export function annotate(terminal: Terminal, report: Report): void {
  const { causes, tolerated } = buildFindings(report);
  const titled = (title: string, messages: readonly string[]): Annotation[] =>
    messages.map((message) => ({ title, message }));
  const problems = titled(`rocm-ctest: ${problemLabel(report).toLowerCase()}`, report.problems.slice(0, 3));
  const doubtful = tolerated.filter(({ example }) => example.outcome !== 'expected-failure');
  const annotateCause = (cause: ReportedCause): Annotation => {
    const { title, facts, quote, command } = describeForGitHub(report, cause);
    return { title, message: [...facts, `Reproduce: ${command}`, quote].filter(Boolean).join('\n') };
  };
  const errors = causes.slice(0, ANNOTATIONS_PER_LEVEL).map(annotateCause);
  const levels = {
    error: fitToLimit([...problems, ...errors], problems.length + causes.length),
    warning: fitToLimit([...doubtful.map(annotateCause), ...titled('rocm-ctest: warning', report.alerts)]),
    notice: fitToLimit(titled('rocm-ctest', plainNotices(report))),
  };
  for (const [level, annotations] of Object.entries(levels)) {
    for (const { title, message } of annotations) {
      const lines = message.split('\n').map(printableLine).join('\n');
      terminal.command(level, truncateAnnotation(lines), { title: printableLine(truncate(title, 200)) });
    }
  }
}

/** Cuts the list to GitHub's limit for one level. The last annotation then counts the rest. */
function fitToLimit(annotations: readonly Annotation[], total = annotations.length): readonly Annotation[] {
  if (total <= ANNOTATIONS_PER_LEVEL) return annotations;
  const shown = annotations.slice(0, ANNOTATIONS_PER_LEVEL - 1);
  return [...shown, { title: 'rocm-ctest', message: `${total - shown.length} more; see the step summary` }];
}

/** Truncates so that the message still fits after escaping, which turns `%` and a line break into three characters. */
function truncateAnnotation(message: string): string {
  const start = truncate(message, ANNOTATION_CHARACTERS);
  return truncate(start, Math.max(1300, ANNOTATION_CHARACTERS - 2 * (start.match(/[%\n]/g)?.length ?? 0)));
}

export function appendStepSummary(file: string, report: Report): void {
  let bytesLeft = SUMMARY_BYTES - SUMMARY_RESERVE_BYTES - (statIfAny(file)?.size ?? 0);
  if (bytesLeft < 0) throw new Error('it is already at the size that GitHub allows');
  const { causes, tolerated, skips } = buildFindings(report);
  const escape = (text: string): string => escapeMarkdown(truncate(text, 2000));
  const items = (lead: string, texts: readonly string[]): string[] => [
    ...texts.slice(0, MOST_ITEMS).map((text) => `- ${lead}${escape(text)}`),
    ...(texts.length > MOST_ITEMS ? [`- ${lead}${texts.length - MOST_ITEMS} more`] : []),
  ];
  const sections = [
    ...report.alerts.map((alert) => `> [!WARNING]\n> ${escape(alert)}\n`),
    ...items(`**${problemLabel(report)}:** `, report.problems),
    ...tolerated.flatMap((cause) =>
      items(`**${OUTCOME_WORDS[cause.example.outcome]}:** `, [describeTolerated(report, cause, NAMES_WIDTH)]),
    ),
    ...items('skipped: ', skips.slice(0, 3).map(describeSkip)),
    ...items('note: ', plainNotices(report)),
    ...items(
      '',
      report.suites.map((suite) => describeSuite(suite, report.suites.length > 1)),
    ),
  ];
  const render = (cause: ReportedCause): string => {
    const { title, facts, quote, command } = describeForGitHub(report, cause);
    const blocks = [quote, command].filter(Boolean).map((text) => fenceMarkdown(text));
    return [`\n### ${escape(title)}`, ...facts.map((fact) => `- ${escape(fact)}`), '', ...blocks].join('\n');
  };
  const written = [`## rocm-ctest: ${report.verdict}\n\n${describeTotals(report.suites)}\n`];
  const add = (section: string): boolean =>
    (bytesLeft -= Buffer.byteLength(section) + 1) >= 0 && written.push(section) > 0;
  sections.every(add);
  const left = causes.length - causes.slice(0, MOST_BLOCKS).map(render).filter(add).length;
  if (left > 0) written.push(`\nreport.html has ${count(left, 'more cause')}.`);
  appendFileSync(file, `${written.join('\n')}\n\n`);
}

function describeForGitHub(
  report: Report,
  cause: ReportedCause,
): { title: string; facts: string[]; quote: string; command: string } {
  const { example, size, traits, summary } = cause;
  const { excerpt, advice, place } = getFailureDetails(example);
  const { result } = example;
  const test = buildFindings(report).labelTest(example);
  const parameter = result?.parameter === undefined ? '' : `, with the parameter ${result.parameter}`;
  const name = `${result ? `${result.name}${parameter}, in ` : ''}${test}${place === undefined ? '' : `, on ${place}`}`;
  return {
    title: size > 1 ? causeHeadline(cause) : `${result?.name ?? test}: ${summary}`,
    facts: [
      ...(traits.length > 0 || size === 1 ? traits : [describeNames(cause, NAMES_WIDTH)]),
      size > 1 ? `such as ${name}` : name,
      ...(advice === undefined ? [] : [`try: ${advice}`]),
    ],
    quote: cutExcerpt(excerpt, EXCERPT_LINES)
      .map((line) => truncate(line, 500))
      .join('\n'),
    command: shortCommand(cause),
  };
}
