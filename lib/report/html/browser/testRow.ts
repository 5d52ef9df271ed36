// One test: its line in a list, and what opens below it.
import { sum } from '../../../base/collections.js';
import { formatDuration } from '../../../text/duration.js';
import type { PageOutcome } from '../data.js';
import { printableLine } from '../../../text/printable.js';
import { renderCases, renderEvidence } from './cases.js';
import { renderCommand } from './command.js';
import { type Child, button, disclosure, element, pagedList } from './dom.js';
import { describeCases, describeLane, joinFacts } from './format.js';
import { type Execution, type Part, type Test, needsAttention } from './model.js';
import { logLink, renderOutput } from './output.js';
import { caseText, rowTextOf, statusWords } from './rowText.js';
import { NO_SEARCH, type Search, holdsAnyTerm, markTerms } from './search.js';

const MOST_EXECUTIONS = 12;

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

function renderDetail(test: Test, search: Search): HTMLElement {
  const { parts, cases, framework, groups, checks } = test;
  const [first] = parts;
  const lead = groups
    .filter(({ tests }) => tests === 1)
    .map(({ title }) => element('p', 'muted', printableLine(title)));
  const tail =
    checks.length > 0 &&
    pagedList(checks, 12, (check) => renderExecution(check, check.cause ?? '', false, search));
  if (first && parts.length === 1)
    return element('div', 'detail', ...lead, ...renderPart(first, search), tail);
  const holdsMatch = (part: Part): boolean =>
    findMatch(part, search) !== undefined ||
    part.cases.some((result) => holdsAnyTerm(search, caseText(result)));
  const opened = parts.find(holdsMatch) ?? parts.find(needsAttention);
  const rows = pagedList(parts, Math.max(12, parts.findIndex((part) => part === opened) + 1), (part) => {
    const { outcome, slice, shard, explanation, executions } = part;
    const own = executions.length === 1 ? executions[0]?.cases : undefined;
    const summary = [
      statusLabel(outcome),
      element(
        'span',
        'what',
        slice === undefined ? `Shard ${shard}` : `Slice ${slice}`,
        element('span', 'why', ` ${joinFacts(explanation, own && describeCases(own, framework))}`),
      ),
      element('span', 'where', slice !== undefined && `shard ${shard}`),
      element(
        'span',
        'time',
        executions.length > 0 && formatDuration(sum(executions, ({ seconds }) => seconds)),
      ),
    ];
    return disclosure(
      'part',
      summary,
      () => element('div', 'detail', ...renderPart(part, search)),
      part === opened,
    );
  });
  const total = cases && element('p', 'muted', `${describeCases(cases, framework)} in all`);
  return element('div', 'detail', total, ...lead, rows, tail);
}

function renderPart(part: Part, search: Search): Child[] {
  const { started, cases, explanation, caption, otherCommands } = part;
  const hasOutput = ({ output, cut }: Execution): boolean => output !== undefined || cut !== undefined;
  // The cases' own messages say more than the output, and a void result is nothing to look at.
  const counted = cases.length > 0 ? [] : part.executions.filter(({ outcome }) => outcome.name !== 'void');
  const opened = findMatch(part, search) ?? counted.findLast(hasOutput);
  // Among hundreds of rounds, those that failed come first.
  const rank = (execution: Execution): number =>
    execution === opened ? 0 : execution.outcome.tone === 'bad' ? 1 : 2;
  const isLong = part.executions.length > MOST_EXECUTIONS;
  const executions = isLong ? [...part.executions].sort((a, b) => rank(a) - rank(b)) : part.executions;
  const rows = pagedList(executions, isLong ? 5 : MOST_EXECUTIONS, (execution) => {
    const { title, cause } = execution;
    const lead = joinFacts(title, (executions.length > 1 || cause !== explanation) && cause);
    return renderExecution(execution, lead, execution === opened, search);
  });
  return [
    started !== undefined && element('p', { class: 'started muted', title: 'What ctest started' }, started),
    ...renderEvidence(part, search),
    ...renderCases(part, search),
    caption !== undefined && element('p', 'caption muted', caption),
    renderCommand(part),
    ...otherCommands.map((command) => renderCommand({ command })),
    executions.length > 0 ? rows : element('p', 'muted', `Nothing ran: ${explanation ?? 'no result'}.`),
  ];
}

function renderExecution(execution: Execution, lead: string, open: boolean, search: Search): HTMLElement {
  const { outcome, record, lane, slice, cases, seconds, output, cut } = execution;
  const facts = joinFacts(
    lead,
    cases && describeCases(cases, execution.test.framework),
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
