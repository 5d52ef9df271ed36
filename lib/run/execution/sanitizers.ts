// A sanitizer can report an error and still let the program exit with 0.
import { LineBuffer } from '../../base/lines.js';
import { caseMarksIn } from '../../frameworks/caseMarks.js';

/** A cheap filter: output that holds neither of these is not decoded. */
const HINTS = ['Sanitizer', 'runtime error: '];
const REPORT = /(?:ERROR|WARNING): \w+Sanitizer: [^\n]*|:\d+:\d+: runtime error: [^\n]*/;
const LONGEST_LINE = 400;

export class SanitizerWatch {
  /** The first line of the first report. */
  report?: string;
  /** Another case started after the report, so the report does not belong to a later crash. */
  wasOutlived = false;
  private readonly buffer = new LineBuffer(LONGEST_LINE);

  feed(bytes: Buffer): void {
    if (this.wasOutlived) return;
    for (const block of this.buffer.feed(bytes)) {
      if (this.report !== undefined) this.noteCases(block.toString('latin1'));
      else if (HINTS.some((hint) => block.includes(hint))) this.findReport(block.toString());
    }
  }

  private findReport(lines: string): void {
    const match = REPORT.exec(lines);
    if (!match) return;
    const start = Math.max(lines.lastIndexOf('\n', match.index) + 1, match.index - LONGEST_LINE / 2);
    this.report = lines.slice(start, match.index + match[0].length).slice(0, LONGEST_LINE);
    this.noteCases(lines.slice(match.index));
  }

  private noteCases(text: string): void {
    this.wasOutlived ||= [...caseMarksIn(text)].some(({ kind }) => kind === 'start');
  }
}
