// A skip is a decision, not a fault. These executions did not fail, and still are no result.
import { sum, unique } from '../base/collections.js';
import { allSkipped, portionKey } from '../model/cases.js';
import { isFailure } from '../model/status.js';
import type { Execution } from '../record/runRecord.js';

/** Fewer cases can all skip by chance, where every Nth is one that this machine does not support. */
const MANY_CASES = 8;

export const NO_DOUBTS: ReadonlyMap<Execution, string> = new Map();

/** `executions` are those of one test, on all shards in view. Returns the reason for each that is in doubt. */
export function findDoubts(
  executions: readonly Execution[],
  allowSkipped: boolean,
): ReadonlyMap<Execution, string> {
  const quiet = executions.filter(
    ({ status, cases, voided }) =>
      !voided && (status === 'skipped' || allSkipped(cases) || (status === 'passed' && !cases?.passed)),
  );
  if (quiet.length === 0) return NO_DOUBTS;
  const passing = executions.filter(({ cases, voided }) => !voided && cases?.passed);
  const doubts = quiet.flatMap((execution) => {
    const why = isFailure(execution.status) ? undefined : doubtAbout(execution, quiet, passing, allowSkipped);
    return why === undefined ? [] : [[execution, why] as const];
  });
  return doubts.length > 0 ? new Map(doubts) : NO_DOUBTS;
}

function doubtAbout(
  execution: Execution,
  quiet: readonly Execution[],
  passing: readonly Execution[],
  allowSkipped: boolean,
): string | undefined {
  const { status, cases, diagnosis, framework, whyUnobserved, skipReasons } = execution;
  if (status === 'skipped' && diagnosis) return `it was skipped, but for a fault: ${diagnosis.summary}`;
  const [sibling] = passing;
  if (!sibling) return undefined;
  if (status === 'passed' && !cases?.skipped) {
    const neverBegan =
      sibling.framework !== undefined && framework === undefined && whyUnobserved === undefined;
    return neverBegan
      ? `it passed without starting ${sibling.framework ?? ''}, which its other processes ran`
      : undefined;
  }

  if (status === 'skipped' && execution.end === 'cut')
    return 'it exited with its skip code in the middle of a case, while other cases passed';
  // On a GPU that passed nothing, small portions add up.
  const isHere = (other: Execution): boolean => placeOf(other) === placeOf(execution);
  const alike = passing.some(isHere) ? [execution] : quiet.filter(isHere);
  const amount = sum(
    alike,
    (own) => own.cases?.skipped || (own.status === 'skipped' ? (sibling.cases?.ran ?? 0) : 0),
  );
  if (allowSkipped || amount < MANY_CASES) return undefined;
  const usual = unique(passing.flatMap((other) => other.skipReasons ?? []));
  // An older record has no reasons, so any skip among the passes will do.
  const isUsual = skipReasons
    ? skipReasons.every((reason) => usual.includes(reason))
    : cases?.skipped && passing.some((other) => other.cases?.skipped);
  const isConfirmed = quiet.some((other) => casesOf(other) === casesOf(execution) && !isHere(other));
  if (isUsual || isConfirmed) return undefined;
  const words = skipReasons?.[0] ? ` ("${skipReasons[0]}")` : '';
  return (
    `all its cases were skipped on ${placeOf(execution)}${words}, while others passed elsewhere. ` +
    'Use --rerun on another GPU, or --allow-skipped if that is expected'
  );
}

function casesOf({ slice, portion }: Execution): string {
  return `${slice?.index ?? ''} ${portionKey(portion)}`;
}

function placeOf({ record, gpus }: Execution): string {
  return `${gpus.length > 0 ? `GPU ${gpus.join(', ')} of ` : ''}${record.header.host}`;
}
