// Unpacks the page's data: the indexes in data.ts become object references.
import { groupBy, sum } from '../../../base/collections.js';
import * as Page from '../data.js';

export interface Results extends Omit<Page.PageData, 'suites' | 'causes'> {
  suites: Suite[];
  /** Of all suites, the worst first. */
  tests: Test[];
  causes: ShownCause[];
}

export type Suite = Page.PageSuite & { tests: Test[] };

export interface ShownCause extends Omit<Page.PageCause, 'outcome' | 'example' | 'tests'> {
  outcome: Page.PageOutcome;
  example?: { execution: Execution; name?: string; details: Page.PageDetails };
  tests: Test[];
}

export interface Test extends Omit<Page.PageTest, 'suite' | 'parts' | 'checks'> {
  suite: Suite;
  outcome: Page.PageOutcome;
  /** Of all its executions, retries included. */
  seconds: number;
  parts: Part[];
  checks: Execution[];
}

export interface Part extends Omit<Page.PagePart, 'outcome' | 'executions'> {
  outcome: Page.PageOutcome;
  executions: Execution[];
}

export interface Execution extends Omit<Page.PageExecution, 'record' | 'outcome'> {
  test: Test;
  /** Absent for a GPU check. */
  part?: Part;
  record: Page.PageRecord;
  outcome: Page.PageOutcome;
}

export interface Case {
  name: string;
  outcome: Page.PageOutcome;
  /** The position of its outcome, from the worst. */
  rank: number;
  seconds: number;
  /** The execution that its result comes from. */
  execution: Execution;
  cause?: ShownCause;
  details?: Page.PageDetails;
}

export function unpack(data: Page.PageData, packedTests: Page.PageTest[]): Results {
  const suites = data.suites.map((suite): Suite => ({ ...suite, tests: [] }));
  const tests = packedTests.map((packed) => {
    const suite = at(suites, packed.suite);
    const outcome = at(data.outcomes, at(packed.parts, 0).outcome);
    const test: Test = { ...packed, suite, outcome, seconds: 0, parts: [], checks: [] };
    const unpackAll = (executions: Page.PageExecution[], part?: Part): Execution[] =>
      executions.map((own) => {
        const record = at(suite.records, own.record);
        return { ...own, test, part, record, outcome: at(data.outcomes, own.outcome) };
      });
    test.checks = unpackAll(packed.checks ?? []);
    test.parts = packed.parts.map((own) => {
      const part: Part = { ...own, outcome: at(data.outcomes, own.outcome), executions: [] };
      part.executions = unpackAll(own.executions, part);
      return part;
    });
    test.seconds = totalTime(listExecutions(test));
    suite.tests.push(test);
    return test;
  });
  const causes = data.causes.map(({ outcome, example, ...cause }) => ({
    ...cause,
    outcome: at(data.outcomes, outcome),
    example: example && { ...example, execution: follow(tests, example.at) },
    tests: cause.tests.map((position) => at(tests, position)),
  }));
  return { ...data, suites, tests, causes };
}

export function unpackCase({ tests, outcomes, causes }: Results, row: Page.PageCase): Case {
  const [path, outcome, seconds, name, notes] = row;
  const cause = notes?.cause === undefined ? undefined : causes[notes.cause];
  const execution = follow(tests, path);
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
export function onShard(test: Test, shard: number): Test | undefined {
  const parts = test.parts.filter((part) => part.shard === shard);
  const [worst] = parts;
  if (!worst || parts.length === test.parts.length) return worst && test;
  const seconds = totalTime(parts.flatMap(({ executions }) => executions));
  const checks = test.checks.filter(({ record }) => record.shard === shard);
  return { ...test, parts, checks, seconds, outcome: worst.outcome, explanation: worst.explanation };
}

export function listExecutions({ parts }: Test): Execution[] {
  const all = parts.flatMap(({ executions }) => executions);
  if (parts.length === 1) return all;
  // A rerun of a fixture is listed under every shard that it counts for, so drop the duplicates.
  return [...groupBy(all, ({ record, log }) => `${record.label}\0${log}`).values()].map(([first]) => first);
}

export function totalTime(executions: readonly Execution[]): number {
  return sum(executions, ({ seconds }) => seconds);
}

function follow(tests: readonly Test[], [test, part, execution]: Page.ExecutionPath): Execution {
  const { checks, parts } = at(tests, test);
  return at(part === Page.CHECKS ? checks : at(parts, part).executions, execution);
}

function at<T>(items: readonly T[], position: number): T {
  const item = items[position];
  if (item === undefined) throw new RangeError('the data in this report is damaged');
  return item;
}
