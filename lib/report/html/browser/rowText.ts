// The words on a test's line. The line shows them, and the search looks through them.
import { unique } from '../../../base/collections.js';
import { formatDuration } from '../../../text/duration.js';
import type { PageOutcome } from '../data.js';
import { formatCount, joinFacts } from './format.js';
import type { Test } from './model.js';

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

export function statusWords({ name, words }: PageOutcome): string {
  return name === 'missing' ? 'no result' : words;
}
