// A test's log holds its whole output. Everything else gets a bounded excerpt.
import { closeSync, openSync, readSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { errorCode } from '../../base/errors.js';
import type { Slice, TestId } from '../../model/tests.js';
import { requireSpareDescriptors } from '../../process/descriptors.js';
import { writeFailure } from '../../record/writer.js';
import { formatBytes } from '../../text/phrases.js';
import { LOGS_FOLDER } from './outputFolder.js';

const EXCERPT = { head: 4 * 1024, tail: 12 * 1024 };
/** When thousands of tests fail, their excerpts would add up to more than a record or report should hold. */
const SHORT_EXCERPT = { head: 256, tail: 768 };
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

  /** The head and tail of a log; undefined if it is empty. */
  excerpt({ path, size }: TestLog): string | undefined {
    if (size === 0) return undefined;
    const { head, tail } = this.excerptBytes < FULL_EXCERPTS_BYTES ? EXCERPT : SHORT_EXCERPT;
    this.excerptBytes += Math.min(size, head + tail);
    if (size <= head + tail) return readRange(path, 0, size);
    const start = readRange(path, 0, head).replace(/\n[^\n]{0,200}$/, '');
    const end = readRange(path, size - tail, tail).replace(/^[^\n]{0,200}\n(?=.)/s, '');
    return `${start}\n[... ${formatBytes(size - head - tail)} left out; the log has all of it ...]\n${end}`;
  }
}

export class TestLog {
  size = 0;

  constructor(
    readonly path: string,
    /** To the output folder. */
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

  close(): void {
    closeSync(this.descriptor);
  }
}

/** Only characters that every file system and artifact store accepts, and never a path. */
function fileNameFor(text: string, length: number): string {
  return text.replace(/[^\w.+-]+|\.{2,}|^[.-]/g, '_').slice(0, length);
}

function readRange(path: string, position: number, length: number): string {
  try {
    const descriptor = openSync(path, 'r');
    try {
      const buffer = Buffer.allocUnsafe(length);
      return buffer.toString('utf8', 0, readSync(descriptor, buffer, 0, length, position));
    } finally {
      closeSync(descriptor);
    }
  } catch {
    return '[the log has been removed]\n';
  }
}
