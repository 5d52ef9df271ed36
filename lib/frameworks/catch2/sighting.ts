// Works out each case's result from a report that names only some of them.
import { isDeepStrictEqual } from 'node:util';
import type { CaseResult } from '../../model/cases.js';
import type { CaseListener, Sighting } from '../program.js';
import type { ListedCase } from './listing.js';
import { type Report, count, nameFinder, resultsOf } from './report.js';

export const IDENTITY = { framework: 'Catch2', skipCode: 4 };

/**
 * Tells the listener what is certain. `names` are the cases that were to run. Those that the report does not
 * mention have passed, if the totals then add up.
 */
export function conclude(
  report: Report,
  names: readonly string[] | undefined,
  tagged: readonly ListedCase[] | undefined,
  listener: CaseListener,
): Sighting {
  const { totals } = report;
  const find = nameFinder(names ?? []);
  const known = new Set(names);
  const mayFail = new Set(tagged?.flatMap((listed) => (listed.mayFail ? listed.name : [])));
  const trustsFailures =
    !totals || (totals.failed > 0 && (report.expectedFailures === 0 || tagged !== undefined));
  const fatal = report.fatal === undefined ? undefined : find(report.fatal);
  const results = resultsOf(
    report.mentions
      .map((mention) => ({ ...mention, name: find(mention.name) }))
      // Any other name is that of a case in a child process.
      .filter(({ name }) => !names || known.has(name))
      .filter(
        ({ name, status }) => status !== 'failed' || name === fatal || (trustsFailures && !mayFail.has(name)),
      ),
  );

  const [only] = names?.length === 1 ? names : [];
  const unfinished = fatal ?? (totals ? undefined : only);
  const running =
    unfinished === undefined ? undefined : { name: unfinished, message: results.get(unfinished)?.message };
  if (running) results.delete(running.name);
  else if (totals && totals.ran === names?.length) {
    // Some reporters name no case, and a case can fail without a word by passing under [!shouldfail].
    const alike =
      (['failed', 'skipped'] as const).find((status) => totals[status] === totals.ran) ?? 'passed';
    const rest = names
      .filter((name) => !results.has(name))
      .map((name): CaseResult => ({ name, status: alike, seconds: 0 }));
    if (isDeepStrictEqual(count([...results.values(), ...rest]), totals))
      for (const result of rest) results.set(result.name, result);
  }
  for (const result of results.values()) {
    listener.started({ name: result.name });
    listener.finished(only === undefined ? result : { ...result, first: true });
  }
  if (running) listener.started({ name: running.name });

  const named = count(results.values());
  const cases =
    totals && fatal !== undefined
      ? { ...totals, ran: totals.ran - 1, failed: totals.failed - 1 }
      : (totals ?? named);
  // The order of the cases may be random, so after a death there is no telling which of them have passed.
  const lacksOnlyPasses = totals
    ? fatal !== undefined && named.failed === cases.failed && named.skipped === cases.skipped
    : named.failed > 0;
  const observed =
    (totals ? isDeepStrictEqual(named, cases) : running !== undefined) ||
    (names !== undefined && lacksOnlyPasses);
  const isCounted = totals !== undefined || running !== undefined;
  // --abort stops at a failure.
  const stoppedShort = cases.failed > 0 && cases.ran < (names?.length ?? 0);
  return {
    ...IDENTITY,
    observed,
    whyUnobserved: observed ? undefined : 'Catch2 did not name all the cases that it ran',
    cases,
    announced: totals && !running && !stoppedShort ? totals.ran : isCounted ? names?.length : undefined,
    progress: running || !totals ? 'in-case' : stoppedShort ? 'between-cases' : 'complete',
    running,
  };
}
