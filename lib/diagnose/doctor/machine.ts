// Checks the GPUs, and the inherited variables that affect every component.
import type { Environment } from '../../base/inputs.js';
import { type Allocation, describeGpus, detectGpus } from '../../environment/gpu/gpus.js';
import { resolveConflicts } from '../../environment/gpu/visibility.js';
import {
  type SetupProblem,
  type Observation,
  errorProblem,
  fact,
  warningProblem,
} from '../../preflight/problem.js';
import type { Context } from '../../process/context.js';
import { type Setup, logEnvironment } from '../../suite/setup.js';
import { count } from '../../text/phrases.js';

const REMEDIES: Record<NonNullable<Allocation['absence']>['kind'], string> = {
  'no-driver': 'Load the amdgpu driver, or use a machine with an AMD GPU.',
  'no-permission':
    'Run "sudo usermod -aG render,video $USER" and log in again; in a container, use --group-add.',
  'no-device': 'Give this job a GPU; a container needs --device /dev/kfd --device /dev/dri.',
  masked: 'Unset that variable, or list GPUs that exist; each filter numbers them from 0.',
};

/** No driver is only a warning, since the machine may be meant for CPU tests. An inaccessible GPU is an error. */
export function checkGpus(
  { gpus, absence }: Allocation,
  inherited: Environment,
  { needed, required }: { needed: boolean; required: boolean },
): Observation[] {
  const conflicts = resolveConflicts(inherited);
  const dropped = conflicts.flatMap((change) =>
    change.action === 'unset'
      ? warningProblem(
          'gpu',
          `${change.name}=${inherited[change.name] ?? ''} is dropped for the tests: ${change.reason}`,
          `Unset ${change.name}, so that programs started by hand see the same GPUs.`,
        )
      : [],
  );
  if (!absence) return [fact('gpu', describeGpus(gpus)), ...dropped];
  if (!needed && !required) return [fact('gpu', 'no GPU, and none is needed'), ...dropped];
  const problem = required || absence.kind !== 'no-driver' ? errorProblem : warningProblem;
  return [problem('gpu', `no GPU: ${absence.message}`, REMEDIES[absence.kind]), ...dropped];
}

/** The runtimes silently stop at the first bad entry of *_VISIBLE_DEVICES. `env` is the tests' environment. */
export async function checkFilters(
  { gpus }: Allocation,
  env: Environment,
  context: Context,
): Promise<SetupProblem[]> {
  if (gpus.length === 0) return [];
  const inner = ['HIP_VISIBLE_DEVICES', 'CUDA_VISIBLE_DEVICES'].find((name) => env[name] !== undefined);
  // HIP's filter applies on top of ROCr's, so ROCr's is checked against the GPUs that it leaves by itself.
  const outer =
    inner !== undefined && env.ROCR_VISIBLE_DEVICES !== undefined
      ? await detectGpus({ ...env, HIP_VISIBLE_DEVICES: undefined, CUDA_VISIBLE_DEVICES: undefined }, context)
      : { gpus };
  return [
    ...checkFilter('ROCR_VISIBLE_DEVICES', outer.gpus.length, env),
    ...(inner === undefined ? [] : checkFilter(inner, gpus.length, env)),
  ];
}

function checkFilter(name: string, visible: number, env: Environment): SetupProblem[] {
  const list = env[name] ?? '';
  const listed = list.split(',').filter(Boolean).length;
  if (listed <= visible) return [];
  const cause = `${name}=${list} has ${listed} entries, but leaves ${count(visible, 'GPU')}`;
  const remedy = 'List each GPU once, and only those that exist; each filter numbers them from 0.';
  return [warningProblem('gpu', cause, remedy)];
}

/** Collects the warnings that `run` would log as it starts. */
export function checkSettings(setup: Setup, context: Context): SetupProblem[] {
  const problems: SetupProblem[] = [];
  const warn = (first: string | object, second = ''): void => {
    const cause = typeof first === 'string' ? first : second;
    problems.push(
      warningProblem('environment', cause, 'If that is not meant, correct the variable or pass --gpu-arch.'),
    );
  };
  const ignore = (): void => undefined;
  logEnvironment(setup, { ...context, log: { debug: ignore, info: ignore, warn, error: warn } });
  return problems;
}
