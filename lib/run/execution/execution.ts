// One execution of one test: its log, its cases, and the events that record them.
import { Diagnoser } from '../../causes/diagnoser.js';
import type { TestProcesses } from '../../ctest/overtime.js';
import { systemRootOf } from '../../environment/gpu/gpus.js';
import type { Program, Sighting, Watch } from '../../frameworks/program.js';
import { SLICE_VARIABLE } from '../../frameworks/slices.js';
import type { CaseSelection } from '../../model/cases.js';
import { describeCause, describePlace } from '../../model/cause.js';
import { isFailure } from '../../model/status.js';
import { type Slice, type Test, type TestId, idOf } from '../../model/tests.js';
import type { Execution } from '../../record/runRecord.js';
import { truncate } from '../../text/printable.js';
import type { Lane } from '../lanes.js';
import type { CaseLog } from '../output/caseLogs.js';
import type { TestLog } from '../output/logs.js';
import {
  type CaseFindings,
  type Focus,
  type Job,
  type Result,
  selectionOf,
  sliceOf,
} from '../schedule/job.js';
import type { Services } from '../services.js';
import { CaseTracker } from './caseTracker.js';
import { Clock } from './clock.js';
import { countCases, failedAsExpected, findingsOf, locate } from './findings.js';
import { type Ending, type Evidence, type Judgement, judgeExecution } from './judge.js';
import { expectedOutputs, findMatch, watchOutputs } from './passChecks.js';
import { SanitizerWatch } from './sanitizers.js';
import { type Ended, unreachedBy } from './unreached.js';
import { findWrongCases } from './wrongCases.js';

interface Started {
  record: Execution;
  log: TestLog;
  caseLog: CaseLog;
  /** As `performance.now()` tells the time. */
  at: number;
  processes: TestProcesses;
  diagnoser: Diagnoser;
}

export class LiveExecution {
  readonly tracker: CaseTracker;
  readonly clock: Clock;
  readonly selection?: CaseSelection;
  readonly focus?: Focus;
  started?: Started;
  /** The selected names that are too many for one process. */
  private readonly overflow: readonly string[];
  private watch?: Watch;
  private readonly sanitizers = new SanitizerWatch();
  private unwrittenOutputs = (): string[] => [];
  private ended?: Ended;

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
    this.clock = new Clock(test, job, this.tracker, services);
  }

  get id(): TestId & { slice?: Slice; batch: number } {
    return { ...idOf(this.test), slice: sliceOf(this.job, this.test), batch: this.batch };
  }

  /** Returns what ctest has to start it with. */
  async prepare(env: Services['env'], cores?: number): Promise<Watch> {
    this.noteOutputs();
    const { supervisor } = this.services;
    return (this.watch = await this.program.watch(this.selection, this.tracker, {
      env,
      cores,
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

  start(lane: Lane, processes: TestProcesses, timeoutSeconds: number): void {
    const { test, job, focus } = this;
    const { logs, caseLogs, recorder, rulebookOf, env, supervisor } = this.services;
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
      timeoutSeconds,
      caseTimeoutSeconds: this.clock.caseLimit?.seconds,
    }) as Execution;
    const caseLog = caseLogs.create(this.id, log);
    const diagnoser = new Diagnoser(
      {
        log: log.path,
        framework: this.program.framework,
        rulebook: rulebookOf(job.component),
        systemRoot: systemRootOf(env),
        signal: supervisor.signal,
      },
      (result) => caseLog.add(result, !test.willFail),
    );
    this.started = { record, log, caseLog, at: performance.now(), processes, diagnoser };
    this.tracker.attach({
      started: (name, done) => recorder.caseStarted(record, name, done),
      finished: (result) =>
        diagnoser.addCase(isFailure(result.status) ? { ...result, ...locate(result, this.program) } : result),
    });
    this.clock.start(processes, () => this.endProcesses());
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
    return this.clock.hung !== undefined || this.tracker.reachedGivenAway;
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
    const { log, caseLog, diagnoser } = started;
    const { recorder, logs } = this.services;
    const { ending, stacks } = await this.clock.stop(reported);
    const sighting = await watch.end();
    log.close();
    const judgement = overrule(judgeExecution(ending, this.evidence(sighting, log)));
    const { status, seconds, cause, place, culprit, suspicion } = judgement;
    await diagnoser.endCases();
    const { diagnosis, position } =
      cause && isFailure(status)
        ? await diagnoser.diagnose({
            cause,
            inCase: culprit && (tracker.begun > 1 ? 'later' : 'first'),
            message: sighting.running?.message,
            casesAreKnown: sighting.observed && tracker.failed.length > 0,
            endedByUs: this.wasEnded || status === 'timeout' || this.services.supervisor.signal.aborted,
          })
        : {};
    log.addStacks(stacks);
    if (culprit) tracker.finished({ ...culprit, diagnosis });
    caseLog.close();
    const { job, focus, selection, overflow, program } = this;
    const startupSeconds = this.startupSeconds();
    const ended = {
      test,
      job,
      focus,
      selection,
      overflow,
      program,
      tracker,
      sighting,
      judgement,
      caseLog,
      startupSeconds,
      hasSanitizerReport: this.sanitizers.report !== undefined,
    };
    this.ended = ended;
    const isClean = status === 'passed' && !suspicion;
    const ignoredSlice = status === 'passed' && sighting.ignoredSlice;
    recorder.emit({
      type: 'test-finished',
      ...this.id,
      status,
      seconds,
      cause: cause && truncate(`${describeCause(cause)}${place ? `, ${describePlace(place)}` : ''}`, 2000),
      suspicion,
      output: isClean ? undefined : logs.excerpt(log, position),
      cases: countCases(ended),
      ignoredSlice: ignoredSlice || undefined,
      unchecked: (unchecked && status === 'passed') || undefined,
      diagnosis,
      command: isClean ? undefined : this.wholeCommand(),
      workingDirectory: isClean ? undefined : test.workingDirectory,
      framework: sighting.framework,
      caseFile: sighting.observed ? caseLog.relative : undefined,
      whyUnobserved: sighting.whyUnobserved,
      takesNoNames: (sighting.observed && !program.takesNames) || undefined,
      severalRuns: sighting.severalRuns || undefined,
      blamesCases: judgement.blamesCases || undefined,
      unreached: unreachedBy(ended),
      repeatedCases: tracker.foreign.ran + Number(tracker.reachedGivenAway) || undefined,
      startupSeconds: tracker.firstCaseAt === undefined ? undefined : Number(startupSeconds.toFixed(3)),
    });
    // Of a test that is divided among lanes, the first lane's part speaks for all.
    const isFirstPart = selection?.kind !== 'slice' || selection.slice.index === this.id.slice?.index;
    if (ignoredSlice && isFirstPart)
      this.services.log.warn(`${test.name} ignores ${SLICE_VARIABLE}, so every slice runs it whole`);
    const expected = isFailure(status) && failedAsExpected(ended, this.services);
    return { test, status, seconds, expected, disturbed: sighting.disturbed };
  }

  get skipCode(): number | undefined {
    return this.ended?.sighting.skipCode;
  }

  /** For the scheduler. Finding the cases that the process left may take a listing, so this waits for the batch's end. */
  async findings(): Promise<CaseFindings | undefined> {
    return this.ended && (await findingsOf(this.ended, this.services));
  }

  startupSeconds(): number {
    const now = performance.now();
    return Math.max(0, (this.tracker.firstCaseAt ?? now) - (this.started?.at ?? now)) / 1000;
  }

  /** With the seed, without which a program may draw other cases. */
  private wholeCommand(): string[] | undefined {
    const { command = this.test.command } = this.program.select(undefined, this.services);
    return command && [...command];
  }

  private evidence(sighting: Sighting, log: TestLog): Evidence {
    const patterns = this.test.failPatterns;
    return {
      test: this.test,
      sighting,
      tracker: this.tracker,
      hung: this.clock.hung,
      sanitizer: this.sanitizers.report,
      wrongCases: findWrongCases(sighting, this.selection, this.tracker, this.services.settings),
      unwrittenOutputs: this.unwrittenOutputs,
      matchedFailPattern: () => {
        const match = patterns.length > 0 ? findMatch(log.path, patterns) : {};
        return match.line === undefined ? undefined : match.pattern;
      },
    };
  }

  private async endProcesses(): Promise<void> {
    this.watch?.kill();
    // A driver would go on to its next command, and a child could hold the output open.
    await this.started?.processes.end();
  }
}
