// Annotations and the step summary for GitHub Actions, within its limits.
import { appendFileSync } from 'node:fs';
import { statIfAny } from '../base/files.js';
import { escapeMarkdown, fenceMarkdown } from '../text/markup.js';
import { count } from '../text/phrases.js';
import { printableBlock, printableLine, truncate } from '../text/printable.js';
import { type Report, isDoubtful } from '../verdict/model.js';
import { reproduceCommand } from './reproduce.js';
import { describeSuite } from './summary.js';
import type { Terminal } from './terminal.js';
import { type Finding, OUTCOME_WORDS, describeCounts, findingsOf, tellingOutput } from './wording.js';

const ANNOTATIONS_PER_LEVEL = 10;
const ANNOTATION_CHARACTERS = 4096;
/** GitHub drops a larger summary whole. Other commands of the step may have written some of it. */
const SUMMARY_BYTES = 1024 * 1024;
const SUMMARY_RESERVE_BYTES = 16 * 1024;

export function annotate(terminal: Terminal, report: Report): void {
  const findings = findingsOf(report);
  const isError = ({ suite, part }: Finding): boolean => suite.strict || !isDoubtful(part.outcome);
  const describe = ({ suite, test, part, label }: Finding): [string, string] => [
    `${label} ${OUTCOME_WORDS[part.outcome]}`,
    [
      part.explanation,
      reproduceCommand(suite, test, part),
      printableBlock(tellingOutput(part)?.slice(-1500) ?? '').trim(),
    ]
      .filter(Boolean)
      .join('\n'),
  ];
  const problems = report.problems.map((problem): [string, string] => ['rocm-ctest: unproven', problem]);
  const levels = {
    error: [...problems.slice(0, 3), ...findings.filter(isError).map(describe)],
    warning: findings.filter((finding) => !isError(finding)).map(describe),
  };
  for (const [level, all] of Object.entries(levels)) {
    const shown = all.length > ANNOTATIONS_PER_LEVEL ? all.slice(0, ANNOTATIONS_PER_LEVEL - 1) : all;
    if (shown !== all) shown.push(['rocm-ctest', `${all.length - shown.length} more; see the step summary`]);
    for (const [title, message] of shown) {
      const lines = message.split('\n').map(printableLine).join('\n');
      terminal.command(level, fitAnnotation(lines), { title: printableLine(truncate(title, 200)) });
    }
  }
}

export function appendStepSummary(file: string, report: Report): void {
  let room = SUMMARY_BYTES - SUMMARY_RESERVE_BYTES - (statIfAny(file)?.size ?? 0);
  if (room < 0) throw new Error('it is already at the size that GitHub allows');
  const findings = findingsOf(report);
  const sections = [
    ...report.suites.map((suite) => `- ${escapeMarkdown(describeSuite(suite, report.suites.length > 1))}`),
    ...report.problems.map((problem) => `- **Unproven:** ${escapeMarkdown(truncate(problem, 2000))}`),
    ...report.notices.map((notice) => `- Note: ${escapeMarkdown(truncate(notice, 2000))}`),
  ];
  const written = [`## rocm-ctest: ${report.verdict}\n\n${describeCounts(report.counts)}\n`];
  const add = (section: string): boolean =>
    (room -= Buffer.byteLength(section) + 1) >= 0 && written.push(section) > 0;
  sections.every(add);
  const cut = findings.findIndex((finding) => !add(renderFinding(finding)));
  if (cut >= 0)
    written.push(`\n${count(findings.length - cut, 'more test')} did not fit here; see report.html.`);
  appendFileSync(file, `${written.join('\n')}\n\n`);
}

function renderFinding({ suite, test, part, label }: Finding): string {
  const output = printableBlock(tellingOutput(part)?.slice(-4000) ?? '');
  return [
    `\n### ${escapeMarkdown(truncate(label, 500))}: ${OUTCOME_WORDS[part.outcome]}`,
    escapeMarkdown(part.explanation ?? ''),
    fenceMarkdown(reproduceCommand(suite, test, part)),
    output.trim() && `<details><summary>Output</summary>\n\n${fenceMarkdown(output)}\n\n</details>`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** Short enough also once `%` and line breaks are escaped, which triples them. */
function fitAnnotation(message: string): string {
  const start = truncate(message, ANNOTATION_CHARACTERS);
  return truncate(start, Math.max(1300, ANNOTATION_CHARACTERS - 2 * (start.match(/[%\n]/g)?.length ?? 0)));
}
