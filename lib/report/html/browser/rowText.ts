// The words on a test's line. The line shows them, and the search looks through them.
import { groupBy, unique } from '../../../base/collections.js';
import { formatDuration } from '../../../text/duration.js';
import type { PageOutcome } from '../data.js';
import { describeCases, formatCount, joinFacts } from './format.js';
import type { Case, Test } from './model.js';

export interface RowText {
  status: string;
  name: string;
  why: string;
  where: string;
  time: string;
}

export function rowTextOf({ name, origin, outcome, parts, seconds, suite, fixture }: Test): RowText {
  const shards = unique(parts.map(({ shard }) => shard));
  const slices = parts.filter(({ slice }) => slice !== undefined);
  const alike = slices.filter((part) => part.outcome === outcome).length;
  return {
    status: statusWords(outcome),
    name,
    why: parts[0]?.explanation ?? '',
    where: joinFacts(
      origin,
      fixture && 'fixture',
      slices.length > 1 &&
        `${alike < slices.length ? `${alike} of ` : ''}${formatCount(slices.length, 'slice')}`,
      suite.totalShards > 1 && shards.length === 1 && `shard ${shards.join()}`,
    ),
    time: outcome.tone !== 'open' || seconds > 0 ? formatDuration(seconds) : '',
  };
}

export function caseText({ name, explanation, message, evidence }: Case): string {
  return [name, explanation, message, evidence].join('\n');
}

export function statusWords({ name, words }: PageOutcome): string {
  if (name === 'expected-failure') return 'known failure';
  return name === 'missing' ? 'no result' : words;
}

/** One for each framework. */
export function describeCaseTotals(tests: readonly Test[]): string[] {
  const counted = tests.filter(({ cases }) => cases);
  return [...groupBy(counted, ({ framework }) => framework)].map(([framework, own]) => {
    const cases = { ran: 0, passed: 0, skipped: 0, failed: 0, missing: 0 };
    for (const test of own)
      for (const kind of ['ran', 'skipped', 'failed', 'missing'] as const)
        cases[kind] += test.cases?.[kind] ?? 0;
    return describeCases(cases, framework);
  });
}
