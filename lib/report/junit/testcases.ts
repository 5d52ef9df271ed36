// The testcases of one suite. They are kept as bytes, which take a fraction of the memory that their strings would.

/** Undefined is a pass. */
export type TestcaseKind = 'failure' | 'error' | 'skipped' | undefined;

export interface Testcase {
  kind: TestcaseKind;
  seconds: number;
  xml: string;
}

const LINES_IN_A_BUFFER = 200;

export class Testcases {
  readonly totals = { tests: 0, failures: 0, errors: 0, skipped: 0, seconds: 0 };
  private readonly buffers: Buffer[] = [];
  private lines: string[] = [];

  add({ kind, seconds, xml }: Testcase): void {
    this.totals.tests++;
    this.totals.seconds += seconds;
    if (kind) this.totals[kind === 'skipped' ? kind : (`${kind}s` as const)]++;
    if (this.lines.push(`${xml}\n`) < LINES_IN_A_BUFFER) return;
    this.buffers.push(Buffer.from(this.lines.join('')));
    this.lines = [];
  }

  pieces(): (Buffer | string)[] {
    return [...this.buffers, this.lines.join('')];
  }
}
