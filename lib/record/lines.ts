// Reads large files line by line, in bounded memory.
import { readChunks } from '../base/files.js';
import { limits } from '../base/limits.js';
import { LineBuffer, LineSplitter } from '../base/lines.js';
import { formatBytes } from '../text/phrases.js';

/** A file's lines, a chunk at a time. A line over `limits.recordLineBytes` comes in pieces. */
export function* readLineBatches(file: string): Generator<string[]> {
  const splitter = new LineSplitter(limits.recordLineBytes);
  for (const chunk of readChunks(file)) yield splitter.feed(chunk);
  yield splitter.end();
}

export function* readTextLines(file: string): Generator<string> {
  for (const lines of readLineBatches(file)) yield* lines;
}

/** Each line's bytes are valid until the next is read. Throws a `RangeError` at a line that is over the limit. */
export function* readLines(file: string): Generator<{ bytes: Buffer; complete: boolean }> {
  const buffer = new LineBuffer(limits.recordLineBytes + 1);
  const checked = (line: Buffer): Buffer => {
    if (line.length <= limits.recordLineBytes) return line;
    throw new RangeError(`the line is over the limit of ${formatBytes(limits.recordLineBytes)}`);
  };
  for (const chunk of readChunks(file)) {
    for (const block of buffer.feed(chunk))
      for (let start = 0, end; (end = block.indexOf(0x0a, start)) >= 0; start = end + 1)
        yield { bytes: checked(block.subarray(start, end)), complete: true };
    checked(buffer.unfinished);
  }
  if (buffer.unfinished.length > 0) yield { bytes: buffer.unfinished, complete: false };
}
