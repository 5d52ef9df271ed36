// The single lines that stand for a whole run, a suite or a group of results.
import { groupBy } from '../base/collections.js';
import { isFailure } from '../model/status.js';
import { formatDuration } from '../text/duration.js';
import { count } from '../text/phrases.js';
import { shortenName, truncate } from '../text/printable.js';
import {
  type Report,
  type SuiteResult,
  type TestResult,
  countOutcomes,
  hasNoResult,
  latestRecords,
  sumCases,
} from '../verdict/model.js';
import { countCaseOutcomes } from './caseCounts.js';
import { type ReportedCause, type Findings, buildFindings, namesIn } from './findings.js';
import { describeCounts, listCounts } from './wording.js';

const MOST_NAMES = 10;

/**
 * `900 cases in 2 tests: 897 passed, 3 failed; 4 tests: 4 passed`. The second part counts the tests whose outcome
 * the counts of cases do not show.
 */
export function describeTotals(suites: readonly SuiteResult[]): string {
  const tests = suites.flatMap((suite) => suite.tests);
  const withCases = tests.filter(({ cases }) => cases && cases.ran + cases.missing > 0);
  const totals = sumCases(withCases.flatMap(({ cases }) => cases ?? []));
  if (!totals) return describeCounts(countOutcomes(tests));

  const counts = countCaseOutcomes(withCases);
  const others = tests.filter((test) => !isShownByCaseCounts(test));
  const lead = `${count(totals.ran + totals.missing, 'case')} in ${count(withCases.length, 'test')}: ${listCounts(counts)}`;
  if (others.length === 0) return lead;
  const rest = describeCounts(countOutcomes(others));
  // The totals of a failed run must not start with nothing but passes.
  return totals.failed === 0 && others.some(({ outcome }) => isFailure(outcome))
    ? `${rest}; ${lead}`
    : `${lead}; ${rest}`;
}

function isShownByCaseCounts({ outcome, cases, caseResults }: TestResult): boolean {
  if (!cases || cases.ran + cases.missing === 0) return false;
  if (hasNoResult(outcome)) return cases.missing > 0;
  return outcome === 'passed' || outcome === 'skipped' || caseResults[0]?.outcome === outcome;
}

export function describeSuite(suite: SuiteResult, withTotals: boolean): string {
  const { title, header, shards, tests } = suite;
  const present = latestRecords(shards);
  const seconds = present.reduce(
    (most, record) => Math.max(most, (record.lastAt - record.header.at) / 1000),
    0,
  );
  const rounds = tests.reduce(
    (most, { parts, fixture }) =>
      fixture ? most : parts.reduce((mostOfTest, { rate }) => Math.max(mostOfTest, rate?.runs ?? 0), most),
    0,
  );
  return [
    title,
    shards.length > 1
      ? `${present.length} of ${count(shards.length, 'shard')}, the slowest ${formatDuration(seconds)}`
      : `shard ${header.shard.index}/${header.shard.total} in ${formatDuration(seconds)}`,
    rounds > 0 && count(rounds, 'round'),
    withTotals && describeTotals([suite]),
  ]
    .filter(Boolean)
    .join(', ');
}

/** As many of the cause's names as fit in `width`, and a count of the rest. */
export function describeNames(cause: ReportedCause, width: number): string {
  const names = namesIn(cause, MOST_NAMES);
  const list = (amount: number): string =>
    names
      .slice(0, amount)
      .map((name, position) =>
        shortenName(name, names[position - 1] ?? names[1], position > 0 ? width / 3 : width - 20),
      )
      .join(', ') + (cause.size > amount ? ` and ${cause.size - amount} more` : '');
  let amount = names.length;
  while (amount > 1 && list(amount).length > width) amount--;
  return list(amount);
}

/** One line for a group of flaky, suspicious or known failures. */
export function describeTolerated(report: Report, cause: ReportedCause, width: number): string {
  const { example, size, amount, summary, cases, processes } = cause;
  if (size === 1) {
    const name = example.result ? `case ${example.result.name}` : buildFindings(report).labelTest(example);
    return `${shortenName(name, undefined, width)} - ${summary.replace('flaky: ', '')}`;
  }
  if (example.outcome !== 'expected-failure')
    return `${amount}: ${describeNames(cause, width - amount.length - 2)}`;
  const known = [...[...cases.values()].flat(), ...new Set(processes.map(({ test }) => test.worst))];
  const reasons = [...groupBy(known, ({ knownFailure }) => knownFailure?.reason)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([reason = '', { length }]) => `${reason} (${length})`);
  return truncate(`${amount}: ${reasons.slice(0, MOST_NAMES).join('; ')}`, width);
}

export function describeSkip({ reason, cases, tests }: Findings['skips'][number]): string {
  const amounts = [cases > 0 && count(cases, 'case'), tests > 0 && count(tests, 'test')];
  return `${amounts.filter(Boolean).join(' and ')}: ${reason || 'no reason was given'}`;
}
