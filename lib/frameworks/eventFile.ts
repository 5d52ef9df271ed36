// Reads the lines that a framework adds to a file while its test runs.
import { closeSync, openSync, readSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { memoize } from '../base/collections.js';
import { statIfAny } from '../base/files.js';
import { LineSplitter } from '../base/lines.js';
import type { Supervisor } from '../process/supervisor.js';

const POLL_MS = 100;

/** A batch reserves hundreds of event files, but few exist at a time, so one timer polls their folder. */
class EventFolder {
  private readonly readers = new Map<string, () => void>();
  private timer?: NodeJS.Timeout;
  private serial = 0;

  constructor(private readonly path: string) {}

  add(read: () => void): string {
    const file = join(this.path, String(++this.serial));
    this.readers.set(file, read);
    this.timer ??= setInterval(() => this.poll(), POLL_MS).unref();
    return file;
  }

  remove(file: string): void {
    this.readers.delete(file);
    rmSync(file, { force: true });
    if (this.readers.size > 0) return;
    clearInterval(this.timer);
    this.timer = undefined;
  }

  private poll(): void {
    try {
      for (const name of readdirSync(this.path)) this.readers.get(join(this.path, name))?.();
    } catch (error) {
      // The folder may be gone, or file descriptors may have run out. A lasting error is thrown by the read in close().
      if (!(error instanceof Error && 'syscall' in error)) throw error;
    }
  }
}

const getEventFolder = memoize((supervisor: Supervisor) => new EventFolder(supervisor.makeScratch('events')));

/** A file in our private scratch folder. Unlike a socket, it never blocks the test, and no other user can write it. */
export class EventFile {
  readonly path: string;
  private readonly folder: EventFolder;
  private offset = 0;
  private readonly splitter = new LineSplitter();

  constructor(
    supervisor: Supervisor,
    private readonly take: (line: string) => void,
  ) {
    this.folder = getEventFolder(supervisor);
    this.path = this.folder.add(() => this.read());
  }

  private read(): void {
    const size = statIfAny(this.path)?.size ?? 0;
    if (size <= this.offset) return;
    const bytes = Buffer.allocUnsafe(size - this.offset);
    const descriptor = openSync(this.path, 'r');
    const length = readSync(descriptor, bytes, 0, bytes.length, this.offset);
    closeSync(descriptor);
    this.offset += length;
    for (const line of this.splitter.feed(bytes.subarray(0, length))) this.take(line);
  }

  close(): void {
    this.read();
    this.folder.remove(this.path);
  }
}
