// The script of report.html.
import { CASES_ID, DATA_ID, type PageData, type PageTest, TESTS_ID } from '../data.js';
import { inflate, loadCases, readJson } from './load.js';
import { element } from './dom.js';
import { renderCauses, renderOthers } from './findings.js';
import { renderHeader, renderMessages } from './header.js';
import { createLookup } from './lookup.js';
import { type ShownReport, unpack } from './model.js';
import { renderSuites } from './suites.js';
import { renderTimeline } from './timeline.js';

const [data, tests, cases] = [DATA_ID, TESTS_ID, CASES_ID].map(readJson);
document.body.replaceChildren(element('main', { 'aria-busy': 'true' }));
void inflate(tests).then((packed) => showResults(unpack(data as PageData, packed as PageTest[])));

function showResults(results: ShownReport): void {
  const lookup = results.tests.length > 0 ? createLookup(results) : undefined;
  const show = lookup?.show ?? ((): void => undefined);
  const sections = [
    renderCauses(results),
    renderOthers(results),
    renderTimeline(results, show),
    lookup?.node,
    renderSuites(results),
  ].filter((node) => node !== undefined);

  document.body.replaceChildren(
    renderHeader(results, sections, show),
    element('main', {}, ...renderMessages(results), ...sections),
  );
  lookup?.followUrl();
  void loadCases(results, cases);
}
