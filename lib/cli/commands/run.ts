import { basename, join, resolve } from 'node:path';
import { ExitCode, ExpectedError, UsageError } from '../../base/errors.js';
import { Stop, getStopReason } from '../../base/stop.js';
import { findCtest } from '../../ctest/executable.js';
import { describePrefix } from '../../discover/layout.js';
import { normalizeName } from '../../discover/profile/profiles.js';
import { describeGpus } from '../../environment/gpu/gpus.js';
import { RESULTS_FOLDER } from '../../model/settings.js';
import type { Shard } from '../../model/tests.js';
import { TIMINGS_FILE, reportToGitHub, writeReports } from '../../report/files.js';
import { printClosingReport } from '../../report/closing.js';
import { copyJunit } from '../../run/output/junitCopy.js';
import { locateResults } from '../../run/output/latest.js';
import { claimOutputFolder, createOutputFolder } from '../../run/output/outputFolder.js';
import { environmentForRerun, settingsForRerun } from '../../run/rerunSettings.js';
import { runShard } from '../../run/shard.js';
import type { ShardSetup } from '../../run/shardSetup.js';
import { type Request, buildRequest } from '../../suite/request.js';
import { type Setup, logEnvironment, setUp } from '../../suite/setup.js';
import { formatDuration } from '../../text/duration.js';
import { suggestNearest } from '../../text/phrases.js';
import { readKnownFailures } from '../../verdict/knownFailureFile.js';
import { type Leftovers, findLeftovers } from '../../verdict/leftovers.js';
import type { Report } from '../../verdict/model.js';
import type { Invocation } from '../invocation.js';
import { findLauncher } from '../launcher.js';
import { readTimings } from '../request.js';
import { readPolicy, readSettings } from '../settings.js';
import { readShard } from '../shard.js';

export async function execute(invocation: Invocation): Promise<number> {
  const { flags, env, log, terminal, supervisor } = invocation;
  const shard = readShard(invocation);
  const given = readSettings(flags, env);
  const timings = readTimings(flags);
  const knownFailures = readKnownFailures(given.knownFailureFiles);
  let request = buildRequest(given, env, true, flags.sources);
  const outputDir = flags.text('output-dir');
  if (given.deadlineSeconds !== undefined) armDeadline(given.deadlineSeconds, invocation);

  const label = `shard-${shard.index}-of-${shard.total}`;
  const resultFolders = flags
    .texts('rerun')
    .map(locateResults)
    .flatMap(({ folder, recordSources }) => recordSources?.folders ?? folder);
  const leftovers =
    resultFolders.length > 0 ? readLeftovers(resultFolders, invocation, request, shard) : undefined;
  if (leftovers?.tests.length === 0) {
    // The folder must exist even if empty, because a later merge will be given it.
    if (outputDir !== undefined) createOutputFolder(outputDir, label);
    if (leftovers.beyondRepair[0]) throw leftovers.beyondRepair[0];
    terminal.print('Nothing to rerun: no test in those records failed or is without a result.');
    return ExitCode.passed;
  }
  for (const { message } of leftovers?.beyondRepair ?? []) log.warn(message);
  if (leftovers) {
    request = buildRequest(settingsForRerun(given, leftovers, env), env, true);
    invocation = { ...invocation, env: environmentForRerun(env, leftovers, log) };
  }

  const setup = await setUpOrSuggest(request, invocation);
  const ctest = await findCtest(setup.env, supervisor);
  const folder = claimOutputFolder(outputDir, label);
  try {
    const shardSetup = {
      setup,
      ctest,
      folder: folder.path,
      shard,
      timings,
      knownFailures,
      leftovers,
      launcher: findLauncher(env),
    };
    logBanner(shardSetup, invocation);
    if (folder.earlierAttempt !== undefined)
      log.info(`the earlier attempt is now in ${folder.earlierAttempt}`);
    const report = await runShard(shardSetup, invocation);
    // The next bare --rerun must still see the failures that this one left out.
    if (leftovers && outputDir === undefined)
      report.recordSources = { folders: [...resultFolders, folder.path] };
    publishReports(report, shardSetup, invocation);
    return report.exitCode;
  } finally {
    folder.release();
  }
}

function readLeftovers(
  resultFolders: readonly string[],
  { flags }: Invocation,
  request: Request,
  shard: Shard,
): Leftovers {
  return findLeftovers(resultFolders, {
    shard,
    tier: request.tier && normalizeName(request.tier.value),
    arch: request.arch?.value,
    components: request.components.map(({ value }) => normalizeName(value)),
    cases: request.settings.cases,
    ...readPolicy(flags),
    outputFolder: flags.text('output-dir') ?? RESULTS_FOLDER,
  });
}

/** The deadline counts from the start of the process, which is what a CI step's limit sees. */
function armDeadline(seconds: number, { stop }: Invocation): void {
  const reason = new Stop('deadline', `the deadline of ${formatDuration(seconds)} came`);
  setTimeout(stop, Math.max(0, seconds * 1000 - performance.now()), reason).unref();
}

/** `run` is the default command, so a misspelt command arrives here as a component. */
async function setUpOrSuggest(request: Request, invocation: Invocation): Promise<Setup> {
  const { flags, commandNames } = invocation;
  const [first = ''] = flags.texts('component');
  const suggestion = suggestNearest(first, commandNames);
  try {
    const setup = await setUp(request, invocation);
    // --ctest-dir accepts any component name. Unless `run` was typed, a name close to a command's is taken for a typo.
    const isKnown = setup.components.some(({ profile, payload }) => profile ?? basename(payload) === first);
    if (request.ctestDir && suggestion && !isKnown && flags.texts('_').length === 0)
      throw new UsageError(`the command line: unknown component "${first}".`);
    return setup;
  } catch (error) {
    if (!(error instanceof ExpectedError)) throw error;
    throw new ExpectedError(
      `${error.message}${suggestion.replace('mean', 'mean the command')}`,
      error.exitCode,
    );
  }
}

function logBanner({ setup, ctest }: ShardSetup, invocation: Invocation): void {
  const { prefix, allocation } = setup;
  const where = prefix === undefined ? 'no ROCm prefix' : `prefix ${describePrefix(prefix)}`;
  const fields = { prefix, ctest: ctest.version, gpus: allocation.gpus };
  invocation.log.info(fields, `${where}, ctest ${ctest.version}, ${describeGpus(allocation.gpus)}`);
  logEnvironment(setup, invocation);
}

function publishReports(report: Report, shardSetup: ShardSetup, invocation: Invocation): void {
  const { folder, shard, timings } = shardSetup;
  const { flags, env, log, terminal, supervisor } = invocation;
  const keepTimings = shard.total > 1 && resolve(flags.text('timings') ?? '') === join(folder, TIMINGS_FILE);
  if (keepTimings)
    log.warn(`leaving ${join(folder, TIMINGS_FILE)} as it is: the other shards must plan with the same file`);
  writeReports(report, { folder, timings, keepTimings }, log);
  copyJunit(shardSetup, env, log);
  reportToGitHub(report, terminal, env, log);

  const reason: unknown = supervisor.signal.reason;
  if (reason instanceof Error)
    log[(getStopReason(supervisor.signal)?.reason ?? 'error') === 'error' ? 'error' : 'warn'](reason.message);
  // A run that failed with no tests gets no closing report: the error above is all there is to say.
  if (report.exitCode === ExitCode.passed || report.suites.some(({ tests }) => tests.length > 0)) {
    printClosingReport(terminal, report, { folder, verbose: shardSetup.setup.request.settings.verbose });
  }
}
