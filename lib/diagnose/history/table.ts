// What each test and case did on each night. `compare` has two nights, and `history` thirty of 500,000 cases, so a cell
// is five bytes and a name is held once.
import { TypedFastBitSet } from 'typedfastbitset';
import { sum } from '../../base/collections.js';
import { isFile } from '../../base/files.js';
import { isFailure } from '../../model/status.js';
import { readCaseFile } from '../../record/caseFiles.js';
import { OUTCOMES, type Outcome, type TestResult, hasNoResult } from '../../verdict/model.js';

/** The rows of one test's cases, by name. */
export type CaseRows = Map<string, number>;

/** What it means that a night has no result for a case. */
export type Unnamed = 'absent' | 'passing' | 'unknown';

export interface Cell {
  name: string;
  outcome: Outcome;
  seconds: number;
}

interface Column {
  /** An index into OUTCOMES plus one, or 0 for a row without a result. */
  codes: Uint8Array;
  seconds: Float32Array;
}

const CODES = new Map<Outcome, number>(OUTCOMES.map((outcome, position) => [outcome, position + 1]));

export class Table {
  readonly names: string[] = [];
  private readonly columns: Column[] = [];

  addRow(name: string): number {
    return this.names.push(name) - 1;
  }

  outcome(row: number, night: number): Outcome | undefined {
    const code = this.columns[night]?.codes[row] ?? 0;
    return code === 0 ? undefined : OUTCOMES[code - 1];
  }

  seconds(row: number, night: number): number {
    // A case file has whole microseconds.
    return Math.round((this.columns[night]?.seconds[row] ?? 0) * 1e6) / 1e6;
  }

  /** Of several results on one night the worst counts, but one build that both passes and fails is flaky. */
  enter(row: number, night: number, outcome: Outcome, seconds: number): void {
    const earlier = this.outcome(row, night);
    const result = earlier === undefined ? outcome : combine(earlier, outcome);
    if (result === earlier) return;
    const column = this.columnWith(row, night);
    column.codes[row] = CODES.get(result) ?? 0;
    column.seconds[row] = seconds;
  }

  /** `cells` replace the test's own case results. */
  enterCases(
    rows: CaseRows,
    night: number,
    test: TestResult,
    cells: Iterable<Cell> = test.caseResults,
  ): void {
    const ensureRow = (name: string): number => {
      let row = rows.get(name);
      if (row === undefined) rows.set(name, (row = this.addRow(name)));
      return row;
    };
    const judged = new TypedFastBitSet();
    for (const { name, outcome, seconds } of cells) {
      const row = ensureRow(name);
      judged.add(row);
      this.enter(row, night, outcome, seconds);
    }
    for (const { caseFile } of test.parts.flatMap(({ counted }) => counted)) {
      if (caseFile === undefined) continue;
      // Each failure that counts was entered above. Any other failure in the file was mended by a later pass.
      for (const { name, status, seconds } of readCaseFile(caseFile)) {
        const row = ensureRow(name);
        if (!judged.has(row)) this.enter(row, night, status === 'skipped' ? status : 'passed', seconds);
      }
    }
  }

  private columnWith(row: number, night: number): Column {
    const old = this.columns[night];
    if (old && row < old.codes.length) return old;
    // The first guess is exact unless the night has new names.
    const length = old ? 2 * this.names.length : this.names.length;
    const column = { codes: new Uint8Array(length), seconds: new Float32Array(length) };
    column.codes.set(old?.codes ?? []);
    column.seconds.set(old?.seconds ?? []);
    return (this.columns[night] = column);
  }
}

function combine(a: Outcome, b: Outcome): Outcome {
  if (hasNoResult(a) || hasNoResult(b)) return hasNoResult(a) ? b : a;
  const [worse, better] = OUTCOMES.indexOf(a) <= OUTCOMES.indexOf(b) ? [a, b] : [b, a];
  return isFailure(worse) && (better === 'passed' || better === 'flaky') ? 'flaky' : worse;
}

export function unnamedIn({ parts, cases, caseResults, outcome }: TestResult): Unnamed {
  const executions = parts.flatMap(({ counted }) => counted);
  // New cases shift the slices, so only a whole test can show that a case is absent.
  const isWhole = sum(parts, ({ slice }) => 1 / (slice?.total ?? 1)) > 1 - 1e-9;
  const isCut = parts.some((part) => hasNoResult(part.outcome) || part.lacksCases);
  if (!isWhole || isCut || cases?.missing) return 'unknown';
  if (cases?.ran && executions.every(({ caseFile, cases: own }) => own?.ran === 0 || isFile(caseFile ?? '')))
    return 'absent';
  const namesAllFailures =
    outcome === 'passed' || (cases !== undefined && cases.ran > 0 && cases.failed <= caseResults.length);
  return namesAllFailures ? 'passing' : 'unknown';
}
