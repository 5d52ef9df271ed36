import { printableLine } from '../../../text/printable.js';
import type { PageGroup } from '../data.js';
import { disclosure, element, pagedList, section } from './dom.js';
import { formatCount } from './format.js';
import { type Results, type Test, needsAttention } from './model.js';
import { renderTestRow } from './testRow.js';

export function renderFailures({ tests, groups }: Results): HTMLElement | undefined {
  const found = tests.filter(({ parts }) => parts.some(needsAttention));
  if (found.length === 0) return undefined;
  const failed = found.filter(({ outcome }) => outcome.tone === 'bad').length;
  const others = found.length - failed;
  const amount =
    failed > 0 && others > 0
      ? `${formatCount(failed, 'test')}, then ${formatCount(others, 'other')} to look at`
      : formatCount(found.length, 'test');
  const shared = groups.filter((group) => group.tests > 1);
  const single = found.filter(({ parts }) => parts.some((part) => needsAttention(part) && !part.grouped));
  const opensGroup = !single.some(({ outcome }) => outcome.tone === 'bad');
  return section(
    'failures',
    failed > 0 ? 'Failures' : 'To look at',
    element('span', 'muted', amount),
    shared.length > 0 &&
      pagedList(shared, 10, (group, position) => renderGroup(group, found, opensGroup && position === 0)),
    single.length > 0 && pagedList(single, 10, (test, position) => renderTestRow(test, position === 0)),
  );
}

function renderGroup(group: PageGroup, found: readonly Test[], open: boolean): HTMLElement {
  const { title, advice } = group;
  const summary = [
    element('span', 'status bad', 'same cause'),
    element(
      'span',
      'what',
      element('b', {}, printableLine(title)),
      advice !== undefined && element('span', 'why', ` Try: ${printableLine(advice)}`),
    ),
  ];
  const members = (): Test[] => found.filter(({ groups }) => groups.includes(group));
  const body = (): HTMLElement =>
    element(
      'div',
      'detail',
      pagedList(members(), 5, (test, position) => renderTestRow(test, position === 0)),
    );
  return disclosure('group', summary, body, open);
}
