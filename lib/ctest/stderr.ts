import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';

/** Only the end is kept, so that a flood cannot fill the memory. */
const KEPT_CHARACTERS = 256 * 1024;

/** ctest prints exactly one of these for each test that it cannot start, unless a fixture is to blame. */
const REFUSAL =
  /^(?:Process not started\n.*\n\[.*\]|Insufficient resources for test [^]*?\n\n[^]*?\n\n[^]*?\n\n|(?:Unable to find (?:executable|required file)|Failed to change working directory|Test not available).*)\n?/m;

const BOILERPLATE =
  /^(Errors while running CTest|Output from these tests are in: .*|Use "--rerun-failed .*|Cannot find file: .*DartConfiguration.tcl|No tests were found!!!)\n/gm;

/** What a running ctest writes to stderr. */
export class CtestStderr {
  private text = '';

  constructor(private readonly stream: Readable) {
    stream.setEncoding('utf8').on('data', (piece: string) => {
      this.text = (this.text + piece).slice(-KEPT_CHARACTERS);
    });
  }

  /** Removes and returns the oldest message about a test that ctest could not start. */
  nextRefusal(): string | undefined {
    const refusal = REFUSAL.exec(this.text)?.[0];
    if (refusal !== undefined) this.text = this.text.replace(REFUSAL, '');
    return refusal?.replace(/\s+/g, ' ').trim();
  }

  async rest(): Promise<string> {
    await finished(this.stream, { writable: false }).catch(() => undefined);
    return this.text.replace(BOILERPLATE, '').trim();
  }
}

/** Whether a `CTEST_CUSTOM_POST_TEST` command failed, which no test's result shows. */
export function reportsFailedHook(errorOutput: string): boolean {
  return /^Problem executing post-test command/m.test(errorOutput);
}
