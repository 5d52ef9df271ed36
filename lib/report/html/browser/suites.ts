// Each suite's own verdict, and what it ran on.
import { groupBy } from '../../../base/collections.js';
import { count } from '../../../text/phrases.js';
import { printableLine } from '../../../text/printable.js';
import { element, section } from './dom.js';
import { verdictBadge } from './labels.js';
import type { ShownReport, ShownSuite } from './model.js';

export function renderSuites({ suites }: ShownReport): HTMLElement | undefined {
  if (suites.length === 0) return undefined;
  return section('suites', suites.length > 1 ? 'Suites' : 'Suite', undefined, ...suites.map(renderSuite));
}

function renderSuite({ title, verdict, facts, tests }: ShownSuite): HTMLElement {
  const counts = [...groupBy(tests, ({ outcome }) => outcome)].map(
    ([{ words }, alike]) => `${alike.length} ${words}`,
  );
  const entries = facts.map(([label, value]) =>
    element('div', {}, element('dt', {}, label), element('dd', {}, printableLine(value))),
  );
  return element(
    'div',
    'card suite',
    element('h3', {}, verdictBadge(verdict), ' ', title),
    element('p', 'muted', `${count(tests.length, 'test')}: ${counts.join(', ')}`),
    element('dl', {}, ...entries),
  );
}
