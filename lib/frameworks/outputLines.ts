// Finds a framework's own lines in a test's output, at next to no cost for the rest.
const NEWLINE = 10;
const LONGEST_LINE = 16 * 1024;

export interface LineReader {
  /** A line can only matter if it holds one of these. */
  readonly marks: readonly string[];
  /** For the moment every line matters. */
  readonly wantsAll?: boolean;
  /** Gets at least the lines that matter, without colours. */
  take(line: string): void;
}

export class OutputLines {
  private unfinished = Buffer.alloc(0);

  constructor(private readonly reader: LineReader) {}

  feed(bytes: Buffer): void {
    const [first, last] = [bytes.indexOf(NEWLINE), bytes.lastIndexOf(NEWLINE)];
    if (first >= 0) {
      this.deliver(Buffer.concat([this.unfinished, bytes.subarray(0, first)]));
      if (last > first) this.deliver(bytes.subarray(first + 1, last));
    }
    const rest = bytes.subarray(Math.max(last + 1, bytes.length - LONGEST_LINE));
    this.unfinished = Buffer.concat(first < 0 ? [this.unfinished, rest] : [rest]).subarray(-LONGEST_LINE);
  }

  end(): void {
    if (this.unfinished.length > 0) this.feed(Buffer.from('\n'));
  }

  private deliver(lines: Buffer): void {
    const { reader } = this;
    if (!reader.wantsAll && !reader.marks.some((mark) => lines.includes(mark))) return;
    for (const line of lines.toString().split('\n'))
      reader.take(line.slice(-LONGEST_LINE).replace(/\x1b\[[\d;]*m|\r$/g, ''));
  }
}
