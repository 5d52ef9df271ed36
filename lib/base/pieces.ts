// Reading part of a file, and keeping part of a string, without holding the whole in memory.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

/** Up to `length` bytes of a file. Empty if it cannot be read, as when a test has deleted it. */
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

/** Copies a substring. In V8 a slice keeps its whole parent string in memory. */
export function detachString(piece: string): string {
  return Buffer.from(piece).toString();
}
