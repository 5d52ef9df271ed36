// One execution of one test: its log, its cases, and the events that record them.
import { SetupError } from '../../base/errors.js';
import { diagnose, diagnoseCase } from '../../causes/diagnose.js';
import { caseTimeoutOf } from '../../discover/profile/caseKeys.js';
import type { Program, Sighting, Watch } from '../../frameworks/program.js';
import { SLICE_VARIABLE } from '../../frameworks/slices.js';
import type { CaseId, CaseResult, CaseSelection, Cases } from '../../model/cases.js';
import { describeCause, describePlace } from '../../model/cause.js';
import { patternsOf } from '../../model/listedTest.js';
import { isFailure } from '../../model/status.js';
import { type Slice, type Test, type TestId, idOf, isJudgedByExitCode } from '../../model/tests.js';
import { readCaseFile } from '../../record/caseFiles.js';
import type { Execution } from '../../record/runRecord.js';
import { truncate } from '../../text/printable.js';
import type { Lane } from '../lanes.js';
import type { CaseLog } from '../output/caseLogs.js';
import type { TestLog } from '../output/logs.js';
import { type Focus, type Job, type Remainder, type Result, selectionOf, sliceOf } from '../schedule/job.js';
import type { Services } from '../services.js';
import type { Timeout } from '../timeouts.js';
import { CaseTracker } from './caseTracker.js';
import { type Ending, type Evidence, type Judgement, endedEarly, judgeExecution } from './judge.js';
import { expectedOutputs, findMatch, watchOutputs } from './passChecks.js';
import { beyond, namesIn, namesLeft, remaindersByPosition } from './remainders.js';
import { SanitizerWatch } from './sanitizers.js';

/** How often the time of the current case is looked at, at the least. */
const CASE_CHECK_MS = 250;

interface Started {
  record: Execution;
  log: TestLog;
  caseLog: CaseLog;
  /** As `performance.now()` tells the time. */
  at: number;
  endProcesses: () => Promise<unknown>;
}

export class LiveExecution {
  readonly tracker: CaseTracker;
  readonly selection?: CaseSelection;
  readonly focus?: Focus;
  started?: Started;
  /** The selected names that are too many for one process. */
  private readonly overflow: readonly string[];
  private watch?: Watch;
  private readonly sanitizers = new SanitizerWatch();
  private unwrittenOutputs = (): string[] => [];
  private caseTimer?: NodeJS.Timeout;
  private hung?: Evidence['hung'];
  private ended?: { sighting: Sighting; judgement: Judgement; unreached?: { count?: number } };

  constructor(
    readonly test: Test,
    readonly job: Job,
    readonly batch: number,
    private readonly program: Program,
    private readonly services: Services,
  ) {
    const selection = selectionOf(job, test);
    const names = selection?.kind === 'names' ? selection.names : [];
    const fitting = program.namesThatFit?.(names) ?? names.length;
    this.selection = fitting < names.length ? { kind: 'names', names: names.slice(0, fitting) } : selection;
    this.overflow = names.slice(fitting);
    this.focus = job.focus?.test === test ? job.focus : undefined;
    const { index = 0, total = 0 } = selection?.kind === 'slice' ? selection.slice : {};
    this.tracker = new CaseTracker(
      index + total * (this.focus?.repeats ?? 0),
      () => void this.endProcesses(),
    );
  }

  get id(): TestId & { slice?: Slice; batch: number } {
    return { ...idOf(this.test), slice: sliceOf(this.job, this.test), batch: this.batch };
  }

  /** Returns what ctest has to start it with. */
  async prepare(env: Services['env']): Promise<Watch> {
    this.noteOutputs();
    const { supervisor } = this.services;
    return (this.watch = await this.program.watch(this.selection, this.tracker, {
      env,
      supervisor,
      followUp: this.focus !== undefined,
    }));
  }

  /** Notes the state of the files that the test is expected to write. */
  noteOutputs(): void {
    const outputs = expectedOutputs(this.test, this.job.component);
    // The test's first process has answered for its files.
    if (outputs.length > 0 && !this.focus)
      this.unwrittenOutputs = watchOutputs(outputs, this.test.workingDirectory);
  }

  start(lane: Lane, endProcesses: Started['endProcesses']): void {
    const { test, job, focus } = this;
    const { logs, caseLogs, recorder } = this.services;
    const log = logs.create(test, focus?.selection.kind === 'slice' ? focus.selection.slice : this.id.slice);
    const record = recorder.emit({
      type: 'test-started',
      ...this.id,
      attempt: job.attempt,
      lane: lane.number,
      gpus: lane.gpus,
      log: log.relative,
      portion: focus && caseLogs.portionOf(focus),
      round: job.round,
      check: job.check && true,
    }) as Execution;
    const caseLog = caseLogs.create(this.id, log);
    this.started = { record, log, caseLog, at: performance.now(), endProcesses };
    this.tracker.attach({
      started: (name, done) => recorder.caseStarted(record, name, done),
      finished: (result) =>
        caseLog.add(isFailure(result.status) ? this.describe(result) : result, !test.willFail),
    });
    const limit = this.caseLimit();
    if (limit)
      this.caseTimer = setInterval(() => this.endIfHung(limit), Math.min(CASE_CHECK_MS, limit.seconds * 250));
  }

  feed(bytes: Buffer): void {
    if (!this.started) return;
    this.started.log.append(bytes);
    this.watch?.feed(bytes);
    this.sanitizers.feed(bytes);
    this.services.recorder.output(this.started.record, bytes);
  }

  /** We ended its process ourselves. */
  get wasEnded(): boolean {
    return this.hung !== undefined || this.tracker.reachedGivenAway;
  }

  /** For a test that never started. */
  async discard(): Promise<void> {
    await this.watch?.end();
  }

  /** `overrule` can turn the judgement into another, as when a signal is what ended the test. */
  async finish(
    reported: Ending,
    overrule: (judgement: Judgement) => Judgement,
    unchecked: boolean,
  ): Promise<Result> {
    const { test, tracker, watch, started } = this;
    if (!watch || !started) throw new Error('an execution ended that never started');
    const { log, caseLog } = started;
    const { recorder, logs } = this.services;
    clearInterval(this.caseTimer);
    const sighting = await watch.end();
    log.close();
    const judgement = overrule(judgeExecution(reported, this.evidence(sighting, log)));
    const { status, seconds, cause, place, culprit, suspicion } = judgement;
    const diagnosis =
      cause && isFailure(status) ? diagnose(cause, log.path, this.job.component.rules) : undefined;
    if (culprit) tracker.finished({ ...culprit, diagnosis });
    caseLog.close();
    const unreached = this.unreached(sighting, judgement);
    this.ended = { sighting, judgement, unreached };
    const isClean = status === 'passed' && !suspicion;
    const ignoredSlice = status === 'passed' && sighting.ignoredSlice;
    recorder.emit({
      type: 'test-finished',
      ...this.id,
      status,
      seconds,
      cause: cause && truncate(`${describeCause(cause)}${place ? `, ${describePlace(place)}` : ''}`, 2000),
      suspicion,
      output: isClean ? undefined : logs.excerpt(log),
      cases: this.countCases(sighting, culprit),
      ignoredSlice: ignoredSlice || undefined,
      unchecked: (unchecked && status === 'passed') || undefined,
      diagnosis,
      command: isClean ? undefined : test.command && [...test.command],
      workingDirectory: isClean ? undefined : test.workingDirectory,
      framework: sighting.framework,
      caseFile: sighting.observed ? caseLog.relative : undefined,
      whyUnobserved: sighting.whyUnobserved,
      severalRuns: sighting.severalRuns || undefined,
      blamesCases: judgement.blamesCases || undefined,
      unreached,
      startupSeconds:
        tracker.firstCaseAt === undefined ? undefined : Number(this.startupSeconds().toFixed(3)),
    });
    if (ignoredSlice)
      this.services.log.warn(`${test.name} ignores ${SLICE_VARIABLE}, so every slice runs it whole`);
    return this.result(sighting, judgement);
  }

  get skipCode(): number | undefined {
    return this.ended?.sighting.skipCode;
  }

  /** Adds to the result what the process left. That may take a listing, so it waits for the end of the batch. */
  async addRemainders({ cases }: Result): Promise<void> {
    if (!cases || !this.ended?.unreached || this.job.check || this.ended.judgement.status === 'interrupted')
      return;
    const remainders =
      this.program.resumes && isJudgedByExitCode(this.test)
        ? await this.findRemainders(this.ended)
        : undefined;
    if (remainders) cases.remainders = remainders;
    else cases.blamed = false;
  }

  startupSeconds(): number {
    const now = performance.now();
    return Math.max(0, (this.tracker.firstCaseAt ?? now) - (this.started?.at ?? now)) / 1000;
  }

  private async findRemainders({
    sighting,
    judgement,
  }: NonNullable<typeof this.ended>): Promise<Remainder[] | undefined> {
    const { test, selection, tracker, focus, program } = this;
    const slice = selection?.kind === 'slice' ? selection.slice : { index: 0, total: 1 };
    const later = focus?.openEnded ? beyond(slice) : [];
    const byName = (names: readonly string[]): Remainder[] =>
      names.length > 0 ? [{ selection: { kind: 'names', names }, count: names.length }] : [];
    if (sighting.progress === 'complete') {
      if (focus?.openEnded) return later;
      return this.ended?.unreached?.count === this.overflow.length ? byName(this.overflow) : undefined;
    }
    // A program that was told to stop at a failure is not made to go on.
    if (judgement.cause?.kind === 'failed-cases' && !tracker.reachedGivenAway) return undefined;
    // A process that got nowhere would do the same again, and one that ran out of time has had its share.
    const isSlow = judgement.status === 'timeout' && !judgement.culprit;
    if (sighting.severalRuns || tracker.counts.ran === 0 || isSlow) return undefined;

    const position =
      program.takesSlices && selection?.kind !== 'names' ? judgement.culprit?.position : undefined;
    const byPosition =
      position === undefined || tracker.givenAway.size > 0
        ? undefined
        : [
            ...remaindersByPosition({ slice, size: sighting.announced, position, repeats: focus?.repeats }),
            ...later,
          ];
    if (!program.takesNames || focus?.repeats || focus?.openEnded) return byPosition;
    try {
      const planned =
        selection?.kind === 'names'
          ? selection.names
          : namesIn(selection, await this.job.component.casesOf(test));
      const ran = Array.from(readCaseFile(this.started?.caseLog.path ?? ''), ({ name }) => name);
      const names = namesLeft(planned, new Set([...ran, ...tracker.givenAway]));
      if (!names) return undefined;
      const processes = names.length / (program.namesThatFit?.(names) ?? names.length);
      return byPosition && byPosition.length < processes ? byPosition : byName([...names, ...this.overflow]);
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      this.services.log.warn(error.message);
      return undefined;
    }
  }

  private evidence(sighting: Sighting, log: TestLog): Evidence {
    const patterns = patternsOf(this.test, 'FAIL_REGULAR_EXPRESSION');
    return {
      test: this.test,
      sighting,
      tracker: this.tracker,
      hung: this.hung,
      sanitizer: this.sanitizers.report,
      wrongCases: this.wrongCases(sighting),
      unwrittenOutputs: this.unwrittenOutputs,
      matchedFailPattern: () => {
        const match = patterns.length > 0 ? findMatch(log.path, patterns) : {};
        return match.line === undefined ? undefined : match.pattern;
      },
    };
  }

  private wrongCases({ observed, severalRuns, ignoredNames }: Sighting): string | undefined {
    const { selection, tracker } = this;
    const { cases: [wanted] = [], casePosition } = this.services.settings;
    if (ignoredNames) return 'it ignored the selection of cases, and ran others too';
    if (!observed || severalRuns) return undefined;
    const ran = tracker.lastPass?.name;
    if (
      selection?.kind === 'slice' &&
      casePosition !== undefined &&
      ran !== undefined &&
      ran !== wanted?.replaceAll('\\*', '*')
    )
      return `the case at position ${casePosition} is ${ran} here, not ${wanted ?? ''}`;
    return undefined;
  }

  /** The cases that it should have run and did not. */
  private unreached(sighting: Sighting, { status }: Judgement): { count?: number } | undefined {
    const { selection, tracker, focus } = this;
    if (
      this.test.willFail ||
      status === 'not-run' ||
      status === 'skipped' ||
      sighting.skippedWhole !== undefined ||
      sighting.disturbed
    )
      return undefined;
    if (!sighting.observed) return this.overflow.length > 0 ? { count: this.overflow.length } : undefined;
    const isCutShort = status !== 'passed' && (endedEarly(sighting) || this.hung !== undefined);
    // Whether there is more beyond an open-ended slice is known only once the next one has run.
    if (focus?.openEnded && tracker.seen > 0) return {};
    if (sighting.severalRuns) return isCutShort ? {} : undefined;
    const named = selection?.kind === 'names' ? selection.names.length + this.overflow.length : undefined;
    const owed = named ?? (status === 'passed' ? undefined : sighting.announced);
    if (owed === undefined)
      return isCutShort && sighting.progress !== 'after-last-case' && !tracker.reachedGivenAway
        ? {}
        : undefined;
    const ran =
      tracker.givenAway.size > 0
        ? tracker.counts.ran + tracker.givenAway.size
        : Math.max(tracker.seen, sighting.cases?.ran ?? 0);
    return owed > ran ? { count: owed - ran } : undefined;
  }

  private countCases({ cases, observed }: Sighting, culprit: CaseResult | undefined): Cases | undefined {
    const { counts, foreign } = this.tracker;
    if (observed && (!cases || culprit || foreign.ran > 0 || counts.ran > cases.ran)) return { ...counts };
    return cases;
  }

  private result(sighting: Sighting, { status, seconds, blamesCases = false }: Judgement): Result {
    const { test, tracker, program } = this;
    const { isExpected } = this.services;
    const failed = tracker.failed.filter(({ name }) => !isExpected(test, name));
    const expected = isFailure(status) && (isExpected(test) || (blamesCases && failed.length === 0));
    if (!sighting.observed || sighting.disturbed || test.willFail)
      return { test, status, seconds, expected, disturbed: sighting.disturbed };
    const { lastPass } = tracker;
    const canRunAlone = ({ position }: CaseId): boolean =>
      program.resumes && (program.takesNames || position !== undefined);
    const cases = {
      failed: isExpected(test) ? [] : failed.map((id) => this.locate(id)),
      blamed: blamesCases && tracker.failed.every(canRunAlone),
      passed: tracker.counts.passed,
      skipped: Math.max(tracker.counts.skipped, sighting.cases?.skipped ?? 0),
      badAtEnd: tracker.badAtEnd,
      control:
        lastPass && canRunAlone(lastPass)
          ? { ...this.locate(lastPass), seconds: lastPass.seconds }
          : undefined,
      startupSeconds: this.startupSeconds(),
      cutShort: sighting.progress !== 'complete' && isFailure(status) && !tracker.reachedGivenAway,
    };
    return { test, status, seconds, expected, cases };
  }

  /** A position is of use only where a name is not. */
  private locate({ name, position }: CaseId): CaseId {
    return { name, position: this.program.takesNames ? undefined : position };
  }

  private describe(result: CaseResult): CaseResult {
    const diagnosis = result.diagnosis ?? diagnoseCase(result, this.job.component.rules);
    return { ...result, ...this.locate(result), diagnosis };
  }

  private caseLimit(): Timeout | undefined {
    const { rules, name } = this.job.component;
    const asked = this.services.settings.caseTimeoutSeconds;
    const seconds = asked ?? caseTimeoutOf(rules);
    if (seconds === undefined || this.test.willFail) return undefined;
    return {
      seconds,
      source: asked === undefined ? `the caseTimeout of the profile ${name}` : '--case-timeout',
    };
  }

  private endIfHung(limit: Timeout): void {
    const running = this.tracker.oldest();
    if (!running || performance.now() - running.since < limit.seconds * 1000) return;
    clearInterval(this.caseTimer);
    this.hung = { running, limit };
    void this.endProcesses();
  }

  private async endProcesses(): Promise<void> {
    this.watch?.kill();
    // A driver would go on to its next command, and a child could hold the output open.
    await this.started?.endProcesses();
  }
}
