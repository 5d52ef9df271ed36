// Judges a part as a tree. The root is the whole test or slice, and an execution may leave portions of it to others.
// This settles whether every case was run, and the failures that belong to no case. caseVerdicts.ts judges the cases.
import { groupBy, sum } from '../base/collections.js';
import type { Portion } from '../model/cases.js';
import { isFailure } from '../model/status.js';
import type { Slice } from '../model/tests.js';
import type { Execution } from '../record/runRecord.js';
import { type Attempt, judgeAttempts, worstOf } from './attempts.js';
import { type Placed, type Step, isExecution } from './history.js';
import type { Outcome } from './model.js';

/** The root or one portion, judged by its own attempts. */
export interface Branch {
  /** Absent for the root. `folder` is that of the record that formed it. */
  portion?: Portion & { folder: string };
  outcome: Outcome;
  /** Absent if it has no result, or was divided without running. */
  deciding?: Execution;
  explanation?: string;
  /** The portions that the deciding attempt left over. */
  children: Branch[];
}

interface BranchAttempt extends Attempt {
  /** Absent for a division. */
  execution?: Execution;
  children: Branch[];
  /** It failed only in that one of its portions did. */
  failedBelow: boolean;
}

export function judgeTree(
  steps: readonly Placed[],
  slice: Slice | undefined,
  anyFailureFails: boolean,
): Branch {
  const byPortion = groupBy(steps, ({ step }) => (isExecution(step) ? step.portion?.id : undefined));

  function judgeBranch(portion?: Branch['portion']): Branch {
    const own = byPortion.get(portion?.id) ?? [];
    // A damaged record could lead from a portion back to itself.
    byPortion.delete(portion?.id);
    const attempts = oneForEachAttempt(withoutVoid(own)).map(({ step, superseded }) => ({
      ...attemptOf(step),
      // A portion is judged only as part of the attempt that formed it.
      superseded: superseded && !portion,
      otherSlice: step.slice?.total !== slice?.total,
    }));
    const decision = judgeAttempts(attempts, anyFailureFails);
    if (!decision) {
      const wasVoid = own.some(({ step, superseded }) => !superseded && isExecution(step) && step.voided);
      return { portion, outcome: 'missing', explanation: wasVoid ? VOID : undefined, children: [] };
    }
    const { outcome, history, deciding } = decision;
    const { execution, children, failedBelow } = deciding;
    if (failedBelow) return { portion, outcome: 'passed', deciding: execution, children };
    return {
      portion,
      outcome,
      deciding: execution,
      explanation: explain(outcome, execution, history),
      children,
    };
  }

  function attemptOf(step: Step): BranchAttempt {
    const execution = isExecution(step) ? step : undefined;
    const children = (step.leftOver ?? []).map((portion) =>
      judgeBranch({ ...portion, folder: step.record.folder }),
    );
    const status = !execution || hasDoneItsPart(execution) ? 'passed' : execution.status;
    const attempt = {
      status,
      suspicion: execution?.suspicion,
      cases: execution ? execution.cases : { ran: 0, skipped: 0 },
      execution,
      children,
    };
    if (children.length === 0 || (status !== 'passed' && status !== 'skipped'))
      return { ...attempt, failedBelow: false };
    const below = children.flatMap(branchesOf);
    const failedBelow = below.some(({ outcome }) => isFailure(outcome));
    const allSkipped =
      (!execution || status === 'skipped') && below.every(({ outcome }) => outcome === 'skipped');
    return {
      ...attempt,
      status: failedBelow ? 'failed' : allSkipped ? 'skipped' : 'passed',
      cases: casesWith(execution, below),
      failedBelow,
    };
  }

  return judgeBranch();
}

export const VOID = 'it ran only on a GPU that was then retired';

/** It ran its cases and only they failed, or it was stopped and passed on those that it had left. */
function hasDoneItsPart({ blamesCases, status, resumable }: Execution): boolean {
  return blamesCases === true || (status === 'interrupted' && resumable === true);
}

/** The branch and all below it. */
export function branchesOf(root: Branch): Branch[] {
  const all = [root];
  for (const { children } of all) all.push(...children);
  return all;
}

/**
 * What failed or was skipped on a retired GPU has to run again. If only named cases failed there, the execution
 * still stands for the cases that passed, unless all of it did run again.
 */
function withoutVoid(steps: readonly Placed[]): Placed[] {
  return steps.filter(({ step }, position) => {
    if (!isExecution(step) || !step.voided) return true;
    const stands = (step.status === 'passed' || hasDoneItsPart(step)) && !step.cases?.skipped;
    return stands && position === steps.length - 1;
  });
}

/** A fixture runs in many batches of one attempt, and its worst run counts. */
function oneForEachAttempt(steps: Placed[]): Placed[] {
  if (steps.length < 2) return steps;
  const outcomeOf = ({ step }: Placed): Outcome =>
    !isExecution(step) ? 'passed' : step.suspicion ? 'suspicious' : step.status;
  return [...groupBy(steps, ({ order }) => order)]
    .sort(([a], [b]) => a - b)
    .flatMap(([, same]) => worstOf(same, outcomeOf) ?? []);
}

/** Undefined if some portion has no counts, and so may have tested something. */
function casesWith(execution: Execution | undefined, below: readonly Branch[]): Attempt['cases'] {
  const counts = below.map(
    ({ outcome, deciding }) =>
      deciding?.cases ?? (outcome === 'skipped' ? { ran: 1, skipped: 1 } : undefined),
  );
  if (execution?.cases) counts.push(execution.cases);
  if (!counts.every((cases) => cases !== undefined)) return undefined;
  return { ran: sum(counts, ({ ran }) => ran), skipped: sum(counts, ({ skipped }) => skipped) };
}

function explain(
  outcome: Outcome,
  execution: Execution | undefined,
  history: string | undefined,
): string | undefined {
  if (outcome === 'passed') return undefined;
  if (outcome === 'suspicious') return execution?.suspicion;
  if (outcome === 'flaky') return `flaky: it ${history ?? ''}`;
  return [execution?.cause, history].filter(Boolean).join('; ') || undefined;
}
