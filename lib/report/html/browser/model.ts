// The page's data with names for its tuples, and references for its positions.
import { groupBy } from '../../../base/collections.js';
import { printableBlock, printableLine } from '../../../text/printable.js';
import type {
  ExecutionNotes,
  FailureNotes,
  PageCase,
  PageGroup,
  PageCases,
  PageData,
  PageExecution,
  PageOutcome,
  PagePart,
  PageRecord,
  PageSuite,
  PageTest,
} from '../data.js';

export interface Results extends Omit<PageData, 'suites' | 'texts'> {
  suites: Suite[];
  /** Of all suites, the worst first. */
  tests: Test[];
}

export interface Suite extends PageSuite {
  tests: Test[];
}

export interface Test {
  suite: Suite;
  name: string;
  component: string;
  /** The component or suite, where the report has several. */
  origin?: string;
  outcome: PageOutcome;
  seconds: number;
  fixture?: boolean;
  cases?: PageCases;
  framework?: string;
  groups: PageGroup[];
  /** Its runs that only checked a GPU. */
  checks: Execution[];
  /** The worst first. */
  parts: Part[];
}

export interface Failure {
  explanation?: string;
  evidence?: string;
  advice?: string;
  command?: string;
  /** Where it ran, and the words that hold the command to that GPU. */
  place?: string;
  pin?: string;
}

export interface Part extends Failure {
  shard: number;
  outcome: PageOutcome;
  slice?: string;
  /** What ctest started. */
  started?: string;
  /** A group of several tests accounts for all that failed in it. */
  grouped: boolean;
  cases: Case[];
  caption?: string;
  otherCommands: string[];
  casesLeftOut: number;
  casesMissing: number;
  executions: Execution[];
}

export interface Case extends Failure {
  name: string;
  outcome: PageOutcome;
  seconds: number;
  message?: string;
  execution?: Execution;
}

export interface Execution extends Omit<ExecutionNotes, 'cause' | 'title'> {
  test: Test;
  record: PageRecord;
  lane: number;
  start: number;
  /** Where its bar ends. */
  end: number;
  seconds: number;
  outcome: PageOutcome;
  log: string;
  title?: string;
  cause?: string;
}

export function unpack({ texts, suites: packed, ...data }: PageData, packedTests: PageTest[]): Results {
  const suites = packed.map((suite): Suite => ({ ...suite, title: printableLine(suite.title), tests: [] }));
  const lines = texts.map(printableLine);
  const line = (position: number | undefined): string | undefined =>
    position === undefined ? undefined : lines[position];

  const unpackExecution = (test: Test, slice: string | undefined, execution: PageExecution): Execution => {
    const [record, lane, start, length, seconds, outcome, log, notes] = execution;
    return {
      test,
      record: at(test.suite.records, record),
      lane,
      start,
      end: start + length,
      seconds,
      outcome: at(data.outcomes, outcome),
      log,
      slice: notes?.slice ?? slice,
      title: line(notes?.title),
      cause: line(notes?.cause),
      cases: notes?.cases,
      output: notes?.output && printableBlock(notes.output),
      cut: notes?.cut,
    };
  };
  const unpackFailure = ({ explanation, evidence, advice, command, place, pin }: FailureNotes): Failure => ({
    explanation: line(explanation),
    evidence: line(evidence),
    advice: line(advice),
    command: command && at(texts, command[0]) + command[1],
    place: line(place),
    pin: line(pin),
  });
  const unpackCase = (notes: PageCase, executions: readonly Execution[]): Case => ({
    name: printableLine(notes.name),
    outcome: at(data.outcomes, notes.outcome),
    seconds: notes.seconds,
    message: notes.message === undefined ? undefined : printableBlock(at(texts, notes.message)).trim(),
    execution: executions[notes.execution],
    ...unpackFailure(notes),
  });
  const unpackPart = (test: Test, [shard, outcome, runs, notes = {}]: PagePart): Part => {
    const executions = runs.map((execution) => unpackExecution(test, notes.slice, execution));
    return {
      shard,
      outcome: at(data.outcomes, outcome),
      slice: notes.slice,
      started: notes.started,
      grouped: notes.grouped ?? false,
      cases: notes.cases?.map((packedCase) => unpackCase(packedCase, executions)) ?? [],
      caption: line(notes.caption),
      otherCommands: notes.otherCommands ?? [],
      casesLeftOut: notes.casesLeftOut ?? 0,
      casesMissing: notes.casesMissing ?? 0,
      executions,
      ...unpackFailure(notes),
    };
  };
  const unpackTest = ([owner, name, component, outcome, seconds, parts, notes]: PageTest): Test => {
    const suite = at(suites, owner);
    const test: Test = {
      suite,
      name: printableLine(name),
      component: at(lines, component),
      origin: undefined,
      outcome: at(data.outcomes, outcome),
      seconds,
      fixture: notes?.fixture,
      cases: notes?.cases,
      framework: line(notes?.framework),
      groups: notes?.groups?.map((group) => at(data.groups, group)) ?? [],
      checks: [],
      parts: [],
    };
    test.checks = notes?.checks?.map((check) => unpackExecution(test, undefined, check)) ?? [];
    test.parts = parts.map((part) => unpackPart(test, part));
    suite.tests.push(test);
    return test;
  };

  const tests = packedTests.map(unpackTest);
  for (const { records, tests: own, title } of suites) {
    for (const record of records) record.host = printableLine(record.host);
    const isPool = own.some(({ component }) => component !== own[0]?.component);
    // A title is its components and then, in brackets, its tier and architecture.
    const scope = suites.length > 1 ? title.slice(title.lastIndexOf(' (')) : '';
    if (isPool || suites.length > 1) for (const test of own) test.origin = test.component + scope;
  }
  return { ...data, suites, tests };
}

/** It failed, is in doubt, or was running when its shard ended. */
export function needsAttention({ outcome }: Part): boolean {
  return outcome.tone === 'bad' || outcome.tone === 'doubt' || outcome.name === 'interrupted';
}

export function executionsOf({ parts }: Test): Execution[] {
  const all = parts.flatMap(({ executions }) => executions);
  if (parts.length === 1) return all;
  // One rerun of a fixture is listed under every shard that it speaks for.
  return [...groupBy(all, ({ record, log }) => `${record.label}\0${log}`).values()].map(([first]) => first);
}

function at<T>(items: readonly T[], position: number): T {
  const item = items[position];
  if (item === undefined) throw new RangeError('the data in this report is damaged');
  return item;
}
