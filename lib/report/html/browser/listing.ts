// The tests or the cases that a filter finds, under a button for each outcome.
import { groupBy, sum } from '../../../base/collections.js';
import { count } from '../../../text/phrases.js';
import type { PageOutcome } from '../data.js';
import { button, element, pagedList } from './dom.js';
import { type Filter, NO_FILTER, formatFilter } from './filter.js';
import { type SearchQuery, parseSearch } from './search.js';

interface ListView<T> {
  node: HTMLElement;
  /** `found` is not yet filtered by outcome. Returns how many items that filter leaves. */
  update: (found: readonly T[], filter: Filter) => number;
}

export function createListing<T extends { outcome: PageOutcome }>(
  known: readonly PageOutcome[],
  kind: 'tests' | 'cases',
  render: (item: T, open: boolean, search: SearchQuery) => HTMLElement,
  choose: (outcomes: string[]) => void,
): ListView<T> {
  const total = sum(known, (outcome) => outcome[kind]);
  const tally = element('b', { role: 'status' });
  const controls = element('div', 'controls', tally);
  const list = element('div', 'found');
  const chips = new Map<string, HTMLElement>();
  let chosen: string[] = [];
  const toggle = (name: string): void =>
    choose(chosen.includes(name) ? chosen.filter((other) => other !== name) : [...chosen, name]);

  const update = (found: readonly T[], filter: Filter): number => {
    chosen = filter.outcomes;
    const byOutcome = groupBy(found, ({ outcome }) => outcome.name);
    const usual = known.flatMap((outcome) => (outcome[kind] > 0 ? outcome.name : []));
    // A shard can have an outcome that no whole test has, and the URL can name any outcome.
    const names = new Set([...usual, ...byOutcome.keys(), ...chosen]);
    for (const name of new Set([...names, ...chips.keys()])) {
      const { words = name, tone = 'idle' } = known.find((outcome) => outcome.name === name) ?? {};
      const chip = chips.get(name) ?? controls.appendChild(button(`chip ${tone}`, () => toggle(name)));
      chips.set(name, chip);
      chip.hidden = !names.has(name);
      chip.textContent = `${byOutcome.get(name)?.length ?? 0} ${words}`;
      chip.setAttribute('aria-pressed', String(chosen.includes(name)));
    }
    const shown = chosen.length > 0 ? found.filter(({ outcome }) => chosen.includes(outcome.name)) : found;
    const all = count(total, kind.slice(0, -1));
    tally.textContent = shown.length < total ? `${shown.length} of ${all}` : all;
    const search = parseSearch(filter.words, filter.inOutput);
    const isFiltered = formatFilter(filter) !== formatFilter(NO_FILTER);
    const opensFirst = shown.length === 1 ? isFiltered : search.inOutput && search.terms.length > 0;
    const rows = pagedList(shown, 20, (item, position) => render(item, opensFirst && position === 0, search));
    list.replaceChildren(shown.length > 0 ? rows : '');
    return shown.length;
  };
  return { node: element('div', { id: kind }, controls, list), update };
}
