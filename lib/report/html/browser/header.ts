// The top of the page: the verdict, the counts, and what stands in the way of a pass.
import { greatest } from '../../../base/collections.js';
import { formatDuration } from '../../../text/duration.js';
import { printableBlock } from '../../../text/printable.js';
import type { PageData, Tone } from '../data.js';
import { button, element, pagedList, place } from './dom.js';
import type { Show } from './filter.js';
import { formatCount, formatMoment, formatNumber, joinFacts } from './format.js';
import type { Results } from './model.js';
import { describeCaseTotals } from './rowText.js';
import { renderThemeSwitch } from './theme.js';

const VERDICT_TONES: Record<PageData['verdict'], Tone> = { passed: 'good', failed: 'bad', unproven: 'open' };

export function renderHeader(results: Results, sections: readonly HTMLElement[], show: Show): HTMLElement {
  const { verdict, suites, tests } = results;
  const outcomes = results.outcomes.filter((outcome) => outcome.tests > 0);
  const title = suites.length > 1 ? formatCount(suites.length, 'suite') : (suites[0]?.title ?? 'No records');
  const links = sections.flatMap((section) => {
    const heading = section.querySelector('h2');
    return heading ? button('quiet', () => jumpTo(heading), heading.textContent) : [];
  });
  const counts = outcomes.map(({ name, words, tone, tests: amount }) =>
    button(
      `count ${tone}`,
      () => show({ outcomes: [name] }),
      element('b', {}, formatNumber(amount)),
      ` ${words}`,
    ),
  );
  const shares = outcomes.map((outcome) =>
    place(element('span', outcome.tone), { width: outcome.tests / tests.length }),
  );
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
    tests.length > 0 && element('div', { class: 'shares', 'aria-hidden': 'true' }, ...shares),
    element('div', 'counts', ...counts),
  );
}

export function verdictBadge(verdict: PageData['verdict']): HTMLElement {
  return element('span', `verdict ${VERDICT_TONES[verdict]}`, verdict.toUpperCase());
}

export function jumpTo(heading: HTMLElement): void {
  heading.scrollIntoView();
  heading.focus({ preventScroll: true });
}

export function renderMessages({
  verdict,
  problems,
  notices,
  alerts,
  outputs,
  suites,
}: Results): HTMLElement[] {
  const notes = [...notices];
  if (suites.some(({ strict, tests }) => strict && tests.some(({ outcome }) => outcome.tone === 'doubt')))
    notes.push('--strict was given, so flaky and suspicious results count as failures');
  if (outputs.shortened + outputs.dropped > 0) {
    const cuts = [
      outputs.shortened > 0 && `shows only the last lines of ${formatCount(outputs.shortened, 'output')}`,
      outputs.dropped > 0 && `leaves out ${formatCount(outputs.dropped, 'output')}`,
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

function describeRun({ suites, tests, exitCode }: Results): string {
  const records = suites.flatMap((suite) => suite.records);
  const current = records.filter(({ role }) => role === 'current');
  const owed = suites.reduce((total, { missingShards }) => total + missingShards.length, current.length);
  const slowest = greatest(current, ({ seconds }) => seconds);
  const first = greatest(records, ({ startedAt }) => -startedAt);
  const total = suites[0]?.totalShards ?? 1;
  return joinFacts(
    formatCount(tests.length, 'test'),
    ...describeCaseTotals(tests),
    owed > 1
      ? `${current.length} of ${owed} shards`
      : total > 1 && `only shard ${slowest?.shard ?? 1} of ${total}`,
    slowest && `${owed > 1 ? 'the slowest took' : 'took'} ${formatDuration(slowest.seconds)}`,
    first && formatMoment(first.startedAt),
    `exit code ${exitCode}`,
  );
}
