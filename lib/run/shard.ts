// One shard from start to end: the record is opened, the suite loaded and planned, and the shard's part run.
import { memoize } from '../base/collections.js';
import { ExitCode, ExpectedError, SetupError } from '../base/errors.js';
import { Stop } from '../base/stop.js';
import { Rulebook } from '../causes/rulebook.js';
import { StackTracer } from '../causes/stacks.js';
import { testKey } from '../model/tests.js';
import { listAssignments, planShards, getShardWork } from '../plan/shards.js';
import { estimator } from '../plan/timings.js';
import { requirePreconditions } from '../preflight/preflight.js';
import { warnAboutOtherPythons } from '../preflight/testPython.js';
import type { Context } from '../process/context.js';
import { ConsoleListener } from '../report/console.js';
import { Progress } from '../report/progress.js';
import type { Terminal } from '../report/terminal.js';
import { findSelectionProblems } from '../suite/selectionProblems.js';
import { loadSuite } from '../suite/load.js';
import { buildWorkload } from '../suite/workload.js';
import { formatDuration } from '../text/duration.js';
import { count } from '../text/phrases.js';
import type { Report } from '../verdict/model.js';
import { judgeRun } from '../verdict/verdict.js';
import { Divider } from './divide.js';
import { Executor } from './executor.js';
import { describePlan, buildHeader } from './header.js';
import { Lanes } from './lanes.js';
import { CaseLogs } from './output/caseLogs.js';
import { Logs } from './output/logs.js';
import { Recorder } from './output/recorder.js';
import { planPartEvents } from './planEvents.js';
import { rerunWorkload } from './rerun.js';
import { formWorkItems } from './schedule/formWorkItems.js';
import type { Services } from './services.js';
import { assignShares } from './shares.js';
import type { ShardSetup } from './shardSetup.js';
import { Sweep } from './sweep.js';

export interface RunContext extends Context {
  terminal: Terminal;
  /** Aborts the supervisor's signal. The first reason counts. */
  stop: (reason: unknown) => void;
}

/** With retries a failure counts only after its batch, so the work is cut into this many for `--max-failures`. */
const BATCHES_FOR_EARLY_STOP = 20;

/** Once the record is open, every error is recorded and shows in the verdict. Only a bug is thrown. */
export async function runShard(shardSetup: ShardSetup, context: RunContext): Promise<Report> {
  const { terminal, log, stop, supervisor } = context;
  const progress = new Progress(terminal);
  const listeners = [
    new ConsoleListener(terminal, shardSetup.setup.request.settings.verbose ?? false),
    progress,
  ];
  let writeFailure: unknown;
  const onWriteFailure = (error: unknown): void => stop((writeFailure = error));
  const recorder = new Recorder(shardSetup.folder, buildHeader(shardSetup), {
    listeners,
    log,
    onWriteFailure,
  });
  try {
    await planAndRun(shardSetup, { ...context, recorder, progress });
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
  shardSetup: ShardSetup,
  context: RunContext & { recorder: Recorder; progress: Progress },
): Promise<void> {
  const { recorder, progress, log } = context;
  const { setup, ctest, folder, shard, timings, leftovers } = shardSetup;
  const { settings } = setup.request;
  const { retries = 0, maxFailures } = settings;
  const { absence } = setup.allocation;
  if (absence && settings.requireGpu) throw new SetupError(`--require-gpu: no GPU: ${absence.message}`);
  const lanes = new Lanes(setup, log);
  const { pinned } = lanes;
  if (absence && setup.components.some(({ rules }) => rules.needsGpu !== false))
    log.warn(`no GPU: ${absence.message}`);

  for (const { name, rules } of (settings.parallel ?? 1) > 1 ? setup.components : [])
    if (rules.serial) log.info(`${name}: its profile says serial, so --parallel does not apply`);

  if (setup.request.preflight) await requirePreconditions(setup, context);

  const suite = await loadSuite(
    setup,
    ctest,
    { ...context, logFolder: folder },
    { planned: leftovers?.planned },
  );
  warnAboutOtherPythons(suite, log);
  const { workload, gaps } = leftovers
    ? rerunWorkload(suite, leftovers)
    : { workload: buildWorkload(suite), gaps: findSelectionProblems(suite) };
  const estimate = estimator(timings);
  const plan = planShards(workload, shard.total, estimate);
  const work = getShardWork(plan, shard.index);
  const mostUnits =
    retries > 0 && maxFailures !== undefined ? Math.ceil(work.length / BATCHES_FOR_EARLY_STOP) : Infinity;
  const planned = formWorkItems(work, suite.components, { mostUnits, retries, estimate });

  for (const event of planPartEvents(plan, suite, leftovers !== undefined)) recorder.emit(event);
  recorder.emit({
    type: 'planned',
    ...describePlan(plan, suite, shardSetup),
    lanes: pinned.length || 1,
    gaps,
  });
  for (const gap of gaps) log.error(gap);
  if (planned.length === 0) return;

  const duration = timings
    ? `, about ${formatDuration(plan.shards[shard.index - 1]?.estimatedSeconds ?? 0)} of work`
    : '';
  log.info(
    { fingerprint: plan.fingerprint },
    `shard ${shard.index}/${shard.total} of plan ${plan.fingerprint}: ${count(listAssignments(work).length, 'test')}${duration}`,
  );
  const seconds = new Map(
    listAssignments(work).map(({ test, slice }) => [
      testKey(test, slice),
      estimate(test) / (slice?.total ?? 1),
    ]),
  );
  await progress.begin({
    record: recorder.record,
    seconds,
    timed: timings !== undefined,
    width: (pinned.length || 1) * (settings.parallel ?? 1),
  });

  const services = servicesFor(shardSetup, context);
  const items = await assignShares(planned, { plan, folder, leftovers, log, recorder });
  const divider = new Divider(pinned.length, leftovers?.tests ?? [], estimate, services);
  const generatorSeconds = setup.request.listSeconds;
  await new Executor(
    await divider.divide(items),
    {
      lanes,
      sweep: new Sweep(items, divider, services),
      mostUnits,
      generatorSeconds,
      estimate: timings && estimate,
    },
    services,
  ).run();
}

function servicesFor({ setup, folder }: ShardSetup, context: RunContext & { recorder: Recorder }): Services {
  const { env, log, supervisor, recorder, terminal, stop } = context;
  return {
    env,
    log,
    supervisor,
    recorder,
    stop,
    settings: setup.request.settings,
    logs: new Logs(folder),
    caseLogs: new CaseLogs(folder, recorder, stop),
    stacks: new StackTracer(supervisor),
    getRulebook: memoize(({ name, rules }) => new Rulebook(name, rules.causes ?? [], log)),
    // Without --verbose we print little, and a slow reader of that must not hold the tests up.
    drained: () => (setup.request.settings.verbose ? terminal.drained() : undefined),
  };
}

function recordStop(recorder: Recorder, error: unknown): void {
  recorder.emit({
    type: 'run-stopped',
    reason: error instanceof Stop ? error.reason : 'error',
    message: error instanceof Error ? error.message : String(error),
    exitCode: error instanceof ExpectedError ? error.exitCode : ExitCode.bug,
  });
}
