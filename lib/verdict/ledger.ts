// The ledger of one test on one shard: which cases it owes, which executions ran them, and what is outstanding.
// The verdict reads it, and so do the sweep and `--rerun`, to run what is outstanding.
import { greatest, groupBy, sum, unique } from '../base/collections.js';
import { type Portion, portionKey } from '../model/cases.js';
import { isFailure } from '../model/status.js';
import type { Execution } from '../record/runRecord.js';
import { type Attempt, judgeAttempts, findWorst } from './attempts.js';
import { type CaseLedger, judgeCases, namesItsFailures } from './caseLedger.js';
import { type ExecutionHistory, type OrderedExecution, orderExecutions } from './history.js';
import type { Outcome } from './model.js';

const VOID = 'it ran only on a GPU that was then retired';

/** Cases that have no result. */
export interface Gap {
  /** The portion that holds them. Undefined means all that the shard owes. */
  portion?: Portion;
  /** The last execution that was given them, if there is one. */
  execution?: Execution;
  /** Why `execution` is no result. Absent if it merely ended early. */
  why?: string;
}

/** A process failure that no case accounts for. It is `flaky` once the same cases have run again without it. */
export interface ProcessFailure {
  portion?: Portion;
  outcome: Outcome;
  deciding: Execution;
  history?: string;
}

interface Coverage {
  /** The executions that together ran the cases. */
  counted: OrderedExecution[];
  gaps: Gap[];
}

export class Ledger {
  readonly counted: Execution[];
  readonly gaps: Gap[];
  readonly failures: ProcessFailure[];
  readonly cases: CaseLedger;
  /** The executions by the key of their portion. */
  private readonly ordered: Map<string, OrderedExecution[]>;
  /** The ways in which a portion was divided (by `portionKey`), and the cases that an execution left (by `restKey`). */
  private readonly divisions = new Map<string, (readonly Portion[])[]>();

  constructor(private readonly history: ExecutionHistory) {
    const ordered = orderExecutions(history);
    this.ordered = groupBy(ordered, ({ execution }) => portionKey(execution.portion));
    const owedByKey = groupBy(history.owed, ({ after, of }) =>
      after ? restKey(after.runId, after.batch) : portionKey(of),
    );
    for (const [key, same] of owedByKey) {
      const ways = same.flatMap(({ partial, portions }) => (partial ? [] : [portions]));
      const takenOn = same.flatMap(({ partial, portions }) => (partial ? portions : []));
      this.divisions.set(key, takenOn.length > 0 ? [...ways, takenOn] : ways);
    }

    const counts = (attempt: OrderedExecution): boolean => this.counts(attempt);
    const { counted, gaps } = this.cover(undefined, counts);
    this.counted = counted.map(({ execution }) => execution);
    this.gaps = gaps;
    this.failures = [...this.ordered.values()].flatMap((same) => this.judgeProcesses(same) ?? []);
    this.cases = judgeCases({ ordered, counts, counted, isComplete: gaps.length === 0 });
  }

  /** Whether the execution's passes and skips are results. Its failures count regardless, unless they are void. */
  private counts({ execution, superseded }: OrderedExecution): boolean {
    return !superseded && this.whyNoResult(execution) === undefined;
  }

  private whyNoResult(execution: Execution): string | undefined {
    const { voided, status, end, cases, cause = '' } = execution;
    // On a retired GPU, passed cases stand and failed cases are owed by name. A skip or a process failure voids all.
    // A voided pass is always that of a test that is meant to fail.
    if (voided && (end === 'failed' || status === 'skipped' || status === 'passed' || cases?.skipped))
      return VOID;
    // The process was stopped after a sign of failure, so all of its cases have to run again.
    if (status === 'interrupted' && end === 'failed') return cause;
    return this.history.doubts.get(execution);
  }

  /** The best coverage of the portion's cases by the executions that `counts` accepts. `known` is a cache. */
  private cover(
    portion: Portion | undefined,
    counts: (attempt: OrderedExecution) => boolean,
    known = new Map<string, Coverage>(),
  ): Coverage {
    const key = portionKey(portion);
    const earlier = known.get(key);
    if (earlier) return earlier;
    const ordered = this.ordered.get(key) ?? [];
    const execution = ordered.findLast(({ superseded }) => !superseded)?.execution;
    const uncovered = {
      counted: [],
      gaps: [{ portion, execution, why: execution && this.whyNoResult(execution) }],
    };
    // Ends the recursion where a portion leads back to itself, as when a process reaches none of its cases.
    known.set(key, uncovered);
    const coverAll = (portions: readonly Portion[], first: OrderedExecution[] = []): Coverage => {
      const covered = portions.map((piece) => this.cover(piece, counts, known));
      return {
        counted: unique([...first, ...covered.flatMap(({ counted }) => counted)]),
        gaps: unique(covered.flatMap(({ gaps }) => gaps)),
      };
    };
    const candidates = ordered.filter(counts).map((attempt) => {
      const { record, batch, unreached, status } = attempt.execution;
      const rest = this.divisions.get(restKey(record.header.runId, batch))?.at(-1);
      if (rest) return coverAll(rest, [attempt]);
      const isCut = unreached !== undefined || status === 'interrupted';
      return { counted: [attempt], gaps: isCut ? [{ portion, execution: attempt.execution }] : [] };
    });
    for (const portions of this.divisions.get(key) ?? []) candidates.push(coverAll(portions));
    const best = candidates.length > 0 ? candidates.reduce(better) : uncovered;
    known.set(key, best);
    return best;
  }

  /** Judges the executions of one portion. A process failure is mended only by running all of its cases again. */
  private judgeProcesses(same: readonly OrderedExecution[]): ProcessFailure | undefined {
    const last = same.findLast(({ execution }) => hasFailedItself(execution));
    if (!last) return undefined;
    const { portion } = last.execution;
    const isLater = (attempt: OrderedExecution): boolean =>
      attempt.order > last.order && !hasFailedItself(attempt.execution) && this.counts(attempt);
    const later = greatest(
      unique([portion, undefined])
        .map((cases) => this.cover(cases, isLater))
        .filter(({ counted, gaps }) => gaps.length === 0 && counted.length > 0),
      (coverage) => Number(hasTested(coverage)),
    );

    const until = same.filter(
      ({ order, execution }) =>
        order <= last.order && !execution.voided && execution.status !== 'interrupted',
    );
    // A fixture runs in many batches of one attempt, and its worst result counts.
    const attempts = [...groupBy(until, ({ order }) => order).values()].flatMap((executions) => {
      const own = executions.map(({ execution, superseded }) => ({
        ...toProcessAttempt([execution]),
        superseded,
        otherSlice:
          later !== undefined && execution.slice?.total !== later.counted[0]?.execution.slice?.total,
      }));
      return findWorst(own, ({ status }) => status) ?? [];
    });
    const mending = later ? [toProcessAttempt(later.counted.map(({ execution }) => execution))] : [];
    // More skips than before mend nothing: a case that is skipped now may be the one that made the process fail.
    const { cases, unreached } = last.execution;
    const isSame = later?.counted[0] !== undefined && same.includes(later.counted[0]) && !unreached;
    for (const attempt of mending)
      if (isSame && cases?.ran && (attempt.cases?.skipped ?? 0) > cases.skipped) attempt.status = 'skipped';
    const decision = judgeAttempts([...attempts, ...mending]);
    if (!decision || (decision.outcome !== 'flaky' && !isFailure(decision.outcome))) return undefined;
    return {
      portion,
      outcome: decision.outcome,
      deciding: decision.deciding.execution,
      history: decision.history,
    };
  }
}

function restKey(runId: string, batch: number): string {
  return `${runId}\0${batch}`;
}

/** Whether the process itself failed, in a way that no failed case accounts for. */
function hasFailedItself(execution: Execution): boolean {
  const { status, end, voided, caseResults } = execution;
  if (!isFailure(status) || voided) return false;
  return (
    end === 'failed' || !namesItsFailures(execution) || !caseResults?.some((own) => isFailure(own.status))
  );
}

/** The executions as one attempt, with the status of the process itself, whatever its cases did. */
function toProcessAttempt(executions: readonly Execution[]): Attempt & { execution: Execution } {
  const execution = (executions.find(({ status }) => status !== 'skipped') ?? executions[0]) as Execution;
  const { status } = execution;
  const total = (kind: 'ran' | 'skipped'): number => sum(executions, ({ cases }) => cases?.[kind] ?? 0);
  return {
    execution,
    status: hasFailedItself(execution) || status === 'skipped' || status === 'disabled' ? status : 'passed',
    cases: executions.some(({ cases }) => cases)
      ? { ran: total('ran'), skipped: total('skipped') }
      : undefined,
  };
}

function hasTested({ counted }: Coverage): boolean {
  return counted.some(({ execution: { status, cases } }) =>
    cases ? cases.ran > cases.skipped : status === 'passed' || isFailure(status),
  );
}

/** Prefers complete coverage, else the most cases. Then coverage that tested something, the latest, and the worst. */
function better(one: Coverage, other: Coverage): Coverage {
  const ranking = (coverage: Coverage): number[] => {
    const { counted, gaps } = coverage;
    return [
      gaps.length === 0 ? Infinity : sum(counted, ({ execution }) => execution.cases?.ran ?? 0),
      Number(hasTested(coverage)),
      counted.reduce((latest, { order }) => Math.max(latest, order), 0),
      Number(counted.some(({ execution }) => execution.suspicion !== undefined || execution.end !== 'clean')),
    ];
  };
  const [ours, theirs] = [ranking(one), ranking(other)];
  const at = ours.findIndex((rank, position) => rank !== theirs[position]);
  return (ours[at] ?? 0) > (theirs[at] ?? 0) ? one : other;
}
