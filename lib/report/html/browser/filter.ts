// Which tests the list shows. The filter lives in the address, so that a view can be sent to a colleague.
import { memoize } from '../../../base/collections.js';
import type { Results, Test } from './model.js';
import { rowTextOf } from './rowText.js';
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
  const [suite = 0, shard = 0] = place.split('/').map(Number);
  const found = tests.filter(
    (test) =>
      (suite === 0 || test.suite === suites[suite - 1]) &&
      (shard === 0 || test.parts.some((part) => part.shard === shard)) &&
      terms.every((term) => term.test(searchedText(test)) || (inOutput && printed(test, term))),
  );
  if (order === 'slowest') found.sort((a, b) => b.seconds - a.seconds);
  if (order === 'name') {
    const collator = new Intl.Collator('en', { numeric: true });
    found.sort((a, b) => collator.compare(a.name, b.name));
  }
  return found;
}

const searchedText = memoize((test: Test): string => Object.values(rowTextOf(test)).join('\n'));

function printed({ parts }: Test, term: RegExp): boolean {
  return parts.some(({ executions }) =>
    executions.some(({ output = '', cause = '' }) => term.test(output) || term.test(cause)),
  );
}
