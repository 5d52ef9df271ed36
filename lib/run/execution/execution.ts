// One execution of one test: its log, its cases, and the events that record them.
import { Diagnoser } from '../../causes/diagnoser.js';
import { STACK_SECONDS } from '../../causes/stacks.js';
import type { LastLook, TestProcesses } from '../../ctest/overtime.js';
import { caseTimeoutOf } from '../../discover/profile/caseKeys.js';
import { systemRootOf } from '../../environment/gpu/gpus.js';
import type { Program, Sighting, Watch } from '../../frameworks/program.js';
import { SLICE_VARIABLE } from '../../frameworks/slices.js';
import type { CaseSelection } from '../../model/cases.js';
import { describeCause, describePlace } from '../../model/cause.js';
import { patternsOf } from '../../model/listedTest.js';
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
import type { Timeout } from '../timeouts.js';
import { CaseTracker } from './caseTracker.js';
import { countCases, failedAsExpected, findingsOf, locate } from './findings.js';
import { type Ending, type Evidence, type Judgement, judgeExecution } from './judge.js';
import { expectedOutputs, findMatch, watchOutputs } from './passChecks.js';
import { SanitizerWatch } from './sanitizers.js';
import { type Ended, unreachedBy } from './unreached.js';

/** How often the time of the current case is looked at, at the least. */
const CASE_CHECK_MS = 250;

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
  private ended?: Ended;
  /** The limit that it had passed when its stacks were taken. */
  private expired?: Timeout;
  private stacks?: Promise<string>;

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

  /** Keeps the stacks of its processes when its time is up. Undefined if they cannot be had. */
  lastLook(limit: Timeout): LastLook | undefined {
    const { stacks } = this.services;
    const { env } = this.job.component;
    if (this.job.check || !stacks.canTake(env)) return undefined;
    const take: LastLook['take'] = async (processes) => {
      clearInterval(this.caseTimer);
      this.expired ??= limit;
      const frozenAt = performance.now();
      await (this.stacks ??= stacks.take(processes, env).finally(() => this.discountSince(frozenAt)));
    };
    return { seconds: STACK_SECONDS, take };
  }

  start(lane: Lane, processes: TestProcesses, timeoutSeconds: number): void {
    const { test, job, focus } = this;
    const { logs, caseLogs, recorder, rulebookOf, env, supervisor } = this.services;
    const log = logs.create(test, focus?.selection.kind === 'slice' ? focus.selection.slice : this.id.slice);
    const limit = this.caseLimit();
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
      caseTimeoutSeconds: limit?.seconds,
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
    const { log, caseLog, diagnoser } = started;
    const { recorder, logs } = this.services;
    clearInterval(this.caseTimer);
    const stacks = await this.stacks;
    // A deadline that comes while the stacks are taken finds a test that has timed out already.
    if (this.expired && reported.status === 'interrupted') {
      const { seconds, source } = this.expired;
      reported = { ...reported, status: 'timeout', cause: { kind: 'timeout', seconds, source } };
    }
    const sighting = await watch.end();
    log.close();
    const judgement = overrule(judgeExecution(reported, this.evidence(sighting, log)));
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
    log.addStacks(stacks ?? '');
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
    void this.endHungCase(limit);
  }

  /** The time in which its processes were stopped does not count for the running cases. */
  private discountSince(frozenAt: number): void {
    const now = performance.now();
    for (const running of this.tracker.running.values())
      running.since = now - Math.max(0, frozenAt - running.since);
  }

  private async endHungCase(limit: Timeout): Promise<void> {
    const lastLook = this.lastLook(limit);
    const frozen = lastLook && this.started?.processes.freeze();
    if (frozen) await lastLook.take(frozen.processes);
    const ending = this.endProcesses();
    frozen?.resume();
    await ending;
  }

  private async endProcesses(): Promise<void> {
    this.watch?.kill();
    // A driver would go on to its next command, and a child could hold the output open.
    await this.started?.processes.end();
  }
}
