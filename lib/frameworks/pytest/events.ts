// The events that rocm_ctest_plugin.py writes, and how they are read while pytest runs.
import { closeSync, openSync, readSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { statIfAny } from '../../base/files.js';
import type { Supervisor } from '../../process/supervisor.js';

export interface Listing {
  names: string[];
  /** For each name, the module or class whose set-up it shares. */
  groups: (string | null)[];
  /** For each name, its markers that begin with `skip-`. */
  skipMarkers: string[][];
  /** Each file that skipped itself as a whole, with its reason. */
  skippedFiles: string[];
  /** The files and folders that pytest searched. */
  paths: string[];
  /** pytest.ini or its like. Empty if there is none. */
  configFile: string;
  /** Its settings ask xdist for workers. */
  startsWorkers: boolean;
}

export type PluginEvent = { pid: number } & (
  | { event: 'loaded' | 'began' | 'interrupted' | 'lostWorker' | 'ended' }
  | { event: 'collected'; count: number; skippedFiles: string[] }
  | ({ event: 'listing' } & Listing)
  | { event: 'error'; message: string }
  | { event: 'started' | 'timedOut'; name: string }
  | { event: 'failing'; name: string; message: string }
  | {
      event: 'finished';
      name: string;
      status: 'passed' | 'failed' | 'skipped' | 'crashed';
      seconds: number;
      message?: string;
      /** The failure of an attempt that a plugin repeated. */
      earlier?: string;
    }
);

const POLL_MS = 100;

/** A batch prepares hundreds of files of which few exist at a time, so one timer looks at their folder. */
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
      // The folder may be gone, or descriptors short. The last read, in close(), reports what lasts.
      if (!(error instanceof Error && 'syscall' in error)) throw error;
    }
  }
}

const folders = new WeakMap<Supervisor, EventFolder>();

/** A file in our private scratch folder. Unlike a socket it never makes pytest wait, and no other user can write it. */
export class EventFile {
  readonly path: string;
  private readonly folder: EventFolder;
  private offset = 0;
  private unfinishedLine = '';

  constructor(
    supervisor: Supervisor,
    private readonly take: (event: PluginEvent) => void,
  ) {
    this.folder = folders.get(supervisor) ?? new EventFolder(supervisor.makeScratch('pytest-events'));
    folders.set(supervisor, this.folder);
    this.path = this.folder.add(() => this.read());
  }

  read(): void {
    const size = statIfAny(this.path)?.size ?? 0;
    if (size <= this.offset) return;
    const bytes = Buffer.allocUnsafe(size - this.offset);
    const descriptor = openSync(this.path, 'r');
    const length = readSync(descriptor, bytes, 0, bytes.length, this.offset);
    closeSync(descriptor);
    this.offset += length;
    const lines = (this.unfinishedLine + bytes.toString('ascii', 0, length)).split('\n');
    this.unfinishedLine = lines.pop() ?? '';
    for (const event of lines.flatMap(parseEvent)) this.take(event);
  }

  close(): void {
    this.read();
    this.folder.remove(this.path);
  }
}

/** A process that is killed while it writes can tear a line. */
function parseEvent(line: string): PluginEvent[] {
  try {
    return [JSON.parse(line) as PluginEvent];
  } catch {
    return [];
  }
}
