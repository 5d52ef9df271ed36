// A skip is a decision, not a fault. These executions did not fail, and still are no result.
import { groupBy, sum } from '../base/collections.js';
import { allSkipped, portionKey } from '../model/cases.js';
import { isFailure } from '../model/status.js';
import type { Execution } from '../record/runRecord.js';

/** Fewer cases can all skip by chance, where every Nth is one that this machine does not support. */
const MANY_CASES = 8;

const NO_DOUBTS: ReadonlyMap<Execution, string> = new Map();

/** `executions` are those of one test, on all shards in view. Returns the reason for each that is in doubt. */
export function findDoubts(
  executions: readonly Execution[],
  allowSkipped: boolean,
): ReadonlyMap<Execution, string> {
  const valid = executions.filter(({ voided }) => !voided);
  const skipping = valid.filter(({ status, cases }) => status === 'skipped' || allSkipped(cases));
  const passing = valid.filter(({ cases }) => cases?.passed);
  const [sibling] = passing;
  const doubts = new Map<Execution, string>();
  for (const execution of sibling?.framework === undefined ? [] : valid)
    if (execution.status === 'passed' && (execution.framework ?? execution.whyUnobserved) === undefined)
      doubts.set(
        execution,
        `it passed without starting ${sibling?.framework ?? ''}, which its other processes ran`,
      );
  if (sibling && !allowSkipped)
    for (const execution of unlikelySkips(skipping, passing)) doubts.set(execution, describe(execution));
  for (const execution of skipping.filter(({ status }) => status === 'skipped')) {
    const { diagnosis, end } = execution;
    if (diagnosis) doubts.set(execution, `it was skipped, but for a fault: ${diagnosis.summary}`);
    else if (sibling && end === 'cut')
      doubts.set(execution, 'it exited with its skip code in a case, while other cases passed');
  }
  return doubts.size > 0 ? doubts : NO_DOUBTS;
}

/** Those that skipped many cases, for a reason that no passing process gave, and that no other GPU skipped too. */
function unlikelySkips(skipping: readonly Execution[], passing: readonly Execution[]): Execution[] {
  if (skipping.length === 0) return [];
  const usual = new Set(passing.flatMap(({ skipReasons }) => skipReasons ?? []));
  const anySkips = passing.some(({ cases }) => cases?.skipped);
  // An older record has no reasons, so any skip among the passes will do.
  const isUsual = ({ skipReasons, cases }: Execution): boolean =>
    skipReasons ? skipReasons.every((reason) => usual.has(reason)) : anySkips && allSkipped(cases);
  const sizeOf = ({ cases }: Execution): number => cases?.skipped || (passing[0]?.cases?.ran ?? 0);
  // On a GPU that passed nothing, small portions add up.
  const idlePlaces = new Map(
    [...groupBy(skipping, placeOf)].map(([place, own]) => [place, sum(own, sizeOf)]),
  );
  for (const execution of passing) idlePlaces.delete(placeOf(execution));
  return [
    ...groupBy(skipping, ({ slice, portion }) => `${slice?.index ?? ''} ${portionKey(portion)}`).values(),
  ]
    .flatMap((same) => (new Set(same.map(placeOf)).size > 1 ? [] : same))
    .filter(
      (own) =>
        !isFailure(own.status) &&
        !isUsual(own) &&
        (idlePlaces.get(placeOf(own)) ?? sizeOf(own)) >= MANY_CASES,
    );
}

function describe(execution: Execution): string {
  const [reason] = execution.skipReasons ?? [];
  return (
    `all its cases were skipped on ${placeOf(execution)}${reason ? ` ("${reason}")` : ''}, while others passed elsewhere. ` +
    'Use --rerun on another GPU, or --allow-skipped if that is expected'
  );
}

function placeOf({ record, gpus }: Execution): string {
  return `${gpus.length > 0 ? `GPU ${gpus.join(', ')} of ` : ''}${record.header.host}`;
}
