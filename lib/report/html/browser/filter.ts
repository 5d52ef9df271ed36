// Which tests and cases the lists show. The filter is kept in the URL's hash, so that a view can be linked to.
import { memoize } from '../../../base/collections.js';
import { explainCase } from './cases.js';
import { statusWords } from './labels.js';
import { type ShownCase, type ShownReport, type ShownTest, onShard } from './model.js';
import { parseSearch } from './search.js';
import { locateTest } from './testRow.js';

export interface Filter {
  words: string;
  inOutput: boolean;
  /** Empty means all. */
  outcomes: string[];
  /** A suite's position from 1, and perhaps a shard: `1` or `1/3`. Empty means everywhere. */
  scope: string;
  order: string;
}

/** Brings the list into view, with this filter in place of the present one. */
export type Show = (filter: Partial<Filter>) => void;

export const NO_FILTER: Filter = { words: '', inOutput: false, outcomes: [], scope: '', order: '' };

export function parseFilter(hash: string): Filter {
  const fields = new URLSearchParams(hash.slice(1));
  return {
    words: fields.get('q') ?? '',
    inOutput: fields.has('output'),
    outcomes: fields.getAll('status'),
    scope: fields.get('in') ?? '',
    order: fields.get('order') ?? '',
  };
}

export function formatFilter({ words, inOutput, outcomes, scope, order }: Filter): string {
  const fields = [
    ['q', words],
    ['output', inOutput ? '1' : ''],
    ...outcomes.map((outcome) => ['status', outcome]),
    ['in', scope],
    ['order', order],
  ];
  return `#${new URLSearchParams(fields.filter(([, value]) => value !== '')).toString()}`;
}

/** The tests that match, whatever their outcome: the status buttons count these. */
export function findTests(
  { tests, suites }: ShownReport,
  { words, inOutput, scope, order }: Filter,
): ShownTest[] {
  const { terms } = parseSearch(words, inOutput);
  // The location matches only by whole words: every row says "shard", which a search for "sha" must not find.
  const wholeWords = memoize((term: RegExp) => new RegExp(`(?<!\\w)${term.source}(?!\\w)`, 'i'));
  const mentions = (test: ShownTest, term: RegExp): boolean =>
    [test.name, statusWords(test.outcome), test.explanation, test.origin ?? ''].some((text) =>
      term.test(text),
    ) ||
    wholeWords(term).test(cachedLocation(test)) ||
    (inOutput && matchesOutput(test, term));
  const [suite = 0, shard = 0] = scope.split('/').map(Number);
  const found = (shard === 0 ? tests : tests.flatMap((test) => onShard(test, shard) ?? [])).filter(
    (test) =>
      (suite === 0 || test.suite === suites[suite - 1]) && terms.every((term) => mentions(test, term)),
  );
  return sort(found, order);
}

/** Like `findTests`. A case must match every term by itself; its test's text does not count. */
export function findCases({ suites }: ShownReport, cases: readonly ShownCase[], filter: Filter): ShownCase[] {
  const { terms, inOutput } = parseSearch(filter.words, filter.inOutput);
  const mentions = (result: ShownCase, term: RegExp): boolean =>
    term.test(result.name) ||
    term.test(statusWords(result.outcome)) ||
    term.test(explainCase(result)) ||
    (inOutput && term.test(result.details?.excerpt ?? ''));
  const [suite = 0, shard = 0] = filter.scope.split('/').map(Number);
  const found = cases.filter(
    (result) =>
      (suite === 0 || result.execution.test.suite === suites[suite - 1]) &&
      (shard === 0 || result.execution.part?.shard === shard) &&
      terms.every((term) => mentions(result, term)),
  );
  return sort(found, filter.order);
}

const cachedLocation = memoize(locateTest);

function sort<T extends ShownTest | ShownCase>(found: T[], order: string): T[] {
  if (order === 'slowest') return found.sort((a, b) => b.seconds - a.seconds);
  const collator = new Intl.Collator('en', { numeric: true });
  return order === 'name' ? found.sort((a, b) => collator.compare(a.name, b.name)) : found;
}

function matchesOutput({ parts }: ShownTest, term: RegExp): boolean {
  return parts.some(
    ({ executions, details }) =>
      term.test(details?.evidence ?? '') ||
      executions.some(({ output = '', cause }) => term.test(output) || term.test(cause)),
  );
}
