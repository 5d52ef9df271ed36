import { groupBy } from '../../base/collections.js';
import { findOnPath } from '../../base/files.js';
import { type Environment, readVariable } from '../../base/inputs.js';
import {
  type Device,
  type Topology,
  archFromVersion,
  readTopology,
  readUncorrectableErrors,
} from '../../linux/kfd.js';
import { capture } from '../../process/capture.js';
import type { Context } from '../../process/context.js';
import { count } from '../../text/phrases.js';
import { normalizeArch } from './architecture.js';
import { type Gpu, visibleGpus } from './visibility.js';

/** A broken runtime can make rocminfo hang. */
const ROCMINFO_SECONDS = 10;

/** The GPUs that this job may use. */
export interface Allocation {
  gpus: Gpu[];
  /** Why `gpus` is empty. */
  absence?: { kind: NonNullable<Topology['absence']>['kind'] | 'masked'; message: string };
}

/** `env` is the environment that the tests will get. */
export async function detectGpus(env: Environment, context: Context): Promise<Allocation> {
  const topology = readTopology(getSystemRoot(env));
  let { devices } = topology;
  // Fall back to rocminfo: WSL has no KFD, and old kernels do not report the architecture.
  if (topology.absence?.kind === 'no-driver' || devices.some(({ arch }) => arch === undefined)) {
    const probed = await askRocminfo(env, context);
    if (devices.length === 0 || devices.length === probed.length)
      devices = probed.map((device, index) => ({ ...devices[index], ...device }));
  }
  if (devices.length === 0) return { gpus: [], absence: topology.absence };

  devices = devices.map((device) => ({ ...device, arch: overriddenArch(device, env) ?? device.arch }));
  const { gpus, maskedBy } = visibleGpus(devices, env);
  if (maskedBy === undefined) return { gpus };
  return { gpus, absence: { kind: 'masked', message: `all ${devices.length} are masked by ${maskedBy}` } };
}

/** Undefined if the driver does not report them. Reading queries the hardware, so do not poll. */
export function uncorrectableErrors(env: Environment, { renderMinor }: Gpu): number | undefined {
  return renderMinor === undefined ? undefined : readUncorrectableErrors(getSystemRoot(env), renderMinor);
}

/** `2 GPUs (gfx942)`, `no GPU` */
export function describeGpus(gpus: readonly Device[]): string {
  if (gpus.length === 0) return 'no GPU';
  const kinds = [...groupBy(gpus, ({ arch }) => arch ?? 'architecture unknown')];
  const archs = kinds.map(([arch, same]) => (kinds.length > 1 ? `${same.length} ${arch}` : arch)).join(', ');
  return `${count(gpus.length, 'GPU')} (${archs})`;
}

export function getSystemRoot(env: Environment): string {
  return readVariable(env, 'ROCM_CTEST_SYSTEM_ROOT')?.value ?? '/';
}

/** The architecture that HSA_OVERRIDE_GFX_VERSION, or its per-node form, gives the device. */
function overriddenArch({ node }: Device, env: Environment): string | undefined {
  const own = node === undefined ? undefined : env[`HSA_OVERRIDE_GFX_VERSION_${node}`];
  const version = /^(\d+)\.(\d+)\.(\d+)$/.exec((own ?? env.HSA_OVERRIDE_GFX_VERSION)?.trim() ?? '');
  return version ? archFromVersion(Number(version[1]), Number(version[2]), Number(version[3])) : undefined;
}

async function askRocminfo(env: Environment, { supervisor, log }: Context): Promise<Device[]> {
  const file = findOnPath('rocminfo', env.PATH);
  if (file === undefined) return [];
  // Lanes are pinned by index among all GPUs, so list all of them here. `visibleGpus` applies the mask later.
  const unfiltered = { ...env, ROCR_VISIBLE_DEVICES: undefined };
  const { stdout, failure } = await capture(
    supervisor,
    { file, args: [], env: unfiltered },
    { seconds: ROCMINFO_SECONDS },
  );
  if (failure !== undefined) {
    log.warn(`${file} ${failure}`);
    return [];
  }
  return stdout.split(/^\s*Agent \d+\s*$/m).flatMap((agent) => {
    const arch = normalizeArch(/^\s*Name:\s*(gfx\w+)/m.exec(agent)?.[1] ?? '');
    return arch === undefined ? [] : [{ arch, uuid: /^\s*Uuid:\s*(GPU-[0-9a-f]{16})/m.exec(agent)?.[1] }];
  });
}
