import { element, pagedList, section } from './dom.js';
import { formatCount } from './format.js';
import { type Results, needsAttention } from './model.js';
import { renderTestRow } from './testRow.js';

export function renderFailures({ tests }: Results): HTMLElement | undefined {
  const found = tests.filter(({ parts }) => parts.some(needsAttention));
  if (found.length === 0) return undefined;
  const failed = found.filter(({ outcome }) => outcome.tone === 'bad').length;
  const others = found.length - failed;
  const amount =
    failed > 0 && others > 0
      ? `${formatCount(failed, 'test')}, then ${formatCount(others, 'other')} to look at`
      : formatCount(found.length, 'test');
  return section(
    'failures',
    failed > 0 ? 'Failures' : 'To look at',
    element('span', 'muted', amount),
    pagedList(found, 10, (test, position) => renderTestRow(test, position === 0)),
  );
}
