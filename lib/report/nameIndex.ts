// An inverted index from the words in names to bit sets of cases or tests. It stores no names, to save memory.
import { TypedFastBitSet as Bits } from 'typedfastbitset';
import { isFailure } from '../model/status.js';
import { NO_FAILURES, readCaseFile } from '../record/caseFiles.js';
import type { Execution } from '../record/runRecord.js';
import type { JudgedCase, Outcome, TestResult } from '../verdict/model.js';
import { describeWhereRun } from './wording.js';

export { Bits };

export type CaseOrTest = JudgedCase | TestResult;

export function splitWords(name: string): string[] {
  return name.split(/[\s/._:,()<>[\]-]+/).filter(Boolean);
}

export class NameIndex {
  readonly passed = new Bits();
  /** Includes known failures. */
  readonly failed = new Bits();
  /** Tests with passed cases that the index lacks, as when a merge was not given their case files. */
  readonly incomplete = new Set<TestResult>();
  private size = 0;
  private readonly testPositions = new Map<TestResult, number>();
  private readonly spans = new Map<TestResult, [from: number, to: number]>();
  private readonly byWord: Map<string, Bits>;
  private readonly byPlace = new Map<string, Bits>();
  /** The `byPlace` sets of the last execution added, cached because its cases arrive together. */
  private latest: { execution?: Execution; places: Bits[] } = { places: [] };

  /** Only these words are indexed. */
  constructor(words: Iterable<string>) {
    this.byWord = new Map([...words].map((word) => [word, new Bits()]));
  }

  addTests(tests: Iterable<TestResult>): void {
    for (const test of tests)
      this.testPositions.set(test, this.add(test.name, test.outcome, test.worst.deciding));
  }

  addCases(tests: Iterable<TestResult>): void {
    for (const test of tests) {
      const { caseResults, parts, cases } = test;
      const from = this.size;
      for (const { name, outcome, execution } of caseResults) this.add(name, outcome, execution);
      let passes = caseResults.filter(({ outcome }) => isPass(outcome)).length;
      // Names to skip in the case files, since they were added above. A judged case appears there as a pass
      // or skip only if it ran twice or its outcome is no failure, so the set can leave out the plain failures.
      const ranOnce = parts.every(({ executions, counted }) => executions.length === counted.length);
      const judged = new Set(
        caseResults
          .filter(({ outcome, rate }) => !ranOnce || rate || !isFailure(outcome))
          .map(({ name }) => name),
      );
      for (const execution of parts.flatMap(({ counted }) => counted)) {
        if (execution.caseFile === undefined || execution.cases?.ran === execution.cases?.failed) continue;
        for (const { name, status } of readCaseFile(execution.caseFile, NO_FAILURES)) {
          if (judged.has(name)) continue;
          this.add(name, status, execution);
          if (isPass(status)) passes++;
        }
      }
      this.spans.set(test, [from, this.size]);
      if (passes !== (cases?.passed ?? 0)) this.incomplete.add(test);
    }
  }

  positionsOfTests(tests: Iterable<TestResult>): number[] {
    return [...tests].map((test) => this.testPositions.get(test) ?? this.size);
  }

  /** A group keeps its test's order of cases, so each search starts at the last hit. That avoids a map of 500,000. */
  positionsOfCases(cases: ReadonlyMap<TestResult, readonly JudgedCase[]>): number[] {
    return [...cases].flatMap(([test, results]) => {
      const [from = this.size] = this.spans.get(test) ?? [];
      let at = -1;
      return results.map((judged) => {
        at = test.caseResults.indexOf(judged, at + 1);
        if (at < 0) at = test.caseResults.indexOf(judged);
        return from + at;
      });
    });
  }

  /** The entries whose names have all of these words. */
  having(...words: readonly string[]): Bits {
    const found = new Bits();
    found.addRange(0, this.size);
    for (const word of words) found.intersection(this.byWord.get(word) ?? new Bits());
    return found;
  }

  /** The entries that ran at `place`: a host name, or a result of `describeWhereRun`. */
  at(place: string): Bits {
    return this.byPlace.get(place) ?? new Bits();
  }

  /** The cases of these tests. In an index of tests, everything. */
  within(tests: Iterable<TestResult>): Bits {
    const found = new Bits();
    for (const test of tests) found.addRange(...(this.spans.get(test) ?? [0, this.size]));
    return found;
  }

  /** Returns the new entry's position in the bit sets. */
  add(name: string, outcome: Outcome, execution?: Execution): number {
    const position = this.size++;
    for (const word of splitWords(name)) this.byWord.get(word)?.add(position);
    if (isPass(outcome)) this.passed.add(position);
    else if (isFailure(outcome) || outcome === 'expected-failure') this.failed.add(position);
    if (execution !== this.latest.execution) {
      const names = execution ? [describeWhereRun(execution), execution.record.header.host] : [];
      for (const place of names) if (!this.byPlace.has(place)) this.byPlace.set(place, new Bits());
      this.latest = { execution, places: names.map((place) => this.at(place)) };
    }
    for (const place of this.latest.places) place.add(position);
    return position;
  }
}

function isPass(outcome: Outcome): boolean {
  return outcome === 'passed' || outcome === 'flaky';
}
