// Quoting and lists in the CMake language. To CMake a string is bytes, and need not be UTF-8.
import { isUtf8 } from 'node:buffer';

/** A string with one character for each byte, as Node's `latin1` reads and writes it. */
export type Bytes = string;

const NOT_ASCII = /[\u0080-\uffff]/;
const LIST_ITEM = /(?:\\;|\[[^\]]*\]?|[^;])+/g;

export function toBytes(text: string): Bytes {
  return NOT_ASCII.test(text) ? Buffer.from(text).toString('latin1') : text;
}

export function fromBytes(bytes: Bytes): string {
  return NOT_ASCII.test(bytes) ? Buffer.from(bytes, 'latin1').toString() : bytes;
}

export function isText(bytes: Bytes): boolean {
  return !NOT_ASCII.test(bytes) || isUtf8(Buffer.from(bytes, 'latin1'));
}

/** A call in which every argument stays one argument, and nothing is expanded. */
export function formatCall(command: string, args: readonly string[]): string {
  return `${command}(${args.map(quote).join(' ')})\n`;
}

/** Keeps a semicolon from splitting the item. */
export function escapeListItem(item: string): string {
  return item.replaceAll(';', '\\;');
}

export function splitList(list: string): string[] {
  return (list.match(LIST_ITEM) ?? []).map((item) => item.replaceAll('\\;', ';'));
}

function quote(text: string): string {
  // CMake would read a raw CR before a line break as part of that break.
  return `"${text.replace(/[\\"$@]/g, '\\$&').replaceAll('\r', '\\r')}"`;
}
