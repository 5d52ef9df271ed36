// GoogleTest's sharding protocol, and its closing counts.
import type { Slice } from '../plan/tests.js';
import type { Cases } from '../record/events.js';

/** A binary that knows the protocol creates `statusFile`. */
export function sliceVariables({ index, total }: Slice, statusFile?: string): Record<string, string> {
  const variables = { GTEST_SHARD_INDEX: String(index), GTEST_TOTAL_SHARDS: String(total) };
  return statusFile === undefined ? variables : { ...variables, GTEST_SHARD_STATUS_FILE: statusFile };
}

const COUNT_LINE =
  /\[(?:==========\] (?:\x1b\[m)?(\d+) tests? from \d+ test (?:suite|case)s? ran\.|( {2}PASSED {2}| {2}SKIPPED | {2}FAILED {2})\] (?:\x1b\[m)?(\d+) tests?[.,])/g;
const LONGEST_COUNT_LINE = 100;

/** Adds up the closing counts in a test's output. A driver script may run several binaries. */
export class CaseCounter {
  /** Undefined until GoogleTest has printed a count. */
  cases?: Cases;
  private carried = '';

  feed(bytes: Buffer): void {
    // Most of a flood holds no bracket, and is not worth decoding.
    if (!bytes.includes(']') && !this.carried.includes('[') && bytes.length > LONGEST_COUNT_LINE) {
      this.carried = bytes.toString('latin1', bytes.length - LONGEST_COUNT_LINE);
      return;
    }
    const text = this.carried + bytes.toString('latin1');
    let consumed = 0;
    for (const match of text.matchAll(COUNT_LINE)) {
      const [line, ran, kind, amount] = match;
      if (ran !== undefined)
        (this.cases ??= { ran: 0, passed: 0, skipped: 0, failed: 0 }).ran += toCount(ran);
      else if (this.cases) this.cases[kind?.trim().toLowerCase() as keyof Cases] += toCount(amount);
      consumed = match.index + line.length;
    }
    this.carried = text.slice(Math.max(consumed, text.length - LONGEST_COUNT_LINE));
  }
}

function toCount(digits = ''): number {
  return digits.length > 9 ? 0 : Number(digits);
}
