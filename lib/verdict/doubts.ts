// Finds executions that are no result for their cases, mainly skips that look like a fault and not like a decision.
import { groupBy, sum } from '../base/collections.js';
import { allSkipped, portionKey } from '../model/cases.js';
import { isFailure } from '../model/status.js';
import type { Execution } from '../record/runRecord.js';
import { withoutNumbers } from '../text/phrases.js';

/** Fewer cases can all skip by chance: a small slice may hold only cases that this machine does not support. */
const MANY_CASES = 8;

const NO_DOUBTS: ReadonlyMap<Execution, string> = new Map();

/** `executions` are those of one test, on all shards being judged. Returns the reason for each that is in doubt. */
export function findDoubts(
  executions: readonly Execution[],
  allowSkipped: boolean,
): ReadonlyMap<Execution, string> {
  const valid = executions.filter(({ voided }) => !voided);
  const skipping = valid.filter(({ status, cases }) => status === 'skipped' || allSkipped(cases));
  const active = valid.filter(({ cases }) => cases && cases.ran > cases.skipped);
  const [sibling] = active;
  const runsSeveral = valid.some(({ severalRuns, status }) => severalRuns && status !== 'interrupted');
  const unlikely = new Set(sibling && !allowSkipped ? unlikelySkips(skipping, active) : []);
  const doubtAbout = (execution: Execution): string | undefined => {
    const { status, end, skipFault, framework, whyUnobserved, driver, severalRuns } = execution;
    if (skipFault !== undefined && !execution.voided) return `it skipped, but for a fault: ${skipFault}`;
    if (driver && isFailure(status) && runsSeveral && !severalRuns)
      return 'its driver stopped before its other programs';
    if (execution.voided) return undefined;
    if (status === 'skipped' && end === 'cut' && sibling)
      return 'it exited with its skip code in a case, while other cases ran';
    if (status === 'passed' && sibling?.framework !== undefined && (framework ?? whyUnobserved) === undefined)
      return `it passed without starting ${sibling.framework}, which its other processes ran`;
    return unlikely.has(execution) ? explainUnlikelySkip(execution) : undefined;
  };
  const doubts = new Map<Execution, string>();
  for (const execution of executions) {
    const why = doubtAbout(execution);
    if (why !== undefined) doubts.set(execution, why);
  }
  return doubts.size > 0 ? doubts : NO_DOUBTS;
}

/** The executions that skipped many cases, unless an `active` one gave the same reasons or another GPU agreed. */
function unlikelySkips(skipping: readonly Execution[], active: readonly Execution[]): Execution[] {
  if (skipping.length === 0) return [];
  const usual = new Set(
    active.flatMap(({ skips = [] }) => skips.map(({ reason }) => withoutNumbers(reason))),
  );
  const anySkips = active.some(({ cases }) => cases?.skipped);
  // An older record has no skip reasons, so any skip in an active execution makes a skip usual.
  const isUsual = ({ skips, cases }: Execution): boolean =>
    skips ? skips.every(({ reason }) => usual.has(withoutNumbers(reason))) : anySkips && allSkipped(cases);
  // A process that skipped before its first case may have held any number of cases.
  const countSkipped = ({ cases }: Execution): number => cases?.skipped || Infinity;
  // On a GPU that only ever skipped, the skips of small portions are added up.
  const idleLocations = new Map(
    [...groupBy(skipping, describeLocation)].map(([location, own]) => [location, sum(own, countSkipped)]),
  );
  for (const execution of active) idleLocations.delete(describeLocation(execution));
  return [
    ...groupBy(skipping, ({ slice, portion }) => `${slice?.index ?? ''} ${portionKey(portion)}`).values(),
  ]
    .flatMap((same) => (new Set(same.map(describeLocation)).size > 1 ? [] : same))
    .filter(
      (own) =>
        !isFailure(own.status) &&
        !isUsual(own) &&
        (idleLocations.get(describeLocation(own)) ?? countSkipped(own)) >= MANY_CASES,
    );
}

function explainUnlikelySkip(execution: Execution): string {
  const reason = execution.skips?.[0]?.reason;
  return (
    `all its cases were skipped on ${describeLocation(execution)}${reason ? ` ("${reason}")` : ''}, while others ran elsewhere. ` +
    'Use --rerun on another GPU, or --allow-skipped if that is expected'
  );
}

function describeLocation({ record, gpus }: Execution): string {
  return `${gpus.length > 0 ? `GPU ${gpus.join(', ')} of ` : ''}${record.header.host}`;
}
