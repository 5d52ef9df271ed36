// What the records say about the GPUs and hosts themselves.
import { sum } from '../base/collections.js';
import { isTroubled } from '../model/cases.js';
import { isGpuFault } from '../model/cause.js';
import { isFailure } from '../model/status.js';
import type { Execution, RunRecord } from '../record/runRecord.js';
import { count } from '../text/phrases.js';
import { truncate } from '../text/printable.js';
import { failedAsExpected, findKnownFailure } from './knownFailures.js';
import type { RetiredGpu, TestResult } from './model.js';

const LONGEST_ERROR = 200;

/** Whether it counts for its test. A GPU check counts only if it fails unexpectedly on a GPU that is not retired. */
export function isResult(execution: Execution): boolean {
  const { check, status, gpus, record } = execution;
  if (!check) return true;
  const isVoid = record.retiredGpus.some(({ index }) => gpus.includes(index));
  return isFailure(status) && !isVoid && !failedAsExpected(execution);
}

export function listRetiredGpus({ header: { host }, retiredGpus }: RunRecord): RetiredGpu[] {
  return retiredGpus.map(({ index, pci, uncorrectableErrors, evidence }) => ({
    host,
    index,
    pci,
    uncorrectableErrors,
    evidence,
  }));
}

/** A warning for each GPU that the record retired. */
export function describeRetired(record: RunRecord): string[] {
  const { index: shard, total } = record.header.shard;
  return listRetiredGpus(record).map(({ host, index, pci, uncorrectableErrors, evidence }) => {
    const facts = [
      pci === undefined ? [] : `PCI ${pci}`,
      uncorrectableErrors === undefined ? [] : count(uncorrectableErrors, 'uncorrectable error'),
    ].flat();
    const gpu = `GPU ${index} of ${host}${facts.length > 0 ? ` (${facts.join(', ')})` : ''}`;
    const error = lastErrorOn(record, index);
    const quote = error === undefined ? '' : `. Its last error: ${truncate(error, LONGEST_ERROR)}`;
    return `${gpu} was retired${total > 1 ? ` in shard ${shard}/${total}` : ''}: ${evidence}${quote}`;
  });
}

/** The GPU's last error, as the program printed it. Its last execution is the check that retired it. */
function lastErrorOn({ executions }: RunRecord, gpu: number): string | undefined {
  const last = executions.findLast(({ gpus, check, voided }) => (check ?? voided) && gpus.includes(gpu));
  const { diagnosis, message } = last?.caseResults?.findLast(isTroubled) ?? {};
  // An assertion's first line is often only its source location, and the error follows in the message.
  const said = diagnosis?.kind === 'assertion' ? message : diagnosis?.line;
  return (said ?? last?.diagnosis?.line ?? last?.skipFault ?? message)?.trim().replace(/\s+/g, ' ');
}

/** Fewer skips can all fall into one slice by chance. */
const MANY_SKIPS = 8;

const hostName = ({ record }: Execution): string => record.header.host;
const shardLabel = ({ record: { header } }: Execution): string =>
  `shard ${header.shard.index}/${header.shard.total}`;

/** Narrowest first. `least` is the fewest failures that are unlikely to fall on one such location by chance. */
const LOCATIONS: {
  nameLocation: (execution: Execution) => string | undefined;
  others: string;
  least: number;
}[] = [
  {
    nameLocation: (own) => (own.gpus.length === 1 ? `GPU ${own.gpus.join()} of ${hostName(own)}` : undefined),
    others: 'GPUs',
    least: 2,
  },
  { nameLocation: (own) => `host ${hostName(own)}`, others: 'hosts', least: 2 },
  { nameLocation: (own) => `${shardLabel(own)}, on ${hostName(own)}`, others: 'shards', least: 5 },
];

/** Warns if all failures, or all GPU faults, fell on one GPU, host or shard, while tests passed on others. */
export function suspectsAmong(tests: readonly TestResult[]): string[] {
  const executions = tests.flatMap(({ parts }) => parts.flatMap((part) => part.executions));
  const troubles = executions.map(countTroubles);
  const passes = executions.filter(({ status, cases }) => status === 'passed' || cases?.passed);
  for (const what of ['failures', 'GPU faults'] as const) {
    const where = executions.filter((_, at) => troubles[at]?.[what]);
    const amount = sum(troubles, (own) => own[what]);
    for (const { nameLocation, others, least } of LOCATIONS) {
      const location = where[0] && nameLocation(where[0]);
      const isOnly = location !== undefined && where.every((own) => nameLocation(own) === location);
      if (!isOnly || amount < least || !passes.some((pass) => (nameLocation(pass) ?? location) !== location))
        continue;
      const [first] = where;
      const advice =
        first?.record.planned?.lanes === 1
          ? `. Its GPU may be sick: ${shardLabel(first)} had no second one to check it against, so try --rerun on another`
          : '';
      return [`all ${amount} ${what} fell on ${location}, and none on the other ${others}${advice}`];
    }
  }
  return tests.flatMap(loneSkips).slice(0, 1);
}

/** Warns if only one shard skipped cases. Slices by position hold cases of every kind, so all should skip alike. */
function loneSkips({ name, parts }: TestResult): string[] {
  const [part, second] = parts.filter(({ cases }) => cases?.skipped);
  const [execution] = part?.counted ?? [];
  const skipped = part?.cases?.skipped ?? 0;
  const others = parts.filter((other) => other !== part && other.cases?.passed);
  if (
    second ||
    !execution ||
    skipped < MANY_SKIPS ||
    others.length === 0 ||
    execution.record.placements.length > 0
  )
    return [];
  return [
    `only ${shardLabel(execution)}, on ${hostName(execution)}, skipped cases of ${name} (${skipped}). Its GPU may be sick, so try that shard on another`,
  ];
}

function countTroubles(execution: Execution): Record<'failures' | 'GPU faults', number> {
  const { status, diagnosis, skipFault, caseResults = [] } = execution;
  const cases = caseResults.filter((own) => isTroubled(own) && !findKnownFailure(execution, own.name));
  const hasFailed = isFailure(status) && status !== 'not-run' && !failedAsExpected(execution);
  const own = status !== 'passed' ? cases : cases.filter((one) => !isFailure(one.status));
  const all = own.length > 0 || !(hasFailed || skipFault !== undefined) ? own : [{ diagnosis }];
  const faults = sum<Pick<Execution, 'diagnosis'>>(all, (one) =>
    Number(skipFault !== undefined || isGpuFault(one.diagnosis)),
  );
  return { failures: all.length, 'GPU faults': faults };
}
