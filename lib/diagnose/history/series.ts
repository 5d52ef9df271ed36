// The results of one architecture, night by night.
import { groupBy, sum } from '../../base/collections.js';
import type { Diagnosis } from '../../model/cause.js';
import { isFailure } from '../../model/status.js';
import { type TestId, toTestId, testKey } from '../../model/tests.js';
import type { KnownFailure } from '../../record/events.js';
import { recordedSettings } from '../../record/settings.js';
import { diagnosisOfCase } from '../../report/failure.js';
import { causeOfCase, similarityKey } from '../../report/groups.js';
import { OUTCOME_WORDS } from '../../report/wording.js';
import { worstFirst } from '../../verdict/attempts.js';
import { readCaseResults } from '../../verdict/caseLedger.js';
import { describeVariables } from '../../verdict/conditions.js';
import type { SuiteResult, TestResult } from '../../verdict/model.js';
import type { Night } from './nights.js';
import { type CaseRows, type Cell, Table, type Unnamed, unnamedIn } from './table.js';
import { keyAcrossNights, variantNamer } from './variants.js';

/** What one run selected, which decides what it means that the run has no result for a name. */
interface RunScope {
  /** The tier, and for cases the seed. */
  scope: string;
  /** A digest of what filters removed from the scope. Empty if nothing was removed. */
  filter: string;
  unnamed: Unnamed;
}

/** By night. */
type RunScopes = (readonly RunScope[] | undefined)[];

export interface Track extends TestId {
  variant?: string;
  /** The table row for the test's own result, apart from its cases. */
  row: number;
  cases?: CaseRows;
  /** How each run selected among this test's cases, and among the tests of its component. */
  scopes: RunScopes;
  componentScopes: RunScopes;
}

/** Why a row failed from night `since` on. Rows with the same list of causes share these objects. */
export interface RowCause {
  id: number;
  key: string;
  file?: string;
  summary: string;
  since: number;
  previous?: RowCause;
}

export class Series {
  readonly table = new Table();
  readonly tracks = new Map<string, Track>();
  /** The latest cause of each row. */
  readonly causes: (RowCause | undefined)[] = [];
  /** By night: the total test time, and what makes the night incomplete. */
  readonly seconds: number[] = [];
  readonly problems: (string[] | undefined)[] = [];
  /** By component: the entries that its latest run was given. */
  readonly knownFailures = new Map<string, readonly KnownFailure[]>();
  private readonly components = new Map<string, RunScopes>();
  private readonly interned = new Map<string, object>();
  private readonly nameVariant: ReturnType<typeof variantNamer>;

  constructor(
    readonly arch: string | undefined,
    readonly nights: readonly Night[],
  ) {
    // Only variables make a variant. Many jobs draw a new seed each night, and their fixed cases stay the same.
    this.nameVariant = variantNamer(
      nights.map(({ runs }) =>
        runs.flatMap(({ header }) =>
          header.arch === arch && !header.rerun
            ? { components: header.components.map(({ name }) => name), aspects: describeVariables(header) }
            : [],
        ),
      ),
    );
  }

  add({ index: night }: Night, suite: SuiteResult): void {
    const { header, planned, tests } = suite;
    this.seconds[night] = (this.seconds[night] ?? 0) + sum(tests, ({ seconds }) => seconds);
    this.problems[night] = [...(this.problems[night] ?? []), ...suite.problems];
    if (!planned) return;
    // A rerun on another build ran only the earlier failures, so an absent name says nothing.
    const partial = planned.rerunOf ? { filter: header.runId, unnamed: 'unknown' as const } : {};
    const narrowed = new Map(
      planned.narrowed?.map((test) => [testKey(test), `${test.digest ?? header.runId}`]),
    );
    const scope = `${header.tier} ${recordedSettings(header).seed ?? ''}`;
    const byComponent = groupBy(tests, ({ component }) => component);
    for (const { name } of header.components) {
      // An older record does not say which tests it left out.
      const { leftOut = 0, unselected = leftOut > 0 ? header.runId : '' } =
        planned.components.find((own) => own.name === name) ?? {};
      const variant = this.nameVariant(name, describeVariables(header));
      const componentScopes = this.components.get(`${name}\0${variant}`) ?? [];
      this.components.set(`${name}\0${variant}`, componentScopes);
      const isWhole = planned.gaps.length === 0 && !planned.omissions?.length;
      this.addScope(componentScopes, night, {
        scope: header.tier,
        filter: unselected,
        unnamed: isWhole ? 'absent' : 'unknown',
        ...partial,
      });
      for (const test of byComponent.get(name) ?? []) {
        const key = keyAcrossNights(test, variant);
        const track = this.tracks.get(key) ?? {
          ...toTestId(test),
          variant,
          row: this.table.addRow(test.name),
          scopes: [],
          componentScopes,
        };
        this.tracks.set(key, track);
        const filter = `${narrowed.get(testKey(test)) ?? ''}${header.caseFilter ?? ''}`;
        this.addScope(track.scopes, night, { scope, filter, unnamed: unnamedIn(test), ...partial });
        this.enter(track, night, test);
      }
    }
  }

  /** What it means that `night` has no result for a row. Unknown unless it selected all that the night `named` did. */
  unnamed(track: Track, row: number, night: number, named: number): Unnamed {
    const scopes = row === track.row ? track.componentScopes : track.scopes;
    const answers = scopes[named]?.map(
      ({ scope, filter }) =>
        scopes[night]?.find((run) => run.scope === scope && (run.filter === '' || run.filter === filter))
          ?.unnamed ?? 'unknown',
    );
    return answers?.includes('unknown') === false ? (answers[0] ?? 'unknown') : 'unknown';
  }

  /** Whether the same cases of the test were selected on both nights, so that its times can be compared. */
  hasSameCases({ scopes }: Track, night: number, other: number): boolean {
    const [ours, theirs] = [scopes[night]?.[0], scopes[other]?.[0]];
    return ours?.scope === theirs?.scope && ours?.filter === theirs?.filter;
  }

  private enter(track: Track, night: number, test: TestResult): void {
    const { caseResults, parts, worst } = test;
    if (test.cases ?? caseResults.length > 0)
      this.table.enterCases((track.cases ??= new Map<string, number>()), night, test);
    for (const result of caseResults)
      this.noteCause(track.cases?.get(result.name), night, result, diagnosisOfCase(result));
    const [processResult] = parts.flatMap(({ processOutcomes = [] }) => processOutcomes).sort(worstFirst);
    const { outcome, deciding } = caseResults.length === 0 ? worst : (processResult ?? { outcome: 'passed' });
    // A test with failed cases may have ended early, so its time is not kept.
    this.table.enter(track.row, night, outcome, outcome === test.outcome ? test.seconds : NaN);
    this.noteCause(track.row, night, { name: '', outcome }, deciding?.diagnosis);
    if (isFailure(test.outcome)) this.enterEarlierPasses(track, night, test);
  }

  /** A pass does not excuse a later failure, so the verdict hides it. But it shows that the build is not to blame. */
  private enterEarlierPasses(track: Track, night: number, { parts, caseResults }: TestResult): void {
    if (parts.every(({ executions, counted }) => executions.length <= counted.length)) return;
    const failures = new Map(caseResults.map((result) => [result.name, result.execution]));
    for (const { executions, counted, deciding, outcome } of parts) {
      // Case files can hold 500,000 lines, so they are read only if some case ran more than once.
      for (const execution of isFailure(outcome) && executions.length > counted.length ? executions : []) {
        const isBefore = (failure = execution): boolean => execution.startedAt < failure.startedAt;
        if (execution.voided || execution === executions.at(-1)) continue;
        if (execution.status === 'passed' && !execution.portion && isBefore(deciding))
          this.table.enter(track.row, night, 'passed', NaN);
        for (const { name, status } of failures.size > 0 ? readCaseResults(execution) : []) {
          const row =
            status === 'passed' && isBefore(failures.get(name)) ? track.cases?.get(name) : undefined;
          if (row !== undefined) this.table.enter(row, night, 'passed', NaN);
        }
      }
    }
  }

  private noteCause(
    row: number | undefined,
    night: number,
    { name, outcome }: Pick<Cell, 'name' | 'outcome'>,
    diagnosis?: Diagnosis,
  ): void {
    if (row === undefined || !(isFailure(outcome) || outcome === 'flaky')) return;
    const failure = outcome === 'flaky' ? 'failed' : outcome;
    const { key, file } = causeOfCase(name, failure, diagnosis);
    const previous = this.causes[row];
    if (previous?.key === key) return;
    const summary = similarityKey(diagnosis) ?? diagnosis?.line ?? OUTCOME_WORDS[failure];
    while (this.causes.length < row) this.causes.push(undefined);
    const cause = { id: this.interned.size, key, file, summary, since: night, previous };
    this.causes[row] = this.intern(`${previous?.id} ${night} ${key}`, cause);
  }

  private addScope(scopes: RunScopes, night: number, run: RunScope): void {
    const all = [...(scopes[night] ?? []), run];
    scopes[night] = this.intern(JSON.stringify(all), all);
  }

  /** Interns a value: tens of thousands of rows have the same few causes and scopes. */
  private intern<T extends object>(key: string, value: T): T {
    if (!this.interned.has(key)) this.interned.set(key, value);
    return this.interned.get(key) as T;
  }
}
