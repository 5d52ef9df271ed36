// Every case with its result and time, as far as the page has room.
import { relative } from 'node:path';
import { memoize, sum } from '../../base/collections.js';
import { isFile } from '../../base/files.js';
import { type CaseLine, NO_FAILURES, readCaseFile } from '../../record/caseFiles.js';
import type { Execution } from '../../record/runRecord.js';
import { JudgedCase, OUTCOMES, type Report, type TestResult, hasNoResult } from '../../verdict/model.js';
import { type SuiteTest, caseFailure } from '../failure.js';
import { OUTCOME_WORDS } from '../wording.js';
import { failedCasesIn } from '../caseCounts.js';
import { causesInPage, packDetails } from './causes.js';
import type { ExecutionPath, PageCase, PageData } from './data.js';
import { Blocks, roundSeconds } from './embed.js';

/** In characters before compression: 100,000 names of 250 characters, and the details of about 3,000 failures. */
const BUDGET = { names: 24 * 1024 * 1024, details: 4 * 1024 * 1024 };
/** Each case costs at least this much, which caps the page at 200,000 cases. Searching more would be slow. */
const LEAST_PER_CASE = BUDGET.names / 200_000;

type Notes = PageCase[4];

export class CaseList {
  readonly blocks = new Blocks<PageCase>();
  readonly unlisted: PageData['unlisted'];
  private listed = 0;
  /** Executions with cases that did not fit. */
  private readonly cutShort = new Set<Execution>();
  private readonly left = { ...BUDGET };
  /** The part of the budget that is held back for later items. */
  private reserved = { names: 0, details: 0 };
  private readonly judgedByName = memoize(
    ({ caseResults }: TestResult) => new Map(caseResults.map((judged) => [judged.name, judged])),
  );

  /** `tests` are in the order of the page, and `folder` is where the page will be written. */
  constructor(
    report: Report,
    tests: readonly TestResult[],
    private readonly paths: ReadonlyMap<Execution, ExecutionPath>,
    folder: string,
  ) {
    const subjects = report.suites.flatMap((suite) => suite.tests.map((test) => ({ suite, test })));
    const byTest = new Map<TestResult | undefined, SuiteTest>(
      subjects.map((subject) => [subject.test, subject]),
    );
    const causes = [...causesInPage(report).entries()].filter(([, { cases }]) => cases.size > 0);
    causes.sort(([, a], [, b]) => a.size - b.size);
    for (const [position, { cases }] of this.divideBudget(causes, { names: 0, details: BUDGET.details / 8 }))
      for (const [test, results] of cases) this.addResults(byTest.get(test), results, { cause: position });
    for (const subject of subjects) {
      const withoutCause = subject.test.caseResults.filter(({ outcome }) => hasNoResult(outcome));
      this.addResults(subject, withoutCause, {});
    }
    const repeats = [...(this.left.names > 0 ? paths : [])].flatMap(([execution, [position]]) => {
      const subject = byTest.get(tests[position]);
      const results = subject ? this.otherFailuresIn(execution, subject.test) : [];
      return results.length > 0 ? { subject, results } : [];
    });
    repeats.sort((a, b) => a.results.length - b.results.length);
    // Half of the budget is kept for passes, so that many rounds of the same failures cannot crowd them out.
    for (const { subject, results } of this.divideBudget(repeats, { names: this.left.names / 2, details: 0 }))
      this.addResults(subject, results, { isRepeat: true });
    for (const subject of subjects) this.addFromCaseFiles(subject);
    const files = [...this.cutShort].map(({ caseFile = '' }) => caseFile).filter(isFile);
    this.unlisted = {
      cases: Math.max(0, sum(subjects, ({ test }) => test.cases?.ran ?? 0) - this.listed),
      files: files.map((file) => relative(folder, file)).sort(),
    };
  }

  /** Yields each item with an equal part of the remaining budget, less `kept`. Pass the smallest items first. */
  private *divideBudget<T>(items: readonly T[], kept: typeof BUDGET): Generator<T> {
    for (const [done, item] of items.entries()) {
      const others = 1 - 1 / (items.length - done);
      for (const kind of ['names', 'details'] as const)
        this.reserved[kind] = kept[kind] + (this.left[kind] - kept[kind]) * others;
      yield item;
    }
    this.reserved = { names: 0, details: 0 };
  }

  private addResults(subject: SuiteTest | undefined, results: readonly JudgedCase[], notes: Notes): void {
    for (const result of results) {
      const hasRoom = subject && this.left.details > this.reserved.details;
      const details = hasRoom ? packDetails(caseFailure(subject, result)) : undefined;
      if (details) this.left.details -= JSON.stringify(details).length;
      this.add(result.execution, result, details ? { ...notes, details } : notes);
    }
  }

  /** The execution's failed cases that the final outcomes do not show, as from an earlier attempt. Flaky ones first. */
  private otherFailuresIn(execution: Execution, test: TestResult): JudgedCase[] {
    const flaky: JudgedCase[] = [];
    const others: JudgedCase[] = [];
    for (const result of failedCasesIn(execution)) {
      const judged = this.judgedByName(test).get(result.name);
      const outcome = judged?.outcome === 'expected-failure' ? judged.outcome : result.status;
      if (judged?.execution === execution && judged.outcome === outcome) continue;
      const fits = judged?.outcome === outcome || judged?.outcome === 'flaky';
      const located = { ...result, position: result.position ?? judged?.position };
      const explanation = fits ? judged.explanation : OUTCOME_WORDS[outcome];
      (judged?.outcome === 'flaky' ? flaky : others).push(
        new JudgedCase(located, execution, outcome, explanation),
      );
    }
    return flaky.concat(others);
  }

  /** Adds the plain passes and skips. If a case ran several times, its last result counts. */
  private addFromCaseFiles({ suite, test }: SuiteTest): void {
    const seen = new Set<string>();
    for (const execution of test.parts.flatMap(({ executions }) => executions).reverse()) {
      const { caseFile, cases, record, voided } = execution;
      if (caseFile === undefined || cases?.ran === cases?.failed) continue;
      const isSuperseded = suite.shards.some(({ attempts }) => attempts.slice(0, -1).includes(record));
      // Once the page is full, do not build the map: it can have half a million failures.
      const byName = this.left.names > 0 ? this.judgedByName(test) : undefined;
      const added: string[] = [];
      for (const line of isSuperseded ? [] : readCaseFile(caseFile, NO_FAILURES)) {
        if ((voided && line.status === 'skipped') || seen.has(line.name)) continue;
        const judged = byName?.get(line.name);
        if (judged?.execution === execution) continue;
        if (!this.add(execution, line, judged && { isRepeat: true }) && !judged) break;
        added.push(line.name);
      }
      for (const name of added) seen.add(name);
    }
  }

  private add(execution: Execution, result: JudgedCase | CaseLine, notes?: Notes): boolean {
    const at = this.left.names > this.reserved.names && this.paths.get(execution);
    if (!at) {
      if (!notes?.isRepeat) this.cutShort.add(execution);
      return false;
    }
    const { name, seconds } = result;
    const outcome = 'outcome' in result ? result.outcome : result.status;
    const row: PageCase = [at, OUTCOMES.indexOf(outcome), roundSeconds(seconds), name];
    if (notes) row[4] = notes;
    this.blocks.add(row);
    this.left.names -= Math.max(LEAST_PER_CASE, name.length);
    if (!hasNoResult(outcome) && !notes?.isRepeat) this.listed++;
    return true;
  }
}
