// Which GPUs each lane has.
import { availableParallelism } from 'node:os';
import { SetupError } from '../base/errors.js';
import type { Environment, Log } from '../base/inputs.js';
import type { VariableChange } from '../environment/changes.js';
import { archMatches } from '../environment/gpu/architecture.js';
import { describeGpus, uncorrectableErrors } from '../environment/gpu/gpus.js';
import { type Gpu, pinTo } from '../environment/gpu/visibility.js';
import { displayName } from '../model/tests.js';
import { listMembers } from '../plan/units.js';
import type { Setup } from '../suite/setup.js';
import { count, listSome } from '../text/phrases.js';
import { choosesGpus, gpusNeededBy } from './schedule/formWorkItems.js';
import type { WorkItem } from './schedule/workItem.js';

export interface Lane {
  /** From 1. Lane 0 has all GPUs of the job. */
  number: number;
  gpus: number[];
  changes: readonly VariableChange[];
  /** How many of the machine's cores it may use, if there are several lanes. */
  cores?: number;
}

export class Lanes {
  /** One for each GPU that `--gpus` asks for; none without that flag. */
  readonly pinned: Lane[];
  private readonly allocated: readonly Gpu[];
  /** The allocated GPUs that tests may use. The first of them are those of the pinned lanes. */
  private readonly fitting: readonly Gpu[];

  constructor({ allocation: { gpus, absence }, arch, request }: Setup, log: Log) {
    const wanted = request.settings.gpus;
    const fits = (gpu: Gpu): boolean =>
      arch === undefined || gpu.arch === undefined || archMatches(arch, gpu.arch);
    this.allocated = gpus;
    // If none fits, the user has chosen another architecture on purpose, and has been warned.
    this.fitting = wanted !== undefined && gpus.some(fits) ? gpus.filter(fits) : gpus;
    const others = gpus.filter((gpu) => !this.fitting.includes(gpu));
    if (wanted !== undefined && this.fitting.length < (wanted === 'all' ? 1 : wanted)) {
      const why =
        others.length > 0 ? `, of which ${this.fitting.length} can run tests for ${arch ?? ''}` : '';
      throw new SetupError(
        `--gpus ${wanted}: this job has ${describeGpus(gpus)}${why}${absence ? ` (${absence.message})` : ''}`,
      );
    }
    if (others.length > 0) {
      const names = listSome(others.map((gpu) => `GPU ${gpu.index} (${gpu.arch ?? ''})`));
      log.warn(`--gpus ${wanted ?? ''}: no lane on ${names}, because this run is for ${arch ?? ''}`);
    }
    const used = this.fitting.slice(0, wanted === 'all' ? undefined : (wanted ?? 0));
    const cores = used.length > 1 ? Math.floor(availableParallelism() / used.length) : undefined;
    this.pinned = used.map((gpu, at) => ({ number: at + 1, gpus: [gpu.index], changes: pinTo(gpu), cores }));
  }

  /** `retired` are numbers of lanes. Lane 0 does not get their GPUs. */
  get(number: number, retired: readonly number[]): Lane {
    const healthy = this.healthy(retired);
    const changes = healthy.length < this.allocated.length ? pinTo(...healthy) : [];
    return this.pinned[number - 1] ?? { number, gpus: healthy.map(({ index }) => index), changes };
  }

  describeGpu(lane: number, env: Environment): { index: number; pci?: string; uncorrectableErrors?: number } {
    const gpu = this.fitting[lane - 1];
    if (!gpu) throw new Error(`lane ${lane} is not pinned`);
    return { index: gpu.index, pci: gpu.pci, uncorrectableErrors: uncorrectableErrors(env, gpu) };
  }

  /** Why the work item cannot run without the GPUs of the retired lanes; undefined if it can. */
  explainLack({ units, component }: WorkItem, retired: readonly number[]): string | undefined {
    const left = this.healthy(retired).length;
    for (const test of listMembers(units)) {
      const needed = Math.min(gpusNeededBy(test, component), this.fitting.length);
      if (choosesGpus(test))
        return `${displayName(test)} could not run: it picks its own GPUs, and one has been retired`;
      if (needed > left)
        return `${displayName(test)} could not run: it needs ${count(needed, 'GPU')}, and the retirement has left ${left}`;
    }
    return undefined;
  }

  private healthy(retired: readonly number[]): Gpu[] {
    return this.fitting.filter((_, position) => !retired.includes(position + 1));
  }
}
