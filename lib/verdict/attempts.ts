// What several runs of one test add up to.
import { greatest, groupBy } from '../base/collections.js';
import { isFailure } from '../model/status.js';
import type { Execution } from '../record/runRecord.js';
import { OUTCOMES, type Outcome, type Part } from './model.js';

type Judgement = Pick<Part, 'outcome' | 'deciding' | 'explanation'>;

/** `current` decides, unless it tested nothing. `earlier` tells whether a pass is flaky. Undefined if `current` is empty. */
export function judgeAttempts(
  earlier: readonly Execution[],
  current: readonly Execution[],
): Judgement | undefined {
  const present = attemptsIn(current);
  // Skipping or interrupting a test does not mend it, so its last failure stands.
  const last = present.findLast(({ status }) => status !== 'interrupted') ?? present.at(-1);
  if (!last) return undefined;
  const all = [...attemptsIn(earlier), ...present];
  // A slice that failed before its first case may turn out to hold none.
  const mayBeEmpty = all.every(({ cases }) => !cases?.ran);
  const isDecisive = ({ status, cases }: Execution): boolean =>
    isFailure(status) || (status === 'passed' && (!cases || mayBeEmpty || cases.ran > cases.skipped));
  const attempts = all.filter(isDecisive);
  const standing = attempts.findLast(({ slice }) => slice?.total === last.slice?.total);
  const evades = !isDecisive(last) && (last.status === 'skipped' || last.status === 'passed');
  const deciding =
    present.findLast(isDecisive) ?? (evades && standing && isFailure(standing.status) ? standing : last);

  const failures = attempts.filter(({ status }) => isFailure(status)).length;
  if (deciding.status !== 'passed') {
    const history = isFailure(deciding.status) && attempts.length > 1 && tally(failures, attempts.length);
    const explanation = [deciding.cause, history].filter(Boolean).join('; ') || undefined;
    return { outcome: deciding.status, deciding, explanation };
  }
  if (deciding.suspicion !== undefined)
    return { outcome: 'suspicious', deciding, explanation: deciding.suspicion };
  if (failures === 0 || !isDecisive(deciding)) return { outcome: 'passed', deciding, explanation: undefined };
  return { outcome: 'flaky', deciding, explanation: `flaky: it ${tally(failures, attempts.length)}` };
}

export function worstOf<T>(items: readonly T[], outcomeOf: (item: T) => Outcome): T | undefined {
  return greatest(items, (item) => -OUTCOMES.indexOf(outcomeOf(item)));
}

function tally(failures: number, attempts: number): string {
  if (failures < attempts) return `failed on ${failures} of ${attempts} attempts`;
  return `failed on ${attempts === 2 ? 'both' : `all ${attempts}`} attempts`;
}

/** One execution for each attempt. A fixture runs in many batches of one attempt, and its worst run counts. */
function attemptsIn(executions: readonly Execution[]): readonly Execution[] {
  if (executions.length < 2) return executions;
  const outcomeOf = ({ status, suspicion }: Execution): Outcome => (suspicion ? 'suspicious' : status);
  return roundsOf(executions).flatMap((ofRecord) =>
    [...groupBy(ofRecord, ({ attempt }) => attempt)]
      .sort(([a], [b]) => a - b)
      .flatMap(([, same]) => worstOf(same, outcomeOf) ?? []),
  );
}

/** By record, except that the shards of one rerun are one round: they may all repeat a fixture. */
function roundsOf(executions: readonly Execution[]): Execution[][] {
  const rounds: Execution[][] = [];
  for (const [{ planned, header }, own] of groupBy(executions, ({ record }) => record)) {
    const isSibling = ({ record }: Execution): boolean =>
      record.planned?.fingerprint === planned?.fingerprint &&
      record.header.shard.index !== header.shard.index;
    const round = planned?.rerunOf && rounds.at(-1);
    if (round?.every(isSibling)) round.push(...own);
    else rounds.push(own);
  }
  return rounds;
}
