import { closeSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeError } from '../base/errors.js';
import { limits } from '../base/limits.js';
import { Stop } from '../base/stop.js';
import { formatBytes } from '../text/phrases.js';
import { RECORD_FILE, type RecordEvent } from './events.js';
import { packCases } from './packing.js';

/** The first cases are written unpacked, to stay easy to read with jq. */
const PLAIN_CASES = 5000;

/** Appends each event with a synchronous write of its own, so that even SIGKILL loses at most the last line. */
export class RecordWriter {
  private readonly path: string;
  private descriptor?: number;
  private cases = 0;

  constructor(folder: string) {
    this.path = join(folder, RECORD_FILE);
    try {
      this.descriptor = openSync(this.path, 'wx');
    } catch (error) {
      throw writeFailure(this.path, error);
    }
  }

  /** Throws a `Stop` at the first failure, and then writes nothing more, so that a truncated line stays the last. */
  write(event: RecordEvent): void {
    if (this.descriptor === undefined) return;
    try {
      const isPacked = event.type === 'cases-finished' && (this.cases += event.cases.length) > PLAIN_CASES;
      const line = Buffer.from(`${JSON.stringify(isPacked ? packCases(event) : event)}\n`);
      if (line.length > limits.recordLineBytes) {
        throw new Error(
          `a ${event.type} event is over the limit of ${formatBytes(limits.recordLineBytes)} a line`,
        );
      }
      writeFileSync(this.descriptor, line);
    } catch (error) {
      this.close();
      throw writeFailure(this.path, error);
    }
  }

  close(): void {
    const descriptor = this.descriptor;
    this.descriptor = undefined;
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

export function writeFailure(path: string, error: unknown): Stop {
  return new Stop('error', `cannot write ${path}: ${describeError(error)}`);
}
