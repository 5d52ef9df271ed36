// The conditions that a run's tests ran under. Runs under different conditions neither complete nor mend each other.
import { testKey } from '../model/tests.js';
import type { Header } from '../record/events.js';
import type { Execution, RunRecord } from '../record/runRecord.js';
import { recordedSettings, recordedVariables, variablesThatDiffer } from '../record/settings.js';
import { listSome } from '../text/phrases.js';

/** A cache by the later header, then by run and component: 50,000 failures may each need the same answer. */
const knownDifferences = new WeakMap<Header, Map<string, string>>();

export function recordedVersion(header: Header): string {
  const version = header.rocmVersion === undefined ? 'no ROCm version' : `ROCm ${header.rocmVersion}`;
  return [version, recordedSettings(header).buildConfig ?? []].flat().join(' ');
}

/** Each recorded condition and its value, as text. An older record, or one of other components, has fewer. */
export function describeConditions(header: Header): Map<string, string> {
  const { seed } = recordedSettings(header);
  const conditions = new Map([['the build', recordedVersion(header)]]);
  if (header.buildId !== undefined) conditions.set("the build's manifest", `build ${header.buildId}`);
  if (seed !== undefined) conditions.set('the seed', `seed ${seed}`);
  return new Map([...conditions, ...describeVariables(header)]);
}

/** The conditions that are inherited variables. */
export function describeVariables(header: Header): Map<string, string> {
  const values = recordedVariables(header);
  return new Map(
    Object.keys(header.variables ?? {}).map((name) => [
      `the variable ${name}`,
      name in values ? `${name}=${values[name] ?? ''}` : `${name} unset`,
    ]),
  );
}

/** Such as "the seed (seed 2, not seed 1)". Undefined if they agree on every condition that both recorded. */
export function unlikeConditions(ours: Header, theirs: Header): string | undefined {
  const expected = describeConditions(ours);
  for (const [what, value] of describeConditions(theirs)) {
    const own = expected.get(what) ?? value;
    if (own !== value) return `${what} (${value}, not ${own})`;
  }
  return undefined;
}

/** The variables that differ for the component's tests, as a list for a message. Empty if there are none. */
function unlikeVariables(earlier: Header, later: Header, component: string): string {
  const known = knownDifferences.get(later) ?? new Map<string, string>();
  const key = `${earlier.runId} ${component}`;
  if (!known.has(key))
    knownDifferences.set(later, known.set(key, listSome(variablesThatDiffer(earlier, later, component))));
  return known.get(key) ?? '';
}

/** How a rerun differs from the original. The case filter must match too, or its slices hold other cases. */
export function unlikeRerun(original: Header, rerun: Header): string | undefined {
  const [ours, theirs] = [original, rerun].map(({ caseFilter }) => caseFilter ?? 'no filter');
  const variables = rerun.components.map(({ name }) => unlikeVariables(original, rerun, name)).find(Boolean);
  return (
    unlikeConditions(original, rerun) ??
    (ours === theirs ? undefined : `the case filter (${theirs ?? ''}, not ${ours ?? ''})`) ??
    (variables && `the environment (${variables})`)
  );
}

/** The keys of the tests that `--case` or an ignore list narrowed to other cases in one record than in the other. */
export function narrowedOtherwise(a: RunRecord, b: RunRecord): Set<string> {
  const [ours, theirs] = [a, b].map(
    ({ planned }) => new Map(planned?.narrowed?.map((test) => [testKey(test), test.digest ?? 0])),
  );
  const keys = [...(ours?.keys() ?? []), ...(theirs?.keys() ?? [])];
  return new Set(keys.filter((key) => ours?.get(key) !== theirs?.get(key)));
}

/** What a later run of the same plan changed or relaxed, so that its pass cannot mend this failure. */
export function easedSince(failure: Execution, later: Execution): string | undefined {
  const [before, { header }] = [failure.record.header, later.record];
  if (header.caseFilter !== undefined && header.caseFilter !== before.caseFilter) return header.caseFilter;
  const variables = unlikeVariables(before, header, failure.component);
  if (variables !== '') return `another environment (${variables})`;
  if (failure.digest !== undefined && failure.digest !== (later.digest ?? failure.digest))
    return 'another definition of the test (its command, variables, properties or profile)';
  if (failure.status !== 'timeout' && !failure.caseResults?.some(({ status }) => status === 'timeout'))
    return undefined;
  const knowsLimits = failure.timeoutSeconds !== undefined && later.timeoutSeconds !== undefined;
  const isLooser = (limit: 'timeoutSeconds' | 'caseTimeoutSeconds'): boolean => {
    if (knowsLimits) return (later[limit] ?? Infinity) > (failure[limit] ?? Infinity);
    // A record of version 1 has only its flags. A limit that was not given may be the longer one.
    const [then, now] = [recordedSettings(before)[limit], recordedSettings(header)[limit]];
    return then === undefined || now === undefined ? then !== now : now > then;
  };
  return isLooser('timeoutSeconds') || isLooser('caseTimeoutSeconds') ? 'another time limit' : undefined;
}
