// The little that we need to know of an ELF file. Only 64-bit little-endian files are read, as ROCm has no others.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

/** `\x7fELF`, 64-bit, little-endian. */
const MAGIC = '7f454c460201';
const SEGMENT = { load: 1, dynamic: 2, loader: 3, bytes: 56 };
const TAG = { end: 0, strings: 5, soname: 14, bytes: 16 };
const SECTION_BYTES = 64;
/** These bound the memory and time that a huge or corrupt file can cost. */
const PIECE_BYTES = 1024 * 1024;
const MOST_SEARCHED_BYTES = 256 * PIECE_BYTES;
const MOST_DYNAMIC_BYTES = 64 * 1024;
const LONGEST_NAME = 256;
const LONGEST_PATH = 4096;
const HEADER_BYTES = 64;

type Read = (position: number, length: number) => Buffer;

interface Segment {
  type: number;
  offset: number;
  address: number;
  size: number;
}

interface ElfOutline {
  /** `e_machine`. It is all that is read of a file that is not 64-bit little-endian. */
  machine?: number;
  /** The dynamic loader (`PT_INTERP`). */
  loader?: string;
  /** The file is truncated: it ends before its headers or loadable segments do. */
  isCutShort: boolean;
}

/** Undefined for anything but a readable ELF file with a dynamic section. */
export function readDynamicElf(path: string): { soname?: string } | undefined {
  return withFile(path, parseDynamic);
}

/** Undefined for anything but a readable ELF file. */
export function readElfOutline(path: string): ElfOutline | undefined {
  return withFile(path, parseOutline);
}

/** Searches a program's dynamic symbol names and constants, and returns the first of `texts` that it finds. */
export function findInElf<T extends string | RegExp>(path: string, texts: readonly T[]): T | undefined {
  const overlap = Math.max(0, ...texts.map((text) => String(text).length));
  return withFile(path, (read, fileSize) => {
    // GPU code and debug information, which make these files huge, are in other sections.
    for (const { offset, size } of readSections(read, ['.dynstr', '.rodata'])) {
      const end = Math.min(offset + size, offset + MOST_SEARCHED_BYTES, fileSize);
      for (let at = offset; at < end; at += PIECE_BYTES) {
        const piece = read(at, Math.min(PIECE_BYTES + overlap, end - at));
        const found = texts.find((text) =>
          typeof text === 'string' ? piece.includes(text) : text.test(piece.toString('latin1')),
        );
        if (found !== undefined) return found;
      }
    }
    return undefined;
  });
}

function readSections(read: Read, names: readonly string[]): { offset: number; size: number }[] {
  const header = read(0, HEADER_BYTES);
  if (header.toString('hex', 0, 6) !== MAGIC) return [];
  const table = read(readUint64(header, 40), header.readUInt16LE(60) * SECTION_BYTES);
  const sections = Array.from({ length: header.readUInt16LE(60) }, (_, index) => ({
    nameAt: table.readUInt32LE(index * SECTION_BYTES),
    offset: readUint64(table, index * SECTION_BYTES + 24),
    size: readUint64(table, index * SECTION_BYTES + 32),
  }));
  const stringTable = sections[header.readUInt16LE(62)];
  const text = stringTable
    ? read(stringTable.offset, Math.min(stringTable.size, PIECE_BYTES)).toString('latin1')
    : '';
  return sections.filter(({ nameAt }) => names.some((name) => text.startsWith(`${name}\0`, nameAt)));
}

function withFile<T>(path: string, parse: (read: Read, fileSize: number) => T): T | undefined {
  let descriptor: number | undefined;
  try {
    const opened = (descriptor = openSync(path, 'r'));
    const read: Read = (position, length) => {
      const buffer = Buffer.alloc(length);
      return buffer.subarray(0, readSync(opened, buffer, 0, length, position));
    };
    return parse(read, fstatSync(opened).size);
  } catch {
    // A truncated file can get here too, through a read past the end of a buffer.
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

function parseOutline(read: Read, fileSize: number): ElfOutline | undefined {
  const header = read(0, HEADER_BYTES);
  if (header.toString('latin1', 0, 4) !== '\x7fELF') return undefined;
  if (header.length < HEADER_BYTES) return { isCutShort: true };
  const machine = header[5] === 2 ? header.readUInt16BE(18) : header.readUInt16LE(18);
  if (header.toString('hex', 0, 6) !== MAGIC) return { machine, isCutShort: false };
  if (readUint64(header, 32) + header.readUInt16LE(56) * SEGMENT.bytes > fileSize)
    return { machine, isCutShort: true };

  const segments = readSegments(header, read);
  const lacksData = segments.some(
    ({ type, offset, size }) => type === SEGMENT.load && size > 0 && offset + size > fileSize,
  );
  // A split debug file also has segments without data, but it ends exactly with its section table.
  const sectionsEnd = readUint64(header, 40) + header.readUInt16LE(60) * header.readUInt16LE(58);
  if (lacksData) return { machine, isCutShort: sectionsEnd !== fileSize };
  const entry = segments.find(({ type, size }) => type === SEGMENT.loader && size > 0);
  const loader = entry && read(entry.offset, Math.min(entry.size, LONGEST_PATH)).toString().split('\0')[0];
  return { machine, loader, isCutShort: false };
}

function readUint64(bytes: Buffer, at: number): number {
  return Number(bytes.readBigUInt64LE(at));
}

function readSegments(header: Buffer, read: Read): Segment[] {
  return Array.from({ length: header.readUInt16LE(56) }, (_, index) => {
    const entry = read(readUint64(header, 32) + index * SEGMENT.bytes, SEGMENT.bytes);
    return {
      type: entry.readUInt32LE(0),
      offset: readUint64(entry, 8),
      address: readUint64(entry, 16),
      size: readUint64(entry, 32),
    };
  });
}

function parseDynamic(read: Read): { soname?: string } | undefined {
  const header = read(0, HEADER_BYTES);
  if (header.toString('hex', 0, 6) !== MAGIC) return undefined;
  const segments = readSegments(header, read);
  const dynamic = segments.find(({ type }) => type === SEGMENT.dynamic);
  if (!dynamic) return undefined;

  const table = read(dynamic.offset, Math.min(dynamic.size, MOST_DYNAMIC_BYTES));
  const tags = new Map<number, number>();
  for (let at = 0; at < table.length && readUint64(table, at) !== TAG.end; at += TAG.bytes)
    tags.set(readUint64(table, at), readUint64(table, at + 8));
  const [strings = -1, name] = [tags.get(TAG.strings), tags.get(TAG.soname)];
  const segment = segments.find(
    ({ type, address, size }) => type === SEGMENT.load && strings >= address && strings < address + size,
  );
  if (!segment || name === undefined) return {};
  const text = read(strings - segment.address + segment.offset + name, LONGEST_NAME).toString();
  return { soname: /^[^\0/]+(?=\0)/.exec(text)?.[0] };
}
