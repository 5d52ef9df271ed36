// Configures and compiles, within a time limit, with progress and a log.
import { randomBytes } from 'node:crypto';
import { closeSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { SetupError, describeError } from '../../base/errors.js';
import { Stop } from '../../base/stop.js';
import { TEST_FILE, isPayload } from '../../discover/payloads.js';
import type { Context } from '../../process/context.js';
import { describeExit } from '../../process/supervisor.js';
import { formatDuration } from '../../text/duration.js';
import { quoteOutput } from '../../text/printable.js';
import { shellCommand } from '../../text/shell.js';
import type { Preparation } from '../source.js';

const PROGRESS_MS = 15_000;
const QUOTED_CHARACTERS = 16_000;
const QUOTED_LINES = 30;
/** The first line of an error from CMake, Ninja or a compiler. */
const FIRST_ERROR = /^(?:CMake Error|FAILED: |.{0,500}\berror: )/m;
/** `[12/340]` from Ninja, `[ 45%]` from Make. */
const PROGRESS = /^\[ *(\d+\/\d+|\d+%)\]/gm;

/** The build commands, independent of the build folder. */
export interface BuildCommands {
  cmake: string;
  /** The arguments of each step, without the folders. */
  configure: string[];
  compile?: string[];
  seconds: number;
}

export async function runBuild(
  folder: string,
  recipe: BuildCommands,
  preparation: Preparation,
  context: Context,
): Promise<void> {
  const { name, payload, env, logFolder, buildDir } = preparation;
  const { supervisor, log } = context;
  const started = performance.now();
  const elapsed = (): number => (performance.now() - started) / 1000;
  const buildLog = new BuildLog(logFolder ?? buildDir ?? tmpdir(), name);
  const steps = [
    { doing: 'configuring', args: ['-S', payload, '-B', folder, ...recipe.configure] },
    ...(recipe.compile ? [{ doing: 'building', args: ['--build', folder, ...recipe.compile] }] : []),
  ];
  try {
    for (const { doing, args } of steps) {
      log.info({ component: name }, `${name}: ${doing} ${payload}`);
      buildLog.begin(shellCommand([recipe.cmake, ...args]));
      const child = supervisor.start({ file: recipe.cmake, args, env, cwd: folder });
      let failure: string | undefined;
      let remedy = '';
      const limit = setTimeout(
        () => {
          failure = `did not finish within ${formatDuration(recipe.seconds)}`;
          remedy = ' If it needs longer, raise build.timeout in the profile.';
          child.kill();
        },
        (recipe.seconds - elapsed()) * 1000,
      );
      const progress = setInterval(() => {
        const done = buildLog.progress === undefined ? '' : `, at ${buildLog.progress}`;
        log.info({ component: name }, `${name}: still ${doing} after ${formatDuration(elapsed())}${done}`);
      }, PROGRESS_MS);
      const [exit] = await Promise.all([
        child.exit,
        buildLog.copy(child.stdout),
        buildLog.copy(child.stderr),
      ]).finally(() => {
        clearTimeout(limit);
        clearInterval(progress);
      });
      const reason: unknown = supervisor.signal.reason;
      if (reason instanceof Stop) reason.addActivity(`${doing} ${payload}`);
      supervisor.signal.throwIfAborted();
      if (exit.exitCode === 0) continue;
      throw new SetupError(
        `${name}: ${doing} ${payload} failed: cmake ${failure ?? describeExit(exit)}:\n${buildLog.quote()}\n` +
          `The whole output is in ${buildLog.path}.${remedy}`,
      );
    }
  } finally {
    buildLog.close();
  }
  if (!isPayload(folder)) {
    throw new SetupError(
      `${name}: CMake made no ${TEST_FILE} of ${payload}, so the project does not call enable_testing(). ` +
        `Its output is in ${buildLog.path}.`,
    );
  }
  const isKept = (logFolder ?? buildDir) !== undefined;
  if (!isKept) rmSync(buildLog.path, { force: true });
  log.info(
    { component: name },
    `${name}: ready after ${formatDuration(elapsed())}${isKept ? `; the log is ${buildLog.path}` : ''}`,
  );
}

/** Writes all output to a file, and remembers what a failure of the current step should quote. */
class BuildLog {
  readonly path: string;
  progress?: string;
  private readonly descriptor: number;
  private text = '';
  private sawError = false;

  constructor(folder: string, component: string) {
    // Other shards and earlier attempts may use the same folder.
    this.path = join(folder, `${toFileName(component)}.build-${randomBytes(4).toString('hex')}.log`);
    try {
      this.descriptor = openSync(this.path, 'wx');
    } catch (error) {
      throw this.writeFailure(error);
    }
  }

  begin(command: string): void {
    this.write(`$ ${command}\n`);
    this.text = '';
    this.sawError = false;
  }

  async copy(stream: AsyncIterable<Buffer>): Promise<void> {
    const decoder = new StringDecoder();
    for await (const chunk of stream) {
      this.write(chunk);
      this.note(decoder.write(chunk));
    }
  }

  /** The output from the first error on, since later errors often follow from it. Without an error, the last lines. */
  quote(): string {
    const lines = this.text.trim().split('\n');
    return quoteOutput((this.sawError ? lines.slice(0, QUOTED_LINES) : lines).join('\n'), QUOTED_LINES);
  }

  close(): void {
    closeSync(this.descriptor);
  }

  private note(piece: string): void {
    this.progress = [...piece.matchAll(PROGRESS)].at(-1)?.[1] ?? this.progress;
    const text = this.text + piece;
    const start = this.sawError ? 0 : text.search(FIRST_ERROR);
    this.sawError = start >= 0;
    this.text = this.sawError ? text.slice(start, start + QUOTED_CHARACTERS) : text.slice(-QUOTED_CHARACTERS);
  }

  private write(data: string | Buffer): void {
    try {
      writeFileSync(this.descriptor, data);
    } catch (error) {
      throw this.writeFailure(error);
    }
  }

  private writeFailure(error: unknown): SetupError {
    return new SetupError(`cannot write the build's log ${this.path}: ${describeError(error)}`);
  }
}

export function toFileName(component: string): string {
  return component.replace(/[^\w.+-]+|^[.-]/g, '_').slice(0, 40);
}
