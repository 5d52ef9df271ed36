// Encodes data for embedding in a page.
import { deflateSync } from 'node:zlib';
import { printableLine, truncate } from '../../text/printable.js';

const LONGEST_SENTENCE = 2000;
const BLOCK_LENGTH = 512 * 1024;

/** JSON for a script element. Without `<`, no text in it can end the element or open a comment. */
export function embedJson(value: unknown): string {
  return JSON.stringify(value).replaceAll('<', '\\u003c');
}

/** Truncates and escapes text that may hold a test's output. */
export function toDisplayText(text = ''): string {
  return printableLine(truncate(text, LONGEST_SENTENCE));
}

export function roundSeconds(seconds: number): number {
  return Math.round(seconds * 1000) / 1000;
}

/** A long list, compressed as it grows. Only one block of it is ever held as text. */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- it holds every item to one type
export class Blocks<T> {
  private readonly blocks: string[] = [];
  private pending = '';

  add(item: T): void {
    this.pending += `,${JSON.stringify(item)}`;
    if (this.pending.length >= BLOCK_LENGTH) this.flush();
  }

  /** For a script element: a list of JSON arrays, each deflated and in base 64. */
  embed(): string {
    this.flush();
    return JSON.stringify(this.blocks);
  }

  private flush(): void {
    this.blocks.push(deflateSync(`[${this.pending.slice(1)}]`, { level: 2 }).toString('base64'));
    this.pending = '';
  }
}
