// One execution of one test: its log, its cases, and the events that record them.
import { stopOf } from '../../base/stop.js';
import { Diagnoser } from '../../causes/diagnoser.js';
import { findGpuFault } from '../../causes/rulebook.js';
import type { TestProcesses } from '../../ctest/overtime.js';
import { systemRootOf } from '../../environment/gpu/gpus.js';
import { countLinesAfterEnd } from '../../frameworks/caseMarks.js';
import type { Program, Sighting, Watch } from '../../frameworks/program.js';
import { SLICE_VARIABLE } from '../../frameworks/slices.js';
import { type CaseResult, type CaseSelection, isTroubled } from '../../model/cases.js';
import { isFailure } from '../../model/status.js';
import { type Slice, type Test, type TestId, idOf, isFixture } from '../../model/tests.js';
import { NameSample } from '../../plan/caseNames.js';
import { type Execution, usualEnd } from '../../record/runRecord.js';
import { digestTest } from '../../suite/conditions.js';
import { failedAsExpected, knownFailureOf } from '../../verdict/knownFailures.js';
import type { Lane } from '../lanes.js';
import type { CaseLog } from '../output/caseLogs.js';
import type { TestLog } from '../output/logs.js';
import { namesIn } from '../remainders.js';
import { type JobPortion, type Job, type Result, selectionOf, sliceOf } from '../schedule/job.js';
import type { Services } from '../services.js';
import { CaseTracker } from './caseTracker.js';
import { Clock } from './clock.js';
import { type Ended, locate } from './findings.js';
import {
  type Ending,
  type Evidence,
  countCases,
  describeEnding,
  judgeExecution,
  unreachedBy,
} from './judge.js';
import { expectedOutputs, findMatch, watchOutputs } from './passChecks.js';
import { SanitizerWatch } from './sanitizers.js';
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
  private readonly tracker = new CaseTracker();
  readonly clock: Clock;
  private selection?: CaseSelection;
  private readonly portion?: JobPortion;
  started?: Started;
  ended?: Ended;
  /** The selected names that are too many for one process. */
  private overflow = 0;
  /** Its slice could not be given to the program. */
  private ranWhole = false;
  private watch?: Watch;
  private readonly sanitizers = new SanitizerWatch();
  private unwrittenOutputs = (): string[] => [];

  constructor(
    readonly test: Test,
    readonly job: Job,
    readonly batch: number,
    private readonly program: Program,
    private readonly services: Services,
  ) {
    this.portion = job.portion?.test === test ? job.portion : undefined;
    this.clock = new Clock(test, job, this.tracker, services);
  }

  get id(): TestId & { slice?: Slice; batch: number } {
    return { ...idOf(this.test), slice: sliceOf(this.job, this.test), batch: this.batch };
  }

  /** Returns what ctest has to start it with. */
  async prepare(env: Services['env'], cores?: number): Promise<Watch> {
    this.noteOutputs();
    await this.chooseCases();
    const { supervisor } = this.services;
    return (this.watch = await this.program.watch(this.selection, this.tracker, {
      env,
      cores,
      supervisor,
      followUp: this.portion !== undefined,
    }));
  }

  private async chooseCases(): Promise<void> {
    const { job, test, program } = this;
    let selection = selectionOf(job, test);
    // Slices have turned out to disturb the program.
    if (
      selection?.kind === 'slice' &&
      selection.slice.total > 1 &&
      program.framework &&
      !program.takesSlices
    ) {
      const all = program.takesNames ? await job.component.casesOf(test).catch(() => undefined) : undefined;
      selection = all && { kind: 'names', names: namesIn(selection, all) };
      this.ranWhole = !all;
    }
    if (selection?.kind === 'names') {
      const names = selection.names.slice(0, program.namesThatFit?.(selection.names));
      this.overflow = selection.names.length - names.length;
      this.tracker.awaited = new Set(names);
      selection = { kind: 'names', names };
    }
    if (selection?.kind === 'slice' && selection.slice.total > 1) this.tracker.sample = new NameSample();
    this.selection = selection;
  }

  /** Notes the state of the files that the test is expected to write. */
  noteOutputs(): void {
    const outputs = expectedOutputs(this.test, this.job.component);
    // The test's first process has answered for its files.
    if (outputs.length > 0 && !this.portion)
      this.unwrittenOutputs = watchOutputs(outputs, this.test.workingDirectory);
  }

  start(lane: Lane, processes: TestProcesses, timeoutSeconds: number): void {
    const { test, job, portion } = this;
    const { logs, caseLogs, recorder, rulebookOf, env, supervisor } = this.services;
    const log = logs.create(
      test,
      portion?.selection.kind === 'slice' ? portion.selection.slice : this.id.slice,
    );
    const { header } = recorder.record;
    const record = recorder.emit({
      type: 'test-started',
      ...this.id,
      attempt: job.attempt,
      lane: lane.number,
      gpus: lane.gpus,
      log: log.relative,
      portion: portion && caseLogs.portionOf(portion),
      round: job.round,
      check: job.check && true,
      digest: digestTest(test, job.component, header.prefix, header.settings?.seed),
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
      (result) => caseLog.add(result, !this.program.failsOnPurpose),
    );
    this.started = { record, log, caseLog, at: performance.now(), processes, diagnoser };
    this.tracker.attach({
      started: (name, done) => recorder.caseStarted(record, name, done),
      finished: (result) => diagnoser.addCase(this.complete(result)),
    });
    this.watch?.begin?.();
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
    return this.clock.hung !== undefined;
  }

  /** For a test that never started. */
  async discard(): Promise<void> {
    await this.watch?.end();
  }

  async finish(reported: Ending, unchecked: boolean): Promise<Result> {
    const { test, tracker, watch, started } = this;
    if (!watch || !started) throw new Error('an execution ended that never started');
    const { log, caseLog, diagnoser } = started;
    const { recorder, logs } = this.services;
    const { ending, stacks } = await this.clock.stop(reported);
    const sighting = await watch.end();
    log.close();
    const evidence = this.evidence(sighting, started);
    let judgement = judgeExecution(ending, evidence);
    // A signal reaches the tests too, and what it does to them is no failure.
    const stop = stopOf(this.services.supervisor.signal);
    if (stop?.reason === 'signal' && isFailure(judgement.status)) {
      const cause = { kind: 'stopped', message: stop.message } as const;
      judgement = judgeExecution({ status: 'interrupted', seconds: ending.seconds, cause }, evidence);
    }
    const { status, seconds, cause, culprit, end, overruled } = judgement;
    if (sighting.skippedWhole !== undefined) tracker.noteSkip(sighting.skippedWhole);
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
    // Where no case gave a reason for the skip, the output has to.
    const isWordless = status === 'skipped' && tracker.counts.skipped === 0;
    const skipWords = [sighting.skippedWhole ?? [], sighting.skipsOutsideCases ?? []].flat().join('\n');
    const skipFault =
      (skipWords && findGpuFault(skipWords)) || (isWordless ? await diagnoser.gpuFault() : undefined);
    log.addStacks(stacks);
    if (culprit) tracker.finished({ ...culprit, diagnosis });
    caseLog.close();
    const { selection, program } = this;
    const startupSeconds = this.startupSeconds();
    this.ended = { test, job: this.job, program, record: started.record, tracker, sighting, judgement };
    // A whole suite can be skipped case by case, and its log has the reasons.
    const isClean =
      status === 'passed' || (status === 'skipped' && reported.status === 'passed' && !skipFault);
    const isCompared = sighting.observed && (end === 'unknown' || this.portion !== undefined);
    const ignoredSlice = this.ranWhole || (status === 'passed' && sighting.ignoredSlice);
    recorder.emit({
      type: 'test-finished',
      ...this.id,
      status,
      seconds,
      end: end === usualEnd(status) ? undefined : end,
      overruled,
      cause: describeEnding(judgement),
      output: isClean ? undefined : logs.excerpt(log, position),
      cases: countCases(evidence),
      ignoredSlice: ignoredSlice || undefined,
      unchecked: (unchecked && status === 'passed') || undefined,
      diagnosis,
      command: isClean ? undefined : this.wholeCommand(),
      workingDirectory: isClean ? undefined : test.workingDirectory,
      framework: sighting.framework,
      caseFile: sighting.observed ? caseLog.relative : undefined,
      whyUnobserved: sighting.whyUnobserved,
      takesNoNames: (sighting.observed && !program.takesNames) || undefined,
      driver: (sighting.observed && !program.takesNames && !isFixture(test)) || undefined,
      notice: sighting.notice,
      severalRuns: sighting.severalRuns || undefined,
      linesAfterEnd: (isCompared && countLinesAfterEnd(log.tail())) || undefined,
      nameSample: tracker.sample?.hashes,
      skipFault: skipFault?.summary,
      skipReasons: tracker.skipReasons.size > 0 ? [...tracker.skipReasons] : undefined,
      unreached: unreachedBy(judgement, evidence, this.overflow),
      startupSeconds: tracker.firstCaseAt === undefined ? undefined : Number(startupSeconds.toFixed(3)),
    });
    // Of a test that is divided among lanes, the first lane's part speaks for all.
    const isFirstPart = selection?.kind !== 'slice' || selection.slice.index === this.id.slice?.index;
    if (ignoredSlice && isFirstPart && !this.ranWhole)
      this.services.log.warn(`${test.name} ignores ${SLICE_VARIABLE}, so every slice runs it whole`);
    return {
      test,
      status,
      seconds,
      expected: failedAsExpected(started.record),
      disturbed: sighting.disturbed,
    };
  }

  /** Adds the fault that a skip's words show, and the position of a case that may have to run again. */
  private complete(result: CaseResult): CaseResult {
    const diagnosis =
      result.status === 'skipped' && result.message !== undefined && findGpuFault(result.message);
    const own = diagnosis ? { ...result, diagnosis } : result;
    return isTroubled(own) ? { ...own, ...locate(own, this.program) } : own;
  }

  private startupSeconds(): number {
    const now = performance.now();
    return Math.max(0, (this.tracker.firstCaseAt ?? now) - (this.started?.at ?? now)) / 1000;
  }

  /** With the seed, without which a program may draw other cases. */
  private wholeCommand(): string[] | undefined {
    const { command = this.test.command } = this.program.select(undefined, this.services);
    return command && [...command];
  }

  private evidence(sighting: Sighting, { log, record }: Started): Evidence {
    const patterns = this.test.failPatterns;
    return {
      test: this.test,
      failsOnPurpose: this.program.failsOnPurpose === true,
      sighting,
      tracker: this.tracker,
      hung: this.clock.hung,
      sanitizer: this.sanitizers.report,
      outlivedSanitizer: this.sanitizers.wasOutlived,
      wrongCases: findWrongCases(sighting, this.selection, this.tracker, this.services.settings),
      unwrittenOutputs: this.unwrittenOutputs,
      isKnownFailure: (name) => knownFailureOf(record, name) !== undefined,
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
