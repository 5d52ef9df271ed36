// GoogleTest's shard variables, and the case counts that it prints.
import { type CaseCounts, noCases } from '../../model/cases.js';
import type { Slice } from '../../model/tests.js';

export function sliceVariables({ index, total }: Slice): Record<string, string> {
  return { GTEST_SHARD_INDEX: String(index), GTEST_TOTAL_SHARDS: String(total) };
}

const COUNT_LINE = new RegExp(
  [
    /\[==========\] (?:\x1b\[m)?(?<opening>Running )?(?<total>\d+) tests? from \d+ test (?:suite|case)s?(?: ran)?\./,
    /\[(?<label> {2}PASSED {2}| {2}SKIPPED | {2}FAILED {2})\] (?:\x1b\[m)?(?<amount>\d+) tests?[.,]/,
    /\[----------\] (?:\x1b\[m)?(?<stage>Global test environment set-up|\d+ tests? from )/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);
const LONGEST_COUNT_LINE = 100;

/** Adds up the closing counts in a test's output. A driver script may run several binaries. */
export class CaseCounter {
  /** Undefined until GoogleTest has printed a count. */
  cases?: CaseCounts;
  /** How many cases the first binary said that it would run. Brief mode does not say. */
  announced?: number;
  /** The last binary announced its cases and never gave their results, as when one of them calls exit(). */
  endedEarly = false;
  /** How many "Running N tests" lines, "N tests ran" lines and "PASSED" totals were printed. */
  readonly runs = { begun: 0, counted: 0, summarized: 0 };
  /** Some binary has begun to run a suite. */
  hasBegunSuite = false;
  private carried = '';
  /** The last set-up of the global environment was not followed by any suite. */
  private noSuiteYet = false;
  /** The state of the closing counts that are being read. */
  private closing = { ran: 0, isBrief: false, impliedFailures: 0 };

  /** How many binaries announced their cases and never printed closing counts. */
  get openRuns(): number {
    const { begun, counted, summarized } = this.runs;
    return Math.max(0, begun - Math.max(counted, summarized));
  }

  /** `sawSkip` says whether the output has held a skip, up to the end of these bytes. */
  feed(bytes: Buffer, sawSkip = false): void {
    // Fast path: a chunk without a bracket has no count, and is not decoded.
    if (!bytes.includes(']') && !this.carried.includes('[') && bytes.length > LONGEST_COUNT_LINE) {
      this.carried = bytes.toString('latin1', bytes.length - LONGEST_COUNT_LINE);
      return;
    }
    const text = this.carried + bytes.toString('latin1');
    let consumed = 0;
    for (const match of text.matchAll(COUNT_LINE)) {
      const { opening, total, label, amount, stage } = match.groups ?? {};
      if (stage !== undefined) {
        this.noSuiteYet = stage.startsWith('Global');
        this.hasBegunSuite ||= !this.noSuiteYet;
      } else if (opening !== undefined) this.open(toCount(total));
      else if (label === undefined) this.close(toCount(total));
      else this.add(label.trim(), toCount(amount), sawSkip);
      consumed = match.index + match[0].length;
    }
    this.carried = text.slice(Math.max(consumed, text.length - LONGEST_COUNT_LINE));
  }

  private open(total: number): void {
    this.runs.begun++;
    this.announced ??= total;
    this.endedEarly = true;
    this.noSuiteYet = false;
  }

  private close(ran: number): void {
    this.closing = { ran, isBrief: !this.endedEarly, impliedFailures: 0 };
    this.endedEarly = false;
    this.runs.counted++;
    (this.cases ??= noCases()).ran += ran;
  }

  private add(label: string, amount: number, sawSkip: boolean): void {
    const { cases, closing } = this;
    this.endedEarly = false;
    if (label === 'PASSED') this.runs.summarized++;
    if (!cases) return;
    // Brief mode gives no number of failures. They are what is neither passed nor skipped.
    const implied = closing.impliedFailures;
    if (label === 'PASSED') {
      // When a global environment skips everything, GoogleTest 1.12 counts all the cases as passed.
      cases[this.noSuiteYet && sawSkip ? 'skipped' : 'passed'] += amount;
      closing.impliedFailures = closing.isBrief ? Math.max(0, closing.ran - amount) : 0;
      this.noSuiteYet = closing.isBrief = false;
    } else if (label === 'SKIPPED') {
      cases.skipped += amount;
      closing.impliedFailures = Math.max(0, implied - amount);
    } else {
      cases.failed += amount;
      closing.impliedFailures = 0;
    }
    cases.failed += closing.impliedFailures - implied;
  }
}

function toCount(digits = ''): number {
  return digits.length > 9 ? 0 : Number(digits);
}
