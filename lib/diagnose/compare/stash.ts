// Both sides of a comparison can have 500,000 failures. Of the earlier side only names and outcomes are needed, so they
// wait compressed while the later side is read.
import { deflateSync, inflateSync } from 'node:zlib';
import { chunks } from '../../base/collections.js';
import type { Outcome, TestResult } from '../../verdict/model.js';
import { type Cell, type Unnamed, unnamedIn } from '../history/table.js';

const FEWEST_TO_STASH = 1000;
const CASES_IN_A_BLOCK = 2000;

export interface Stash {
  readCells: () => Iterable<Cell>;
  unnamed: Unnamed;
}

/** Takes the results of single cases out of a test that has many. Its records cannot be judged again after that. */
export function stashCases(test: TestResult): Stash | undefined {
  if (test.caseResults.length < FEWEST_TO_STASH) return undefined;
  const unnamed = unnamedIn(test);
  const blocks = chunks(test.caseResults, CASES_IN_A_BLOCK).map((some) =>
    deflateSync(JSON.stringify(some.map(({ name, outcome, seconds }) => [name, outcome, seconds])), {
      level: 1,
    }),
  );
  for (const holder of [test, ...test.parts]) holder.caseResults = [];
  for (const execution of test.parts.flatMap(({ executions }) => executions)) execution.caseResults = [];
  function* readCells(): Generator<Cell> {
    for (const block of blocks) {
      const rows = JSON.parse(inflateSync(block).toString()) as [string, Outcome, number][];
      for (const [name, outcome, seconds] of rows) yield { name, outcome, seconds };
    }
  }
  return { readCells, unnamed };
}
