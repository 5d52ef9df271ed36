// Short phrases that several parts of the page use.
import type { PageRecord } from '../data.js';

export function isRetired({ lanes, retiredGpus }: PageRecord, lane: number): boolean {
  return lane > 0 && lanes[lane]?.some((gpu) => retiredGpus.includes(gpu)) === true;
}

export function describeLane({ lanes }: PageRecord, lane: number): string {
  const gpus = lanes[lane] ?? [];
  if (gpus.length === 0) return 'no GPU';
  return gpus.length === 1 ? `GPU ${gpus.join()}` : `all ${gpus.length} GPUs`;
}

export function joinFacts(...facts: (string | false | undefined)[]): string {
  return facts.filter(Boolean).join(' · ');
}
