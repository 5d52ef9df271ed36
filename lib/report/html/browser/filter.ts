// Which tests the list shows. The filter lives in the address, so that a view can be sent to a colleague.
import { memoize } from '../../../base/collections.js';
import type { Results, Test } from './model.js';
import { caseText, rowTextOf } from './rowText.js';
import { parseSearch } from './search.js';

export interface Filter {
  words: string;
  inOutput: boolean;
  /** None means all. */
  outcomes: string[];
  /** A suite's position from 1, and perhaps a shard: `1` or `1/3`. Empty means everywhere. */
  place: string;
  order: string;
}

/** Brings the list into view, with this filter in place of the present one. */
export type Show = (filter: Partial<Filter>) => void;

export const NO_FILTER: Filter = { words: '', inOutput: false, outcomes: [], place: '', order: '' };

export function parseFilter(hash: string): Filter {
  const fields = new URLSearchParams(hash.slice(1));
  return {
    words: fields.get('q') ?? '',
    inOutput: fields.has('output'),
    outcomes: fields.getAll('status'),
    place: fields.get('in') ?? '',
    order: fields.get('order') ?? '',
  };
}

export function formatFilter({ words, inOutput, outcomes, place, order }: Filter): string {
  const fields = [
    ['q', words],
    ['output', inOutput ? '1' : ''],
    ...outcomes.map((outcome) => ['status', outcome]),
    ['in', place],
    ['order', order],
  ];
  return `#${new URLSearchParams(fields.filter(([, value]) => value !== '')).toString()}`;
}

/** The tests that match, whatever their outcome: the status buttons count these. */
export function findTests({ tests, suites }: Results, { words, inOutput, place, order }: Filter): Test[] {
  const { terms } = parseSearch(words, inOutput);
  // Every row says "shard", so the start of a name must not match that.
  const wholeWords = memoize((term: RegExp) => new RegExp(`(?<!\\w)${term.source}(?!\\w)`, 'i'));
  const mentions = (test: Test, term: RegExp): boolean => {
    const { text, where } = searchedIn(test);
    return term.test(text) || wholeWords(term).test(where) || (inOutput && printed(test, term));
  };
  const [suite = 0, shard = 0] = place.split('/').map(Number);
  const found = tests.filter(
    (test) =>
      (suite === 0 || test.suite === suites[suite - 1]) &&
      (shard === 0 || test.parts.some((part) => part.shard === shard)) &&
      terms.every((term) => mentions(test, term)),
  );
  if (order === 'slowest') found.sort((a, b) => b.seconds - a.seconds);
  if (order === 'name') {
    const collator = new Intl.Collator('en', { numeric: true });
    found.sort((a, b) => collator.compare(a.name, b.name));
  }
  return found;
}

const searchedIn = memoize((test: Test): { text: string; where: string } => {
  const { status, name, why, where, time } = rowTextOf(test);
  const cases = test.parts.flatMap((part) => part.cases.map(caseText));
  return { text: [status, name, why, test.origin, time, ...cases].join('\n'), where };
});

function printed({ parts }: Test, term: RegExp): boolean {
  return parts.some(
    ({ executions, evidence = '' }) =>
      term.test(evidence) ||
      executions.some(({ output = '', cause = '' }) => term.test(output) || term.test(cause)),
  );
}
