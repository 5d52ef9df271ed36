// Checks a submission on this machine, so that no task waits in the queue only to fail.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SetupError, UsageError } from '../base/errors.js';
import { isFile } from '../base/files.js';
import { commandPath } from '../base/package.js';
import { findCtest } from '../ctest/executable.js';
import { getSystemRoot } from '../environment/gpu/gpus.js';
import { resolveCandidate } from '../environment/python/choice.js';
import { readMounts } from '../linux/mounts.js';
import type { RunSettings } from '../model/settings.js';
import { planShards, getShardWork } from '../plan/shards.js';
import { estimator } from '../plan/timings.js';
import { findUnmetPreconditions } from '../preflight/preflight.js';
import type { Context } from '../process/context.js';
import { readTimingsFile } from '../report/files.js';
import { warnAboutArchitecture } from '../suite/architecture.js';
import { requireSelection } from '../suite/selectionProblems.js';
import { loadSuite } from '../suite/load.js';
import { buildRequest } from '../suite/request.js';
import { type Setup, setUp } from '../suite/setup.js';
import { buildWorkload } from '../suite/workload.js';
import { count } from '../text/phrases.js';
import { readKnownFailures } from '../verdict/knownFailureFile.js';
import { type FrozenFile, withFilesAt } from './inputFiles.js';
import { pinSettings, pinVariables, withVariables } from './pinning.js';
import { checkExports } from './sbatchFlags.js';
import { whyNodeLocal } from './storage.js';
import type { SubmittedVariables } from './submission.js';
import type { SubmitTarget } from './target.js';

export interface CheckedSubmission {
  /** The settings that came from variables and defaults here, since a task may get a different environment. */
  pinned: RunSettings;
  /** The pinned variables that have no matching setting. */
  variables: SubmittedVariables;
  /** Equal for two submissions whose shards can be merged. Undefined if the tests were not loaded. */
  plan?: string;
  /** Payloads whose path the user gave, which may be outside the prefix. */
  payloads: string[];
}

export async function checkSubmission(
  { submission, check }: SubmitTarget,
  frozen: readonly FrozenFile[],
  context: Context,
): Promise<CheckedSubmission> {
  // A pipe can be read only once, so the check reads a scratch copy of it.
  const rereadable = ({ path, name, text }: FrozenFile): string => {
    if (isFile(path)) return path;
    const copy = join(context.supervisor.makeScratch('input'), name);
    writeFileSync(copy, text);
    return copy;
  };
  const settings = withFilesAt(submission.settings, frozen, rereadable);
  const env = withVariables(context.env, submission.variables);
  const checked = await checkRun(settings, submission.shards, check, { ...context, env });
  const variables = { ...submission.variables, ...checked.variables };
  checkExports(submission.sbatchFlags, variables);
  if (checked.plan !== undefined && submission.plan !== undefined && checked.plan !== submission.plan) {
    throw new UsageError(
      `--shard: the plan is now ${checked.plan}, but that of the other shards is ${submission.plan}. ` +
        'Undo the change to the selection or to the installed tests, or submit all shards into a new --output-dir.',
    );
  }
  return { ...checked, variables };
}

/** Without `load`, only the settings and their files are checked. */
async function checkRun(
  settings: RunSettings,
  total: number,
  load: boolean,
  context: Context,
): Promise<CheckedSubmission> {
  const { env, log, supervisor } = context;
  const timings = settings.timingsFile === undefined ? undefined : readTimingsFile(settings.timingsFile);
  readKnownFailures(settings.knownFailureFiles ?? []);
  const pythons = settings.pythons?.map((given) => resolveCandidate(given, env));
  const request = buildRequest({ ...settings, pythons }, env, true);
  const pinned = pinSettings(request, env);
  if (!request.arch)
    log.info('each task selects tests for its own GPU. If the nodes have different ones, pass --gpu-arch.');
  if (!load) {
    if (pinned.prefix === undefined && !request.ctestDir)
      log.warn(
        'no prefix is named, so each task takes the default of its node, whatever ROCM_PATH is there. Pass --rocm-path to choose one.',
      );
    return { pinned, variables: pinVariables(request, pinned, env), payloads: [] };
  }

  const setup = await setUp(request, context);
  warnAboutArchitecture(setup, context);
  if (request.preflight) await warnAboutPreconditions(setup, context);
  const suite = await loadSuite(setup, await findCtest(setup.env, supervisor), context);
  requireSelection(suite);
  const plan = planShards(buildWorkload(suite), total, estimator(timings));
  const idle = plan.shards.filter(({ index }) => getShardWork(plan, index).length === 0).length;
  if (idle > 0) log.warn(`--shards: ${idle} of ${count(total, 'shard')} will have no test to run`);
  const { prefix, tier, components } = suite;
  if (prefix !== undefined) pinned.prefix = prefix;
  return {
    pinned,
    variables: pinVariables(request, pinned, env),
    plan: `${plan.fingerprint} (${tier}, ${request.arch?.value ?? 'any GPU'})`,
    payloads: components.filter(({ named }) => named).map(({ payload }) => payload),
  };
}

/** Only a warning, because the nodes may have a Python or an MPI that a login node lacks. */
async function warnAboutPreconditions(setup: Setup, context: Context): Promise<void> {
  const unmet = await findUnmetPreconditions(setup, context);
  if (unmet === undefined) return;
  // An error after all if no --python candidate starts here: the tests would be listed with the wrong Python.
  if (
    setup.components.some(({ python }) => python?.versionProblem !== undefined && python.file === undefined)
  )
    throw new SetupError(`${unmet}\nIf only the nodes have that interpreter, pass --no-check.`);
  context.log.warn(
    `${unmet}\nIf the nodes are like this machine, every task will stop with exit 3 and run no test.`,
  );
}

export function warnAboutLocalStorage(
  { prefix, payloads, output }: { prefix?: string; payloads: readonly string[]; output: string },
  { env, log }: Context,
): void {
  const mounts = readMounts(getSystemRoot(env));
  const paths = [
    ['the prefix', prefix],
    ...payloads.map((payload) => ['the payload', payload] as const),
    ['the runner', commandPath],
    ['Node.js', process.execPath],
    ['the output folder', output],
  ] as const;
  for (const [what, path = ''] of paths) {
    const why = path === '' ? undefined : whyNodeLocal(path, mounts);
    if (why === undefined) continue;
    log.warn(
      `${what} ${path} is on node-local storage (${why}), which other nodes cannot see. Put it on a shared file system.`,
    );
  }
}
