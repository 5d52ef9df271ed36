// Which GPU architecture the tests are selected for, and what to say when the machine disagrees.
import { greatest, unique } from '../base/collections.js';
import type { Log } from '../base/inputs.js';
import { archMatches } from '../environment/gpu/architecture.js';
import { type Allocation, describeGpus } from '../environment/gpu/gpus.js';
import type { Gpu } from '../environment/gpu/visibility.js';
import type { Request } from './request.js';

export function chooseArch({ arch, families }: Request, gpus: readonly Gpu[]): string | undefined {
  if (arch) return arch.value;
  const findFamily = (gpu: Gpu): string | undefined =>
    families.find((family) => archMatches(family, gpu.arch ?? ''));
  // Where a discrete and an integrated GPU both belong to one of the families, the larger is the one to test.
  const gpu = greatest(gpus.filter(findFamily), ({ simds = 0 }) => simds);
  return (gpu && findFamily(gpu)) ?? families[0] ?? gpus[0]?.arch;
}

export function warnAboutArchitecture(
  { request, allocation: { gpus }, arch }: { request: Request; allocation: Allocation; arch?: string },
  { log }: { log: Log },
): void {
  const present = unique(gpus.flatMap((gpu) => gpu.arch ?? []));
  const isPresent = (wanted: string): boolean => present.some((found) => archMatches(wanted, found));
  const requested = new Map<string, readonly string[]>(
    request.arch && [[request.arch.source, [request.arch.value]]],
  );
  if (request.families.length > 0) requested.set('AMDGPU_FAMILIES', request.families);
  for (const [source, wanted] of present.length > 0 ? requested : []) {
    if (!wanted.some(isPresent))
      log.warn(
        `${source} says ${wanted.join(', ')}, but this job has ${describeGpus(gpus)}; selecting tests for ${arch ?? ''}`,
      );
  }
  if (requested.size === 0 && present.length > 1) {
    log.warn(
      `this job has ${describeGpus(gpus)}; selecting tests for the first, ${arch ?? 'of unknown architecture'}`,
    );
  }
}
