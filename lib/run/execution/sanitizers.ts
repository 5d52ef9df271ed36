// A sanitizer can report an error and still let the program exit with 0.
import { caseMarksIn } from '../../frameworks/caseMarks.js';

/** Most output holds neither of these, and is not worth decoding. */
const HINTS = ['Sanitizer', 'runtime error: '];
const REPORT = /(?:ERROR|WARNING): \w+Sanitizer: [^\n]*|:\d+:\d+: runtime error: [^\n]*/;
const LONGEST_LINE = 400;

export class SanitizerWatch {
  /** The first line of the first report. */
  report?: string;
  /** Another case started after it, so it is not the report of a later crash. */
  wasOutlived = false;
  private carried: Buffer = Buffer.alloc(0);

  feed(bytes: Buffer): void {
    if (this.report !== undefined) {
      if (!this.wasOutlived) this.noteCases(bytes.toString('latin1'));
      return;
    }
    // ctest passes output on in lines, but a pipe may cut one anywhere.
    const text = this.carried.length > 0 ? Buffer.concat([this.carried, bytes]) : bytes;
    const end = text.lastIndexOf('\n') + 1;
    this.carried = Buffer.from(text.subarray(Math.max(end, text.length - LONGEST_LINE)));
    if (!HINTS.some((hint) => text.includes(hint))) return;
    const lines = text.toString('utf8', 0, end);
    const match = REPORT.exec(lines);
    if (!match) return;
    const start = Math.max(lines.lastIndexOf('\n', match.index) + 1, match.index - LONGEST_LINE / 2);
    this.report = lines.slice(start, match.index + match[0].length).slice(0, LONGEST_LINE);
    this.noteCases(text.toString('utf8').slice(match.index));
  }

  private noteCases(text: string): void {
    this.wasOutlived ||= [...caseMarksIn(text)].some(({ kind }) => kind === 'start');
  }
}
