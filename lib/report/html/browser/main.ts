// The script of report.html.
import { DATA_ID, type PageData, type PageTest, TESTS_ID } from '../data.js';
import { element } from './dom.js';
import { renderFailures } from './failures.js';
import { renderHeader, renderMessages } from './header.js';
import { unpack } from './model.js';
import { renderSuites } from './suites.js';
import { createTestList } from './testList.js';
import { renderTimeline } from './timeline.js';

const readJson = (id: string): unknown => JSON.parse(document.getElementById(id)?.textContent ?? '');
const results = unpack(readJson(DATA_ID) as PageData, readJson(TESTS_ID) as PageTest[]);
const list = results.tests.length > 0 ? createTestList(results) : undefined;
const show = list?.show ?? ((): void => undefined);
const sections = [
  renderFailures(results),
  renderTimeline(results, show),
  list?.node,
  renderSuites(results),
].filter((node) => node !== undefined);

document.body.replaceChildren(
  renderHeader(results, sections, show),
  element('main', {}, ...renderMessages(results), ...sections),
);
list?.followAddress();
