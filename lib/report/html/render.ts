// report.html: one file with the data, and the script and styles that the build makes of browser/.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../../base/package.js';
import { escapeXmlText } from '../../text/markup.js';
import { printableLine, truncate } from '../../text/printable.js';
import type { Report } from '../../verdict/model.js';
import { causeHeadline, buildFindings } from '../findings.js';
import { describeTotals } from '../overview.js';
import { plainNotices } from '../wording.js';
import { packReport } from './pack.js';

export const HTML_MARK = '<meta name="generator" content="rocm-ctest">';

const MOST_PLAIN_LINES = 50;

/** `folder` is where the page will be written. */
export function renderHtml(report: Report, folder: string): string {
  const headline = `${report.verdict.toUpperCase()}: ${describeTotals(report.suites)}`;
  return renderPage(headline, renderPlainSummary(report, headline), packReport(report, folder), 'page.js');
}

/** `title` and `plain` are markup. `data` is what `embedJson` made, by the id of the element that will hold it. */
export function renderPage(
  title: string,
  plain: string,
  data: Record<string, string>,
  asset: string,
): string {
  const script = readAsset(asset);
  const style = readAsset('page.css');
  const policy = [
    "default-src 'none'",
    `script-src ${hashSource(script)}`,
    `style-src ${hashSource(style)}`,
    // For the empty icon, without which a browser asks the server for one.
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
  ].join('; ');
  const elements = Object.entries(data).map(
    ([id, json]) => `<script type="application/json" id="${id}">${json}</script>`,
  );
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
${HTML_MARK}
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} - rocm-ctest</title>
<link rel="icon" href="data:,">
<style>${style}</style>
</head>
<body>
${plain}
${elements.join('\n')}
<script>${script}</script>
</body>
</html>
`;
}

function renderPlainSummary(report: Report, headline: string): string {
  const { causes, tolerated, labelTest } = buildFindings(report);
  const findings = [...causes, ...tolerated].map((cause) =>
    cause.size > 1
      ? [causeHeadline(cause), ...cause.traits].join('; ')
      : `${cause.example.result?.name ?? labelTest(cause.example)}: ${cause.summary}`,
  );
  return renderNoScript(headline, [report.alerts, report.problems, findings, plainNotices(report)]);
}

/** The fallback that shows until the script replaces it. Some artifact servers, such as Jenkins, block scripts. */
export function renderNoScript(headline: string, lists: readonly (readonly string[])[]): string {
  const list = (items: readonly string[]): string => {
    const lines = items
      .slice(0, MOST_PLAIN_LINES)
      .map((item) => `<li>${escapeXmlText(printableLine(truncate(item, 1000)))}</li>`);
    if (items.length > lines.length) lines.push(`<li>and ${items.length - lines.length} more</li>`);
    return lines.length === 0 ? '' : `<ul>${lines.join('')}</ul>`;
  };
  return `<main class="plain">
<h1>${headline}</h1>
${lists.map(list).join('')}
<p>The full report needs JavaScript. If this server blocks it, download the file and open it.</p>
</main>`;
}

function readAsset(name: string): string {
  return readFileSync(join(packageRoot, 'dist', 'page', name), 'utf8');
}

function hashSource(content: string): string {
  return `'sha256-${createHash('sha256').update(content).digest('base64')}'`;
}
