// The top of the page: the verdict, the counts, and what stands in the way of a pass.
import { greatest, sum } from '../../../base/collections.js';
import { formatDuration, formatTimestamp } from '../../../text/duration.js';
import { count } from '../../../text/phrases.js';
import { printableBlock } from '../../../text/printable.js';
import type { PageOutcome, Tone } from '../data.js';
import { button, element, pagedList, setPercentages } from './dom.js';
import type { Show } from './filter.js';
import { joinFacts } from './format.js';
import { verdictBadge } from './labels.js';
import type { ShownReport } from './model.js';
import { renderThemeSwitch } from './theme.js';

export function renderHeader(
  results: ShownReport,
  sections: readonly HTMLElement[],
  show: Show,
): HTMLElement {
  const { verdict, suites, outcomes } = results;
  const title = suites.length > 1 ? count(suites.length, 'suite') : (suites[0]?.title ?? 'No records');
  const links = sections.flatMap((section) => {
    const heading = section.querySelector('h2');
    return heading ? button('quiet', () => jumpTo(heading), heading.textContent) : [];
  });
  return element(
    'header',
    {},
    element(
      'div',
      'top',
      element('h1', {}, verdictBadge(verdict), ' ', title),
      element('nav', { 'aria-label': 'Sections' }, ...links, renderThemeSwitch()),
    ),
    element('p', 'muted', describeRun(results)),
    renderCounts(outcomes, 'cases', show),
    renderCounts(outcomes, 'tests', show),
  );
}

function renderCounts(all: readonly PageOutcome[], kind: 'cases' | 'tests', show: Show): HTMLElement | false {
  const outcomes = all.filter((outcome) => outcome[kind] > 0);
  const total = sum(outcomes, (outcome) => outcome[kind]);
  if (total === 0) return false;
  const row = element('div', `counts ${kind}`, element('b', {}, count(total, kind.slice(0, -1))));
  const bar = element('div', { class: 'shares', 'aria-hidden': 'true' });
  for (const { name, words, tone, [kind]: amount } of outcomes) {
    const number = element('b', {}, String(amount));
    row.append(button(`count ${tone}`, () => show({ outcomes: [name] }), number, ` ${words}`));
    bar.append(setPercentages(element('span', tone), { width: amount / total }));
  }
  row.append(bar);
  return row;
}

export function jumpTo(heading: HTMLElement): void {
  heading.scrollIntoView();
  heading.focus({ preventScroll: true });
}

export function renderMessages(results: ShownReport): HTMLElement[] {
  const { verdict, problems, notices, alerts, outputs, suites } = results;
  const notes = [...notices];
  if (suites.some(({ strict, tests }) => strict && tests.some(({ outcome }) => outcome.tone === 'doubt')))
    notes.push('--strict was given, so flaky and suspicious results count as failures');
  if (outputs.shortened + outputs.dropped > 0) {
    const cuts = [
      outputs.shortened > 0 && `shows only the last lines of ${count(outputs.shortened, 'output')}`,
      outputs.dropped > 0 && `leaves out ${count(outputs.dropped, 'output')}`,
    ];
    notes.push(
      `to stay small, this page ${cuts.filter(Boolean).join(' and ')}; the linked logs are complete`,
    );
  }
  const box = (id: string, tone: Tone, title: string, texts: readonly string[]): HTMLElement[] => {
    const list = pagedList(texts, 8, (text) => element('p', {}, printableBlock(text)));
    const attributes = { id, class: `messages ${tone}`, 'aria-label': title };
    return texts.length === 0 ? [] : [element('section', attributes, element('h2', {}, title), list)];
  };
  const title = verdict === 'unproven' ? 'Why this is unproven' : 'Problems';
  return [
    ...box('alerts', 'doubt', 'Warning', alerts),
    ...box('problems', 'open', title, problems),
    ...box('notices', 'idle', 'Notices', notes),
  ];
}

function describeRun({ suites, exitCode }: ShownReport): string {
  const records = suites.flatMap((suite) => suite.records);
  const current = records.filter(({ role }) => role === 'current');
  const expected = suites.reduce((total, { missingShards }) => total + missingShards.length, current.length);
  const slowest = greatest(current, ({ seconds }) => seconds);
  const first = greatest(records, ({ startedAt }) => -startedAt);
  const total = suites[0]?.totalShards ?? 1;
  return joinFacts(
    expected > 1
      ? `${current.length} of ${expected} shards`
      : total > 1 && `only shard ${slowest?.shard ?? 1} of ${total}`,
    slowest && `${expected > 1 ? 'the slowest took' : 'took'} ${formatDuration(slowest.seconds)}`,
    first && formatTimestamp(first.startedAt),
    `exit code ${exitCode}`,
  );
}
