import type { Report } from '../../record/model.js';
import { escapeXmlText } from '../../text/markup.js';
import { describeCounts } from '../wording.js';

export const HTML_MARK = '<meta name="generator" content="rocm-ctest">';

/** `folder` is where the page will lie. */
export function renderHtml(report: Report, folder: string): string {
  const text = escapeXmlText(`${report.verdict}: ${describeCounts(report.counts)} (${folder})`);
  return `<!doctype html>\n<meta charset="utf-8">\n${HTML_MARK}\n<title>rocm-ctest</title>\n<p>${text}</p>\n`;
}
