// The script of history.html.
import { groupBy } from '../../../base/collections.js';
import { isWebAddress } from '../../../text/markup.js';
import { count } from '../../../text/phrases.js';
import * as page from '../historyData.js';
import { type DomChild, element, pagedList } from './dom.js';
import { renderGridHead, renderGridRow, renderLegend, renderTotals } from './grid.js';
import { inflate, readJson } from './load.js';
import { type SearchQuery, markTerms, parseSearch } from './search.js';
import { renderThemeSwitch } from './theme.js';

const FIRST_ROWS = 5;
const FIRST_GROUPS = 10;

const history = readJson(page.HISTORY_ID) as page.PageHistory;
void inflate(readJson(page.ROWS_ID)).then((rows) => showHistory(rows as page.PageRow[]));

function showHistory(rows: readonly page.PageRow[]): void {
  const main = element('main');
  const input = element('input', {
    type: 'search',
    placeholder: 'Find a test or case',
    'aria-label': 'Find a test or case',
  });
  const update = (): void => {
    const search = parseSearch(input.value, false);
    const found = rows.filter(({ name, detail }) =>
      search.terms.every((term) => term.test(`${name} ${detail}`)),
    );
    const byGroup = groupBy(found, ({ group }) => group);
    main.replaceChildren(
      ...renderNotes(
        'Records that could not be read',
        history.unread.map((text) => ({ text })),
      ),
      ...history.archs.map((arch) => renderArch(arch, byGroup, search)),
    );
  };
  input.addEventListener('input', update);
  update();
  const title = element('h1', {}, `History of ${count(history.nights.length, 'night')}`);
  const top = element('div', 'top', title, element('nav', {}, input, renderThemeSwitch()));
  const span = element('p', 'muted', `From ${history.nights[0]} to ${history.nights.at(-1)}`);
  document.body.replaceChildren(element('header', {}, top, span, renderLegend()), main);
}

function renderArch(
  arch: page.PageArch,
  rows: ReadonlyMap<number, page.PageRow[]>,
  search: SearchQuery,
): HTMLElement {
  const sections = arch.sections.flatMap(({ list, title, commits, groups }) => {
    const shown = groups.filter(({ id }) => rows.has(id));
    if (shown.length === 0) return [];
    const renderGroup = (group: (typeof groups)[number]): HTMLElement => {
      const inGroup = rows.get(group.id) ?? [];
      const isCut = inGroup.length < group.size && search.terms.length === 0;
      return element(
        'div',
        'group',
        element(
          'p',
          {},
          renderLink(group),
          isCut && element('span', 'why', `${inGroup.length} of them are here`),
        ),
        pagedList(inGroup, FIRST_ROWS, (row) =>
          renderGridRow(row, markTerms(search, row.name), history.nights),
        ),
      );
    };
    return element(
      'div',
      { class: 'card', 'data-list': list },
      element('h3', {}, title),
      commits.length > 0 && element('p', 'commits', ...commits.map(renderLink)),
      renderGridHead(history.nights),
      pagedList(shown, FIRST_GROUPS, renderGroup),
    );
  });
  return element(
    'section',
    'nights',
    element('h2', {}, arch.title),
    renderTotals(arch.seconds, history.nights),
    ...sections,
    sections.length === 0 &&
      search.terms.length > 0 &&
      element('p', 'empty', 'Nothing listed has that name.'),
    ...arch.notes.flatMap(({ title, lines }) => renderNotes(title, lines)),
  );
}

function renderNotes(title: string, lines: readonly page.PageLink[]): HTMLElement[] {
  const list = pagedList(lines, FIRST_GROUPS, (line) => element('p', {}, renderLink(line)));
  return lines.length === 0 ? [] : [element('div', 'messages idle', element('h3', {}, title), list)];
}

function renderLink({ text, url = '' }: page.PageLink): DomChild {
  return isWebAddress(url) ? element('a', { href: url, rel: 'noreferrer' }, text) : element('span', {}, text);
}
