// Turns chunks, which a pipe or a read may cut anywhere, into whole lines.
import { StringDecoder } from 'node:string_decoder';

const NEWLINE = 10;

/** For readers that need every line as text. */
export class LineSplitter {
  private readonly decoder = new StringDecoder();
  private unfinished = '';

  /** An unfinished line that grows beyond `longest` is split into several lines, or truncated. */
  constructor(
    private readonly longest = Infinity,
    private readonly overlong: 'split' | 'truncate' = 'split',
  ) {}

  /** The lines that the chunk completes, without their newlines. */
  feed(chunk: Buffer | string): string[] {
    const lines = this.decoder.write(chunk).split('\n');
    lines[0] = this.unfinished + (lines[0] ?? '');
    const isSplit = this.overlong === 'split' && lines.length === 1 && lines[0].length >= this.longest;
    const last = isSplit ? '' : (lines.pop() ?? '');
    this.unfinished = this.overlong === 'truncate' ? last.slice(0, this.longest) : last;
    return lines;
  }

  /** The last line, if no newline followed it. */
  end(): string[] {
    return this.unfinished === '' ? [] : this.feed('\n');
  }
}

/** For readers that skip most lines, and save the cost of decoding them. */
export class LineBuffer {
  /** The unfinished line: at most its last `longest` bytes. */
  unfinished = Buffer.alloc(0);

  constructor(private readonly longest: number) {}

  /** The lines that the chunk completes, with newlines. Only the first line needs copying, so it is its own block. */
  feed(chunk: Buffer): Buffer[] {
    const [first, last] = [chunk.indexOf(NEWLINE) + 1, chunk.lastIndexOf(NEWLINE) + 1];
    const blocks: Buffer[] = first > 0 ? [Buffer.concat([this.unfinished, chunk.subarray(0, first)])] : [];
    if (last > first) blocks.push(chunk.subarray(first, last));
    const rest = chunk.subarray(Math.max(last, chunk.length - this.longest));
    this.unfinished = Buffer.concat(first > 0 ? [rest] : [this.unfinished, rest]).subarray(-this.longest);
    return blocks;
  }
}
