// All tests and cases, with search, status filters and order.
import { sum, unique } from '../../../base/collections.js';
import { count } from '../../../text/phrases.js';
import { printableLine } from '../../../text/printable.js';
import { pushHistory } from './navigation.js';
import { renderCase } from './cases.js';
import { withCases } from './load.js';
import { type DomChild, button, checkbox, element, section } from './dom.js';
import { NO_FILTER, findCases, findTests, formatFilter, parseFilter } from './filter.js';
import type { Filter, Show } from './filter.js';
import { jumpTo } from './header.js';
import { createListing } from './listing.js';
import type { ShownCase, ShownReport } from './model.js';
import { fileLink } from './output.js';
import { renderTestRow } from './testRow.js';

type SelectOption = [value: string, label: string];

const ORDERS: SelectOption[] = [
  ['', 'Worst first'],
  ['slowest', 'Slowest first'],
  ['name', 'By name'],
];

interface Lookup {
  node: HTMLElement;
  show: Show;
  /** Applies the filter in the URL, now and whenever it changes. The list must be in the document. */
  followUrl: () => void;
}

export function createLookup(results: ShownReport): Lookup {
  let filter = NO_FILTER;
  let wasTyping = false;
  const change = (changes: Partial<Filter>, isTyping = false): void => {
    const before = formatFilter(filter);
    filter = { ...filter, ...changes };
    refresh();
    if (formatFilter(filter) === before) return;
    // Each change is one history entry, but consecutive keystrokes in the search box share one.
    void pushHistory(formatFilter(filter), isTyping && wasTyping);
    wasTyping = isTyping;
  };

  const search = createSearch((words) => change({ words }, true));
  search.addEventListener('keydown', ({ key }) => {
    const match = node.querySelector('pre .match') ?? node.querySelector('.match');
    if (key === 'Enter') match?.scrollIntoView({ block: 'center' });
  });
  const [outputLabel, inOutput] = checkbox('Also in output', (on) => change({ inOutput: on }));
  const scope = createSelect('Suite or shard', listScopes(results), (value) => change({ scope: value }));
  const order = createSelect('Order', ORDERS, (value) => change({ order: value }));
  const unsearched = element('p', 'unsearched muted', describeUnsearched(results));
  const unknownScope = element('option');
  const clear = button('quiet', () => change(NO_FILTER), 'Clear');
  clear.addEventListener('click', () => search.focus());
  const choose = (outcomes: string[]): void => change({ outcomes });
  const tests = createListing(results.outcomes, 'tests', renderTestRow, choose);
  const cases = createListing(results.outcomes, 'cases', renderCase, choose);
  const hasCases = results.outcomes.some((outcome) => outcome.cases > 0);
  const empty = element('p', 'empty muted', `No test ${hasCases ? 'or case ' : ''}matches.`);
  const loading = element('div');

  function refresh(): void {
    // The URL may name a shard that this report lacks. The menu shows it anyway.
    unknownScope.remove();
    if (![...scope.options].some(({ value }) => value === filter.scope)) {
      unknownScope.value = filter.scope;
      unknownScope.textContent = `${filter.scope} (not in this report)`;
      scope.append(unknownScope);
    }
    scope.hidden = scope.options.length < 2;
    unsearched.hidden = !filter.inOutput;
    if (search.value !== filter.words) search.value = filter.words;
    inOutput.checked = filter.inOutput;
    scope.value = filter.scope;
    order.value = ORDERS.some(([value]) => value === filter.order) ? filter.order : '';
    clear.hidden = formatFilter(filter) === formatFilter(NO_FILTER);
    const shownTests = tests.update(findTests(results, filter), filter);
    empty.hidden = hasCases || shownTests > 0;
    const listCases = (all: readonly ShownCase[]): false => {
      empty.hidden = shownTests + cases.update(findCases(results, all, filter), filter) > 0;
      return false;
    };
    if (hasCases) loading.replaceChildren(withCases(listCases) || '');
  }

  const node = section(
    'lookup',
    hasCases ? 'Tests and cases' : 'Tests',
    undefined,
    element('div', { class: 'controls', role: 'search' }, search, outputLabel, scope, order, clear),
    unsearched,
    tests.node,
    loading,
    hasCases && cases.node,
    empty,
    renderUnlisted(results),
  );
  const show: Show = (wanted) => {
    change({ ...NO_FILTER, ...wanted });
    jumpTo(node.querySelector('h2') ?? node);
  };
  const readUrl = (): void => {
    filter = parseFilter(location.hash);
    wasTyping = false;
    refresh();
    if (location.hash.length > 1) jumpTo(node.querySelector('h2') ?? node);
  };
  const followUrl = (): void => {
    addEventListener('hashchange', readUrl);
    readUrl();
  };
  return { node, show, followUrl };
}

/** Without this, a case that the page lacks would look like one that does not exist. */
function renderUnlisted({ unlisted: { cases, files }, outcomes }: ShownReport): DomChild {
  const missing = sum(outcomes, (outcome) => (outcome.name === 'missing' ? outcome.cases : 0));
  const links = files.flatMap((file) => [' ', fileLink(file, printableLine(file))]);
  const where = links.length > 0 ? 'These files list them:' : 'No file beside the records lists them.';
  const notes = [
    missing > 0 && `${count(missing, 'case')} had no result; those that never started are not listed. `,
    cases > 0 && `This page lacks ${count(cases, 'case')} that ran. ${where}`,
  ];
  return element('p', 'unlisted muted', ...notes, ...links);
}

function describeUnsearched({ outcomes, outputs, suites }: ShownReport): string {
  const passed = outcomes.find(({ name }) => name === 'passed')?.tests ?? 0;
  const cut = outputs.shortened + outputs.dropped;
  const gaps = [
    passed > 0 && `the output of ${count(passed, 'passed test')}`,
    cut > 0 && `what this page cut from ${count(cut, 'output')}`,
    outcomes.some(({ cases }) => cases > 0) && 'the messages of cases that this page leaves out',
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
    placeholder: 'Search for words, or a "phrase" (press /)',
    'aria-label': 'Search',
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

function createSelect(
  label: string,
  choices: SelectOption[],
  change: (value: string) => void,
): HTMLSelectElement {
  const select = element('select', { 'aria-label': label });
  for (const [value, text] of choices) select.append(element('option', { value }, text));
  select.addEventListener('change', () => change(select.value));
  return select;
}

function listScopes({ suites }: ShownReport): SelectOption[] {
  const scopes = suites.flatMap(({ title, records, missingShards }, position): SelectOption[] => {
    const present = records.filter(({ role }) => role !== 'rerun').map(({ shard }) => shard);
    const shards = unique([...present, ...missingShards]).sort((a, b) => a - b);
    const lead = suites.length > 1 ? `${title}, shard` : 'Shard';
    const ofShards = shards.map((shard): SelectOption => [`${position + 1}/${shard}`, `${lead} ${shard}`]);
    const whole: SelectOption[] = suites.length > 1 ? [[`${position + 1}`, title]] : [];
    return shards.length > 1 ? [...whole, ...ofShards] : whole;
  });
  return [['', suites.length > 1 ? 'All suites' : 'All shards'], ...scopes];
}
