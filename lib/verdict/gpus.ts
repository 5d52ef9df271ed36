// What the records say about the GPUs and hosts themselves.
import type { RunRecord } from '../record/runRecord.js';
import type { RetiredGpu } from './model.js';

export function retiredGpusOf({ header: { host }, retiredGpus }: RunRecord): RetiredGpu[] {
  return retiredGpus.map(({ index, pci, uncorrectableErrors, evidence }) => ({
    host,
    index,
    pci,
    uncorrectableErrors,
    evidence,
  }));
}
