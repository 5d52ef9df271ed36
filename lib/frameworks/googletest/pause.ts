// Pauses a GoogleTest program before its first case. GoogleTest opens TEST_PREMATURE_EXIT_FILE for writing, and we make
// that a FIFO, so the open blocks until we open the other end.
import { closeSync, constants, openSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { unlessThrown } from '../../base/errors.js';
import { capture } from '../../process/capture.js';
import type { Supervisor } from '../../process/supervisor.js';
import { scratchFile } from './launch.js';

export const PAUSE_VARIABLE = 'TEST_PREMATURE_EXIT_FILE';
const POLL = { leastMs: 10, shareOfWait: 0.1 };

export class Pause {
  readonly variables: Record<string, string>;
  private reader?: number;
  private isOver = false;

  private constructor(private readonly pipe: string) {
    this.variables = { [PAUSE_VARIABLE]: pipe };
  }

  static async create(supervisor: Supervisor): Promise<Pause> {
    const pipe = scratchFile(supervisor);
    await capture(supervisor, { file: 'mkfifo', args: [pipe], env: {} }, { seconds: 60 });
    return new Pause(pipe);
  }

  /** Polls `isSeen`, with back-off. The program is released when that returns true, or after `mostMs`. */
  async until(isSeen: () => boolean, mostMs: number): Promise<void> {
    const start = performance.now();
    while (!this.isOver && !isSeen()) {
      const waited = performance.now() - start;
      if (waited > mostMs) this.release();
      await sleep(POLL.leastMs + POLL.shareOfWait * waited, undefined, { ref: false });
    }
    if (!this.isOver) this.release();
  }

  giveUp(): void {
    this.isOver = true;
  }

  /** Call it only when the program has ended: until then it may write to the FIFO. */
  close(): void {
    this.giveUp();
    if (this.reader !== undefined) closeSync(this.reader);
    this.reader = undefined;
  }

  private release(): void {
    this.reader ??= unlessThrown(() => openSync(this.pipe, constants.O_RDONLY | constants.O_NONBLOCK));
  }
}
