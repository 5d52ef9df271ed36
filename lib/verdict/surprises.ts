// Entries of `--known-failures` that are out of date: what they name has passed, or does not exist.
import { addToGroup, unique } from '../base/collections.js';
import { displayName } from '../model/tests.js';
import { readCaseFile } from '../record/caseFiles.js';
import type { KnownFailure } from '../record/events.js';
import type { Execution } from '../record/runRecord.js';
import { listSome } from '../text/phrases.js';
import { KnownFailures, knownFailuresIn } from './knownFailures.js';
import { type SuiteResult, type TestResult, hasNoResult, latestRecords } from './model.js';

/** One sentence for each entry that is not marked flaky and names something that passed. */
export function unexpectedPasses(tests: readonly TestResult[]): string[] {
  const passed = new Map<string, string[]>();
  const note = (entries: readonly KnownFailure[], name: string): void => {
    const [entry] = entries;
    if (entry && !entries.some(({ flaky }) => flaky))
      addToGroup(passed, `${entry.source}: ${entry.reason}`, name);
  };
  for (const test of tests) {
    const { deciding } = test.worst;
    if (!deciding || knownFailuresIn(deciding).entries.length === 0) continue;
    if (passedWhole(test)) note(knownFailuresIn(deciding).naming(test), displayName(test));
    const stillFailing = new Set(
      test.caseResults.flatMap(({ name, outcome }) => (outcome === 'flaky' ? [] : name)),
    );
    for (const execution of test.parts.flatMap(({ counted }) => counted)) {
      const known = knownFailuresIn(execution);
      for (const { name, status } of casesIn(execution, known))
        if (status === 'passed' && !stillFailing.has(name)) note(known.naming(test, name), name);
    }
  }
  return [...passed].map(
    ([entry, names]) => `${listSome(unique(names))} passed, but is listed as a known failure (${entry})`,
  );
}

/** All slices must be in view, since the known failure may be in another shard's slice. */
function passedWhole({ outcome, parts, cases }: TestResult): boolean {
  const fraction = parts.reduce((total, { slice }) => total + 1 / (slice?.total ?? 1), 0);
  return (
    (outcome === 'passed' || outcome === 'flaky') &&
    fraction > 1 - 1e-9 &&
    (!cases || cases.ran > cases.skipped)
  );
}

/** Names the entries that match nothing in any of the suites. */
export function idleEntryNotices(suites: readonly SuiteResult[]): string[] {
  const entryKey = (entry: KnownFailure): string => JSON.stringify([entry.test, entry.case, entry.component]);
  const listed = new Map<string, KnownFailure>();
  const used = new Set<string>();
  for (const suite of suites) {
    const entries = new Map(
      latestRecords(suite.shards)
        .flatMap(({ header }) => header.knownFailures ?? [])
        .map((entry) => [entryKey(entry), entry]),
    );
    for (const [key, entry] of entries) listed.set(key, entry);
    if (entries.size > 0)
      for (const entry of mayMatch(suite, new KnownFailures([...entries.values()])))
        used.add(entryKey(entry));
  }
  const idle = [...listed].flatMap(([key, entry]) =>
    used.has(key) ? [] : `${entry.case ?? entry.test ?? ''} (${entry.source})`,
  );
  return idle.length === 0 ? [] : [`these known failures match nothing that was selected: ${listSome(idle)}`];
}

/** The entries that name something in the suite, or may name something that its records do not show. */
function mayMatch({ shards, header, planned, tests }: SuiteResult, known: KnownFailures): Set<KnownFailure> {
  if (!planned || planned.rerunOf) return new Set(known.entries);
  const found = new Set<KnownFailure>();
  // Every shard records the whole plan, but only its own cases.
  const plan = shards.flatMap(({ attempts }) => attempts).find((record) => record.planned);
  for (const { component, tests: names } of plan?.planParts ?? [])
    for (const { name } of names) for (const entry of known.naming({ component, name })) found.add(entry);

  let seesAllCases = shards.length === header.shard.total;
  for (const test of tests) {
    seesAllCases &&= !test.cases?.missing && !test.parts.some(({ outcome }) => hasNoResult(outcome));
    for (const { name } of test.caseResults) for (const entry of known.naming(test, name)) found.add(entry);
    for (const execution of test.parts.flatMap(({ counted }) => counted)) {
      let lines = 0;
      for (const { name } of casesIn(execution, known)) {
        lines++;
        for (const entry of known.naming(test, name)) found.add(entry);
      }
      if (execution.caseFile !== undefined && lines < (execution.cases?.ran ?? 0)) seesAllCases = false;
    }
  }
  if (!seesAllCases) for (const entry of known.entries) if (entry.case !== undefined) found.add(entry);
  return found;
}

function casesIn({ caseFile }: Execution, { entries }: KnownFailures): ReturnType<typeof readCaseFile> | [] {
  return caseFile !== undefined && entries.some((entry) => entry.case !== undefined)
    ? readCaseFile(caseFile)
    : [];
}
