import { StringDecoder } from 'node:string_decoder';
import { readChunks } from '../base/files.js';
import { limits } from '../base/limits.js';
import { formatBytes } from '../text/phrases.js';

/** The lines of a text, some thousands at a time. One that is over the limit for a record's lines comes in parts. */
export function* readLineBatches(file: string): Generator<string[]> {
  const decoder = new StringDecoder();
  let rest = '';
  for (const chunk of readChunks(file)) {
    const lines = decoder.write(chunk).split('\n');
    lines[0] = rest + (lines[0] ?? '');
    rest = lines.length > 1 || lines[0].length < limits.recordLineBytes ? (lines.pop() ?? '') : '';
    yield lines;
  }
  if (rest !== '') yield [rest];
}

export function* readTextLines(file: string): Generator<string> {
  for (const lines of readLineBatches(file)) yield* lines;
}

/** Each line's bytes are valid until the next is read. Throws a `RangeError` at a line that is over the limit. */
export function* readLines(file: string): Generator<{ bytes: Buffer; complete: boolean }> {
  let pieces: Buffer[] = [];
  let size = 0;
  const grow = (piece: Buffer): Buffer => {
    if ((size += piece.length) <= limits.recordLineBytes) return piece;
    throw new RangeError(`the line is over the limit of ${formatBytes(limits.recordLineBytes)}`);
  };
  for (const chunk of readChunks(file)) {
    let start = 0;
    for (let end; (end = chunk.indexOf(0x0a, start)) >= 0; start = end + 1) {
      const piece = grow(chunk.subarray(start, end));
      yield { bytes: pieces.length > 0 ? Buffer.concat([...pieces, piece]) : piece, complete: true };
      [pieces, size] = [[], 0];
    }
    if (start < chunk.length) pieces.push(Buffer.from(grow(chunk.subarray(start))));
  }
  if (pieces.length > 0) yield { bytes: Buffer.concat(pieces), complete: false };
}
