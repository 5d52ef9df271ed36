// Unpacks the page's data: the indexes in data.ts become object references.
import { groupBy, sum } from '../../../base/collections.js';
import * as Page from '../data.js';

export interface ShownReport extends Omit<Page.PageData, 'suites' | 'causes'> {
  suites: ShownSuite[];
  /** Of all suites, the worst first. */
  tests: ShownTest[];
  causes: ShownCause[];
}

export type ShownSuite = Page.PageSuite & { tests: ShownTest[] };

export interface ShownCause extends Omit<Page.PageCause, 'outcome' | 'example' | 'tests'> {
  outcome: Page.PageOutcome;
  example?: { execution: ShownExecution; name?: string; details: Page.PageDetails };
  tests: ShownTest[];
}

export interface ShownTest extends Omit<Page.PageTest, 'suite' | 'parts' | 'checks'> {
  suite: ShownSuite;
  outcome: Page.PageOutcome;
  /** Of all its executions, retries included. */
  seconds: number;
  parts: ShownPart[];
  checks: ShownExecution[];
}

export interface ShownPart extends Omit<Page.PagePart, 'outcome' | 'executions'> {
  outcome: Page.PageOutcome;
  executions: ShownExecution[];
}

export interface ShownExecution extends Omit<Page.PageExecution, 'record' | 'outcome'> {
  test: ShownTest;
  /** Absent for a GPU check. */
  part?: ShownPart;
  record: Page.PageRecord;
  outcome: Page.PageOutcome;
}

export interface ShownCase {
  name: string;
  outcome: Page.PageOutcome;
  /** The position of its outcome, from the worst. */
  rank: number;
  seconds: number;
  /** The execution that its result comes from. */
  execution: ShownExecution;
  cause?: ShownCause;
  details?: Page.PageDetails;
}

export function unpack(data: Page.PageData, packedTests: Page.PageTest[]): ShownReport {
  const suites = data.suites.map((suite): ShownSuite => ({ ...suite, tests: [] }));
  const tests = packedTests.map((packed) => {
    const suite = at(suites, packed.suite);
    const outcome = at(data.outcomes, at(packed.parts, 0).outcome);
    const test: ShownTest = { ...packed, suite, outcome, seconds: 0, parts: [], checks: [] };
    const unpackAll = (executions: Page.PageExecution[], part?: ShownPart): ShownExecution[] =>
      executions.map((execution) => {
        const record = at(suite.records, execution.record);
        return { ...execution, test, part, record, outcome: at(data.outcomes, execution.outcome) };
      });
    test.checks = unpackAll(packed.checks ?? []);
    test.parts = packed.parts.map((raw) => {
      const part: ShownPart = { ...raw, outcome: at(data.outcomes, raw.outcome), executions: [] };
      part.executions = unpackAll(raw.executions, part);
      return part;
    });
    test.seconds = totalTime(listExecutions(test));
    suite.tests.push(test);
    return test;
  });
  const causes = data.causes.map(({ outcome, example, ...cause }) => ({
    ...cause,
    outcome: at(data.outcomes, outcome),
    example: example && { ...example, execution: findExecution(tests, example.at) },
    tests: cause.tests.map((position) => at(tests, position)),
  }));
  return { ...data, suites, tests, causes };
}

export function unpackCase({ tests, outcomes, causes }: ShownReport, row: Page.PageCase): ShownCase {
  const [path, outcome, seconds, name, notes] = row;
  const cause = notes?.cause === undefined ? undefined : causes[notes.cause];
  const execution = findExecution(tests, path);
  return {
    name,
    outcome: at(outcomes, outcome),
    rank: outcome,
    seconds,
    execution,
    cause,
    details: notes?.details,
  };
}

/** The test as one shard saw it, with that shard's outcome and time. Undefined if the shard had no part in it. */
export function onShard(test: ShownTest, shard: number): ShownTest | undefined {
  const parts = test.parts.filter((part) => part.shard === shard);
  const [worst] = parts;
  if (!worst || parts.length === test.parts.length) return worst && test;
  const seconds = totalTime(parts.flatMap(({ executions }) => executions));
  const checks = test.checks.filter(({ record }) => record.shard === shard);
  return { ...test, parts, checks, seconds, outcome: worst.outcome, explanation: worst.explanation };
}

export function listExecutions({ parts }: ShownTest): ShownExecution[] {
  const all = parts.flatMap(({ executions }) => executions);
  if (parts.length === 1) return all;
  // A rerun of a fixture is listed under every shard that it counts for, so drop the duplicates.
  return [...groupBy(all, ({ record, log }) => `${record.label}\0${log}`).values()].map(([first]) => first);
}

export function totalTime(executions: readonly ShownExecution[]): number {
  return sum(executions, ({ seconds }) => seconds);
}

function findExecution(
  tests: readonly ShownTest[],
  [test, part, execution]: Page.ExecutionPath,
): ShownExecution {
  const { checks, parts } = at(tests, test);
  return at(part === Page.CHECKS ? checks : at(parts, part).executions, execution);
}

function at<T>(items: readonly T[], position: number): T {
  const item = items[position];
  if (item === undefined) throw new RangeError('the data in this report is damaged');
  return item;
}
