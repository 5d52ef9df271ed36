import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

/** Up to `length` bytes of a file. Empty if the file has gone, as when a test cleans up too much. */
export function readPiece(path: string, position: number, length: number): Buffer {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, 'r');
    const buffer = Buffer.allocUnsafe(Math.max(0, Math.min(length, fstatSync(descriptor).size - position)));
    return buffer.subarray(0, readSync(descriptor, buffer, 0, buffer.length, position));
  } catch {
    return Buffer.alloc(0);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** A piece of a string keeps all of that string in memory. */
export function detachString(piece: string): string {
  return Buffer.from(piece).toString();
}
