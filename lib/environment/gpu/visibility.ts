// The variables that mask GPUs, read as the ROCm runtimes read them. An empty value is not unset: it hides every GPU.
import { type Environment, readVariable } from '../../base/inputs.js';
import type { Device } from '../../linux/kfd.js';
import type { VariableChange } from '../changes.js';

const ROCR = 'ROCR_VISIBLE_DEVICES';
const HIP = 'HIP_VISIBLE_DEVICES';
const CUDA = 'CUDA_VISIBLE_DEVICES';
const ORDINAL = 'GPU_DEVICE_ORDINAL';
export const GPU_MASKS = [ROCR, HIP, CUDA, ORDINAL];

export interface Gpu extends Device {
  /** Its index among the GPUs that the process can open, before any mask is applied. */
  index: number;
}

interface VisibleGpus {
  gpus: Gpu[];
  /** The variable that hid every GPU, as `NAME="value"`. */
  maskedBy?: string;
}

/** Whether a test's own `NAME=value` or `NAME=set:value` selects other GPUs than the one its lane is pinned to. */
export function overridesGpuPin(setting: string): boolean {
  const [, name, value] = /^(\w+)=(?:set:)?(.*)$/s.exec(setting) ?? [];
  return name === ROCR || ((name === HIP || name === CUDA || name === ORDINAL) && /[1-9]/.test(value ?? ''));
}

/** The masks nest: HIP's indices count from 0 among the GPUs that ROCr's mask lets through. */
export function visibleGpus(devices: readonly Device[], env: Environment): VisibleGpus {
  let gpus = devices.map((device, index): Gpu => ({ ...device, index }));
  const filters = [
    [ROCR, filterAsRocr],
    [env[HIP] === undefined ? CUDA : HIP, filterAsHip],
  ] as const;
  for (const [name, filter] of filters) {
    const list = env[name];
    if (list === undefined || gpus.length === 0) continue;
    gpus = filter(gpus, list.split(','));
    if (gpus.length === 0) return { gpus, maskedBy: `${name}=${JSON.stringify(list)}` };
  }
  return { gpus };
}

/** Drops the variables that contradict the one in force: rocprofiler-sdk aborts when any two disagree. */
export function resolveConflicts(env: Environment): VariableChange[] {
  const dropped = new Map<string, string>();
  const drop = (name: string, reason: string): void => {
    if (env[name] !== undefined && !dropped.has(name)) dropped.set(name, reason);
  };
  if (env[ROCR] && (readVariable(env, 'SLURM_JOB_ID') ?? readVariable(env, 'SLURM_JOBID'))) {
    for (const name of [CUDA, ORDINAL]) {
      if (env[name] === env[ROCR])
        drop(name, `Slurm set it equal to ${ROCR}, and the two filters would nest`);
    }
  }
  if (env[HIP]) {
    drop(ORDINAL, `it conflicts with ${HIP}=${env[HIP]}`);
    if (env[CUDA] !== env[HIP]) drop(CUDA, `it conflicts with ${HIP}=${env[HIP]}`);
  } else if (env[HIP] === undefined && env[CUDA] && !dropped.has(CUDA) && env[ORDINAL] !== env[CUDA]) {
    drop(ORDINAL, `it conflicts with ${CUDA}=${env[CUDA]}`);
  }
  return [...dropped].map(([name, reason]) => ({ action: 'unset', name, reason }));
}

/** Our ROCr mask replaces the inherited one, so its indices are among all GPUs, and the inner masks must be unset. */
export function pinTo(...gpus: Gpu[]): VariableChange[] {
  return [
    { action: 'set', name: ROCR, value: gpus.map(({ index }) => index).join(',') },
    ...[HIP, CUDA, ORDINAL].map((name): VariableChange => ({
      action: 'unset',
      name,
      reason: 'the lane is pinned',
    })),
  ];
}

/** ROCr stops at the first entry that is invalid or repeated. A UUID may be any unique prefix, in any case. */
function filterAsRocr(gpus: readonly Gpu[], entries: readonly string[]): Gpu[] {
  const chosen: Gpu[] = [];
  for (const entry of entries.map((text) => text.trim().toLowerCase())) {
    const matches = /^gpu-./.test(entry)
      ? gpus.filter(({ uuid }) => uuid?.toLowerCase().startsWith(entry))
      : gpus.filter((_, index) => /^\d+$/.test(entry) && index === Number(entry));
    const [gpu] = matches;
    if (!gpu || matches.length > 1 || chosen.includes(gpu)) break;
    chosen.push(gpu);
  }
  return chosen;
}

/** HIP stops at the first invalid entry but skips a repeated one. A UUID takes the first match. */
function filterAsHip(gpus: readonly Gpu[], entries: readonly string[]): Gpu[] {
  const chosen = new Set<Gpu>();
  for (const entry of entries) {
    const gpu = gpus.find(({ uuid }, index) =>
      /^GPU-./.test(entry) ? uuid?.startsWith(entry) : entry === String(index),
    );
    if (!gpu) break;
    chosen.add(gpu);
  }
  return [...chosen];
}
