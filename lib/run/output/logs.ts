// A test's log holds its whole output. Everything else gets a bounded excerpt.
import { appendFileSync, closeSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { errorCode } from '../../base/errors.js';
import { readPiece } from '../../base/pieces.js';
import type { Slice, TestId } from '../../model/tests.js';
import { requireSpareDescriptors } from '../../process/descriptors.js';
import { writeFailure } from '../../record/writer.js';
import { formatBytes } from '../../text/phrases.js';
import { truncate } from '../../text/printable.js';
import { LOGS_FOLDER } from './outputFolder.js';

const EXCERPT = { head: 4 * 1024, tail: 12 * 1024 };
/** When thousands of tests fail, their excerpts would add up to more than a record or report should hold. */
const SHORT_EXCERPT = { head: 256, tail: 768 };
/** Enough for a closing line that repeats the longest command. */
const TAIL_BYTES = 160 * 1024;
/** Once a run's excerpts add up to this, the rest are short. */
const FULL_EXCERPTS_BYTES = 8 * 1024 * 1024;

export class Logs {
  private readonly uses = new Map<string, number>();
  private excerptBytes = 0;

  constructor(private readonly folder: string) {}

  create({ component, name }: TestId, slice: Slice | undefined): TestLog {
    const sliced = slice && slice.total > 1 ? `.slice-${slice.index + 1}-of-${slice.total}` : '';
    const stem = `${fileNameFor(component, 40)}.${fileNameFor(name, 150)}${sliced}`;
    requireSpareDescriptors();
    for (;;) {
      // Artifacts are unpacked on file systems that ignore case.
      const use = (this.uses.get(stem.toLowerCase()) ?? 0) + 1;
      this.uses.set(stem.toLowerCase(), use);
      const relative = `${LOGS_FOLDER}/${stem}${use > 1 ? `~${use}` : ''}.log`;
      const path = join(this.folder, relative);
      try {
        return new TestLog(path, relative, openSync(path, 'wx'));
      } catch (error) {
        if (errorCode(error) !== 'EEXIST') throw writeFailure(path, error);
      }
    }
  }

  /** The head and tail of a log, and what surrounds the evidence at `position`. Undefined if the log is empty. */
  excerpt({ path, size, stacks }: TestLog, position?: number): string | undefined {
    if (size === 0 && stacks === '') return undefined;
    const { head, tail } = this.excerptBytes < FULL_EXCERPTS_BYTES ? EXCERPT : SHORT_EXCERPT;
    this.excerptBytes += Math.min(size, head + tail) + Math.min(stacks.length, tail / 2);
    let text = '';
    let end = 0;
    for (const [from, to] of chooseExcerptRanges(size, { head, tail }, position)) {
      let piece = readPiece(path, from, to - from).toString();
      if (piece === '' && to > from) return '[the log has been removed]\n';
      if (to < size) piece = piece.replace(/\n[^\n]{0,200}$/, '');
      if (from > end) {
        piece = piece.replace(/^[^\n]{0,200}\n(?=.)/s, '');
        text += `\n[... ${formatBytes(from - end)} left out; the log has all of it ...]\n`;
      }
      text += piece;
      end = to;
    }
    return text + truncate(stacks, tail / 2);
  }
}

/** The byte ranges of an excerpt. Evidence before the tail gets a range of its own, with half of the room. */
function chooseExcerptRanges(
  size: number,
  { head, tail }: typeof EXCERPT,
  position = size,
): [number, number][] {
  if (size <= head + tail) return [[0, size]];
  const around = (head + tail) / 4;
  if (position >= size - tail + around / 4)
    return [
      [0, head],
      [size - tail, size],
    ];
  const ending: [number, number] = [size - tail / 2, size];
  if (position <= head / 2 + around) return [[0, head / 2 + 2 * around], ending];
  return [[0, head / 2], [position - around, Math.min(position + around, ending[0])], ending];
}

export class TestLog {
  /** The bytes of the test's own output, without stack traces. */
  size = 0;
  stacks = '';

  constructor(
    readonly path: string,
    /** Relative to the output folder. */
    readonly relative: string,
    private readonly descriptor: number,
  ) {}

  append(bytes: Buffer): void {
    try {
      writeFileSync(this.descriptor, bytes);
      this.size += bytes.length;
    } catch (error) {
      throw writeFailure(this.path, error);
    }
  }

  tail(): string {
    return readPiece(this.path, Math.max(0, this.size - TAIL_BYTES), TAIL_BYTES).toString();
  }

  /** Appends stack traces. Call it once the closed log has been judged, since a test's patterns must not see them. */
  addStacks(text: string): void {
    if (text === '') return;
    this.stacks = this.size > 0 ? `\n${text}` : text;
    try {
      appendFileSync(this.path, this.stacks);
    } catch {
      // The excerpt still has them, and no result is worth losing over them.
    }
  }

  close(): void {
    closeSync(this.descriptor);
  }
}

/** Only characters that every file system and artifact store accepts, and never a path. */
function fileNameFor(text: string, length: number): string {
  return text.replace(/[^\w.+-]+|\.{2,}|^[.-]/g, '_').slice(0, length);
}
