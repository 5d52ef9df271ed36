import { SetupError } from '../base/errors.js';
import type { Change } from '../environment/changes.js';
import { type Allocation, describeGpus } from '../environment/gpu/gpus.js';
import { pinTo } from '../environment/gpu/visibility.js';

export interface Lane {
  /** From 1. Lane 0 is not pinned, and has all GPUs of the job. */
  number: number;
  gpus: number[];
  changes: readonly Change[];
}

export function wholeAllocation({ gpus }: Allocation): Lane {
  return { number: 0, gpus: gpus.map(({ index }) => index), changes: [] };
}

/** One pinned lane for each GPU that `--gpus` asks for; none without that flag. */
export function pinnedLanes({ gpus, absence }: Allocation, wanted: number | 'all' | undefined): Lane[] {
  if (wanted === undefined) return [];
  if (gpus.length < (wanted === 'all' ? 1 : wanted)) {
    throw new SetupError(
      `--gpus ${wanted}: this job has ${describeGpus(gpus)}${absence ? ` (${absence.message})` : ''}`,
    );
  }
  return gpus
    .slice(0, wanted === 'all' ? undefined : wanted)
    .map((gpu, position) => ({ number: position + 1, gpus: [gpu.index], changes: pinTo(gpu) }));
}
