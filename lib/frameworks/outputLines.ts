// Finds a framework's own lines in a test's output, at next to no cost for the rest.
import { LineBuffer } from '../base/lines.js';

const LONGEST_LINE = 16 * 1024;
const [RETURN, ESCAPE] = [13, 27];

export interface LineReader {
  /** Output that contains none of these strings is skipped without being decoded. */
  readonly marks: readonly string[];
  /** While true, `marks` are ignored and every line is delivered. */
  readonly wantsAll?: boolean;
  /** Gets every line that has a mark, and perhaps others, without colour codes. */
  take(line: string): void;
}

export class OutputLines {
  private readonly buffer = new LineBuffer(LONGEST_LINE);

  constructor(private readonly reader: LineReader) {}

  feed(bytes: Buffer): void {
    for (const block of this.buffer.feed(bytes)) this.deliver(block.subarray(0, -1));
  }

  end(): void {
    if (this.buffer.unfinished.length > 0) this.feed(Buffer.from('\n'));
  }

  private deliver(lines: Buffer): void {
    const { reader } = this;
    if (!reader.wantsAll && !reader.marks.some((mark) => lines.includes(mark))) return;
    const text = lines.toString();
    const isPlain = !lines.includes(ESCAPE) && !lines.includes(RETURN);
    for (const line of (isPlain ? text : text.replace(/\x1b\[[\d;]*m|\r(?=\n|$)/g, '')).split('\n'))
      reader.take(line.slice(-LONGEST_LINE));
  }
}
