// What `submit` finds out on this machine, so that no task waits in the queue only to fail.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SetupError, UsageError } from '../base/errors.js';
import { isFile } from '../base/files.js';
import { readVariable } from '../base/inputs.js';
import { commandPath } from '../base/package.js';
import { pinFlags, pinVariables, withVariables } from '../cluster/pinning.js';
import { checkExports } from '../cluster/sbatchFlags.js';
import { whyNodeLocal } from '../cluster/storage.js';
import type { FlagValues, Variables } from '../cluster/submission.js';
import { findCtest } from '../ctest/executable.js';
import { readMounts } from '../linux/mounts.js';
import { planShards, workOf } from '../plan/shards.js';
import { estimator } from '../plan/timings.js';
import { findUnmetPreconditions } from '../preflight/preflight.js';
import { loadSuite } from '../suite/load.js';
import { type Setup, setUp, warnAboutArchitecture } from '../suite/setup.js';
import { requireSelection, workloadOf } from '../suite/workload.js';
import { count } from '../text/phrases.js';
import { Flags } from './flags.js';
import { type FrozenFile, flagsForFiles } from './forwarding.js';
import type { Invocation } from './invocation.js';
import { readRequest, readTimings } from './request.js';
import type { Target } from './submitTarget.js';

export interface Checked {
  /** What variables and defaults chose here, as flags: a task may get another environment. */
  pinned: FlagValues;
  /** What no flag can pin. */
  variables: Variables;
  /** Equal for two submissions whose shards can be merged. Undefined if the tests were not loaded. */
  plan?: string;
  /** Payloads that lie where the user said, and so perhaps outside of the prefix. */
  payloads: string[];
  deadlineSeconds?: number;
}

export async function checkSubmission(
  { submission, only }: Target,
  frozen: readonly FrozenFile[],
  invocation: Invocation,
): Promise<Checked> {
  // A pipe gives its text only once.
  const rereadable = ({ path, name, text }: FrozenFile): string => {
    if (isFile(path)) return path;
    const copy = join(invocation.supervisor.makeScratch('input'), name);
    writeFileSync(copy, text);
    return copy;
  };
  const flags = new Flags({ preflight: true, ...submission.runFlags, ...flagsForFiles(frozen, rereadable) });
  const load = invocation.flags.switch('check', !only || submission.plan !== undefined);
  const env = withVariables(invocation.env, submission.variables);
  const checked = await checkRun({ ...invocation, flags, env }, submission.shards, load);
  checkExports(submission.sbatchFlags, checked.variables);
  if (checked.plan !== undefined && submission.plan !== undefined && checked.plan !== submission.plan) {
    throw new UsageError(
      `--shard: the plan is now ${checked.plan}, but that of the other shards is ${submission.plan}. ` +
        'Undo the change to the selection or to the installed tests, or submit all shards into a new --output-dir.',
    );
  }
  return checked;
}

/** The invocation's flags are those of the tasks. Without `load`, only they are checked. */
async function checkRun(invocation: Invocation, total: number, load: boolean): Promise<Checked> {
  const { env, log, supervisor } = invocation;
  const timings = readTimings(invocation.flags);
  const request = readRequest(invocation);
  const { deadlineSeconds } = request.settings;
  const pinned = pinFlags(request, env);
  if (!request.arch)
    log.info('each task selects tests for its own GPU. If the nodes have different ones, pass --gpu-arch.');
  if (!load) {
    if (!('rocm-path' in pinned) && !request.ctestDir)
      log.warn(
        'no prefix is named, so each task takes the default of its node, whatever ROCM_PATH is there. Pass --rocm-path to choose one.',
      );
    return { pinned, variables: pinVariables(request, pinned, env), payloads: [], deadlineSeconds };
  }

  const setup = await setUp(request, invocation);
  warnAboutArchitecture(setup, invocation);
  if (request.preflight) await warnAboutPreconditions(setup, invocation);
  const suite = await loadSuite(setup, await findCtest(setup.env, supervisor), invocation);
  requireSelection(suite);
  const plan = planShards(workloadOf(suite), total, estimator(timings));
  const idle = plan.shards.filter(({ index }) => workOf(plan, index).length === 0).length;
  if (idle > 0) log.warn(`--shards: ${idle} of ${count(total, 'shard')} will have no test to run`);
  const { prefix, tier, components } = suite;
  if (prefix !== undefined) pinned['rocm-path'] = [prefix];
  return {
    pinned,
    variables: pinVariables(request, pinned, env),
    plan: `${plan.fingerprint} (${tier}, ${request.arch?.value ?? 'any GPU'})`,
    payloads: components.filter(({ named }) => named).map(({ payload }) => payload),
    deadlineSeconds,
  };
}

/** Only a warning, because the nodes may have a Python or an MPI that a login node lacks. */
async function warnAboutPreconditions(setup: Setup, invocation: Invocation): Promise<void> {
  const unmet = await findUnmetPreconditions(setup, invocation);
  if (unmet === undefined) return;
  // The tests would be listed with another interpreter than any that the user named.
  if (setup.components.some(({ python }) => python?.misfit !== undefined && python.file === undefined))
    throw new SetupError(`${unmet}\nIf only the nodes have that interpreter, pass --no-check.`);
  invocation.log.warn(
    `${unmet}\nIf the nodes are like this machine, every task will stop with exit 3 and run no test.`,
  );
}

export function warnAboutLocalStorage(
  { prefix, payloads, output }: { prefix?: string; payloads: readonly string[]; output: string },
  { env, log }: Invocation,
): void {
  const mounts = readMounts(readVariable(env, 'ROCM_CTEST_SYSTEM_ROOT')?.value ?? '/');
  const places = [
    ['the prefix', prefix],
    ...payloads.map((payload) => ['the payload', payload] as const),
    ['the runner', commandPath],
    ['Node.js', process.execPath],
    ['the output folder', output],
  ] as const;
  for (const [what, path = ''] of places) {
    const why = path === '' ? undefined : whyNodeLocal(path, mounts);
    if (why === undefined) continue;
    log.warn(
      `${what} ${path} is on node-local storage (${why}), which other nodes cannot see. Put it on a shared file system.`,
    );
  }
}
