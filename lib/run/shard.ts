// One shard from start to end: the record is opened, the suite loaded and planned, and the shard's part run.
import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { ExitCode, ExpectedError, SetupError } from '../base/errors.js';
import { packageVersion } from '../base/package.js';
import { Stop } from '../base/stop.js';
import type { Ctest } from '../ctest/executable.js';
import { readRocmVersion } from '../discover/prefix.js';
import { caseFilterOf } from '../environment/common.js';
import { type Shard, idOf, keyOf } from '../model/tests.js';
import { type Plan, assignmentsOf, planShards, workOf } from '../plan/shards.js';
import { type Estimate, type Timings, digestTimings, estimator } from '../plan/timings.js';
import { requirePreconditions } from '../preflight/preflight.js';
import { warnAboutOtherPythons } from '../preflight/testPython.js';
import type { Context } from '../process/context.js';
import { type EventOf, RECORD_VERSION } from '../record/events.js';
import { ConsoleListener } from '../report/console.js';
import { type Forecast, Progress } from '../report/progress.js';
import type { Terminal } from '../report/terminal.js';
import { loadSuite } from '../suite/load.js';
import type { Setup } from '../suite/setup.js';
import type { Suite } from '../suite/suite.js';
import { selectionGaps, workloadOf } from '../suite/workload.js';
import { formatDuration } from '../text/duration.js';
import { count } from '../text/phrases.js';
import type { Leftovers } from '../verdict/leftovers.js';
import type { Report } from '../verdict/model.js';
import { judgeRun } from '../verdict/verdict.js';
import { Executor } from './executor.js';
import { pinnedLanes, wholeAllocation } from './lanes.js';
import { Logs } from './output/logs.js';
import { Recorder } from './output/recorder.js';
import { planPartEvents } from './planEvents.js';
import { rerunWorkload } from './rerun.js';
import { type Job, formJobs } from './schedule/jobs.js';

export interface ShardOptions {
  shard: Shard;
  timings?: Timings;
  leftovers?: Leftovers;
  gpus?: number | 'all';
  requireGpu: boolean;
  parallel?: number;
  timeoutSeconds?: number;
  retries: number;
  maxFailures?: number;
  strict: boolean;
  allowSkipped: boolean;
  verbose: boolean;
  /** For reproduction commands: how to start rocm-ctest, and the flags to repeat. */
  launcher: string[];
  flags: string[];
}

export interface RunContext extends Context {
  terminal: Terminal;
  /** Aborts the supervisor's signal. The first reason counts. */
  stop: (reason: unknown) => void;
}

/** Where a shard is about to run. */
export interface Stage {
  setup: Setup;
  ctest: Ctest;
  folder: string;
}

/** With retries a failure counts only after its batch, so `--max-failures` needs this many batches to act on. */
const BATCHES_FOR_EARLY_STOP = 20;

/** Whatever goes wrong once the record is open ends up in it, and in the verdict. Only a bug is thrown. */
export async function runShard(stage: Stage, options: ShardOptions, context: RunContext): Promise<Report> {
  const { terminal, log, stop, supervisor } = context;
  const progress = new Progress(terminal);
  const listeners = [new ConsoleListener(terminal, options.verbose), progress];
  let writeFailure: unknown;
  const onWriteFailure = (error: unknown): void => stop((writeFailure = error));
  const recorder = new Recorder(stage.folder, headerOf(stage, options), { listeners, log, onWriteFailure });
  try {
    await planAndRun(stage, options, { ...context, recorder, progress });
  } catch (error) {
    stop(error);
  } finally {
    progress.end();
  }

  const reason: unknown = supervisor.signal.reason;
  if (reason !== undefined) recordStop(recorder, reason);
  let report = judgeRun(recorder.record);
  recorder.emit({ type: 'run-finished', exitCode: report.exitCode });
  recorder.close();
  if (writeFailure !== undefined && reason === undefined) {
    recordStop(recorder, writeFailure);
    report = judgeRun(recorder.record);
  }
  if (reason !== undefined && !(reason instanceof ExpectedError)) throw reason as Error;
  return report;
}

async function planAndRun(
  { setup, ctest, folder }: Stage,
  options: ShardOptions,
  context: RunContext & { recorder: Recorder; progress: Progress },
): Promise<void> {
  const { recorder, progress, log, terminal, stop } = context;
  const { shard, timings, leftovers, retries, maxFailures } = options;
  const { absence } = setup.allocation;
  if (absence && options.requireGpu) throw new SetupError(`--require-gpu: no GPU: ${absence.message}`);
  const pinned = pinnedLanes(setup.allocation, options.gpus);
  if (absence && setup.components.some(({ rules }) => rules.needsGpu !== false))
    log.warn(`no GPU: ${absence.message}`);

  for (const { name, rules } of (options.parallel ?? 1) > 1 ? setup.components : [])
    if (rules.serial) log.info(`${name}: its profile says serial, so --parallel does not apply`);

  if (setup.request.preflight) await requirePreconditions(setup, context);

  const suite = await loadSuite(setup, ctest, context);
  warnAboutOtherPythons(suite, log);
  const { workload, gaps } = leftovers
    ? rerunWorkload(suite, leftovers)
    : { workload: workloadOf(suite), gaps: selectionGaps(suite) };
  const estimate = estimator(timings);
  const plan = planShards(workload, shard.total, estimate);
  const work = workOf(plan, shard.index);
  const mostUnits =
    retries > 0 && maxFailures !== undefined ? Math.ceil(work.length / BATCHES_FOR_EARLY_STOP) : Infinity;
  const { jobs, split } = formJobs(work, suite.components, {
    lanes: pinned.length,
    splitSlices: !leftovers,
    mostUnits,
    estimate,
  });

  for (const event of planPartEvents(plan, suite, leftovers !== undefined)) recorder.emit(event);
  recorder.emit({
    type: 'planned',
    ...describePlan(plan, suite, options),
    lanes: pinned.length || 1,
    split: split.map(idOf),
    gaps,
  });
  for (const gap of gaps) log.error(gap);
  if (jobs.length === 0) return;

  const forecast = forecastOf(
    jobs,
    estimate,
    timings !== undefined,
    (pinned.length || 1) * (options.parallel ?? 1),
  );
  const duration = timings
    ? `, about ${formatDuration(plan.shards[shard.index - 1]?.estimatedSeconds ?? 0)} of work`
    : '';
  log.info(
    { fingerprint: plan.fingerprint },
    `shard ${shard.index}/${shard.total} of plan ${plan.fingerprint}: ${count(assignmentsOf(work).length, 'test')}${duration}`,
  );
  await progress.begin(forecast);
  const executor = new Executor(
    {
      ...options,
      ...{ whole: wholeAllocation(setup.allocation), pinned, mostUnits, stop },
      generatorSeconds: setup.request.listSeconds,
      estimate: timings && estimate,
    },
    { ...context, logs: new Logs(folder), drained: () => terminal.drained() },
  );
  await executor.run(jobs);
}

function headerOf(
  { setup, ctest }: Stage,
  options: ShardOptions,
): Omit<EventOf<'run-started'>, 'type' | 'at'> {
  const { prefix, tier, arch, allocation, components } = setup;
  const { shard, strict, allowSkipped, launcher, flags } = options;
  return {
    version: RECORD_VERSION,
    runId: randomUUID(),
    runner: packageVersion,
    host: hostname(),
    ...{ shard, tier, arch, prefix },
    rocmVersion: prefix === undefined ? undefined : readRocmVersion(prefix),
    ctestVersion: ctest.version,
    gpus: allocation.gpus.map((gpu) => ({ index: gpu.index, arch: gpu.arch })),
    components: components.map(({ name, payload, named, changes }) => ({
      name,
      payload,
      named,
      changes: [...changes],
    })),
    rerun: options.leftovers && true,
    caseFilter: caseFilterOf(setup.env),
    ...{ strict, allowSkipped, launcher, flags },
  };
}

function describePlan(
  { fingerprint, selectionDigest }: Plan,
  suite: Suite,
  { timings, leftovers }: ShardOptions,
): Omit<EventOf<'planned'>, 'type' | 'at' | 'lanes' | 'split' | 'gaps'> {
  return {
    fingerprint,
    selectionDigest,
    timingsDigest: timings && digestTimings(timings),
    rerunOf: leftovers?.fingerprints,
    rerunOfRuns: leftovers?.runIds,
    components: suite.components.map(({ name, selected, leftOut, untiered, emptyTier }) => ({
      name,
      selected: selected.length,
      leftOut: leftOut.size,
      untiered,
      emptyTier,
    })),
  };
}

function forecastOf(jobs: readonly Job[], estimate: Estimate, timed: boolean, width: number): Forecast {
  const assignments = assignmentsOf(
    jobs.flatMap(({ units, slice }) => units.map((unit) => ({ ...unit, slice }))),
  );
  const seconds = new Map(
    assignments.map(({ test, slice }) => [keyOf(test, slice), estimate(test) / (slice?.total ?? 1)]),
  );
  return { seconds, timed, width };
}

function recordStop(recorder: Recorder, error: unknown): void {
  recorder.emit({
    type: 'run-stopped',
    reason: error instanceof Stop ? error.reason : 'error',
    message: error instanceof Error ? error.message : String(error),
    exitCode: error instanceof ExpectedError ? error.exitCode : ExitCode.bug,
  });
}
