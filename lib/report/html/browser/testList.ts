// All tests, with search, status filters and order.
import { groupBy, unique } from '../../../base/collections.js';
import { button, checkbox, element, pagedList, section } from './dom.js';
import { type Filter, NO_FILTER, type Show, findTests, formatFilter, parseFilter } from './filter.js';
import { formatCount, formatNumber } from './format.js';
import { jumpTo } from './header.js';
import type { Results } from './model.js';
import { renderTestRow } from './testRow.js';

type Choice = [value: string, label: string];

const ORDERS: Choice[] = [
  ['', 'Worst first'],
  ['slowest', 'Slowest first'],
  ['name', 'By name'],
];

export interface TestList {
  node: HTMLElement;
  show: Show;
  /** Applies the filter in the address, now and whenever it changes. The list must be in the document. */
  followAddress: () => void;
}

export function createTestList(results: Results): TestList {
  let filter = NO_FILTER;
  const change = (changes: Partial<Filter>): void => {
    filter = { ...filter, ...changes };
    refresh();
    try {
      history.replaceState(null, '', formatFilter(filter));
    } catch {
      // A sandboxed frame may not change its address. The list works without.
    }
  };

  const search = createSearch((words) => change({ words }));
  const [outputLabel, inOutput] = checkbox('Also in output', (on) => change({ inOutput: on }));
  const place = createSelect('Suite or shard', placesOf(results), (value) => change({ place: value }));
  const order = createSelect('Order', ORDERS, (value) => change({ order: value }));
  const chips = results.outcomes
    .filter(({ tests }) => tests > 0)
    .map((outcome) => {
      const toggle = (): void => {
        const others = filter.outcomes.filter((name) => name !== outcome.name);
        change({ outcomes: others.length < filter.outcomes.length ? others : [...others, outcome.name] });
      };
      return { outcome, chip: button(`chip ${outcome.tone}`, toggle) };
    });
  const clear = button(
    'quiet',
    () => {
      change(NO_FILTER);
      search.focus();
    },
    'Clear',
  );
  const tally = element('span', { class: 'muted', role: 'status' });
  const list = element('div', 'found');

  function refresh(): void {
    const found = findTests(results, filter);
    const byOutcome = groupBy(found, ({ outcome }) => outcome);
    const { outcomes } = filter;
    const shown =
      outcomes.length > 0 ? found.filter(({ outcome }) => outcomes.includes(outcome.name)) : found;
    for (const { outcome, chip } of chips) {
      chip.textContent = `${formatNumber(byOutcome.get(outcome)?.length ?? 0)} ${outcome.words}`;
      chip.setAttribute('aria-pressed', String(outcomes.includes(outcome.name)));
    }
    if (search.value !== filter.words) search.value = filter.words;
    inOutput.checked = filter.inOutput;
    place.value = filter.place;
    order.value = filter.order;
    clear.hidden = formatFilter(filter) === formatFilter(NO_FILTER);
    const all = formatCount(results.tests.length, 'test');
    tally.textContent = shown.length < results.tests.length ? `${formatNumber(shown.length)} of ${all}` : all;
    list.replaceChildren(
      shown.length === 0
        ? element('p', 'empty muted', 'No test matches.')
        : pagedList(shown, 50, (test) => renderTestRow(test, shown.length === 1 && !clear.hidden)),
    );
  }

  const node = section(
    'tests',
    'Tests',
    tally,
    element('div', { class: 'controls', role: 'search' }, search, outputLabel, place, order),
    element('div', 'controls', ...chips.map(({ chip }) => chip), clear),
    list,
  );
  const show: Show = (wanted) => {
    change({ ...NO_FILTER, ...wanted });
    jumpTo(node.querySelector('h2') ?? node);
  };
  const readAddress = (): void => {
    if (location.hash.length > 1) {
      show(parseFilter(location.hash));
      return;
    }
    filter = NO_FILTER;
    refresh();
  };
  const followAddress = (): void => {
    addEventListener('hashchange', readAddress);
    readAddress();
  };
  return { node, show, followAddress };
}

function createSearch(change: (words: string) => void): HTMLInputElement {
  const search = element('input', {
    type: 'search',
    placeholder: 'Search tests (press /)',
    'aria-label': 'Search tests',
    'aria-keyshortcuts': '/',
    spellcheck: 'false',
  });
  search.addEventListener('input', () => change(search.value));
  addEventListener('keydown', (event) => {
    if (event.key !== '/' || event.target === search || event.ctrlKey || event.metaKey) return;
    if (document.querySelector('dialog')) return;
    event.preventDefault();
    search.closest('section')?.scrollIntoView();
    search.focus();
    search.select();
  });
  return search;
}

function createSelect(label: string, choices: Choice[], change: (value: string) => void): HTMLSelectElement {
  const select = element('select', { 'aria-label': label, hidden: choices.length < 2 });
  for (const [value, text] of choices) select.append(element('option', { value }, text));
  select.addEventListener('change', () => change(select.value));
  return select;
}

function placesOf({ suites }: Results): Choice[] {
  const places = suites.flatMap(({ title, records, missingShards }, position): Choice[] => {
    const present = records.filter(({ role }) => role !== 'rerun').map(({ shard }) => shard);
    const shards = unique([...present, ...missingShards]).sort((a, b) => a - b);
    const lead = suites.length > 1 ? `${title}, shard` : 'Shard';
    const own = shards.map((shard): Choice => [`${position + 1}/${shard}`, `${lead} ${shard}`]);
    const whole: Choice[] = suites.length > 1 ? [[`${position + 1}`, title]] : [];
    return shards.length > 1 ? [...whole, ...own] : whole;
  });
  return [['', suites.length > 1 ? 'All suites' : 'All shards'], ...places];
}
