import { readChunks } from '../base/files.js';
import { limits } from '../base/limits.js';
import { formatBytes } from '../text/phrases.js';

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
