// Follows one execution of one test: its process, its log and its cases.
import { getStopReason } from '../../base/stop.js';
import { Diagnoser } from '../../causes/diagnoser.js';
import { findGpuFault } from '../../causes/rulebook.js';
import type { TestProcesses } from '../../ctest/timeoutGuard.js';
import { getSystemRoot } from '../../environment/gpu/gpus.js';
import type { Program, FrameworkReport, Watch } from '../../frameworks/program.js';
import { type CaseResult, isTroubled } from '../../model/cases.js';
import { isFailure } from '../../model/status.js';
import { type Slice, type Test, type TestId, toTestId } from '../../model/tests.js';
import { NameSample } from '../../plan/caseNames.js';
import type { Execution } from '../../record/runRecord.js';
import { digestTest } from '../../suite/conditions.js';
import { failedAsExpected, findKnownFailure } from '../../verdict/knownFailures.js';
import type { Lane } from '../lanes.js';
import { type WorkPortion, type WorkItem, type Result, getSlice } from '../schedule/workItem.js';
import type { Services } from '../services.js';
import { CaseTally } from './caseTally.js';
import { CaseTracker } from './caseTracker.js';
import { type CaseChoice, chooseCases } from './choice.js';
import { Clock } from './clock.js';
import { type JudgedExecution, toCaseId } from './afterBatch.js';
import { type Ending, type Evidence, type Judgement, judgeExecution, untilPoison } from './judge.js';
import { expectedOutputs, findMatch, watchOutputs } from './passChecks.js';
import { type StartedExecution, recordResult } from './result.js';
import { SanitizerWatch } from './sanitizers.js';
import { findWrongCases } from './wrongCases.js';

/** A driver gets this long to pass on the last output of a program that we have ended. */
const DRIVER_GRACE_MS = 1000;

export class LiveExecution {
  private readonly tracker = new CaseTracker();
  private readonly tally = new CaseTally();
  readonly clock: Clock;
  private readonly program: Program;
  private readonly portion?: WorkPortion;
  private choice: CaseChoice = { overflow: 0 };
  started?: StartedExecution;
  ended?: JudgedExecution;
  private watch?: Watch;
  private grace?: NodeJS.Timeout;
  private readonly sanitizers = new SanitizerWatch();
  private unwrittenOutputs = (): string[] => [];

  /** `onFailure` is called for each failed case, or else for the failed test, unless the failure is a known one. */
  constructor(
    readonly test: Test,
    readonly item: WorkItem,
    readonly batch: number,
    private readonly services: Services,
    private readonly onFailure: (caseName?: string) => void,
  ) {
    this.program = item.component.getProgram(test);
    this.portion = item.portion?.test === test ? item.portion : undefined;
    this.clock = new Clock(test, item, this.tracker, services);
  }

  get id(): TestId & { slice?: Slice; batch: number } {
    return { ...toTestId(this.test), slice: getSlice(this.item, this.test), batch: this.batch };
  }

  /** We ended its process ourselves. */
  get wasEnded(): boolean {
    return this.clock.hung !== undefined || this.tracker.poison !== undefined;
  }

  /** Returns the command and variables that ctest has to start the test with. */
  async prepare(env: Services['env'], cores?: number): Promise<Watch> {
    const { program, tracker, tally } = this;
    this.noteOutputs();
    const { selection } = (this.choice = await chooseCases(this.item, this.test));
    if (selection?.kind === 'names') tally.awaited = new Set(selection.names);
    else if (selection && selection.slice.total > 1) tally.sample = new NameSample();
    if (program.resumes && program.takesNames) tracker.onPoison = () => this.abandonProcess();
    const { supervisor } = this.services;
    const followUp = this.portion !== undefined;
    return (this.watch = await program.watch(selection, tracker.listener, {
      env,
      cores,
      supervisor,
      followUp,
    }));
  }

  /** Notes the state of the files that the test is expected to write. */
  noteOutputs(): void {
    const outputs = expectedOutputs(this.test, this.item.component);
    // Only the test's first process has to write them.
    if (outputs.length > 0 && !this.portion)
      this.unwrittenOutputs = watchOutputs(outputs, this.test.workingDirectory);
  }

  start(lane: Lane, processes: TestProcesses, timeoutSeconds: number): void {
    const { test, item, portion } = this;
    const { logs, caseLogs, recorder, getRulebook, env, supervisor } = this.services;
    const log = logs.create(
      test,
      portion?.selection.kind === 'slice' ? portion.selection.slice : this.id.slice,
    );
    const { header } = recorder.record;
    const execution = recorder.emit({
      type: 'test-started',
      ...this.id,
      attempt: item.attempt,
      lane: lane.number,
      gpus: lane.gpus,
      log: log.relative,
      portion: portion && caseLogs.savePortion(portion),
      round: item.round,
      check: item.check && true,
      digest: digestTest(test, item.component, header.prefix, header.settings?.seed),
      timeoutSeconds,
      caseTimeoutSeconds: this.clock.caseLimit?.seconds,
    }) as Execution;
    const caseLog = caseLogs.create(this.id, log);
    const diagnoser = new Diagnoser(
      {
        log: log.path,
        framework: this.program.framework,
        rulebook: getRulebook(item.component),
        systemRoot: getSystemRoot(env),
        signal: supervisor.signal,
      },
      (result, number) => {
        if (this.tracker.admits(result, number)) this.keep(result, number === 1, { execution, caseLog });
      },
    );
    this.started = { execution, log, caseLog, at: performance.now(), processes, diagnoser };
    this.tracker.attach({
      started: (name) =>
        recorder.caseStarted(execution, {
          name,
          at: Date.now(),
          done: this.tracker.begun - 1,
          announced: this.watch?.announced?.(),
        }),
      finished: (result, number) => {
        const { status, message } = result;
        const diagnosis = status === 'skipped' && message !== undefined && findGpuFault(message);
        diagnoser.addCase(diagnosis ? { ...result, diagnosis } : result, number);
      },
    });
    this.watch?.begin?.();
    this.clock.start(processes, async () => {
      this.watch?.kill();
      // A driver would go on to its next command, and a child could hold the output open.
      await processes.end();
    });
  }

  feed(bytes: Buffer): void {
    if (!this.started) return;
    this.started.log.append(bytes);
    this.watch?.feed(bytes);
    this.sanitizers.feed(bytes);
    this.services.recorder.output(this.started.execution, bytes);
  }

  /** For a test that never started. */
  async discard(): Promise<void> {
    await this.watch?.end();
    clearTimeout(this.grace);
  }

  async finish(reported: Ending, unchecked: boolean): Promise<Result> {
    const { test, item, program, tracker, tally, watch, started } = this;
    if (!watch || !started) throw new Error('an execution ended that never started');
    const { execution, log, caseLog, diagnoser } = started;
    const { ending, stacks } = await this.clock.stop(reported);
    const seen = await watch.end();
    log.close();
    await diagnoser.flushCases();
    clearTimeout(this.grace);
    const frameworkReport =
      tracker.poison === undefined ? seen : untilPoison(seen, tally.counts, tracker.poisoner);
    const evidence = this.evidence(frameworkReport, started);
    const judgement = this.judge(ending, evidence);
    const { status, seconds, cause, culprit } = judgement;
    const found =
      cause && isFailure(status)
        ? await diagnoser.diagnose({
            cause,
            inCase: culprit && (tracker.begun > 1 ? 'later' : 'first'),
            message: frameworkReport.running?.message,
            casesAreKnown: frameworkReport.observed && tally.failed.length > 0,
            endedByUs: this.wasEnded || status === 'timeout' || this.services.supervisor.signal.aborted,
          })
        : undefined;
    const diagnosis = found?.diagnosis;
    if (culprit) this.keep({ ...culprit, diagnosis }, tracker.begun <= 1, started);
    caseLog.close();
    this.ended = { item, program, execution, evidence, judgement };
    await recordResult(
      this.ended,
      started,
      { ...found, reported, stacks, unchecked, choice: this.choice },
      this.services,
    );

    const expected = failedAsExpected(execution);
    if (isFailure(status) && !expected) {
      const names =
        frameworkReport.observed && !program.failsOnPurpose ? tally.failed.map(({ name }) => name) : [];
      const unknown = names.filter((name) => !findKnownFailure(execution, name));
      for (const name of unknown.length > 0 ? unknown : [undefined]) this.onFailure(name);
    }
    return { test, status, seconds, diagnosis, expected, disturbed: frameworkReport.disturbed };
  }

  private judge(ending: Ending, evidence: Evidence): Judgement {
    const judgement = judgeExecution(ending, evidence);
    // A signal that stops the run reaches the tests too, so a failure then counts as an interruption.
    const stop = getStopReason(this.services.supervisor.signal);
    if (stop?.reason !== 'signal' || !isFailure(judgement.status)) return judgement;
    const cause = { kind: 'stopped', message: stop.message } as const;
    return judgeExecution({ status: 'interrupted', seconds: ending.seconds, cause }, evidence);
  }

  private keep(
    result: CaseResult,
    first: boolean,
    { execution, caseLog }: Pick<StartedExecution, 'execution' | 'caseLog'>,
  ): void {
    const { program } = this;
    const hasFailed = isFailure(result.status);
    const isKnown = hasFailed && findKnownFailure(execution, result.name) !== undefined;
    this.tally.add(result, isKnown);
    if (hasFailed) result.first = first;
    if (isTroubled(result)) result.position = toCaseId(result, program).position;
    caseLog.add(result, !program.failsOnPurpose);
    // A script that takes no names may expect its programs to fail, so its failures count only once it has ended.
    if (hasFailed && !isKnown && program.takesNames && !program.failsOnPurpose) this.onFailure(result.name);
  }

  private evidence(frameworkReport: FrameworkReport, { log, execution }: StartedExecution): Evidence {
    const { test, tracker, tally } = this;
    return {
      test,
      failsOnPurpose: this.program.failsOnPurpose === true,
      frameworkReport,
      tracker,
      tally,
      hung: this.clock.hung,
      sanitizer: this.sanitizers.report,
      outlivedSanitizer: this.sanitizers.wasOutlived,
      wrongCases: findWrongCases(frameworkReport, this.choice.selection, tally, this.services.settings),
      unwrittenOutputs: this.unwrittenOutputs,
      isKnownFailure: (name) => findKnownFailure(execution, name) !== undefined,
      matchedFailPattern: () => {
        const match = test.failPatterns.length > 0 ? findMatch(log.path, test.failPatterns) : {};
        return match.line === undefined ? undefined : match.pattern;
      },
    };
  }

  private abandonProcess(): void {
    this.watch?.kill();
    this.grace = setTimeout(() => void this.started?.processes.end(), DRIVER_GRACE_MS);
  }
}
