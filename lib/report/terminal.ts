// Owns stdout and stderr: colours, the live display, and keeping tests from commanding GitHub Actions.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { type Environment, readVariable } from '../base/inputs.js';

const COLOURS = { red: 31, green: 32, yellow: 33, dim: 2, bold: 1 } as const;
const CHARACTERS_AT_ONCE = 32 * 1024;
export type Colour = keyof typeof COLOURS;

/** Lines that are redrawn in place below everything else. */
interface LiveArea {
  (frame: string): void;
  clear(): void;
  done(): void;
}

export class Terminal {
  readonly onGitHub: boolean;
  readonly isInteractive: boolean;
  /** Why stdout cannot be written. */
  failure?: Error;
  onFailure?: (error: Error) => void;
  private readonly coloured: boolean;
  private live?: LiveArea;
  private readonly token = randomBytes(16).toString('hex');
  private commandsStopped = false;

  constructor(
    readonly stdout: NodeJS.WriteStream,
    private readonly stderr: NodeJS.WriteStream,
    env: Environment,
  ) {
    this.onGitHub = env.GITHUB_ACTIONS === 'true';
    this.isInteractive =
      (stdout.isTTY as boolean | undefined) === true && env.TERM !== 'dumb' && !this.onGitHub;
    this.coloured = this.isInteractive && !readVariable(env, 'NO_COLOR');
    stdout.on('error', (error: Error) => {
      if (this.failure) return;
      this.failure = error;
      this.onFailure?.(error);
    });
    // With stderr gone there is nobody left to tell.
    stderr.on('error', () => undefined);
  }

  /** Undefined unless stdout is a terminal. */
  get columns(): number | undefined {
    return this.isInteractive ? this.stdout.columns || 80 : undefined;
  }

  paint(colour: Colour, text: string): string {
    return this.coloured ? `\x1b[${COLOURS[colour]}m${text}\x1b[0m` : text;
  }

  /** For trusted text: our own, or text that went through `printableLine`. */
  print(text: string): void {
    this.live?.clear();
    if (!this.failure) this.stdout.write(`${text}\n`);
  }

  /** Like `print`, for text too large to hold in memory. It adds no newline. */
  async printPieces(pieces: Iterable<string>): Promise<void> {
    let text = '';
    for (const piece of pieces) {
      if ((text += piece).length < CHARACTERS_AT_ONCE) continue;
      if (this.failure) return;
      this.stdout.write(text);
      text = '';
      await this.drained();
    }
    if (!this.failure) this.stdout.write(text);
  }

  /** For a test's output. It turns off GitHub's workflow commands, which GitHub obeys even when they are indented. */
  printUntrusted(text: string): void {
    if (this.onGitHub && !this.commandsStopped) {
      this.print(`::stop-commands::${this.token}`);
      this.commandsStopped = true;
    }
    this.print(text);
  }

  /** Turns GitHub's workflow commands back on after `printUntrusted`. */
  resumeCommands(): void {
    if (this.commandsStopped) this.print(`::${this.token}::`);
    this.commandsStopped = false;
  }

  /** A GitHub workflow command. Elsewhere it does nothing. */
  command(name: string, data = '', properties: Readonly<Record<string, string>> = {}): void {
    if (!this.onGitHub) return;
    const escape = (text: string, special: RegExp): string => text.replace(special, encodeURIComponent);
    const list = Object.entries(properties).map(([key, value]) => `${key}=${escape(value, /[%\r\n:,]/g)}`);
    this.resumeCommands();
    this.print(`::${[name, list.join(',')].filter(Boolean).join(' ')}::${escape(data, /[%\r\n]/g)}`);
  }

  printDiagnostic(text: string): void {
    this.live?.clear();
    this.stderr.write(`${text}\n`);
  }

  setLiveArea(live: LiveArea | undefined): void {
    this.live?.clear();
    this.live?.done();
    this.live = live;
  }

  /** Resolves when stdout can take more; undefined if it can already. */
  drained(): Promise<unknown> | undefined {
    return this.stdout.writableNeedDrain && !this.failure
      ? once(this.stdout, 'drain').catch(() => undefined)
      : undefined;
  }

  /** Resolves when all that was printed has been written, or has failed. */
  flush(): Promise<void> {
    return new Promise((resolve) => this.stdout.write('', () => setImmediate(resolve)));
  }
}
