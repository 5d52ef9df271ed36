// One test: its line in a list, and what opens below it.
import { formatDuration } from '../../../text/duration.js';
import type { PageOutcome } from '../data.js';
import { renderCommand } from './command.js';
import { type Child, button, disclosure, element, pagedList } from './dom.js';
import { describeCases, describeLane, joinFacts } from './format.js';
import { type Execution, type Part, type Test, needsAttention } from './model.js';
import { logLink, renderOutput } from './output.js';
import { rowTextOf, statusWords } from './rowText.js';
import { NO_SEARCH, type Search, holdsAnyTerm, markTerms } from './search.js';

export function renderTestRow(test: Test, open = false, search = NO_SEARCH): HTMLElement {
  return disclosure('test', summarize(test, search), () => renderDetail(test, search), open);
}

/** Shows a test over the page, which keeps the reader's place in the timeline. */
export function openTest(test: Test): void {
  const close = button('', () => dialog.close(), 'Close');
  const head = element('div', 'top', element('div', 'line', ...summarize(test, NO_SEARCH)), close);
  const dialog = element('dialog', { 'aria-label': test.name }, head, renderDetail(test, NO_SEARCH));
  dialog.addEventListener('close', () => dialog.remove());
  dialog.addEventListener('mousedown', ({ target, clientX: x, clientY: y }) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    if (target === dialog && (x < left || x > right || y < top || y > bottom)) dialog.close();
  });
  document.body.append(dialog);
  dialog.showModal();
}

function statusLabel(outcome: PageOutcome): HTMLElement {
  return element('span', `status ${outcome.tone}`, statusWords(outcome));
}

function summarize(test: Test, search: Search): Child[] {
  const { status, name, why, where, time } = rowTextOf(test);
  const span = (kind: string, text: string): HTMLElement => element('span', kind, ...markTerms(search, text));
  return [
    span(`status ${test.outcome.tone}`, status),
    element('span', 'what', span('name', name), why !== '' && span('why', ` ${why}`)),
    span('where', where),
    span('time', time),
  ];
}

function findMatch({ executions }: Part, search: Search): Execution | undefined {
  return search.inOutput ? executions.findLast(({ output }) => holdsAnyTerm(search, output)) : undefined;
}

function renderDetail({ parts, cases }: Test, search: Search): HTMLElement {
  const [first] = parts;
  if (first && parts.length === 1) return renderPart(first, search);
  const opened = parts.find((part) => findMatch(part, search)) ?? parts.find(needsAttention);
  const rows = pagedList(parts, Math.max(12, parts.findIndex((part) => part === opened) + 1), (part) => {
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
    return disclosure('part', summary, () => renderPart(part, search), part === opened);
  });
  return element('div', 'detail', cases && element('p', 'muted', `${describeCases(cases)} in all`), rows);
}

function renderPart(part: Part, search: Search): HTMLElement {
  const { command, executions, explanation } = part;
  const telling =
    findMatch(part, search) ??
    executions.findLast(({ output, cut }) => output !== undefined || cut !== undefined);
  const attempts = pagedList(
    executions,
    Math.max(12, executions.findIndex((execution) => execution === telling) + 1),
    (execution, position) => {
      const { test, cause } = execution;
      const title = executions.length > 1 && `${test.fixture ? 'Run' : 'Attempt'} ${position + 1}`;
      const lead = joinFacts(title, (executions.length > 1 || cause !== explanation) && cause);
      return renderExecution(execution, lead, execution === telling, search);
    },
  );
  return element(
    'div',
    'detail',
    command !== undefined && renderCommand(command),
    executions.length > 0 ? attempts : element('p', 'muted', `Nothing ran: ${explanation ?? 'no result'}.`),
  );
}

function renderExecution(execution: Execution, lead: string, open: boolean, search: Search): HTMLElement {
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
    : disclosure('execution', line, () => renderOutput(execution, search), open);
}
