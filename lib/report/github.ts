// Annotations and the step summary for GitHub Actions, within its limits.
import { appendFileSync } from 'node:fs';
import { sum } from '../base/collections.js';
import { statIfAny } from '../base/files.js';
import { escapeMarkdown, fenceMarkdown } from '../text/markup.js';
import { count, listSome } from '../text/phrases.js';
import { printableBlock, printableLine, truncate } from '../text/printable.js';
import { type Report, isDoubtful } from '../verdict/model.js';
import {
  type Detail,
  describeExpectedFailures,
  detailsOf,
  detailsOfCase,
  explainCase,
  explainPart,
  toPlainText,
} from './details.js';
import { type Finding, findingsOf, tellingExecution, tellingOutput, unexpectedCases } from './findings.js';
import { type FailureGroup, describeGroup, groupFindings, sampleCases } from './groups.js';
import { reproduceAfterOthers } from './reproduce.js';
import { describeSuite } from './summary.js';
import type { Terminal } from './terminal.js';
import { OUTCOME_WORDS, describeCounts, placeOf, plainNotices, problemLabel } from './wording.js';

const ANNOTATIONS_PER_LEVEL = 10;
const ANNOTATION_CHARACTERS = 4096;
/** GitHub drops a larger summary whole. Other commands of the step may have written some of it. */
const SUMMARY_BYTES = 1024 * 1024;
const SUMMARY_RESERVE_BYTES = 16 * 1024;
const SUMMARY_CASES_OF_A_TEST = 20;

interface Annotation {
  title: string;
  message: string;
}

export function annotate(terminal: Terminal, report: Report): void {
  const { groups, described } = groupFindings(findingsOf(report));
  const isError = ({ suite, part }: Finding): boolean => suite.strict || !isDoubtful(part.outcome);
  const titled = (title: string, messages: readonly string[]): Annotation[] =>
    messages.map((message) => ({ title, message }));
  const causes = groups
    .filter(({ folded }) => folded.length > 0)
    .map((group) => ({ title: describeGroup(group), message: describeFolded(group, 20) }));
  const problems = titled(`rocm-ctest: ${problemLabel(report).toLowerCase()}`, report.problems.slice(0, 3));
  const levels = {
    error: fillLevel(causes.slice(0, 3), described.filter(isError), problems),
    warning: fillLevel(
      titled('rocm-ctest: warning', report.alerts),
      described.filter((finding) => !isError(finding)),
    ),
    notice: fillLevel(titled('rocm-ctest', plainNotices(report)), []),
  };
  for (const [level, annotations] of Object.entries(levels)) {
    for (const { title, message } of annotations) {
      const lines = message.split('\n').map(printableLine).join('\n');
      terminal.command(level, fitAnnotation(lines), { title: printableLine(truncate(title, 200)) });
    }
  }
}

/** As many annotations as GitHub shows of one level. The findings share the room that the others leave. */
function fillLevel(
  first: readonly Annotation[],
  findings: readonly Finding[],
  last: readonly Annotation[] = [],
): Annotation[] {
  const total =
    first.length + last.length + sum(findings, ({ part }) => Math.max(1, unexpectedCases(part).length));
  const room = (total > ANNOTATIONS_PER_LEVEL ? ANNOTATIONS_PER_LEVEL - 1 : total) - last.length;
  const shown = first.slice(0, room);
  for (const [position, finding] of findings.entries()) {
    if (shown.length >= room) break;
    const keptForOthers = findings.length - position - 1;
    shown.push(...annotationsOf(finding, Math.max(1, room - shown.length - keptForOthers)));
  }
  shown.push(...last);
  if (total > shown.length)
    shown.push({ title: 'rocm-ctest', message: `${total - shown.length} more; see the step summary` });
  return shown;
}

/** One for each failing case, or else one for the test. */
function annotationsOf(finding: Finding, most: number): Annotation[] {
  const { suite, test, part, label } = finding;
  const join = (...lines: (string | false)[]): string => lines.filter(Boolean).join('\n');
  if (unexpectedCases(part).length === 0) {
    const output = printableBlock(tellingOutput(tellingExecution(part))?.slice(-1500) ?? '').trim();
    const message = join(explainPart(part), toPlainText(detailsOf(finding, 0)), output);
    return [{ title: `${label} ${OUTCOME_WORDS[part.outcome]}`, message }];
  }
  return sampleCases(unexpectedCases(part), most).map((result) => ({
    title: `${result.name} ${OUTCOME_WORDS[result.outcome]} in ${label}`,
    message: join(
      `${explainCase(result)}, on ${placeOf(result.execution)}`,
      toPlainText(detailsOfCase(test, result, true)),
      result.ranAfterOthers &&
        `If it fails only after other cases: ${reproduceAfterOthers(suite, test, result)}`,
    ),
  }));
}

export function appendStepSummary(file: string, report: Report): void {
  let room = SUMMARY_BYTES - SUMMARY_RESERVE_BYTES - (statIfAny(file)?.size ?? 0);
  if (room < 0) throw new Error('it is already at the size that GitHub allows');
  const { groups, described } = groupFindings(findingsOf(report));
  const item = (lead: string, text: string): string => `- ${lead}${escapeMarkdown(truncate(text, 2000))}`;
  const sections = [
    ...report.alerts.map((alert) => `> [!WARNING]\n> ${escapeMarkdown(truncate(alert, 2000))}\n`),
    ...report.suites.map((suite) => item('', describeSuite(suite, report.suites.length > 1))),
    ...groups.map((group) =>
      item(`**${escapeMarkdown(truncate(describeGroup(group), 500))}.** `, describeFolded(group, 50)),
    ),
    ...report.problems.map((problem) => item(`**${problemLabel(report)}:** `, problem)),
    ...plainNotices(report).map((notice) => item('Note: ', notice)),
    ...describeExpectedFailures(report).map((line) => item('Known failure: ', line)),
  ];
  const written = [`## rocm-ctest: ${report.verdict}\n\n${describeCounts(report.counts)}\n`];
  const add = (section: string): boolean =>
    (room -= Buffer.byteLength(section) + 1) >= 0 && written.push(section) > 0;
  sections.every(add);
  const cut = described.findIndex((finding) => !add(renderFinding(finding)));
  if (cut >= 0)
    written.push(`\n${count(described.length - cut, 'more test')} did not fit here; see report.html.`);
  appendFileSync(file, `${written.join('\n')}\n\n`);
}

function describeFolded({ advice, folded }: FailureGroup, mostNames: number): string {
  const names = listSome(
    folded.map(({ label }) => label),
    mostNames,
  );
  const sentences = [
    advice && `Try: ${advice.replace(/\.$/, '')}.`,
    names && `These are described only in report.html: ${names}`,
  ];
  return sentences.filter(Boolean).join(' ');
}

function renderFinding(finding: Finding): string {
  const { part, label } = finding;
  const output = printableBlock(tellingOutput(tellingExecution(part))?.slice(-4000) ?? '');
  return [
    `\n### ${escapeMarkdown(truncate(label, 500))}: ${OUTCOME_WORDS[part.outcome]}`,
    escapeMarkdown(explainPart(part)),
    ...detailsOf(finding, SUMMARY_CASES_OF_A_TEST).map(toMarkdown),
    output.trim() && `<details><summary>Output</summary>\n\n${fenceMarkdown(output)}\n\n</details>`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

function toMarkdown({ kind, text }: Detail): string {
  if (kind === 'quote' || kind === 'command') return fenceMarkdown(text);
  return (kind === 'case' ? '#### ' : '') + escapeMarkdown(truncate(text, 2000));
}

/** Short enough also once `%` and line breaks are escaped, which triples them. */
function fitAnnotation(message: string): string {
  const start = truncate(message, ANNOTATION_CHARACTERS);
  return truncate(start, Math.max(1300, ANNOTATION_CHARACTERS - 2 * (start.match(/[%\n]/g)?.length ?? 0)));
}
