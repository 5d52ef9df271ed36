// All tests, with search, status filters and order.
import { groupBy, unique } from '../../../base/collections.js';
import { printableLine } from '../../../text/printable.js';
import { button, checkbox, element, pagedList, section } from './dom.js';
import { type Filter, NO_FILTER, type Show, findTests, formatFilter, parseFilter } from './filter.js';
import { formatCount, formatNumber } from './format.js';
import { jumpTo } from './header.js';
import type { Results } from './model.js';
import { parseSearch } from './search.js';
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
  let wasTyping = false;
  const change = (changes: Partial<Filter>, isTyping = false): void => {
    const before = formatFilter(filter);
    filter = { ...filter, ...changes };
    refresh();
    if (formatFilter(filter) === before) return;
    try {
      // Back undoes one change, and all the letters of a search are one.
      history[isTyping && wasTyping ? 'replaceState' : 'pushState'](null, '', formatFilter(filter));
    } catch {
      // A sandboxed frame may not change its address. The list works without.
    }
    wasTyping = isTyping;
  };

  const search = createSearch((words) => change({ words }, true));
  search.addEventListener('keydown', ({ key }) => {
    if (key === 'Enter')
      (list.querySelector('.output .match') ?? list.querySelector('.match'))?.scrollIntoView({
        block: 'center',
      });
  });
  const [outputLabel, inOutput] = checkbox('Also in output', (on) => change({ inOutput: on }));
  const place = createSelect('Suite or shard', placesOf(results), (value) => change({ place: value }));
  const order = createSelect('Order', ORDERS, (value) => change({ order: value }));
  const unsearched = element('p', 'unsearched muted', describeUnsearched(results));
  const strangePlace = element('option');
  const chips = new Map<string, HTMLElement>();
  const addChip = (name: string): void => {
    if (chips.has(name)) return;
    const chip = button(
      `chip ${results.outcomes.find((known) => known.name === name)?.tone ?? 'idle'}`,
      () => {
        const others = filter.outcomes.filter((other) => other !== name);
        change({ outcomes: others.length < filter.outcomes.length ? others : [...others, name] });
      },
    );
    chips.set(name, chip);
    clear.before(chip);
  };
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
    const byOutcome = groupBy(found, ({ outcome }) => outcome.name);
    const { outcomes } = filter;
    const shown =
      outcomes.length > 0 ? found.filter(({ outcome }) => outcomes.includes(outcome.name)) : found;
    // The address may name an outcome or a shard that this report lacks. The controls show it all the same.
    for (const name of outcomes) addChip(name);
    for (const [name, chip] of chips) {
      const words = results.outcomes.find((known) => known.name === name)?.words ?? name;
      chip.textContent = `${formatNumber(byOutcome.get(name)?.length ?? 0)} ${words}`;
      chip.setAttribute('aria-pressed', String(outcomes.includes(name)));
    }
    strangePlace.remove();
    if (![...place.options].some(({ value }) => value === filter.place)) {
      strangePlace.value = filter.place;
      strangePlace.textContent = `${filter.place} (not in this report)`;
      place.append(strangePlace);
    }
    place.hidden = place.options.length < 2;
    unsearched.hidden = !filter.inOutput;
    if (search.value !== filter.words) search.value = filter.words;
    inOutput.checked = filter.inOutput;
    place.value = filter.place;
    order.value = ORDERS.some(([value]) => value === filter.order) ? filter.order : '';
    clear.hidden = formatFilter(filter) === formatFilter(NO_FILTER);
    const all = formatCount(results.tests.length, 'test');
    tally.textContent = shown.length < results.tests.length ? `${formatNumber(shown.length)} of ${all}` : all;
    const wanted = parseSearch(filter.words, filter.inOutput);
    const opensFirst = shown.length === 1 ? !clear.hidden : wanted.inOutput && wanted.terms.length > 0;
    list.replaceChildren(
      shown.length === 0
        ? element('p', 'empty muted', 'No test matches.')
        : pagedList(shown, 50, (test, position) => renderTestRow(test, opensFirst && position === 0, wanted)),
    );
  }

  const node = section(
    'tests',
    'Tests',
    tally,
    element('div', { class: 'controls', role: 'search' }, search, outputLabel, place, order),
    unsearched,
    element('div', 'controls', clear),
    list,
  );
  for (const { name, tests } of results.outcomes) if (tests > 0) addChip(name);
  const show: Show = (wanted) => {
    change({ ...NO_FILTER, ...wanted });
    jumpTo(node.querySelector('h2') ?? node);
  };
  const readAddress = (): void => {
    filter = parseFilter(location.hash);
    wasTyping = false;
    refresh();
    if (location.hash.length > 1) jumpTo(node.querySelector('h2') ?? node);
  };
  const followAddress = (): void => {
    addEventListener('hashchange', readAddress);
    readAddress();
  };
  return { node, show, followAddress };
}

function describeUnsearched({ outcomes, outputs, suites, tests }: Results): string {
  const passed = outcomes.find(({ name }) => name === 'passed')?.tests ?? 0;
  const cut = outputs.shortened + outputs.dropped;
  const gaps = [
    passed > 0 && `the output of ${formatCount(passed, 'passed test')}`,
    cut > 0 && `what this page cut from ${formatCount(cut, 'output')}`,
    tests.some(({ cases }) => cases) && 'the cases that this page does not list',
    'the middle of long logs',
  ];
  const folders = suites.flatMap(({ records }) => records.map(({ folder }) => `${folder || '.'}/logs`));
  return (
    `Not searched: ${gaps.filter(Boolean).join('; ')}. ` +
    `The whole logs are in ${printableLine(folders.slice(0, 3).join(', '))}${folders.length > 3 ? ' and so on' : ''}, from this page's folder.`
  );
}

function createSearch(change: (words: string) => void): HTMLInputElement {
  const search = element('input', {
    type: 'search',
    placeholder: 'Search tests, or a "phrase" (press /)',
    'aria-label': 'Search tests',
    'aria-keyshortcuts': '/',
    spellcheck: 'false',
  });
  search.addEventListener('input', () => change(search.value));
  addEventListener('keydown', (event) => {
    if (event.key !== '/' || event.target === search || event.ctrlKey || event.metaKey) return;
    if (document.querySelector('dialog[open]')) return;
    event.preventDefault();
    search.closest('section')?.scrollIntoView();
    search.focus();
    search.select();
  });
  return search;
}

function createSelect(label: string, choices: Choice[], change: (value: string) => void): HTMLSelectElement {
  const select = element('select', { 'aria-label': label });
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
