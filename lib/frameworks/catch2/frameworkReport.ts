// Works out each case's result from a report that names only some of them.
import { isDeepStrictEqual } from 'node:util';
import type { CaseResult } from '../../model/cases.js';
import type { FrameworkReport } from '../program.js';
import type { Follower } from './follower.js';
import type { ListedCase } from './listing.js';
import { type Catch2Report, countResults, nameFinder, collectResults } from './report.js';

export const IDENTITY = { framework: 'Catch2', skipCode: 4 };

interface KnownCases {
  /** The cases that were to run. */
  names?: readonly string[];
  tagged?: readonly ListedCase[];
  follower: Follower;
  /** The follower sees the true end of a case. False under --durations, where another section may follow. */
  isExact: boolean;
}

/** Sends the certain results to the listener. Cases that the report omits have passed, if the totals add up. */
export function conclude(
  report: Catch2Report,
  { names, tagged, follower, isExact }: KnownCases,
): FrameworkReport {
  const { totals } = report;
  const find = nameFinder(names ?? []);
  const known = new Set(names);
  const mayFail = new Set(tagged?.flatMap((listed) => (listed.mayFail ? listed.name : [])));
  const trustsFailures =
    !totals || (totals.failed > 0 && (report.expectedFailures === 0 || tagged !== undefined));
  const fatal = report.fatal === undefined ? undefined : find(report.fatal);
  const hasDied = !totals || fatal !== undefined;
  const results = collectResults([
    ...follower.ended.filter(({ status }) => hasDied || status !== 'passed'),
    ...report.mentions
      .map((mention) => ({ ...mention, name: find(mention.name) }))
      // Any other name is that of a case in a child process.
      .filter(({ name }) => !names || known.has(name))
      .filter(
        ({ name, status }) => status !== 'failed' || name === fatal || (trustsFailures && !mayFail.has(name)),
      ),
  ]);

  const [only] = names?.length === 1 ? names : [];
  const lastTimed = isExact ? undefined : follower.ended.at(-1)?.name;
  const unfinished = fatal ?? (totals ? undefined : (follower.running ?? only ?? lastTimed));
  const sectionNote =
    fatal === undefined && lastTimed !== undefined && lastTimed !== unfinished
      ? `It may also have been in a later section of ${lastTimed}.`
      : undefined;
  const running =
    unfinished === undefined
      ? undefined
      : { name: unfinished, message: results.get(unfinished)?.message ?? sectionNote };
  // --abort stops at a failure.
  const stoppedShort = totals !== undefined && totals.failed > 0 && totals.ran < (names?.length ?? 0);
  const reached = stoppedShort && follower.order.length > 0 ? follower.order.slice(0, totals.ran) : names;
  if (running) results.delete(running.name);
  else if (totals && totals.ran === reached?.length) {
    // Some reporters name no case, and a [!shouldfail] case that passes fails without any message.
    const alike =
      (['failed', 'skipped'] as const).find((status) => totals[status] === totals.ran) ?? 'passed';
    const rest = reached
      .filter((name) => !results.has(name))
      .map((name): CaseResult => ({ name, status: alike, seconds: 0 }));
    if (isDeepStrictEqual(countResults([...results.values(), ...rest]), totals))
      for (const result of rest) results.set(result.name, result);
  }
  follower.finish(
    [...results.values()].map((result) => (only === undefined ? result : { ...result, first: true })),
    running?.name,
  );

  const named = countResults(results.values());
  const cases =
    totals && fatal !== undefined
      ? { ...totals, ran: totals.ran - 1, failed: totals.failed - 1 }
      : (totals ?? named);
  const ranAll = follower.ended.length === names?.length;
  // If the order of the cases is unknown, nothing shows which of them passed before a crash.
  const lacksOnlyPasses = totals
    ? fatal !== undefined && named.failed === cases.failed && named.skipped === cases.skipped
    : named.failed > 0;
  const observed =
    (totals ? isDeepStrictEqual(named, cases) : running !== undefined || ranAll) ||
    (names !== undefined && lacksOnlyPasses);
  return {
    ...IDENTITY,
    observed,
    whyUnobserved: observed ? undefined : 'Catch2 did not name all the cases that it ran',
    cases,
    // Later versions exit with 42, and earlier ones with the number of failed assertions.
    failureCodes: [42, cases.failed],
    announced: totals && !running && !stoppedShort ? totals.ran : names?.length,
    progress:
      running || (!totals && !ranAll)
        ? 'in-case'
        : !totals
          ? 'after-last-case'
          : stoppedShort
            ? 'between-cases'
            : 'complete',
    running,
  };
}
