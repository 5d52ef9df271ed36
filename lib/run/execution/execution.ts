// One execution of one test: its log, its cases, and the events that record them.
import { stopOf } from '../../base/stop.js';
import { Diagnoser } from '../../causes/diagnoser.js';
import { findGpuFault } from '../../causes/rulebook.js';
import type { TestProcesses } from '../../ctest/overtime.js';
import { systemRootOf } from '../../environment/gpu/gpus.js';
import type { Program, Sighting, Watch } from '../../frameworks/program.js';
import { SLICE_VARIABLE } from '../../frameworks/slices.js';
import { type CaseId, type CaseResult, type CaseSelection, isTroubled, sliceIn } from '../../model/cases.js';
import { type Cause, describeCause, describePlace } from '../../model/cause.js';
import { isFailure } from '../../model/status.js';
import { type Slice, type Test, type TestId, idOf } from '../../model/tests.js';
import { type Execution, usualEnd } from '../../record/runRecord.js';
import { digestTest } from '../../suite/conditions.js';
import { truncate } from '../../text/printable.js';
import { failedAsExpected, knownFailureOf } from '../../verdict/knownFailures.js';
import type { Lane } from '../lanes.js';
import type { CaseLog } from '../output/caseLogs.js';
import type { TestLog } from '../output/logs.js';
import { findRest } from '../remainders.js';
import {
  type CaseFindings,
  type JobPortion,
  type Job,
  type Result,
  selectionOf,
  sliceOf,
} from '../schedule/job.js';
import type { Services } from '../services.js';
import { CaseTracker } from './caseTracker.js';
import { Clock } from './clock.js';
import {
  type Ending,
  type Evidence,
  type Judgement,
  countCases,
  judgeExecution,
  unreachedBy,
} from './judge.js';
import { expectedOutputs, findMatch, watchOutputs } from './passChecks.js';
import { SanitizerWatch } from './sanitizers.js';
import { findWrongCases } from './wrongCases.js';

const MAY_BE_BY_DESIGN: readonly Cause['kind'][] = ['failed-cases', 'failed-outside-cases', 'sanitizer'];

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
  private readonly selection?: CaseSelection;
  private readonly portion?: JobPortion;
  started?: Started;
  /** The selected names that are too many for one process. */
  private readonly overflow: number;
  private watch?: Watch;
  private readonly sanitizers = new SanitizerWatch();
  private unwrittenOutputs = (): string[] => [];
  private ended?: { sighting: Sighting; judgement: Judgement };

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
    this.overflow = names.length - fitting;
    this.portion = job.portion?.test === test ? job.portion : undefined;
    if (selection?.kind === 'names') this.tracker.awaited = new Set(names.slice(0, fitting));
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
      followUp: this.portion !== undefined,
    }));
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
      digest: digestTest(test, job.component, recorder.record.header.prefix),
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
    const evidence = this.evidence(sighting, log);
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
        : // Where no case gave a reason for the skip, the output has to.
          status === 'skipped' && tracker.counts.skipped === 0
          ? await diagnoser.diagnoseSkip(sighting.skippedWhole)
          : {};
    log.addStacks(stacks);
    if (culprit) tracker.finished({ ...culprit, diagnosis });
    caseLog.close();
    const { selection, program } = this;
    const startupSeconds = this.startupSeconds();
    this.ended = { sighting, judgement };
    // A whole suite can be skipped case by case, and its log has the reasons.
    const isClean =
      status === 'passed' || (status === 'skipped' && reported.status === 'passed' && !diagnosis);
    const ignoredSlice = status === 'passed' && sighting.ignoredSlice;
    recorder.emit({
      type: 'test-finished',
      ...this.id,
      status,
      seconds,
      end: end === usualEnd(status) ? undefined : end,
      overruled,
      cause: cause && this.describe(cause),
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
      severalRuns: sighting.severalRuns || undefined,
      skipReasons: tracker.skipReasons.size > 0 ? [...tracker.skipReasons] : undefined,
      unreached: unreachedBy(judgement, evidence, this.overflow),
      startupSeconds: tracker.firstCaseAt === undefined ? undefined : Number(startupSeconds.toFixed(3)),
    });
    // Of a test that is divided among lanes, the first lane's part speaks for all.
    const isFirstPart = selection?.kind !== 'slice' || selection.slice.index === this.id.slice?.index;
    if (ignoredSlice && isFirstPart)
      this.services.log.warn(`${test.name} ignores ${SLICE_VARIABLE}, so every slice runs it whole`);
    return {
      test,
      status,
      seconds,
      expected: failedAsExpected(started.record),
      disturbed: sighting.disturbed,
    };
  }

  get skipCode(): number | undefined {
    return this.ended?.sighting.skipCode;
  }

  /** Records the exit code of a failure, which ctest tells only at the end of the batch. */
  noteExit(exitCode: number): void {
    const { cause, end } = this.ended?.judgement ?? {};
    // Any other code comes from something else that went wrong: a driver's own check, or a leak check after `main`.
    const isFrameworks = exitCode <= 1 || this.ended?.sighting.framework === 'Catch2';
    this.services.recorder.emit({
      type: 'test-exited',
      ...this.id,
      exitCode,
      cause: cause?.kind === 'exit-code' ? this.describe({ ...cause, code: exitCode }) : undefined,
      end: end === 'unknown' && isFrameworks ? 'clean' : undefined,
    });
  }

  /** For the scheduler. Finding the cases that the process left may take a listing, so this waits for the batch's end. */
  async findings(): Promise<CaseFindings | undefined> {
    const { test, job, program, tracker, selection, services } = this;
    const record = this.started?.record;
    if (!record || !this.ended?.sighting.observed || this.ended.sighting.disturbed || program.failsOnPurpose)
      return undefined;
    const { sighting, judgement } = this.ended;
    const { status, end, unreached, cases } = record;
    const { lastPass, counts, failed, badAtEnd } = tracker;
    const isComplete = sighting.progress === 'complete';
    // One that stopped itself at a failure, or used up its time, is not resumed at once.
    const isSpent =
      (judgement.cause?.kind === 'failed-cases' && !isComplete) ||
      (status === 'timeout' && !judgement.culprit);
    const resumes = unreached && !isSpent && !job.check && !services.supervisor.signal.aborted;
    const rest = resumes ? await findRest(record, selectionOf(job, test), this, services) : undefined;
    const canRunAlone = ({ position }: CaseId): boolean =>
      program.resumes && (program.takesNames || position !== undefined);
    const { index, total } = sliceIn(selection);
    const ranSlice =
      selection?.kind === 'slice' && status === 'passed' && !sighting.severalRuns && !sighting.ignoredSlice;
    return {
      failed: failed.filter(({ name }) => !knownFailureOf(record, name)).map((id) => this.locate(id)),
      // Cases that are left and cannot be named run again only with the whole test.
      blamed:
        isFailure(status) &&
        end !== 'failed' &&
        failed.every(canRunAlone) &&
        (!unreached || rest !== undefined),
      passed: counts.passed,
      skipped: cases?.skipped ?? 0,
      badAtEnd,
      control:
        lastPass && canRunAlone(lastPass)
          ? { ...this.locate(lastPass), seconds: lastPass.seconds }
          : undefined,
      startupSeconds: record.startupSeconds ?? record.seconds,
      cutShort: !isComplete && isFailure(status),
      rest,
      listEnd: ranSlice && cases && !unreached ? index + cases.ran * total : undefined,
    };
  }

  private describe(cause: Cause): string {
    const { place, overruled } = this.ended?.judgement ?? {};
    const words = truncate(`${describeCause(cause)}${place ? `, ${describePlace(place)}` : ''}`, 2000);
    return overruled && MAY_BE_BY_DESIGN.includes(cause.kind)
      ? `${words}, although ctest accepted the test. If it does that by design, name it under failsOnPurpose in its profile`
      : words;
  }

  /** Adds the fault that a skip's words show, and the position of a case that may have to run again. */
  private complete(result: CaseResult): CaseResult {
    const diagnosis =
      result.status === 'skipped' && result.message !== undefined && findGpuFault(result.message);
    const own = diagnosis ? { ...result, diagnosis } : result;
    return isTroubled(own) ? { ...own, ...this.locate(own) } : own;
  }

  /** A position is of use only where it can choose the case and a name cannot. */
  private locate({ name, position }: CaseId): CaseId {
    const { takesNames, takesSlices } = this.program;
    return { name, position: takesSlices && !takesNames ? position : undefined };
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

  private evidence(sighting: Sighting, log: TestLog): Evidence {
    const patterns = this.test.failPatterns;
    return {
      test: this.test,
      failsOnPurpose: this.program.failsOnPurpose === true,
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
