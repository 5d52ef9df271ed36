// One test: its line in a list, and what opens below it.
import { unique } from '../../../base/collections.js';
import { formatDuration } from '../../../text/duration.js';
import { count } from '../../../text/phrases.js';
import { showDialog } from './navigation.js';
import { renderCases, renderCasesIn } from './cases.js';
import { renderDetails } from './details.js';
import { type DomChild, button, disclosure, element, pagedList } from './dom.js';
import { describeLane, joinFacts } from './format.js';
import { renderColumns } from './labels.js';
import { type ShownExecution, type ShownPart, type ShownTest, listExecutions, totalTime } from './model.js';
import { logLink, renderOutput } from './output.js';
import { NO_SEARCH, type SearchQuery, holdsAnyTerm, markTerms, markedSpan } from './search.js';

const MOST_EXECUTIONS = 12;

export function renderTestRow(test: ShownTest, open = false, search = NO_SEARCH): HTMLElement {
  return disclosure('test', summarize(test, search), () => renderDetail(test, search), open);
}

/** Shows a test in a dialog, which keeps the reader's place in the timeline. */
export function openTest(test: ShownTest): void {
  open(test, summarize(test, NO_SEARCH), renderDetail(test, NO_SEARCH));
}

/** Shows one execution in a dialog. Its test may have another outcome, so the test comes last, collapsed. */
export function openExecution(execution: ShownExecution): void {
  const { test, part, title, cause, cases, failedCases } = execution;
  const details = part?.executions[part.shown ?? -1] === execution && part.details;
  const hasOthers = listExecutions(test).some((other) => other !== execution);
  open(test, summarizeExecution(execution, joinFacts(title, cause), element('span', 'name', test.name)), [
    ...(details ? renderDetails(details) : []),
    (cases ?? failedCases) !== undefined && renderCasesIn(execution),
    ...renderOutput(execution, NO_SEARCH),
    hasOthers && element('h3', {}, 'The whole test'),
    hasOthers && element('div', 'list', renderTestRow(test)),
  ]);
}

export function locateTest({ origin, parts, suite, fixture }: ShownTest): string {
  const shards = unique(parts.map(({ shard }) => shard));
  const slices = parts.filter(({ slice }) => slice !== undefined);
  return joinFacts(
    origin,
    fixture && 'fixture',
    slices.length > 1 && count(slices.length, 'slice'),
    suite.totalShards > 1 && shards.length === 1 && `shard ${shards.join()}`,
  );
}

function open({ name }: ShownTest, line: DomChild[], body: DomChild[]): void {
  const close = button('', () => dialog.close(), 'Close');
  const head = element('div', 'top', element('div', 'line', ...line), close);
  const dialog = element('dialog', { 'aria-label': name }, head, element('div', 'detail', ...body));
  void showDialog(dialog);
}

function summarize(test: ShownTest, search: SearchQuery): DomChild[] {
  const { outcome, name, explanation, seconds } = test;
  const time = outcome.tone !== 'open' || seconds > 0 ? formatDuration(seconds) : '';
  const what = [
    markedSpan(search, 'name', name),
    explanation && markedSpan(search, 'why', ` ${explanation}`),
  ];
  return renderColumns(outcome, what, markTerms(search, locateTest(test)), time);
}

function findMatch({ executions }: ShownPart, search: SearchQuery): ShownExecution | undefined {
  return search.inOutput ? executions.findLast(({ output }) => holdsAnyTerm(search, output)) : undefined;
}

function renderDetail({ parts, checks }: ShownTest, search: SearchQuery): DomChild[] {
  const [worst] = parts;
  const tail =
    checks.length > 0 &&
    pagedList(checks, MOST_EXECUTIONS, (check) => renderExecution(check, check.cause, false, search));
  if (worst && parts.length === 1) return [...renderPart(worst, search), tail];
  const opened = parts.find((part) => findMatch(part, search)) ?? (worst?.details && worst);
  const rows = pagedList(parts, Math.max(12, parts.findIndex((part) => part === opened) + 1), (part) => {
    const { outcome, slice, shard, explanation, executions } = part;
    const what = [slice ? `Slice ${slice}` : `Shard ${shard}`, element('span', 'why', ` ${explanation}`)];
    const time = executions.length > 0 ? formatDuration(totalTime(executions)) : '';
    const line = renderColumns(outcome, what, [slice && `shard ${shard}`], time);
    return disclosure('part', line, () => renderPart(part, search), part === opened);
  });
  return [rows, tail];
}

function renderPart(part: ShownPart, search: SearchQuery): DomChild[] {
  const { details, shown, explanation } = part;
  const hasCases = part.executions.some(({ cases }) => cases);
  // The cases' own messages say more than the output.
  const opened = findMatch(part, search) ?? (hasCases ? undefined : part.executions.at(shown ?? -1));
  // Among hundreds of rounds, those that failed come first.
  const rank = (execution: ShownExecution): number =>
    execution === opened ? 0 : execution.outcome.tone === 'bad' ? 1 : 2;
  const isLong = part.executions.length > MOST_EXECUTIONS;
  const executions = isLong ? [...part.executions].sort((a, b) => rank(a) - rank(b)) : part.executions;
  const rows = pagedList(executions, isLong ? 5 : MOST_EXECUTIONS, (execution) => {
    const { title, cause } = execution;
    const lead = joinFacts(title, (executions.length > 1 || cause !== explanation) && cause);
    return renderExecution(execution, lead, execution === opened, search);
  });
  return [
    hasCases && renderCases(({ execution }) => execution.part === part),
    ...(details ? renderDetails(details, search) : []),
    executions.length > 0 ? rows : element('p', 'muted', `Nothing ran: ${explanation || 'no result'}.`),
  ];
}

function renderExecution(
  execution: ShownExecution,
  lead: string,
  open: boolean,
  search: SearchQuery,
): HTMLElement {
  const line = summarizeExecution(execution, lead);
  return execution.output === undefined && execution.cut === undefined
    ? element('div', 'execution line', ...line)
    : disclosure('execution', line, () => renderOutput(execution, search), open);
}

function summarizeExecution(execution: ShownExecution, lead: string, name?: HTMLElement): DomChild[] {
  const { outcome, record, lane, slice, cases, seconds } = execution;
  const place = joinFacts(`${record.label} on ${record.host}`, describeLane(record, lane));
  const facts = element('span', 'muted', joinFacts(lead, cases, slice && `slice ${slice}`, place));
  return renderColumns(outcome, [name, name && ' ', facts], [logLink(execution)], formatDuration(seconds));
}
