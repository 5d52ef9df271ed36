// The little that we need to know of an ELF file. Only 64-bit little-endian files are read, as ROCm has no others.
import { closeSync, openSync, readSync } from 'node:fs';

const MAGIC = '7f454c460201';
const SEGMENT = { load: 1, dynamic: 2, bytes: 56 };
const TAG = { end: 0, strings: 5, soname: 14, bytes: 16 };
const MOST_DYNAMIC_BYTES = 64 * 1024;
const LONGEST_NAME = 256;

type Read = (position: number, length: number) => Buffer;

/** Undefined for anything but a readable ELF file with a dynamic section. */
export function readDynamicElf(path: string): { soname?: string } | undefined {
  let descriptor: number | undefined;
  try {
    const opened = (descriptor = openSync(path, 'r'));
    return parse((position, length) => {
      const buffer = Buffer.alloc(length);
      return buffer.subarray(0, readSync(opened, buffer, 0, length, position));
    });
  } catch {
    // A file that is cut short ends up here too, by a read beyond a buffer.
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

function parse(read: Read): { soname?: string } | undefined {
  const word = (bytes: Buffer, at: number): number => Number(bytes.readBigUInt64LE(at));
  const header = read(0, 64);
  if (header.toString('hex', 0, 6) !== MAGIC) return undefined;
  const segments = Array.from({ length: header.readUInt16LE(56) }, (_, index) => {
    const entry = read(word(header, 32) + index * SEGMENT.bytes, SEGMENT.bytes);
    return {
      type: entry.readUInt32LE(0),
      offset: word(entry, 8),
      address: word(entry, 16),
      size: word(entry, 32),
    };
  });
  const dynamic = segments.find(({ type }) => type === SEGMENT.dynamic);
  if (!dynamic) return undefined;

  const table = read(dynamic.offset, Math.min(dynamic.size, MOST_DYNAMIC_BYTES));
  const tags = new Map<number, number>();
  for (let at = 0; at < table.length && word(table, at) !== TAG.end; at += TAG.bytes)
    tags.set(word(table, at), word(table, at + 8));
  const [strings = -1, name] = [tags.get(TAG.strings), tags.get(TAG.soname)];
  const holder = segments.find(
    ({ type, address, size }) => type === SEGMENT.load && strings >= address && strings < address + size,
  );
  if (!holder || name === undefined) return {};
  const text = read(strings - holder.address + holder.offset + name, LONGEST_NAME).toString();
  return { soname: /^[^\0/]+(?=\0)/.exec(text)?.[0] };
}
