// One test: its line in a list, and what opens below it.
import { unique } from '../../../base/collections.js';
import { formatDuration } from '../../../text/duration.js';
import type { PageOutcome } from '../data.js';
import { renderCommand } from './command.js';
import { type Child, button, disclosure, element, pagedList } from './dom.js';
import { describeCases, describeLane, formatCount, joinFacts } from './format.js';
import { type Execution, type Part, type Test, needsAttention } from './model.js';
import { logLink, renderOutput } from './output.js';

export function renderTestRow(test: Test, open = false): HTMLElement {
  return disclosure('test', summarize(test), () => renderDetail(test), open);
}

/** Shows a test over the page, which keeps the reader's place in the timeline. */
export function openTest(test: Test): void {
  const close = button('', () => dialog.close(), 'Close');
  const head = element('div', 'top', element('div', 'line', ...summarize(test)), close);
  const dialog = element('dialog', { 'aria-label': test.name }, head, renderDetail(test));
  dialog.addEventListener('close', () => dialog.remove());
  dialog.addEventListener('mousedown', ({ target, clientX: x, clientY: y }) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    if (target === dialog && (x < left || x > right || y < top || y > bottom)) dialog.close();
  });
  document.body.append(dialog);
  dialog.showModal();
}

function statusLabel({ name, words, tone }: PageOutcome): HTMLElement {
  return element('span', `status ${tone}`, name === 'missing' ? 'no result' : words);
}

function summarize({ name, origin, outcome, parts, seconds, suite, fixture }: Test): Child[] {
  const shards = unique(parts.map(({ shard }) => shard));
  const slices = parts.filter(({ slice }) => slice !== undefined);
  const alike = slices.filter((part) => part.outcome === outcome).length;
  const where = joinFacts(
    origin,
    fixture && 'fixture',
    slices.length > 1 &&
      `${alike < slices.length ? `${alike} of ` : ''}${formatCount(slices.length, 'slice')}`,
    suite.totalShards > 1 && shards.length === 1 && `shard ${shards.join()}`,
  );
  const explanation = parts[0]?.explanation;
  const hasTime = outcome.tone !== 'open' || seconds > 0;
  return [
    statusLabel(outcome),
    element(
      'span',
      'what',
      element('span', 'name', name),
      explanation !== undefined && element('span', 'why', ` ${explanation}`),
    ),
    element('span', 'where', where),
    element('span', 'time', hasTime ? formatDuration(seconds) : ''),
  ];
}

function renderDetail({ parts, cases }: Test): HTMLElement {
  const [first] = parts;
  if (first && parts.length === 1) return renderPart(first);
  const rows = pagedList(parts, 12, (part, position) => {
    const { outcome, slice, shard, explanation, executions } = part;
    const last = executions.at(-1);
    const summary = [
      statusLabel(outcome),
      element(
        'span',
        'what',
        slice === undefined ? `Shard ${shard}` : `Slice ${slice}`,
        element('span', 'why', ` ${joinFacts(explanation, last?.cases && describeCases(last.cases))}`),
      ),
      element('span', 'where', slice !== undefined && `shard ${shard}`),
      element('span', 'time', last && formatDuration(last.seconds)),
    ];
    return disclosure('part', summary, () => renderPart(part), position === 0 && needsAttention(part));
  });
  return element('div', 'detail', cases && element('p', 'muted', `${describeCases(cases)} in all`), rows);
}

function renderPart({ command, executions, explanation }: Part): HTMLElement {
  const telling = executions.findLast(({ output, cut }) => output !== undefined || cut !== undefined);
  const attempts = pagedList(executions, 12, (execution, position) => {
    const { test, cause } = execution;
    const title = executions.length > 1 && `${test.fixture ? 'Run' : 'Attempt'} ${position + 1}`;
    const lead = joinFacts(title, (executions.length > 1 || cause !== explanation) && cause);
    return renderExecution(execution, lead, execution === telling);
  });
  return element(
    'div',
    'detail',
    command !== undefined && renderCommand(command),
    executions.length > 0 ? attempts : element('p', 'muted', `Nothing ran: ${explanation ?? 'no result'}.`),
  );
}

function renderExecution(execution: Execution, lead: string, open: boolean): HTMLElement {
  const { outcome, record, lane, slice, cases, seconds, output, cut } = execution;
  const facts = joinFacts(
    lead,
    cases && describeCases(cases),
    slice !== undefined && `slice ${slice}`,
    `${record.label} on ${record.host}`,
    describeLane(record, lane),
  );
  const line = [
    statusLabel(outcome),
    element('span', 'what muted', facts),
    element('span', 'where', logLink(execution)),
    element('span', 'time', formatDuration(seconds)),
  ];
  return output === undefined && cut === undefined
    ? element('div', 'execution line', ...line)
    : disclosure('execution', line, () => renderOutput(execution), open);
}
