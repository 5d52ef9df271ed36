// GoogleTest's sharding protocol, and its counts.
import type { Cases } from '../../model/cases.js';
import type { Slice } from '../../model/tests.js';

/** A binary that knows the protocol creates `statusFile`. */
export function sliceVariables({ index, total }: Slice, statusFile?: string): Record<string, string> {
  const variables = { GTEST_SHARD_INDEX: String(index), GTEST_TOTAL_SHARDS: String(total) };
  return statusFile === undefined ? variables : { ...variables, GTEST_SHARD_STATUS_FILE: statusFile };
}

const COUNT_LINE =
  /\[(?:==========\] (?:\x1b\[m)?(Running )?(\d+) tests? from \d+ test (?:suite|case)s?(?: ran)?\.|( {2}PASSED {2}| {2}SKIPPED | {2}FAILED {2})\] (?:\x1b\[m)?(\d+) tests?[.,])/g;
const LONGEST_COUNT_LINE = 100;

/** Adds up the closing counts in a test's output. A driver script may run several binaries. */
export class CaseCounter {
  /** Undefined until GoogleTest has printed a count. */
  cases?: Cases;
  private carried = '';
  /** The last binary announced its cases and never gave their results, as when one of them calls exit(). */
  endedEarly = false;
  private readonly runs = { begun: 0, counted: 0, summarized: 0 };

  /** Some binary did so. That may be a child which a case starts on purpose, or an attempt that a driver repeats. */
  get leftRunOpen(): boolean {
    const { begun, counted, summarized } = this.runs;
    return begun > Math.max(counted, summarized);
  }

  feed(bytes: Buffer): void {
    // Most of a flood holds no bracket, and is not worth decoding.
    if (!bytes.includes(']') && !this.carried.includes('[') && bytes.length > LONGEST_COUNT_LINE) {
      this.carried = bytes.toString('latin1', bytes.length - LONGEST_COUNT_LINE);
      return;
    }
    const text = this.carried + bytes.toString('latin1');
    let consumed = 0;
    for (const match of text.matchAll(COUNT_LINE)) {
      const [line, opening, ran, label, amount] = match;
      const kind = label?.trim().toLowerCase() as keyof Cases | undefined;
      this.endedEarly = opening !== undefined;
      if (opening !== undefined) this.runs.begun++;
      else if (kind === undefined) {
        this.runs.counted++;
        (this.cases ??= { ran: 0, passed: 0, skipped: 0, failed: 0 }).ran += toCount(ran);
      } else {
        if (kind === 'passed') this.runs.summarized++;
        if (this.cases) this.cases[kind] += toCount(amount);
      }
      consumed = match.index + line.length;
    }
    this.carried = text.slice(Math.max(consumed, text.length - LONGEST_COUNT_LINE));
  }
}

function toCount(digits = ''): number {
  return digits.length > 9 ? 0 : Number(digits);
}
