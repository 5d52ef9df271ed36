// What the records say about the GPUs and hosts themselves.
import { isFailure } from '../model/status.js';
import type { Execution, RunRecord } from '../record/runRecord.js';
import { count } from '../text/phrases.js';
import { failedAsExpected } from './knownFailures.js';
import type { RetiredGpu, TestResult } from './model.js';

export function retiredGpusOf({ header: { host }, retiredGpus }: RunRecord): RetiredGpu[] {
  return retiredGpus.map(({ index, pci, uncorrectableErrors, evidence }) => ({
    host,
    index,
    pci,
    uncorrectableErrors,
    evidence,
  }));
}

export function describeRetired({ host, index, pci, uncorrectableErrors, evidence }: RetiredGpu): string {
  const facts = [
    pci === undefined ? [] : `PCI ${pci}`,
    uncorrectableErrors === undefined ? [] : count(uncorrectableErrors, 'uncorrectable error'),
  ].flat();
  return `GPU ${index} of ${host}${facts.length > 0 ? ` (${facts.join(', ')})` : ''} was retired: ${evidence}`;
}

/** Says so if all failures fell on one GPU or one host, although others ran tests too. */
export function suspectsAmong(tests: readonly TestResult[]): string[] {
  const executions = tests.flatMap(({ parts }) => parts.flatMap((part) => part.executions));
  const failures = executions.filter(
    (execution) =>
      isFailure(execution.status) && execution.status !== 'not-run' && !failedAsExpected(execution),
  );
  const [first] = failures;
  // A single failure has to fall somewhere.
  if (!first || failures.length < 2) return [];
  const hostOf = ({ record }: Execution): string => record.header.host;
  const gpuOf = (execution: Execution): string => `GPU ${execution.gpus.join(', ')} of ${hostOf(execution)}`;
  const passes = executions.filter(({ status }) => status === 'passed');
  const onOneGpu = ({ gpus }: Execution): boolean => gpus.length === 1;
  const isOnly = (placeOf: (execution: Execution) => string, others: readonly Execution[]): boolean =>
    failures.every((failure) => placeOf(failure) === placeOf(first)) &&
    others.some((pass) => placeOf(pass) !== placeOf(first));
  if (onOneGpu(first) && isOnly(gpuOf, passes.filter(onOneGpu)))
    return [`all ${failures.length} failures fell on ${gpuOf(first)}, and none on the other GPUs`];
  return isOnly(hostOf, passes)
    ? [`all ${failures.length} failures fell on host ${hostOf(first)}, and none on the other hosts`]
    : [];
}
