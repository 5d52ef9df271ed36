import type { Readable } from 'node:stream';
import { formatDuration } from '../text/duration.js';
import { formatBytes } from '../text/phrases.js';
import { quoteOutput } from '../text/printable.js';
import { type Command, type Supervisor, describeExit } from './supervisor.js';

export interface Captured {
  stdout: string;
  stderr: string;
  exitCode?: number;
  /** What went wrong, to follow the program's name: "exited with code 2". Undefined on success. */
  failure?: string;
  /** `failure`, followed by the end of the program's stderr, or of its stdout if stderr is empty. */
  failureWithOutput: string;
  timedOut: boolean;
}

interface CaptureLimits {
  seconds: number;
  /** The size limit, for each of stdout and stderr. */
  bytes?: number;
  /** Keeps only the end of the output and ignores `bytes`. For output that only serves to explain a failure. */
  keepsOnlyEnd?: boolean;
  /** Gets stdout as it comes. */
  onOutput?: (chunk: Buffer) => void;
}

/** For `keepsOnlyEnd`. A pipe's chunks are at most 64 KiB, so this keeps at most 4 MiB. */
const KEPT_CHUNKS = 64;

/** Runs a program with limits on time and output. A failure is returned, and an abort of the supervisor is thrown. */
export async function capture(
  supervisor: Supervisor,
  command: Command,
  { seconds, bytes = 16 * 1024 * 1024, keepsOnlyEnd, onOutput }: CaptureLimits,
): Promise<Captured> {
  const child = supervisor.start(command);
  let failure: string | undefined;
  const abandon = (reason: string): void => {
    failure ??= reason;
    child.kill();
  };
  const tooSlow = `did not finish within ${formatDuration(seconds)}`;
  const timer = setTimeout(abandon, seconds * 1000, tooSlow);
  const collect = async (stream: Readable): Promise<string> => {
    const pieces: Buffer[] = [];
    let size = 0;
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      if (stream === child.stdout) onOutput?.(chunk);
      if (keepsOnlyEnd) pieces.splice(0, pieces.push(chunk) - KEPT_CHUNKS);
      else if ((size += chunk.length) <= bytes) pieces.push(chunk);
      else abandon(`printed more than the limit of ${formatBytes(bytes)}`);
    }
    return Buffer.concat(size <= bytes ? pieces : pieces.slice(0, 1)).toString();
  };
  const [stdout, stderr, exit] = await Promise.all([
    collect(child.stdout),
    collect(child.stderr),
    child.exit,
  ]).finally(() => clearTimeout(timer));
  supervisor.signal.throwIfAborted();

  const { exitCode } = exit;
  if (exitCode !== 0) failure ??= describeExit(exit);
  const output = stderr.trim() || stdout.slice(-20_000).trim();
  const failureWithOutput = `${failure ?? 'succeeded'}${output ? `:\n${quoteOutput(output)}` : ''}`;
  return { stdout, stderr, exitCode, failure, failureWithOutput, timedOut: failure === tooSlow };
}
