// The nights of one architecture.
import { groupBy, sum } from '../../base/collections.js';
import type { Diagnosis } from '../../model/cause.js';
import { isFailure } from '../../model/status.js';
import { type TestId, toTestId, testKey } from '../../model/tests.js';
import type { Header, KnownFailure } from '../../record/events.js';
import { recordedSettings } from '../../record/settings.js';
import { diagnosisOfCase } from '../../report/failure.js';
import { causeOfCase, similarityKey } from '../../report/groups.js';
import { OUTCOME_WORDS } from '../../report/wording.js';
import { worstFirst } from '../../verdict/attempts.js';
import { readCaseResults } from '../../verdict/caseVerdicts.js';
import { describeConditions } from '../../verdict/conditions.js';
import type { Outcome, SuiteResult, TestResult } from '../../verdict/model.js';
import type { Night } from './nights.js';
import { type CaseRows, Table, type Unnamed, unnamedIn } from './table.js';
import { keyAcrossNights, variantNamer } from './variants.js';

/** What one run asked for, and so what its silence about a name means. */
interface RunScope {
  /** The tier, and for cases the seed. */
  scope: string;
  /** Stands for what was left out of that. Empty if nothing was. */
  filter: string;
  unnamed: Unnamed;
}

/** By night. */
type RunScopes = (readonly RunScope[] | undefined)[];

export interface Track extends TestId {
  variant?: string;
  /** What the test did apart from its cases. */
  row: number;
  cases?: CaseRows;
  /** Those of its cases, and those of the tests of its component. */
  views: RunScopes;
  componentViews: RunScopes;
}

/** Of the last failure of a row. */
interface RowCause {
  key: string;
  file?: string;
  summary: string;
}

export class Series {
  readonly table = new Table();
  readonly tracks = new Map<string, Track>();
  /** By row. */
  readonly causes: (RowCause | undefined)[] = [];
  /** By night: the time of all its tests, and what it lacks. */
  readonly seconds: number[] = [];
  readonly problems: (string[] | undefined)[] = [];
  /** Those that the latest run of each component was given. */
  readonly knownFailures = new Map<string, readonly KnownFailure[]>();
  private readonly components = new Map<string, RunScopes>();
  private readonly shared = new Map<string, object>();
  private readonly variantOf: ReturnType<typeof variantNamer>;

  constructor(
    readonly arch: string | undefined,
    readonly nights: readonly Night[],
  ) {
    this.variantOf = variantNamer(
      nights.map(({ runs }) =>
        runs.flatMap(({ header }) =>
          header.arch === arch && !header.rerun
            ? { components: header.components.map(({ name }) => name), aspects: aspectsOf(header) }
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
    // A rerun on another build has only what failed before.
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
      const variant = this.variantOf(name, aspectsOf(header));
      const componentViews = this.components.get(`${name}\0${variant}`) ?? [];
      this.components.set(`${name}\0${variant}`, componentViews);
      const isWhole = planned.gaps.length === 0 && !planned.omissions?.length;
      this.see(componentViews, night, {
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
          views: [],
          componentViews,
        };
        this.tracks.set(key, track);
        const filter = `${narrowed.get(testKey(test)) ?? ''}${header.caseFilter ?? ''}`;
        this.see(track.views, night, { scope, filter, unnamed: unnamedIn(test), ...partial });
        this.enter(track, night, test);
      }
    }
  }

  /** What a night says of a row that it does not name. It has to have asked for all that the night `named` did. */
  unnamed(track: Track, row: number, night: number, named: number): Unnamed {
    const views = row === track.row ? track.componentViews : track.views;
    const answers = views[named]?.map(
      ({ scope, filter }) =>
        views[night]?.find((view) => view.scope === scope && (view.filter === '' || view.filter === filter))
          ?.unnamed ?? 'unknown',
    );
    return answers?.includes('unknown') === false ? (answers[0] ?? 'unknown') : 'unknown';
  }

  /** Whether the test was asked for the same cases on both nights, so that its times can be compared. */
  isAlike({ views }: Track, night: number, other: number): boolean {
    const [ours, theirs] = [views[night]?.[0], views[other]?.[0]];
    return ours?.scope === theirs?.scope && ours?.filter === theirs?.filter;
  }

  private enter(track: Track, night: number, test: TestResult): void {
    const { caseResults, parts, worst } = test;
    if (test.cases ?? caseResults.length > 0)
      this.table.enterCases((track.cases ??= new Map<string, number>()), night, test);
    for (const result of caseResults)
      this.blame(track.cases?.get(result.name), result.name, result.outcome, diagnosisOfCase(result));
    const [finding] = parts.flatMap(({ processFindings = [] }) => processFindings).sort(worstFirst);
    const { outcome, deciding } = caseResults.length === 0 ? worst : (finding ?? { outcome: 'passed' });
    // A test whose cases failed may have ended early.
    this.table.enter(track.row, night, outcome, outcome === test.outcome ? test.seconds : NaN);
    this.blame(track.row, '', outcome, deciding?.diagnosis);
    if (isFailure(test.outcome)) this.enterEarlierPasses(track, night, test);
  }

  /** A pass does not excuse a later failure, so the verdict hides it. But it shows that the build is not to blame. */
  private enterEarlierPasses(track: Track, night: number, { parts, caseResults }: TestResult): void {
    if (parts.every(({ executions, counted }) => executions.length <= counted.length)) return;
    const failures = new Map(caseResults.map((result) => [result.name, result.execution]));
    for (const { executions, counted, deciding, outcome } of parts) {
      // The counted executions ran each case once, and their files can hold 500,000.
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

  private blame(row: number | undefined, name: string, outcome: Outcome, diagnosis?: Diagnosis): void {
    if (row === undefined || !(isFailure(outcome) || outcome === 'flaky')) return;
    const failure = outcome === 'flaky' ? 'failed' : outcome;
    const cause = causeOfCase(name, failure, diagnosis);
    const summary = similarityKey(diagnosis) ?? diagnosis?.line ?? OUTCOME_WORDS[failure];
    while (this.causes.length < row) this.causes.push(undefined);
    this.causes[row] = this.share(cause.key, { key: cause.key, file: cause.file, summary });
  }

  private see(views: RunScopes, night: number, view: RunScope): void {
    const all = [...(views[night] ?? []), view];
    views[night] = this.share(JSON.stringify(all), all);
  }

  /** Tens of thousands of rows have the same few causes and views. */
  private share<T extends object>(key: string, value: T): T {
    if (!this.shared.has(key)) this.shared.set(key, value);
    return this.shared.get(key) as T;
  }
}

/** Many jobs draw a new seed each time, and their fixed cases are still the same cases. */
function aspectsOf(header: Header): Map<string, string> {
  return new Map([...describeConditions(header)].filter(([what]) => what.startsWith('the variable')));
}
