// Every case with its result and time, as far as the page has room.
import { relative } from 'node:path';
import { sum } from '../../base/collections.js';
import { isFile } from '../../base/files.js';
import { isFailure } from '../../model/status.js';
import { type CaseLine, readCaseFile } from '../../record/caseFiles.js';
import type { Execution } from '../../record/runRecord.js';
import { type CaseVerdict, OUTCOMES, type Report, hasNoResult } from '../../verdict/model.js';
import { type Subject, caseFailure } from '../failure.js';
import { causesInPage, packDetails } from './causes.js';
import type { ExecutionPath, PageCase, PageData } from './data.js';
import { Blocks } from './embed.js';

/** In characters before compression. That is 100,000 names of 250, and the details of about 3,000 failures. */
const ROOM = { names: 24 * 1024 * 1024, details: 4 * 1024 * 1024 };
/** A search through more cases would be slow, so each takes this much room however short its name is. */
const LEAST_PER_CASE = ROOM.names / 200_000;

export class CaseList {
  readonly blocks = new Blocks<PageCase>();
  readonly unlisted: PageData['unlisted'];
  private listed = 0;
  private readonly cutShort = new Set<Execution>();
  private readonly left = { ...ROOM };
  /** The room that has to stay for the causes still to come. */
  private reserved = { names: 0, details: 0 };

  /** `folder` is where the page will lie. */
  constructor(
    report: Report,
    private readonly paths: ReadonlyMap<Execution, ExecutionPath>,
    folder: string,
  ) {
    const subjects = report.suites.flatMap((suite) => suite.tests.map((test) => ({ suite, test })));
    const byTest = new Map(subjects.map((subject) => [subject.test, subject]));
    const causes = [...causesInPage(report).entries()].filter(([, { cases }]) => cases.size > 0);
    // Each gets an equal share of what the smaller ones left, so a rare cause is never crowded out.
    for (const [done, [position, { cases }]] of causes.sort(([, a], [, b]) => a.size - b.size).entries()) {
      const others = 1 - 1 / (causes.length - done);
      this.reserved = { names: this.left.names * others, details: this.left.details * others };
      for (const [test, results] of cases) this.addResults(byTest.get(test), results, position);
    }
    for (const subject of subjects) {
      const withoutCause = subject.test.caseResults.filter(({ outcome }) => hasNoResult(outcome));
      this.addResults(subject, withoutCause);
      this.addFromCaseFiles(subject);
    }
    const files = [...this.cutShort].map(({ caseFile = '' }) => caseFile).filter(isFile);
    this.unlisted = {
      cases: Math.max(0, sum(subjects, ({ test }) => test.cases?.ran ?? 0) - this.listed),
      files: files.map((file) => relative(folder, file)).sort(),
    };
  }

  private addResults(subject: Subject | undefined, results: readonly CaseVerdict[], cause?: number): void {
    for (const result of results) {
      const hasRoom = subject && this.left.details > this.reserved.details;
      const details = hasRoom ? packDetails(caseFailure(subject, result)) : undefined;
      if (details) this.left.details -= JSON.stringify(details).length;
      this.add(result.execution, result, { cause, details });
    }
  }

  /** The plain passes and skips. Of several runs of a case, the last one counts. */
  private addFromCaseFiles({ suite, test }: Subject): void {
    let seen: Set<string> | undefined;
    for (const execution of test.parts.flatMap(({ executions }) => executions).reverse()) {
      const { caseFile, cases, record, voided } = execution;
      if (caseFile === undefined || cases?.ran === cases?.failed) continue;
      const isSuperseded = suite.shards.some(({ attempts }) => attempts.slice(0, -1).includes(record));
      // The names of half a million failures are not worth a set when the page is full.
      seen ??= new Set(this.left.names > 0 ? test.caseResults.map(({ name }) => name) : []);
      const added: string[] = [];
      for (const line of isSuperseded ? [] : readCaseFile(caseFile)) {
        if (isFailure(line.status) || (voided && line.status === 'skipped') || seen.has(line.name)) continue;
        if (!this.add(execution, line)) break;
        added.push(line.name);
      }
      for (const name of added) seen.add(name);
    }
  }

  private add(execution: Execution, result: CaseVerdict | CaseLine, notes?: PageCase[4]): boolean {
    const at = this.left.names > this.reserved.names && this.paths.get(execution);
    if (!at) {
      this.cutShort.add(execution);
      return false;
    }
    const { name, seconds } = result;
    const outcome = 'outcome' in result ? result.outcome : result.status;
    const row: PageCase = [at, OUTCOMES.indexOf(outcome), Math.round(seconds * 1000) / 1000, name];
    if (notes) row[4] = notes;
    this.blocks.add(row);
    this.left.names -= Math.max(LEAST_PER_CASE, name.length);
    if (!hasNoResult(outcome)) this.listed++;
    return true;
  }
}
