// Counts the cases or tests whose names have certain words. It keeps a bit for each, and none of the names.
import { TypedFastBitSet } from 'typedfastbitset';
import { sum } from '../base/collections.js';
import { isFailure } from '../model/status.js';
import { readCaseFile } from '../record/caseFiles.js';
import type { Execution } from '../record/runRecord.js';
import type { Outcome, TestResult } from '../verdict/model.js';
import { placeOf } from './wording.js';

export interface Tally {
  passed: number;
  /** With known failures. */
  failed: number;
}

/** A name has to have all `words`, and one of `anyOf` if that is given. */
export interface Query {
  words: readonly string[];
  anyOf?: readonly string[];
  /** A host, or what `placeOf` calls a GPU. */
  place?: string;
}

export function wordsOf(name: string): string[] {
  return name.split(/[\s/._:,()<>[\]-]+/).filter(Boolean);
}

export class NameIndex {
  /** The words that every name has. */
  universal?: string[];
  /** It holds every pass. The files that list them can be missing from a merge. */
  isWhole = true;
  private size = 0;
  private readonly passed = new TypedFastBitSet();
  private readonly failed = new TypedFastBitSet();
  private readonly byWord: Map<string, TypedFastBitSet>;
  private readonly byPlace = new Map<string, TypedFastBitSet>();
  private latest: { execution?: Execution; places: TypedFastBitSet[] } = { places: [] };

  /** Only these words can be asked for. */
  constructor(words: Iterable<string>) {
    this.byWord = new Map([...words].map((word) => [word, new TypedFastBitSet()]));
  }

  addTests(tests: Iterable<TestResult>): this {
    for (const { name, outcome, worst } of tests) this.add(name, outcome, worst.deciding);
    return this;
  }

  addCases(tests: readonly TestResult[]): this {
    for (const { caseResults, parts } of tests) {
      for (const { name, outcome, execution } of caseResults) this.add(name, outcome, execution);
      let added: Set<string> | undefined;
      for (const execution of parts.flatMap(({ counted }) => counted)) {
        if (execution.caseFile === undefined || execution.cases?.ran === execution.cases?.failed) continue;
        added ??= new Set(caseResults.map(({ name }) => name));
        for (const { name, status } of readCaseFile(execution.caseFile))
          if (!isFailure(status) && !added.has(name)) this.add(name, status, execution);
      }
    }
    this.isWhole = this.passed.size() === sum(tests, ({ cases }) => cases?.passed ?? 0);
    return this;
  }

  count({ words, anyOf, place }: Query): Tally {
    const none = new TypedFastBitSet();
    const having = (word: string): TypedFastBitSet => this.byWord.get(word) ?? none;
    const found = this.passed.new_union(this.failed);
    for (const word of words) found.intersection(having(word));
    if (anyOf) found.intersection(anyOf.reduce((any, word) => any.union(having(word)), none.clone()));
    if (place !== undefined) found.intersection(this.byPlace.get(place) ?? none);
    return { passed: found.intersection_size(this.passed), failed: found.intersection_size(this.failed) };
  }

  private add(name: string, outcome: Outcome, execution: Execution | undefined): void {
    const position = this.size++;
    const words = wordsOf(name);
    this.universal = this.universal?.filter((word) => words.includes(word)) ?? words;
    for (const word of words) this.byWord.get(word)?.add(position);
    if (outcome === 'passed' || outcome === 'flaky') this.passed.add(position);
    else if (isFailure(outcome) || outcome === 'expected-failure') this.failed.add(position);
    if (execution !== this.latest.execution) {
      const names = execution ? [placeOf(execution), execution.record.header.host] : [];
      for (const place of names) if (!this.byPlace.has(place)) this.byPlace.set(place, new TypedFastBitSet());
      this.latest = { execution, places: names.flatMap((place) => [this.byPlace.get(place) ?? []].flat()) };
    }
    for (const place of this.latest.places) place.add(position);
  }
}
