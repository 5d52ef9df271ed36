// The script of report.html.
import { DATA_ID, type PageData } from '../data.js';
import { element } from './dom.js';
import { renderFailures } from './failures.js';
import { renderHeader, renderMessages } from './header.js';
import { unpack } from './model.js';
import { renderSuites } from './suites.js';
import { createTestList } from './testList.js';
import { renderTimeline } from './timeline.js';

const results = unpack(JSON.parse(document.getElementById(DATA_ID)?.textContent ?? '') as PageData);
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
